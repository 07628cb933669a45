//! Where the patterns of `affine` are wrong.

use super::site::Site;
use crate::dialects::affine::{DelinearizeIndexOp, LinearizeIndexOp};
use crate::ir::Value;

/// The pattern multiplies sizes of the later op's basis, and uses the product where the earlier op is.
pub(super) fn basis_comes_too_late(site: &Site<'_>) -> bool {
    let Some(op) = LinearizeIndexOp::of(site.op) else { return false };
    let sizes = op.dynamic_basis();
    let mut producers =
        op.multi_index().into_iter().filter_map(Value::defined_by::<DelinearizeIndexOp>);
    producers.any(|producer| {
        sizes.iter().any(|size| size.constant().is_none() && !size.dominates(*producer))
    })
}
