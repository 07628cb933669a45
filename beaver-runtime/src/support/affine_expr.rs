//! Affine expressions as plain trees, which can be made, matched and evaluated without MLIR.

use std::ops::{Add, Mul, Neg, Rem, Sub};

/// One result of an [`AffineMap`](crate::ir::AffineMap).
///
/// `+`, `-`, `*` and `%` build one from others and from numbers. As in MLIR, `a - b` is `a + b * -1`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    /// `d0`, `d1` and so on.
    Dimension(usize),
    /// `s0`, `s1` and so on.
    Symbol(usize),
    /// A number.
    Constant(i64),
    /// A sum.
    Add(Box<AffineExpr>, Box<AffineExpr>),
    /// A product, of which at most one side may use a dimension.
    Mul(Box<AffineExpr>, Box<AffineExpr>),
    /// A remainder, which is never negative.
    Mod(Box<AffineExpr>, Box<AffineExpr>),
    /// A quotient, rounded down.
    FloorDiv(Box<AffineExpr>, Box<AffineExpr>),
    /// A quotient, rounded up.
    CeilDiv(Box<AffineExpr>, Box<AffineExpr>),
}

impl AffineExpr {
    /// `self floordiv divisor`.
    pub fn floor_div(self, divisor: impl Into<Self>) -> Self {
        Self::FloorDiv(self.into(), Box::new(divisor.into()))
    }

    /// `self ceildiv divisor`.
    pub fn ceil_div(self, divisor: impl Into<Self>) -> Self {
        Self::CeilDiv(self.into(), Box::new(divisor.into()))
    }

    /// Its value. It is `None` if an input is missing, a divisor is not positive, or a step overflows.
    pub fn evaluate(&self, dimensions: &[i64], symbols: &[i64]) -> Option<i64> {
        let value = |operand: &Self| operand.evaluate(dimensions, symbols);
        let divisor = |operand| value(operand).filter(|divisor| *divisor > 0);
        match self {
            Self::Dimension(position) => dimensions.get(*position).copied(),
            Self::Symbol(position) => symbols.get(*position).copied(),
            Self::Constant(constant) => Some(*constant),
            Self::Add(left, right) => value(left)?.checked_add(value(right)?),
            Self::Mul(left, right) => value(left)?.checked_mul(value(right)?),
            Self::Mod(left, right) => Some(value(left)?.rem_euclid(divisor(right)?)),
            Self::FloorDiv(left, right) => Some(value(left)?.div_euclid(divisor(right)?)),
            Self::CeilDiv(left, right) => {
                value(left)?.checked_neg()?.div_euclid(divisor(right)?).checked_neg()
            }
        }
    }

    pub(crate) fn operands(&self) -> Option<(&Self, &Self)> {
        match self {
            Self::Dimension(_) | Self::Symbol(_) | Self::Constant(_) => None,
            Self::Add(left, right)
            | Self::Mul(left, right)
            | Self::Mod(left, right)
            | Self::FloorDiv(left, right)
            | Self::CeilDiv(left, right) => Some((left, right)),
        }
    }

    /// Whether `test` holds for it, or for any part of it.
    pub(crate) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().is_some_and(|(left, right)| left.any(test) || right.any(test))
    }

    /// The factor of each of `count` dimensions, and then a constant. MLIR keeps a constant factor on the right.
    pub(crate) fn linear_terms(&self, count: usize) -> Option<Vec<i64>> {
        let only = |position: usize, value: i64| {
            (0..=count).map(|at| if at == position { value } else { 0 }).collect()
        };
        match self {
            Self::Dimension(position) => Some(only(*position, 1)),
            Self::Constant(value) => Some(only(count, *value)),
            Self::Add(left, right) => {
                let pairs = left.linear_terms(count)?.into_iter().zip(right.linear_terms(count)?);
                pairs.map(|(left, right)| left.checked_add(right)).collect()
            }
            Self::Mul(left, right) => {
                let Self::Constant(factor) = **right else { return None };
                left.linear_terms(count)?.iter().map(|term| term.checked_mul(factor)).collect()
            }
            _ => None,
        }
    }
}

impl From<i64> for AffineExpr {
    fn from(constant: i64) -> Self {
        Self::Constant(constant)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $node:ident),*) => {$(
        impl<Right: Into<Self>> $operator<Right> for AffineExpr {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                Self::$node(self.into(), Box::new(right.into()))
            }
        }
    )*};
}

operators!(Add add Add, Mul mul Mul, Rem rem Mod);

impl<Right: Into<Self>> Sub<Right> for AffineExpr {
    type Output = Self;

    fn sub(self, right: Right) -> Self {
        self.add(right.into().neg())
    }
}

impl Neg for AffineExpr {
    type Output = Self;

    fn neg(self) -> Self {
        self.mul(-1)
    }
}
