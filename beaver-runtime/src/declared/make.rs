//! What the generated builder functions of a declared dialect make its ops, types and attributes with.

use super::views::Key;
use crate::ffi::Declared;
use crate::ir::{Attribute, Block, Builder, Given, Op, Request, Type, Value, refuse};
use crate::support::Result;
use beaver_plan::__internal::dialect::Holds;

impl<'a> Builder<'a> {
    fn declared(&self, key: Key, position: usize) -> Result<Declared<'static>> {
        match self.session.context.declared(key.name) {
            Some(dialect) if dialect.digest == key.digest => Ok(dialect.at(position)),
            Some(_) => refuse(
                format!("the plan has another dialect that is named `{}`", key.name),
                "use that one's functions, or rename one of the two",
            ),
            None => refuse(
                format!("the dialect `{}` is not in the plan", key.name),
                format!("add `dialect {};` to the plan", key.name),
            ),
        }
    }
}

#[doc(hidden)]
pub fn make_attribute<'a>(
    builder: &Builder<'a>,
    key: Key,
    position: usize,
    given: &[Given<'a>],
) -> Result<Attribute<'a>> {
    let declared = builder.declared(key, position)?;
    if let (Some(_), [number]) = (&declared.item().numbering, given) {
        return Ok(builder.session.attribute(builder.held(
            declared.dialect.into(),
            &Holds::Case(position, None),
            number,
        )?));
    }
    // An enum declares no parameter for its case.
    let holds = declared.item().parameters.iter().map(|field| &field.holds).chain([&Holds::Text]);
    let parameters: Vec<_> = given
        .iter()
        .zip(holds)
        .map(|(given, holds)| builder.held(declared.dialect.into(), holds, given))
        .collect::<Result<_>>()?;
    Ok(builder.session.attribute(declared.make_verified(builder.session.context, &parameters)?))
}

#[doc(hidden)]
pub fn make_type<'a>(
    builder: &Builder<'a>,
    key: Key,
    position: usize,
    given: &[Given<'a>],
) -> Result<Type<'a>> {
    Ok(make_attribute(builder, key, position, given)?
        .as_type()
        .expect("a type's view names a type"))
}

/// Each region gets its first block.
#[doc(hidden)]
#[track_caller]
#[allow(
    clippy::too_many_arguments,
    reason = "generated code calls it, and compiles faster without a struct"
)]
pub fn make_op<'a>(
    builder: &Builder<'a>,
    key: Key,
    position: usize,
    operands: &[&[Value<'a>]],
    attributes: &[Given<'a>],
    successors: &[&[Block<'a>]],
    types: &[&[Type<'a>]],
    more_regions: usize,
) -> Result<Op<'a>> {
    let request = Request { operands, attributes, successors, types, more_regions };
    builder.make_op(builder.declared(key, position)?.into(), request)
}

/// The attribute that divides a list of lists.
#[doc(hidden)]
pub fn lengths<'a>(lists: &[&[Value<'a>]]) -> Given<'a> {
    Given::List(lists.iter().map(|list| Given::Integer(list.len() as i64)).collect())
}
