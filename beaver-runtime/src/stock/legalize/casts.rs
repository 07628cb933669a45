//! Casts that let an op work on other types than the program gave it.

use crate::dialects::arith;
use crate::ir::{Builder, Op, Position, Type, Value};
use crate::stock::shorthand::unrealized_cast;
use crate::stock::types::signless;
use crate::support::Result;

/// The same bits as another scalar type. `arith` takes only signless integers.
pub(super) fn reinterpret<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    to: Type<'a>,
) -> Result<Value<'a>> {
    let bits = b.convert(unrealized_cast, value, signless(b, value.ty())?)?;
    b.convert(unrealized_cast, b.convert(arith::bitcast, bits, signless(b, to)?)?, to)
}

/// Gives each of `op`'s operands and results the type that `inner` has for its own, if it has one. The op stays, with its
/// attributes. `cast` converts the operands to their new types, and the results back to their old ones.
pub(super) fn cast_around<'a>(
    b: &Builder<'a>,
    op: Op<'a>,
    inner: impl Fn(Type<'a>) -> Option<Result<Type<'a>>>,
    cast: impl Fn(Value<'a>, Type<'a>) -> Result<Value<'a>>,
) -> Result<()> {
    for (position, operand) in op.operands().into_iter().enumerate() {
        if let Some(ty) = inner(operand.ty()) {
            b.set_operand(op, position, cast(operand, ty?)?)?;
        }
    }
    b.move_to(Position::After(op))?;
    for result in op.results() {
        let outer = result.ty();
        if let Some(ty) = inner(outer) {
            b.set_type(result, ty?)?;
            b.redefine(result, || cast(result, outer))?;
        }
    }
    Ok(())
}
