//! Carries the arguments of a `custom` directive between a format and the wrapper that `defdialect!` wrote for it.

use super::op_parser::{Operand, ParsedRegion, Successor};
use crate::declared::views::value_or_default;
use crate::ffi::{Attr, Loaded};
use crate::ir::{Attribute, Block, Give, Given, Read, Region, Session, Type, Value};
use beaver_plan::__internal::dialect::Field;

/// One argument. The wrapper was written from the same format, so it expects the variant that it gets.
#[doc(hidden)]
pub enum Part<'a> {
    Operands(Vec<Operand<'a>>),
    Values(Vec<Value<'a>>),
    Types(Vec<Type<'a>>),
    Successors(Vec<Successor<'a>>),
    Blocks(Vec<Block<'a>>),
    ParsedRegions(Vec<ParsedRegion<'a>>),
    Regions(Vec<Region<'a>>),
    Field(Option<Attribute<'a>>),
    Given(Given<'a>),
}

impl<'a> Part<'a> {
    pub(in crate::declared) fn field(
        dialect: &Loaded,
        field: &Field,
        value: Option<Attr<'_>>,
        session: &'a Session,
    ) -> Self {
        Self::Field(value_or_default(dialect, field, value, session))
    }

    /// The getter only says which type the value must have.
    pub fn given<View, T: Give<'a>>(_getter: impl Fn(View) -> T, value: T) -> Self {
        Self::Given(value.give())
    }
}

#[doc(hidden)]
pub struct Parts<'a>(pub(in crate::declared) std::vec::IntoIter<Part<'a>>);

impl<'a> Parts<'a> {
    #[allow(clippy::should_implement_trait, reason = "it never ends early")]
    pub fn next(&mut self) -> Part<'a> {
        self.0.next().expect("a directive is given each of its arguments")
    }

    /// The next one, in the type that its getter gives.
    pub fn field<View, T: Read<'a>>(&mut self, _getter: impl Fn(View) -> T) -> T {
        let value = if let Part::Field(value) = self.next() { value } else { None };
        T::read_field(value).expect("a directive's attribute is there, or may be absent")
    }
}
