//! Runs `async` ops in order, where they touch tensors or where MLIR cannot lower them.
//!
//! Nothing tells bufferization when a task has finished with a buffer. Running each task where it
//! is launched is one of the orders that the dialect allows, and then nothing has to.

use super::unsupported::refuse;
use crate::dialects::{Side, retype};
use crate::ffi::{Op, Parts, Type, Value};
use crate::stock::control_flow::channels_of;
use crate::stock::dealloc::marks::{TENSOR, is_tensor_allocation};
use crate::stock::emit::{Emitter, rewrite_each};
use crate::stock::passes::stock_pass;
use crate::support::Result;

/// What a value of an `async` type is once its task is done. A token is an index that means nothing,
/// and a group is a count of its members, since adding one gives its rank.
fn finished(ty: Type<'_>) -> Type<'_> {
    let text = ty.to_string();
    let index = ty.context().index_type();
    let held = text.strip_prefix("!async.value<").and_then(|rest| rest.strip_suffix('>'));
    match held.and_then(|held| ty.context().parse_type(held)) {
        Some(held) => finished(held),
        None if text == "!async.group" => index.buffer(Some(&[]), index),
        None if text == "!async.token" => index,
        None => ty.map_signature(&finished),
    }
}

fn is_async(op: &Op<'_>) -> bool {
    op.dialect() == b"async"
}

/// MLIR cannot pass a token or a value through control flow, nor suspend a task inside a loop.
fn is_beyond_mlir(op: Op<'_>) -> bool {
    let waits = |inner: Op<'_>| inner.is_any(&["async.await", "async.await_all"]);
    let is_in_task = || op.ancestors().any(|around| is_async(&around));
    channels_of(op)
        .iter()
        .any(|channel| finished(channel.receives[0].ty()) != channel.receives[0].ty())
        || (op.dialect() == b"scf" && is_in_task() && op.walk().any(waits))
}

stock_pass!("beaver::serialise-async", serialise_where_needed);

fn serialise_where_needed(module: Op<'_>) -> Result<()> {
    let has_tensor = |op: Op<'_>| {
        op.operands().chain(op.defined_values()).any(|value| finished(value.ty()).is_tensor())
    };
    let shares_buffer = |op: Op<'_>| op.is("bufferization.to_buffer") || is_tensor_allocation(op);
    let uses_tensors = module.walk().filter(is_async).flat_map(Op::walk).any(has_tensor)
        || module.walk().any(shares_buffer);
    let is_low = |op: &Op<'_>| {
        op.name_bytes().starts_with(b"async.runtime.")
            || op.name_bytes().starts_with(b"async.coro.")
    };
    match module.walk().find(is_low) {
        Some(op) if uses_tensors => {
            let help = "use only `async.execute`, `async.func` and `async.await`, or give the tasks memrefs";
            return refuse(op, "the module's tasks use tensors, so they run in order", help);
        }
        None if uses_tensors || module.walk().any(is_beyond_mlir) => {}
        _ => return Ok(()),
    }
    rewrite_each(module, |op| {
        if is_async(&op) {
            serialise(op);
        }
    });
    retype(module, finished);
    Ok(())
}

fn serialise<'c>(op: Op<'c>) {
    let emit = Emitter::before(op);
    let operands: Vec<_> = op.operands().collect();
    let with_token = |values: Vec<Value<'c>>| [vec![emit.index(0)], values].concat();
    let replacement = match op.name_bytes() {
        b"async.execute" => {
            let given = &operands[op.integers("operandSegmentSizes")[0] as usize..];
            with_token(op.blocks().flat_map(|body| emit.inline(body, given)).collect())
        }
        b"async.await" => operands[..op.results().len()].to_vec(),
        b"async.await_all" => Vec::new(),
        b"async.create_group" => {
            // It may outlive its function, so it is freed as a tensor's buffer is.
            let counter =
                emit.labelled(TENSOR).allocate("memref.alloc", finished(op.result().ty()), &[]);
            vec![emit.write(emit.index(0), counter, &[])]
        }
        b"async.add_to_group" => {
            let rank = emit.value("memref.load", &operands[1..], op.result().ty());
            emit.effect("memref.store", &[emit.by("arith.addi", rank, 1), operands[1]]);
            vec![rank]
        }
        b"async.return" => {
            let function = op.ancestors().find(|around| around.is("async.func"));
            let count = function.map_or(0, |function| Side::Results.types(function).len());
            emit.effect(
                "func.return",
                &if count > operands.len() { with_token(operands) } else { operands },
            );
            Vec::new()
        }
        b"async.call" | b"async.func" => {
            let entries = op.attributes().entries();
            let attributes: Vec<_> =
                entries.iter().map(|(name, value)| (&**name, *value)).collect();
            let results: Vec<_> = op.results().map(Value::ty).collect();
            let parts = Parts {
                operands: &operands,
                results: &results,
                attributes: &attributes,
                regions: op.regions().len(),
                ..Parts::default()
            };
            let plain =
                emit.build(if op.is("async.call") { "func.call" } else { "func.func" }, parts);
            for (new, old) in plain.regions().zip(op.regions()) {
                new.take_body(old);
            }
            plain.results().collect()
        }
        _ => return,
    };
    op.replace(&replacement);
}
