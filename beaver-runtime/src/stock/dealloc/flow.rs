//! Finds which memrefs of a function may be a tensor's buffer.
//!
//! Every memref is a view of one **root**: an allocation, a call's result, an argument, or a value
//! that control flow or an op chose among several. Only roots are followed.

use super::marks::{is_tensor_allocation, was_tensor};
use crate::dialects::Functions;
use crate::ffi::{Op, Type, Value};
use crate::stock::control_flow::{Channel, SEQUENTIAL, channels, sent};
use rustc_hash::{FxHashMap, FxHashSet};

/// Their first result is a view of their first operand.
const VIEWS: [&str; 12] = [
    "memref.assume_alignment",
    "memref.cast",
    "memref.collapse_shape",
    "memref.expand_shape",
    "memref.extract_strided_metadata",
    "memref.memory_space_cast",
    "memref.reinterpret_cast",
    "memref.reshape",
    "memref.subview",
    "memref.transpose",
    "memref.view",
    "vector.type_cast",
];

pub(super) fn root(mut value: Value<'_>) -> Value<'_> {
    while let Some(view) = value.defining_op().filter(|op| op.is_any(&VIEWS)) {
        value = view.operand(0);
    }
    value
}

/// The roots of the memrefs that `op` takes.
pub(super) fn operand_roots(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.operands().filter(|operand| operand.ty().is_memref()).map(root)
}

/// What each function does with the buffers that cross its boundary, by position.
pub(super) struct Summaries<'c> {
    functions: Functions<'c>,
    taken_arguments: FxHashSet<(Op<'c>, usize)>,
    /// Results that are memrefs in the source, and may yet be a tensor's buffer.
    exposed_results: FxHashSet<(Op<'c>, usize)>,
    /// Results that may be a view of an argument.
    borrowed_results: FxHashSet<(Op<'c>, usize)>,
}

impl<'c> Summaries<'c> {
    pub(super) fn new(functions: Functions<'c>) -> Self {
        let (taken_arguments, exposed_results, borrowed_results) = Default::default();
        Self { functions, taken_arguments, exposed_results, borrowed_results }
    }

    /// Whether this result of a function is a new buffer that its caller must free.
    pub(super) fn hands_over(&self, function: Op<'c>, result: usize) -> bool {
        was_tensor(function, result) || self.exposed_results.contains(&(function, result))
    }

    fn count(&self) -> usize {
        self.taken_arguments.len() + self.exposed_results.len() + self.borrowed_results.len()
    }

    /// Whether this result of `op` may be a view of one of its operands.
    fn may_pass_on(&self, op: Op<'c>, result: usize) -> bool {
        match self.functions.named_by(op).filter(|callee| callee.blocks().next().is_some()) {
            Some(callee) => self.borrowed_results.contains(&(callee, result)),
            None => !op.is_any(&SEQUENTIAL),
        }
    }

    /// Returns whether anything was new.
    pub(super) fn learn(&mut self, flows: &[Flow<'c>]) -> bool {
        let known = self.count();
        for flow in flows {
            let arguments = flow.function.blocks().take(1).flat_map(|entry| entry.arguments());
            let taken = arguments.enumerate().filter(|(_, value)| flow.taken.contains(value));
            self.taken_arguments.extend(taken.map(|(position, _)| (flow.function, position)));
            for end in flow.function.children().filter(|op| op.is("func.return")) {
                for (position, value) in end.operands().enumerate() {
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
    fn takes(&self, op: Op<'c>, operand: usize) -> bool {
        match self.functions.named_by(op) {
            Some(callee) => self.taken_arguments.contains(&(callee, operand)),
            None if op.is("bufferization.dealloc") => op
                .integers("operandSegmentSizes")
                .first()
                .is_some_and(|freed| (operand as i64) < *freed),
            None if op.is_any(&["memref.store", "async.runtime.store"]) => operand == 0,
            None => op.regions().len() == 0 && op.frees(),
        }
    }

    fn allocates(&self, op: Op<'c>, result: usize) -> bool {
        match self.functions.named_by(op) {
            Some(callee) => self.hands_over(callee, result),
            None => is_tensor_allocation(op) || was_tensor(op, result),
        }
    }
}

pub(super) struct Flow<'c> {
    pub(super) function: Op<'c>,
    pub(super) channels: Vec<Channel<'c>>,
    /// The roots that may be a tensor's buffer. Two can be the same buffer only if their numbers are equal.
    pub(super) classes: FxHashMap<Value<'c>, usize>,
    /// Those of them that are always a new buffer.
    pub(super) fresh: FxHashSet<Value<'c>>,
    /// The roots that may be one of the function's arguments.
    borrowed: FxHashSet<Value<'c>>,
    /// The roots that the program may free by itself.
    taken: FxHashSet<Value<'c>>,
    /// The roots that may be a tensor's buffer which an earlier step has already arranged to free.
    pub(super) managed: FxHashSet<Value<'c>>,
}

impl<'c> Flow<'c> {
    pub(super) fn of(function: Op<'c>, summaries: &Summaries<'c>) -> Self {
        let channels = forward_unchanged(channels(function, Type::is_memref));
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
        for op in function.walk().filter(|op| !op.is_any(&VIEWS)) {
            for (position, operand) in op.operands().enumerate() {
                if operand.ty().is_memref() && summaries.takes(op, position) {
                    taken.push(root(operand));
                }
            }
            for (position, result) in op.results().enumerate() {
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
        let arguments = function.blocks().take(1).flat_map(|entry| entry.arguments());
        let borrowed = reachable(
            arguments.filter(|argument| argument.ty().is_memref()).collect(),
            &[&graph.forward],
        );
        let managed = reachable(managed, &[&graph.forward]);
        Self {
            function,
            channels,
            classes,
            fresh: fresh.into_iter().collect(),
            borrowed,
            taken,
            managed,
        }
    }
}

/// Where a channel only ever carries one value, as in a loop that updates a buffer in place, its
/// users get that value. The other channels are returned.
fn forward_unchanged(mut channels: Vec<Channel<'_>>) -> Vec<Channel<'_>> {
    channels.retain(|channel| {
        let mut values = channel
            .sends
            .iter()
            .map(|send| sent(*send))
            .filter(|value| !channel.receives.contains(value));
        let Some(only) = values.next().filter(|first| values.all(|value| value == *first)) else {
            return true;
        };
        let is_inside =
            only.owner().is_some_and(|owner| owner.ancestors().any(|op| op == channel.op));
        if !is_inside {
            for receiver in &channel.receives {
                receiver.replace_uses(only);
            }
        }
        is_inside
    });
    channels
}

type Edges<'c> = FxHashMap<Value<'c>, Vec<Value<'c>>>;

#[derive(Default)]
struct Graph<'c> {
    forward: Edges<'c>,
    backward: Edges<'c>,
}

impl<'c> Graph<'c> {
    fn add(&mut self, from: Value<'c>, to: Value<'c>) {
        self.forward.entry(from).or_default().push(to);
        self.backward.entry(to).or_default().push(from);
    }
}

fn reachable<'c>(mut pending: Vec<Value<'c>>, along: &[&Edges<'c>]) -> FxHashSet<Value<'c>> {
    let mut reached = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if reached.insert(value) {
            pending.extend(along.iter().filter_map(|edges| edges.get(&value)).flatten());
        }
    }
    reached
}
