//! A rule's left side as data. Only the checker reads it, to build ops that the rule may match.

use crate::ir::{Attribute, Given, Type};

/// Gives a number as a constant of a scalar type, if it fits.
pub(crate) type Typed = for<'a> fn(Type<'a>) -> Option<Attribute<'a>>;

#[doc(hidden)]
pub struct OpShape {
    pub name: &'static str,
    /// The name in MLIR of each argument.
    pub names: &'static [&'static str],
    pub arguments: &'static [Shape],
    /// Each optional part that the rule names, by its getter.
    pub parts: &'static [(&'static str, Shape)],
    /// The getter of the result that is meant. It is empty for the only one.
    pub result: &'static str,
}

#[doc(hidden)]
pub enum Shape {
    Any,
    Named(&'static str, &'static Shape),
    Op(OpShape),
    /// A constant whose number has this name, or `_`.
    Constant(&'static str),
    /// A constant of one number.
    Number(Typed),
    /// An attribute of one value.
    Equal(fn() -> Option<Given<'static>>),
    List(&'static [Shape]),
    Present(&'static Shape),
    Absent,
}

/// What the checker should try besides its own choices.
#[doc(hidden)]
pub struct Samples {
    pub types: &'static [&'static str],
    pub constants: &'static [Typed],
    /// Whole functions in MLIR's text.
    pub functions: &'static [&'static str],
    /// The literals in the rule, near which its guard is likely to change its answer.
    pub integers: &'static [i128],
    pub floats: &'static [f64],
}

/// Whether a getter's name in snake case is that of this part, however ODS spells it.
pub(crate) fn is_getter_of(getter: &str, part: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    letters(getter).eq(letters(part))
}
