//! Rewriters, through which a driver learns of changes, and the driver of dialect conversion.

use super::boundary::catch;
use super::handles::{Block, Op, Rewriter, Value, methods};
use super::ir::OwnedOp;
use super::shim;
use mlir_sys::*;
use std::ffi::c_void;

pub(crate) use shim::Verdict;

#[repr(C)]
struct ConversionFunctions {
    is_wanted: unsafe extern "C" fn(*mut c_void, MlirOperation) -> bool,
    convert: unsafe extern "C" fn(*mut c_void, MlirOperation, MlirRewriterBase),
}

unsafe extern "C" {
    fn beaverRewriterErase(rewriter: MlirRewriterBase, op: MlirOperation);
    fn beaverRewriterInsert(
        rewriter: MlirRewriterBase,
        block: MlirBlock,
        before: MlirOperation,
        op: MlirOperation,
    );
    fn beaverConvert(
        count: usize,
        roots: *const MlirOperation,
        functions: ConversionFunctions,
        data: *mut c_void,
    );
    fn beaverReconcileCasts(count: usize, casts: *const MlirOperation);
}

pub(super) fn or_null(op: Option<Op<'_>>) -> MlirOperation {
    op.map_or(MlirOperation { ptr: std::ptr::null_mut() }, |op| op.0)
}

impl<'c> Rewriter<'c> {
    methods! {
        /// Inserts `op` into `block`: before `before`, which must be in it, or else at the end.
        fn insert(self, block: Block<'c>, before: Option<Op<'c>>, op: OwnedOp<'c>) -> Op<'c> {
            let op = op.release();
            beaverRewriterInsert(self.0, block.0, or_null(before), op.0);
            op
        }
        /// Destroys `op`, whose results must have no uses.
        fn erase(self, op: Op<'c>) {
            beaverRewriterErase(self.0, op.0);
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
        /// Replaces and destroys `op`, which has one result for each of `values`.
        fn replace(self, op: Op<'c>, values: &[Value<'c>]) {
            assert_eq!(values.len(), op.results().len());
            mlirRewriterBaseClearInsertionPoint(self.0);
            mlirRewriterBaseReplaceOpWithValues(self.0, op.0, values.len() as isize, values.as_ptr().cast());
        }
        fn modify(self, op: Op<'c>, change: impl FnOnce()) {
            mlirRewriterBaseStartOpModification(self.0, op.0);
            change();
            mlirRewriterBaseFinalizeOpModification(self.0, op.0);
        }
    }
}

/// What the driver of dialect conversion asks about each op, also about those that converting makes.
pub(crate) trait Converter {
    fn is_wanted(&self, op: Op<'static>) -> bool;
    /// Afterwards the op must be gone, or no longer wanted.
    fn convert(&self, op: Op<'static>, rewriter: Rewriter<'static>);
    fn panicked(&self, message: String);
}

/// Converts `roots` and the ops inside them that can be reached, each after those that dominate it.
pub(crate) fn convert(roots: &[Op<'_>], mut converter: &dyn Converter) {
    unsafe extern "C" fn is_wanted(data: *mut c_void, op: MlirOperation) -> bool {
        // SAFETY: `data` points to the argument of `convert`, and the driver runs on its thread.
        let converter = unsafe { *data.cast::<&dyn Converter>() };
        catch(|| converter.is_wanted(Op::new(op)))
            .map_err(|message| converter.panicked(message))
            .unwrap_or(false)
    }
    unsafe extern "C" fn convert(data: *mut c_void, op: MlirOperation, rewriter: MlirRewriterBase) {
        // SAFETY: as above.
        let converter = unsafe { *data.cast::<&dyn Converter>() };
        catch(|| converter.convert(Op::new(op), Rewriter::new(rewriter)))
            .unwrap_or_else(|message| converter.panicked(message));
    }
    if !roots.is_empty() {
        // SAFETY: the handles are transparent wrappers of live ops, and the converter outlives the call.
        unsafe {
            beaverConvert(
                roots.len(),
                roots.as_ptr().cast(),
                ConversionFunctions { is_wanted, convert },
                (&raw mut converter).cast(),
            )
        }
    }
}

pub(crate) const CAST: &str = "builtin.unrealized_conversion_cast";

/// Destroys those of `casts` that undo each other or have no use.
pub(crate) fn reconcile(casts: &[Op<'_>]) {
    assert!(casts.iter().all(|op| op.is(CAST)));
    // SAFETY: the handles are transparent wrappers of live casts.
    unsafe { beaverReconcileCasts(casts.len(), casts.as_ptr().cast()) }
}
