//! Finds where this process spends its time, by interrupting whichever threads are running.

use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};

static SAMPLES: [AtomicUsize; 1 << 16] = [const { AtomicUsize::new(0) }; 1 << 16];
static COUNT: AtomicUsize = AtomicUsize::new(0);

extern "C" fn note(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the state of the thread that it has interrupted.
    let state = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    let address = state.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    let address = state.pc as usize;
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let address = 0;
    if let Some(sample) = &SAMPLES.get(COUNT.fetch_add(1, Ordering::Relaxed)) {
        sample.store(address, Ordering::Relaxed);
    }
}

/// The address of the instruction at each interruption of `work`.
pub(crate) fn sample(work: impl FnOnce()) -> Vec<usize> {
    let every = |microseconds| {
        let period = libc::timeval { tv_sec: 0, tv_usec: microseconds };
        // SAFETY: the call only sets a timer, whose signal has a handler by now.
        unsafe {
            libc::setitimer(
                libc::ITIMER_PROF,
                &libc::itimerval { it_interval: period, it_value: period },
                std::ptr::null_mut(),
            )
        };
    };
    // SAFETY: a zeroed action is valid, and the handler touches only atomics.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) =
            (note as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        libc::sigaction(libc::SIGPROF, &action, std::ptr::null_mut());
    }
    every(1000);
    work();
    every(0);
    SAMPLES
        .iter()
        .take(COUNT.swap(0, Ordering::Relaxed))
        .map(|sample| sample.load(Ordering::Relaxed))
        .collect()
}

/// The exported function that holds `address`, or else the name of its file.
pub(crate) fn name_at(address: usize) -> Option<String> {
    // SAFETY: the call only fills `found`, whose strings are the loader's own.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(std::ptr::with_exposed_provenance(address), &mut found);
        let name = [found.dli_sname, found.dli_fname].into_iter().find(|name| !name.is_null())?;
        CStr::from_ptr(name).to_string_lossy().rsplit('/').next().map(str::to_owned)
    }
}
