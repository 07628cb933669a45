//! Runs work in a worker process, so that its crash or hang becomes an error that names the step.

use crate::cache::{Answer, CacheClient, Request};
use crate::ffi::Worker;
use crate::observe::{Event, Report};
use crate::support::{Digest, Error, ErrorKind, Result, Unpoisoned};
use rmp_serde::decode::Error as DecodeError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// What a worker tells its parent: any number of events and requests, and then its result.
#[derive(Serialize, Deserialize)]
enum Message<T> {
    Event(Event),
    Request(Request),
    Success(T),
    /// Of an error's source, only the text can leave its process.
    Failure {
        error: Error,
        source: Option<String>,
    },
}

/// A worker's end of its connection.
pub(super) struct Pipe<'a> {
    stream: Mutex<BufWriter<UnixStream>>,
    /// The worker's copy of its parent's, whose locks may be held for good.
    cache: &'a dyn CacheClient,
}

/// Cache entries come by the hundred, and each read of the connection is a system call.
const BUFFER: usize = 64 << 10;

fn receive<T: DeserializeOwned>(stream: &UnixStream) -> Option<T> {
    rmp_serde::from_read(BufReader::with_capacity(BUFFER, stream)).ok()
}

/// If the worker has died meanwhile, the next read says so.
pub(super) fn send(worker: &Worker, value: &impl Serialize) {
    let mut input = BufWriter::with_capacity(BUFFER, worker.input());
    let _ = rmp_serde::encode::write(&mut input, value).map(|()| input.flush());
}

impl Pipe<'_> {
    /// Waits for what the parent [`send`]s.
    pub(super) fn order<T: DeserializeOwned>(&self) -> Result<T> {
        let order = receive(self.stream.lock().unpoisoned().get_ref());
        order.ok_or_else(|| Error::new(ErrorKind::Io, "the worker process has got no work"))
    }

    /// No other thread uses the connection until the result is dropped.
    fn write(&self, message: &Message<impl Serialize>) -> MutexGuard<'_, BufWriter<UnixStream>> {
        let mut pipe = self.stream.lock().unpoisoned();
        // If the parent is gone, so is this process in a moment.
        let _ = rmp_serde::encode::write(&mut *pipe, message).map(|()| pipe.flush());
        pipe
    }
}

impl CacheClient for Pipe<'_> {
    fn ask(&self, request: Request) -> Answer {
        let pipe = self.write(&Message::<()>::Request(request));
        receive(pipe.get_ref()).unwrap_or_default()
    }

    fn deposit(&self, digest: Digest, bytes: &[u8]) -> bool {
        self.cache.deposit(digest, bytes)
    }
}

impl Report for Pipe<'_> {
    fn send(&self, event: Event) {
        drop(self.write(&Message::<()>::Event(event)));
    }
}

/// Runs `work` in a child process. Its events go to `report` as they happen.
pub(crate) fn in_worker<T: Serialize + DeserializeOwned>(
    report: &dyn Report,
    timeout: Option<Duration>,
    work: impl FnOnce(&dyn Report) -> Result<T>,
) -> Result<T> {
    let mut worker = start(&(), |pipe| work(pipe))?;
    attend(&mut worker, report, &(), timeout)
}

pub(super) fn start<T: Serialize>(
    cache: &dyn CacheClient,
    work: impl FnOnce(&Pipe<'_>) -> Result<T>,
) -> Result<Worker> {
    Worker::spawn(|pipe| {
        let pipe = Pipe { stream: Mutex::new(BufWriter::new(pipe)), cache };
        let outcome = work(&pipe);
        crate::ffi::streams::flush_in_worker();
        drop(pipe.write(&match outcome {
            Ok(reply) => Message::Success(reply),
            Err(error) => {
                let source = std::error::Error::source(&error).map(ToString::to_string);
                Message::Failure { error, source }
            }
        }));
    })
    .map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot start a worker process: {cause}"))
            .with_help("free some memory or processes")
            .caused_by(cause)
    })
}

/// Passes on the worker's events and answers its requests, until it has a result.
pub(super) fn attend<T: DeserializeOwned>(
    worker: &mut Worker,
    report: &dyn Report,
    cache: &dyn CacheClient,
    timeout: Option<Duration>,
) -> Result<T> {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut output = BufReader::with_capacity(BUFFER, worker.output(deadline));
    let mut open = Vec::new();
    let silence = loop {
        match rmp_serde::from_read(&mut output) {
            Ok(Message::Success(reply)) => return Ok(reply),
            Ok(Message::Failure { error, source }) => {
                return Err(source.into_iter().fold(error, Error::caused_by));
            }
            Ok(Message::Request(request)) => send(worker, &cache.ask(request)),
            Ok(Message::Event(event)) => {
                match &event {
                    Event::Begin { name, step, .. } => {
                        open.push((name.clone(), step.clone(), Instant::now()))
                    }
                    Event::End(_) => drop(open.pop()),
                    _ => {}
                }
                report.send(event);
            }
            Err(DecodeError::InvalidMarkerRead(cause) | DecodeError::InvalidDataRead(cause)) => {
                break Ok(cause.kind());
            }
            Err(damage) => break Err(damage),
        }
    };
    drop(output);
    for (_, _, start) in open.iter().rev() {
        report.send(Event::End(start.elapsed()));
    }
    let (doing, step) = match open.pop() {
        Some((name, step, _)) => (format!("`{name}`"), step),
        None => ("the worker process".to_owned(), None),
    };
    let mut error = match (silence, timeout) {
        (Err(damage), _) => Error::new(ErrorKind::Crash, format!("the reply of {doing} is damaged: {damage}")).caused_by(damage),
        (Ok(io::ErrorKind::TimedOut), Some(timeout)) => Error::new(ErrorKind::Timeout, format!("time ran out after {timeout:?}, in {doing}"))
            .with_help("raise the timeout (`--timeout`), or check the step for a rewrite that never ends"),
        _ => Error::new(ErrorKind::Crash, format!("{doing} crashed with {}", worker.wait()))
            .with_help("MLIR and LLVM crash on some input that they should refuse; check what this step is given"),
    };
    error.0.step = step;
    Err(error)
}
