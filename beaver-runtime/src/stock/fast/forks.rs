//! Shares large kernels among the threads of LLVM's OpenMP runtime.
//!
//! It calls the runtime itself. MLIR's `omp` dialect would keep a module from being compiled in units.

use super::launch::LARGE;
use super::outline::Symbols;
use super::queries::{Result, types};
use beaver_runtime::dialects::llvm::{self, FunctionType, Linkage, PointerType, StructType};
use beaver_runtime::ir::{Builder, Op, Position, Type, Value};
use beaver_runtime::{PassContext, PassResult, pass, version};
use std::collections::BTreeMap;

const RUNTIME: &str = concat!(include_str!("openmp.mlir"), include_str!("threads.mlir"));

fn pointer<'a>(b: &Builder<'a>) -> Result<Type<'a>> {
    Ok(*PointerType::new(b, 0)?)
}

fn address_of<'a>(b: &Builder<'a>, name: &str) -> Result<Value<'a>> {
    llvm::mlir_addressof(b, name, pointer(b)?)
}

fn call<'a>(
    b: &Builder<'a>,
    name: &str,
    arguments: &[Value<'a>],
    result: Option<Type<'a>>,
) -> Result<llvm::CallOp<'a>> {
    let call = llvm::call(b, arguments, &[], result)?;
    call.set_callee(b, Some(name))?;
    Ok(call)
}

/// Calls a function that returns an `i32`.
fn ask<'a>(b: &Builder<'a>, name: &str, arguments: &[Value<'a>]) -> Result<Value<'a>> {
    Op::result(*call(b, name, arguments, Some(b.i32()))?, 0)
}

/// An internal function with no result.
fn procedure<'a>(
    b: &Builder<'a>,
    name: &str,
    inputs: &[Type<'a>],
    body: impl FnOnce(&[Value<'a>]) -> Result,
) -> Result<llvm::FuncOp<'a>> {
    let ty = FunctionType::new(b, inputs, llvm::void_type(b)?)?;
    let function = llvm::func(b, name, ty, |_, arguments| body(arguments).map(|()| None))?;
    function.set_linkage(b, Linkage::Internal)?;
    Ok(function)
}

/// What each thread runs. It is given a struct of `fields`, which are a kernel and its arguments, and calls that for
/// its own part.
fn write_task<'a>(b: &Builder<'a>, name: &str, fields: &[Type<'a>], index: Type<'a>) -> Result {
    procedure(b, name, &[pointer(b)?; 3], |given| {
        let place = address_of(b, "beaver_fork_place")?;
        let number = ask(b, "__kmpc_bound_thread_num", &[place])?;
        let team = ask(b, "__kmpc_bound_num_threads", &[place])?;
        let resize = if index == b.i32() { llvm::bitcast } else { llvm::zext };
        let part = [resize(b, number, index)?, resize(b, team, index)?];
        let record = llvm::load(b, given[2], *StructType::new(b, fields)?)?;
        let mut operands = Vec::new();
        for (at, ty) in (0..).zip(fields) {
            operands.push(llvm::extractvalue(b, record, &[at], *ty)?);
        }
        operands.extend(part);
        llvm::call(b, &operands, &[], None).map(drop)
    })
    .map(drop)
}

/// A function `name` that takes a kernel of `types` and its arguments, and has each thread call it for its own part.
fn write_fork<'a>(b: &Builder<'a>, name: &str, types: &[Type<'a>]) -> Result {
    let pointer = pointer(b)?;
    let fields = [&[pointer], &types[..types.len() - 2]].concat();
    let task = format!("{name}_task");
    write_task(b, &task, &fields, types[types.len() - 1])?;
    let fork = procedure(b, name, &fields, |given| {
        let ty = *StructType::new(b, &fields)?;
        let one = llvm::mlir_constant(b, b.integer_attribute(1, b.i32())?, b.i32())?;
        let shared = llvm::alloca(b, one, ty, pointer)?;
        let mut record = llvm::mlir_poison(b, ty)?;
        for (at, field) in (0..).zip(given) {
            record = llvm::insertvalue(b, record, *field, &[at])?;
        }
        llvm::store(b, record, shared)?;
        let place = address_of(b, "beaver_fork_place")?;
        let task = address_of(b, &task)?;
        let threads = ask(b, "beaver_thread_count", &[])?;
        let own = ask(b, "__kmpc_global_thread_num", &[place])?;
        call(b, "__kmpc_push_num_threads", &[place, own, threads], None)?;
        let variadic =
            FunctionType::variadic(b, &[pointer, b.i32(), pointer], llvm::void_type(b)?)?;
        call(b, "__kmpc_fork_call", &[place, one, task, shared], None)?
            .set_var_callee_type(b, Some(*variadic))
    })?;
    fork.set_no_inline(b, true)
}

/// Replaces a call of a kernel by one of the function `name`.
fn call_through<'a>(b: &Builder<'a>, direct: llvm::CallOp<'a>, name: &str) -> Result {
    b.move_to(Position::Before(*direct))?;
    b.locate_like(*direct)?;
    let kernel = direct.callee().ok_or_else(|| direct.error("a kernel has no name"))?;
    let operands = direct.callee_operands();
    call(b, name, &[&[address_of(b, &kernel)?], &operands[..operands.len() - 2]].concat(), None)?;
    b.erase(*direct)
}

/// The arguments of each call must be lowered by now, so that they fit in a struct. Kernels of one type share the code for
/// that, which would otherwise take as long to compile as a small kernel does.
#[pass(creates = ["llvm"])]
#[version(1)]
pub(super) fn fork_large_calls(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    let calls = cx.op().find_all::<llvm::CallOp>();
    let calls = Vec::from_iter(calls.filter(|call| call.attribute(LARGE).is_some()));
    let Some(&first) = calls.first() else { return Ok(()) };
    let forks = Vec::from_iter(calls.iter().map(|call| {
        let types = types(&call.callee_operands());
        let text = Vec::from_iter(types.iter().map(Type::to_string)).join(",");
        (format!("beaver_fork_{:.16}", blake3::hash(text.as_bytes()).to_hex()), types)
    }));
    let mut symbols = Symbols::of(b, cx.op())?;
    symbols.add_text(*first, RUNTIME)?;
    for (name, types) in BTreeMap::from_iter(forks.iter().map(|(name, types)| (name, types))) {
        symbols.add(*first, name, |b| write_fork(b, name, types))?;
    }
    for (call, (name, _)) in calls.iter().zip(&forks) {
        call_through(b, *call, name)?;
    }
    Ok(())
}
