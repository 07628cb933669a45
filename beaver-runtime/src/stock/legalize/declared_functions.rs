//! The functions, calls and returns of declared dialects, whose marks say all that they do.

use crate::dialects::twin_in_func;
use crate::ffi::{Op, OwnedOp, Parts};
use crate::support::Result;

stock_pass!("beaver::lower-functions", raw lower, creates: &["func"]);

fn lower(module: Op<'_>) -> Result<()> {
    let mut twins = Vec::from_iter(module.walk().filter_map(|op| Some((op, twin_in_func(op)?))));
    // An op with attributes of its own means more than its mark says, so it needs a lowering, as do those that go with it.
    let has_more = |op: Op<'_>| {
        let has = op.interfaces();
        op.declared().is_some_and(|own| {
            own.op().attributes.len() > if has.function { 2 } else { usize::from(has.call) }
        })
    };
    if twins.iter().any(|(op, _)| has_more(*op)) {
        twins.clear();
    }
    for (op, twin) in twins {
        let Some(block) = op.block() else { continue };
        let entries = op.attributes().entries();
        let parts = Parts {
            operands: &Vec::from_iter(op.operands()),
            results: &Vec::from_iter(op.results().map(|result| result.ty())),
            attributes: &Vec::from_iter(
                entries.iter().map(|(name, value)| (twin.attribute(name), *value)),
            ),
            regions: op.regions().len(),
            ..Parts::default()
        };
        let made = block.insert(Some(op), OwnedOp::create(twin.name, op.location(), parts));
        for (new, old) in made.regions().zip(op.regions()) {
            new.take_body(old);
        }
        for (old, new) in op.results().zip(made.results()) {
            old.replace_uses(new);
        }
        op.erase();
    }
    Ok(())
}
