//! Ops that write only a part of their destination, where bufferization believes that they write all.
//!
//! It would then give such an op a new buffer without copying the rest. Each gets a cast that changes
//! nothing, but hides what misleads the analysis. The casts fold away afterwards.

use crate::lowering::emit::{CAST, Emitter};
use crate::native::ir::Op;
use crate::native::types::Attr;

pub(super) fn reveal(op: Op<'_>) {
    if op.results().len() == 0 {
        return;
    }
    if op.is("vector.transfer_write") {
        // The analysis looks at constant offsets and at sizes, but not at a mask or a permutation.
        let rank = op.result().kind().sizes().len();
        let axes = op.attribute("permutation_map").and_then(Attr::projected_axes);
        let is_plain = axes.is_some_and(|axes| axes.into_iter().eq(0..rank))
            && op.operands().len() == 2 + rank;
        if !is_plain && rank > 0 {
            op.set_operand(2, Emitter::before(op).same(CAST, &[op.operand(2)]));
        }
    } else if op.is("linalg.generic") {
        // It looks only at whether the body uses the old element, and not at which elements it visits.
        let list = |name| op.attribute(name).and_then(Attr::elements).unwrap_or_default();
        let (maps, loops) = (list("indexing_maps"), list("iterator_types").len());
        let visits_all = |map: Attr<'_>| {
            let mut axes = map.projected_axes().unwrap_or_default();
            axes.sort_unstable();
            axes.into_iter().eq(0..loops)
        };
        for body in op.blocks() {
            let outputs = body.arguments().zip(&maps).skip(maps.len() - op.results().len());
            for (old, _) in outputs.filter(|(_, map)| !visits_all(**map)) {
                Emitter::at_start(body).same(CAST, &[old]);
            }
        }
    }
}
