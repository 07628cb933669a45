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
mod release;

use super::channels::{erase_uniform_arguments, split_edges};
use super::functions::{Functions, bodies};
use super::inspect::defined_values;
use super::shorthand::walk;
use crate::ir::{Builder, Op};
use crate::support::Result;
use flow::{Flow, Summaries};

stock_pass!("free-tensor-buffers", free_the_rest,
    creates: &["arith", "bufferization", "cf", "memref", "scf", "ub"]);

fn free_the_rest<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    marks::claim_unmarked(b, module)?;
    let has_memrefs = |function: &Op<'a>| {
        walk(*function).flat_map(defined_values).any(|value| value.ty().is_memref())
    };
    let definitions = Vec::from_iter(bodies(module).filter(has_memrefs));
    for definition in &definitions {
        split_edges(b, *definition)?;
        erase_uniform_arguments(b, *definition)?;
    }
    let mut summaries = Summaries::new(Functions::of(module));
    // What one function frees or hands over changes what its callers do.
    let flows = loop {
        let flows = definitions.iter().map(|function| Flow::of(b, *function, &summaries));
        let flows = flows.collect::<Result<Vec<_>>>()?;
        if !summaries.learn(&flows) {
            break flows;
        }
    };
    for flow in &flows {
        release::release(b, flow, &summaries)?;
    }
    marks::remove(b, module)
}
