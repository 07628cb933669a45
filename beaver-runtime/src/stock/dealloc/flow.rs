//! Finds which memrefs of a function may be a tensor's buffer.
//!
//! Every memref is a view of one **root**: an allocation, a call's result, an argument, or a value
//! that control flow or an op chose among several. Only roots are followed.

use super::marks::{is_tensor_buffer, was_tensor};
use crate::dialects::{r#async, bufferization, func, memref, vector};
use crate::ir::{Builder, Op, Type, Value};
use crate::stock::channels::{Channel, channels, is_sequential, only_sent, sent};
use crate::stock::functions::Functions;
use crate::stock::inspect::{
    children, has_regions, is_any, is_defined_in, operands, results, viewed,
};
use crate::stock::shorthand::walk;
use crate::support::Result;
use rustc_hash::{FxHashMap, FxHashSet};

/// Their first result is a view of their first operand.
const VIEWS: [&str; 12] = [
    memref::AssumeAlignmentOp::NAME,
    memref::CastOp::NAME,
    memref::CollapseShapeOp::NAME,
    memref::ExpandShapeOp::NAME,
    memref::ExtractStridedMetadataOp::NAME,
    memref::MemorySpaceCastOp::NAME,
    memref::ReinterpretCastOp::NAME,
    memref::ReshapeOp::NAME,
    memref::SubviewOp::NAME,
    memref::TransposeOp::NAME,
    memref::ViewOp::NAME,
    vector::TypeCastOp::NAME,
];

pub(super) fn root(value: Value<'_>) -> Value<'_> {
    viewed(value, &VIEWS)
}

/// The roots of the memrefs that `op` takes.
pub(super) fn operand_roots(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    operands(op).filter(|operand| operand.ty().is_memref()).map(root)
}

fn arguments_of(function: Op<'_>) -> Vec<Value<'_>> {
    function.body().map(|entry| entry.arguments()).unwrap_or_default()
}

/// What each function does with the buffers that cross its boundary, by position.
pub(super) struct Summaries<'a> {
    functions: Functions<'a>,
    taken_arguments: FxHashSet<(Op<'a>, usize)>,
    /// Results that are memrefs in the source, and may yet be a tensor's buffer.
    exposed_results: FxHashSet<(Op<'a>, usize)>,
    /// Results that may be a view of an argument.
    borrowed_results: FxHashSet<(Op<'a>, usize)>,
}

impl<'a> Summaries<'a> {
    pub(super) fn new(functions: Functions<'a>) -> Self {
        let (taken_arguments, exposed_results, borrowed_results) = Default::default();
        Self { functions, taken_arguments, exposed_results, borrowed_results }
    }

    /// Whether this result of a function is a new buffer that its caller must free.
    pub(super) fn hands_over(&self, function: Op<'a>, result: usize) -> bool {
        was_tensor(function, result) || self.exposed_results.contains(&(function, result))
    }

    fn count(&self) -> usize {
        self.taken_arguments.len() + self.exposed_results.len() + self.borrowed_results.len()
    }

    /// Whether this result of `op` may be a view of one of its operands.
    fn may_pass_on(&self, op: Op<'a>, result: usize) -> bool {
        match self.functions.named_by(op) {
            Some(callee) if !callee.is_declaration() => {
                self.borrowed_results.contains(&(*callee, result))
            }
            _ => !is_sequential(op),
        }
    }

    /// Returns whether anything was new.
    pub(super) fn learn(&mut self, flows: &[Flow<'a>]) -> bool {
        let known = self.count();
        for flow in flows {
            let arguments = arguments_of(flow.function).into_iter();
            let taken = arguments.enumerate().filter(|(_, value)| flow.taken.contains(value));
            self.taken_arguments.extend(taken.map(|(position, _)| (flow.function, position)));
            for end in children(flow.function).filter_map(func::ReturnOp::of) {
                for (position, value) in operands(*end).enumerate() {
                    if flow.borrowed.contains(&root(value)) {
                        self.borrowed_results.insert((flow.function, position));
                    }
                    if flow.classes.contains_key(&root(value))
                        && !was_tensor(flow.function, position)
                    {
                        self.exposed_results.insert((flow.function, position));
                    }
                }
            }
        }
        self.count() > known
    }

    /// Whether `op` frees an operand or puts it away, so that the program answers for it.
    fn takes(&self, op: Op<'a>, position: usize, operand: Value<'a>) -> bool {
        if let Some(callee) = self.functions.named_by(op) {
            self.taken_arguments.contains(&(*callee, position))
        } else if let Some(dealloc) = bufferization::DeallocOp::of(op) {
            dealloc.memrefs().contains(&operand)
        } else if let Some(store) = memref::StoreOp::of(op) {
            store.value() == operand
        } else if let Some(store) = r#async::RuntimeStoreOp::of(op) {
            store.value() == operand
        } else {
            !has_regions(op) && op.raw.frees()
        }
    }

    fn allocates(&self, op: Op<'a>, result: usize) -> bool {
        match self.functions.named_by(op) {
            Some(callee) => self.hands_over(*callee, result),
            None => is_tensor_buffer(op) || was_tensor(op, result),
        }
    }
}

pub(super) struct Flow<'a> {
    pub(super) function: Op<'a>,
    pub(super) channels: Vec<Channel<'a>>,
    /// The roots that may be a tensor's buffer. Two can be the same buffer only if their numbers are equal.
    pub(super) classes: FxHashMap<Value<'a>, usize>,
    /// Those of them that are always a new buffer.
    pub(super) fresh: FxHashSet<Value<'a>>,
    /// The roots that may be one of the function's arguments.
    borrowed: FxHashSet<Value<'a>>,
    /// The roots that the program may free by itself.
    taken: FxHashSet<Value<'a>>,
    /// The roots that may be a tensor's buffer which an earlier step has already arranged to free.
    pub(super) managed: FxHashSet<Value<'a>>,
}

impl<'a> Flow<'a> {
    pub(super) fn of(b: &Builder<'a>, function: Op<'a>, summaries: &Summaries<'a>) -> Result<Self> {
        let channels = forward_unchanged(b, channels(function, Type::is_memref))?;
        let mut graph = Graph::default();
        let mut allocations = Vec::new();
        let mut taken = Vec::new();
        for channel in &channels {
            for send in &channel.sends {
                for to in &channel.receives {
                    graph.add(root(sent(*send)), *to);
                }
            }
        }
        let received: FxHashSet<_> =
            channels.iter().flat_map(|channel| &channel.receives).collect();
        for op in walk(function).filter(|op| !is_any(*op, &VIEWS)) {
            for (position, operand) in operands(op).enumerate() {
                if operand.ty().is_memref() && summaries.takes(op, position, operand) {
                    taken.push(root(operand));
                }
            }
            for (position, result) in results(op).enumerate() {
                if !result.ty().is_memref() || received.contains(&result) {
                    continue;
                }
                if summaries.allocates(op, position) {
                    allocations.push(result);
                } else if summaries.may_pass_on(op, position) {
                    for from in operand_roots(op) {
                        graph.add(from, result);
                    }
                }
            }
        }
        let taken = reachable(taken, &[&graph.backward]);
        let (managed, fresh): (Vec<_>, Vec<_>) =
            allocations.into_iter().partition(|allocation| taken.contains(allocation));
        let tracked = reachable(fresh.clone(), &[&graph.forward]);
        let mut classes = FxHashMap::default();
        for (class, allocation) in fresh.iter().enumerate() {
            if !classes.contains_key(allocation) {
                let joined = reachable(vec![*allocation], &[&graph.forward, &graph.backward]);
                classes.extend(joined.intersection(&tracked).map(|member| (*member, class)));
            }
        }
        let arguments = arguments_of(function).into_iter();
        let borrowed = reachable(
            arguments.filter(|argument| argument.ty().is_memref()).collect(),
            &[&graph.forward],
        );
        let managed = reachable(managed, &[&graph.forward]);
        let fresh = fresh.into_iter().collect();
        Ok(Self { function, channels, classes, fresh, borrowed, taken, managed })
    }
}

/// Where a channel only ever carries one value, as in a loop that updates a buffer in place, its
/// users get that value. The other channels are returned.
fn forward_unchanged<'a>(b: &Builder<'a>, channels: Vec<Channel<'a>>) -> Result<Vec<Channel<'a>>> {
    let mut others = Vec::new();
    for channel in channels {
        if let Some(only) = only_sent(channel.sends.iter().copied(), &channel.receives)
            && !is_defined_in(only, channel.op)
        {
            for receiver in &channel.receives {
                b.replace_uses(*receiver, only)?;
            }
        } else {
            others.push(channel);
        }
    }
    Ok(others)
}

type Edges<'a> = FxHashMap<Value<'a>, Vec<Value<'a>>>;

#[derive(Default)]
struct Graph<'a> {
    forward: Edges<'a>,
    backward: Edges<'a>,
}

impl<'a> Graph<'a> {
    fn add(&mut self, from: Value<'a>, to: Value<'a>) {
        self.forward.entry(from).or_default().push(to);
        self.backward.entry(to).or_default().push(from);
    }
}

fn reachable<'a>(mut pending: Vec<Value<'a>>, along: &[&Edges<'a>]) -> FxHashSet<Value<'a>> {
    let mut reached = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if reached.insert(value) {
            pending.extend(along.iter().filter_map(|edges| edges.get(&value)).flatten());
        }
    }
    reached
}
