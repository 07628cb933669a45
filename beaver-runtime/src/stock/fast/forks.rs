//! Shares large kernels among the threads of LLVM's OpenMP runtime.
//!
//! It calls the runtime itself. MLIR's `omp` dialect would keep a module from being compiled in units.

use super::launch::LARGE;
use super::outline::Symbols;
use beaver_runtime::ir::query::{has_attribute, isa};
use beaver_runtime::{PassContext, PassResult, pass, version};
use std::collections::BTreeMap;

const RUNTIME: &str = "
llvm.func @__kmpc_fork_call(!llvm.ptr, i32, !llvm.ptr, ...)
llvm.func @__kmpc_bound_thread_num(!llvm.ptr) -> i32
llvm.func @__kmpc_bound_num_threads(!llvm.ptr) -> i32
// The runtime's description of a place in the source, which it may write to.
llvm.mlir.global internal @beaver_fork_place(dense<0> : tensor<4xi64>) : !llvm.array<4 x i64>
";

/// A function `NAME_forked` of the same type, which has each thread call `name` for its own part.
fn forking(name: &str, types: &[String]) -> String {
    let (passed, index) = (&types[..types.len() - 2], &types[types.len() - 1]);
    let each = |text: &dyn Fn(usize, &String) -> String| {
        passed.iter().enumerate().map(|(at, kind)| text(at, kind)).collect::<String>()
    };
    let record = format!("!llvm.struct<({})>", passed.join(", "));
    format!(
        include_str!("fork.mlir"),
        name = name,
        index = index,
        resize = if index == "i32" { "bitcast" } else { "zext" },
        types = types.join(", "),
        parameters = each(&|at, kind| format!("%in{at}: {kind}, ")),
        packing = each(&|at, _| format!(
            "%record{} = llvm.insertvalue %in{at}, %record{at}[{at}] : {record}\n",
            at + 1
        )),
        unpacking =
            each(&|at, _| format!("%in{at} = llvm.extractvalue %record[{at}] : {record}\n")),
        arguments = each(&|at, _| format!("%in{at}, ")),
        count = passed.len(),
        record = record,
    )
}

/// The arguments of each call must be lowered by now, so that they fit in a struct.
#[pass(creates = ["llvm"])]
#[version(1)]
pub(super) fn fork_large_calls(cx: &mut PassContext) -> PassResult {
    let (b, calls) =
        (&cx.builder(), Vec::from_iter(cx.op().find(isa("llvm.call") & has_attribute(LARGE))));
    let mut kernels = BTreeMap::new();
    for call in &calls {
        let name =
            call.attribute("callee").and_then(|callee| callee.as_string()).unwrap_or_default();
        b.set_attribute(*call, "callee", b.symbol(&format!("{name}_forked")))?;
        b.remove_attribute(*call, LARGE)?;
        kernels.entry(name).or_insert_with(|| {
            Vec::from_iter(call.operands().iter().map(|operand| operand.ty().to_string()))
        });
    }
    let text: String = kernels.iter().map(|(name, types)| forking(name, types)).collect();
    Ok(calls.first().map_or(Ok(()), |first| {
        Symbols::of(b, cx.op())?.add_text(*first, &format!("{RUNTIME}{text}"))
    })?)
}
