//! Large constants whose elements are all equal. Bufferization would put each element into the object file.

use crate::dialects::{arith, linalg, tensor};
use crate::ir::{Builder, IntegerType, Signedness};
use crate::stock::shorthand::shape;
use crate::stock::types::{is_dense_tensor, is_permutation, is_sparse, types_of};
use crate::support::Result;

/// A constant of up to so many elements costs less to store than to make on each call.
const MOST: i64 = 1 << 12;

pub(super) fn shrink<'a>(b: &Builder<'a>, op: arith::ConstantOp<'a>) -> Result<()> {
    let constant = op.result();
    let ty = constant.ty();
    let is_large = shape(constant).into_iter().fold(1, i64::saturating_mul) > MOST;
    let (true, Some(element)) = (is_large && is_dense_tensor(ty), op.value().splat()) else {
        return Ok(());
    };
    // `arith` has no scalar that is complex or has a sign, so such an element is read from a tensor.
    let has_sign =
        IntegerType::of(ty.scalar()).is_some_and(|ty| ty.signedness() != Signedness::Signless);
    let scalar = if has_sign || !(ty.scalar().is_float() || ty.scalar().integer_width().is_some()) {
        let single = b.tensor(&[], ty.scalar())?.raw.splat(element.raw);
        tensor::extract(b, arith::constant(b, b.session.attribute(single))?, &[])?
    } else {
        b.constant(element)?
    };
    for (user, operand) in constant.uses() {
        let generic = linalg::GenericOp::of(user).filter(|_| !types_of(user).any(is_sparse));
        let Some(generic) = generic else { continue };
        let element = generic.region().arguments()[operand];
        if operand < generic.inputs().len() {
            b.replace_uses(element, scalar)?;
        } else if element.is_used() || !is_permutation(generic.indexing_maps()[operand]) {
            continue;
        }
        // The operand now gives only its shape.
        b.set_operand(user, operand, tensor::empty(b, &[], ty)?)?;
    }
    if constant.is_used() {
        b.replace_uses(constant, b.generate(ty, &[], |_| Ok(scalar))?)?;
    }
    b.erase(*op)
}
