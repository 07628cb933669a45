//! Short functions for the `arith` dialect.

use super::builder::Builder;
use super::handles::{Type, Value};
use super::misuse::refuse;
use crate::ffi::Attr;
use crate::support::Result;

/// How [`Builder::compare`] compares: signed for integers, and ordered for floats except in `NotEqual`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

macro_rules! binary {
    ($($name:ident)*) => {$(
        #[doc = concat!("`arith.", stringify!($name), "`.")]
        ///
        /// # Errors
        ///
        /// If the operands differ in type.
        #[track_caller]
        pub fn $name(&self, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>> {
            check_alike(concat!("arith.", stringify!($name)), left, right)?;
            self.create(concat!("arith.", stringify!($name)), &[left, right], &[left.ty()], &[], 0)?.result(0)
        }
    )*};
}

macro_rules! casts {
    ($($name:ident)*) => {$(
        #[doc = concat!("`arith.", stringify!($name), "`.")]
        ///
        /// # Errors
        ///
        /// As for [any edit](Self#errors).
        #[track_caller]
        pub fn $name(&self, value: Value<'a>, to: Type<'a>) -> Result<Value<'a>> {
            self.create(concat!("arith.", stringify!($name)), &[value], &[to], &[], 0)?.result(0)
        }
    )*};
}

/// Folding constants of two widths would read past the narrower.
fn check_alike(name: &str, left: Value<'_>, right: Value<'_>) -> Result<()> {
    if left.raw.ty() == right.raw.ty() {
        return Ok(());
    }
    let message = format!(
        "`{name}` needs operands of one type, and was given `{}` and `{}`",
        left.ty(),
        right.ty()
    );
    refuse(message, "convert one of them first")
}

/// The `arith` dialect.
impl<'a> Builder<'a> {
    binary!(addi subi muli divsi remsi andi ori xori minsi maxsi addf subf mulf divf minimumf maximumf);
    casts!(index_cast sitofp fptosi extsi trunci extf truncf);

    /// An `arith.constant` of an integer type, or of `index`.
    ///
    /// # Errors
    ///
    /// If `ty` is not an integer type or `index`, or cannot hold the value.
    #[track_caller]
    pub fn integer(&self, value: i64, ty: Type<'a>) -> Result<Value<'a>> {
        let fits = ty.raw.holds_integer(value);
        self.number(if fits { ty.raw.integer(value) } else { None }, &value, ty)
    }

    /// An `arith.constant` of a floating-point type.
    ///
    /// # Errors
    ///
    /// If `ty` is not a floating-point type.
    #[track_caller]
    pub fn float(&self, value: f64, ty: Type<'a>) -> Result<Value<'a>> {
        self.number(ty.raw.float(value), &value, ty)
    }

    #[track_caller]
    fn number(
        &self,
        attribute: Option<Attr<'static>>,
        value: &dyn std::fmt::Debug,
        ty: Type<'a>,
    ) -> Result<Value<'a>> {
        let Some(attribute) = attribute else {
            return refuse(
                format!("{value:?} is not a value of `{ty}`"),
                "use `integer` with an integer type that holds it, or `float` with a float type",
            );
        };
        self.create("arith.constant", &[], &[ty], &[("value", attribute)], 0)?.result(0)
    }

    /// `arith.negf`.
    ///
    /// # Errors
    ///
    /// As for [any edit](Self#errors).
    #[track_caller]
    pub fn negf(&self, value: Value<'a>) -> Result<Value<'a>> {
        self.create("arith.negf", &[value], &[value.ty()], &[], 0)?.result(0)
    }

    /// `arith.cmpi` or `arith.cmpf`, whichever suits the operands.
    ///
    /// # Errors
    ///
    /// If the operands differ in type.
    #[track_caller]
    pub fn compare(
        &self,
        comparison: Comparison,
        left: Value<'a>,
        right: Value<'a>,
    ) -> Result<Value<'a>> {
        // MLIR's numbers for the predicates, in the order of `Comparison`.
        let (name, predicates) = match left.ty().element().unwrap_or(left.ty()).is_float() {
            true => ("arith.cmpf", [1, 13, 4, 5, 2, 3]),
            false => ("arith.cmpi", [0, 1, 2, 3, 4, 5]),
        };
        check_alike(name, left, right)?;
        self.op(name)
            .operands([left, right])
            .attribute("predicate", predicates[comparison as usize])
            .value()
    }

    /// `arith.select`.
    ///
    /// # Errors
    ///
    /// If the two values differ in type.
    #[track_caller]
    pub fn select(
        &self,
        condition: Value<'a>,
        if_true: Value<'a>,
        if_false: Value<'a>,
    ) -> Result<Value<'a>> {
        check_alike("arith.select", if_true, if_false)?;
        self.create("arith.select", &[condition, if_true, if_false], &[if_true.ty()], &[], 0)?
            .result(0)
    }
}
