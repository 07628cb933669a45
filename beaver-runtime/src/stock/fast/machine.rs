//! What kernels need to know of the target, which the runtime writes into the module.

use beaver_runtime::ir::Op;

/// The best instructions that a target has for adding up several products of small integers in each lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dots {
    None,
    /// x86's two products of `i16`.
    Pairs,
    /// Those, and VNNI's four products of an unsigned byte and a signed one.
    Vnni,
    /// NEON's four products of bytes that are both signed or both unsigned.
    Neon,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Machine {
    pub(super) dots: Dots,
    pub(super) vector_bytes: i64,
    pub(super) vector_registers: i64,
    pub(super) first_cache_bytes: i64,
    pub(super) second_cache_bytes: i64,
    pub(super) pointer_bits: i64,
}

impl Machine {
    /// For code that must not depend on the target. LLVM splits a vector that is wider than a register.
    pub(super) const TYPICAL: Self = Self {
        dots: Dots::None,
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
            dots: match read("dot_products", 0) {
                1 => Dots::Pairs,
                2 => Dots::Vnni,
                3 => Dots::Neon,
                _ => Dots::None,
            },
            vector_bytes: read("vector_bytes", 16),
            vector_registers: read("vector_registers", 16),
            first_cache_bytes: read("first_cache_bytes", 32 << 10),
            second_cache_bytes: read("second_cache_bytes", 256 << 10),
            pointer_bits: read("pointer_bits", 32),
        }
    }
}
