//! A `malloc` and `free` for compiled code that notice leaks, double frees and stray writes.
//!
//! Nothing is ever given back, and a freed block is overwritten. So a read after a free gives a
//! wrong value, and a write after one is found at the end.

use beaver_runtime::jit::JitOptions;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Mutex;

const MARGIN: usize = 64;
const UNTOUCHED: u8 = 0xa5;

struct Block {
    /// The block with a margin on each side.
    bytes: *mut [u8],
    is_freed: bool,
}

// SAFETY: the bytes are leaked, so any thread may look at them.
unsafe impl Send for Block {}

struct Heap {
    blocks: BTreeMap<usize, Block>,
    bad_frees: usize,
}

static HEAP: Mutex<Heap> = Mutex::new(Heap { blocks: BTreeMap::new(), bad_frees: 0 });

extern "C" fn aligned_alloc(alignment: usize, size: usize) -> *mut c_void {
    let whole = Vec::leak(vec![UNTOUCHED; size + alignment + 2 * MARGIN]);
    let skipped = whole[MARGIN..].as_ptr().align_offset(alignment);
    let bytes = &raw mut whole[skipped..][..size + 2 * MARGIN];
    let start = bytes.cast::<u8>().wrapping_add(MARGIN);
    HEAP.lock().unwrap().blocks.insert(start.addr(), Block { bytes, is_freed: false });
    start.cast()
}

extern "C" fn malloc(size: usize) -> *mut c_void {
    aligned_alloc(16, size)
}

/// LLVM makes this of a `malloc` whose block is then cleared.
extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    let block = malloc(count * size);
    // SAFETY: the block is new, and has that many bytes.
    unsafe { block.cast::<u8>().write_bytes(0, count * size) };
    block
}

extern "C" fn free(pointer: *mut c_void) {
    let mut heap = HEAP.lock().unwrap();
    match heap.blocks.get_mut(&pointer.addr()) {
        Some(block) if !block.is_freed => {
            block.is_freed = true;
            // SAFETY: the block lies between its margins, and the code has just given it up.
            unsafe { pointer.cast::<u8>().write_bytes(UNTOUCHED, block.bytes.len() - 2 * MARGIN) };
        }
        _ => heap.bad_frees += usize::from(!pointer.is_null()),
    }
}

pub(crate) fn options() -> JitOptions {
    JitOptions::new()
        .function("malloc", malloc as extern "C" fn(_) -> _)
        .function("aligned_alloc", aligned_alloc as extern "C" fn(_, _) -> _)
        .function("calloc", calloc as extern "C" fn(_, _) -> _)
        .function("free", free as extern "C" fn(_))
}

/// What the code has done wrong so far, if it has finished.
pub(crate) fn complaint() -> Option<&'static str> {
    let heap = HEAP.lock().unwrap();
    let is_intact = |block: &Block| {
        // SAFETY: the bytes are never given back, and the code has finished with them.
        let bytes = unsafe { &*block.bytes };
        bytes
            .iter()
            .rev()
            .take(MARGIN)
            .chain(&bytes[..bytes.len() - MARGIN])
            .all(|byte| *byte == UNTOUCHED)
    };
    if heap.bad_frees > 0 {
        Some("frees a buffer twice, or one that it did not allocate")
    } else if heap.blocks.values().any(|block| !block.is_freed) {
        Some("leaks a buffer")
    } else if !heap.blocks.values().all(is_intact) {
        Some("writes outside a buffer, or to one that it has freed")
    } else {
        None
    }
}
