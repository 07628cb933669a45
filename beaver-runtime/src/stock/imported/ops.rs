//! The dialect `tm_tensor`, as far as imported models have it.

use crate::ir::{DYNAMIC, Op, Type, Value};
use crate::stock::shorthand::shape;
use crate::support::Result;
use beaver_macros::{defcompiler, defdialect, version};

defdialect! {
    #[version(1)]
    pub(super) mod tm_tensor {
        /// Sorts all its tensors along one axis. Its body gets two neighbours of each, and says whether they are in order.
        #[effects(), verify = verify_sort]
        #[assembly_format = "attr-dict `dimension` `(` $dimension `)` `outs` `(` $outputs `:` type($outputs) `)` $order `->` type($sorted)"]
        op sort(#[attribute] dimension: i64, outputs: [tensor & ranked]) -> (sorted: [tensor]) {
            #[blocks = 1] order(neighbours: [any])
        }

        /// Gives the running totals along one axis, and the last of them.
        #[effects(), verify = verify_scan]
        #[assembly_format = "`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict `ins` `(` $input `:` type($input) `)` `outs` `(` $outputs `:` type($outputs) `)` $combine `->` type($totals)"]
        op scan(#[attribute] dimension: i64, #[attribute] inclusive: bool, input: tensor & ranked, outputs: [tensor & ranked]) -> (totals: [tensor]) {
            #[blocks = 1] combine(elements: [any])
        }

        /// Combines each slice of `updates` with that of `original` at which its row of `indices` says that it starts.
        #[effects(), verify = verify_scatter]
        #[assembly_format = "(`<` `dimension_map` `=` $dimension_map^ `>`)? attr-dict `unique_indices` `(` $unique_indices `)` `ins` `(` $updates `,` $indices `:` type($updates) `,` type($indices) `)` `outs` `(` $original `:` type($original) `)` $combine `->` type($result)"]
        op scatter(
            #[attribute] dimension_map: Option<Array<i64>>,
            #[attribute] unique_indices: bool,
            updates: tensor & ranked,
            indices: tensor<signless> & rank(2),
            original: tensor & ranked,
        ) -> tensor {
            #[blocks = 1] combine(elements: [any])
        }

        #[pure, terminator, parent = [sort, scan, scatter], name = "yield"]
        #[assembly_format = "attr-dict $value `:` type($value)"]
        op give(value: any);
    }
}

defcompiler! {
    pub(crate) fn importers_dialect() {
        dialect tm_tensor;
    }
}

/// The axis that each column of a scatter's indices is for.
pub(super) fn indexed_axes(op: tm_tensor::ScatterOp<'_>) -> Vec<i64> {
    op.dimension_map().unwrap_or_else(|| (0..shape(op.indices())[1]).collect())
}

fn require(op: Op<'_>, holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(op.error(format!("`{}` needs {what}", op.name()))) }
}

fn may_be_equal(left: &[i64], right: &[i64]) -> bool {
    left.len() == right.len()
        && left
            .iter()
            .zip(right)
            .all(|(left, right)| left == right || [*left, *right].contains(&DYNAMIC))
}

/// Checks that the results are like `outputs`, that the body takes two elements of each of `read`, and what it yields.
fn verify_common<'a>(
    op: Op<'a>,
    outputs: &[Value<'a>],
    read: &[Value<'a>],
    yields: impl Fn(Type<'a>) -> bool,
) -> Result<()> {
    let types = |values: &[Value<'a>]| Vec::from_iter(values.iter().map(|value| value.ty()));
    require(op, types(&op.results()) == types(outputs), "results of the types of its outputs")?;
    let body = op.body()?;
    let elements = Vec::from_iter(read.iter().flat_map(|value| [value.ty().scalar(); 2]));
    require(
        op,
        types(&body.arguments()) == elements,
        "a body that takes two elements of each tensor",
    )?;
    let yielded = body.terminator().and_then(tm_tensor::GiveOp::of);
    require(
        op,
        yielded.is_some_and(|last| yields(last.value().ty())),
        "a body that ends in a `tm_tensor.yield` of the right type",
    )
}

fn verify_sort(op: tm_tensor::SortOp<'_>) -> Result<()> {
    let outputs = op.outputs();
    let sizes = outputs.first().copied().map(shape).unwrap_or_default();
    require(
        *op,
        (0..sizes.len() as i64).contains(&op.dimension()),
        "a dimension that its tensors have",
    )?;
    require(
        *op,
        outputs.iter().all(|output| may_be_equal(&shape(*output), &sizes)),
        "tensors of one shape",
    )?;
    verify_common(*op, &outputs, &outputs, |ty| ty.integer_width() == Some(1))
}

fn verify_scan(op: tm_tensor::ScanOp<'_>) -> Result<()> {
    let (outputs, sizes, element) = (op.outputs(), shape(op.input()), op.input().ty().scalar());
    require(
        *op,
        (0..sizes.len() as i64).contains(&op.dimension()),
        "a dimension that its input has",
    )?;
    let others =
        [&sizes[..op.dimension() as usize], &sizes[op.dimension() as usize + 1..]].concat();
    let fits = |output: Value<'_>, sizes: &[i64]| may_be_equal(&shape(output), sizes);
    let are_right = matches!(outputs[..], [all, last] if fits(all, &sizes) && fits(last, &others));
    require(
        *op,
        are_right && outputs.iter().all(|output| output.ty().scalar() == element),
        "an output like its input, and one without that dimension",
    )?;
    verify_common(*op, &outputs, &[op.input()], |ty| ty == element)
}

fn verify_scatter(op: tm_tensor::ScatterOp<'_>) -> Result<()> {
    let [updates, indices, original] = [op.updates(), op.indices(), op.original()].map(shape);
    let (axes, element) = (indexed_axes(op), op.original().ty().scalar());
    let are_axes = axes.len() as i64 == indices[1]
        && axes.iter().all(|axis| (0..original.len() as i64).contains(axis));
    require(*op, are_axes, "an axis of its output for each column of its indices")?;
    let has_rows = (1..=original.len() + 1).contains(&updates.len())
        && may_be_equal(&updates[..1], &indices[..1]);
    require(
        *op,
        has_rows && op.updates().ty().scalar() == element,
        "a slice of its output's elements for each row of its indices",
    )?;
    let fits = |(slice, whole): (&i64, &i64)| slice <= whole || *whole == DYNAMIC;
    require(
        *op,
        updates[1..].iter().rev().zip(original.iter().rev()).all(fits),
        "slices that fit its output",
    )?;
    verify_common(*op, &[op.original()], &[op.original()], |ty| ty == element)
}
