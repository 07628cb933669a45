//! Frees the buffers that bufferization makes, and leaves a program's own memory management alone.
//!
//! MLIR's own deallocation refuses `memref.dealloc`, loops of branches and unknown ops, and takes
//! every memref that crosses a call for its own. So Beaver has one of its own, in three parts:
//! `marks` tells the program's buffers from those of tensors, `flow` finds where each of the latter
//! can go, and `release` frees it after its last use.

pub(super) mod copy;
mod flow;
mod liveness;
pub(super) mod marks;
mod old_copy;
mod release;

use super::control_flow::split_edges;
use crate::dialects::{Functions, bodies};
use crate::ffi::Op;
use crate::stock::passes::stock_pass;
use crate::support::Result;
use flow::{Flow, Summaries};

stock_pass!("free-tensor-buffers", free_the_rest,
    creates: &["arith", "bufferization", "cf", "memref", "scf", "ub"]);

fn free_the_rest(module: Op<'_>) -> Result<()> {
    marks::claim_unmarked(module);
    let has_memrefs = |function: &Op<'_>| {
        function.walk().flat_map(Op::defined_values).any(|value| value.ty().is_memref())
    };
    let definitions: Vec<_> = bodies(module).filter(has_memrefs).collect();
    for definition in definitions.iter().copied() {
        split_edges(definition);
    }
    let mut summaries = Summaries::new(Functions::of(module));
    // What one function frees or hands over changes what its callers do.
    let flows = loop {
        let flows: Vec<_> =
            definitions.iter().map(|function| Flow::of(*function, &summaries)).collect();
        if !summaries.learn(&flows) {
            break flows;
        }
    };
    for flow in &flows {
        release::release(flow, &summaries);
    }
    marks::remove(module);
    Ok(())
}
