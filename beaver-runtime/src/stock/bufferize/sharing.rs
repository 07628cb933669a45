//! Decides whether a tensor can give its buffer away. When in doubt, it cannot.
//!
//! Bufferization notices a later read of a tensor that was given away, but not a later write: it
//! would let `linalg.fill` reuse the buffer, since no tensor needs what is in it. So a buffer is
//! given away only if no other op that runs could be handed it as a destination.

use crate::ffi::{Block, DYNAMIC, Op, Type, Value};
use crate::stock::control_flow::{Channel, SEQUENTIAL, Use, channels_of, sent};
use rustc_hash::{FxHashMap, FxHashSet};

/// Their result shares the buffer of their first operand.
const VIEWS: [&str; 5] = [
    "tensor.cast",
    "tensor.collapse_shape",
    "tensor.expand_shape",
    "tensor.extract_slice",
    "tensor.reshape",
];

/// Their result is a buffer that no other tensor has.
const NEW: [&str; 8] = [
    "bufferization.alloc_tensor",
    "bufferization.to_tensor",
    "tensor.concat",
    "tensor.empty",
    "tensor.from_elements",
    "tensor.generate",
    "tensor.pad",
    "tensor.splat",
];

/// The operands that `value` is an update of, if it is a result of such an op, of an `scf.if` or of
/// a loop that works in place.
fn updated(value: Value<'_>) -> Option<Vec<Use<'_>>> {
    let op = value.defining_op()?;
    if !op.is_any(&["scf.for", "scf.if"]) {
        return Some(vec![(op, value.destination()?)]);
    }
    let channel = channels_of(op).into_iter().find(|channel| channel.receives[0] == value)?;
    match op.is("scf.if") {
        true => Some(channel.sends),
        false => updates_in_place(&channel)
            .then(|| channel.sends.into_iter().filter(|send| send.0 == op).collect()),
    }
}

/// Whether the channel is an `scf.for`'s, and each trip yields an update of the tensor that it got.
pub(super) fn updates_in_place(channel: &Channel<'_>) -> bool {
    let (true, [_, carried]) = (channel.op.is("scf.for"), &channel.receives[..]) else {
        return false;
    };
    let mut pending = vec![sent(channel.sends[0])];
    let mut seen = FxHashSet::from_iter([*carried]);
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            let is_inside = value.block() == carried.block()
                || value
                    .owner()
                    .is_some_and(|owner| owner.ancestors().skip(1).any(|op| op == channel.op));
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
        "bufferization.to_buffer",
        "func.call",
        "func.call_indirect",
        "tensor.parallel_insert_slice",
    ];
    let gives_nothing_on = op.regions().len() == 0
        && !op.is_terminator()
        && !op.is_any(&KEEPING)
        && !op.results().any(|result| result.ty().is_tensor());
    gives_nothing_on || op.is_input(operand) || op.is_any(&NEW)
}

pub(super) struct Sharing<'c> {
    read_only_uses: FxHashSet<Use<'c>>,
    received: FxHashSet<Value<'c>>,
    borrowed: FxHashSet<Value<'c>>,
    /// Those of both kinds that come without gaps between their rows.
    contiguous: FxHashSet<Value<'c>>,
    known: FxHashMap<Use<'c>, bool>,
}

impl<'c> Sharing<'c> {
    pub(super) fn new(
        read_only_uses: &[(Use<'c>, Type<'c>)],
        received: &[(Value<'c>, Type<'c>)],
        borrowed: &[(Value<'c>, Type<'c>)],
    ) -> Self {
        let values =
            |list: &[(Value<'c>, Type<'c>)]| list.iter().map(|(value, _)| *value).collect();
        Self {
            read_only_uses: read_only_uses.iter().map(|(send, _)| *send).collect(),
            received: values(received),
            borrowed: values(borrowed),
            contiguous: received
                .iter()
                .chain(borrowed)
                .filter(|(_, ty)| ty.has_identity_layout())
                .map(|(value, _)| *value)
                .collect(),
            known: FxHashMap::default(),
        }
    }

    /// Whether the tensor must be copied to cross as `ty`, though bufferization would only cast it.
    /// It takes the rows of a slice to be packed wherever their length is not known.
    pub(super) fn needs_packing(&self, tensor: Value<'c>, ty: Type<'c>) -> bool {
        if !ty.has_identity_layout() || !ty.sizes().iter().skip(1).any(|size| *size == DYNAMIC) {
            return false;
        }
        let mut pending = vec![tensor];
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let carried = || {
                let channels = channels_of(value.owner().filter(|owner| owner.is("scf.for"))?);
                channels.into_iter().find(|channel| channel.receives.contains(&value))?.sends.pop()
            };
            match value.defining_op() {
                _ if !seen.insert(value) || self.contiguous.contains(&value) => {}
                Some(op)
                    if op.is("bufferization.to_tensor")
                        && !op.operand(0).ty().has_identity_layout() =>
                {
                    return true;
                }
                Some(op) if op.is("tensor.extract_slice") => return true,
                Some(op) if op.is_any(&NEW) || op.is_constant() => {}
                Some(op) if op.is_any(&VIEWS) => pending.push(op.operand(0)),
                _ => match updated(value).or_else(|| Some(vec![carried()?])) {
                    Some(sources) => pending.extend(sources.into_iter().map(sent)),
                    None => return true,
                },
            }
        }
        false
    }

    /// Whether the program's own `bufferization.to_buffer` can do without a copy.
    pub(super) fn may_expose(&mut self, op: Op<'c>) -> bool {
        let mut source = op.operand(0);
        while let Some(view) = source.defining_op().filter(|op| op.is_any(&VIEWS)) {
            source = view.operand(0);
        }
        let is_never_written =
            self.borrowed.contains(&source) || source.defining_op().is_some_and(Op::is_constant);
        !self.needs_packing(op.operand(0), op.result().ty())
            && ((is_never_written && op.attribute("read_only").is_some()) || self.is_sole((op, 0)))
    }

    /// Whether this use is the only one that can get the tensor's buffer, all the way back to where
    /// the buffer comes from.
    pub(super) fn is_sole(&mut self, taker: Use<'c>) -> bool {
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
                Some(op) if op.is_any(&NEW) => Some(Vec::new()),
                Some(op) if op.is_any(&VIEWS) => Some(vec![(op, 0)]),
                _ => updated(value),
            };
            let Some(earlier) = earlier else { return false };
            pending.extend(earlier);
        }
        self.known.extend(seen.into_iter().map(|taker| (taker, true)));
        true
    }

    fn has_rival(&self, taker: Use<'c>) -> bool {
        let value = sent(taker);
        let Some(home) = value.block() else { return true };
        let mut others = value.uses().into_iter().filter(|other| {
            *other != taker && !only_reads(*other) && !self.read_only_uses.contains(other)
        });
        repeats(taker.0, home) || others.any(|(other, _)| may_both_run(taker.0, other, home))
    }
}

/// `op` and the ops around it, up to the one that is in the same region as `home`.
pub(super) fn nesting<'c>(op: Op<'c>, home: Block<'c>) -> Vec<Op<'c>> {
    let is_deeper = |op: &Op<'c>| op.block().and_then(Block::region) != home.region();
    let depth = op.ancestors().take_while(is_deeper).count();
    op.ancestors().take(depth + 1).collect()
}

fn is_choice(op: Op<'_>) -> bool {
    op.is_any(&["scf.if", "scf.index_switch"])
}

/// Whether `op` can run twice for one run of `home`.
pub(super) fn repeats<'c>(op: Op<'c>, home: Block<'c>) -> bool {
    let nesting = nesting(op, home);
    let outermost = nesting[nesting.len() - 1];
    !nesting[1..].iter().copied().all(is_choice) || leads_to(outermost, outermost, home)
}

/// Whether it does so in a way that bufferization misses. That sees a loop of branches only around ops that are directly
/// in its blocks, and of the ops with regions it knows only the sequential ones of `scf`.
pub(super) fn repeats_unseen<'c>(op: Op<'c>, home: Block<'c>) -> bool {
    let nesting = nesting(op, home);
    nesting.iter().any(|around| leads_to(*around, *around, home))
        || nesting[1..].iter().any(|around| !around.is_any(&SEQUENTIAL))
}

/// Whether `tensor` may be a view of one that stays the same while `op` runs again, as `repeats` sees it.
pub(super) fn outlives<'c>(
    op: Op<'c>,
    tensor: Value<'c>,
    repeats: fn(Op<'c>, Block<'c>) -> bool,
) -> bool {
    let mut pending = vec![(op, tensor)];
    let mut seen = FxHashSet::default();
    while let Some((user, value)) = pending.pop() {
        if value.block().is_some_and(|home| repeats(user, home)) {
            return true;
        }
        if !seen.insert(value) {
            continue;
        }
        match value.defining_op() {
            Some(view) if view.is_any(&VIEWS) => pending.push((view, view.operand(0))),
            Some(select) if select.is("arith.select") => {
                pending.extend(select.operands().skip(1).map(|side| (select, side)))
            }
            Some(choice) if choice.is("scf.if") => pending
                .extend(updated(value).into_iter().flatten().map(|send| (send.0, sent(send)))),
            _ => {}
        }
    }
    false
}

/// Whether both ops can run, in either order, for one run of `home`.
fn may_both_run<'c>(first: Op<'c>, second: Op<'c>, home: Block<'c>) -> bool {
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

/// The blocks that branches lead to from `start`, without passing through `avoided`.
pub(super) fn blocks_after<'c>(start: Block<'c>, avoided: Block<'c>) -> FxHashSet<Block<'c>> {
    let mut pending = vec![start];
    let mut seen = FxHashSet::default();
    while let Some(block) = pending.pop() {
        let successors = block.terminator().into_iter().flat_map(Op::successors);
        pending.extend(successors.filter(|next| *next != avoided && seen.insert(*next)));
    }
    seen
}

fn leads_to<'c>(from: Op<'c>, to: Op<'c>, avoided: Block<'c>) -> bool {
    from.block().zip(to.block()).is_some_and(|(from, to)| blocks_after(from, avoided).contains(&to))
}
