//! Gives the sparsifier only what it gets right.
//!
//! It visits the stored elements, and takes it that the others change nothing. That holds for sums and products, and not
//! for a minimum or an exponential. Any other op works on dense copies of its sparse operands.

use crate::ir::{Builder, Op, Position, Value, query};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;
use rustc_hash::FxHashSet;

/// They give zero for zero, and the sparsifier knows it.
const KEEP_ZERO: [&str; 27] = [
    "arith.addf",
    "arith.addi",
    "arith.subf",
    "arith.subi",
    "arith.mulf",
    "arith.muli",
    "arith.andi",
    "arith.ori",
    "arith.xori",
    "arith.negf",
    "arith.extf",
    "arith.extsi",
    "arith.extui",
    "arith.truncf",
    "arith.trunci",
    "arith.fptosi",
    "arith.fptoui",
    "arith.sitofp",
    "arith.uitofp",
    "arith.index_cast",
    "complex.add",
    "complex.sub",
    "complex.mul",
    "math.absf",
    "math.absi",
    "math.sqrt",
    "math.tanh",
];

/// They do so if their second operand is a constant.
const SCALE: [&str; 6] =
    ["arith.divf", "arith.divsi", "arith.divui", "arith.shli", "arith.shrsi", "arith.shrui"];

/// A zero as their second operand leaves the first as it is. All but the last two also commute.
const ACCUMULATE: [&str; 7] = [
    "arith.addf",
    "arith.addi",
    "arith.ori",
    "arith.xori",
    "complex.add",
    "arith.subf",
    "arith.subi",
];

fn is_sparse(value: &Value<'_>) -> bool {
    value.raw.ty().is_sparse()
}

fn may_skip_absent_elements(op: Op<'_>) -> Result<bool> {
    let body = op.body()?;
    let (&[result], Some(old), Some(end)) =
        (&op.results()[..], body.arguments().pop(), body.terminator())
    else {
        return Ok(false);
    };
    let pairs = op.operands().into_iter().zip(body.arguments());
    let mut maybe_absent = FxHashSet::from_iter(
        pairs.filter(|(operand, _)| is_sparse(operand)).map(|(_, element)| element),
    );
    for inner in body.ops().into_iter().filter(|inner| *inner != end) {
        let operands = inner.operands();
        if operands.iter().any(|operand| maybe_absent.contains(operand)) {
            let scales = inner.raw.is_any(&SCALE) && operands[1].constant().is_some();
            if !inner.raw.is_any(&KEEP_ZERO) && !scales {
                return Ok(false);
            }
            maybe_absent.extend(inner.results());
        } else if operands.len() > 2 || inner.results().len() != 1 || !inner.regions().is_empty() {
            return Ok(false);
        }
    }
    let loops =
        op.attribute("iterator_types").and_then(|loops| loops.elements()).unwrap_or_default();
    let output_map = op.raw.indexing_maps().and_then(|mut maps| maps.pop()?.projected_axes());
    let visits_each_once =
        output_map.is_some_and(|axes| FxHashSet::from_iter(axes).len() == loops.len());
    Ok(match old.uses()[..] {
        [] => visits_each_once,
        [(user, operand)] if user.results() == end.operands() && user.raw.is_any(&ACCUMULATE) => {
            operand == 0 || user.raw.is_any(&ACCUMULATE[..5])
        }
        _ => visits_each_once && is_sparse(&result),
    })
}

fn densify<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let dense = |value: Value<'a>| b.tensor(&value.raw.ty().sizes(), b.scalar_of(value));
    b.start_at(op)?;
    for (position, operand) in
        op.operands().into_iter().enumerate().filter(|(_, operand)| is_sparse(operand))
    {
        // Without the load, the sparsifier would have the producer write the dense copy, and leave out its zeros.
        let loaded = b.old_same("sparse_tensor.load", &[operand])?;
        b.set_operand(
            op,
            position,
            b.old_make("sparse_tensor.convert", &[loaded], dense(operand)?)?,
        )?;
    }
    b.move_to(Position::After(op))?;
    for result in op.results().into_iter().filter(is_sparse) {
        let sparse = result.ty();
        b.set_type(result, dense(result)?)?;
        b.redefine(result, || b.old_make("sparse_tensor.convert", &[result], sparse))?;
    }
    Ok(())
}

fn densify_unless<'a>(
    b: &Builder<'a>,
    module: Op<'a>,
    stays: impl Fn(Op<'a>) -> Result<bool>,
) -> Result<()> {
    for op in b.old_inner_first(module, |name| name == b"linalg.generic") {
        // The ops of `sparse_tensor` in a body say themselves what becomes of absent elements.
        let is_explicit =
            op.find(query::all()).any(|inner| inner.raw.dialect() == b"sparse_tensor");
        if op.operands().iter().any(is_sparse) && !is_explicit && !stays(op)? {
            densify(b, op)?;
        }
    }
    Ok(())
}

stock_pass!("beaver::densify", |module| with_builder(module, densify_where_needed));

fn densify_where_needed<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    densify_unless(b, module, may_skip_absent_elements)
}

stock_pass!("beaver::densify-integers", |module| with_builder(module, densify_integers));

/// For the reference. An absent float is no ordinary zero, since its product with an infinity is zero too.
fn densify_integers<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    densify_unless(b, module, |op| {
        Ok(!op.operands().iter().all(|operand| operand.raw.ty().scalar().is_integer_like()))
    })
}

stock_pass!("beaver::shield-dense-tensors", |module| with_builder(module, shield_dense_tensors));

/// The sparsifier folds and fuses ops before it analyses them.
fn shield_dense_tensors<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.old_rewrite_each(module, |name| match name {
        b"bufferization.to_tensor" => Some(keep_unwritten),
        b"sparse_tensor.convert" => Some(keep_producer_dense),
        _ => None,
    })
}

/// A later `to_buffer` is folded away, and with it the reason not to write this tensor in place.
fn keep_unwritten<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let tensor = op.result(0)?;
    let has_one_writer =
        matches!(tensor.uses()[..], [(user, _)] if user.raw.dialect() == b"linalg");
    // Where it has been folded already, its users have the memref itself.
    if is_sparse(&tensor) || (has_one_writer && op.operand(0)?.uses().len() == 1) {
        return Ok(());
    }
    b.remove_attribute(op, "writable")
}

/// The producer would be made to write a sparse tensor, whatever it computes.
fn keep_producer_dense<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let source = op.operand(0)?;
    if is_sparse(&source)
        || source.defining_op().is_none_or(|producer| producer.raw.dialect() != b"linalg")
    {
        return Ok(());
    }
    let copy = b.op("bufferization.alloc_tensor").operand_groups(&[&[], &[source], &[]]);
    b.set_operand(op, 0, copy.results([source.ty()]).value()?)
}
