//! Prepares tensors for MLIR's bufferization, by keeping from it what it gets wrong.
//!
//! Its analysis loses track of aliases through branches, calls and most loops. So wherever a tensor
//! crosses one of those, this pass passes a contiguous memref instead, and makes sure that whoever
//! may write that memref is its only owner. What is left for MLIR is straight-line code, `scf.if`,
//! `scf.forall`, and loops that update their own tensors in place, as tiled ones do.

mod blind_spots;
mod boundary;
mod forks;
mod sharing;
mod types;

use super::buffers::copy::copy_of;
use super::channels::{Channel, Use, channels, sent, split_edges};
use super::emit::Emitter;
use super::functions::{Side, bodies, functions, retype};
use crate::native::handles::{Op, Type, Value};
use boundary::Boundaries;
use sharing::{Sharing, updates_in_place};
use types::{buffer_type, is_dense_tensor};

/// How a tensor becomes a memref.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Transfer {
    /// The receiver only reads it, and only for now.
    Lend,
    /// The receiver takes its buffer. Bufferization still copies one that is read again.
    Move,
    Copy,
}

pub(super) fn isolate(root: Op<'_>) {
    let has = |op: Op<'_>, test: fn(Type<'_>) -> bool| {
        op.walk().flat_map(Op::defined_values).any(|value| test(value.kind()))
    };
    // The sparsifier bufferizes by itself, and refuses a loop that needs a copy on the way.
    let keeps_loops = !has(root, |kind| kind.is_sparse());
    for module in
        root.walk().filter(|op| op.is("builtin.module")).collect::<Vec<_>>().into_iter().rev()
    {
        let boundaries = Boundaries::of(module);
        for function in bodies(module).filter(|function| has(*function, |kind| kind.is_tensor())) {
            isolate_function(function, &boundaries, keeps_loops);
        }
        retype(module, |kind| kind.map_signature(&buffer_type));
        functions(module).for_each(|function| boundaries.apply_layouts(function));
    }
}

fn isolate_function<'c>(function: Op<'c>, boundaries: &Boundaries<'c>, keeps_loops: bool) {
    split_edges(function);
    function
        .walk()
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|op| blind_spots::mend(op, !keeps_loops));
    let forks = forks::fork_tensors(function);
    let is_safe = |channel: &Channel<'c>| {
        channel.op.is("scf.if") || (keeps_loops && updates_in_place(channel))
    };
    let mut hidden = channels(function, is_dense_tensor);
    hidden.retain(|channel| !is_safe(channel));
    // What crosses, each with the type that it crosses as.
    let mut given: Vec<(Use<'c>, Type<'c>)> = Vec::new();
    let mut lent = Vec::new();
    let mut received: Vec<(Value<'c>, Type<'c>)> = Vec::new();
    let mut borrowed = Vec::new();
    for channel in &hidden {
        let kind = buffer_type(channel.receives[0].kind());
        given.extend(channel.sends.iter().map(|send| (*send, kind)));
        received.extend(channel.receives.iter().map(|receiver| (*receiver, kind)));
    }
    for fork in &forks {
        let kind = buffer_type(fork.take.result().kind());
        given.push(((fork.take, 0), kind));
        received.extend(fork.sides.iter().map(|side| (*side, kind)));
    }
    let parameters = function.blocks().take(1).flat_map(|entry| entry.arguments()).enumerate();
    for (position, parameter) in parameters.filter(|(_, value)| is_dense_tensor(value.kind())) {
        let list =
            if boundaries.is_writable(function, position) { &mut received } else { &mut borrowed };
        list.push((parameter, boundaries.parameter_type(function, position)));
    }
    // Lowering a sparse result moves the others, so they cannot be marked for a copy later.
    let returns_sparse = Side::Results.types(function).iter().any(|kind| kind.is_sparse());
    for op in
        function.walk().filter(|op| op.is_any(&["func.call", "func.call_indirect", "func.return"]))
    {
        let callee = boundaries.functions.named_by(op);
        for (position, operand) in
            op.operands().enumerate().filter(|(_, value)| is_dense_tensor(value.kind()))
        {
            let is_given = callee.map_or(op.is("func.return") && returns_sparse, |callee| {
                boundaries.is_writable(callee, position)
            });
            let kind = callee.map_or(buffer_type(operand.kind()), |callee| {
                boundaries.parameter_type(callee, position)
            });
            if is_given { &mut given } else { &mut lent }.push(((op, position), kind));
        }
        let results = op.results().filter(|result| is_dense_tensor(result.kind()));
        received.extend(results.map(|result| (result, buffer_type(result.kind()))));
    }
    let mut sharing = Sharing::new(&lent, &received, &borrowed);
    let mut transfers: Vec<_> = given
        .iter()
        .map(|(send, kind)| {
            let is_movable = !send.0.is("func.return") && sharing.is_sole(*send);
            (*send, *kind, if is_movable { Transfer::Move } else { Transfer::Copy })
        })
        .collect();
    // These come last, so that bufferization sees their reads after the moves of the same call.
    transfers.extend(lent.iter().map(|(send, kind)| (*send, *kind, Transfer::Lend)));
    for (send, _, transfer) in &mut transfers {
        // An unranked tensor crosses as the ranked one that it was cast from.
        let cast = sent(*send)
            .defining_op()
            .filter(|op| op.is("tensor.cast") && op.result().kind().shape().is_none());
        let tensor = cast.map_or(sent(*send), |cast| cast.operand(0));
        if sharing.needs_packing(tensor, buffer_type(tensor.kind())) {
            *transfer = Transfer::Copy;
        }
    }
    let is_exposed = |op: &Op<'c>| {
        op.is("bufferization.to_buffer")
            && is_dense_tensor(op.operand(0).kind())
            && !sharing.may_expose(*op)
    };
    let exposed: Vec<_> = function.walk().filter(is_exposed).collect();
    for op in exposed {
        op.replace(&[to_buffer(
            Emitter::before(op),
            op.operand(0),
            op.result().kind(),
            Transfer::Copy,
        )]);
    }
    for ((op, operand), kind, transfer) in transfers {
        op.set_operand(
            operand,
            to_buffer(Emitter::before(op), sent((op, operand)), kind, transfer),
        );
    }
    received.into_iter().for_each(|(value, kind)| receive(value, kind, true));
    borrowed.into_iter().for_each(|(value, kind)| receive(value, kind, false));
    for fork in forks {
        let buffer = fork.take.operand(0);
        let casts = fork.sides.iter().filter_map(|side| side.defining_op());
        casts.chain([fork.take]).for_each(|cast| cast.replace(&[buffer]));
    }
}

fn to_buffer<'c>(
    emit: Emitter<'c>,
    tensor: Value<'c>,
    kind: Type<'c>,
    transfer: Transfer,
) -> Value<'c> {
    if tensor.kind().shape().is_none() {
        return unranked_to_buffer(emit, tensor, kind, transfer);
    }
    let source = if transfer == Transfer::Copy { emit.copy_tensor(tensor) } else { tensor };
    let read_only = (transfer == Transfer::Lend).then(|| ("read_only", emit.context().unit()));
    emit.op("bufferization.to_buffer", &[source], &[kind], read_only.as_slice()).result()
}

/// Bufferization can neither copy an unranked tensor nor make one contiguous.
fn unranked_to_buffer<'c>(
    emit: Emitter<'c>,
    tensor: Value<'c>,
    kind: Type<'c>,
    transfer: Transfer,
) -> Value<'c> {
    let cast = tensor.defining_op().filter(|op| op.is("tensor.cast"));
    if let Some(ranked) =
        cast.map(|cast| cast.operand(0)).filter(|source| source.kind().shape().is_some())
    {
        return emit.value(
            "memref.cast",
            &[to_buffer(emit, ranked, buffer_type(ranked.kind()), transfer)],
            kind,
        );
    }
    let buffer = emit
        .op("bufferization.to_buffer", &[tensor], &[kind], &[("read_only", emit.context().unit())])
        .result();
    let is_contiguous = tensor.defining_op().is_none_or(|op| op.dialect() == b"func");
    if transfer == Transfer::Lend && is_contiguous { buffer } else { copy_of(emit, buffer) }
}

/// Turns a tensor into a memref, and gives its users a tensor that is made from that.
fn receive<'c>(value: Value<'c>, kind: Type<'c>, is_writable: bool) {
    let unit = kind.context().unit();
    let attributes = &[("restrict", unit), ("writable", unit)][..=usize::from(is_writable)];
    Emitter::after_definition(value).interpose("bufferization.to_tensor", value, kind, attributes);
}
