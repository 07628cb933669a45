//! Tells a debugger about loaded code, through the list that gdb and lldb watch.

use crate::support::Unpoisoned;
use std::ptr::null_mut;
use std::sync::Mutex;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    length: u64,
}

#[repr(C)]
struct List {
    version: u32,
    action: u32,
    changed: *mut Entry,
    first: *mut Entry,
}

const ADDED: u32 = 1;
const REMOVED: u32 = 2;

// LLVM defines both, and a debugger keeps a breakpoint on the function.
unsafe extern "C" {
    static mut __jit_debug_descriptor: List;
    fn __jit_debug_register_code();
}

static LOCK: Mutex<()> = Mutex::new(());

/// An object that a debugger knows of until this is dropped.
pub(crate) struct Announced {
    entry: *mut Entry,
    pub(crate) object: Vec<u8>,
}

// SAFETY: the entry is touched only under the lock.
unsafe impl Send for Announced {}
// SAFETY: a shared reference gives access to nothing.
unsafe impl Sync for Announced {}

impl Announced {
    /// The headers of the object's sections must say where each is loaded.
    pub(crate) fn new(object: Vec<u8>) -> Self {
        let _busy = super::process::Busy::enter();
        let _lock = LOCK.lock().unpoisoned();
        // SAFETY: the lock keeps other threads from the list, whose entries live until they are taken out.
        unsafe {
            let list = &raw mut __jit_debug_descriptor;
            let entry = Box::into_raw(Box::new(Entry {
                next: (*list).first,
                previous: null_mut(),
                object: object.as_ptr(),
                length: object.len() as u64,
            }));
            if let Some(next) = (*list).first.as_mut() {
                next.previous = entry;
            }
            ((*list).first, (*list).changed, (*list).action) = (entry, entry, ADDED);
            __jit_debug_register_code();
            Self { entry, object }
        }
    }
}

impl Drop for Announced {
    fn drop(&mut self) {
        let _busy = super::process::Busy::enter();
        let _lock = LOCK.lock().unpoisoned();
        // SAFETY: as in `new`. The entry came from a box, and is freed once it is out of the list.
        unsafe {
            let list = &raw mut __jit_debug_descriptor;
            let Entry { next, previous, .. } = self.entry.read();
            *previous.as_mut().map_or(&raw mut (*list).first, |previous| &raw mut previous.next) =
                next;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            ((*list).changed, (*list).action) = (self.entry, REMOVED);
            __jit_debug_register_code();
            (*list).action = 0;
            drop(Box::from_raw(self.entry));
        }
    }
}
