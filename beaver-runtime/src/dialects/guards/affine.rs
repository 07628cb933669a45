//! Where the patterns of `affine` are wrong.

use super::site::Site;

/// The pattern multiplies sizes of the later op's basis, and uses the product where the earlier op is.
pub(super) fn basis_comes_too_late(site: &Site<'_>) -> bool {
    let sizes = site.op.operand_group(1);
    let mut producers = site
        .op
        .operand_group(0)
        .into_iter()
        .filter_map(|index| index.made_by("affine.delinearize_index"));
    producers.any(|producer| {
        sizes.iter().any(|size| size.constant().is_none() && !size.dominates(producer))
    })
}
