//! Tells the fast plans about the target's registers and caches. That travels in the module, and so reaches each piece
//! and its key.
//!
//! The caches follow from the CPU's name, and are never measured, so that a target has the same code on any host.

use crate::ffi::Op;

/// The data caches of the first two levels, in KiB for each core, by how a CPU's name starts. The first match counts.
const CACHES: [(&[&str], [i64; 2]); 7] = [
    (&["znver1", "znver2", "znver3"], [32, 512]),
    (&["znver4", "skylake-avx512", "cascadelake", "cooperlake", "x86-64-v4"], [32, 1024]),
    (&["icelake-client", "rocketlake"], [48, 512]),
    (&["znver", "icelake", "tigerlake", "alderlake"], [48, 1024]),
    (
        &["sapphire", "emerald", "granite", "raptorlake", "meteorlake", "arrowlake", "lunarlake"],
        [48, 2048],
    ),
    (&["neoverse", "grace", "ampere", "cortex-x"], [64, 1024]),
    (&["apple"], [128, 2048]),
];
const SMALLEST_CACHES: [i64; 2] = [32, 256];

pub(super) fn attach(module: Op<'_>, cpu: &str, features: &[String], pointer_bits: u32) {
    let has = |name: &str| features.iter().any(|feature| feature == name);
    let (vector_bytes, vector_registers) = match () {
        () if has("avx512f") => (64, 32),
        () if has("avx") => (32, 16),
        () if has("neon") && pointer_bits == 64 => (16, 32),
        () => (16, 16),
    };
    // These are the cases of `stock::fast::machine::Dots`, in order.
    let dot_products = match () {
        () if has("dotprod") && pointer_bits == 64 => 3,
        () if has("avx512f") && !(has("avx512bw") && has("avx512vl")) => 0,
        () if has(if has("avx512f") { "avx512vnni" } else { "avxvnni" }) => 2,
        () if has(if has("avx") { "avx2" } else { "sse2" }) => 1,
        () => 0,
    };
    let known = CACHES.iter().find(|(names, _)| names.iter().any(|start| cpu.starts_with(start)));
    let [first, second] = known.map_or(SMALLEST_CACHES, |(_, sizes)| *sizes);
    let entries = [
        ("dot_products", dot_products),
        ("first_cache_bytes", first << 10),
        ("pointer_bits", pointer_bits.into()),
        ("second_cache_bytes", second << 10),
        ("vector_bytes", vector_bytes),
        ("vector_registers", vector_registers),
    ];
    let context = module.context();
    module.set_attribute(
        "beaver.machine",
        context.dictionary(&entries.map(|(name, value)| (name, context.i64(value)))),
    );
}
