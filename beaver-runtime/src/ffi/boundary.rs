//! Passes strings and lists across the C boundary, and keeps panics from crossing it.

use mlir_sys::{MlirStringCallback, MlirStringRef};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and turns a panic into its message.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        text.unwrap_or("(the panic has no message)").to_owned()
    })
}

pub(super) fn string_ref(text: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    let bytes = text.as_ref();
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

/// # Safety
///
/// `text` must be empty, or point to bytes that live for `'a`.
pub(super) unsafe fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 {
        &[]
    } else {
        // SAFETY: the caller vouches for the bytes, and an empty string's null pointer is not read.
        unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) }
    }
}

/// Receives strings from C. It borrows its closure, so it is only ever made as an argument.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Sink {
    pub(super) callback: MlirStringCallback,
    pub(super) data: *mut c_void,
}

impl Sink {
    pub(super) fn new<F: FnMut(&[u8])>(receive: &mut F) -> Self {
        unsafe extern "C" fn forward<F: FnMut(&[u8])>(text: MlirStringRef, data: *mut c_void) {
            // SAFETY: `data` is the closure that `new` borrowed, and `text` lives for this call.
            unsafe { (*data.cast::<F>())(bytes(text)) }
        }
        Self { callback: Some(forward::<F>), data: std::ptr::from_mut(receive).cast() }
    }
}

/// The pieces that `produce` writes, joined.
pub(super) fn collect_bytes(produce: impl FnOnce(Sink)) -> Vec<u8> {
    let mut collected = Vec::new();
    produce(Sink::new(&mut |piece| collected.extend_from_slice(piece)));
    collected
}

/// As [`collect_bytes`]. MLIR passes a source's bytes on as they are, so they may not be UTF-8.
pub(super) fn collect_text(produce: impl FnOnce(Sink)) -> String {
    String::from_utf8(collect_bytes(produce))
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Each string that `produce` reports.
pub(super) fn collect_list(produce: impl FnOnce(Sink)) -> Vec<String> {
    let mut collected = Vec::new();
    produce(Sink::new(&mut |item| collected.push(String::from_utf8_lossy(item).into_owned())));
    collected
}

pub(super) type PointerCallback = unsafe extern "C" fn(*mut c_void, *const c_void);

/// Each pointer that `produce` reports.
pub(super) fn collect_pointers(
    produce: impl FnOnce(PointerCallback, *mut c_void),
) -> Vec<*const c_void> {
    unsafe extern "C" fn push(list: *mut c_void, pointer: *const c_void) {
        // SAFETY: `list` is the vector below, which outlives `produce`.
        unsafe { (*list.cast::<Vec<*const c_void>>()).push(pointer) }
    }
    let mut collected = Vec::new();
    produce(push, (&raw mut collected).cast());
    collected
}
