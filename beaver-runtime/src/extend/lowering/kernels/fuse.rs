//! Fuses each elementwise op on tensors into its user, where that computes nothing twice.
//!
//! MLIR's own pass also fuses arithmetic into a contraction, which then is none, and under a broadcast.

use super::nest::only_computes;
use crate::extend::lowering::emit::Emitter;
use crate::extend::lowering::functions::bodies;
use crate::native::handles::{Op, Value};

/// For each axis of an operand, the factor of each loop and then a constant.
fn axes(op: Op<'_>, operand: usize) -> Option<Vec<Vec<i64>>> {
    op.attribute("indexing_maps")?.element(operand)?.linear_terms()
}

/// Whether the operand is read once at most by the loops of `op`, as far as their sizes are known.
fn is_read_once(op: Op<'_>, operand: usize) -> Option<bool> {
    let (own, count) = (axes(op, operand)?, op.attribute("iterator_types")?.elements()?.len());
    let is_single = |index: usize| {
        let has_one = |(at, value): (usize, Value<'_>)| {
            let is_it = |(axis, size): (Vec<i64>, i64)| {
                size == 1
                    && axis[index] == 1
                    && axis.iter().filter(|factor| **factor != 0).count() == 1
            };
            axes(op, at).is_some_and(|axes| axes.into_iter().zip(value.kind().sizes()).any(is_it))
        };
        op.operands().enumerate().any(has_one)
    };
    let has_no_window =
        own.iter().all(|axis| axis[..count].iter().filter(|factor| **factor != 0).count() <= 1);
    Some(
        has_no_window
            && (0..count).all(|index| own.iter().any(|axis| axis[index] != 0) || is_single(index)),
    )
}

/// The op that makes `value` with one iteration for each element, from its inputs alone.
fn elementwise_source(value: Value<'_>) -> Option<Op<'_>> {
    let op = value
        .defining_op()
        .filter(|op| op.is("linalg.generic") && op.results().len() == 1 && only_computes(*op))?;
    let (last, loops) =
        (op.operands().len() - 1, op.attribute("iterator_types")?.elements()?.len());
    let mut own = op.attribute("indexing_maps")?.element(last)?.projected_axes()?;
    own.sort_unstable();
    let is_plain =
        own.into_iter().eq(0..loops) && op.operands().all(|operand| !operand.kind().is_memref());
    (is_plain
        && op.blocks().next()?.arguments().last()?.newest_user().is_none()
        && !op.walk().any(|inner| inner.is_any(&["memref.load", "cf.assert"])))
    .then_some(op)
}

/// Whether it only moves, repeats or fills.
fn is_copy(op: Op<'_>) -> bool {
    op.children().count() == 1
}

/// Gives one use of the result of `source` an op of its own, and returns that.
fn repeat_for<'c>(source: Op<'c>, user: Op<'c>, operand: usize) -> Op<'c> {
    if source.result().uses().len() == 1 {
        return source;
    }
    let own = Emitter::before(user).place(source.duplicate());
    user.set_operand(operand, own.result());
    own
}

/// Returns what has taken the place of `op`, if any of its inputs could be fused.
fn fuse_one(op: Op<'_>) -> Option<Op<'_>> {
    // More would leave too many pointers for LLVM to tell apart.
    const MOST_OPERANDS: usize = 8;
    let reduces_products = op.children().any(|inner| inner.is_any(&["arith.mulf", "arith.muli"]))
        && is_read_once(op, op.operands().len() - 1) != Some(true);
    (0..op.operands().len()).filter(|operand| op.is_input(*operand)).find_map(|operand| {
        let source = elementwise_source(op.operand(operand))
            .filter(|source| source.block() == op.block() && op.can_fuse(operand))?;
        let is_only_user = source.result().uses().iter().all(|(user, at)| {
            *user == op && op.is_input(*at) && axes(op, *at) == axes(op, operand)
        });
        let is_read_once = is_read_once(op, operand) == Some(true);
        let is_worthwhile = if is_copy(source) {
            source.blocks().next()?.terminator()?.operand(0).owner_block().is_some()
                && source.operands().len() == 2
                || is_read_once
        } else {
            is_only_user
                && is_read_once
                && !reduces_products
                && source.operands().len() + op.operands().len() - 2 <= MOST_OPERANDS
        };
        if !is_worthwhile {
            return None;
        }
        let source = repeat_for(source, op, operand);
        let fused = op.fuse(operand)?;
        source.erase();
        Some(fused)
    })
}

pub(crate) fn all(module: Op<'_>) {
    // A tensor that is a view of a memref must be read when the program says.
    let is_ordinary = |function: &Op<'_>| {
        !function.walk().any(|op| {
            op.dialect() == b"bufferization" && !op.is("bufferization.alloc_tensor")
                || op.defined_values().any(|value| value.kind().has_encoding())
        })
    };
    for function in Vec::from_iter(bodies(module).filter(is_ordinary)) {
        let is_fusable =
            |op: &Op<'_>| op.is("linalg.generic") && op.results().len() > 0 && only_computes(*op);
        // A source comes before its users, so no op is erased before its turn.
        for op in Vec::from_iter(function.walk().filter(is_fusable)) {
            // An op that overwrites all of another's result needs only its shape, which that op's own destination has.
            let last = op.operands().len() - 1;
            if let Some(source) =
                elementwise_source(op.result()).and(elementwise_source(op.operand(last)))
            {
                op.set_operand(last, source.operand(source.operands().len() - 1));
            }
            let op = std::iter::successors(Some(op), |op| fuse_one(*op)).last().unwrap_or(op);
            // Filling a buffer is quicker than copying one that has been filled.
            for operand in (0..op.operands().len()).filter(|operand| !op.is_input(*operand)) {
                let is_fill = |source: &Op<'_>| {
                    is_copy(*source)
                        && source.operands().filter(|operand| operand.kind().is_tensor()).count()
                            == 1
                };
                elementwise_source(op.operand(operand))
                    .filter(is_fill)
                    .into_iter()
                    .for_each(|source| _ = repeat_for(source, op, operand));
            }
        }
        function.drop_unused_results();
    }
}
