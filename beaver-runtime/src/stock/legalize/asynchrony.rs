//! Runs `async` ops in order, where they touch tensors or where MLIR cannot lower them.
//!
//! Nothing tells bufferization when a task has finished with a buffer. Running each task where it
//! is launched is one of the orders that the dialect allows, and then nothing has to.

use super::unsupported::refuse;
use crate::dialects::r#async::{self, GroupType, Op as Async, TokenType, ValueType};
use crate::dialects::{arith, bufferization, func, scf};
use crate::ir::{Builder, FunctionType, Op, Type, Value};
use crate::stock::channels::channels_of;
use crate::stock::dealloc::marks::{as_tensor_buffers, is_tensor_buffer};
use crate::stock::inspect::defined_values;
use crate::stock::retype::{map_signature, retype};
use crate::stock::shorthand::walk;
use crate::stock::types::types_of;
use crate::support::Result;

/// What a value of an `async` type is once its task is done. A token is an index that means nothing,
/// and a group is a count of its members, since adding one gives its rank.
fn finished<'a>(b: &Builder<'a>, ty: Type<'a>) -> Result<Type<'a>> {
    if let Some(value) = ValueType::of(ty) {
        finished(b, value.value_type())
    } else if GroupType::of(ty).is_some() {
        b.memref(&[], b.index())
    } else if TokenType::of(ty).is_some() {
        Ok(b.index())
    } else {
        map_signature(b, ty, &|ty| finished(b, ty))
    }
}

fn is_async(op: &Op<'_>) -> bool {
    Async::of(*op).is_some()
}

/// Whether it is one of the ops of the runtime and of coroutines, which the others are lowered to.
fn is_low_level(op: &Op<'_>) -> bool {
    use Async::{AddToGroup, Await, AwaitAll, Call, CreateGroup, Execute, Func, Return, Yield};
    match Async::of(*op) {
        Some(Execute(_) | Yield(_) | Func(_) | Call(_) | Return(_) | Await(_)) => false,
        Some(CreateGroup(_) | AddToGroup(_) | AwaitAll(_)) | None => false,
        Some(_) => true,
    }
}

/// MLIR cannot pass a token or a value through control flow, nor suspend a task inside a loop.
fn is_beyond_mlir<'a>(b: &Builder<'a>, op: Op<'a>) -> bool {
    let is_pending = |ty| finished(b, ty).is_ok_and(|done| done != ty);
    let waits = |inner| matches!(Async::of(inner), Some(Async::Await(_) | Async::AwaitAll(_)));
    let is_in_task = || op.ancestors().any(|around| is_async(&around));
    channels_of(op).iter().any(|channel| is_pending(channel.receives[0].ty()))
        || (scf::Op::of(op).is_some() && is_in_task() && walk(op).any(waits))
}

stock_pass!("beaver::serialise-async", serialise_where_needed);

fn serialise_where_needed<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let has_tensor = |op: Op<'a>| {
        let mut types = types_of(op).chain(defined_values(op).map(Value::ty));
        types.any(|ty| finished(b, ty).is_ok_and(Type::is_tensor))
    };
    let shares_buffer = |op: Op<'a>| op.isa::<bufferization::ToBufferOp>() || is_tensor_buffer(op);
    let uses_tensors = walk(module).filter(is_async).flat_map(walk).any(has_tensor)
        || walk(module).any(shares_buffer);
    match walk(module).find(is_low_level) {
        Some(op) if uses_tensors => {
            let help = "use only `async.execute`, `async.func` and `async.await`, or give the tasks memrefs";
            refuse(op, "the module's tasks use tensors, so they run in order", help)
        }
        None if uses_tensors || walk(module).any(|op| is_beyond_mlir(b, op)) => {
            // The types change first, because the plain ops take no others.
            retype(b, module, |ty| finished(b, ty))?;
            b.rewrite_each(module, |op| serialise(b, op))
        }
        _ => Ok(()),
    }
}

fn serialise<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let with_token =
        |values: Vec<Value<'a>>| b.index_of(0).map(|token| [vec![token], values].concat());
    let replacement = match Async::of(op) {
        Some(Async::Execute(task)) => {
            with_token(b.inline_block(task.body_region().entry()?, &task.body_operands())?)?
        }
        Some(Async::Await(wait)) => Vec::from_iter(wait.result().map(|_| wait.operand())),
        Some(Async::AwaitAll(_)) => Vec::new(),
        Some(Async::CreateGroup(group)) => {
            // It may outlive its function, so it is freed as a tensor's buffer is.
            let counter = as_tensor_buffers(b, |b| b.alloc(group.result().ty(), &[]))?;
            vec![b.write(b.index_of(0)?, counter, &[])?]
        }
        Some(Async::AddToGroup(add)) => {
            let rank = b.read(add.group(), &[])?;
            b.write(b.by(arith::addi, rank, 1)?, add.group(), &[])?;
            vec![rank]
        }
        Some(Async::Return(end)) => {
            let function = op.ancestors().find_map(r#async::FuncOp::of);
            let ty = function.and_then(|function| FunctionType::of(function.function_type()));
            let values = end.operands();
            let has_token = ty.is_some_and(|ty| ty.results().len() > values.len());
            func::r#return(b, &if has_token { with_token(values)? } else { values })?;
            Vec::new()
        }
        Some(Async::Call(call)) => {
            let types = Vec::from_iter(call.results().into_iter().map(Value::ty));
            let plain = func::call(b, &call.callee(), &call.operands(), &types)?;
            plain.set_arg_attrs(b, call.arg_attrs().as_deref())?;
            plain.set_res_attrs(b, call.res_attrs().as_deref())?;
            copy_dialect_attributes(b, op, *plain)?;
            plain.results()
        }
        Some(Async::Func(function)) => {
            let ty = finished(b, function.function_type())?;
            let plain = func::FuncOp::with_empty_regions(b, &function.sym_name(), ty)?;
            plain.set_sym_visibility(b, function.sym_visibility().as_deref())?;
            plain.set_arg_attrs(b, function.arg_attrs().as_deref())?;
            plain.set_res_attrs(b, function.res_attrs().as_deref())?;
            copy_dialect_attributes(b, op, *plain)?;
            b.inline_region(function.body(), plain.body())?;
            Vec::new()
        }
        _ => return Ok(()),
    };
    b.replace(op, &replacement)
}

fn copy_dialect_attributes<'a>(b: &Builder<'a>, from: Op<'a>, to: Op<'a>) -> Result<()> {
    for (name, value) in from.attributes().into_iter().filter(|(name, _)| name.contains('.')) {
        b.set_attribute(to, &name, value)?;
    }
    Ok(())
}
