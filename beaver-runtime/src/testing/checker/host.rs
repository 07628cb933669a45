//! What the literal lowering calls. The state is global, since a process runs one such program at a time.

use crate::jit::JitOptions;
use crate::stock::{JUNK, PERTURB, REQUIRE, Violation};
use crate::support::{Random, Unpoisoned};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex, MutexGuard};

/// The choices that a run makes where the program's meaning leaves one open.
#[derive(Clone, Copy, Default)]
pub(super) struct Choices {
    /// The bits of each value that is not initialised.
    pub(super) junk: u64,
    /// Seeds how inexact floats are moved. With none, they stay as they are.
    pub(super) rounding: Option<u64>,
    pub(super) is_fast: bool,
    /// Whether a buffer of any size is allowed, as it is with arguments that a user gave.
    pub(super) allows_large: bool,
}

/// A requirement that did not hold.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Breach {
    pub(crate) violation: Violation,
    pub(crate) line: u32,
}

impl Breach {
    pub(super) fn what(self) -> &'static str {
        match self.violation {
            Violation::Poison => "an op has no defined result",
            Violation::LargeSum => "a sum may overflow in another order",
            Violation::LargeBuffer => "a buffer is too large, or has a negative size",
            Violation::Undefined => "an op's behaviour is undefined",
            Violation::OutOfBounds => "an access is out of bounds",
            Violation::Sizes => "the sizes of an op's operands do not fit together",
        }
    }
}

impl std::fmt::Display for Breach {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}, at line {}", self.what(), self.line)
    }
}

type Ending = Arc<dyn Fn(Breach) + Send + Sync>;

struct State {
    choices: Choices,
    random: Random,
    /// The first of the run after which it could go on.
    breach: Option<Breach>,
    ending: Option<Ending>,
}

fn state() -> MutexGuard<'static, State> {
    const NO_CHOICES: Choices =
        Choices { junk: 0, rounding: None, is_fast: false, allows_large: true };
    static STATE: Mutex<State> =
        Mutex::new(State { choices: NO_CHOICES, random: Random(0), breach: None, ending: None });
    STATE.lock().unpoisoned()
}

/// `ending` is told of a breach after which the program cannot go on. Unless it exits, the process is then aborted.
pub(crate) fn end_with(ending: impl Fn(Breach) + Send + Sync + 'static) {
    state().ending = Some(Arc::new(ending));
}

/// Runs `work`, and returns its result and its first breach.
pub(super) fn with_choices<T>(choices: Choices, work: impl FnOnce() -> T) -> (T, Option<Breach>) {
    let mut before = state();
    before.choices = choices;
    before.random = Random(choices.rounding.unwrap_or(0));
    drop(before);
    let result = work();
    (result, take_breach())
}

/// The first breach since this was last asked.
pub(super) fn take_breach() -> Option<Breach> {
    state().breach.take()
}

extern "C" fn require(holds: bool, violation: i32, line: i32) {
    let (false, Some(&violation)) = (holds, Violation::ALL.get(violation as usize)) else {
        return;
    };
    let breach = Breach { violation, line: line as u32 };
    let mut state = state();
    match violation {
        Violation::LargeSum if !state.choices.is_fast => {}
        Violation::LargeBuffer if state.choices.allows_large => {}
        Violation::Poison | Violation::LargeSum => state.breach = state.breach.or(Some(breach)),
        _ => {
            // An ending may keep this thread for good, while others go on.
            let ending = state.ending.clone();
            drop(state);
            if let Some(ending) = ending {
                ending(breach);
            }
            std::process::abort();
        }
    }
}

extern "C" fn junk() -> i64 {
    state().choices.junk as i64
}

extern "C" fn perturb(exact: f64, always: f64, when_fast: f64) -> f64 {
    let mut state = state();
    let bound = always + if state.choices.is_fast { when_fast } else { 0.0 };
    let direction = match state.choices.rounding {
        _ if !(exact + bound).is_finite() || bound == 0.0 => return exact,
        None => return exact,
        // Errors that all go one way add up to the most in a sum, and errors that differ do in a difference.
        Some(0) => 1.0,
        Some(1) => -1.0,
        Some(_) => [-1.0, 0.0, 1.0][state.random.below(3)],
    };
    exact + direction * bound
}

pub(crate) fn with_host(options: JitOptions) -> JitOptions {
    options
        .function(REQUIRE, require as extern "C" fn(bool, i32, i32))
        .function(JUNK, junk as extern "C" fn() -> i64)
        .function(PERTURB, perturb as extern "C" fn(f64, f64, f64) -> f64)
}
