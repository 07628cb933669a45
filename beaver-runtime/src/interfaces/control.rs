//! The interfaces of functions, calls, branches, loops and casts.

use super::registry::built_in;
use crate::ir::{Builder, FunctionType, MixedSize, Op, PassResult, Value};
use std::ops::{Deref, Range};

/// A function whose type is not simply a `function_type`, as with `FunctionOpInterface`. The mark is `function`.
pub trait Function<'a>: Deref<Target = Op<'a>> {
    /// The types of its arguments and results. The builder only makes types.
    fn signature(&self, b: &Builder<'a>) -> PassResult<FunctionType<'a>>;

    /// Changes the attributes that hold its signature. MLIR has changed its region's arguments already.
    fn set_signature(&self, b: &Builder<'a>, signature: FunctionType<'a>) -> PassResult;
}

/// What a call calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Callee<'a> {
    /// A symbol in the table around the call.
    Symbol(String),
    /// A symbol inside others, by all their names from the outermost on.
    NestedSymbol(Vec<String>),
    /// A value, which is one of the call's operands.
    Value(Value<'a>),
}

/// A call, as with `CallOpInterface`. Its results are those of the callee. The mark is `call`.
pub trait Call<'a>: Deref<Target = Op<'a>> {
    /// What it calls.
    fn called(&self) -> PassResult<Callee<'a>>;

    /// The positions of the operands that the callee is given. [`Op::operand_positions`] finds those of a name.
    fn passed(&self) -> PassResult<Range<usize>>;
}

/// Decides which calls `inline` may replace. It is asked of the call and of the function, and both must agree.
pub trait Inlining<'a>: Deref<Target = Op<'a>> {
    /// Whether the body of `callee` may stand in place of `call`.
    fn may_inline(&self, call: Op<'a>, callee: Op<'a>) -> PassResult<bool>;
}

/// A place that control can come from or go to, in an op that has regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// Before the op, or after it.
    Outside,
    /// The end, or the start, of the region with this number.
    Region(usize),
}

/// A terminator that leaves its region, as with `RegionBranchTerminatorOpInterface`. The mark is `returns`, and only an op
/// with that mark can give a function its results.
pub trait Return<'a>: Deref<Target = Op<'a>> {
    /// The positions of the operands that it hands on when control goes there.
    fn passed(&self, to: Point) -> PassResult<Range<usize>>;
}

/// A terminator that goes to other blocks, as with `BranchOpInterface`. The mark is `successor(operands)`.
///
/// A pass may add values of any type to the operands of an edge.
pub trait Branch<'a>: Deref<Target = Op<'a>> {
    /// The positions of the operands that go to one successor.
    fn forwarded(&self, successor: usize) -> PassResult<Range<usize>>;

    /// The successor that it goes to, if the [constants](Value::constant) among its operands settle that.
    fn taken(&self) -> PassResult<Option<usize>> {
        Ok(None)
    }
}

/// How control and values go through an op's regions, as with `RegionBranchOpInterface`. The marks are `branches` and
/// `loops`.
pub trait RegionFlow<'a>: Deref<Target = Op<'a>> {
    /// Each place that control may go to from there.
    fn next(&self, from: Point) -> PassResult<Vec<Point>>;

    /// Those that it may go to first, given the [constants](Value::constant) among the operands.
    fn first(&self) -> PassResult<Vec<Point>> {
        self.next(Point::Outside)
    }

    /// The positions of the operands that the op hands on when control goes there first. By default there are none.
    fn entry_operands(&self, _to: Point) -> PassResult<Range<usize>> {
        Ok(0..0)
    }

    /// The positions of the arguments of a region, or of the results, that get the values which are handed there. By
    /// default that is all of them.
    fn inputs(&self, at: Point) -> PassResult<Range<usize>> {
        Ok(0..match at {
            Point::Outside => self.results().len(),
            Point::Region(region) => {
                self.regions().get(region).map_or(0, |own| own.arguments().len())
            }
        })
    }
}

/// The argument that counts a loop's trips.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Counter<'a> {
    /// The argument.
    pub value: Value<'a>,
    /// Its first value, the bound that it stays below as a signed number, and its positive step. Each has its type.
    pub bounds: [MixedSize<'a>; 3],
}

impl<'a> Counter<'a> {
    /// `value` starts at `lower`, and grows by `step` while it is less than `upper`.
    pub fn new(
        value: Value<'a>,
        lower: MixedSize<'a>,
        upper: MixedSize<'a>,
        step: MixedSize<'a>,
    ) -> Self {
        Self { value, bounds: [lower, upper, step] }
    }
}

/// A loop, out of whose regions pure ops may be moved, as with `LoopLikeOpInterface`. What it carries follows from its
/// [`RegionFlow`]. The mark is `loops`.
pub trait Loop<'a>: Deref<Target = Op<'a>> {
    /// Its counter, if it has one with known bounds.
    fn counted_by(&self) -> PassResult<Option<Counter<'a>>> {
        Ok(None)
    }
}

/// The same value with another type, as with `CastOpInterface`. It folds away if the types are equal, and `inline` makes
/// one where a call and its callee differ. The mark is `cast`.
pub trait Cast<'a>: Deref<Target = Op<'a>> {
    /// Whether its operand can have the type of its result. If not, it fails to verify.
    fn is_compatible(&self) -> PassResult<bool>;
}

built_in! {
    Function needs FUNCTION "an op with one region that is a `symbol` and `isolated`";
    Call needs PLAIN "an op with no region that is no terminator";
    Inlining needs ANY "a declared call or function";
    Return needs EXIT "a `terminator` with no successors and no results";
    Branch needs SUCCESSORS "an op with successors";
    RegionFlow needs FLOW "an op whose regions run in order, up to a terminator";
    Loop needs OPEN "an op with a region that is not `isolated`";
    Cast needs CAST "an op with one operand and one result";
}
