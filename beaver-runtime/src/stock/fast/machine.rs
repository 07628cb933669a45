//! What kernels need to know of the target, which the runtime writes into the module.

use beaver_runtime::ir::Op;

#[derive(Clone, Copy, Debug)]
pub(super) struct Machine {
    pub(super) vector_bytes: i64,
    pub(super) vector_registers: i64,
    pub(super) first_cache_bytes: i64,
    pub(super) second_cache_bytes: i64,
    pub(super) pointer_bits: i64,
}

impl Machine {
    /// For code that must not depend on the target. LLVM splits a vector that is wider than a register.
    pub(super) const TYPICAL: Self = Self {
        vector_bytes: 32,
        vector_registers: 16,
        first_cache_bytes: 32 << 10,
        second_cache_bytes: 256 << 10,
        pointer_bits: 64,
    };

    /// Where an earlier step has replaced the module, it is the least that any target has.
    pub(super) fn of(module: Op<'_>) -> Self {
        let read = |name: &str, least: i64| {
            module
                .attribute("beaver.machine")
                .and_then(|all| all.entry(name)?.as_integer())
                .unwrap_or(least)
        };
        Self {
            vector_bytes: read("vector_bytes", 16),
            vector_registers: read("vector_registers", 16),
            first_cache_bytes: read("first_cache_bytes", 32 << 10),
            second_cache_bytes: read("second_cache_bytes", 256 << 10),
            pointer_bits: read("pointer_bits", 32),
        }
    }
}
