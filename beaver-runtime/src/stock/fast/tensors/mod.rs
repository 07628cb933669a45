//! The Transform ops that work on tensors. A user's op may be in the same context, so each name starts with `stock_`.
//!
//! Contractions are simplified first, by `divisions`, `constants`, `narrow`, `ranges`, `phases` and `complex`. `attention`
//! then puts each large `softmax` in a loop over `parts`. All of them follow a value through ops as a `formula`.
//!
//! `forms` prepares for `fuse`, which joins elementwise ops, and takes copies into the indexing maps of their users.
//! `layout` stores a result in the order that suits its op, and hands on a copy that undoes that, which its users then take
//! in. `in_place` puts the ops that may share a kernel next to each other, on one tensor, and `slices` has them write into
//! a padded one. `stock::to_llvm` borrows just one step, which leaves out what is `redundant`.

mod attention;
mod complex;
mod constants;
mod divisions;
mod forms;
mod formula;
mod fuse;
mod in_place;
mod layout;
mod masks;
mod narrow;
mod parts;
mod phases;
mod quantised;
mod ranges;
mod redundant;
mod shapes;
mod slices;
mod softmax;
mod tables;
mod views;

use super::generic::Generic;
use super::machine::Machine;
use super::queries::{Result, functions, values_of, walk};
use beaver_runtime::dialects::bufferization;
use beaver_runtime::ir::{Builder, Op, Position, TensorType, Value};
use beaver_runtime::transform::{TransformContext, TransformResult};
use beaver_runtime::{transform_op, version};

/// Whether it has no tensor with an encoding, and none that is a view of a memref, which must be read when the program says.
fn is_ordinary(function: Op<'_>) -> bool {
    let has_encoding =
        |value: Value<'_>| TensorType::of(value.ty()).and_then(TensorType::encoding).is_some();
    let is_unusual = |op: Op<'_>| {
        op.dialect() == "bufferization" && !op.isa::<bufferization::AllocTensorOp>()
            || values_of(op).any(has_encoding)
    };
    !walk(function).any(is_unusual)
}

#[transform_op(modifies_payload)]
#[version(1)]
pub(super) fn stock_ordinary_functions<'a>(
    _cx: &mut TransformContext<'a>,
    modules: Vec<Op<'a>>,
) -> TransformResult<Vec<Op<'a>>> {
    let has_work = |function: &Op<'a>| {
        walk(*function).any(|op| op.dialect() == "linalg") && is_ordinary(*function)
    };
    Ok(modules.into_iter().flat_map(functions).filter(has_work).collect())
}

pub(crate) fn drop_redundant_tensors<'a>(b: &'a Builder<'a>, module: Op<'a>) -> Result {
    let functions = Vec::from_iter(functions(module).into_iter().filter(|op| is_ordinary(*op)));
    let mut computed = redundant::Computed::default();
    rewrite_each(b, &functions, |op| {
        if let Some(generic) = views::on_tensors(op) {
            redundant::drop_overwritten(b, generic)?;
        }
        computed.reuse(b, op)
    })
}

/// Of ops of `linalg`, those on tensors of floats that are wide enough to add up in.
#[transform_op]
#[version(1)]
pub(super) fn stock_on_wide_tensors<'a>(
    _cx: &mut TransformContext<'a>,
    ops: Vec<Op<'a>>,
) -> TransformResult<Vec<Op<'a>>> {
    let is_wide = |result: &Value<'a>| result.ty().scalar().float_width() >= Some(32);
    Ok(ops.into_iter().filter(|op| op.results().iter().any(is_wide)).collect())
}

/// Runs `rewrite` on each op of `functions` in order, with the builder before it.
fn rewrite_each<'a>(
    b: &Builder<'a>,
    functions: &[Op<'a>],
    mut rewrite: impl FnMut(Op<'a>) -> Result,
) -> Result {
    let is_on_tensors =
        |op: &Op<'a>| matches!(op.dialect(), "linalg" | "tensor") && !op.results().is_empty();
    for op in Vec::from_iter(functions.iter().copied().flat_map(walk).filter(is_on_tensors)) {
        if !op.is_erased() {
            b.move_to(Position::Before(op))?;
            b.locate_like(op)?;
            rewrite(op)?;
        }
    }
    Ok(())
}

/// The same for each `linalg.generic` whose iterations may run in any order.
fn rewrite_generics<'a>(
    b: &Builder<'a>,
    functions: &[Op<'a>],
    mut rewrite: impl FnMut(&Generic<'a>) -> Result,
) -> Result {
    rewrite_each(b, functions, |op| {
        views::on_tensors(op).map_or(Ok(()), |generic| rewrite(&generic))
    })
}

fn machine_of(functions: &[Op<'_>]) -> Machine {
    functions
        .first()
        .and_then(|function| function.ancestors().last())
        .map_or(Machine::TYPICAL, Machine::of)
}

/// Leaves each contraction with as few and as narrow products as it can have.
#[transform_op(modifies_payload, creates = ["arith", "complex", "linalg", "tensor"])]
#[version(1)]
pub(super) fn stock_simplify_products<'a>(
    cx: &mut TransformContext<'a>,
    functions: Vec<Op<'a>>,
) -> TransformResult {
    let b = &cx.builder()?;
    let machine = machine_of(&functions);
    // A zero point or a scale may be written as a whole tensor of one number.
    rewrite_each(b, &functions, |op| forms::fill_splats(b, op))?;
    rewrite_each(b, &functions, |op| divisions::split_loops(b, op))?;
    rewrite_generics(b, &functions, |generic| constants::fold(b, generic, false))?;
    rewrite_generics(b, &functions, |generic| narrow::multiply_bytes(b, generic, machine))?;
    // Reading a factor may have made views of its bytes that nothing then used.
    rewrite_each(b, &functions, |op| shapes::erase_unused(b, op.result(0)?))?;
    rewrite_generics(b, &functions, |generic| constants::fold(b, generic, true))?;
    rewrite_generics(b, &functions, |generic| ranges::narrow_conversions(b, generic))?;
    rewrite_generics(b, &functions, |generic| phases::split(b, generic))?;
    Ok(rewrite_generics(b, &functions, |generic| complex::multiply_parts(b, generic))?)
}

#[transform_op(modifies_payload, creates = ["arith", "linalg", "math", "scf", "tensor"])]
#[version(1)]
pub(super) fn stock_divide_attention<'a>(
    cx: &mut TransformContext<'a>,
    functions: Vec<Op<'a>>,
) -> TransformResult {
    let b = &cx.builder()?;
    let machine = machine_of(&functions);
    // A `tensor.dim` would count as one more use of each tensor.
    rewrite_each(b, &functions, |op| shapes::ask_elsewhere(b, op))?;
    Ok(rewrite_generics(b, &functions, |generic| attention::divide_rows(b, generic, machine))?)
}

#[transform_op(modifies_payload, creates = ["tensor"])]
#[version(1)]
pub(super) fn stock_extend_concatenations<'a>(
    cx: &mut TransformContext<'a>,
    functions: Vec<Op<'a>>,
) -> TransformResult {
    let b = &cx.builder()?;
    Ok(rewrite_each(b, &functions, |op| forms::extend_concatenation(b, op))?)
}

#[transform_op(modifies_payload, creates = ["arith", "linalg", "tensor"])]
#[version(1)]
pub(super) fn stock_fuse_and_lay_out<'a>(
    cx: &mut TransformContext<'a>,
    functions: Vec<Op<'a>>,
) -> TransformResult {
    let b = &cx.builder()?;
    rewrite_each(b, &functions, |op| forms::fill_splats(b, op))?;
    rewrite_each(b, &functions, |op| shapes::ask_elsewhere(b, op))?;
    Ok(rewrite_each(b, &functions, |op| match views::on_tensors(op) {
        Some(generic) => layout::choose(b, fuse::sources_into(b, generic)?),
        None => layout::carry_through(b, op),
    })?)
}

#[transform_op(modifies_payload, creates = ["arith", "linalg", "tensor"])]
#[version(1)]
pub(super) fn stock_finish_in_place<'a>(
    cx: &mut TransformContext<'a>,
    functions: Vec<Op<'a>>,
) -> TransformResult {
    let b = &cx.builder()?;
    rewrite_generics(b, &functions, |generic| tables::tabulate(b, generic))?;
    Ok(rewrite_generics(b, &functions, |generic| in_place::arrange(b, generic.clone()))?)
}

#[transform_op(modifies_payload, creates = ["arith", "linalg", "tensor"])]
#[version(1)]
pub(super) fn stock_write_into_slices<'a>(
    cx: &mut TransformContext<'a>,
    functions: Vec<Op<'a>>,
) -> TransformResult {
    let b = &cx.builder()?;
    let mut known = Default::default();
    Ok(rewrite_each(b, &functions, |op| slices::write_into(b, op, &mut known))?)
}
