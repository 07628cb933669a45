//! Rewriters, through which a driver learns of changes, and the greedy driver.

use super::ffi::{catch, string_ref};
use super::handles::{Block, Op, Rewriter, Value, methods};
use super::ir::OwnedOp;
use super::shim;
use mlir_sys::*;
use std::ffi::c_void;

pub(crate) use shim::Verdict;

impl<'c> Rewriter<'c> {
    methods! {
        /// Inserts `op` into `block`: before `before`, which must be in it, or else at the end.
        fn insert(self, block: Block<'c>, before: Option<Op<'c>>, op: OwnedOp<'c>) -> Op<'c> {
            match before {
                Some(before) => mlirRewriterBaseSetInsertionPointBefore(self.0, before.0),
                None => mlirRewriterBaseSetInsertionPointToEnd(self.0, block.0),
            }
            Op::new(mlirRewriterBaseInsert(self.0, op.release().0))
        }
        /// Destroys `op`, whose results must have no uses.
        fn erase(self, op: Op<'c>) {
            mlirRewriterBaseClearInsertionPoint(self.0);
            mlirRewriterBaseEraseOp(self.0, op.0);
        }
        /// Gives each result's uses to one of `values`, and tells the driver that `op` is replaced.
        fn replace_uses(self, op: Op<'c>, values: &[Value<'c>]) {
            if values.len() == op.results().len() {
                mlirRewriterBaseReplaceAllOpUsesWithValueRange(self.0, op.0, values.len() as isize, values.as_ptr().cast());
            }
        }
        /// As `replace_uses`. Naming the op lets handles follow one that has no results.
        fn replace_with_op(self, op: Op<'c>, replacement: Op<'c>) {
            if replacement.results().len() == op.results().len() {
                mlirRewriterBaseReplaceAllOpUsesWithOperation(self.0, op.0, replacement.0);
            }
        }
        fn modify(self, op: Op<'c>, change: impl FnOnce()) {
            mlirRewriterBaseStartOpModification(self.0, op.0);
            change();
            mlirRewriterBaseFinalizeOpModification(self.0, op.0);
        }
    }
}

/// Tries one pattern on one op.
pub(crate) type Pattern<'p> = &'p dyn for<'c> Fn(Op<'c>, Rewriter<'c>) -> Verdict;

/// Applies named patterns, folding and dead-code removal inside `root`, and returns whether that converged.
pub(crate) fn apply_greedily(root: Op<'_>, patterns: &[(&str, Pattern<'_>)]) -> bool {
    unsafe extern "C" fn forward(
        data: *mut c_void,
        op: MlirOperation,
        rewriter: MlirRewriterBase,
    ) -> Verdict {
        // SAFETY: `data` points into `patterns`, and the driver runs on the thread that called it.
        let pattern = unsafe { *data.cast::<Pattern<'_>>() };
        catch(|| pattern(Op::new(op), Rewriter::new(rewriter))).unwrap_or(Verdict::Stop)
    }
    let names: Vec<_> = patterns.iter().map(|(name, _)| string_ref(name)).collect();
    let data: Vec<_> =
        patterns.iter().map(|(_, pattern)| std::ptr::from_ref(pattern).cast_mut().cast()).collect();
    // SAFETY: both lists have one entry for each pattern and outlive the call.
    unsafe {
        shim::beaverApplyPatterns(root.0, patterns.len(), names.as_ptr(), forward, data.as_ptr())
    }
}
