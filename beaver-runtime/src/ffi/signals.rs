//! What this process does about crashes, closed pipes and Ctrl-C.

use crate::support::Unpoisoned;
use libc::c_int;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering};

pub(super) const CRASHES: [(c_int, &str); 7] = [
    (libc::SIGSEGV, "a segmentation fault"),
    (libc::SIGABRT, "an abort"),
    (libc::SIGILL, "an illegal instruction"),
    (libc::SIGFPE, "an arithmetic fault"),
    (libc::SIGBUS, "a bus error"),
    (libc::SIGTRAP, "a trap"),
    (libc::SIGKILL, "a kill, perhaps for lack of memory"),
];

pub(super) fn signal_name(signal: c_int) -> &'static str {
    CRASHES.iter().find(|(known, _)| *known == signal).map_or("a signal", |(_, name)| name)
}

/// The file that LLVM's OpenMP runtime makes in a process. It removes it only if that ends by `exit`.
pub(super) fn openmp_registration(process: u32) -> String {
    // SAFETY: the call cannot fail and touches no memory.
    format!("/dev/shm/__KMP_REGISTERED_LIB_{process}_{}", unsafe { libc::getuid() })
}

/// A closed pipe does not interrupt the handler. `handler` is a function's address, `SIG_DFL` or `SIG_IGN`.
fn handle(signal: c_int, handler: usize, flags: c_int) {
    // SAFETY: a zeroed action is valid, and each handler in this file takes the signal's number.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler, flags);
        libc::sigaddset(&mut action.sa_mask, libc::SIGPIPE);
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

fn handler_of(signal: c_int) -> usize {
    // SAFETY: a zeroed action is valid, and nothing changes.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

/// From now on a crash prints what it was and exits with 1. While the result lives, the process ends quietly when
/// nobody reads its standard output any more.
pub(crate) fn name_crashes() -> impl Drop {
    static LEFT_BEHIND: std::sync::OnceLock<std::ffi::CString> = std::sync::OnceLock::new();
    LEFT_BEHIND.get_or_init(|| {
        std::ffi::CString::new(openmp_registration(std::process::id())).unwrap_or_default()
    });
    fn exit(status: c_int) -> ! {
        // SAFETY: both calls are safe in a handler, and the path ends in a NUL.
        unsafe {
            if let Some(path) = LEFT_BEHIND.get() {
                libc::unlink(path.as_ptr());
            }
            libc::_exit(status)
        }
    }
    extern "C" fn report(signal: c_int) {
        // SAFETY: `write` and `_exit` are safe in a handler. Flushing is not, but the process is
        // lost anyway, and what the program printed last is the best clue to its crash.
        unsafe {
            libc::alarm(2);
            libc::fflush(std::ptr::null_mut());
            for part in ["error: the compiled program crashed with ", signal_name(signal), "\n"] {
                libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len());
            }
            exit(1);
        }
    }
    extern "C" fn end_if_unread(_: c_int) {
        let mut output = libc::pollfd { fd: libc::STDOUT_FILENO, events: 0, revents: 0 };
        // SAFETY: both calls are safe in a handler, and the list has one entry.
        unsafe {
            if libc::poll(&mut output, 1, 0) > 0 {
                exit(0);
            }
        }
    }
    struct Running;
    impl Drop for Running {
        // Reporting an error to a closed pipe must not turn it into a success.
        fn drop(&mut self) {
            handle(libc::SIGPIPE, libc::SIG_IGN, 0);
        }
    }
    // The handler uses the spare stack that Rust gives each thread, so that it also works after an overflow.
    for (signal, _) in &CRASHES {
        handle(*signal, report as *const () as usize, libc::SA_ONSTACK);
    }
    handle(libc::SIGPIPE, end_if_unread as *const () as usize, libc::SA_ONSTACK);
    Running
}

const INTERRUPTS: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
static HOLDERS: Mutex<usize> = Mutex::new(0);
static PENDING: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: c_int) {
    PENDING.store(signal, Ordering::Relaxed);
}

/// While one lives, a first Ctrl-C waits to end the process, so that temporary files that are made after it are
/// removed. A program that has its own handler is left alone.
pub(crate) struct Uninterrupted(());

impl Uninterrupted {
    pub(crate) fn begin() -> Self {
        let mut holders = HOLDERS.lock().unpoisoned();
        *holders += 1;
        for signal in INTERRUPTS.into_iter().filter(|signal| handler_of(*signal) == libc::SIG_DFL) {
            handle(signal, note as *const () as usize, libc::SA_RESETHAND | libc::SA_RESTART);
        }
        Self(())
    }
}

impl Drop for Uninterrupted {
    fn drop(&mut self) {
        let mut holders = HOLDERS.lock().unpoisoned();
        *holders -= 1;
        if *holders > 0 {
            return;
        }
        for signal in INTERRUPTS
            .into_iter()
            .filter(|signal| handler_of(*signal) == note as *const () as usize)
        {
            handle(signal, libc::SIG_DFL, 0);
        }
        let pending = PENDING.swap(0, Ordering::Relaxed);
        if pending != 0 {
            // SAFETY: it only ends the process, as the signal would have.
            unsafe { libc::raise(pending) };
        }
    }
}
