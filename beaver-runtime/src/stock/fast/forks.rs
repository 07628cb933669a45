//! Shares large kernels among the threads of LLVM's OpenMP runtime.
//!
//! It calls the runtime itself. MLIR's `omp` dialect would keep a module from being compiled in units.

use super::launch::LARGE;
use super::outline::Symbols;
use super::queries::Result;
use beaver_runtime::ir::query::{has_attribute, isa};
use beaver_runtime::ir::{Builder, Op, Position};
use beaver_runtime::{PassContext, PassResult, pass, version};
use std::collections::BTreeSet;

const RUNTIME: &str = "
llvm.func @__kmpc_fork_call(!llvm.ptr, i32, !llvm.ptr, ...)
llvm.func @__kmpc_global_thread_num(!llvm.ptr) -> i32
llvm.func @__kmpc_push_num_threads(!llvm.ptr, i32, i32)
llvm.func @__kmpc_bound_thread_num(!llvm.ptr) -> i32
llvm.func @__kmpc_bound_num_threads(!llvm.ptr) -> i32
// The runtime's description of a place in the source, which it may write to.
llvm.mlir.global internal @beaver_fork_place(dense<0> : tensor<4xi64>) : !llvm.array<4 x i64>
";

const THREADS: &str = include_str!("threads.mlir");

/// A function `name` that takes a kernel of `types` and its arguments, and has each thread call it for its own part.
fn forking(name: &str, types: &[String]) -> String {
    let passed = [&["!llvm.ptr".to_owned()], &types[..types.len() - 2]].concat();
    let index = &types[types.len() - 1];
    let record = format!("!llvm.struct<({})>", passed.join(", "));
    let each = |text: &dyn Fn(usize, &String) -> String| {
        Vec::from_iter(passed.iter().enumerate().map(|(at, ty)| text(at, ty)))
    };
    format!(
        include_str!("fork.mlir"),
        name = name,
        index = index,
        resize = if index == "i32" { "bitcast" } else { "zext" },
        types = types.join(", "),
        parameters = each(&|at, ty| format!("%in{at}: {ty}")).join(", "),
        packing = each(&|at, _| format!(
            "%record{} = llvm.insertvalue %in{at}, %record{at}[{at}] : {record}",
            at + 1
        ))
        .join("\n"),
        unpacking = each(&|at, _| format!("%in{at} = llvm.extractvalue %record[{at}] : {record}"))
            .join("\n"),
        arguments = each(&|at, _| format!("%in{at}, "))[1..].concat(),
        count = passed.len(),
        record = record,
    )
}

/// Replaces a call of a kernel by one of the function `name`.
fn call_through<'a>(b: &Builder<'a>, call: Op<'a>, name: &str) -> Result {
    b.move_to(Position::Before(call))?;
    b.locate_like(call)?;
    let kernel = call.attribute("callee").ok_or_else(|| call.error("a kernel has no name"))?;
    let operands = call.operands();
    let address = b.op("llvm.mlir.addressof").attribute("global_name", kernel);
    let address = address.results([b.parse_type("!llvm.ptr")?]).value()?;
    b.op("llvm.call")
        .operand_groups(&[&[&[address], &operands[..operands.len() - 2]].concat(), &[]])
        .attribute("callee", b.symbol(name))
        .attribute("op_bundle_sizes", b.parse_attribute("array<i32>")?)
        .results([])
        .build()?;
    b.erase(call)
}

/// The arguments of each call must be lowered by now, so that they fit in a struct. Kernels of one type share the code for
/// that, which would otherwise take as long to compile as a small kernel does.
#[pass(creates = ["llvm"])]
#[version(1)]
pub(super) fn fork_large_calls(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    let calls = Vec::from_iter(cx.op().find(isa("llvm.call") & has_attribute(LARGE)));
    let Some(first) = calls.first() else { return Ok(()) };
    let fork_of = |call: &Op<'_>| {
        let types = Vec::from_iter(call.operands().iter().map(|operand| operand.ty().to_string()));
        (format!("beaver_fork_{:.16}", blake3::hash(types.join(",").as_bytes()).to_hex()), types)
    };
    let forks = Vec::from_iter(calls.iter().map(fork_of));
    let distinct = BTreeSet::from_iter(&forks).into_iter();
    let text: String = distinct.map(|(name, types)| forking(name, types)).collect();
    Symbols::of(b, cx.op())?.add_text(*first, &format!("{RUNTIME}{THREADS}{text}"))?;
    for (call, (name, _)) in calls.iter().zip(&forks) {
        call_through(b, *call, name)?;
    }
    Ok(())
}
