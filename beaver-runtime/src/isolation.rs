//! Runs work in a worker process, so that its crash or hang becomes an error that names the step.

use crate::error::{Error, ErrorKind, Result};
use crate::native::process::Worker;
use crate::sections::to_json;
use crate::telemetry::{Event, Frame, Pipe, Report};
use std::io;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// `work`'s events go to `report` as they happen.
pub(crate) fn in_worker(
    report: &dyn Report,
    timeout: Option<Duration>,
    work: impl FnOnce(&dyn Report) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let mut worker = Worker::spawn(|pipe| {
        let pipe = Pipe(Mutex::new(pipe));
        match work(&pipe) {
            Ok(reply) => pipe.write(Frame::Success, &reply),
            Err(error) => pipe.write(Frame::Failure, &to_json(&error)),
        }
    })
    .map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot start a worker process: {cause}"))
            .with_help("free some memory or processes")
    })?;
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut open = Vec::new();
    let cause = loop {
        match read_frame(&mut worker, deadline) {
            Ok((frame, reply)) if frame == Frame::Success as u8 => {
                return Ok(reply);
            }
            Ok((frame, reply)) if frame == Frame::Failure as u8 => {
                match serde_json::from_slice(&reply) {
                    Ok(error) => return Err(error),
                    Err(cause) => break io::Error::other(cause),
                }
            }
            Ok((_, event)) => {
                let Ok(event) = serde_json::from_slice(&event) else { continue };
                match &event {
                    Event::Begin { name, step, .. } => {
                        open.push((name.clone(), step.clone(), Instant::now()))
                    }
                    Event::End(_) => drop(open.pop()),
                    _ => {}
                }
                report.send(event);
            }
            Err(cause) => break cause,
        }
    };
    open.iter().rev().for_each(|(_, _, start)| report.send(Event::End(start.elapsed())));
    let (doing, step) = match open.pop() {
        Some((name, step, _)) => (format!("`{name}`"), step),
        None => ("the worker process".to_owned(), None),
    };
    let mut error = match timeout.filter(|_| cause.kind() == io::ErrorKind::TimedOut) {
        Some(timeout) => Error::new(ErrorKind::Timeout, format!("time ran out after {timeout:?}, in {doing}"))
            .with_help("raise the timeout (`--timeout`), or check the step for a rewrite that never ends"),
        None => Error::new(ErrorKind::Crash, format!("{doing} crashed with {}", worker.wait()))
            .with_help("MLIR and LLVM crash on some input that they should refuse; check what this step is given"),
    };
    error.0.step = step;
    Err(error)
}

fn read_frame(worker: &mut Worker, deadline: Option<Instant>) -> io::Result<(u8, Vec<u8>)> {
    let mut header = [0; 9];
    worker.read(&mut header, deadline)?;
    let [frame, length @ ..] = header;
    let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
    worker.read(&mut bytes, deadline)?;
    Ok((frame, bytes))
}
