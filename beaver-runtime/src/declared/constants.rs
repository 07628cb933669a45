//! Moves constants between a declared op's attribute and the form in which MLIR's folders expect them.

use crate::ffi::{Attr, Declared, Loaded, Loc, Op, OwnedOp, Parts, Type};
use crate::ir::{Variables, integer_type, is_held};
use beaver_plan::__internal::dialect::{Holds, Trait};

/// `value` as a constant of `ty`. MLIR's folders take a number to have the type of the value that it stands for.
pub(super) fn retyped<'c>(value: Attr<'c>, ty: Type<'c>) -> Result<Attr<'c>, String> {
    let is_scalar = ty.is_index() || ty.bits().is_some();
    let Some(own) = value.ty().filter(|own| is_scalar && *own != ty) else { return Ok(value) };
    let made = match (value.as_integer(), value.as_float()) {
        (Some(integer), _) if own.element().is_none() => {
            if ty.holds_integer(integer) {
                ty.integer(integer)
            } else {
                None
            }
        }
        (_, Some(float)) => ty.float(float),
        _ => None,
    };
    made.ok_or_else(|| format!("the constant `{value}` is not a value of `{ty}`"))
}

/// What an op with the trait `constant` folds to. Its parts must have been checked.
pub(super) fn value_of<'c>(declared: Declared<'c>, op: Op<'c>) -> Result<Attr<'c>, String> {
    let value = op.attribute(&declared.op().attributes[0].name);
    retyped(value.ok_or("the constant has no value")?, op.result().ty())
}

fn declared_constant<'c>(
    declared: Declared<'c>,
    value: Attr<'c>,
    ty: Type<'c>,
    at: Loc<'c>,
) -> Option<OwnedOp<'c>> {
    let op = Some(declared.op()).filter(|op| op.has(Trait::Constant))?;
    let context = ty.context();
    let field = &op.attributes[0];
    let stored = match field.holds {
        Holds::Integer => context.i64(value.as_integer()?),
        Holds::Index | Holds::SizedInteger(..) => {
            let number = value.as_i128()?;
            integer_type(context, &field.holds)
                .filter(|own| own.holds_integer(number))?
                .integer(number)?
        }
        Holds::F32 => context.f32_type().float(value.as_float()?)?,
        Holds::Float => context.f64_type().float(value.as_float()?)?,
        _ => value,
    };
    let fits = is_held(declared.dialect, &field.holds, stored)
        && Variables::new(declared).accept(&op.results[0].constraint, ty);
    let parts = Parts { results: &[ty], attributes: &[(&field.name, stored)], ..Parts::default() };
    if !fits || !op.parents.is_empty() {
        return None;
    }
    // The op's own verifier may refuse what its declaration takes, and then another op is to have the constant.
    let made = OwnedOp::create(declared.op_name(), at, parts);
    if context.capturing(|| made.op().verify_alone()).0 { Some(made) } else { None }
}

/// The first op that can be this constant: one of `dialect`, one of the type's own dialect, or `arith.constant`.
/// Without any, MLIR leaves the op unfolded.
pub(super) fn materialise<'c>(
    dialect: &'c Loaded,
    value: Attr<'c>,
    ty: Type<'c>,
    at: Loc<'c>,
) -> Option<OwnedOp<'c>> {
    let dialects = std::iter::once(dialect).chain(ty.declared().map(|(item, _)| item.dialect));
    let mut ops = dialects
        .flat_map(|dialect| (0..dialect.op_names.len()).map(|position| dialect.at(position)));
    ops.find_map(|op| declared_constant(op, value, ty, at)).or_else(|| {
        let fits = value.ty() == Some(ty)
            && ty.scalar().signless() == ty.scalar()
            && ty.context().has_loaded("arith");
        let parts = Parts { results: &[ty], attributes: &[("value", value)], ..Parts::default() };
        fits.then(|| OwnedOp::create("arith.constant", at, parts))
    })
}
