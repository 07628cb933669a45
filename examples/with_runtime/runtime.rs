//! A language's runtime: a generator of random numbers. `main.rs` has rustc compile it to LLVM bitcode.

use std::sync::atomic::{AtomicU64, Ordering};

static STATE: AtomicU64 = AtomicU64::new(1);

/// The next number of a xorshift sequence.
#[unsafe(no_mangle)]
extern "C" fn next_random() -> u64 {
    let mut state = STATE.load(Ordering::Relaxed);
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    STATE.store(state, Ordering::Relaxed);
    state
}

/// The same sequence, for Rust to compare with.
#[allow(dead_code, reason = "the bitcode has no use for it")]
pub(crate) fn sum(count: u64) -> u64 {
    (0..count).fold(0, |sum, _| sum.wrapping_add(next_random()))
}
