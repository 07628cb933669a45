//! Keeps the states of one run of an analysis, while MLIR's solver decides what to visit.

use crate::dialects::check_followable;
use crate::ffi::data_flow::{self, Direction, States};
use crate::ffi::{Op as RawOp, Value as RawValue};
use crate::ir::{Op, PassResult, Session, Value, guarded};
use crate::support::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;

/// On average, the state of a place may change so many times. A lattice of any useful height needs far fewer.
const CHANGES_PER_OP: usize = 500;

/// What an analysis knows at one place. Where two paths meet, their states are joined.
///
/// Joining must stop giving new states after a few steps, or the analysis never settles.
pub trait Lattice: Clone + PartialEq {
    /// What is known if either of the two may hold.
    #[must_use]
    fn join(&self, other: &Self) -> Self;
}

/// The state of each value.
#[derive(Clone, Debug)]
pub struct ValueStates<'a, S>(pub(super) Solved<'a, S>);

/// The state before and after each op.
#[derive(Clone, Debug)]
pub struct PointStates<'a, S>(pub(super) Solved<'a, S>);

#[derive(Clone, Debug)]
pub(super) struct Solved<'a, S> {
    /// It keeps the answers from outliving the handles, whose addresses are the keys.
    _root: Op<'a>,
    states: Vec<S>,
    numbers: FxHashMap<usize, [usize; 2]>,
}

impl<S> Solved<'_, S> {
    fn get(&self, key: usize, side: usize) -> Option<&S> {
        self.states.get(self.numbers.get(&key)?[side].checked_sub(1)?)
    }
}

impl<'a, S> ValueStates<'a, S> {
    /// That of `value`. It has none if nothing reached it, or if it was made later.
    pub fn of(&self, value: Value<'a>) -> Option<&S> {
        self.0.get(value.raw.key(), 0)
    }
}

impl<'a, S> PointStates<'a, S> {
    /// That just before `op`. There is none if nothing reached it, or if it was made later.
    pub fn before(&self, op: Op<'a>) -> Option<&S> {
        self.0.get(op.raw.key(), 0)
    }

    /// That just after it, with the same exceptions.
    pub fn after(&self, op: Op<'a>) -> Option<&S> {
        self.0.get(op.raw.key(), 1)
    }
}

/// One analysis, whichever kind it is.
pub(super) struct Problem<U, T> {
    pub(super) name: &'static str,
    pub(super) direction: Direction,
    pub(super) through_calls: bool,
    pub(super) unknown: U,
    /// It is given the states that flow in, and the position of the one that is wanted.
    pub(super) transfer: T,
}

struct Run<'a, S, U, T> {
    session: &'a Session,
    problem: Problem<U, T>,
    solved: Solved<'a, S>,
    changes_left: usize,
    /// After an error no state changes, so the solver soon ends.
    error: Option<Error>,
}

impl<S: Lattice, U, T> Run<'_, S, U, T> {
    fn add(&mut self, into: &mut usize, state: S) -> bool {
        let Some(old) = into.checked_sub(1).map(|index| &mut self.solved.states[index]) else {
            self.solved.states.push(state);
            *into = self.solved.states.len();
            return true;
        };
        let joined = old.join(&state);
        if joined == *old {
            return false;
        }
        *old = joined;
        self.changes_left = self.changes_left.saturating_sub(1);
        if self.changes_left == 0 {
            let message = format!("the analysis `{}` never settles", self.problem.name);
            let help = "have `join` reach a state that says nothing, after a few steps";
            self.error = Some(Error::new(ErrorKind::Callback, message).with_help(help));
        }
        true
    }
}

impl<'a, S, U, T> States for Run<'a, S, U, T>
where
    S: Lattice,
    U: Fn(Option<Value<'a>>) -> S,
    T: Fn(Op<'a>, &[Option<&S>], usize) -> PassResult<Option<S>>,
{
    fn join(&mut self, into: &mut usize, from: usize) -> bool {
        self.error.is_none() && self.add(into, self.solved.states[from - 1].clone())
    }

    fn unknown(&mut self, into: &mut usize, value: Option<RawValue<'static>>) -> bool {
        self.error.is_none()
            && self.add(into, (self.problem.unknown)(value.map(|raw| self.session.value(raw))))
    }

    fn transfer(
        &mut self,
        into: &mut usize,
        op: RawOp<'static>,
        given: &[usize],
        position: usize,
    ) -> bool {
        if self.error.is_some() {
            return false;
        }
        let state = |number: &usize| number.checked_sub(1).map(|index| &self.solved.states[index]);
        let found = guarded(format_args!("the analysis `{}`", self.problem.name), || {
            let given = smallvec::SmallVec::<[_; 4]>::from_iter(given.iter().map(state));
            (self.problem.transfer)(self.session.op(op), &given, position)
        });
        match found {
            Ok(state) => state.is_some_and(|state| self.add(into, state)),
            Err(error) => {
                self.error = Some(error.located(op.location()));
                false
            }
        }
    }

    fn report(&mut self, key: usize, numbers: [usize; 2]) {
        self.solved.numbers.insert(key, numbers);
    }

    fn panicked(&mut self, message: String) {
        self.error.get_or_insert(Error::new(
            ErrorKind::Panic,
            format!("the analysis `{}` panicked: {message}", self.problem.name),
        ));
    }
}

/// Refuses an op whose contents MLIR's analyses would crash on, or misread.
pub(super) fn check_analysable(root: Op<'_>) -> Result<()> {
    let session = root.session;
    session.check_op(root.raw)?;
    if session.is_read_only.get() {
        let message = "a folder, a verifier or another analysis cannot run an analysis";
        return Err(Error::new(ErrorKind::Callback, message).with_help("run it in a pass"));
    }
    if !root.raw.ancestors().any(|around| around == session.root) {
        let message = format!(
            "`{}` is outside the op that this pass runs on, so it cannot be analysed",
            root.name()
        );
        return Err(Error::new(ErrorKind::Callback, message).with_help("run the pass on that op"));
    }
    if session.has_changed() || session.rewriter.is_some() {
        session.verify_whole(root.raw)?;
    }
    check_followable(root.raw, "an analysis")
}

pub(super) fn solve<'a, S: Lattice>(
    root: Op<'a>,
    problem: Problem<
        impl Fn(Option<Value<'a>>) -> S,
        impl Fn(Op<'a>, &[Option<&S>], usize) -> PassResult<Option<S>>,
    >,
) -> Result<Solved<'a, S>> {
    check_analysable(root)?;
    let Problem { name, direction, through_calls, .. } = problem;
    let mut run = Run {
        session: root.session,
        problem,
        solved: Solved { _root: root, states: Vec::new(), numbers: FxHashMap::default() },
        changes_left: CHANGES_PER_OP * (root.raw.walk().count() + 20),
        error: None,
    };
    // The solver holds on to the IR, so the analysis may not change it.
    root.session.is_read_only.set(true);
    let is_solved = data_flow::solve(root.raw, direction, through_calls, &mut run);
    root.session.is_read_only.set(false);
    match run.error {
        Some(error) => Err(error.located(root.raw.location())),
        None if is_solved => Ok(run.solved),
        None => {
            Err(Error::new(ErrorKind::Pass, format!("MLIR could not run the analysis `{name}`"))
                .located(root.raw.location()))
        }
    }
}
