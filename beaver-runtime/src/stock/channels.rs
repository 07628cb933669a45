//! How values travel through `scf` ops and branches.

use super::inspect::{block_of, children, has_regions, is_any, results};
use super::shorthand::walk;
use crate::dialects::{cf, scf};
use crate::ir::{Block, Builder, Op, Type, Value};
use crate::support::Result;
use rustc_hash::FxHashMap;

/// An op, and the position of one of its operands.
pub(super) type Use<'a> = (Op<'a>, usize);

/// Operands that control flow passes on, and the block arguments and results that they become.
pub(super) struct Channel<'a> {
    /// The `scf` op, or else the op around the branches.
    pub(super) op: Op<'a>,
    pub(super) sends: Vec<Use<'a>>,
    pub(super) receives: Vec<Value<'a>>,
}

/// Whether the op's regions run on the thread that meets it, one at a time.
pub(super) fn is_sequential(op: Op<'_>) -> bool {
    const SEQUENTIAL: [&str; 5] = [
        scf::ForOp::NAME,
        scf::WhileOp::NAME,
        scf::IfOp::NAME,
        scf::IndexSwitchOp::NAME,
        scf::ExecuteRegionOp::NAME,
    ];
    is_any(op, &SEQUENTIAL)
}

/// The operand that starts the value which becomes this result of the loop. The last operands are those.
pub(super) fn start_of(for_op: scf::ForOp<'_>, result: usize) -> Use<'_> {
    (*for_op, for_op.raw.operands().len() - results(*for_op).len() + result)
}

/// The channels of `op` itself, and of the branches directly inside it.
pub(super) fn channels_of(op: Op<'_>) -> Vec<Channel<'_>> {
    let ends = Vec::from_iter(op.blocks().into_iter().filter_map(Block::terminator));
    let sends = |name: &'static str, position: usize| {
        ends.iter().filter(move |end| is_any(**end, &[name])).map(move |end| (*end, position))
    };
    let yields = |position| sends(scf::YieldOp::NAME, position);
    let mut channels = Vec::new();
    let mut add = |sends, receives| channels.push(Channel { op, sends, receives });
    if let Some(for_op) = scf::ForOp::of(op) {
        let carried = for_op.region().arguments().into_iter().skip(1);
        for (position, (result, inner)) in results(op).zip(carried).enumerate() {
            let sends = yields(position).chain([start_of(for_op, position)]);
            add(sends.collect(), vec![result, inner]);
        }
    } else if let Some(while_op) = scf::WhileOp::of(op) {
        for (position, (result, inner)) in results(op).zip(while_op.after().arguments()).enumerate()
        {
            add(sends(scf::ConditionOp::NAME, position + 1).collect(), vec![result, inner]);
        }
        for (position, inner) in while_op.before().arguments().into_iter().enumerate() {
            add(yields(position).chain([(op, position)]).collect(), vec![inner]);
        }
    } else if is_sequential(op) {
        for (position, result) in results(op).enumerate() {
            add(yields(position).collect(), vec![result]);
        }
    }
    let mut jumps = FxHashMap::<_, Vec<_>>::default();
    for jump in ends.iter().copied().filter_map(cf::BrOp::of) {
        jumps.entry(jump.dest()).or_default().push(*jump);
    }
    for block in op.regions().into_iter().flat_map(|region| region.blocks().into_iter().skip(1)) {
        for (position, argument) in block.arguments().into_iter().enumerate() {
            let sends = jumps.get(&block).into_iter().flatten().map(|jump| (*jump, position));
            add(sends.collect(), vec![argument]);
        }
    }
    channels
}

/// The channels anywhere in `root` whose type is wanted, inner and earlier ops first. Only a `cf.br` counts as
/// a branch, so [`split_edges`] must have run.
pub(super) fn channels<'a>(root: Op<'a>, is_wanted: impl Fn(Type<'a>) -> bool) -> Vec<Channel<'a>> {
    fn visit<'a>(op: Op<'a>, all: &mut Vec<Channel<'a>>) {
        for inner in children(op).filter(|inner| has_regions(*inner)) {
            visit(inner, all);
        }
        all.extend(channels_of(op));
    }
    let mut all = Vec::new();
    visit(root, &mut all);
    all.retain(|channel| is_wanted(channel.receives[0].ty()));
    all
}

/// Gives each edge of every branch a block of its own, where code can run on that edge alone.
pub(super) fn split_edges<'a>(b: &Builder<'a>, root: Op<'a>) -> Result<()> {
    let is_branch = |op: &Op<'a>| !op.successors().is_empty() && !op.isa::<cf::BrOp>();
    for branch in Vec::from_iter(walk(root).filter(is_branch)) {
        b.split_edges(branch)?;
    }
    Ok(())
}

/// The value that all of `sends` pass on, but for those that only pass on one of `receives` again.
pub(super) fn only_sent<'a>(
    sends: impl Iterator<Item = Use<'a>>,
    receives: &[Value<'a>],
) -> Option<Value<'a>> {
    let mut values = sends.map(sent).filter(|value| !receives.contains(value));
    let only = values.next()?;
    values.all(|value| value == only).then_some(only)
}

/// Erases each argument of a block that is given one memref by all branches, as after an update in place on one of two ways.
/// [`split_edges`] must have run.
pub(super) fn erase_uniform_arguments<'a>(b: &Builder<'a>, root: Op<'a>) -> Result<()> {
    let regions = walk(root).flat_map(Op::regions);
    for block in Vec::from_iter(regions.flat_map(|region| region.blocks().into_iter().skip(1))) {
        let jumps = block.raw.branches().into_iter().map(|raw| cf::BrOp::of(block.session.op(raw)));
        let Some(jumps) = jumps.collect::<Option<Vec<_>>>() else { continue };
        let only_value = |argument: Value<'a>| {
            let sends = jumps.iter().map(|jump| (**jump, argument.position()));
            // A block that is never reached may be given a value of its own.
            only_sent(sends, &[argument])
                .filter(|only| only.ty().is_memref() && block_of(*only) != Some(block))
        };
        let arguments = block.arguments();
        let uniform = Vec::from_iter(arguments.iter().copied().map(only_value));
        if uniform.iter().all(Option::is_none) {
            continue;
        }
        for jump in jumps {
            let kept = jump.operands().into_iter().zip(&uniform).filter(|(_, only)| only.is_none());
            b.start_at(*jump)?;
            cf::br(b, &Vec::from_iter(kept.map(|(value, _)| value)), block)?;
            b.erase(*jump)?;
        }
        for (argument, only) in arguments.into_iter().zip(uniform) {
            if let Some(only) = only {
                b.replace_uses(argument, only)?;
                b.erase_argument(argument)?;
            }
        }
    }
    Ok(())
}

pub(super) fn sent((op, operand): Use<'_>) -> Value<'_> {
    op.session.value(op.raw.operand(operand))
}
