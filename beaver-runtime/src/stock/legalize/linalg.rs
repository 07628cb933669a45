//! Ops of `linalg` whose meaning MLIR's passes misjudge.

use crate::dialects::linalg::{GenericOp, IteratorType, MapOp};
use crate::ir::{AffineMap, Builder};
use crate::stock::shorthand::shape;
use crate::support::Result;

/// Every pass takes it that a `linalg.map` ignores what its output held, so one that does not becomes a `linalg.generic`.
pub(super) fn reveal_read_of_output<'a>(b: &Builder<'a>, op: MapOp<'a>) -> Result<()> {
    let inputs = op.inputs();
    if op.mapper().arguments().get(inputs.len()).is_none_or(|old| old.uses().is_empty()) {
        return Ok(());
    }
    let rank = shape(op.init()).len();
    let maps = vec![AffineMap::identity(b, rank)?; inputs.len() + 1];
    let loops = vec![IteratorType::Parallel; rank];
    let types = Vec::from_iter(op.result().iter().map(|result| result.ty()));
    let generic = GenericOp::with_empty_regions(b, &inputs, &[op.init()], &maps, &loops, &types)?;
    b.inline_region(op.mapper(), generic.region())?;
    b.replace_with_op(*op, *generic)
}
