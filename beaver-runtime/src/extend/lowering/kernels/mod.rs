//! The passes that make `stock::fast_cpu` and `stock::parallel_cpu` fast.
//!
//! `fuse` joins ops on tensors. After bufferization, `nest` reads each op as loops over strided memory, and `outline`
//! makes it a function, whose body is the `tiles` of a `contraction`, or plain `loops` with `approximate` functions. `reuse` keeps
//! buffers between calls, and `threads` shares kernels and parallel loops out.

mod approximate;
mod contraction;
pub(super) mod fuse;
mod index;
mod loops;
pub(crate) mod machine;
mod nest;
mod outline;
mod panels;
pub(super) mod reuse;
pub(super) mod threads;
mod tiles;

use crate::native::handles::Op;
use contraction::Contraction;
use machine::Machine;
use nest::Nest;
use outline::Kernels;
use rustc_hash::FxHashSet;

/// Replaces each `linalg.generic` on memrefs, and each strided copy, by a call of a kernel.
pub(super) fn make(module: Op<'_>) {
    let (machine, mut kernels) = (Machine::of(module), Kernels::of(module));
    let is_strided_copy = |op: &Op<'_>| {
        op.is("memref.copy") && !op.operands().all(|operand| operand.kind().has_identity_layout())
    };
    let ops: Vec<_> = super::functions::bodies(module)
        .flat_map(Op::walk)
        .filter(|op| op.is("linalg.generic") || is_strided_copy(op))
        .collect();
    let mut replaced = FxHashSet::default();
    // An op in the body of another comes first, while that body is still where it was.
    for op in ops.into_iter().rev() {
        match Nest::of(op) {
            Ok(nest)
                if nest.loops.is_empty() || nest.loops.iter().any(|each| each.size == Some(0)) => {}
            Ok(nest) => match Contraction::of(&nest, machine) {
                Some(contraction) => {
                    replaced.extend(tiles::replace(&contraction, nest, &mut kernels))
                }
                None => loops::replace(nest, &mut kernels),
            },
            Err(reason) if op.is("linalg.generic") => {
                op.location().remark(&format!("this op stays as plain loops, because {reason}"))
            }
            Err(_) => {}
        }
    }
    panels::erase_unused(module, &replaced);
}
