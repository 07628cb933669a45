//! Ops that choose by a value known only at run time, where MLIR would choose wrongly.

use crate::lowering::emit::{Emitter, Order, rewrite_each};
use crate::native::ir::{Op, Value};
use crate::native::types::DYNAMIC;

pub(crate) fn mend(module: Op<'_>) {
    rewrite_each(module, |op| match op.name_bytes() {
        b"scf.index_switch" => number_cases(op),
        b"arith.select" => select_whole_tensor(op),
        b"vector.extract" | b"vector.insert" => choose_rows(op),
        _ => {}
    });
}

/// Lowering compares only the low 32 bits of the index, so it is given the number of the case.
fn number_cases(switch: Op<'_>) {
    let (emit, cases, index) =
        (Emitter::before(switch), switch.integers("cases"), switch.operand(0));
    let number = (0..).zip(&cases).fold(emit.index(cases.len() as i64), |other, (number, case)| {
        emit.select(emit.is(index, Order::Equal, *case), emit.index(number), other)
    });
    switch.set_operand(0, number);
    let numbers: Vec<_> = (0..cases.len() as i64).collect();
    switch.set_attribute("cases", emit.context().dense_i64(&numbers));
}

/// As an elementwise op it would take one side's sizes for both.
fn select_whole_tensor(op: Op<'_>) {
    let (condition, kind) = (op.operand(0), op.result().kind());
    if kind.is_tensor() && !condition.kind().is_tensor() {
        op.replace(&[Emitter::before(op).choose(
            condition,
            kind,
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
    let (vector, fixed) = (op.operand(first_index - 1), op.integers("static_position"));
    let rows = vector.kind().sizes().len().saturating_sub(1);
    if !fixed.iter().take(rows).any(|index| *index == DYNAMIC) {
        return;
    }
    let mut computed = op.operands().skip(first_index);
    // The position -1 gives poison, for which any row will do.
    let index = |known: &i64| match *known {
        DYNAMIC => computed.next().map(Index::Computed),
        known => Some(Index::Known(known.max(0))),
    };
    let (emit, position) =
        (Emitter::before(op), fixed.iter().filter_map(index).collect::<Vec<_>>());
    op.replace(&[match op.is("vector.insert") {
        true => insert(emit, op.operand(0), vector, &position),
        false => position.iter().fold(vector, |part, index| extract(emit, part, *index)),
    }]);
}

fn extract<'c>(emit: Emitter<'c>, vector: Value<'c>, index: Index<'c>) -> Value<'c> {
    match (index, &vector.kind().sizes()[..]) {
        (Index::Known(index), _) => emit.lane(vector, &[index]),
        (Index::Computed(index), [_]) => {
            let position = ("static_position", emit.context().dense_i64(&[DYNAMIC]));
            emit.op("vector.extract", &[vector, index], &[vector.kind().scalar()], &[position])
                .result()
        }
        (Index::Computed(index), sizes) => {
            (1..sizes[0]).fold(emit.lane(vector, &[0]), |other, row| {
                emit.select(emit.is(index, Order::Equal, row), emit.lane(vector, &[row]), other)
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
    match (position[0], &into.kind().sizes()[..]) {
        (Index::Known(index), _) => emit.with_lane(into, &[index], part),
        (Index::Computed(index), [_]) => {
            let position = ("static_position", emit.context().dense_i64(&[DYNAMIC]));
            emit.op("vector.insert", &[part, into, index], &[into.kind()], &[position]).result()
        }
        (Index::Computed(index), sizes) => (0..sizes[0]).fold(into, |so_far, row| {
            let chosen =
                emit.select(emit.is(index, Order::Equal, row), part, emit.lane(into, &[row]));
            emit.with_lane(so_far, &[row], chosen)
        }),
    }
}
