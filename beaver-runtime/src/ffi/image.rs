//! Which program or library holds a piece of code.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The loaded image around an address.
pub(crate) struct Image {
    pub(crate) path: PathBuf,
    /// The linker's digest of the image, if it wrote one.
    pub(crate) build_id: Option<Vec<u8>>,
    /// The address, less where the image was loaded.
    pub(crate) offset: usize,
}

pub(crate) fn image_of(address: usize) -> Option<Image> {
    struct Search {
        address: usize,
        found: Option<Image>,
    }
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a live entry with its headers and name, and `search` is ours.
        let (info, search, headers, name) = unsafe {
            let info = &*info;
            (
                info,
                &mut *search.cast::<Search>(),
                std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                CStr::from_ptr(info.dlpi_name),
            )
        };
        let base = info.dlpi_addr as usize;
        let segments = |kind| {
            let of_kind = headers.iter().filter(move |header| header.p_type == kind);
            of_kind.map(|header| {
                (base + header.p_vaddr as usize, header.p_memsz as usize, header.p_align as usize)
            })
        };
        if !segments(libc::PT_LOAD)
            .any(|(start, size, _)| (start..start + size).contains(&search.address))
        {
            return 0;
        }
        let notes = |(start, size, align)| {
            // SAFETY: a note segment is mapped for as long as its image is.
            find_build_id(unsafe { std::slice::from_raw_parts(start as *const u8, size) }, align)
        };
        let path = if name.is_empty() {
            "/proc/self/exe".into()
        } else {
            OsStr::from_bytes(name.to_bytes()).into()
        };
        search.found = Some(Image {
            path,
            build_id: segments(libc::PT_NOTE).find_map(notes),
            offset: search.address - base,
        });
        1
    }
    let mut search = Search { address, found: None };
    // SAFETY: `visit` expects exactly this `Search`, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.found
}

fn find_build_id(mut notes: &[u8], align: usize) -> Option<Vec<u8>> {
    const GNU_BUILD_ID: usize = 3;
    loop {
        let word = |index: usize| {
            Some(u32::from_ne_bytes(*notes.get(4 * index..)?.first_chunk()?) as usize)
        };
        let (name_size, size, kind) = (word(0)?, word(1)?, word(2)?);
        let start = (12 + name_size).next_multiple_of(align.max(4));
        if kind == GNU_BUILD_ID && notes.get(12..12 + name_size)? == b"GNU\0" {
            return notes.get(start..start + size).map(<[u8]>::to_vec);
        }
        notes = notes.get((start + size).next_multiple_of(align.max(4))..)?;
    }
}
