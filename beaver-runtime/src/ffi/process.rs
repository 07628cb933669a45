//! Worker processes, made by `fork` so that they have the caller's closures and registered passes.
//!
//! A child has only the thread that forked, so a lock that another thread held stays locked in it.
//! The allocator takes care of its own locks. For MLIR's and LLVM's, all of Beaver's native work
//! holds a [`Busy`], and a fork waits until there is none.

use super::signals::{CRASHES, openmp_registration, signal_name};
use super::streams;
use crate::support::Unpoisoned;
use std::cell::Cell;
use std::io::{self, Read, Write as _};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

struct Gate {
    busy: usize,
    forks_waiting: usize,
}

static GATE: Mutex<Gate> = Mutex::new(Gate { busy: 0, forks_waiting: 0 });
static CHANGED: Condvar = Condvar::new();

/// A pass that compiles on one of MLIR's threads would wait for itself, so a fork gives up waiting.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

thread_local! {
    static HELD: Cell<usize> = const { Cell::new(0) };
}

fn gate() -> MutexGuard<'static, Gate> {
    GATE.lock().unpoisoned()
}

/// Marks this thread as being inside MLIR or LLVM.
pub(crate) struct Busy(std::marker::PhantomData<*const ()>);

impl Busy {
    pub(crate) fn enter() -> Self {
        let is_outermost = HELD.replace(HELD.get() + 1) == 0;
        let waiting = CHANGED.wait_while(gate(), |gate| is_outermost && gate.forks_waiting > 0);
        waiting.unpoisoned().busy += 1;
        Self(std::marker::PhantomData)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        HELD.set(HELD.get() - 1);
        gate().busy -= 1;
        CHANGED.notify_all();
    }
}

/// A child process, which is killed if it is still running when this is dropped.
pub(crate) struct Worker {
    pid: Option<libc::pid_t>,
    output: UnixStream,
}

impl Worker {
    /// Runs `work` in a child, with a connection to this process.
    pub(crate) fn spawn(work: impl FnOnce(UnixStream)) -> io::Result<Self> {
        const ANSWER_WITHIN: Duration = Duration::from_millis(250);
        // Rust cannot try a lock on standard output, so the child takes it and says that it has.
        let mut work = Some(work);
        let worker = Self::fork(|mut parent| {
            streams::start_afresh();
            let _ = parent.write_all(&[0]);
            if let Some(work) = work.take() {
                work(parent);
            }
        })?;
        if worker.output(Some(Instant::now() + ANSWER_WITHIN)).read_exact(&mut [0]).is_ok() {
            return Ok(worker);
        }
        drop(worker);
        let mut locks = streams::lock_unless_kept();
        Self::fork(|parent| {
            if locks.take().is_some() {
                streams::start_afresh();
            }
            if let Some(work) = work {
                work(parent);
            }
        })
    }

    fn fork(work: impl FnOnce(UnixStream)) -> io::Result<Self> {
        let mut gate = gate();
        gate.forks_waiting += 1;
        let waiting = CHANGED.wait_timeout_while(gate, LONGEST_WAIT, |gate| gate.busy > HELD.get());
        let (mut gate, _) = waiting.unpoisoned();
        gate.forks_waiting -= 1;
        CHANGED.notify_all();
        // The gate stays locked until our copy of its end is closed, so no sibling inherits it.
        let (output, input) = UnixStream::pair()?;
        // SAFETY: no other thread is inside MLIR or LLVM, and the child never returns from here.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                *gate = Gate { busy: HELD.get(), forks_waiting: 0 };
                drop((gate, output));
                // SAFETY: these calls change only this process: it dies of a crash or with its parent,
                // leaves no core file, and exits without the handlers and buffers that it inherited.
                unsafe {
                    for (signal, _) in &CRASHES {
                        libc::signal(*signal, libc::SIG_DFL);
                    }

                    libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                    libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                    let finished = crate::ffi::boundary::catch(|| work(input)).is_ok();
                    libc::_exit(if finished { 0 } else { 101 })
                }
            }
            pid => {
                drop(input);
                Ok(Self { pid: Some(pid), output })
            }
        }
    }

    /// What the child writes. Reading it fails with `TimedOut` at the deadline.
    pub(crate) fn output(&self, deadline: Option<Instant>) -> Output<'_> {
        Output { pipe: &self.output, deadline }
    }

    /// What the child reads.
    pub(crate) fn input(&self) -> impl io::Write {
        &self.output
    }

    /// Waits for the child, and says how it ended.
    pub(crate) fn wait(&mut self) -> String {
        let (Some(pid), mut status) = (self.pid.take(), 0) else { return String::new() };
        // SAFETY: `pid` is our own child, which nobody has waited for.
        while unsafe { libc::waitpid(pid, &mut status, 0) } == -1
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
        let _ = std::fs::remove_file(openmp_registration(pid as u32));
        if libc::WIFSIGNALED(status) {
            signal_name(libc::WTERMSIG(status)).to_owned()
        } else {
            format!("exit status {}", libc::WEXITSTATUS(status))
        }
    }
}

pub(crate) struct Output<'a> {
    pipe: &'a UnixStream,
    pub(crate) deadline: Option<Instant>,
}

impl Read for Output<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let left =
                self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                return Err(io::ErrorKind::TimedOut.into());
            }
            let milliseconds =
                left.map_or(-1, |left| (left.as_millis() + 1).try_into().unwrap_or(i32::MAX));
            let mut descriptor =
                libc::pollfd { fd: self.pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: the list has one entry, which outlives the call.
            if unsafe { libc::poll(&mut descriptor, 1, milliseconds) } > 0 {
                return self.pipe.read(buffer);
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(pid) = self.pid {
            // SAFETY: the child has not been waited for, so its id cannot have been reused.
            unsafe { libc::kill(pid, libc::SIGKILL) };
            self.wait();
        }
    }
}

/// From now on, what this process prints goes to `file`, and its errors go nowhere.
pub(crate) fn redirect_output(file: &std::fs::File) -> io::Result<()> {
    let nowhere = std::fs::OpenOptions::new().write(true).open("/dev/null")?;
    for (from, to) in [(file, libc::STDOUT_FILENO), (&nowhere, libc::STDERR_FILENO)] {
        // SAFETY: both descriptors are open, and the standard ones are only ever used by their numbers.
        if unsafe { libc::dup2(from.as_raw_fd(), to) } == -1 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

/// Writes out what compiled code has printed through C's buffers.
pub(crate) fn flush_c_streams() {
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Has the allocator keep large blocks that are freed, as glibc's does once a process has freed one. A kernel would
/// otherwise fault in each of its buffers anew on every call, and a compile each copy of its pieces.
#[cfg(feature = "cli")]
pub(crate) fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the settings only tune the allocator, and the first two are the bounds to which it would raise them itself.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
    }
    // This block goes back to the top of the heap, whose next megabytes then take a few faults and not thousands.
    drop(std::hint::black_box(super::mapping::room_for(15 << 20)));
}

pub(crate) fn user_id() -> u32 {
    // SAFETY: the call cannot fail and touches no memory.
    unsafe { libc::geteuid() }
}
