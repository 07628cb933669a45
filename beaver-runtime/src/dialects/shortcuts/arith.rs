//! Short functions for the `arith` dialect.

use crate::dialects::generated::arith::{self, CmpFPredicate, CmpIPredicate};
use crate::ffi::Attr;
use crate::ir::{Builder, IntoAttribute, Type, Value, refuse};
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
            arith::$name(self, left, right)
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
            arith::$name(self, value, to)
        }
    )*};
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
        arith::constant(self, self.session.attribute(attribute))
    }

    /// An `arith.constant` of a number or of dense elements.
    ///
    /// # Errors
    ///
    /// If `value` is neither.
    #[track_caller]
    pub fn constant(&self, value: impl IntoAttribute<'a>) -> Result<Value<'a>> {
        let value = value.into_attribute(self)?;
        if value.ty().is_none() {
            let message = format!("`{value}` cannot be a constant");
            return refuse(message, "give a number, or dense elements");
        }
        arith::constant(self, value)
    }

    /// `arith.negf`.
    ///
    /// # Errors
    ///
    /// As for [any edit](Self#errors).
    #[track_caller]
    pub fn negf(&self, value: Value<'a>) -> Result<Value<'a>> {
        arith::negf(self, value)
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
        let (on_integers, on_floats) = match comparison {
            Comparison::Equal => (CmpIPredicate::Eq, CmpFPredicate::Oeq),
            Comparison::NotEqual => (CmpIPredicate::Ne, CmpFPredicate::Une),
            Comparison::Less => (CmpIPredicate::Slt, CmpFPredicate::Olt),
            Comparison::LessOrEqual => (CmpIPredicate::Sle, CmpFPredicate::Ole),
            Comparison::Greater => (CmpIPredicate::Sgt, CmpFPredicate::Ogt),
            Comparison::GreaterOrEqual => (CmpIPredicate::Sge, CmpFPredicate::Oge),
        };
        if left.ty().scalar().is_float() {
            arith::cmpf(self, on_floats, left, right)
        } else {
            arith::cmpi(self, on_integers, left, right)
        }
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
        arith::select(self, condition, if_true, if_false)
    }
}
