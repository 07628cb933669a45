//! The `affine` dialect, with expressions written in Rust's operators.

use super::builder::Builder;
use super::control_flow::element_of;
use super::handles::{Op, Value};
use super::misuse::refuse;
use crate::ffi::{AffineTerm, Attr};
use crate::support::Result;
use std::ops::{Add, Div, Mul, Neg, Range, Rem, Sub};

/// An affine expression of `index` values, such as `i * 4 + j - 1`. `/` rounds down.
#[derive(Clone, Debug)]
pub struct Affine<'a>(Vec<Term<'a>>);

/// In postfix order.
#[derive(Clone, Debug)]
enum Term<'a> {
    Value(Value<'a>),
    Constant(i64),
    Add,
    Times(i64),
    Over(i64),
    Modulo(i64),
}

impl<'a> Affine<'a> {
    fn then(mut self, term: Term<'a>) -> Self {
        self.0.push(term);
        self
    }
}

impl<'a> From<Value<'a>> for Affine<'a> {
    fn from(value: Value<'a>) -> Self {
        Self(vec![Term::Value(value)])
    }
}

impl From<i64> for Affine<'_> {
    fn from(constant: i64) -> Self {
        Self(vec![Term::Constant(constant)])
    }
}

macro_rules! operators {
    ($($left:ident),*) => {$(
        impl<'a, Right: Into<Affine<'a>>> Add<Right> for $left<'a> {
            type Output = Affine<'a>;

            fn add(self, right: Right) -> Affine<'a> {
                Affine([Affine::from(self).0, right.into().0].concat()).then(Term::Add)
            }
        }

        impl<'a, Right: Into<Affine<'a>>> Sub<Right> for $left<'a> {
            type Output = Affine<'a>;

            fn sub(self, right: Right) -> Affine<'a> {
                self.add(right.into().neg())
            }
        }

        impl<'a> Neg for $left<'a> {
            type Output = Affine<'a>;

            fn neg(self) -> Affine<'a> {
                self.mul(-1)
            }
        }

        operators!(@by_constant $left: Mul mul Times, Div div Over, Rem rem Modulo);
        operators!(@after_constant $left: Add add |constant, right| Affine::from(constant).add(right));
        operators!(@after_constant $left: Sub sub |constant, right| Affine::from(constant).sub(right));
        operators!(@after_constant $left: Mul mul |constant, right| right.mul(constant));
    )*};
    (@by_constant $left:ident: $($operator:ident $method:ident $term:ident),*) => {$(
        impl<'a> $operator<i64> for $left<'a> {
            type Output = Affine<'a>;

            fn $method(self, constant: i64) -> Affine<'a> {
                Affine::from(self).then(Term::$term(constant))
            }
        }
    )*};
    (@after_constant $kind:ident: $operator:ident $method:ident |$constant:ident, $right:ident| $body:expr) => {
        impl<'a> $operator<$kind<'a>> for i64 {
            type Output = Affine<'a>;

            fn $method(self, $right: $kind<'a>) -> Affine<'a> {
                let $constant = self;
                $body
            }
        }
    };
}

operators!(Value, Affine);

/// The `affine` dialect.
impl<'a> Builder<'a> {
    /// An `affine.for`. `body` is given the counter.
    ///
    /// # Errors
    ///
    /// If the step or a divisor is not positive, or `body` fails.
    #[track_caller]
    pub fn affine_for(
        &self,
        range: Range<impl Into<Affine<'a>>>,
        step: i64,
        body: impl FnOnce(&Self, Value<'a>) -> Result<()>,
    ) -> Result<Op<'a>> {
        let ((lower, from), (upper, to)) =
            (self.map(&[range.start.into()])?, self.map(&[range.end.into()])?);
        let (1.., Some(step)) = (step, self.index().raw.integer(step)) else {
            return refuse(format!("`affine.for` cannot step by {step}"), "use a positive step");
        };
        let segments = self.session.context.dense_i32(&[from.len() as i32, to.len() as i32, 0]);
        let attributes = [
            ("lowerBoundMap", lower),
            ("upperBoundMap", upper),
            ("step", step),
            ("operandSegmentSizes", segments),
        ];
        let op = self.create("affine.for", &[from, to].concat(), &[], &attributes, 1)?;
        self.fill((op, 0), &[self.index()], "affine.yield", |builder, counter| {
            body(builder, counter[0]).map(|()| Vec::new())
        })
        .map(|()| op)
    }

    /// `affine.load`.
    ///
    /// # Errors
    ///
    /// If `memref` is not a ranked memref with an axis for each index, or a divisor is not positive.
    #[track_caller]
    pub fn affine_load(&self, memref: Value<'a>, indices: &[Affine<'a>]) -> Result<Value<'a>> {
        let element = element_of("affine.load", memref.ty(), Some(indices.len()))?;
        let (map, operands) = self.map(indices)?;
        let operands = [vec![memref], operands].concat();
        self.create("affine.load", &operands, &[element], &[("map", map)], 0)?.result(0)
    }

    /// `affine.store`.
    ///
    /// # Errors
    ///
    /// If `memref` is not a ranked memref with an axis for each index, or a divisor is not positive.
    #[track_caller]
    pub fn affine_store(
        &self,
        value: Value<'a>,
        memref: Value<'a>,
        indices: &[Affine<'a>],
    ) -> Result<Op<'a>> {
        element_of("affine.store", memref.ty(), Some(indices.len()))?;
        let (map, operands) = self.map(indices)?;
        let operands = [vec![value, memref], operands].concat();
        self.create("affine.store", &operands, &[], &[("map", map)], 0)
    }

    /// The map with these results, and the values of its dimensions.
    fn map(&self, results: &[Affine<'a>]) -> Result<(Attr<'static>, Vec<Value<'a>>)> {
        let mut operands = Vec::new();
        let mut terms = Vec::new();
        for term in results.iter().flat_map(|result| &result.0) {
            match *term {
                Term::Value(value) => {
                    let position =
                        operands.iter().position(|known| *known == value).unwrap_or(operands.len());
                    operands.extend((position == operands.len()).then_some(value));
                    terms.push(AffineTerm::Dimension(position));
                }
                Term::Constant(constant) => terms.push(AffineTerm::Constant(constant)),
                Term::Add => terms.push(AffineTerm::Add),
                Term::Times(factor) => {
                    terms.extend([AffineTerm::Constant(factor), AffineTerm::Multiply])
                }
                Term::Over(divisor @ ..=0) | Term::Modulo(divisor @ ..=0) => {
                    let message = format!("an affine expression cannot divide by {divisor}");
                    return refuse(message, "use a positive divisor");
                }
                Term::Over(divisor) => {
                    terms.extend([AffineTerm::Constant(divisor), AffineTerm::FloorDivide])
                }
                Term::Modulo(divisor) => {
                    terms.extend([AffineTerm::Constant(divisor), AffineTerm::Modulo])
                }
            }
        }
        Ok((
            self.checked("make this affine map", || {
                self.session.context.affine_map(operands.len(), &terms)
            })?,
            operands,
        ))
    }
}
