//! Turns MLIR's affine maps into plain [`AffineExpr`]s, and back.

use super::boundary::{PointerCallback, collect_pointers};
use super::handles::{Attr, Ctx, Value, methods};
use crate::support::{AffineExpr, replace_expressions};
use mlir_sys::*;
use std::borrow::Cow;
use std::ffi::c_void;

unsafe extern "C" {
    fn beaverAffineMapCompose(
        map: MlirAttribute,
        count: usize,
        operands: *const MlirValue,
        report: PointerCallback,
        data: *mut c_void,
    ) -> MlirAttribute;
}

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

/// Makes expressions in a context, where MLIR simplifies each node.
struct Writer<'c> {
    context: Ctx<'c>,
    has_regrouped: bool,
}

impl Writer<'_> {
    fn write(&mut self, expression: &AffineExpr) -> MlirAffineExpr {
        let context = self.context.0;
        // SAFETY: the context is live, and both operands of each node are made in it.
        unsafe {
            match expression {
                AffineExpr::Dimension(position) => {
                    mlirAffineDimExprGet(context, *position as isize)
                }
                AffineExpr::Symbol(position) => {
                    mlirAffineSymbolExprGet(context, *position as isize)
                }
                AffineExpr::Constant(value) => mlirAffineConstantExprGet(context, *value),
                AffineExpr::Add(left, right) => {
                    let (left, right) = (self.write(left), self.write(right));
                    self.add(left, right)
                }
                AffineExpr::Mul(left, right) => {
                    mlirAffineMulExprGet(self.write(left), self.write(right))
                }
                AffineExpr::Mod(left, right) => {
                    mlirAffineModExprGet(self.write(left), self.write(right))
                }
                AffineExpr::FloorDiv(left, right) => {
                    mlirAffineFloorDivExprGet(self.write(left), self.write(right))
                }
                AffineExpr::CeilDiv(left, right) => {
                    mlirAffineCeilDivExprGet(self.write(left), self.write(right))
                }
            }
        }
    }

    /// MLIR takes `d + ((d floordiv s) * s - 1)` for `d mod s`, so a term of that shape is added one part at a time.
    ///
    /// The names are not compared, because MLIR may find two of them to be the same value later.
    fn add(&mut self, left: MlirAffineExpr, right: MlirAffineExpr) -> MlirAffineExpr {
        // SAFETY: both expressions are of the live context, and each accessor is used on the kind that was checked.
        unsafe {
            let parts = |of| [mlirAffineBinaryOpExprGetLHS(of), mlirAffineBinaryOpExprGetRHS(of)];
            if !mlirAffineExprIsAConstant(left)
                && mlirAffineExprIsAAdd(right)
                && let [product, constant] = parts(right)
                && mlirAffineExprIsAConstant(constant)
                && mlirAffineConstantExprGetValue(constant) == -1
                && mlirAffineExprIsAMul(product)
                && parts(product).into_iter().any(|factor| mlirAffineExprIsAFloorDiv(factor))
            {
                self.has_regrouped = true;
                return mlirAffineAddExprGet(mlirAffineAddExprGet(left, product), constant);
            }
            mlirAffineAddExprGet(left, right)
        }
    }
}

impl<'c> Ctx<'c> {
    methods! {
        /// The results must use only these dimensions and symbols.
        fn affine_map_of(self, dimensions: usize, symbols: usize, results: &[AffineExpr]) -> Attr<'c> {
            let mut writer = Writer { context: self, has_regrouped: false };
            let mut results = Vec::from_iter(results.iter().map(|result| writer.write(result)));
            let map = mlirAffineMapGet(self.0, dimensions as isize, symbols as isize, results.len() as isize, results.as_mut_ptr());
            Attr::new(mlirAffineMapAttrGet(map))
        }
        /// The map whose results are what an integer set compares with zero.
        fn constraints_of(self, set: Attr<'_>) -> Option<Attr<'c>> {
            let set = mlirAttributeIsAIntegerSet(set.0).then(|| mlirIntegerSetAttrGetValue(set.0))?;
            let mut results = Vec::from_iter((0..mlirIntegerSetGetNumConstraints(set)).map(|position| mlirIntegerSetGetConstraint(set, position)));
            let map = mlirAffineMapGet(self.0, mlirIntegerSetGetNumDims(set), mlirIntegerSetGetNumSymbols(set), results.len() as isize, results.as_mut_ptr());
            Some(Attr::new(mlirAffineMapAttrGet(map)))
        }
    }

    /// `expression` as a map would hold it.
    pub(crate) fn simplify_affine(self, expression: &AffineExpr) -> AffineExpr {
        read(Writer { context: self, has_regrouped: false }.write(expression))
    }

    /// What MLIR's parser must be given, if it is to read the affine sums of `text` as they are written.
    pub(super) fn with_safe_sums(self, text: &[u8]) -> Cow<'_, [u8]> {
        replace_expressions(text, |expression| {
            let mut writer = Writer { context: self, has_regrouped: false };
            let written = writer.write(expression);
            writer.has_regrouped.then(|| read(written))
        })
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
        /// What MLIR makes of a map, once it has merged in the `affine.apply`s among `operands` and simplified it.
        fn composed(self, operands: &[Value<'_>]) -> Option<(Self, Vec<Value<'static>>)> {
            self.affine_inputs().filter(|(dimensions, symbols)| dimensions + symbols == operands.len())?;
            let mut map = self.0;
            let values = collect_pointers(|report, data| map = beaverAffineMapCompose(self.0, operands.len(), operands.as_ptr().cast(), report, data));
            Some((Self::new(map), values.into_iter().map(|ptr| Value::new(MlirValue { ptr })).collect()))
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
