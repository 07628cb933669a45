//! What the generated views of a declared dialect read with.
//!
//! An op is checked against its declaration when it is parsed, made or edited, so a getter finds what it expects.

use crate::ffi::{Attr, Declared, Loaded};
use crate::interfaces::registry::Place;
use crate::ir::{
    Attribute, Block, Builder, CHECKED, Definition, Given, Op, PassResult, Pattern, Read, Session,
    Type, Value, number_in, read,
};
use crate::support::Result;
use beaver_plan::__internal::dialect::{Field, Holds};
use beaver_plan::Callback;

/// Tells a dialect from any other, also from one of the same name.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub digest: u128,
}

impl Key {
    fn position(self, declared: Declared<'_>) -> Option<usize> {
        (declared.dialect.digest == self.digest).then_some(declared.position)
    }
}

#[doc(hidden)]
pub const fn place(key: Key, position: usize, shape: u8) -> Option<Place> {
    Some(Place { dialect: key.digest, position, shape })
}

#[doc(hidden)]
pub trait OfDialect {
    const DIALECT: Callback;
}

#[doc(hidden)]
pub fn op_position(op: Op<'_>, key: Key) -> Option<usize> {
    key.position(op.raw.declared()?)
}

#[doc(hidden)]
pub fn type_position(kind: Type<'_>, key: Key) -> Option<usize> {
    key.position(kind.raw.declared()?.0)
}

#[doc(hidden)]
pub fn attribute_position(attribute: Attribute<'_>, key: Key) -> Option<usize> {
    key.position(attribute.raw.declared()?.0)
}

#[doc(hidden)]
pub fn case_position(attribute: Attribute<'_>, key: Key, position: usize) -> Option<usize> {
    let (declared, parameters) = attribute
        .raw
        .declared()
        .filter(|(declared, _)| key.position(*declared) == Some(position))?;
    let case = parameters.element(0)?.string_bytes()?;
    declared.item().cases.iter().position(|known| known.as_bytes() == case)
}

fn parameter<'a, T: Read<'a>>(
    session: &'a Session,
    found: Option<(Declared<'_>, Attr<'_>)>,
    index: usize,
) -> T {
    found
        .and_then(|(_, parameters)| T::read(session.attribute(parameters.element(index)?)))
        .expect(CHECKED)
}

#[doc(hidden)]
pub fn type_parameter<'a, T: Read<'a>>(kind: Type<'a>, index: usize) -> T {
    parameter(kind.session, kind.raw.declared(), index)
}

#[doc(hidden)]
pub fn attribute_parameter<'a, T: Read<'a>>(attribute: Attribute<'a>, index: usize) -> T {
    parameter(attribute.session, attribute.raw.declared(), index)
}

fn definition(op: Op<'_>) -> Definition<'static> {
    op.raw.declared().expect(CHECKED).into()
}

#[doc(hidden)]
pub fn operands(op: Op<'_>, group: usize) -> impl Iterator<Item = Value<'_>> {
    definition(op).operands(op, group)
}

#[doc(hidden)]
pub fn results(op: Op<'_>, group: usize) -> impl Iterator<Item = Value<'_>> {
    definition(op).results(op, group)
}

#[doc(hidden)]
pub fn successors(op: Op<'_>, group: usize) -> impl Iterator<Item = Block<'_>> {
    definition(op).successors(op, group)
}

#[doc(hidden)]
pub fn attribute<'a, T: Read<'a>>(op: Op<'a>, field: usize) -> T {
    let declared = op.raw.declared().expect(CHECKED);
    let field = &declared.op().attributes[field];
    read(value_or_default(declared.dialect, field, op.raw.attribute(&field.name), op.session))
}

/// What the getter of a field reads, where `value` is stored for it.
pub(super) fn value_or_default<'a>(
    dialect: &Loaded,
    field: &Field,
    value: Option<Attr<'_>>,
    session: &'a Session,
) -> Option<Attribute<'a>> {
    match value.map(Attr::unbound).or_else(|| dialect.default_of(field)) {
        None if field.holds == Holds::Unit => {
            Some(session.attribute(session.context.boolean(false)))
        }
        value => value.map(|raw| session.attribute(raw)),
    }
}

/// The number in `attribute`, if it is a value of the numbered enum at `position`.
#[doc(hidden)]
pub fn case_number(attribute: Attribute<'_>, key: Key, position: usize) -> Option<u64> {
    let dialect = attribute
        .raw
        .context()
        .declared(key.name)
        .filter(|dialect| dialect.digest == key.digest)?;
    let number = number_in(dialect.into(), &Holds::Case(position, None), attribute.raw)? as u64;
    if dialect.at(position).item().numbering.as_ref()?.has(number) { Some(number) } else { None }
}

/// A group of operands that is a list of lists.
#[doc(hidden)]
pub fn lists(op: Op<'_>, group: usize) -> Vec<Vec<Value<'_>>> {
    let name = definition(op).op.operands[group].lengths.as_deref().expect(CHECKED);
    let mut rest = operands(op, group);
    let lengths: Vec<i64> = read(op.attribute(name));
    lengths.into_iter().map(|length| rest.by_ref().take(length as usize).collect()).collect()
}

#[doc(hidden)]
pub fn set_lists<'a>(
    builder: &Builder<'a>,
    op: Op<'a>,
    group: usize,
    lists: &[&[Value<'a>]],
) -> Result<()> {
    let lengths = Vec::from_iter(lists.iter().map(|list| list.len() as i64));
    builder.set_operands(definition(op), op, group, &lists.concat(), Some(&lengths))
}

#[doc(hidden)]
pub fn set_operands<'a>(
    builder: &Builder<'a>,
    op: Op<'a>,
    group: usize,
    values: &[Value<'a>],
) -> Result<()> {
    builder.set_operands(definition(op), op, group, values, None)
}

#[doc(hidden)]
pub fn set_attribute<'a>(
    builder: &Builder<'a>,
    op: Op<'a>,
    field: usize,
    given: Given<'a>,
) -> Result<()> {
    builder.set_field(definition(op), op, field, &given)
}

#[doc(hidden)]
pub fn pattern<'p>(
    op: &'static str,
    name: String,
    key: Key,
    position: usize,
    rewrite: impl for<'a> Fn(&Builder<'a>, Op<'a>) -> PassResult + 'p,
) -> Pattern<'p> {
    // Another dialect may have the same name.
    Pattern::on_view(op, name, move |builder, op| {
        if op_position(op, key) == Some(position) { rewrite(builder, op) } else { Ok(()) }
    })
}
