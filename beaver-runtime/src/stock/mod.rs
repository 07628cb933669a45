//! Ready-made plans, to run or to `include`. Their identities never change.

pub(crate) mod census;
mod fast;
pub(crate) mod pipelines;
pub(crate) mod ties;

use beaver_macros::defcompiler;

defcompiler! {
    /// Lowers any program in MLIR's dialects for a CPU, and keeps its exact meaning.
    ///
    /// A tensor argument is contiguous, borrowed and never written, unless it is marked
    /// `bufferization.writable = true`. Each tensor result is a new buffer that the caller owns.
    /// Every other buffer that it makes is freed, and the program's own are left alone.
    ///
    /// It is a named pipeline: the identity covers the name, and the steps behind it may improve.
    pub fn to_llvm() {
        pass "stock::to_llvm";
    }

    /// As [`to_llvm()`], with `linalg` fused, tiled and vectorised for the target, on one thread.
    ///
    /// It may add floats up in another order, round a product and a sum once, and approximate
    /// `exp`, `erf`, `tanh` and `log` of `f32`.
    pub fn fast_cpu() {
        pass "stock::fast_cpu";
    }

    /// As [`fast_cpu()`], on all cores through LLVM's OpenMP runtime. `OMP_NUM_THREADS` bounds them.
    pub fn parallel_cpu() {
        pass "stock::parallel_cpu";
    }

    /// The stage of [`fast_cpu()`] that fuses `linalg` ops on tensors, and chooses the tensors' layouts.
    pub fn fuse_elementwise() {
        pass "stock::fuse_elementwise";
    }

    /// The stage of [`fast_cpu()`] that makes a fast function of each `linalg` op on memrefs.
    pub fn make_kernels() {
        pass "stock::make_kernels";
    }

    /// Gives a lowered module line tables for debuggers, from the locations of its ops.
    pub fn line_tables() {
        pass "stock::locate_calls, ensure-debug-info-scope-on-llvm-func";
    }
}
