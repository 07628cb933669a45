//! Descriptions of ops, for [`Op::find`] and [`Position`](super::Position). Combine them with `&`, `|` and `!`.

use super::builder::Builder;
use super::handles::{Attribute, Op, Value};
use super::op_names::check_op_name;
use super::soundness::is_valid;
use super::types::IntoAttribute;
use std::cell::Cell;

pub use super::matching::Query;

/// Every op.
pub fn all<'a>() -> Query<'a> {
    Query::new(|_| true)
}

/// The ops with this name. One that no op has fails the pass afterwards.
pub fn isa<'a>(name: impl Into<String>) -> Query<'a> {
    let name = name.into();
    let is_checked = Cell::new(false);
    Query::new(move |op| {
        if !is_checked.replace(true)
            && let Err(error) = check_op_name(op.session.context, &name, true)
        {
            op.session.note_mistake(error);
        }
        op.raw.is(&name)
    })
}

/// The ops that read the memory of `value`.
pub fn reads(value: Value<'_>) -> Query<'_> {
    accesses(value, false)
}

/// The ops that write the memory of `value`.
pub fn writes(value: Value<'_>) -> Query<'_> {
    accesses(value, true)
}

fn accesses(value: Value<'_>, write: bool) -> Query<'_> {
    Query::new(move |op| {
        // An op that is not valid yet cannot be asked, and may do anything.
        op.raw.operands().any(|operand| operand == value.raw)
            && (!is_valid(op.raw) || op.raw.accesses(value.raw, write))
    })
}

/// The ops that have this attribute.
pub fn has_attribute<'a>(name: impl Into<String>) -> Query<'a> {
    let name = name.into();
    Query::new(move |op| op.attribute(&name).is_some())
}

/// The ops whose attribute `name` is `value`. Numbers are compared whatever their width.
pub fn attribute_is<'a>(
    name: impl Into<String>,
    value: impl IntoAttribute<'a> + Clone + 'a,
) -> Query<'a> {
    let name = name.into();
    holds(move |op| op.attribute(&name), value)
}

fn holds<'a>(
    read: impl Fn(Op<'a>) -> Option<Attribute<'a>> + 'a,
    value: impl IntoAttribute<'a> + Clone + 'a,
) -> Query<'a> {
    Query::new(move |op: Op<'a>| {
        let Some((found, wanted)) =
            read(op).zip(value.clone().into_attribute(&Builder::new(op.session)).ok())
        else {
            return false;
        };
        found == wanted
            || found.as_integer().is_some_and(|found| Some(found) == wanted.as_integer())
            || found.as_float().is_some_and(|found| Some(found) == wanted.as_float())
            || found.as_string().is_some_and(|found| Some(found) == wanted.as_string())
    })
}

/// The ops whose operand `index` is the result of an op that matches `producer`.
pub fn operand_from(index: usize, producer: Query<'_>) -> Query<'_> {
    Query::new(move |op| {
        op.operand(index).ok().and_then(Value::defining_op).is_some_and(|op| producer.matches(op))
    })
}

/// The ops that are constants, of any dialect.
pub fn constant<'a>() -> Query<'a> {
    Query::new(|op| op.raw.is_constant())
}

/// The constants with this value.
pub fn constant_of<'a>(value: impl IntoAttribute<'a> + Clone + 'a) -> Query<'a> {
    holds(|op| op.result(0).ok()?.constant(), value)
}
