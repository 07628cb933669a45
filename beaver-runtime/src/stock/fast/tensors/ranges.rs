//! The least and the largest value of an integer, as far as constants and extensions show.

use super::super::generic::Generic;
use super::super::queries::{Result, convert, widened_by};
use super::constants::{Elements, signed};
use super::formula::{Formula, Scope};
use beaver_runtime::dialects::arith;
use beaver_runtime::ir::{Builder, Position};

/// Both ends are in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Range {
    pub(super) least: i128,
    pub(super) most: i128,
}

impl Range {
    /// All that an integer of this width can be.
    pub(super) fn of_type(width: u32, is_unsigned: bool) -> Self {
        let count = 1 << width.min(100);
        let least = if is_unsigned { 0 } else { -count / 2 };
        Self { least, most: least + count - 1 }
    }

    pub(super) fn of<'a>(formula: &Formula<'a>, is_unsigned: bool) -> Self {
        /// Values may share operands, so the search must end early.
        const DEEPEST: u32 = 6;
        Self::within(formula, is_unsigned, DEEPEST)
    }

    fn within<'a>(formula: &Formula<'a>, is_unsigned: bool, depth: u32) -> Self {
        let width = formula.ty().integer_width().unwrap_or(64);
        let any = Self::of_type(width, is_unsigned);
        let known = || {
            if let Formula::Read(operand) = formula.resolved() {
                let number =
                    |bits| if is_unsigned { i128::from(bits) } else { signed(bits, width).into() };
                let mut seen = Self { least: any.most, most: any.least };
                for number in Elements::of(operand.value)?.all().map(number) {
                    seen = seen.or(Self { least: number, most: number });
                    if seen == any {
                        break;
                    }
                }
                return Some(seen).filter(|seen| seen.least <= seen.most);
            }
            let (op, operands) = formula.opened()?;
            let operand = |at: usize, is_unsigned| {
                Some(Self::within(&operands[at], is_unsigned, depth.checked_sub(1)?))
            };
            match arith::Op::of(op)? {
                arith::Op::Extsi(_) | arith::Op::Extui(_) => operand(0, widened_by(op)?.1),
                arith::Op::Addi(_) => Some(operand(0, false)?.plus(operand(1, false)?)),
                arith::Op::Subi(_) => Some(operand(0, false)?.plus(operand(1, false)?.negated())),
                _ => None,
            }
        };
        known().filter(|range| width <= 64 && any.contains(*range)).unwrap_or(any)
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self { least: self.least + other.least, most: self.most + other.most }
    }

    /// The least that holds both.
    pub(super) fn or(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    pub(super) fn negated(self) -> Self {
        Self { least: -self.most, most: -self.least }
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.least <= other.least && other.most <= self.most
    }

    pub(super) fn span(self) -> i128 {
        self.most - self.least
    }

    pub(super) fn magnitude(self) -> i128 {
        self.most.max(-self.least)
    }
}

/// Converts an integer to a float from 32 bits where those hold it. Few targets have vectors of the conversion from 64.
pub(super) fn narrow_conversions<'a>(b: &Builder<'a>, generic: &Generic<'a>) -> Result {
    for cast in generic.arithmetic().into_iter().filter_map(arith::SitofpOp::of) {
        let wide = cast.r#in();
        if wide.ty().integer_width() > Some(32)
            && Range::of_type(32, false)
                .contains(Range::of(&Scope::of(generic).formula(wide), false))
        {
            cast.set_in(b, b.at(Position::Before(*cast), |b| convert(b, wide, b.i32(), false))?)?;
        }
    }
    Ok(())
}
