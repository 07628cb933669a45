//! The stages that make `stock::fast_cpu` and `stock::parallel_cpu` fast.
//!
//! They use nothing but Beaver's public API, so they are also its largest example. `tensors` has the Transform ops of a
//! schedule, and `kernels` a pass that makes each op on memrefs a function, after `raise` has made such ops of plain loops.
//! That function is started by an op of the dialect in `launch`, which has one lowering for each of the two plans.
//! `approximate` is a conversion of MLIR's own ops.
//!
//! The key of a cached result covers all of Beaver's source, so the versions here never need to rise.

mod approximate;
mod forks;
mod generic;
mod index;
mod kernels;
mod launch;
mod machine;
mod outline;
mod parallel;
mod queries;
mod raise;
mod rearrange;
mod reuse;
mod tensors;

pub(super) use kernels::vectorise_in_order;
pub(super) use tensors::drop_redundant_tensors;

use approximate::approximate_functions;
use beaver_runtime::{Plan, defcompiler};
use forks::fork_large_calls;
use kernels::write_kernels;
use launch::{launch_on_all_threads, launch_on_one_thread, stock_kernel};
use parallel::{outline_parallel_loops, split_parallel_reductions};
use raise::raise_loops;
use reuse::reuse_buffers;
use tensors::{
    stock_divide_attention, stock_extend_concatenations, stock_finish_in_place,
    stock_fuse_and_lay_out, stock_on_wide_tensors, stock_ordinary_functions,
    stock_simplify_products, stock_write_into_slices,
};

defcompiler! {
    fn softmax() {
        transform |root| {
            foreach(stock_ordinary_functions(root), |function| {
                let softmax = stock_on_wide_tensors(match_ops(function, ["linalg.softmax"]));
                let _parts = op("transform.structured.decompose_interface", [softmax], consumes: [0]);
            });
        };
    }

    fn on_tensors() {
        nested "func.func" { pass "linalg-generalize-named-ops"; }
        transform |root| {
            foreach(stock_ordinary_functions(root), |function| {
                stock_extend_concatenations(function);
                apply_patterns(function, [tensor::decompose_concat]);
                stock_simplify_products(function);
                stock_divide_attention(function);
                stock_fuse_and_lay_out(function);
                stock_finish_in_place(function);
                stock_write_into_slices(function);
            });
        };
        pass "canonicalize";
    }

    fn on_memrefs() {
        dialect stock_kernel;
        nested "func.func" { pass "linalg-generalize-named-ops"; }
        pass raise_loops;
        pass write_kernels;
        pass approximate_functions;
    }

    fn buffers() {
        pass reuse_buffers;
    }

    fn one_thread() {
        dialect stock_kernel;
        pass launch_on_one_thread;
    }

    fn all_threads() {
        dialect stock_kernel;
        pass "scf-forall-to-parallel";
        pass split_parallel_reductions;
        pass outline_parallel_loops;
        pass launch_on_all_threads;
    }

    fn once_lowered() {
        pass fork_large_calls;
    }
}

type Declared = fn() -> Plan;

/// Each stage under the name by which the named pipelines place it among those of `stock::to_llvm`.
pub(super) const STAGES: [(&str, Declared); 7] = [
    ("fast::softmax", softmax),
    ("fast::on_tensors", on_tensors),
    ("fast::on_memrefs", on_memrefs),
    ("fast::buffers", buffers),
    ("fast::one_thread", one_thread),
    ("fast::all_threads", all_threads),
    ("fast::once_lowered", once_lowered),
];
