//! Standard output and standard error across a fork, which copies their locks and their buffers.

use std::io::{StderrLock, StdoutLock, Write, stderr, stdout};
use std::os::fd::{AsFd, AsRawFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

unsafe extern "C" {
    #[link_name = "stdout"]
    static C_OUTPUT: *mut libc::FILE;
}

/// Whether this is a worker whose streams are known not to be locked.
static IS_USABLE: AtomicBool = AtomicBool::new(false);

/// In a new worker, drops the output that its parent has yet to write. It never returns if a lock came along held.
pub(super) fn start_afresh() {
    let (mut output, _errors) = (stdout().lock(), stderr().lock());
    if let Ok((real, nowhere)) = output
        .as_fd()
        .try_clone_to_owned()
        .and_then(|real| Ok((real, std::fs::File::create("/dev/null")?)))
    {
        // SAFETY: the descriptors are open, and this process has no other thread that could use them.
        unsafe {
            libc::dup2(nowhere.as_raw_fd(), libc::STDOUT_FILENO);
            let _ = output.flush();
            libc::fflush(C_OUTPUT);
            libc::dup2(real.as_raw_fd(), libc::STDOUT_FILENO);
        }
    }
    IS_USABLE.store(true, Ordering::Relaxed);
}

/// In a worker that is done, writes a last line that has no end.
pub(crate) fn flush_in_worker() {
    if IS_USABLE.load(Ordering::Relaxed) {
        let _ = stdout().flush();
        // SAFETY: C's standard output is always a stream.
        unsafe { libc::fflush(C_OUTPUT) };
    }
}

/// Takes both locks, unless another thread seems to keep one for good. That thread may be waiting for this one.
pub(super) fn lock_unless_kept() -> Option<(StdoutLock<'static>, StderrLock<'static>)> {
    const PATIENCE: Duration = Duration::from_secs(10);
    static IS_KEPT: AtomicBool = AtomicBool::new(false);
    if IS_KEPT.load(Ordering::Relaxed) {
        return None;
    }
    let (sender, receiver) = std::sync::mpsc::sync_channel(0);
    let probe = move || {
        drop(stdout().lock());
        drop(stderr().lock());
        let _ = sender.send(());
        IS_KEPT.store(false, Ordering::Relaxed);
    };
    std::thread::Builder::new().spawn(probe).ok()?;
    let is_free = receiver.recv_timeout(PATIENCE).is_ok();
    IS_KEPT.store(!is_free, Ordering::Relaxed);
    is_free.then(|| (stdout().lock(), stderr().lock()))
}
