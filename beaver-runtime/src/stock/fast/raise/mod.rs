//! The pass that turns nests of `scf.for` on memrefs into `linalg.generic`, so that they get kernels too.
//!
//! `nest` reads the loops, with each index as one of the `sums`, and `dependences` checks that each group of stores may have
//! the loops to itself. `ops` then writes an op for each group. Those run if the memrefs turn out not to overlap, and the
//! loops stay for when they do. `factors` makes a contraction of an op that scales what it multiplies.

mod dependences;
mod factors;
mod nest;
mod ops;
mod sums;

use super::queries::{Result, functions};
use beaver_runtime::dialects::scf;
use beaver_runtime::ir::{Builder, Op, Position};
use beaver_runtime::{PassContext, PassResult, pass, version};
use nest::Nest;

/// Fewer iterations than this cost less than checking the memrefs and calling a kernel.
const WORTH_RAISING: i64 = 1 << 12;

/// Raises the outermost nests inside `op` that can be, and returns whether there were any.
fn raise_inside<'a>(b: &'a Builder<'a>, op: Op<'a>, is_in_loop: bool) -> Result<bool> {
    let mut has_raised = false;
    for inner in op
        .blocks()
        .into_iter()
        .flat_map(|block| block.ops())
        .filter(|inner| !inner.regions().is_empty())
    {
        let Some(outermost) = scf::ForOp::of(inner) else {
            has_raised |= inner.dialect() == "scf"
                && raise_inside(b, inner, is_in_loop || inner.isa::<scf::WhileOp>())?;
            continue;
        };
        let reason = match Nest::of(b, outermost)
            .and_then(|nest| dependences::check(&nest).map(|()| nest))
        {
            // A single loop of unknown length inside another is most often short, as in a triangle.
            Ok(nest)
                if nest
                    .iterations()
                    .map_or(is_in_loop && nest.loops.len() == 1, |count| count < WORTH_RAISING) =>
            {
                continue;
            }
            Ok(nest) => {
                b.move_to(Position::Before(inner))?;
                b.locate_like(inner)?;
                ops::replace(b, &nest)?;
                has_raised = true;
                continue;
            }
            Err(reason) => reason,
        };
        let has_any = raise_inside(b, inner, true)?;
        if !has_any && !is_in_loop && nest::is_numerical(outermost) {
            inner.remark(&format!("this nest stays as plain loops, because {reason}"));
        }
        has_raised |= has_any;
    }
    Ok(has_raised)
}

#[pass(creates = ["arith", "linalg", "memref", "scf"])]
#[version(1)]
pub(super) fn raise_loops(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    for function in functions(cx.op()) {
        raise_inside(b, function, false)?;
    }
    Ok(())
}
