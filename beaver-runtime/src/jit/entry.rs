//! The entry point through which a function of any type is called, with its arguments in memory.

use super::buffer::Returned;
use super::code::Code;
use super::frame::Frame;
use crate::artifact::Signature;
use std::sync::Arc;

pub(super) type Trampoline = unsafe extern "C" fn(usize, *const u64, *mut u64);

/// A function whose Rust type is not yet known.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(super) _code: Arc<Code>,
    pub(super) name: String,
    pub(crate) signature: Signature,
    pub(super) bare_pointers: bool,
    pub(super) binds_caller: bool,
    pub(super) address: usize,
    pub(super) trampoline: Trampoline,
    pub(crate) result_slots: usize,
}

impl Entry {
    pub(crate) fn frame(&self) -> Frame<'_> {
        Frame {
            name: &self.name,
            signature: &self.signature,
            bare_pointers: self.bare_pointers,
            slots: Vec::with_capacity(32),
            position: 0,
            descriptors: Vec::new(),
            copies: Vec::new(),
        }
    }

    /// # Safety
    ///
    /// `frame` must hold every argument, and the rest is as for [`Function::call`].
    pub(crate) unsafe fn invoke(&self, frame: &Frame<'_>) -> Returned {
        let mut slots = vec![0; self.result_slots];
        // SAFETY: both lists have a slot for each scalar.
        unsafe { self.invoke_on_slots(&frame.slots, &mut slots) };
        Returned::new(slots)
    }

    /// # Safety
    ///
    /// Both lists must have a slot for each scalar, and the rest is as for [`Function::call`].
    pub(crate) unsafe fn invoke_on_slots(&self, arguments: &[u64], results: &mut [u64]) {
        // SAFETY: the caller vouches for the lists, and `_code` keeps the function loaded.
        unsafe { (self.trampoline)(self.address, arguments.as_ptr(), results.as_mut_ptr()) };
    }
}
