//! Gives the sparsifier only what it gets right.
//!
//! It visits the stored elements, and takes it that the others change nothing. That holds for sums and products, and not
//! for a minimum or an exponential. Any other op works on dense copies of its sparse operands.

use super::casts::cast_around;
use crate::dialects::bufferization::ToTensorOp;
use crate::dialects::linalg::{self, GenericOp};
use crate::dialects::{arith, complex, math, sparse_tensor};
use crate::ir::{Builder, Op, Type, Value};
use crate::stock::inspect::is_any;
use crate::stock::shorthand::{inner_first, walk};
use crate::support::Result;
use rustc_hash::FxHashSet;

/// They give zero for zero, and the sparsifier knows it.
const KEEP_ZERO: [&str; 27] = [
    arith::AddfOp::NAME,
    arith::AddiOp::NAME,
    arith::SubfOp::NAME,
    arith::SubiOp::NAME,
    arith::MulfOp::NAME,
    arith::MuliOp::NAME,
    arith::AndiOp::NAME,
    arith::OriOp::NAME,
    arith::XoriOp::NAME,
    arith::NegfOp::NAME,
    arith::ExtfOp::NAME,
    arith::ExtsiOp::NAME,
    arith::ExtuiOp::NAME,
    arith::TruncfOp::NAME,
    arith::TrunciOp::NAME,
    arith::FptosiOp::NAME,
    arith::FptouiOp::NAME,
    arith::SitofpOp::NAME,
    arith::UitofpOp::NAME,
    arith::IndexCastOp::NAME,
    complex::AddOp::NAME,
    complex::SubOp::NAME,
    complex::MulOp::NAME,
    math::AbsfOp::NAME,
    math::AbsiOp::NAME,
    math::SqrtOp::NAME,
    math::TanhOp::NAME,
];

/// They do so if their second operand is a constant.
const SCALE: [&str; 6] = [
    arith::DivfOp::NAME,
    arith::DivsiOp::NAME,
    arith::DivuiOp::NAME,
    arith::ShliOp::NAME,
    arith::ShrsiOp::NAME,
    arith::ShruiOp::NAME,
];

/// A zero as their second operand leaves the first as it is. All but the last two also commute.
const ACCUMULATE: [&str; 7] = [
    arith::AddfOp::NAME,
    arith::AddiOp::NAME,
    arith::OriOp::NAME,
    arith::XoriOp::NAME,
    complex::AddOp::NAME,
    arith::SubfOp::NAME,
    arith::SubiOp::NAME,
];

fn is_sparse(value: &Value<'_>) -> bool {
    value.raw.ty().is_sparse()
}

fn may_skip_absent_elements(op: GenericOp<'_>) -> Result<bool> {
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
            let scales = is_any(inner, &SCALE) && operands[1].constant().is_some();
            if !is_any(inner, &KEEP_ZERO) && !scales {
                return Ok(false);
            }
            maybe_absent.extend(inner.results());
        } else if operands.len() > 2 || inner.results().len() != 1 || !inner.regions().is_empty() {
            return Ok(false);
        }
    }
    let output_map = op.indexing_maps().pop().and_then(|map| map.projected_axes());
    let visits_each_once = output_map
        .is_some_and(|axes| FxHashSet::from_iter(axes).len() == op.iterator_types().len());
    Ok(match old.uses()[..] {
        [] => visits_each_once,
        [(user, operand)] if user.results() == end.operands() && is_any(user, &ACCUMULATE) => {
            operand == 0 || is_any(user, &ACCUMULATE[..5])
        }
        _ => visits_each_once && is_sparse(&result),
    })
}

fn densify<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let dense = |ty: Type<'a>| {
        ty.raw.is_sparse().then(|| b.tensor(&ty.shape().unwrap_or_default(), ty.scalar()))
    };
    b.start_at(op)?;
    cast_around(b, op, dense, |value, ty| {
        // Without the load, the sparsifier would have the producer write the dense copy, and leave out its zeros.
        let loaded = if is_sparse(&value) { sparse_tensor::load(b, value)? } else { value };
        sparse_tensor::convert(b, loaded, ty)
    })
}

fn densify_unless<'a>(
    b: &Builder<'a>,
    module: Op<'a>,
    stays: impl Fn(GenericOp<'a>) -> Result<bool>,
) -> Result<()> {
    for op in inner_first(module).filter_map(GenericOp::of) {
        // The ops of `sparse_tensor` in a body say themselves what becomes of absent elements.
        let is_explicit = walk(*op).any(|inner| sparse_tensor::Op::of(inner).is_some());
        if op.operands().iter().any(is_sparse) && !is_explicit && !stays(op)? {
            densify(b, *op)?;
        }
    }
    Ok(())
}

stock_pass!("beaver::densify", densify_where_needed);

fn densify_where_needed<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    densify_unless(b, module, may_skip_absent_elements)
}

stock_pass!("beaver::densify-integers", densify_integers);

/// For the reference. An absent float is no ordinary zero, since its product with an infinity is zero too.
fn densify_integers<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    densify_unless(b, module, |op| {
        Ok(!op.operands().iter().all(|operand| operand.raw.ty().scalar().is_integer_like()))
    })
}

stock_pass!("beaver::shield-dense-tensors", shield_dense_tensors);

/// The sparsifier folds and fuses ops before it analyses them.
fn shield_dense_tensors<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| match ToTensorOp::of(op) {
        Some(op) => keep_unwritten(b, op),
        None if let Some(op) = sparse_tensor::ConvertOp::of(op) => keep_producer_dense(b, op),
        None => Ok(()),
    })
}

/// A later `to_buffer` is folded away, and with it the reason not to write this tensor in place.
fn keep_unwritten<'a>(b: &Builder<'a>, op: ToTensorOp<'a>) -> Result<()> {
    let tensor = op.result();
    let has_one_writer = matches!(tensor.users()[..], [user] if linalg::Op::of(user).is_some());
    // Where it has been folded already, its users have the memref itself.
    if is_sparse(&tensor) || (has_one_writer && op.buffer().uses().len() == 1) {
        return Ok(());
    }
    op.set_writable(b, false)
}

/// The producer would be made to write a sparse tensor, whatever it computes.
fn keep_producer_dense<'a>(b: &Builder<'a>, op: sparse_tensor::ConvertOp<'a>) -> Result<()> {
    let source = op.source();
    if !is_sparse(&source) && source.defining_op().and_then(linalg::Op::of).is_some() {
        op.set_source(b, b.copy_tensor(source)?)?;
    }
    Ok(())
}
