//! The ops that torch-mlir's importers leave in a dialect of their own, and their lowering to loops.
//!
//! A plan that lowers a whole program has this dialect, unless it has another of that name.

mod loops;
mod ops;
mod sort;

pub(crate) use ops::importers_dialect;

use crate::dialects::arith::{self, CmpIPredicate};
use crate::dialects::{cf, tensor};
use crate::ir::Value;
use crate::ir::{Builder, Op};
use crate::stock::shorthand::shape;
use crate::support::Result;
use loops::{apply, each_index, size};
use ops::tm_tensor::{self, ScanOp, ScatterOp};

stock_pass!("beaver::lower-imported-ops", lower);

fn lower<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| match tm_tensor::Op::of(op) {
        Some(tm_tensor::Op::Sort(sort)) => sort::lower(b, sort),
        Some(tm_tensor::Op::Scan(scan)) => b.replace(op, &lower_scan(b, scan)?),
        Some(tm_tensor::Op::Scatter(scatter)) => b.replace(op, &lower_scatter(b, scatter)?),
        _ => Ok(()),
    })
}

fn lower_scan<'a>(b: &Builder<'a>, op: ScanOp<'a>) -> Result<Vec<Value<'a>>> {
    let (input, axis) = (op.input(), op.dimension() as usize);
    let [zero, one] = [b.integer(0, b.index())?, b.integer(1, b.index())?];
    let length = size(b, input, axis)?;
    let others =
        (0..shape(input).len()).filter(|other| *other != axis).map(|other| size(b, input, other));
    let row = |outer: &[Value<'a>], so_far: &[Value<'a>]| {
        let at = |index| [&outer[..axis], &[index], &outer[axis..]].concat();
        let start = tensor::extract(b, so_far[1], outer)?;
        let first = if op.inclusive() { tensor::extract(b, input, &at(zero))? } else { start };
        let started = [tensor::insert(b, first, so_far[0], &at(zero))?, first];
        let last = b.scf_for(one..length, one, &started, |b, index, so_far| {
            let from = if op.inclusive() { index } else { b.subi(index, one)? };
            let next = apply(b, *op, &[so_far[1], tensor::extract(b, input, &at(from))?])?;
            Ok(vec![tensor::insert(b, next, so_far[0], &at(index))?, next])
        })?;
        // A row of one element leaves its accumulator alone.
        let total = b.select(arith::cmpi(b, CmpIPredicate::Sgt, length, one)?, last[1], start)?;
        Ok(vec![last[0], tensor::insert(b, total, so_far[1], outer)?])
    };
    // The first of these loops runs once, unless the rows are empty.
    let sizes = [vec![arith::minui(b, length, one)?], others.collect::<Result<_>>()?].concat();
    each_index(b, &sizes, &op.outputs(), &|indices, so_far| row(&indices[1..], so_far))
}

fn lower_scatter<'a>(b: &Builder<'a>, op: ScatterOp<'a>) -> Result<Vec<Value<'a>>> {
    let (updates, rank) = (op.updates(), shape(op.original()).len());
    let sizes =
        (0..shape(updates).len()).map(|axis| size(b, updates, axis)).collect::<Result<Vec<_>>>()?;
    let bounds = (0..rank).map(|axis| size(b, op.original(), axis)).collect::<Result<Vec<_>>>()?;
    each_index(b, &sizes, &[op.original()], &|indices, so_far| {
        let mut place =
            [&vec![b.integer(0, b.index())?; rank + 1 - indices.len()], &indices[1..]].concat();
        for (column, axis) in (0..).zip(ops::indexed_axes(op)) {
            let start =
                tensor::extract(b, op.indices(), &[indices[0], b.integer(column, b.index())?])?;
            let index = b.addi(place[axis as usize], b.index_cast(start, b.index())?)?;
            let is_inside = arith::cmpi(b, CmpIPredicate::Ult, index, bounds[axis as usize])?;
            cf::assert(b, is_inside, "an index of `tm_tensor.scatter` is outside its tensor")?;
            place[axis as usize] = index;
        }
        let next = apply(
            b,
            *op,
            &[tensor::extract(b, updates, indices)?, tensor::extract(b, so_far[0], &place)?],
        )?;
        Ok(vec![tensor::insert(b, next, so_far[0], &place)?])
    })
}
