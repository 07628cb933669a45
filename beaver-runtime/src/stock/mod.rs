//! Ready-made plans, to run or to `include`. Their identities never change.

// `pipelines` lists the stages of each plan. Most are MLIR's passes, and the rest are declared with
// `passes::stock_pass!`: `legalize` repairs single ops, `bufferize` turns tensors into memrefs where they cross calls and
// branches, `in_place` bufferizes the rest, and `dealloc` frees what they allocate. `fast` has the stages that only the fast plans run, and `reference` those of the
// literal lowering that `beaver check` compares with. `shorthand`, `inspect` and `types` serve all of them.
#[macro_use]
mod passes;

mod bufferize;
mod channels;
mod dealloc;
mod debug_info;
mod fast;
mod functions;
mod imported;
mod in_order;
mod in_place;
mod inspect;
mod legalize;
pub(crate) mod pipelines;
mod reference;
mod retype;
mod shorthand;
mod types;

pub(crate) use imported::{importers_dialect, lowers_imported_ops};
pub(crate) use passes::StockPass;
pub(crate) use pipelines::cross_function::cross_function_dependency;
pub(crate) use pipelines::module_summary::{ModuleSummary, Precondition};
pub(crate) use pipelines::stages::REPORT_SCHEDULE;
pub(crate) use pipelines::{
    Expanded, is_fast, is_greedy, named, reference_step, require_sizes, stages_of,
    with_stock_callbacks,
};
pub(crate) use reference::host::{JUNK, PERTURB, REQUIRE, Violation};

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
    /// It may add floats up in another order or a wider type, round a product and a sum once, apply a
    /// scale after a sum, and approximate `exp`, `erf`, `tanh`, `log`, `sin` and `cos`.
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
