//! The actions that are running on this thread, through which a pattern reaches what outlives its own attempt.
//!
//! A declared op's canonicalisation runs in MLIR's own passes, whose greedy driver Beaver never sees. But each sweep of
//! that driver is an action, and each attempt of a pattern is an action directly inside it. So the sweep's frame can
//! hold a listener for all of its patterns, and take it off the rewriter again before the driver is gone.

use super::boundary::catch;
use super::handles::{Block, Op, Region, Rewriter};
use mlir_sys::{MlirBlock, MlirOperation, MlirRegion, MlirRewriterBase};
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::ffi::c_void;
use std::fmt::Display;
use std::rc::Rc;

#[repr(C)]
#[allow(dead_code, reason = "only the shim makes these")]
enum Event {
    OpChanged,
    OpPlaced,
    OpErased,
    BlockChanged,
}

type Notify = unsafe extern "C" fn(*const c_void, Event, *mut c_void, *mut c_void);

unsafe extern "C" {
    fn beaverListenerAttach(
        rewriter: MlirRewriterBase,
        notify: Notify,
        data: *const c_void,
    ) -> *mut c_void;
    fn beaverListenerDetach(listener: *mut c_void);
}

/// Hears of the changes to some IR.
pub(crate) trait Listener: Any {
    /// The op's operands or attributes have changed, or are about to.
    fn op_changed(&self, op: Op<'static>);
    /// The op is new, or has moved from `origin`, with all that is inside it.
    fn op_placed(&self, op: Op<'static>, origin: Option<Block<'static>>);
    /// The op is about to go. This is called for each op inside it too.
    fn op_erased(&self, op: Op<'static>);
    /// The block is new, has moved from `origin`, or is about to go.
    fn block_changed(&self, block: Block<'static>, origin: Option<Region<'static>>);
}

/// A listener that is on a rewriter until this is dropped.
struct Attached {
    raw: *mut c_void,
    rewriter: Rewriter<'static>,
    listener: Rc<dyn Any>,
}

impl Attached {
    fn new<T: Listener>(rewriter: Rewriter<'_>, listener: Rc<T>) -> Self {
        unsafe extern "C" fn notify<T: Listener>(
            data: *const c_void,
            event: Event,
            subject: *mut c_void,
            origin: *mut c_void,
        ) {
            // SAFETY: `Attached` keeps the listener alive until it is detached.
            let listener = unsafe { &*data.cast::<T>() };
            let op = Op::new(MlirOperation { ptr: subject });
            let _ = catch(|| match event {
                Event::OpChanged => listener.op_changed(op),
                Event::OpPlaced => {
                    listener.op_placed(op, Block::optional(MlirBlock { ptr: origin }))
                }
                Event::OpErased => listener.op_erased(op),
                Event::BlockChanged => listener.block_changed(
                    Block::new(MlirBlock { ptr: subject }),
                    Region::optional(MlirRegion { ptr: origin }),
                ),
            });
        }
        // SAFETY: the rewriter is that of the sweep whose frame holds the result, so it outlives that.
        let raw =
            unsafe { beaverListenerAttach(rewriter.0, notify::<T>, Rc::as_ptr(&listener).cast()) };
        Self { raw, rewriter: rewriter.unbound(), listener }
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        // SAFETY: the C++ listener is ours, and its rewriter is still live.
        unsafe { beaverListenerDetach(self.raw) }
    }
}

struct Frame<'a> {
    outer: *const c_void,
    is_sweep: bool,
    attached: OnceCell<Attached>,
    explain: Option<&'a dyn Fn(String)>,
}

thread_local! {
    /// Null, or the address of a `Frame`.
    static INNERMOST: Cell<*const c_void> = const { Cell::new(std::ptr::null()) };
}

/// Runs an action, which must not unwind. `explain` gets each reason that its pattern gives for not matching.
pub(super) fn within_action(
    is_sweep: bool,
    explain: Option<&dyn Fn(String)>,
    perform: impl FnOnce(),
) {
    let frame = Frame { outer: INNERMOST.get(), is_sweep, attached: OnceCell::new(), explain };
    INNERMOST.set((&raw const frame).cast());
    perform();
    INNERMOST.set(frame.outer);
}

/// The listener that the patterns of the running sweep share. `rewriter` must be the one that the running pattern was
/// given. There is none under any driver but the greedy one.
pub(crate) fn sweep_listener<T: Listener + Default>(rewriter: Rewriter<'_>) -> Option<Rc<T>> {
    // SAFETY: a frame is in the chain only while its action runs on this thread, and this call is inside that.
    let sweep = unsafe {
        INNERMOST.get().cast::<Frame<'_>>().as_ref()?.outer.cast::<Frame<'_>>().as_ref()?
    };
    if !sweep.is_sweep {
        return None;
    }
    let attached = sweep.attached.get_or_init(|| Attached::new(rewriter, Rc::<T>::default()));
    if attached.rewriter != rewriter.unbound() {
        return None;
    }
    attached.listener.clone().downcast().ok()
}

/// Tells whoever watches the running pattern why it does not match. With nobody, the reason is not even printed.
pub(crate) fn explain_mismatch(reason: &dyn Display) {
    // SAFETY: as in `sweep_listener`.
    let frame = unsafe { INNERMOST.get().cast::<Frame<'_>>().as_ref() };
    if let Some(explain) = frame.and_then(|frame| frame.explain) {
        explain(reason.to_string());
    }
}
