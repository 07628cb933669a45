//! Turns MLIR's affine maps into plain [`AffineExpr`]s, and back.

use super::handles::{Attr, Ctx, methods};
use crate::support::AffineExpr;
use mlir_sys::*;

fn read(expression: MlirAffineExpr) -> AffineExpr {
    // SAFETY: the expression is live, and each accessor is used on the kind that was checked.
    unsafe {
        if mlirAffineExprIsADim(expression) {
            return AffineExpr::Dimension(mlirAffineDimExprGetPosition(expression) as usize);
        } else if mlirAffineExprIsASymbol(expression) {
            return AffineExpr::Symbol(mlirAffineSymbolExprGetPosition(expression) as usize);
        } else if mlirAffineExprIsAConstant(expression) {
            return AffineExpr::Constant(mlirAffineConstantExprGetValue(expression));
        }
        let combine = if mlirAffineExprIsAAdd(expression) {
            AffineExpr::Add
        } else if mlirAffineExprIsAMul(expression) {
            AffineExpr::Mul
        } else if mlirAffineExprIsAMod(expression) {
            AffineExpr::Mod
        } else if mlirAffineExprIsAFloorDiv(expression) {
            AffineExpr::FloorDiv
        } else {
            AffineExpr::CeilDiv
        };
        let left = read(mlirAffineBinaryOpExprGetLHS(expression));
        let right = read(mlirAffineBinaryOpExprGetRHS(expression));
        combine(left.into(), right.into())
    }
}

fn write(context: Ctx<'_>, expression: &AffineExpr) -> MlirAffineExpr {
    let inner = |operand| write(context, operand);
    // SAFETY: the context is live, and both operands of each node are made in it.
    unsafe {
        match expression {
            AffineExpr::Dimension(position) => mlirAffineDimExprGet(context.0, *position as isize),
            AffineExpr::Symbol(position) => mlirAffineSymbolExprGet(context.0, *position as isize),
            AffineExpr::Constant(value) => mlirAffineConstantExprGet(context.0, *value),
            AffineExpr::Add(left, right) => mlirAffineAddExprGet(inner(left), inner(right)),
            AffineExpr::Mul(left, right) => mlirAffineMulExprGet(inner(left), inner(right)),
            AffineExpr::Mod(left, right) => mlirAffineModExprGet(inner(left), inner(right)),
            AffineExpr::FloorDiv(left, right) => {
                mlirAffineFloorDivExprGet(inner(left), inner(right))
            }
            AffineExpr::CeilDiv(left, right) => mlirAffineCeilDivExprGet(inner(left), inner(right)),
        }
    }
}

impl<'c> Ctx<'c> {
    methods! {
        /// The results must use only these dimensions and symbols.
        fn affine_map_of(self, dimensions: usize, symbols: usize, results: &[AffineExpr]) -> Attr<'c> {
            let mut results = Vec::from_iter(results.iter().map(|result| write(self, result)));
            let map = mlirAffineMapGet(self.0, dimensions as isize, symbols as isize, results.len() as isize, results.as_mut_ptr());
            Attr::new(mlirAffineMapAttrGet(map))
        }
    }
}

impl Attr<'_> {
    methods! {
        /// How many dimensions and symbols an affine map has.
        fn affine_inputs(self) -> Option<(usize, usize)> {
            let map = mlirAttributeIsAAffineMap(self.0).then(|| mlirAffineMapAttrGetValue(self.0))?;
            Some((mlirAffineMapGetNumDims(map) as usize, mlirAffineMapGetNumSymbols(map) as usize))
        }
        fn affine_results(self) -> Option<Vec<AffineExpr>> {
            let map = mlirAttributeIsAAffineMap(self.0).then(|| mlirAffineMapAttrGetValue(self.0))?;
            Some((0..mlirAffineMapGetNumResults(map)).map(|position| read(mlirAffineMapGetResult(map, position))).collect())
        }
    }

    /// For each result of an affine map, the factor of each dimension and then a constant, if all are linear.
    pub(crate) fn linear_terms(self) -> Option<Vec<Vec<i64>>> {
        let (dimensions, _) = self.affine_inputs()?;
        self.affine_results()?.iter().map(|result| result.linear_terms(dimensions)).collect()
    }

    /// The axis that each result of an affine map is, if each is one.
    pub(crate) fn projected_axes(self) -> Option<Vec<usize>> {
        let axis = |result| match result {
            AffineExpr::Dimension(axis) => Some(axis),
            _ => None,
        };
        self.affine_results()?.into_iter().map(axis).collect()
    }
}
