//! MLIR's action handler, which is asked before each pass runs and each pattern is tried.

use super::ffi::{bytes, catch, collect_text};
use super::handles::{Ctx, Op};
use super::shim;
use mlir_sys::{MlirOperation, MlirStringRef};
use std::borrow::Cow;
use std::ffi::c_void;

pub(crate) struct Action<'a> {
    raw: *const c_void,
    pub(crate) tag: Cow<'a, str>,
    /// The registered name of the pass that is about to run, or empty.
    pub(crate) pass: Cow<'a, str>,
    pub(crate) op: Option<Op<'a>>,
}

impl Action<'_> {
    pub(crate) fn describe(&self) -> String {
        // SAFETY: the action lives for the handler's call, which `self` does not outlive.
        collect_text(|sink| unsafe { shim::beaverActionPrint(self.raw, sink) })
    }
}

type Handler<'h> = &'h (dyn Fn(&Action<'_>) -> bool + Sync);

impl Ctx<'_> {
    /// Runs `work`, performing only the actions for which `decide` is true.
    pub(crate) fn with_action_handler<T>(self, decide: Handler<'_>, work: impl FnOnce() -> T) -> T {
        unsafe extern "C" fn forward(
            data: *mut c_void,
            raw: *const c_void,
            tag: MlirStringRef,
            pass: MlirStringRef,
            op: MlirOperation,
        ) -> bool {
            // SAFETY: `data` points to `decide` below, and the strings live for this call.
            let (decide, tag, pass) =
                unsafe { (*data.cast::<Handler<'_>>(), bytes(tag), bytes(pass)) };
            let action = Action {
                raw,
                tag: String::from_utf8_lossy(tag),
                pass: String::from_utf8_lossy(pass),
                op: Op::optional(op),
            };
            catch(|| decide(&action)).unwrap_or(true)
        }
        struct Installed<'c>(Ctx<'c>);
        impl Drop for Installed<'_> {
            fn drop(&mut self) {
                // SAFETY: the context is live, and no pass is running in it.
                unsafe { shim::beaverContextSetActionHandler(self.0.0, None, std::ptr::null_mut()) }
            }
        }
        // SAFETY: `Installed` removes the handler before `decide` goes out of scope, even on a panic.
        unsafe {
            shim::beaverContextSetActionHandler(
                self.0,
                Some(forward),
                (&raw const decide).cast_mut().cast(),
            )
        }
        let _installed = Installed(self);
        work()
    }
}
