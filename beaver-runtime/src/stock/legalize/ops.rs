//! Ops that MLIR would fold or lower to something with another meaning. They are rewritten before
//! any of its passes sees them.

use super::complex::{ignore_sign_of_nan, logarithm, sine_or_cosine};
use super::linalg::reveal_read_of_output;
use super::loops::count_trips;
use super::rules::before_folding;
use super::vector_ops;
use crate::dialects::arith::{self, CmpIPredicate, RoundingMode};
use crate::dialects::bufferization::{ToBufferOp, ToTensorOp};
use crate::dialects::{complex, func, linalg, scf, sparse_tensor, vector};
use crate::ir::{Builder, Op};
use crate::stock::dealloc::copy::copy_buffer;
use crate::stock::shorthand::walk;
use crate::stock::types::is_ranked_tensor;
use crate::support::Result;

stock_pass!("beaver::legalize-ops", legalize,
    creates: &["arith", "bufferization", "math", "memref", "scf"]);

fn legalize<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let reads_memrefs = walk(module).any(Op::isa::<ToTensorOp>);
    b.rewrite_each(module, |op| {
        if before_folding::rules().apply_to(op)? {
            Ok(())
        } else if let Some(op) = arith::Op::of(op) {
            match op {
                arith::Op::Select(select) => select_whole_tensor(b, select),

                arith::Op::Truncf(truncf) => drop_default_mode(b, truncf),
                _ => Ok(()),
            }
        } else if let Some(control) = scf::Op::of(op) {
            match control {
                scf::Op::For(_) | scf::Op::Parallel(_) | scf::Op::Forall(_) => count_trips(b, op),
                scf::Op::IndexSwitch(switch) => number_cases(b, switch),
                _ => Ok(()),
            }
        } else if let Some(op) = vector::Op::of(op) {
            vector_ops::legalize(b, op)
        } else if let Some(function) = complex::Op::of(op) {
            match function {
                complex::Op::Sin(sin) => sine_or_cosine(b, op, sin.complex()),
                complex::Op::Cos(cos) => sine_or_cosine(b, op, cos.complex()),
                complex::Op::Log(log) => logarithm(b, log),
                complex::Op::Div(_) | complex::Op::Sqrt(_) | complex::Op::Rsqrt(_) => {
                    ignore_sign_of_nan(b, op)
                }
                _ => Ok(()),
            }
        } else if let Some(map) = linalg::MapOp::of(op) {
            reveal_read_of_output(b, map)
        } else if let Some(to_tensor) = ToTensorOp::of(op) {
            snapshot(b, to_tensor)
        } else if reads_memrefs && let Some(to_buffer) = ToBufferOp::of(op) {
            keep_apart(b, to_buffer)
        } else if let Some(convert) = sparse_tensor::ConvertOp::of(op) {
            keep_conversion(b, convert)
        } else if op.isa::<sparse_tensor::AssembleOp>() {
            // The sparse tensor takes over their buffers, and may sort them where they are.
            for (position, operand) in op.operands().into_iter().enumerate() {
                b.set_operand(op, position, b.copy_tensor(operand)?)?;
            }
            Ok(())
        } else {
            Ok(())
        }
    })
}

/// Any mode makes it a constrained operation, which LLVM's optimiser gets wrong for `bf16`.
fn drop_default_mode<'a>(b: &Builder<'a>, op: arith::TruncfOp<'a>) -> Result<()> {
    if op.roundingmode() == Some(RoundingMode::ToNearestEven) {
        op.set_roundingmode(b, None)?;
    }
    Ok(())
}

/// Bufferization takes a memref only if nothing else refers to it, so any other is copied.
fn snapshot<'a>(b: &Builder<'a>, op: ToTensorOp<'a>) -> Result<()> {
    if op.restrict() {
        return Ok(());
    }
    op.set_buffer(b, copy_buffer(b, op.buffer())?)?;
    op.set_restrict(b, true)?;
    op.set_writable(b, true)
}

/// Folding would give back the memref that the tensor came from, and a store would change the tensor.
fn keep_apart<'a>(b: &Builder<'a>, op: ToBufferOp<'a>) -> Result<()> {
    let tensor = op.tensor();
    let function = tensor.owner_block().and_then(|block| func::FuncOp::of(block.parent()?));
    let is_parameter =
        function.is_some_and(|function| function.body().entry().ok() == tensor.owner_block());
    if !op.read_only() && is_ranked_tensor(tensor.ty()) && !is_parameter {
        op.set_tensor(b, b.copy_tensor(tensor)?)?;
    }
    Ok(())
}

/// The sparsifier would make the producer write a dense tensor, without the zeros of a sparse one.
fn keep_conversion<'a>(b: &Builder<'a>, op: sparse_tensor::ConvertOp<'a>) -> Result<()> {
    let source = op.source();
    if source.ty().raw.is_sparse() && source.defining_op().and_then(linalg::Op::of).is_some() {
        op.set_source(b, sparse_tensor::load(b, source)?)?;
    }
    Ok(())
}

/// Lowering compares only the low 32 bits of the index, so it is given the number of the case.
fn number_cases<'a>(b: &Builder<'a>, switch: scf::IndexSwitchOp<'a>) -> Result<()> {
    let cases = switch.cases();
    let numbers = Vec::from_iter(0..cases.len() as i64);
    let mut chosen = b.index_of(cases.len() as i64)?;
    for (number, case) in numbers.iter().zip(cases) {
        let is_taken = b.is(switch.arg(), CmpIPredicate::Eq, case)?;
        chosen = b.select(is_taken, b.index_of(*number)?, chosen)?;
    }
    switch.set_arg(b, chosen)?;
    switch.set_cases(b, &numbers)
}

/// As an elementwise op it would take one side's sizes for both.
fn select_whole_tensor<'a>(b: &Builder<'a>, op: arith::SelectOp<'a>) -> Result<()> {
    let ty = op.result().ty();
    if !ty.is_tensor() || op.condition().ty().is_tensor() {
        return Ok(());
    }
    let chosen = b.choose(op.condition(), ty, || Ok(op.true_value()), || Ok(op.false_value()))?;
    b.replace(*op, &[chosen])
}
