//! Prepares tensors for bufferization, which follows no alias through branches, calls and most loops.
//!
//! Wherever a tensor crosses one of those, this pass passes a contiguous memref instead, and makes sure that whoever
//! may write that memref is its only owner. What is left is straight-line code, `scf.if`, `scf.forall`, and loops that
//! update their own tensors in place, as tiled ones do.

mod boundary;
mod forks;
mod sharing;
mod transfer;
mod workarounds;

use super::channels::{Use, channels, sent, split_edges};
use super::functions::{bodies, functions};
use super::inspect::{defined_values, operands, results};
use super::legalize::tensor::prepare;
use super::retype::{map_signature, retype};
use super::shorthand::walk;
use super::types::{buffer_type, is_dense_tensor, is_sparse};
use crate::dialects::bufferization::ToBufferOp;
use crate::dialects::builtin::ModuleOp;
use crate::dialects::func::{CallIndirectOp, CallOp, FuncOp, ReturnOp};
use crate::dialects::scf;
use crate::ir::{Builder, Op, Type, Value};
use crate::support::Result;
use boundary::Boundaries;
use sharing::updates_in_place;
use transfer::uncast;

pub(super) use sharing::Sharing;
pub(super) use transfer::{Transfer, receive, to_buffer};

stock_pass!("beaver::isolate-tensors", isolate);

fn isolate<'a>(b: &Builder<'a>, root: Op<'a>) -> Result<()> {
    prepare(b, root)?;
    let has = |op: Op<'a>, test: fn(Type<'a>) -> bool| {
        walk(op).flat_map(defined_values).any(|value| test(value.ty()))
    };
    // The sparsifier bufferizes by itself, and refuses a loop that needs a copy on the way.
    let keeps_loops = !has(root, is_sparse);
    for module in Vec::from_iter(walk(root).filter(|op| op.isa::<ModuleOp>())).into_iter().rev() {
        let boundaries = Boundaries::of(module);
        for function in bodies(module).filter(|function| has(*function, Type::is_tensor)) {
            isolate_function(b, function, &boundaries, keeps_loops)?;
        }
        retype(b, module, |ty| map_signature(b, ty, &|part| Ok(buffer_type(part))))?;
        for function in functions(module) {
            boundaries.apply_layouts(b, function)?;
        }
    }
    Ok(())
}

/// The tensors of a function that cross as memrefs, each with the type that it crosses as.
#[derive(Default)]
struct Crossings<'a> {
    given: Vec<(Use<'a>, Type<'a>)>,
    read_only_uses: Vec<(Use<'a>, Type<'a>)>,
    received: Vec<(Value<'a>, Type<'a>)>,
    borrowed: Vec<(Value<'a>, Type<'a>)>,
}

impl<'a> Crossings<'a> {
    fn add_channel(&mut self, sends: &[Use<'a>], receives: &[Value<'a>]) {
        let ty = buffer_type(receives[0].ty());
        self.given.extend(sends.iter().map(|send| (*send, ty)));
        self.received.extend(receives.iter().map(|receiver| (*receiver, ty)));
    }

    fn add_parameters(&mut self, function: FuncOp<'a>, boundaries: &Boundaries<'a>) {
        for (position, parameter) in function.body().arguments().into_iter().enumerate() {
            if is_dense_tensor(parameter.ty()) {
                let ty = boundaries.parameter_type(function, position, parameter.ty());
                let is_writable = boundaries.is_writable(function, position);
                let list = if is_writable { &mut self.received } else { &mut self.borrowed };
                list.push((parameter, ty));
            }
        }
    }

    fn add_calls_and_returns(&mut self, function: Op<'a>, boundaries: &Boundaries<'a>) {
        // Lowering a sparse result moves the others, so they cannot be marked for a copy later.
        let returns_sparse = FuncOp::of(function)
            .is_some_and(|function| function.result_types().into_iter().any(is_sparse));
        for op in walk(function) {
            let is_return = op.isa::<ReturnOp>();
            if !is_return && !op.isa::<CallOp>() && !op.isa::<CallIndirectOp>() {
                continue;
            }
            let callee = boundaries.functions.named_by(op);
            let tensors = operands(op).enumerate().filter(|(_, value)| is_dense_tensor(value.ty()));
            for (position, operand) in tensors {
                let (is_given, ty) = match callee {
                    Some(callee) => (
                        boundaries.is_writable(callee, position),
                        boundaries.parameter_type(callee, position, operand.ty()),
                    ),
                    None => (is_return && returns_sparse, buffer_type(operand.ty())),
                };
                let list = if is_given { &mut self.given } else { &mut self.read_only_uses };
                list.push(((op, position), ty));
            }
            let tensors = results(op).filter(|result| is_dense_tensor(result.ty()));
            self.received.extend(tensors.map(|result| (result, buffer_type(result.ty()))));
        }
    }
}

fn isolate_function<'a>(
    b: &Builder<'a>,
    function: Op<'a>,
    boundaries: &Boundaries<'a>,
    keeps_loops: bool,
) -> Result<()> {
    split_edges(b, function)?;
    for op in Vec::from_iter(walk(function)) {
        workarounds::apply(b, op, !keeps_loops)?;
    }
    let forks = forks::fork_tensors(b, function)?;
    let mut crossings = Crossings::default();
    for channel in channels(function, is_dense_tensor) {
        let is_safe = channel.op.isa::<scf::IfOp>() || (keeps_loops && updates_in_place(&channel));
        if !is_safe {
            crossings.add_channel(&channel.sends, &channel.receives);
        }
    }
    for fork in &forks {
        crossings.add_channel(&[fork.take], &fork.sides);
    }
    if let Some(function) = FuncOp::of(function) {
        crossings.add_parameters(function, boundaries);
    }
    crossings.add_calls_and_returns(function, boundaries);
    cross_as_memrefs(b, function, crossings)?;
    for fork in forks {
        fork.remove(b)?;
    }
    Ok(())
}

fn cross_as_memrefs<'a>(b: &Builder<'a>, function: Op<'a>, crossings: Crossings<'a>) -> Result<()> {
    let Crossings { given, read_only_uses, received, borrowed } = crossings;
    let mut sharing = Sharing::new(&read_only_uses, &received, &borrowed);
    let mut transfers = Vec::new();
    for (send, ty) in given {
        let is_movable = !send.0.isa::<ReturnOp>() && sharing.is_sole(send);
        transfers.push((send, ty, if is_movable { Transfer::Move } else { Transfer::Copy }));
    }
    // These come last, so that bufferization sees their reads after the moves of the same call.
    transfers.extend(read_only_uses.into_iter().map(|(send, ty)| (send, ty, Transfer::Borrow)));
    for (send, _, transfer) in &mut transfers {
        let tensor = uncast(sent(*send));
        if sharing.needs_packing(tensor, buffer_type(tensor.ty())) {
            *transfer = Transfer::Copy;
        }
    }
    let is_exposed =
        |op: &ToBufferOp<'a>| is_dense_tensor(op.tensor().ty()) && !sharing.may_expose(*op);
    for op in Vec::from_iter(walk(function).filter_map(ToBufferOp::of).filter(is_exposed)) {
        b.start_at(*op)?;
        b.replace(*op, &[to_buffer(b, op.tensor(), op.buffer().ty(), Transfer::Copy)?])?;
    }
    for (send @ (op, operand), ty, transfer) in transfers {
        b.start_at(op)?;
        b.set_operand(op, operand, to_buffer(b, sent(send), ty, transfer)?)?;
    }
    for (value, ty) in received {
        receive(b, value, ty, true)?;
    }
    for (value, ty) in borrowed {
        receive(b, value, ty, false)?;
    }
    Ok(())
}
