//! Splits the blocks that have many `scf` ops. MLIR lowers each such op by moving all that follows it to a new block.

use crate::dialects::{cf, func, llvm, scf};
use crate::ir::{Block, Builder, Op, Position};
use crate::stock::inspect::{children, has_regions};
use crate::stock::shorthand::walk;
use crate::support::Result;

/// How many ops with regions stay together.
const MOST: usize = 32;

stock_pass!("beaver::split-long-blocks", split_all);

fn split_all<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let owners = walk(module).filter(|op| has_regions(*op));
    for block in Vec::from_iter(owners.flat_map(Op::blocks)) {
        let (Some(owner), Some(end)) = (block.parent(), block.terminator()) else { continue };
        let nested = block.ops().into_iter().filter(|op| has_regions(*op) && *op != end);
        let cuts = Vec::from_iter(nested.step_by(MOST).skip(1));
        if cuts.is_empty() {
            continue;
        }
        if owner.dialect() == "scf" && children(end).next().is_none() {
            wrap(b, block, end)?;
        } else if !owner.isa::<func::FuncOp>() && !owner.isa::<llvm::FuncOp>() {
            continue;
        }
        for cut in cuts.into_iter().rev() {
            let Some(head) = cut.block() else { continue };
            b.locate_like(cut)?;
            let tail = b.split_block(cut)?;
            b.at(Position::Exit(head), |b| cf::br(b, &[], tail))?;
        }
    }
    Ok(())
}

/// The body of a loop must be one block, so its ops go into an op that may have several.
fn wrap<'a>(b: &Builder<'a>, block: Block<'a>, end: Op<'a>) -> Result<()> {
    let (ops, yielded) = (block.ops(), end.operands());
    b.start_at(end)?;
    let types = Vec::from_iter(yielded.iter().map(|value| value.ty()));
    let wrapper = scf::execute_region(b, &types, |b| {
        ops.iter().filter(|op| **op != end).try_for_each(|op| b.move_op(*op))?;
        Ok(yielded)
    })?;
    let mut results = wrapper.results().into_iter().enumerate();
    results.try_for_each(|(position, result)| b.set_operand(end, position, result))
}
