//! The four kinds of analysis. Each says only what one op does, and the solver follows branches, loops and calls.

use super::solver::{Lattice, PointStates, Problem, ValueStates, solve};
use crate::ffi::data_flow::Direction;
use crate::ir::{Op, PassResult, Value};
use crate::support::Result;
use smallvec::SmallVec;
use std::any::type_name;

/// The items that the four traits share.
macro_rules! shared {
    () => {
        /// What is known at one place.
        type State: Lattice;

        /// Whether states go into the functions that are called, and come back. They do only if the root holds those
        /// functions. Any other call is given to `transfer`.
        const THROUGH_CALLS: bool = true;
    };
}

/// A state for each value, which follows from those of the operands of its op.
pub trait SparseForward<'a> {
    shared!();

    /// The state of a value that comes from somewhere unknown, such as a public function's argument.
    fn unknown(&self, value: Value<'a>) -> Self::State;

    /// The state of one result of `op`, given that of each operand. An error fails `solve`, at that op.
    fn transfer(
        &self,
        op: Op<'a>,
        result: usize,
        operands: &[&Self::State],
    ) -> PassResult<Self::State>;

    /// Runs it on all that is inside `root`.
    ///
    /// # Errors
    ///
    /// If the IR is not valid, a method fails or panics, or the states never settle.
    fn solve(&self, root: Op<'a>) -> Result<ValueStates<'a, Self::State>> {
        let unknown =
            |value: Option<Value<'a>>| self.unknown(value.expect("a sparse state is a value's"));
        let transfer = |op, given: &[Option<&Self::State>], result| {
            let operands = Option::<SmallVec<[_; 4]>>::from_iter(given.iter().copied());
            operands.map(|operands| self.transfer(op, result, &operands)).transpose()
        };
        let (name, direction) = (type_name::<Self>(), Direction::SparseForward);
        solve(
            root,
            Problem { name, direction, through_calls: Self::THROUGH_CALLS, unknown, transfer },
        )
        .map(ValueStates)
    }
}

/// A state for each value, which follows from how it is used.
pub trait SparseBackward<'a> {
    shared!();

    /// The state of a value that goes somewhere unknown, such as what a public function returns, or that steers a branch.
    fn unknown(&self, value: Value<'a>) -> Self::State;

    /// What `op` adds to the state of one operand, if anything. A result has no state until some use gives it one.
    fn transfer(
        &self,
        op: Op<'a>,
        operand: usize,
        results: &[Option<&Self::State>],
    ) -> PassResult<Option<Self::State>>;

    /// As [`SparseForward::solve`].
    fn solve(&self, root: Op<'a>) -> Result<ValueStates<'a, Self::State>> {
        let unknown =
            |value: Option<Value<'a>>| self.unknown(value.expect("a sparse state is a value's"));
        let transfer =
            |op, given: &[Option<&Self::State>], operand| self.transfer(op, operand, given);
        let (name, direction) = (type_name::<Self>(), Direction::SparseBackward);
        solve(
            root,
            Problem { name, direction, through_calls: Self::THROUGH_CALLS, unknown, transfer },
        )
        .map(ValueStates)
    }
}

macro_rules! dense {
    ($(#[$doc:meta])* $name:ident, $unknown:literal, $transfer:literal, $given:ident) => {
        $(#[$doc])*
        pub trait $name<'a> {
            shared!();

            #[doc = $unknown]
            fn unknown(&self) -> Self::State;

            #[doc = $transfer]
            fn transfer(&self, op: Op<'a>, $given: &Self::State) -> PassResult<Self::State>;

            /// As [`SparseForward::solve`].
            fn solve(&self, root: Op<'a>) -> Result<PointStates<'a, Self::State>> {
                let unknown = |_| self.unknown();
                let transfer = |op, given: &[Option<&Self::State>], _| given[0].map(|state| self.transfer(op, state)).transpose();
                let (name, direction) = (type_name::<Self>(), Direction::$name);
                solve(root, Problem { name, direction, through_calls: Self::THROUGH_CALLS, unknown, transfer }).map(PointStates)
            }
        }
    };
}

dense! {
    /// A state for each point between ops, which follows from the one before.
    DenseForward,
    "The state where control comes from somewhere unknown, such as the start of a public function.",
    "The state after `op`. It is not asked about an op whose regions or callee the solver follows.",
    before
}

dense! {
    /// A state for each point between ops, which follows from the one after.
    DenseBackward,
    "The state where control goes somewhere unknown, such as the end of a public function.",
    "The state before `op`. It is not asked about an op whose regions or callee the solver follows.",
    after
}
