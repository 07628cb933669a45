//! Computes a factor of a product ahead, where it has fewer loops than the product, as `alpha * a[i, k]` has.

use super::super::generic::{Axis, Generic, Operand};
use super::super::kernels::APART;
use super::super::queries::Result;
use beaver_runtime::dialects::{arith, linalg};
use beaver_runtime::ir::{Builder, MixedSize, Value};

/// `sizes` has those of the loops. The builder is just after the op.
pub(super) fn multiply_plainly<'a>(
    b: &Builder<'a>,
    product: &Generic<'a>,
    sizes: &[MixedSize<'a>],
) -> Result {
    let Some(factors) = product.factors() else {
        return Ok(());
    };
    let arguments = product.body.arguments();
    let reads = factors.map(|factor| product.operands_for(&[factor]));
    let loops = reads.each_ref().map(|reads| {
        Vec::from_iter(
            (0..product.loop_count)
                .filter(|index| reads.iter().any(|at| product.operands[*at].uses(*index))),
        )
    });
    let is_reread = |loops: &Vec<usize>| (1..product.loop_count).contains(&loops.len());
    let is_number = factors[0].ty().is_float() || factors[0].ty().integer_width().is_some();
    let has_depth = !product.parallel_and_reducing().1.is_empty();
    let spans_all =
        (0..product.loop_count).all(|index| loops.iter().any(|loops| loops.contains(&index)));
    let suits = is_number
        && has_depth
        && spans_all
        && loops.iter().all(is_reread)
        && !product.contains(|op| op.isa::<linalg::IndexOp>());
    if !suits || product.plain_factors().is_some() {
        return Ok(());
    }
    let (mut inputs, mut temporaries) = (Vec::new(), Vec::new());
    for ((factor, reads), loops) in factors.into_iter().zip(reads).zip(loops) {
        if let Some(at) = arguments.iter().position(|argument| *argument == factor) {
            inputs.push(product.operands[at].clone());
            continue;
        }
        let (numbers, values) =
            MixedSize::split(&Vec::from_iter(loops.iter().map(|index| sizes[*index])));
        let value = b.alloc(b.memref(&numbers, factor.ty())?, &values)?;
        let own = Vec::from_iter((0..sizes.len()).map(|index| {
            loops.iter().position(|own| *own == index).map(Axis::of_loop).unwrap_or_default()
        }));
        let read = Vec::from_iter(reads.iter().map(|at| product.operands[*at].through(&own)));
        Generic::build(b, (&read, &[Operand::whole(value)]), loops.len(), |elements| {
            let map = reads.iter().map(|at| arguments[*at]).zip(elements.iter().copied()).collect();
            product.compute(b, &[factor], map, &|_| {
                Err(product.op.error("a factor cannot ask for the index of a loop"))
            })
        })?;
        inputs.push(Operand { value, axes: loops.into_iter().map(Axis::of_loop).collect() });
        temporaries.push(value);
    }
    let body = |elements: &[Value<'a>]| {
        let sum = match elements[0].ty().is_float() {
            true => arith::addf(b, elements[2], b.mulf(elements[0], elements[1])?),
            false => arith::addi(b, elements[2], b.muli(elements[0], elements[1])?),
        };
        Ok(vec![sum?])
    };
    let plain = Generic::build(b, (&inputs, product.outputs()), product.loop_count, body)?;
    b.set_attribute(*plain.op, APART, b.unit())?;
    temporaries.into_iter().try_for_each(|memory| b.dealloc(memory).map(drop))?;
    b.erase(*product.op)
}
