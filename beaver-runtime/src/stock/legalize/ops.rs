//! Ops that MLIR would fold or lower to something with another meaning. They are rewritten before
//! any of its passes sees them.

use super::{complex, linalg, loops, vector_ops};
use crate::ffi::{DYNAMIC, Op, Value};
use crate::ir::{self, Builder};
use crate::stock::dealloc::copy::copy_of;
use crate::stock::emit::{CmpI, Emitter, rewrite_each};
use crate::stock::passes::{Rewrite, stock_pass, with_builder};
use crate::support::Result;

stock_pass!("beaver::legalize-ops", all, creates: &["arith", "bufferization", "math", "memref", "scf"]);

fn all(module: Op<'_>) -> Result<()> {
    let reads_memrefs = module.walk().any(|op| op.is("bufferization.to_tensor"));
    rewrite_each(module, |op| match op.name_bytes() {
        b"scf.index_switch" => number_cases(op),
        b"arith.select" => select_whole_tensor(op),
        b"vector.extract" | b"vector.insert" => choose_rows(op),
        b"vector.mask" if op.operands().len() == 2 => pass_through(op),

        b"arith.addui_extended" if op.result().ty().scalar().is_index() => add_with_carry(op),
        b"bufferization.to_tensor" if op.attribute("restrict").is_none() => snapshot(op),
        b"bufferization.to_buffer" if reads_memrefs => keep_apart(op),
        b"sparse_tensor.convert" => keep_conversion(op),
        // The sparse tensor takes over their buffers, and may sort them where they are.
        b"sparse_tensor.assemble" => {
            for operand in 0..op.operands().len() {
                copy_operand(op, operand);
            }
        }
        _ => {}
    });
    with_builder(module, |b, module| b.old_rewrite_each(module, rewrite_of))
}

fn rewrite_of(name: &[u8]) -> Option<Rewrite> {
    Some(match name {
        b"scf.for" | b"scf.parallel" | b"scf.forall" => loops::count_trips,
        b"index.ceildivs" => divide_as_arith,
        b"arith.truncf" => drop_default_mode,
        b"linalg.map" => linalg::reveal_read_of_output,
        b"complex.sin" | b"complex.cos" => complex::sine_or_cosine,
        b"vector.deinterleave" => vector_ops::deinterleave_indices,
        b"vector.multi_reduction" | b"vector.mask" => vector_ops::accumulate,
        b"complex.log" => complex::logarithm,
        _ => return None,
    })
}

/// The lowering of `index` negates the dividend, which the lowest one does not survive.
fn divide_as_arith<'a>(b: &Builder<'a>, op: ir::Op<'a>) -> Result<()> {
    b.replace(op, &[b.old_same("arith.ceildivsi", &op.operands())?])
}

/// Any mode makes it a constrained operation, which LLVM's optimiser gets wrong for `bf16`.
fn drop_default_mode<'a>(b: &Builder<'a>, op: ir::Op<'a>) -> Result<()> {
    const TO_NEAREST_EVEN: i64 = 0;
    if op.raw.integer("roundingmode") == Some(TO_NEAREST_EVEN) {
        b.remove_attribute(op, "roundingmode")?;
    }
    Ok(())
}

/// MLIR lowers what a mask leaves out only for a gather.
fn pass_through(op: Op<'_>) {
    let (mask, other) = (op.operand(0), op.operand(1));
    if mask.ty().sizes() == other.ty().sizes() {
        let uses = op.result().uses();
        let chosen = Emitter::after(op).select(mask, op.result(), other);
        for (user, operand) in uses {
            user.set_operand(operand, chosen);
        }
        op.drop_last_operand();
    }
}

/// Its lowering forgets to convert `index`.
fn add_with_carry(op: Op<'_>) {
    let emit = Emitter::before(op);
    let sum = emit.same("arith.addi", &[op.operand(0), op.operand(1)]);
    op.replace(&[sum, emit.compare(sum, CmpI::Ult, op.operand(0))]);
}

fn copy_operand(op: Op<'_>, operand: usize) {
    op.set_operand(operand, Emitter::before(op).copy_tensor(op.operand(operand)));
}

/// Bufferization takes a memref only if nothing else refers to it, so any other is copied.
fn snapshot(op: Op<'_>) {
    op.set_operand(0, copy_of(Emitter::before(op), op.operand(0)));
    for name in &["restrict", "writable"] {
        op.set_attribute(name, op.context().unit());
    }
}

/// Folding would give back the memref that the tensor came from, and a store would change the tensor.
fn keep_apart(op: Op<'_>) {
    let tensor = op.operand(0);
    let function = tensor.owner().filter(|owner| owner.is("func.func"));
    let is_parameter =
        function.is_some_and(|function| function.blocks().next() == tensor.owner_block());
    if op.attribute("read_only").is_none() && tensor.ty().shape().is_some() && !is_parameter {
        copy_operand(op, 0);
    }
}

/// The sparsifier would make the producer write a dense tensor, without the zeros of a sparse one.
fn keep_conversion(op: Op<'_>) {
    let source = op.operand(0);
    if source.ty().is_sparse()
        && source.defining_op().is_some_and(|producer| producer.dialect() == b"linalg")
    {
        op.set_operand(0, Emitter::before(op).same("sparse_tensor.load", &[source]));
    }
}

/// Lowering compares only the low 32 bits of the index, so it is given the number of the case.
fn number_cases(switch: Op<'_>) {
    let emit = Emitter::before(switch);
    let cases = switch.integers("cases");
    let index = switch.operand(0);
    let number = (0..).zip(&cases).fold(emit.index(cases.len() as i64), |other, (number, case)| {
        emit.select(emit.is(index, CmpI::Eq, *case), emit.index(number), other)
    });
    switch.set_operand(0, number);
    let numbers: Vec<_> = (0..cases.len() as i64).collect();
    switch.set_attribute("cases", emit.context().dense_i64(&numbers));
}

/// As an elementwise op it would take one side's sizes for both.
fn select_whole_tensor(op: Op<'_>) {
    let condition = op.operand(0);
    let ty = op.result().ty();
    if ty.is_tensor() && !condition.ty().is_tensor() {
        op.replace(&[Emitter::before(op).choose(
            condition,
            ty,
            |_| op.operand(1),
            |_| op.operand(2),
        )]);
    }
}

#[derive(Clone, Copy)]
enum Index<'c> {
    Known(i64),
    Computed(Value<'c>),
}

/// LLVM holds a vector of several axes as an array of rows, which only a constant can index.
fn choose_rows(op: Op<'_>) {
    let first_index = 1 + usize::from(op.is("vector.insert"));
    let vector = op.operand(first_index - 1);
    let fixed = op.integers("static_position");
    let rows = vector.ty().sizes().len().saturating_sub(1);
    if !fixed.iter().take(rows).any(|index| *index == DYNAMIC) {
        return;
    }
    let mut computed = op.operands().skip(first_index);
    // The position -1 gives poison, for which any row will do.
    let index = |known: &i64| match *known {
        DYNAMIC => computed.next().map(Index::Computed),
        known => Some(Index::Known(known.max(0))),
    };
    let emit = Emitter::before(op);
    let position = fixed.iter().filter_map(index).collect::<Vec<_>>();
    op.replace(&[match op.is("vector.insert") {
        true => insert(emit, op.operand(0), vector, &position),
        false => position.iter().fold(vector, |part, index| extract(emit, part, *index)),
    }]);
}

fn extract<'c>(emit: Emitter<'c>, vector: Value<'c>, index: Index<'c>) -> Value<'c> {
    match (index, &vector.ty().sizes()[..]) {
        (Index::Known(index), _) => emit.lane(vector, &[index]),
        (Index::Computed(index), [_]) => {
            let position = ("static_position", emit.context().dense_i64(&[DYNAMIC]));
            emit.op("vector.extract", &[vector, index], &[vector.ty().scalar()], &[position])
                .result()
        }
        (Index::Computed(index), sizes) => {
            (1..sizes[0]).fold(emit.lane(vector, &[0]), |other, row| {
                emit.select(emit.is(index, CmpI::Eq, row), emit.lane(vector, &[row]), other)
            })
        }
    }
}

fn insert<'c>(
    emit: Emitter<'c>,
    part: Value<'c>,
    into: Value<'c>,
    position: &[Index<'c>],
) -> Value<'c> {
    let part = match position {
        [_] => part,
        _ => insert(emit, part, extract(emit, into, position[0]), &position[1..]),
    };
    match (position[0], &into.ty().sizes()[..]) {
        (Index::Known(index), _) => emit.with_lane(into, &[index], part),
        (Index::Computed(index), [_]) => {
            let position = ("static_position", emit.context().dense_i64(&[DYNAMIC]));
            emit.op("vector.insert", &[part, into, index], &[into.ty()], &[position]).result()
        }
        (Index::Computed(index), sizes) => (0..sizes[0]).fold(into, |so_far, row| {
            let chosen = emit.select(emit.is(index, CmpI::Eq, row), part, emit.lane(into, &[row]));
            emit.with_lane(so_far, &[row], chosen)
        }),
    }
}
