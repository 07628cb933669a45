//! Arithmetic on indices that are never negative, and loops over them. What is known makes no op, so the kernel of a
//! static shape has no code for cases that it cannot meet.

use super::queries::{MixedSize, Result};
use MixedSize::{Dynamic, Static};
use beaver_runtime::ir::{Builder, Comparison, Value};
use std::ops::{Add, Div, Mul, Range, Rem, Sub};

/// Operators cannot return an error, and the builder has none for indices that are live.
const LIVE: &str = "the builder is in a block, and its indices have not been erased";

#[derive(Clone, Copy)]
pub(super) struct Index<'a> {
    b: &'a Builder<'a>,
    extent: MixedSize<'a>,
}

impl<'a> From<Index<'a>> for MixedSize<'a> {
    fn from(index: Index<'a>) -> Self {
        index.extent
    }
}

impl From<i64> for MixedSize<'_> {
    fn from(number: i64) -> Self {
        Static(number)
    }
}

impl<'a> From<Value<'a>> for MixedSize<'a> {
    fn from(value: Value<'a>) -> Self {
        Self::of(value)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $name:literal $fold:expr, $($case:pat => $result:expr),*;)*) => {$(
        impl<'a, Right: Into<MixedSize<'a>>> $trait<Right> for Index<'a> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                match (self.extent, right.into()) {
                    $($case => self.with($result),)*
                    (_, right) => self.combine($name, right, $fold),
                }
            }
        }
    )*};
}

operators! {
    Add add "arith.addi" i64::checked_add, (Static(0), other) | (other, Static(0)) => other;
    Sub sub "arith.subi" i64::checked_sub, (left, Static(0)) => left;
    Mul mul "arith.muli" i64::checked_mul, (Static(0), _) | (_, Static(0)) => 0, (Static(1), other) | (other, Static(1)) => other;
    Div div "arith.divui" i64::checked_div, (Static(0), _) => 0, (left, Static(1)) => left;
    Rem rem "arith.remui" i64::checked_rem, (Static(0), _) | (_, Static(1)) => 0;
}

impl<'a> Index<'a> {
    pub(super) fn new(b: &'a Builder<'a>, extent: impl Into<MixedSize<'a>>) -> Self {
        Self { b, extent: extent.into() }
    }

    /// Another index of the same builder.
    pub(super) fn with(self, extent: impl Into<MixedSize<'a>>) -> Self {
        Self::new(self.b, extent)
    }

    pub(super) fn known(self) -> Option<i64> {
        self.extent.known()
    }

    pub(super) fn value(self) -> Value<'a> {
        match self.extent {
            Static(number) => self.b.integer(number, self.b.index()).expect(LIVE),
            Dynamic(value) => value,
        }
    }

    fn combine(
        self,
        name: &str,
        right: impl Into<MixedSize<'a>>,
        fold: fn(i64, i64) -> Option<i64>,
    ) -> Self {
        let right = self.with(right);
        if let Some(folded) =
            self.known().zip(right.known()).and_then(|(left, right)| fold(left, right))
        {
            return self.with(folded);
        }
        let op = self.b.op(name).operands([self.value(), right.value()]);
        self.with(op.results([self.b.index()]).value().expect(LIVE))
    }

    pub(super) fn min(self, other: impl Into<MixedSize<'a>>) -> Self {
        self.combine("arith.minsi", other, |left, right| Some(left.min(right)))
    }

    /// This one also takes a difference that may be negative.
    pub(super) fn max(self, other: impl Into<MixedSize<'a>>) -> Self {
        self.combine("arith.maxsi", other, |left, right| Some(left.max(right)))
    }

    pub(super) fn div_ceil(self, divisor: impl Into<MixedSize<'a>>) -> Self {
        let divisor = self.with(divisor);
        (self + (divisor - 1)) / divisor
    }

    pub(super) fn is_below(self, other: impl Into<MixedSize<'a>>) -> Condition<'a> {
        let other = self.with(other);
        Condition(match self.known().zip(other.known()) {
            Some((left, right)) => self.with(i64::from(left < right)),
            None => self.with(Dynamic(
                self.b.compare(Comparison::Less, self.value(), other.value()).expect(LIVE),
            )),
        })
    }

    /// The range of so many things that falls to one of several parts.
    pub(super) fn share(self, Part { number, count }: Part<'a>) -> Range<Self> {
        self * number / count..self * (number + 1) / count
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

    pub(super) fn choose(self, yes: Index<'a>, no: Index<'a>) -> Index<'a> {
        match self.0.extent {
            Static(0) => no,
            Static(_) => yes,
            Dynamic(value) => yes.with(yes.b.select(value, yes.value(), no.value()).expect(LIVE)),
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
                self.0.b.scf_if(value, &[], |_| yes().map(nothing), |_| no().map(nothing)).map(drop)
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

/// The same, for a loop that LLVM is not to unroll. It would write out all of a short nest, which is slow to compile.
pub(super) fn repeat_rolled<'a>(
    range: Range<Index<'a>>,
    body: impl FnOnce(Index<'a>) -> Result,
) -> Result {
    repeat(range, |index| {
        // A single iteration gets no loop, and then its index is known.
        if index.known().is_none()
            && let Some(around) = index.b.block()?.parent()
        {
            let rolled =
                index.b.parse_attribute("#llvm.loop_annotation<unroll = <disable = true>>")?;
            index.b.set_attribute(around, "loop_annotation", rolled)?;
        }
        body(index)
    })
}

/// Of loops with these sizes, the one to share among threads: the outermost that is long, or else the longest.
pub(super) fn to_divide(
    sizes: impl DoubleEndedIterator<Item = (usize, Option<i64>)>,
) -> Option<usize> {
    const LONG: i64 = 16;
    sizes.rev().max_by_key(|(_, size)| size.unwrap_or(LONG).min(LONG)).map(|(index, _)| index)
}
