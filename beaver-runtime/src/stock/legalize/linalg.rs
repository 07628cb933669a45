//! Ops of `linalg` whose meaning MLIR's passes misjudge.

use crate::ir::{Builder, Op};
use crate::support::Result;

/// Every pass takes it that a `linalg.map` ignores what its output held, so one that does not becomes a `linalg.generic`.
pub(super) fn reveal_read_of_output<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let mut inputs = op.operands();
    let arguments = op.body()?.arguments();
    let is_read = arguments.len() == inputs.len()
        && arguments.last().is_some_and(|old| !old.uses().is_empty());
    let (true, Some(maps), Some(output)) = (is_read, op.raw.indexing_maps(), inputs.pop()) else {
        return Ok(());
    };
    let maps = Vec::from_iter(maps.into_iter().map(|map| b.session.attribute(map)));
    let loops =
        vec![b.parse_attribute("#linalg.iterator_type<parallel>")?; output.raw.ty().sizes().len()];
    let generic = b
        .op("linalg.generic")
        .operand_groups(&[&inputs, &[output]])
        .attribute("indexing_maps", &maps[..])
        .attribute("iterator_types", &loops[..])
        .results(op.results().iter().map(|result| result.ty()))
        .regions(1)
        .build()?;
    b.inline_region(op.regions()[0], generic.regions()[0])?;
    b.replace(op, &generic.results())
}
