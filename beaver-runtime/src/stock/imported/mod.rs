//! The ops that torch-mlir's importers leave in a dialect of their own, and their lowering to loops.
//!
//! A plan that lowers a whole program has this dialect, unless it has another of that name.

mod loops;
mod ops;
mod sort;

pub(crate) use ops::importers_dialect;

use crate::dialects::arith::{self, CmpIPredicate};
use crate::dialects::{cf, tensor};
use crate::ir::{Builder, Op, Value};
use crate::stock::shorthand::shape;
use crate::support::Result;
use beaver_plan::__internal::{Action, Node};
use loops::{apply, each_index, size};
use ops::tm_tensor::{self, ScanOp, ScatterOp};

const PASS: &str = "beaver::lower-imported-ops";

stock_pass!(PASS, lower);

pub(crate) fn lowers_imported_ops(node: &Node) -> bool {
    matches!(node.action, Action::Pass(PASS))
}

fn lower<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| match tm_tensor::Op::of(op) {
        Some(tm_tensor::Op::Sort(sort)) => sort::lower(b, sort),
        Some(tm_tensor::Op::Scan(scan)) => b.replace(op, &lower_scan(b, scan)?),
        Some(tm_tensor::Op::Scatter(scatter)) => b.replace(op, &lower_scatter(b, scatter)?),
        _ => Ok(()),
    })
}

/// Its loops go through memory in order, whichever axis it runs along.
fn lower_scan<'a>(b: &Builder<'a>, op: ScanOp<'a>) -> Result<Vec<Value<'a>>> {
    let (input, axis, outputs) = (op.input(), op.dimension() as usize, op.outputs());
    let one = b.integer(1, b.index())?;
    let sizes =
        (0..shape(input).len()).map(|axis| size(b, input, axis)).collect::<Result<Vec<_>>>()?;
    let with =
        |list: &[Value<'a>], own: &[Value<'a>]| [&list[..axis], own, &list[axis + 1..]].concat();
    let starts = arith::minui(b, sizes[axis], one)?;
    let steps = b.subi(sizes[axis], starts)?;
    let started = each_index(b, &with(&sizes, &[starts]), &outputs[..1], &|at, so_far| {
        let first = if op.inclusive() {
            tensor::extract(b, input, at)
        } else {
            tensor::extract(b, outputs[1], &with(at, &[]))
        };
        Ok(vec![tensor::insert(b, first?, so_far[0], at)?])
    })?;
    let all = each_index(b, &with(&sizes, &[steps]), &started, &|before, so_far| {
        let at = with(before, &[b.addi(before[axis], one)?]);
        let element = tensor::extract(b, input, if op.inclusive() { &at } else { before })?;
        let next = apply(b, *op, &[tensor::extract(b, so_far[0], before)?, element])?;
        Ok(vec![tensor::insert(b, next, so_far[0], &at)?])
    })?[0];
    // A row of one element leaves its accumulator alone.
    let last = each_index(
        b,
        &with(&sizes, &[arith::minui(b, steps, one)?]),
        &outputs[1..],
        &|at, so_far| {
            Ok(vec![tensor::insert(
                b,
                tensor::extract(b, all, &with(at, &[steps]))?,
                so_far[0],
                &with(at, &[]),
            )?])
        },
    )?;
    Ok(vec![all, last[0]])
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
