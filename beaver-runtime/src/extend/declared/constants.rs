//! Moves constants between a declared op's attribute and the form in which MLIR's folders expect them.

use super::structure::{Variables, is_held};
use crate::native::dialect::declared::{Declared, Loaded};
use crate::native::handles::{Attr, Loc, Op, Type};
use crate::native::ir::{OwnedOp, Parts};
use beaver_plan::__internal::dialect::{Holds, Trait};

/// `value` as a constant of `kind`. MLIR's folders take a number to have the type of the value that it stands for.
pub(super) fn retyped<'c>(value: Attr<'c>, kind: Type<'c>) -> Result<Attr<'c>, String> {
    let is_scalar = kind.is_index() || kind.bits().is_some();
    let Some(own) = value.kind().filter(|own| is_scalar && *own != kind) else { return Ok(value) };
    let made = match (value.as_integer(), value.as_float()) {
        (Some(integer), _) if own.element().is_none() => {
            kind.integer(integer).filter(|_| kind.holds_integer(integer))
        }
        (_, Some(float)) => kind.float(float),
        _ => None,
    };
    made.ok_or_else(|| format!("the constant `{value}` is not a value of `{kind}`"))
}

/// What an op with the trait `constant` folds to. Its parts must have been checked.
pub(super) fn value_of<'c>(declared: Declared<'c>, op: Op<'c>) -> Result<Attr<'c>, String> {
    let value = op.attribute(&declared.op().attributes[0].name);
    retyped(value.ok_or("the constant has no value")?, op.result().kind())
}

fn declared_constant<'c>(
    declared: Declared<'c>,
    value: Attr<'c>,
    kind: Type<'c>,
    at: Loc<'c>,
) -> Option<OwnedOp<'c>> {
    let (op, context) = (Some(declared.op()).filter(|op| op.has(Trait::Constant))?, kind.context());
    let field = &op.attributes[0];
    let stored = match field.holds {
        Holds::Integer => context.i64(value.as_integer()?),
        Holds::Float => context.f64_type().float(value.as_float()?)?,
        _ => value,
    };
    let fits = is_held(declared.dialect, &field.holds, stored)
        && Variables::new(declared).accept(&op.results[0].constraint, kind);
    let parts =
        Parts { results: &[kind], attributes: &[(&field.name, stored)], ..Parts::default() };
    (fits && op.parents.is_empty()).then(|| OwnedOp::create(declared.op_name(), at, parts))
}

/// The first op that can be this constant: one of `dialect`, one of the type's own dialect, or `arith.constant`.
/// Without any, MLIR leaves the op unfolded.
pub(super) fn materialise<'c>(
    dialect: &'c Loaded,
    value: Attr<'c>,
    kind: Type<'c>,
    at: Loc<'c>,
) -> Option<OwnedOp<'c>> {
    let dialects = std::iter::once(dialect).chain(kind.declared().map(|(item, _)| item.dialect));
    let mut ops = dialects
        .flat_map(|dialect| (0..dialect.op_names.len()).map(|position| dialect.at(position)));
    ops.find_map(|op| declared_constant(op, value, kind, at)).or_else(|| {
        let fits = value.kind() == Some(kind)
            && kind.scalar().signless() == kind.scalar()
            && kind.context().has_loaded("arith");
        let parts = Parts { results: &[kind], attributes: &[("value", value)], ..Parts::default() };
        fits.then(|| OwnedOp::create("arith.constant", at, parts))
    })
}
