//! MLIR's greedy driver, one sweep at a time, so that the caller can check the IR before regions are simplified.

use super::boundary::{Sink, catch, string_ref};
use super::handles::{Op, Rewriter, methods};
use super::ir::OwnedOp;
use super::shim::Verdict;
use mlir_sys::*;
use std::ffi::c_void;
use std::marker::PhantomData;

#[repr(C)]
struct FlatPattern {
    name: MlirStringRef,
    root: MlirStringRef,
    benefit: u16,
    rewrite: unsafe extern "C" fn(*const c_void, MlirOperation, MlirRewriterBase) -> Verdict,
    data: *const c_void,
}

unsafe extern "C" {
    fn beaverGreedyCreate(root: MlirOperation) -> *mut c_void;
    fn beaverGreedyDestroy(greedy: *mut c_void);
    fn beaverGreedyAdd(greedy: *mut c_void, pattern: FlatPattern);
    fn beaverGreedyAddCanonicalizations(greedy: *mut c_void);
    fn beaverGreedyAddDescribed(greedy: *mut c_void, descriptor: MlirOperation) -> bool;
    fn beaverGreedySweep(greedy: *mut c_void, most_rewrites: i64, matched: Sink) -> bool;
    fn beaverGreedySimplifyRegions(greedy: *mut c_void) -> bool;
}

/// Patterns for the ops inside one root, which must outlive this. All are added before the first sweep.
pub(crate) struct Greedy<'p> {
    raw: *mut c_void,
    /// A set's patterns may point into the op that described them.
    descriptors: Vec<OwnedOp<'static>>,
    patterns: PhantomData<fn(&'p ()) -> &'p ()>,
}

impl<'p> Greedy<'p> {
    pub(crate) fn new(root: Op<'_>) -> Self {
        // SAFETY: the root is live.
        let raw = unsafe { beaverGreedyCreate(root.0) };
        Self { raw, descriptors: Vec::new(), patterns: PhantomData }
    }

    /// Without a `root`, the pattern is tried on every op.
    pub(crate) fn add<F: for<'c> Fn(Op<'c>, Rewriter<'c>) -> Verdict>(
        &mut self,
        name: &'p str,
        root: Option<&str>,
        benefit: u16,
        rewrite: &'p F,
    ) {
        unsafe extern "C" fn forward<F: for<'c> Fn(Op<'c>, Rewriter<'c>) -> Verdict>(
            data: *const c_void,
            op: MlirOperation,
            rewriter: MlirRewriterBase,
        ) -> Verdict {
            // SAFETY: `data` is the closure that `add` borrowed, and the driver runs on the thread that called it.
            let rewrite = unsafe { &*data.cast::<F>() };
            catch(|| rewrite(Op::new(op), Rewriter::new(rewriter))).unwrap_or(Verdict::Stop)
        }
        let pattern = FlatPattern {
            name: string_ref(name),
            root: string_ref(root.unwrap_or_default()),
            // The largest benefit is MLIR's mark for a pattern that never matches.
            benefit: benefit.min(u16::MAX - 1),
            rewrite: forward::<F>,
            data: std::ptr::from_ref(rewrite).cast(),
        };
        // SAFETY: the name and the closure outlive the driver, and MLIR copies the root's name.
        unsafe { beaverGreedyAdd(self.raw, pattern) }
    }

    methods! {
        /// Adds those of every loaded dialect.
        fn add_canonicalisations(&mut self) { beaverGreedyAddCanonicalizations(self.raw) }
        /// Adds the patterns that a valid `transform.apply_patterns.*` op stands for, and returns whether there were any.
        fn add_described(&mut self, descriptor: OwnedOp<'static>) -> bool {
            let has_any = beaverGreedyAddDescribed(self.raw, descriptor.op().0);
            self.descriptors.push(descriptor);
            has_any
        }
        /// Applies patterns, folds and dead-code removal, and returns whether anything changed. If some patterns are
        /// MLIR's own, `matched` gets the name of each that matches, and the sweep ends after `most_rewrites`.
        fn sweep(&mut self, most_rewrites: usize, mut matched: impl FnMut(&[u8])) -> bool {
            beaverGreedySweep(self.raw, most_rewrites.try_into().unwrap_or(i64::MAX), Sink::new(&mut matched))
        }
        /// Returns whether anything changed. The IR must be valid.
        fn simplify_regions(&mut self) -> bool { beaverGreedySimplifyRegions(self.raw) }
    }
}

impl Drop for Greedy<'_> {
    fn drop(&mut self) {
        // SAFETY: the driver is ours, and no sweep is running.
        unsafe { beaverGreedyDestroy(self.raw) }
    }
}
