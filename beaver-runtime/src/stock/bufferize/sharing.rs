//! Decides whether a tensor can give its buffer away. When in doubt, it cannot.
//!
//! Bufferization notices a later read of a tensor that was given away, but not a later write: it
//! would let `linalg.fill` reuse the buffer, since no tensor needs what is in it. So a buffer is
//! given away only if no other op that runs could be handed it as a destination.

use crate::dialects::{arith, bufferization, func, scf, tensor};
use crate::ir::{Block, DYNAMIC, Op, Type, Value};
use crate::stock::channels::{Channel, Use, channels_of, is_sequential, sent};
use crate::stock::inspect::{
    block_of, has_regions, is_any, outwards, owner_of, predecessors, results, source_of, viewed,
};
use crate::stock::types::is_contiguous;
use rustc_hash::{FxHashMap, FxHashSet};

/// Their result shares the buffer of their first operand.
const VIEWS: [&str; 5] = [
    tensor::CastOp::NAME,
    tensor::CollapseShapeOp::NAME,
    tensor::ExpandShapeOp::NAME,
    tensor::ExtractSliceOp::NAME,
    tensor::ReshapeOp::NAME,
];

/// Their result is a buffer that no other tensor has.
const NEW: [&str; 8] = [
    bufferization::AllocTensorOp::NAME,
    bufferization::ToTensorOp::NAME,
    tensor::ConcatOp::NAME,
    tensor::EmptyOp::NAME,
    tensor::FromElementsOp::NAME,
    tensor::GenerateOp::NAME,
    tensor::PadOp::NAME,
    tensor::SplatOp::NAME,
];

/// The operands that `value` is an update of, if it is a result of such an op, of an `scf.if` or of
/// a loop that works in place.
fn updated(value: Value<'_>) -> Option<Vec<Use<'_>>> {
    let op = value.defining_op()?;
    if !op.isa::<scf::ForOp>() && !op.isa::<scf::IfOp>() {
        return Some(vec![(op, value.raw.destination()?)]);
    }
    let mut channel = channels_of(op).into_iter().find(|channel| channel.receives[0] == value)?;
    if op.isa::<scf::ForOp>() {
        if !updates_in_place(&channel) {
            return None;
        }
        channel.sends.retain(|send| send.0 == op);
    }
    Some(channel.sends)
}

/// Whether the channel is an `scf.for`'s, and each trip yields an update of the tensor that it got.
pub(super) fn updates_in_place(channel: &Channel<'_>) -> bool {
    let (true, [_, carried]) = (channel.op.isa::<scf::ForOp>(), &channel.receives[..]) else {
        return false;
    };
    let mut pending = vec![sent(channel.sends[0])];
    let mut seen = FxHashSet::from_iter([*carried]);
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            let is_inside = block_of(value) == block_of(*carried)
                || owner_of(value)
                    .is_some_and(|owner| owner.ancestors().any(|op| op == channel.op));
            let Some(sources) = (if is_inside { updated(value) } else { None }) else {
                return false;
            };
            pending.extend(sources.into_iter().map(sent));
        }
    }
    true
}

/// Whether nothing that the op gives or keeps can share this operand's buffer.
pub(super) fn only_reads((op, operand): Use<'_>) -> bool {
    const KEEPING: [&str; 4] = [
        bufferization::ToBufferOp::NAME,
        func::CallOp::NAME,
        func::CallIndirectOp::NAME,
        tensor::ParallelInsertSliceOp::NAME,
    ];
    let gives_nothing_on = !has_regions(op)
        && !op.raw.is_terminator()
        && !is_any(op, &KEEPING)
        && !results(op).any(|result| result.ty().is_tensor());
    gives_nothing_on || op.raw.is_input(operand) || is_any(op, &NEW)
}

pub(in crate::stock) struct Sharing<'a> {
    read_only_uses: FxHashSet<Use<'a>>,
    received: FxHashSet<Value<'a>>,
    borrowed: FxHashSet<Value<'a>>,
    /// Those of both kinds that come without gaps between their rows.
    contiguous: FxHashSet<Value<'a>>,
    known: FxHashMap<Use<'a>, bool>,
}

impl<'a> Sharing<'a> {
    pub(in crate::stock) fn new(
        read_only_uses: &[(Use<'a>, Type<'a>)],
        received: &[(Value<'a>, Type<'a>)],
        borrowed: &[(Value<'a>, Type<'a>)],
    ) -> Self {
        let values =
            |list: &[(Value<'a>, Type<'a>)]| list.iter().map(|(value, _)| *value).collect();
        Self {
            read_only_uses: read_only_uses.iter().map(|(send, _)| *send).collect(),
            received: values(received),
            borrowed: values(borrowed),
            contiguous: received
                .iter()
                .chain(borrowed)
                .filter(|(_, ty)| is_contiguous(*ty))
                .map(|(value, _)| *value)
                .collect(),
            known: FxHashMap::default(),
        }
    }

    /// Whether the tensor must be copied to cross as `ty`, though bufferization would only cast it.
    /// It takes the rows of a slice to be packed wherever their length is not known.
    pub(in crate::stock) fn needs_packing(&self, tensor: Value<'a>, ty: Type<'a>) -> bool {
        let shape = ty.shape().unwrap_or_default();
        if !is_contiguous(ty) || !shape.iter().skip(1).any(|size| *size == DYNAMIC) {
            return false;
        }
        let mut pending = vec![tensor];
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let carried = || {
                let channels = channels_of(*scf::ForOp::of(owner_of(value)?)?);
                channels.into_iter().find(|channel| channel.receives.contains(&value))?.sends.pop()
            };
            match value.defining_op() {
                _ if !seen.insert(value) || self.contiguous.contains(&value) => {}
                Some(op)
                    if let Some(made) = bufferization::ToTensorOp::of(op)
                        && !is_contiguous(made.buffer().ty()) =>
                {
                    return true;
                }
                Some(op) if op.isa::<tensor::ExtractSliceOp>() => return true,
                Some(op) if is_any(op, &NEW) || op.raw.is_constant() => {}
                Some(op) if is_any(op, &VIEWS) => pending.push(source_of(op)),
                _ => match updated(value).or_else(|| Some(vec![carried()?])) {
                    Some(sources) => pending.extend(sources.into_iter().map(sent)),
                    None => return true,
                },
            }
        }
        false
    }

    /// Whether the program's own `bufferization.to_buffer` can do without a copy.
    pub(super) fn may_expose(&mut self, op: bufferization::ToBufferOp<'a>) -> bool {
        let source = viewed(op.tensor(), &VIEWS);
        let is_never_written = self.borrowed.contains(&source)
            || source.defining_op().is_some_and(|op| op.raw.is_constant());
        !self.needs_packing(op.tensor(), op.buffer().ty())
            && ((is_never_written && op.read_only()) || self.is_sole((*op, 0)))
    }

    /// Whether this use is the only one that can get the tensor's buffer, all the way back to where
    /// the buffer comes from.
    pub(super) fn is_sole(&mut self, taker: Use<'a>) -> bool {
        let mut pending = vec![taker];
        let mut seen = FxHashSet::default();
        while let Some(taker) = pending.pop() {
            if !seen.insert(taker) || self.known.get(&taker) == Some(&true) {
                continue;
            }
            let value = sent(taker);
            let source = value.defining_op();
            let earlier = match source {
                _ if self.has_rival(taker) => None,
                _ if self.received.contains(&value) => Some(Vec::new()),
                Some(op) if is_any(op, &NEW) => Some(Vec::new()),
                Some(op) if is_any(op, &VIEWS) => Some(vec![(op, 0)]),
                _ => updated(value),
            };
            let Some(earlier) = earlier else { return false };
            pending.extend(earlier);
        }
        self.known.extend(seen.into_iter().map(|taker| (taker, true)));
        true
    }

    fn has_rival(&self, taker: Use<'a>) -> bool {
        let value = sent(taker);
        let Some(home) = block_of(value) else { return true };
        let mut others = value.uses().into_iter().filter(|other| {
            *other != taker && !only_reads(*other) && !self.read_only_uses.contains(other)
        });
        repeats(taker.0, home) || others.any(|(other, _)| may_both_run(taker.0, other, home))
    }
}

/// `op` and the ops around it, up to the one that is in the same region as `home`.
pub(super) fn nesting<'a>(op: Op<'a>, home: Block<'a>) -> Vec<Op<'a>> {
    let is_deeper = |op: &Op<'a>| op.block().and_then(Block::region) != home.region();
    let depth = outwards(op).take_while(is_deeper).count();
    outwards(op).take(depth + 1).collect()
}

fn is_choice(op: Op<'_>) -> bool {
    op.isa::<scf::IfOp>() || op.isa::<scf::IndexSwitchOp>()
}

/// Whether `op` can run twice for one run of `home`.
pub(super) fn repeats<'a>(op: Op<'a>, home: Block<'a>) -> bool {
    let nesting = nesting(op, home);
    let outermost = nesting[nesting.len() - 1];
    !nesting[1..].iter().copied().all(is_choice) || leads_to(outermost, outermost, home)
}

/// Whether it does so in a way that bufferization misses. That sees a loop of branches only around ops that are directly
/// in its blocks, and of the ops with regions it knows only the sequential ones of `scf`.
pub(super) fn repeats_unseen<'a>(op: Op<'a>, home: Block<'a>) -> bool {
    let nesting = nesting(op, home);
    nesting.iter().any(|around| leads_to(*around, *around, home))
        || nesting[1..].iter().any(|around| !is_sequential(*around))
}

/// Whether `tensor` may be a view of one that stays the same while `op` runs again, as `repeats` sees it.
pub(super) fn outlives<'a>(
    op: Op<'a>,
    tensor: Value<'a>,
    repeats: fn(Op<'a>, Block<'a>) -> bool,
) -> bool {
    let mut pending = vec![(op, tensor)];
    let mut seen = FxHashSet::default();
    while let Some((user, value)) = pending.pop() {
        if block_of(value).is_some_and(|home| repeats(user, home)) {
            return true;
        }
        if !seen.insert(value) {
            continue;
        }
        match value.defining_op() {
            Some(view) if is_any(view, &VIEWS) => pending.push((view, source_of(view))),
            Some(op) if let Some(select) = arith::SelectOp::of(op) => {
                pending.extend([(op, select.true_value()), (op, select.false_value())])
            }
            Some(choice) if choice.isa::<scf::IfOp>() => pending
                .extend(updated(value).into_iter().flatten().map(|send| (send.0, sent(send)))),
            _ => {}
        }
    }
    false
}

/// Whether both ops can run, in either order, for one run of `home`.
fn may_both_run<'a>(first: Op<'a>, second: Op<'a>, home: Block<'a>) -> bool {
    let (first, second) = (nesting(first, home), nesting(second, home));
    let mut pairs = first.iter().rev().zip(second.iter().rev()).enumerate();
    match pairs.find(|(_, (first, second))| first != second) {
        None => true,
        Some((_, (first, second))) if first.block() == second.block() => true,
        Some((0, (first, second))) => {
            leads_to(*first, *second, home) || leads_to(*second, *first, home)
        }
        // They are in different regions of one op, which `repeats` has seen to be a choice.
        Some(_) => false,
    }
}

/// The blocks from which branches lead to `end`, without entering `avoided`. If that dominates `end`, the search stays
/// between the two.
pub(super) fn blocks_before<'a>(end: Block<'a>, avoided: Block<'a>) -> FxHashSet<Block<'a>> {
    let mut pending = vec![end];
    let mut seen = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if block != avoided {
            pending.extend(predecessors(block).filter(|earlier| seen.insert(*earlier)));
        }
    }
    seen
}

fn leads_to<'a>(from: Op<'a>, to: Op<'a>, avoided: Block<'a>) -> bool {
    from.block()
        .zip(to.block())
        .is_some_and(|(from, to)| blocks_before(to, avoided).contains(&from))
}
