//! Reads affine maps as sums.

use super::handles::Attr;
use mlir_sys::*;

/// The factor of each of `count` dimensions, and then a constant.
fn terms(expression: MlirAffineExpr, count: usize) -> Option<Vec<i64>> {
    let only = |position: usize, value: i64| {
        (0..=count).map(|at| if at == position { value } else { 0 }).collect()
    };
    // SAFETY: the expression is live, and each accessor is used on the kind that was checked.
    unsafe {
        if mlirAffineExprIsADim(expression) {
            return Some(only(mlirAffineDimExprGetPosition(expression) as usize, 1));
        } else if mlirAffineExprIsAConstant(expression) {
            return Some(only(count, mlirAffineConstantExprGetValue(expression)));
        } else if !mlirAffineExprIsAAdd(expression) && !mlirAffineExprIsAMul(expression) {
            return None;
        }
        let (left, right) = (
            terms(mlirAffineBinaryOpExprGetLHS(expression), count)?,
            terms(mlirAffineBinaryOpExprGetRHS(expression), count)?,
        );
        if mlirAffineExprIsAAdd(expression) {
            return left.iter().zip(right).map(|(left, right)| left.checked_add(right)).collect();
        }
        if right[..count].iter().any(|factor| *factor != 0) {
            return None;
        }
        left.iter().map(|term| term.checked_mul(right[count])).collect()
    }
}

impl Attr<'_> {
    /// For each result of an affine map, the factor of each dimension and then a constant, if all are linear.
    pub(crate) fn linear_terms(self) -> Option<Vec<Vec<i64>>> {
        // SAFETY: the attribute is checked to be a map, and each position is within it.
        unsafe {
            let map =
                mlirAttributeIsAAffineMap(self.0).then(|| mlirAffineMapAttrGetValue(self.0))?;
            (0..mlirAffineMapGetNumResults(map))
                .map(|at| {
                    terms(mlirAffineMapGetResult(map, at), mlirAffineMapGetNumDims(map) as usize)
                })
                .collect()
        }
    }
}
