//! Prepares tensors for MLIR's bufferization, by keeping from it what it gets wrong.
//!
//! Its analysis loses track of aliases through branches, calls and most loops. So wherever a tensor
//! crosses one of those, this pass passes a contiguous memref instead, and makes sure that whoever
//! may write that memref is its only owner. What is left for MLIR is straight-line code, `scf.if`,
//! `scf.forall`, and loops that update their own tensors in place, as tiled ones do.

mod boundary;
mod forks;
mod sharing;
mod types;
mod workarounds;

use super::control_flow::{Channel, Use, channels, sent, split_edges};
use super::dealloc::copy::copy_of;
use super::emit::Emitter;
use super::legalize::tensor::prepare;
use crate::dialects::{Side, bodies, functions, retype};
use crate::ffi::{Op, Type, Value};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;
use boundary::Boundaries;
use sharing::{Sharing, updates_in_place};
use types::{buffer_type, is_dense_tensor};

/// How a tensor becomes a memref.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Transfer {
    /// The receiver only reads it, and only for now.
    Borrow,
    /// The receiver takes its buffer. Bufferization still copies one that is read again.
    Move,
    Copy,
}

stock_pass!("beaver::isolate-tensors", isolate);

fn isolate(root: Op<'_>) -> Result<()> {
    with_builder(root, prepare)?;
    let has = |op: Op<'_>, test: fn(Type<'_>) -> bool| {
        op.walk().flat_map(Op::defined_values).any(|value| test(value.ty()))
    };
    // The sparsifier bufferizes by itself, and refuses a loop that needs a copy on the way.
    let keeps_loops = !has(root, |ty| ty.is_sparse());
    for module in
        root.walk().filter(|op| op.is("builtin.module")).collect::<Vec<_>>().into_iter().rev()
    {
        let boundaries = Boundaries::of(module);
        for function in bodies(module).filter(|function| has(*function, |ty| ty.is_tensor())) {
            isolate_function(function, &boundaries, keeps_loops);
        }
        retype(module, |ty| ty.map_signature(&buffer_type));
        for function in functions(module) {
            boundaries.apply_layouts(function);
        }
    }
    Ok(())
}

fn isolate_function<'c>(function: Op<'c>, boundaries: &Boundaries<'c>, keeps_loops: bool) {
    split_edges(function);
    for op in function.walk().collect::<Vec<_>>() {
        workarounds::apply(op, !keeps_loops);
    }
    let forks = forks::fork_tensors(function);
    let is_safe = |channel: &Channel<'c>| {
        channel.op.is("scf.if") || (keeps_loops && updates_in_place(channel))
    };
    let mut hidden = channels(function, is_dense_tensor);
    hidden.retain(|channel| !is_safe(channel));
    // What crosses, each with the type that it crosses as.
    let mut given: Vec<(Use<'c>, Type<'c>)> = Vec::new();
    let mut read_only_uses = Vec::new();
    let mut received: Vec<(Value<'c>, Type<'c>)> = Vec::new();
    let mut borrowed = Vec::new();
    for channel in &hidden {
        let ty = buffer_type(channel.receives[0].ty());
        given.extend(channel.sends.iter().map(|send| (*send, ty)));
        received.extend(channel.receives.iter().map(|receiver| (*receiver, ty)));
    }
    for fork in &forks {
        let ty = buffer_type(fork.take.result().ty());
        given.push(((fork.take, 0), ty));
        received.extend(fork.sides.iter().map(|side| (*side, ty)));
    }
    let parameters = function.blocks().take(1).flat_map(|entry| entry.arguments()).enumerate();
    for (position, parameter) in parameters.filter(|(_, value)| is_dense_tensor(value.ty())) {
        let list =
            if boundaries.is_writable(function, position) { &mut received } else { &mut borrowed };
        list.push((parameter, boundaries.parameter_type(function, position)));
    }
    // Lowering a sparse result moves the others, so they cannot be marked for a copy later.
    let returns_sparse = Side::Results.types(function).iter().any(|ty| ty.is_sparse());
    for op in
        function.walk().filter(|op| op.is_any(&["func.call", "func.call_indirect", "func.return"]))
    {
        let callee = boundaries.functions.named_by(op);
        for (position, operand) in
            op.operands().enumerate().filter(|(_, value)| is_dense_tensor(value.ty()))
        {
            let is_given = callee.map_or(op.is("func.return") && returns_sparse, |callee| {
                boundaries.is_writable(callee, position)
            });
            let ty = callee.map_or(buffer_type(operand.ty()), |callee| {
                boundaries.parameter_type(callee, position)
            });
            if is_given { &mut given } else { &mut read_only_uses }.push(((op, position), ty));
        }
        let results = op.results().filter(|result| is_dense_tensor(result.ty()));
        received.extend(results.map(|result| (result, buffer_type(result.ty()))));
    }
    let mut sharing = Sharing::new(&read_only_uses, &received, &borrowed);
    let mut transfers: Vec<_> = given
        .iter()
        .map(|(send, ty)| {
            let is_movable = !send.0.is("func.return") && sharing.is_sole(*send);
            (*send, *ty, if is_movable { Transfer::Move } else { Transfer::Copy })
        })
        .collect();
    // These come last, so that bufferization sees their reads after the moves of the same call.
    transfers.extend(read_only_uses.iter().map(|(send, ty)| (*send, *ty, Transfer::Borrow)));
    for (send, _, transfer) in &mut transfers {
        // An unranked tensor crosses as the ranked one that it was cast from.
        let cast = sent(*send)
            .defining_op()
            .filter(|op| op.is("tensor.cast") && op.result().ty().shape().is_none());
        let tensor = cast.map_or(sent(*send), |cast| cast.operand(0));
        if sharing.needs_packing(tensor, buffer_type(tensor.ty())) {
            *transfer = Transfer::Copy;
        }
    }
    let is_exposed = |op: &Op<'c>| {
        op.is("bufferization.to_buffer")
            && is_dense_tensor(op.operand(0).ty())
            && !sharing.may_expose(*op)
    };
    let exposed: Vec<_> = function.walk().filter(is_exposed).collect();
    for op in exposed {
        op.replace(&[to_buffer(
            Emitter::before(op),
            op.operand(0),
            op.result().ty(),
            Transfer::Copy,
        )]);
    }
    for ((op, operand), ty, transfer) in transfers {
        op.set_operand(operand, to_buffer(Emitter::before(op), sent((op, operand)), ty, transfer));
    }
    for (value, ty) in received {
        receive(value, ty, true);
    }
    for (value, ty) in borrowed {
        receive(value, ty, false);
    }
    for fork in forks {
        let buffer = fork.take.operand(0);
        let casts = fork.sides.iter().filter_map(|side| side.defining_op());
        for cast in casts.chain([fork.take]) {
            cast.replace(&[buffer]);
        }
    }
}

fn to_buffer<'c>(
    emit: Emitter<'c>,
    tensor: Value<'c>,
    ty: Type<'c>,
    transfer: Transfer,
) -> Value<'c> {
    if tensor.ty().shape().is_none() {
        return unranked_to_buffer(emit, tensor, ty, transfer);
    }
    let source = if transfer == Transfer::Copy { emit.copy_tensor(tensor) } else { tensor };
    let read_only = (transfer == Transfer::Borrow).then(|| ("read_only", emit.context().unit()));
    emit.op("bufferization.to_buffer", &[source], &[ty], read_only.as_slice()).result()
}

/// Bufferization can neither copy an unranked tensor nor make one contiguous.
fn unranked_to_buffer<'c>(
    emit: Emitter<'c>,
    tensor: Value<'c>,
    ty: Type<'c>,
    transfer: Transfer,
) -> Value<'c> {
    let cast = tensor.defining_op().filter(|op| op.is("tensor.cast"));
    if let Some(ranked) =
        cast.map(|cast| cast.operand(0)).filter(|source| source.ty().shape().is_some())
    {
        return emit.value(
            "memref.cast",
            &[to_buffer(emit, ranked, buffer_type(ranked.ty()), transfer)],
            ty,
        );
    }
    let buffer = emit
        .op("bufferization.to_buffer", &[tensor], &[ty], &[("read_only", emit.context().unit())])
        .result();
    let is_contiguous = tensor.defining_op().is_none_or(|op| op.dialect() == b"func");
    if transfer == Transfer::Borrow && is_contiguous { buffer } else { copy_of(emit, buffer) }
}

/// Turns a tensor into a memref, and gives its users a tensor that is made from that.
fn receive<'c>(value: Value<'c>, ty: Type<'c>, is_writable: bool) {
    let unit = ty.context().unit();
    let attributes = &[("restrict", unit), ("writable", unit)][..=usize::from(is_writable)];
    Emitter::after_definition(value).interpose("bufferization.to_tensor", value, ty, attributes);
}
