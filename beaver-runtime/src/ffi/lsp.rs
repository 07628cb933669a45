//! MLIR's language server.

use super::boundary::{catch, string_ref};
use super::handles::Ctx;
use melior::dialect::DialectRegistry;
use mlir_sys::{MlirContext, MlirDialectRegistry, MlirStringRef};
use std::ffi::{c_int, c_void};
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

type Load<'l> = &'l dyn Fn(Ctx<'_>, usize);

unsafe extern "C" {
    fn beaverServeLanguage(
        registry: MlirDialectRegistry,
        count: usize,
        names: *const MlirStringRef,
        load: unsafe extern "C" fn(*const c_void, MlirContext, usize),
        data: *const c_void,
        output: c_int,
    ) -> bool;
}

/// Makes the standard stream `stream` lead to `new`, and returns where it led before.
fn redirect(stream: impl AsFd, new: impl AsFd) -> io::Result<OwnedFd> {
    let old = stream.as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open, and a standard stream has no owner that could close it.
    if unsafe { libc::dup2(new.as_fd().as_raw_fd(), stream.as_fd().as_raw_fd()) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(old)
}

/// Hands standard input over to the server, and sends what callbacks print to standard error. It returns the client's input
/// and output.
pub(crate) fn take_streams(requests: PipeReader) -> io::Result<[OwnedFd; 2]> {
    Ok([redirect(io::stdin(), requests)?, redirect(io::stdout(), io::stderr())?])
}

/// Serves standard input until it ends, and returns whether the client asked for that. `load` adds one of `dialects`, by its
/// position, to a context that needs it.
pub(crate) fn serve(
    registry: &DialectRegistry,
    dialects: &[&str],
    load: Load<'_>,
    replies: PipeWriter,
) -> bool {
    unsafe extern "C" fn forward(data: *const c_void, context: MlirContext, dialect: usize) {
        // SAFETY: the data is the closure below, and the context is live.
        let load = unsafe { *data.cast::<Load<'_>>() };
        _ = catch(|| load(Ctx::new(context), dialect));
    }
    let names = Vec::from_iter(dialects.iter().copied().map(string_ref));
    // SAFETY: the names, the closure and the pipe outlive the call, and the server destroys its contexts before it returns.
    unsafe {
        beaverServeLanguage(
            registry.to_raw(),
            names.len(),
            names.as_ptr(),
            forward,
            (&raw const load).cast(),
            replies.as_raw_fd(),
        )
    }
}
