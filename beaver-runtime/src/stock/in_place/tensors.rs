//! Finds when each tensor is live and written, and which operands could share a buffer with which results.

use super::buffers::Buffer;
use super::timeline::{Span, Time, Timeline};
use crate::dialects::{Slice, bufferization, scf, tensor};
use crate::ffi::BufferAccess;
use crate::ir::{Block, Op, Value};

use crate::stock::channels::{Use, sent};
use crate::stock::inspect::{defined_values, operands, owner_of, results};
use crate::support::Result;
use rustc_hash::{FxHashMap, FxHashSet};

/// An operand that works in place if it is given one buffer with `result`.
pub(super) struct Link<'a> {
    pub(super) operand: Use<'a>,
    pub(super) source: usize,
    pub(super) result: usize,
    pub(super) is_forced: bool,
    /// Whether the result is then all of the source, with each element in its place.
    pub(super) keeps_elements: bool,
    /// Whether another buffer would have to start as a copy.
    pub(super) needs_contents: bool,
    /// The result, if it only shows the operand, and so is as good to copy and may be smaller.
    pub(super) view: Option<Value<'a>>,
}

/// A slice that is updated and put back where it came from.
pub(super) struct RoundTrip {
    /// From taking the slice to putting it back.
    pub(super) span: Span,
    /// The tensor that is put back.
    pub(super) updated: usize,
}

/// Every tensor of a module, by its number.
#[derive(Default)]
pub(super) struct Tensors<'a> {
    pub(super) timeline: Timeline<'a>,
    pub(super) numbers: FxHashMap<Value<'a>, usize>,
    /// Each as if it shared no buffer.
    pub(super) buffers: Vec<Buffer>,
    /// The links of each op. Both sides of an `scf.if` are under its last terminator.
    pub(super) links: FxHashMap<Op<'a>, Vec<Link<'a>>>,
    /// By the op that takes the slice.
    pub(super) round_trips: FxHashMap<Op<'a>, RoundTrip>,
    /// What each result is an update or a reshape of, through any number of ops.
    origins: FxHashMap<Value<'a>, Value<'a>>,
    read: FxHashSet<Value<'a>>,
    live_out: FxHashMap<Value<'a>, FxHashSet<Block<'a>>>,
}

/// More slices of one tensor are copied, so that no buffer has many rests to search.
const MOST_RESTS: usize = 8;

impl<'a> Tensors<'a> {
    pub(super) fn of(module: Op<'a>) -> Result<Self> {
        let mut tensors = Self { timeline: Timeline::of(module), ..Self::default() };
        let ops = tensors.timeline.ops.clone();
        let mut all = Vec::new();
        for op in ops {
            for value in defined_values(op).filter(|value| value.ty().is_tensor()) {
                tensors.define(value)?;
            }
            let accesses = accesses(op);
            for (operand, access) in &accesses {
                tensors.note_origin((op, *operand), *access);
            }
            all.push((op, accesses));
        }
        // Whether a view reads its source depends on its users, which come after it.
        for (op, accesses) in all.into_iter().rev() {
            for (operand, access) in &accesses {
                tensors.note_use((op, *operand), *access, &accesses);
            }
            if let Some(forall) = scf::ForallOp::of(op) {
                tensors.keep_untouched_outputs(forall);
            }
        }
        Ok(tensors)
    }

    fn define(&mut self, value: Value<'a>) -> Result<()> {
        if let Some(op) = value.defined_by::<bufferization::ToTensorOp>()
            && !op.restrict()
            && !value.uses().is_empty()
        {
            return Err(op.error("its memref may be another tensor too; mark it `restrict`"));
        }
        let is_writable = owner_of(value).is_some_and(is_loop)
            || value.defined_by::<scf::IfOp>().is_some()
            || value.raw.is_writable();
        self.numbers.insert(value, self.buffers.len());
        self.buffers.push(Buffer::new(self.timeline.definition(value), !is_writable));
        Ok(())
    }

    fn note_origin(&mut self, operand: Use<'a>, access: BufferAccess<'a>) {
        let Some(result) = access.result.map(|result| operand.0.session.value(result)) else {
            return;
        };
        let origin = self.origin(sent(operand));
        let agrees = |end: Op<'a>| self.origin(sent((end, operand.1))) == origin;
        let is_chosen = result.defined_by::<scf::IfOp>().is_some_and(|choice| {
            let ends = Vec::from_iter(choice.blocks().into_iter().filter_map(Block::terminator));
            ends.last() == Some(&operand.0) && agrees(ends[0])
        });
        // A loop's own tensor is told apart from the one that starts it.
        if access.keeps_elements || is_chosen {
            self.origins.insert(loop_result(result).unwrap_or(result), origin);
        }
    }

    fn origin(&self, value: Value<'a>) -> Value<'a> {
        self.origins.get(&value).copied().unwrap_or(value)
    }

    /// Whether the two are in different buffers, or else have each element at the same address.
    fn are_aligned(&self, first: Value<'a>, second: Value<'a>) -> bool {
        let slice = |value| Slice::of(*self.origin(value).defined_by::<tensor::ExtractSliceOp>()?);
        self.origin(first) == self.origin(second)
            || slice(first).zip(slice(second)).is_some_and(|(a, b)| are_same_part(&a, &b))
    }

    fn note_use(
        &mut self,
        operand @ (op, position): Use<'a>,
        access: BufferAccess<'a>,
        all: &[(usize, BufferAccess<'a>)],
    ) {
        let value = sent(operand);
        let start = self.timeline.period(op).start;
        let result = access.result.map(|result| op.session.value(result));
        let is_shown = !access.writes && result.is_some_and(|result| self.read.contains(&result));
        let needs_contents = (access.reads || is_shown) && !is_undefined(value);
        let mut written = all.iter().filter(|(_, other)| other.writes).map(|(other, _)| *other);
        let outlasts_write = match (written.next(), written.next()) {
            _ if access.writes => false,
            (Some(only), None) => {
                !(op.raw.accesses_elementwise(position, only)
                    && self.are_aligned(value, sent((op, only))))
            }
            (first, _) => first.is_some(),
        };
        let taker = if access.writes { self.note_round_trip(op, needs_contents) } else { None };
        let is_used = access.writes || result.is_some();
        if needs_contents || (is_used && Timeline::is_shared(value, op)) {
            let reader = taker.unwrap_or(op);
            let until = self.timeline.period(reader).start + Time::from(outlasts_write);
            self.note_read(value, reader, until);
        }
        let source = self.numbers[&value];
        if op.isa::<tensor::ParallelInsertSliceOp>() && access.writes {
            self.buffers[source].writes.insert(start + 1);
        } else if is_used {
            let number = result.map_or(self.buffers.len(), |result| self.numbers[&result]);
            if result.is_none() {
                self.buffers.push(Buffer::new(start, false));
            }
            if access.writes {
                self.buffers[number].writes.insert(start + 1);
                self.buffers[number].live.insert(start + 1..=self.timeline.period(op).end);
            }
            let is_alone = all.iter().filter(|(_, other)| other.result.is_some()).nth(1).is_none();
            let is_view = |result: &Value<'a>| {
                is_alone
                    && !access.writes
                    && result.defining_op() == Some(op)
                    && result.ty().shape().is_some()
            };
            let choice = op.parent().filter(|_| op.isa::<scf::YieldOp>()).and_then(scf::IfOp::of);
            let owner = choice.and_then(|choice| choice.blocks().pop()?.terminator());
            self.links.entry(owner.unwrap_or(op)).or_default().push(Link {
                operand,
                source,
                result: number,
                is_forced: access.must_be_in_place,
                keeps_elements: access.keeps_elements,
                needs_contents,
                view: result.filter(is_view),
            });
        }
    }

    /// An output into which no slice is put is the loop's result as it is.
    fn keep_untouched_outputs(&mut self, forall: scf::ForallOp<'a>) {
        let Some(end) = forall.blocks().pop().and_then(Block::terminator) else { return };
        for (_, inner, _) in carried(*forall) {
            let is_put = |(user, operand): &Use<'a>| user.parent() == Some(end) && *operand == 1;
            if !inner.uses().iter().any(is_put) {
                self.note_read(inner, end, self.timeline.period(end).start);
            }
        }
    }

    fn note_read(&mut self, value: Value<'a>, reader: Op<'a>, until: Time) {
        self.read.insert(value);
        let known = self.live_out.entry(value).or_default();
        let spans = self.timeline.spans(value, reader, until, known);
        self.buffers[self.numbers[&value]].live.extend(spans);
    }

    /// If `op` puts back a slice that was taken in its own block, the op that took it.
    fn note_round_trip(&mut self, op: Op<'a>, needs_rest: bool) -> Option<Op<'a>> {
        let put = Slice::of(op)?;
        let taker = *self.origin(put.part).defined_by::<tensor::ExtractSliceOp>()?;
        let place = if op.isa::<tensor::InsertSliceOp>() { op } else { op.parent()? };
        let rests = &mut self.buffers[self.numbers[&put.whole]].rests;
        if taker.block() != place.block()
            || !are_same_part(&Slice::of(taker)?, &put)
            || self.round_trips.contains_key(&taker)
            || rests.len() == MOST_RESTS
        {
            return None;
        }
        let span = self.timeline.period(taker).start..=self.timeline.period(op).start;
        rests.extend(needs_rest.then(|| span.clone()));
        self.round_trips.insert(taker, RoundTrip { span, updated: self.numbers[&put.part] });
        Some(taker)
    }
}

fn are_same_part<'a>(a: &Slice<'a>, b: &Slice<'a>) -> bool {
    (a.whole, &a.offsets, &a.sizes, &a.strides) == (b.whole, &b.offsets, &b.sizes, &b.strides)
}

fn is_undefined(tensor: Value<'_>) -> bool {
    tensor.defined_by::<tensor::EmptyOp>().is_some()
        || tensor.defined_by::<bufferization::AllocTensorOp>().is_some_and(|op| op.copy().is_none())
}

pub(super) fn is_loop(op: Op<'_>) -> bool {
    op.isa::<scf::ForOp>() || op.isa::<scf::ForallOp>()
}

/// For each result of a loop, the operand that starts it and the argument that stands for it inside. Those come last.
pub(super) fn carried(op: Op<'_>) -> Vec<(usize, Value<'_>, Value<'_>)> {
    let arguments = op.body().map(Block::arguments).unwrap_or_default();
    let count = results(op).len();
    let starts = operands(op).len() - count..;
    let all = starts.zip(&arguments[arguments.len() - count..]).zip(results(op));
    let all = all.filter(|(_, result)| result.ty().is_tensor());
    all.map(|((start, inner), result)| (start, *inner, result)).collect()
}

fn loop_result(argument: Value<'_>) -> Option<Value<'_>> {
    let all = carried(argument.owner_block()?.parent()?);
    all.into_iter().find(|(_, inner, _)| *inner == argument).map(|(_, _, result)| result)
}

/// What `op` does with each tensor that it takes.
fn accesses(op: Op<'_>) -> Vec<(usize, BufferAccess<'_>)> {
    let read = BufferAccess { reads: true, ..BufferAccess::default() };
    if is_loop(op) {
        let passed = |(start, inner, _): (usize, Value<'_>, _)| {
            (start, BufferAccess { result: Some(inner.raw), keeps_elements: true, ..read })
        };
        return carried(op).into_iter().map(passed).collect();
    }
    let around = op.parent().filter(|_| op.isa::<scf::YieldOp>());
    let access = |position| match around {
        Some(choice) if choice.isa::<scf::IfOp>() => {
            let result = results(choice).nth(position).map(|result| result.raw);
            BufferAccess { result, ..BufferAccess::default() }
        }
        _ if op.isa::<tensor::ParallelInsertSliceOp>() => {
            BufferAccess { writes: position == 1, ..read }
        }
        _ if ["scf", "func"].contains(&op.dialect()) => read,
        _ => op.raw.buffer_access(position),
    };
    let tensors = operands(op).enumerate().filter(|(_, value)| value.ty().is_tensor());
    tensors.map(|(position, _)| (position, access(position))).collect()
}
