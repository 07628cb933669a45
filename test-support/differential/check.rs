//! Runs one program at `-O0` and `-O2`, cold and from the cache, in a process of its own.

use crate::heap;
use beaver_runtime::{Plan, Runtime};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::Path;
use std::time::Duration;

const COMPILE_SECONDS: u32 = 120;
const RUN_SECONDS: u32 = 5;

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum Fault {
    #[error("is refused:\n{0}")]
    Refused(String),
    #[error("returns {found} instead of {expected} at -O{level}")]
    Wrong { found: i32, expected: i32, level: u8 },
    #[error("{0}")]
    Memory(String),
    #[error("is compiled again, though the cache should have it")]
    NotCached,
    #[error("hangs")]
    Hangs,
    #[error("crashes, with wait status {0}")]
    Crashes(i32),
}

impl Fault {
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

pub(crate) fn check(plan: &Plan, source: &str, expected: i32) -> Result<(), Fault> {
    let cache = tempfile::tempdir().expect("there is a temporary directory");
    let (mut reader, writer) = std::io::pipe().expect("a pipe can be made");
    // SAFETY: this program has one thread, and only its children start any.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "cannot fork: {}", std::io::Error::last_os_error());
    if child == 0 {
        let verdict = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            run_every_way(plan, source, expected, cache.path())
        }));
        let is_written =
            verdict.is_ok_and(|verdict| serde_json::to_writer(writer, &verdict).is_ok());
        // SAFETY: the child must not run the parent's destructors, nor print what a program left in C's buffers.
        unsafe { libc::_exit(i32::from(!is_written)) };
    }
    drop(writer);
    let mut reply = Vec::new();
    let mut status = 0;
    let _ = reader.read_to_end(&mut reply);
    // SAFETY: the process is our own child.
    unsafe { libc::waitpid(child, &mut status, 0) };
    serde_json::from_slice(&reply).unwrap_or(Err(match libc::WTERMSIG(status) {
        libc::SIGALRM => Fault::Hangs,
        _ => Fault::Crashes(status),
    }))
}

/// The process ends if it is still running after this long.
fn allow(seconds: u32) {
    // SAFETY: the call only sets a timer.
    unsafe { libc::alarm(seconds) };
}

fn run_every_way(plan: &Plan, source: &str, expected: i32, cache: &Path) -> Result<(), Fault> {
    let refused = |error: beaver_runtime::Error| Fault::Refused(error.to_string());
    for is_cached in [false, true] {
        // A new runtime has nothing in memory, so the second reads what the first wrote to disk.
        let runtime = Runtime::builder().cache_dir(cache).threads(1).build().map_err(refused)?;
        allow(COMPILE_SECONDS);
        let artifact = runtime.compile(plan, source).map_err(refused)?;
        for level in [0, 2] {
            allow(COMPILE_SECONDS);
            let jit = runtime
                .jit_with(&artifact.with_opt_level(level), &heap::options())
                .map_err(refused)?;
            if is_cached && !(artifact.cache_status().is_hit() && jit.report().compiled.is_empty())
            {
                return Err(Fault::NotCached);
            }
            let main = jit.function::<fn() -> i32>("main").map_err(refused)?;
            allow(RUN_SECONDS);
            // SAFETY: whatever the code does, it does to this process, which is here to be lost.
            let found = unsafe { main.call(()) };
            if found != expected {
                return Err(Fault::Wrong { found, expected, level });
            }
            // Unloading frees the buffers that a fast plan keeps. But a task may still be freeing its frame, so then the
            // code stays loaded and gets some time.
            let patience = if source.contains("async.") {
                std::mem::forget(jit);
                100
            } else {
                drop((main, jit));
                0
            };
            for _ in (0..patience).take_while(|_| heap::complaint().is_some()) {
                std::thread::sleep(Duration::from_millis(10));
            }
            heap::complaint().map_or(Ok(()), |complaint| {
                Err(Fault::Memory(format!("{complaint} at -O{level}")))
            })?;
        }
    }
    Ok(())
}
