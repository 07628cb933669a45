//! Bounds on input, past which Beaver refuses instead of overflowing a stack or filling memory.

use super::error::{PlanErrorKind, Problem};

/// Bounds on input. Start from the default and assign the fields to change.
///
/// ```
/// use beaver_plan::{Limits, Plan};
///
/// let mut limits = Limits::default();
/// limits.pipeline_nesting = 1;
/// assert!(Plan::with_limits(limits).add_pass("builtin.module(func.func(cse))").is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Levels of nesting in a source, schedule or dialect. The default is 1,000.
    pub source_nesting: usize,
    /// Levels of nested scopes in a plan. The default is 100.
    pub pipeline_nesting: usize,
    /// Bytes in a source. The default is 2 GiB.
    pub input_bytes: u64,
    /// Candidates that a search space may enumerate. The default is 10,000.
    pub tuning_candidates: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_nesting: 1_000,
            pipeline_nesting: 100,
            input_bytes: 2 << 30,
            tuning_candidates: 10_000,
        }
    }
}

impl Limits {
    /// Runs `work`, which recurses once for each scope, on a stack deep enough for the limit.
    #[doc(hidden)]
    pub fn with_plan_stack<T>(&self, work: impl FnOnce() -> T) -> T {
        const BYTES_PER_SCOPE: usize = 16 << 10;
        let needed = (self.pipeline_nesting.min(1 << 18) + 16) * BYTES_PER_SCOPE;
        stacker::maybe_grow(needed, 2 * needed, work)
    }
}

pub(crate) fn too_deep() -> Problem {
    Problem::new(
        "scopes nest deeper than the limit",
        "flatten them, or raise `Limits::pipeline_nesting` (`--max-pipeline-nesting`), 100 by default",
    )
    .of_kind(PlanErrorKind::Limit)
}
