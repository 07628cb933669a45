//! Bytes in pages of their own, which machine code may point into.

use memmap2::{Mmap, MmapMut};
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// Bytes that never change and start on a page. Clones share them.
#[derive(Clone)]
pub(crate) struct Mapping(Arc<Mmap>);

impl Mapping {
    /// The least alignment of a page on any system that Beaver runs on.
    pub(crate) const ALIGNMENT: u64 = 4096;

    /// The file must be one of the cache's, or a finished one in a temporary directory of Beaver's.
    pub(crate) fn of_own_file(file: &File) -> io::Result<Self> {
        // SAFETY: only this user can write to those places, and Beaver replaces a file there by renaming another.
        Ok(Self(Arc::new(unsafe { Mmap::map(file) }?)))
    }

    pub(crate) fn copy_of(bytes: &[u8]) -> io::Result<Self> {
        Ok(Self(Arc::new(writable_copy(bytes)?.make_read_only()?)))
    }
}

/// The memory of one global of loaded code.
pub(crate) enum Pages {
    Shared(Mapping),
    Own(MmapMut),
}

impl Pages {
    pub(crate) fn of(bytes: &Mapping, is_constant: bool) -> io::Result<Self> {
        if is_constant {
            Ok(Self::Shared(bytes.clone()))
        } else {
            writable_copy(bytes).map(Self::Own)
        }
    }

    pub(crate) fn address(&mut self) -> usize {
        match self {
            Self::Shared(pages) => pages.as_ptr().expose_provenance(),
            Self::Own(pages) => pages.as_mut_ptr().expose_provenance(),
        }
    }
}

fn writable_copy(bytes: &[u8]) -> io::Result<MmapMut> {
    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    Ok(pages)
}

impl std::ops::Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// An empty vector that asks for huge pages. Filling hundreds of megabytes of small ones takes longer than reading does.
pub(crate) fn room_for(length: usize) -> Vec<u8> {
    let mut bytes = Vec::<u8>::with_capacity(length);
    ask_for_huge_pages(bytes.spare_capacity_mut());
    bytes
}

/// So many zeroes, in huge pages too.
pub(crate) fn shared_zeroes(length: usize) -> Arc<[u8]> {
    let mut bytes = Arc::<[u8]>::new_zeroed_slice(length);
    if let Some(room) = Arc::get_mut(&mut bytes) {
        ask_for_huge_pages(room);
    }
    // SAFETY: zero is a valid byte.
    unsafe { bytes.assume_init() }
}

fn ask_for_huge_pages(room: &mut [MaybeUninit<u8>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = room.as_ptr().align_offset(HUGE_PAGE);
    if let Some(rest) = room.get_mut(skipped..).filter(|rest| rest.len() >= HUGE_PAGE) {
        let length = rest.len() - rest.len() % HUGE_PAGE;
        // SAFETY: the range is within the allocation, and the advice changes no contents.
        unsafe { libc::madvise(rest.as_mut_ptr().cast(), length, libc::MADV_HUGEPAGE) };
    }
}
