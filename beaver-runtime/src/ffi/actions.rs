//! MLIR's action handler, which is asked before each pass runs and each pattern is tried.
//!
//! A context has one handler for all its life. It asks a [`Policy`] first, and then the [`Watcher`] of the step that is
//! running, if there is one. A fold is an action only for the ops that [`Ctx::intercept_folds`] was called for.

use super::boundary::{Sink, bytes, catch, collect_list, collect_text, string_ref};
use super::handles::{Attr, Ctx, Op, methods};
use super::running::within_action;
use mlir_sys::{MlirAttribute, MlirContext, MlirOperation, MlirStringRef};
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicPtr, AtomicU8, Ordering};

pub(crate) const PASS: &str = "pass-execution";
pub(crate) const PATTERN: &str = "apply-pattern";
pub(crate) const FOLD: &str = "fold";
const SWEEP: &str = "GreedyPatternRewriteIteration";
/// A pattern of this name is no action. It makes its own, with [`Op::as_pattern`].
pub(crate) const DISPATCHER: &str = "beaver.dispatcher";

thread_local! {
    static RUNS: Cell<u64> = const { Cell::new(0) };
}

/// How many passes and sweeps of the greedy driver this thread has started. A pattern can tell by it that it is in another run.
pub(crate) fn runs_started() -> u64 {
    RUNS.get()
}

/// Something that MLIR is about to do. It lives for one call of the handler.
#[repr(C)]
pub(crate) struct Action {
    action: *const c_void,
    perform: *const c_void,
    tag: MlirStringRef,
    name: MlirStringRef,
    op: MlirOperation,
    constants: *const MlirAttribute,
    constant_count: usize,
}

#[repr(C)]
struct ActionFunctions {
    handle: unsafe extern "C" fn(*mut c_void, *const Action),
    loaded: unsafe extern "C" fn(*mut c_void, MlirContext, MlirStringRef),
}

unsafe extern "C" {
    fn beaverContextSetActionHandler(
        context: MlirContext,
        functions: ActionFunctions,
        data: *mut c_void,
    );
    fn beaverDispatchRewrite(
        op: MlirOperation,
        name: MlirStringRef,
        perform: unsafe extern "C" fn(*mut c_void),
        data: *mut c_void,
    );
    fn beaverActionPerform(action: *const Action);
    fn beaverActionPerformAndCompare(action: *const Action) -> bool;
    fn beaverActionPrint(action: *const Action, sink: Sink);
    fn beaverActionPassOption(action: *const Action, name: MlirStringRef, sink: Sink);
    fn beaverContextInterceptFolds(context: MlirContext, op: MlirStringRef) -> bool;
    fn beaverDialectCanonicalizations(context: MlirContext, dialect: MlirStringRef, sink: Sink);
}

impl Action {
    methods! {
        fn tag(&self) -> &[u8] { bytes(self.tag) }
        /// The registered name of the pass, or the name that the C++ compiler gave the pattern.
        fn name(&self) -> &[u8] { bytes(self.name) }
        fn describe(&self) -> String { collect_text(|sink| beaverActionPrint(self, sink)) }
        /// The value of a pass's option as MLIR prints it, or each value if it is a list.
        fn option(&self, name: &str) -> Vec<String> {
            let text = collect_text(|sink| beaverActionPassOption(self, string_ref(name), sink));
            let values = text.split_once('=').unwrap_or_default().1.split([',', '{', '}']);
            values.filter(|value| !value.is_empty()).map(str::to_owned).collect()
        }
        /// The value of an operand, if it is known. A fold may be told of more than the constant ops.
        fn constant(&self, operand: usize) -> Option<Attr<'_>> {
            if operand < self.constant_count {
                return Attr::optional(*self.constants.add(operand));
            }
            self.op()?.operands().nth(operand)?.constant()
        }
    }

    pub(crate) fn is(&self, tag: &str) -> bool {
        self.tag() == tag.as_bytes()
    }

    pub(crate) fn op(&self) -> Option<Op<'_>> {
        Op::optional(self.op)
    }
}

/// Which of the rewrites that only simplify may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Simplifications {
    All,
    /// Every fold, and the canonicalisations that a test makes fire.
    Tested,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ruling {
    Refused,
    /// It only simplifies, so its step does its job without it.
    Optional,
    Allowed,
}

pub(crate) trait Policy: Sync {
    /// No pass is running on another thread at this time.
    fn loaded(&self, context: Ctx<'_>, dialect: &str);
    fn rule(&self, action: &Action, simplifications: Simplifications) -> Ruling;
    /// Readies the IR for a pass, and returns what undoes that.
    fn prepare<'a>(&self, pass: &'a Action) -> Option<Box<dyn FnOnce() + 'a>>;
}

/// What to do with an action that the policy allows.
pub(crate) enum Decision<'a> {
    Skip,
    Perform,
    /// The closure is called afterwards if the IR has changed.
    Follow(Box<dyn FnOnce() + 'a>),
    /// The closure is called with each reason that the pattern gives for not matching.
    Explain(Box<dyn Fn(String) + 'a>),
}

pub(crate) type Watcher<'w> = &'w (dyn Fn(&Action, Ruling) -> Decision<'w> + Sync);

pub(crate) struct Handler {
    policy: Box<dyn Policy>,
    simplifications: AtomicU8,
    /// Null, or the address of a [`Watcher`].
    watcher: AtomicPtr<c_void>,
}

impl Handler {
    /// The result must outlive `context`.
    pub(super) fn attach(context: Ctx<'_>, policy: Box<dyn Policy>) -> Box<Self> {
        unsafe extern "C" fn handle(data: *mut c_void, action: *const Action) {
            // SAFETY: `data` is the handler, which outlives the context, and the action lives for this call.
            let (handler, action) = unsafe { (&*data.cast::<Handler>(), &*action) };
            // A condition that panics on a rewrite has not shown it to be right.
            let fallback = if action.is(PASS) { Decision::Perform } else { Decision::Skip };
            let is_sweep = action.is(SWEEP);
            // SAFETY: only one arm below performs it.
            let perform = || unsafe { beaverActionPerform(action) };
            let undo = if action.is(PASS) {
                catch(|| handler.policy.prepare(action)).ok().flatten()
            } else {
                None
            };
            match catch(|| handler.decide(action)).unwrap_or(fallback) {
                Decision::Skip => {}
                Decision::Follow(report) if action.op().is_some() => {
                    let mut has_changed = false;
                    // SAFETY: it is performed once, and has an op.
                    let compare = || has_changed = unsafe { beaverActionPerformAndCompare(action) };
                    within_action(is_sweep, None, compare);
                    if has_changed {
                        let _ = catch(report);
                    }
                }
                Decision::Explain(explain) => within_action(is_sweep, Some(&*explain), perform),
                _ => within_action(is_sweep, None, perform),
            }
            if let Some(undo) = undo {
                let _ = catch(undo);
            }
        }
        unsafe extern "C" fn loaded(
            data: *mut c_void,
            context: MlirContext,
            dialect: MlirStringRef,
        ) {
            // SAFETY: `data` is the handler, which outlives the context, and the name lives for this call.
            let (handler, dialect) = unsafe { (&*data.cast::<Handler>(), bytes(dialect)) };
            let _ = catch(|| {
                handler.policy.loaded(Ctx::new(context), &String::from_utf8_lossy(dialect))
            });
        }
        let handler = Box::new(Self {
            policy,
            simplifications: AtomicU8::new(Simplifications::All as u8),
            watcher: AtomicPtr::default(),
        });
        let data = std::ptr::from_ref(&*handler).cast_mut().cast();
        // SAFETY: the context is live, and both functions only read the handler, which is on the heap.
        unsafe {
            beaverContextSetActionHandler(context.0, ActionFunctions { handle, loaded }, data)
        };
        handler
    }

    fn decide(&self, action: &Action) -> Decision<'_> {
        use Simplifications::{All, None, Tested};
        if action.name() == DISPATCHER.as_bytes() && action.is(PATTERN) {
            return Decision::Perform;
        } else if action.is(PASS) || action.is(SWEEP) {
            RUNS.set(RUNS.get() + 1);
        }
        let simplifications =
            [All, Tested, None][usize::from(self.simplifications.load(Ordering::Relaxed))];
        let ruling = self.policy.rule(action, simplifications);
        // SAFETY: `watching` clears the pointer before its watcher goes, and no action outlasts its work.
        match unsafe { self.watcher.load(Ordering::Acquire).cast::<Watcher<'_>>().as_ref() } {
            _ if ruling == Ruling::Refused => Decision::Skip,
            Some(watcher) => watcher(action, ruling),
            Option::None => Decision::Perform,
        }
    }

    /// It holds until it is set again.
    pub(crate) fn allow(&self, simplifications: Simplifications) {
        self.simplifications.store(simplifications as u8, Ordering::Relaxed);
    }

    /// Runs `work`, during which `watcher` decides on each action.
    pub(crate) fn watching<T>(&self, watcher: Watcher<'_>, work: impl FnOnce() -> T) -> T {
        struct Installed<'h>(&'h Handler);
        impl Drop for Installed<'_> {
            fn drop(&mut self) {
                self.0.watcher.store(std::ptr::null_mut(), Ordering::Release);
            }
        }
        self.watcher.store((&raw const watcher).cast_mut().cast(), Ordering::Release);
        let _installed = Installed(self);
        work()
    }
}

impl Op<'_> {
    /// Runs `rewrite` as the action of trying a pattern of this name on the op, unless that is skipped.
    pub(crate) fn as_pattern<T>(self, name: &str, mut rewrite: impl FnMut() -> T) -> Option<T> {
        unsafe extern "C" fn perform(data: *mut c_void) {
            // SAFETY: `data` points to `run`, which outlives the action and does not unwind.
            unsafe { (*data.cast::<&mut dyn FnMut()>())() }
        }
        let mut outcome = None;
        let mut run: &mut dyn FnMut() =
            &mut || outcome = Some(catch_unwind(AssertUnwindSafe(&mut rewrite)));
        // SAFETY: the op is live, and the action is performed on this thread before the call returns.
        unsafe { beaverDispatchRewrite(self.0, string_ref(name), perform, (&raw mut run).cast()) };
        outcome.map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl Ctx<'_> {
    methods! {
        /// Makes each fold of this op an action, and returns whether there is such an op. No pass may be running.
        fn intercept_folds(self, op: &str) -> bool { !op.is_empty() && beaverContextInterceptFolds(self.0, string_ref(op)) }
        /// The same for every op of the loaded dialects.
        fn intercept_all_folds(self) { beaverContextInterceptFolds(self.0, string_ref("")); }
        /// The root op, which is empty if it may be any, and the name of each canonicalisation of a loaded dialect.
        fn canonicalisations(self, dialect: &str) -> Vec<[String; 2]> {
            if !self.has_loaded(dialect) {
                return Vec::new();
            }
            collect_list(|sink| beaverDialectCanonicalizations(self.0, string_ref(dialect), sink)).as_chunks().0.to_vec()
        }
    }
}
