//! The system's loader: shared libraries, and the handlers that run when code is unloaded.

use super::llvm_strings::c_string;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

unsafe extern "C" {
    fn __cxa_atexit(handler: extern "C" fn(), argument: *mut c_void, owner: *const u8) -> c_int;
    fn __cxa_finalize(owner: *const u8);
}

/// A library that stays loaded for good, since its threads or its buffers may outlive any code.
pub(crate) struct SharedLibrary {
    library: ManuallyDrop<Library>,
    handle: usize,
}

impl SharedLibrary {
    fn of(library: Library) -> Self {
        let handle = library.into_raw();
        // SAFETY: the handle has just come from a library.
        let library = ManuallyDrop::new(unsafe { Library::from_raw(handle) });
        Self { library, handle: handle.expose_provenance() }
    }

    fn with_flags(path: &Path, flags: c_int) -> Result<Self, String> {
        // SAFETY: opening runs the library's initialisers, which naming it asks for, as linking it would.
        let library = unsafe { Library::open(Some(path), flags) };
        let reason = |error: libloading::Error| {
            std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
        };
        library.map(Self::of).map_err(reason)
    }

    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        Self::with_flags(path, RTLD_NOW | RTLD_LOCAL)
    }

    /// Lets every other library use it, and looks for each function that it needs only at the first call.
    pub(crate) fn open_for_all(path: &Path) -> Result<Self, String> {
        Self::with_flags(path, RTLD_LAZY | RTLD_GLOBAL)
    }

    /// The program and the libraries that it was linked with.
    pub(crate) fn process() -> Self {
        Self::of(Library::this())
    }

    /// The symbol may be that of a library which this one depends on.
    pub(crate) fn address(&self, name: &str) -> Option<usize> {
        // SAFETY: the symbol is only read as an address.
        let symbol = unsafe { self.library.get::<*mut c_void>(c_string(name).ok()?.as_c_str()) };
        symbol
            .ok()
            .map(|symbol| symbol.into_raw().expose_provenance())
            .filter(|address| *address != 0)
    }

    /// The symbol, if this very library defines it.
    pub(crate) fn own_address(&self, name: &str) -> Option<usize> {
        const RTLD_DL_LINKMAP: c_int = 2;
        let address = self.address(name)?;
        let mut own = null_mut::<c_void>();
        let mut holder = null_mut();
        // SAFETY: the handle is open, and each call writes only to what it is given.
        unsafe {
            libc::dlinfo(
                std::ptr::with_exposed_provenance_mut(self.handle),
                libc::RTLD_DI_LINKMAP,
                (&raw mut own).cast(),
            );
            libc::dladdr1(
                std::ptr::with_exposed_provenance(address),
                &mut std::mem::zeroed(),
                &mut holder,
                RTLD_DL_LINKMAP,
            );
        }
        (own == holder).then_some(address)
    }
}

/// A library that is unloaded when this is dropped.
pub(crate) struct OwnLibrary {
    pub(crate) library: SharedLibrary,
    path: PathBuf,
    /// The loader knows a library by its path, so no other file may get this one's number while it is loaded.
    file: ManuallyDrop<File>,
}

impl OwnLibrary {
    /// Without `kept_at` it is in no folder, and so leaves nothing behind.
    pub(crate) fn load(bytes: &[u8], kept_at: Option<PathBuf>) -> Result<Self, String> {
        // SAFETY: the name is a C string, and a descriptor that the call returns is ours alone.
        let in_memory =
            || match unsafe { libc::memfd_create(c"beaver".as_ptr(), libc::MFD_CLOEXEC) } {
                -1 => Err(std::io::Error::last_os_error()),
                // SAFETY: as above.
                descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
            };
        let file = kept_at.as_ref().map_or_else(in_memory, File::create_new);
        let file = file
            .and_then(|mut file| file.write_all(bytes).map(|()| file))
            .map_err(|cause| cause.to_string())?;
        // A debugger opens this path too, so it cannot go through `self`.
        let path = kept_at.unwrap_or_else(|| {
            format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
        });
        let library = SharedLibrary::open(&path)
            .map_err(|cause| cause.replace(&format!("{}: ", path.display()), ""))?;
        Ok(Self { library, path, file: ManuallyDrop::new(file) })
    }
}

impl Drop for OwnLibrary {
    fn drop(&mut self) {
        // SAFETY: neither field is used again, and every function handle holds an `Arc` of this.
        unsafe {
            ManuallyDrop::drop(&mut self.library.library);
            if SharedLibrary::with_flags(&self.path, RTLD_LAZY | libc::RTLD_NOLOAD).is_err() {
                ManuallyDrop::drop(&mut self.file);
            }
        }
    }
}

/// Stands for one loaded module in C's list of exit handlers. Those run when it is dropped, or else as the process exits.
pub(crate) struct ExitHandlers(Box<u8>);

impl ExitHandlers {
    pub(crate) fn new() -> Self {
        Self(Box::new(0))
    }

    /// What compiled code passes to `__cxa_atexit`.
    pub(crate) fn owner(&self) -> usize {
        std::ptr::from_ref(&*self.0).addr()
    }

    /// # Safety
    ///
    /// `handler` must stay loaded until this is dropped.
    pub(crate) unsafe fn add(&self, handler: extern "C" fn()) {
        // SAFETY: the caller vouches for the handler, which ignores the argument that it is passed.
        unsafe { __cxa_atexit(handler, null_mut(), &*self.0) };
    }

    /// Runs those that have not yet run, the latest first.
    pub(crate) fn run(&self) {
        // SAFETY: the owner is never null, which would stand for every handler of the process.
        unsafe { __cxa_finalize(&*self.0) };
    }
}

impl Drop for ExitHandlers {
    fn drop(&mut self) {
        self.run();
    }
}
