//! Gives MLIR a deep stack. Its parser, verifier and printer recurse once for each level of nesting.

use super::process::Busy;
use beaver_plan::Limits;

/// Runs `work` inside MLIR, on a stack deep enough for the limit whatever the caller's is.
pub(crate) fn with_native_stack<T>(limits: &Limits, work: impl FnOnce() -> T) -> T {
    let _busy = Busy::enter();
    let size = native_stack_size(limits);
    stacker::maybe_grow(size / 2, size, work)
}

/// Only the pages that are used cost memory.
pub(crate) fn native_stack_size(limits: &Limits) -> usize {
    const BYTES_PER_LEVEL: usize = 64 << 10;
    (64 << 20)
        + BYTES_PER_LEVEL
            * (limits.source_nesting.min(1 << 17) + limits.pipeline_nesting.min(1 << 17))
}

/// Runs one level of a recursion that a user's input can make deep, on any thread.
pub(crate) fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}
