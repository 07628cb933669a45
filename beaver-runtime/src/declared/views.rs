//! What the generated views of a declared dialect read with.
//!
//! An op is checked against its declaration when it is parsed, made or edited, so a getter finds what it expects.

use crate::ffi::{Attr, Declared};
use crate::ir::{Attribute, Block, Builder, Op, PassResult, Pattern, Region, Role, Type, Value};
use beaver_plan::__internal::dialect::{self as model, Group};
use beaver_plan::Callback;
use std::ops::Range;

const CHECKED: &str = "a declared op, type or attribute has the parts that its declaration lists";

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
pub trait OfDialect {
    const DIALECT: Callback;
}

/// The Rust type of a parameter or an attribute.
#[doc(hidden)]
pub trait Read<'a>: Sized {
    fn read(attribute: Attribute<'a>) -> Option<Self>;

    /// Reads an op's attribute, which an `Option` leaves out.
    fn read_field(attribute: Option<Attribute<'a>>) -> Option<Self> {
        Self::read(attribute?)
    }
}

macro_rules! read {
    ($($kind:ty => $read:expr;)*) => {$(
        impl<'a> Read<'a> for $kind {
            fn read(attribute: Attribute<'a>) -> Option<Self> {
                $read(attribute)
            }
        }
    )*};
}

read! {
    bool => Attribute::as_bool;
    i64 => Attribute::as_integer;
    f64 => Attribute::as_float;
    String => Attribute::as_string;
    Type<'a> => Attribute::as_type;
    Attribute<'a> => Some;
}

impl<'a, T: Read<'a>> Read<'a> for Vec<T> {
    fn read(attribute: Attribute<'a>) -> Option<Self> {
        attribute.elements()?.into_iter().map(T::read).collect()
    }
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    fn read(attribute: Attribute<'a>) -> Option<Self> {
        Self::read_field(attribute.elements()?.pop())
    }

    fn read_field(attribute: Option<Attribute<'a>>) -> Option<Self> {
        attribute.map_or(Some(None), |present| T::read(present).map(Some))
    }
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
    session: &'a crate::ir::session::Session,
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

fn run(
    op: Op<'_>,
    role: Role,
    groups: fn(&model::Op) -> &[Group],
    total: usize,
    group: usize,
) -> Range<usize> {
    let runs = op
        .raw
        .declared()
        .and_then(|declared| role.runs_of(op.raw, groups(declared.op()), total).ok());
    runs.expect(CHECKED)[group].clone()
}

#[doc(hidden)]
pub fn operands(op: Op<'_>, group: usize) -> impl Iterator<Item = Value<'_>> {
    let run = run(op, Role::Operand, |op| &op.operands, op.raw.operands().len(), group);
    op.raw
        .operands()
        .take(run.end)
        .skip(run.start)
        .map(move |raw| Value { raw, session: op.session })
}

#[doc(hidden)]
pub fn results(op: Op<'_>, group: usize) -> impl Iterator<Item = Value<'_>> {
    let run = run(op, Role::Result, |op| &op.results, op.raw.results().len(), group);
    op.raw
        .results()
        .take(run.end)
        .skip(run.start)
        .map(move |raw| Value { raw, session: op.session })
}

#[doc(hidden)]
pub fn successors(op: Op<'_>, group: usize) -> impl Iterator<Item = Block<'_>> {
    let run = run(op, Role::Successor, |op| &op.successors, op.raw.successors().len(), group);
    op.raw
        .successors()
        .take(run.end)
        .skip(run.start)
        .map(move |raw| Block { raw, session: op.session })
}

#[doc(hidden)]
pub fn only<T>(mut group: impl Iterator<Item = T>) -> T {
    group.next().expect(CHECKED)
}

#[doc(hidden)]
pub fn attribute<'a, T: Read<'a>>(op: Op<'a>, name: &str) -> T {
    T::read_field(op.attribute(name)).expect(CHECKED)
}

#[doc(hidden)]
pub fn region(op: Op<'_>, index: usize) -> Region<'_> {
    Region { raw: op.raw.regions().nth(index).expect(CHECKED), session: op.session }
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
