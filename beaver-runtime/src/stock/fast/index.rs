//! Arithmetic on indices that are never negative, and loops over them. What is known makes no op, so the kernel of a
//! static shape has no code for cases that it cannot meet.

use super::queries::{Binary, Result};
use MixedSize::{Dynamic, Static};
use beaver_runtime::dialects::arith::{self, CmpIPredicate};
use beaver_runtime::dialects::scf;
use beaver_runtime::ir::{Builder, MixedSize, Value};
use std::ops::{Add, Div, Mul, Range, Rem, Sub};

/// Operators cannot return an error, and the builder has none for indices that are live.
const LIVE: &str = "the builder is in a block, and its indices have not been erased";

#[derive(Clone, Copy)]
pub(super) struct Index<'a> {
    b: &'a Builder<'a>,
    extent: MixedSize<'a>,
}

/// What may stand for an index. A value that is a constant counts as its number.
pub(super) trait Term<'a> {
    fn extent(self) -> MixedSize<'a>;
}

impl<'a> Term<'a> for Index<'a> {
    fn extent(self) -> MixedSize<'a> {
        self.extent
    }
}

impl<'a> Term<'a> for MixedSize<'a> {
    fn extent(self) -> Self {
        self
    }
}

impl<'a> Term<'a> for i64 {
    fn extent(self) -> MixedSize<'a> {
        Static(self)
    }
}

impl<'a> Term<'a> for Value<'a> {
    fn extent(self) -> MixedSize<'a> {
        Dynamic(self).constant().map_or(Dynamic(self), Static)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $make:path, $fold:expr, $($case:pat => $result:expr),*;)*) => {$(
        impl<'a, Right: Term<'a>> $trait<Right> for Index<'a> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                match (self.extent, right.extent()) {
                    $($case => self.with($result),)*
                    (_, right) => self.combine($make, right, $fold),
                }
            }
        }
    )*};
}

operators! {
    Add add arith::addi, i64::checked_add, (Static(0), other) | (other, Static(0)) => other;
    Sub sub arith::subi, i64::checked_sub, (left, Static(0)) => left;
    Mul mul arith::muli, i64::checked_mul, (Static(0), _) | (_, Static(0)) => 0, (Static(1), other) | (other, Static(1)) => other;
    Div div arith::divui, i64::checked_div, (Static(0), _) => 0, (left, Static(1)) => left;
    Rem rem arith::remui, i64::checked_rem, (Static(0), _) | (_, Static(1)) => 0;
}

impl<'a> Index<'a> {
    pub(super) fn new(b: &'a Builder<'a>, extent: impl Term<'a>) -> Self {
        Self { b, extent: extent.extent() }
    }

    /// Another index of the same builder.
    pub(super) fn with(self, extent: impl Term<'a>) -> Self {
        Self::new(self.b, extent)
    }

    pub(super) fn known(self) -> Option<i64> {
        if let Static(number) = self.extent { Some(number) } else { None }
    }

    pub(super) fn value(self) -> Value<'a> {
        match self.extent {
            Static(number) => self.b.integer(number, self.b.index()).expect(LIVE),
            Dynamic(value) => value,
        }
    }

    fn combine(
        self,
        make: Binary<'a>,
        right: impl Term<'a>,
        fold: fn(i64, i64) -> Option<i64>,
    ) -> Self {
        let right = self.with(right);
        if let Some(folded) =
            self.known().zip(right.known()).and_then(|(left, right)| fold(left, right))
        {
            return self.with(folded);
        }
        self.with(make(self.b, self.value(), right.value()).expect(LIVE))
    }

    pub(super) fn min(self, other: impl Term<'a>) -> Self {
        self.combine(arith::minsi, other, |left, right| Some(left.min(right)))
    }

    /// This one also takes a difference that may be negative.
    pub(super) fn max(self, other: impl Term<'a>) -> Self {
        self.combine(arith::maxsi, other, |left, right| Some(left.max(right)))
    }

    pub(super) fn div_ceil(self, divisor: impl Term<'a>) -> Self {
        let divisor = self.with(divisor);
        (self + (divisor - 1)) / divisor
    }

    pub(super) fn is_below(self, other: impl Term<'a>) -> Condition<'a> {
        let other = self.with(other);
        Condition(match self.known().zip(other.known()) {
            Some((left, right)) => self.with(i64::from(left < right)),
            None => self.with(Dynamic(
                arith::cmpi(self.b, CmpIPredicate::Slt, self.value(), other.value()).expect(LIVE),
            )),
        })
    }

    /// The range of so many things that falls to one of several parts.
    pub(super) fn share(self, Part { number, count }: Part<'a>) -> Range<Self> {
        self * number / count..self * (number + 1) / count
    }

    /// The index along each of several loops of these sizes, if this counts all their iterations in order.
    pub(super) fn digits(mut self, sizes: &[Self]) -> Vec<Self> {
        let mut digits = vec![self; sizes.len()];
        for (at, size) in sizes.iter().enumerate().rev() {
            (digits[at], self) = if at == 0 { (self, self) } else { (self % *size, self / *size) };
        }
        digits
    }

    /// From zero up to this.
    pub(super) fn range(self) -> Range<Self> {
        self.with(0)..self
    }
}

/// Which share of its work a kernel is to do.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) number: Index<'a>,
    pub(super) count: Index<'a>,
}

/// An `i1`, which may be known.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a>(Index<'a>);

impl<'a> Condition<'a> {
    pub(super) fn fixed(b: &'a Builder<'a>, holds: bool) -> Self {
        Self(Index::new(b, i64::from(holds)))
    }

    pub(super) fn computed(b: &'a Builder<'a>, holds: Value<'a>) -> Self {
        Self(Index::new(b, Dynamic(holds)))
    }

    pub(super) fn known(self) -> Option<bool> {
        self.0.known().map(|number| number != 0)
    }

    pub(super) fn value(self) -> Result<Value<'a>> {
        match self.0.extent {
            Static(number) => self.0.b.constant(number != 0),
            Dynamic(value) => Ok(value),
        }
    }

    pub(super) fn and(self, other: Self) -> Result<Self> {
        Ok(match (self.known(), other.known()) {
            (Some(false), _) | (_, Some(true)) => self,
            (Some(true), _) | (_, Some(false)) => other,
            _ => Self::computed(self.0.b, self.0.b.andi(self.value()?, other.value()?)?),
        })
    }

    pub(super) fn choose(self, yes: Index<'a>, no: Index<'a>) -> Index<'a> {
        match self.0.extent {
            Static(0) => no,
            Static(_) => yes,
            Dynamic(value) => {
                yes.with(arith::select(yes.b, value, yes.value(), no.value()).expect(LIVE))
            }
        }
    }

    pub(super) fn branch(
        self,
        yes: impl FnOnce() -> Result,
        no: impl FnOnce() -> Result,
    ) -> Result {
        let nothing = |()| Vec::new();
        match self.0.extent {
            Static(0) => no(),
            Static(_) => yes(),
            Dynamic(value) => {
                scf::r#if(self.0.b, value, &[], |_| yes().map(nothing), |_| no().map(nothing))
                    .map(drop)
            }
        }
    }
}

/// A loop in steps of one. `body` gets the index and the values so far, and returns the next.
pub(super) fn fold<'a>(
    Range { start, end }: Range<Index<'a>>,
    first: &[Value<'a>],
    body: impl FnOnce(Index<'a>, &[Value<'a>]) -> Result<Vec<Value<'a>>>,
) -> Result<Vec<Value<'a>>> {
    match start.known().zip(end.known()).map(|(start, end)| end.saturating_sub(start)) {
        Some(..=0) => Ok(first.to_vec()),
        Some(1) => body(start, first),
        _ => start.b.scf_for(
            start.value()..end.value(),
            start.with(1).value(),
            first,
            |_, index, so_far| body(start.with(index), so_far),
        ),
    }
}

pub(super) fn repeat<'a>(
    range: Range<Index<'a>>,
    body: impl FnOnce(Index<'a>) -> Result,
) -> Result {
    fold(range, &[], |index, _| body(index).map(|()| Vec::new())).map(drop)
}

/// As `fold`, for a loop that LLVM is not to unroll. It would write out all of a short nest, which is slow to compile, and
/// it would run out of registers for two steps of a tile.
pub(super) fn fold_rolled<'a>(
    range: Range<Index<'a>>,
    first: &[Value<'a>],
    body: impl FnOnce(Index<'a>, &[Value<'a>]) -> Result<Vec<Value<'a>>>,
) -> Result<Vec<Value<'a>>> {
    fold(range, first, |index, so_far| {
        // A single iteration gets no loop, and then its index is known.
        if index.known().is_none()
            && let Some(around) = index.b.block()?.parent()
        {
            let rolled =
                index.b.parse_attribute("#llvm.loop_annotation<unroll = <disable = true>>")?;
            index.b.set_attribute(around, "loop_annotation", rolled)?;
        }
        body(index, so_far)
    })
}

pub(super) fn repeat_rolled<'a>(
    range: Range<Index<'a>>,
    body: impl FnOnce(Index<'a>) -> Result,
) -> Result {
    fold_rolled(range, &[], |index, _| body(index).map(|()| Vec::new())).map(drop)
}

/// Of loops with these sizes, the one to share among threads: the outermost that is long, or else the longest.
pub(super) fn to_divide(
    sizes: impl DoubleEndedIterator<Item = (usize, Option<i64>)>,
) -> Option<usize> {
    const LONG: i64 = 16;
    sizes.rev().max_by_key(|(_, size)| size.unwrap_or(LONG).min(LONG)).map(|(index, _)| index)
}
