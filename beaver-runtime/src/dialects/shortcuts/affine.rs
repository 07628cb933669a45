//! The `affine` dialect, with expressions written in Rust's operators.

use crate::dialects::affine;
use crate::ir::{AffineExpr, AffineMap, Builder, Op, Value, refuse};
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
        let (lower, from) = self.map(&[range.start.into()])?;
        let (upper, to) = self.map(&[range.end.into()])?;
        if step < 1 {
            return refuse(format!("`affine.for` cannot step by {step}"), "use a positive step");
        }
        let body = |b: &Self, counter, _: &[Value<'a>]| body(b, counter).map(|()| Vec::new());
        Ok(*affine::r#for(self, (lower, &from), (upper, &to), step, &[], body)?)
    }

    /// `affine.load`.
    ///
    /// # Errors
    ///
    /// If `memref` is not a ranked memref with an axis for each index, or a divisor is not positive.
    #[track_caller]
    pub fn affine_load(&self, memref: Value<'a>, indices: &[Affine<'a>]) -> Result<Value<'a>> {
        let (map, operands) = self.map(indices)?;
        affine::load(self, memref, &operands, map, memref.ty().scalar())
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
        let (map, operands) = self.map(indices)?;
        Ok(*affine::store(self, value, memref, &operands, map)?)
    }

    /// The map with these results, and the values of its dimensions.
    fn map(&self, results: &[Affine<'a>]) -> Result<(AffineMap<'a>, Vec<Value<'a>>)> {
        let mut operands = Vec::new();
        let mut stack = Vec::new();
        let pop = |stack: &mut Vec<AffineExpr>| stack.pop().unwrap_or(AffineExpr::Constant(0));
        for term in results.iter().flat_map(|result| &result.0) {
            let expression = match *term {
                Term::Value(value) => {
                    let position =
                        operands.iter().position(|known| *known == value).unwrap_or(operands.len());
                    operands.extend((position == operands.len()).then_some(value));
                    AffineExpr::Dimension(position)
                }
                Term::Constant(constant) => AffineExpr::Constant(constant),
                Term::Add => {
                    let right = pop(&mut stack);
                    pop(&mut stack) + right
                }
                Term::Times(factor) => pop(&mut stack) * factor,
                Term::Over(divisor @ ..=0) | Term::Modulo(divisor @ ..=0) => {
                    let message = format!("an affine expression cannot divide by {divisor}");
                    return refuse(message, "use a positive divisor");
                }
                Term::Over(divisor) => pop(&mut stack).floor_div(divisor),
                Term::Modulo(divisor) => pop(&mut stack) % divisor,
            };
            stack.push(expression);
        }
        Ok((AffineMap::new(self, operands.len(), 0, &stack)?, operands))
    }
}
