//! Compiles units on all cores.

use super::bitcode::Bitcode;
use super::translate::Translator;
use super::units::Work;
use crate::compile::context_for;
use crate::ffi::{catch, native_stack_size, survive_fatal_errors};
use crate::observe::{Event, Report};
use crate::support::{Error, ErrorKind, Result, Unpoisoned};
use beaver_plan::__internal::parts;
use serde_bytes::ByteBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

enum Message {
    Compiled {
        unit: usize,
        thread: usize,
        duration: Duration,
        object: Vec<u8>,
    },
    /// A thread's last message, with the unit that it failed on.
    Stopped(Option<(usize, Error)>),
}

/// Returns each unit's object, in order.
pub(super) fn compile_all(work: Work, threads: usize, report: &dyn Report) -> Result<Vec<ByteBuf>> {
    let total = work.units.len();
    let runtime = Arc::new(Bitcode::prepare(&work.linked, &work.target)?);
    work.target.check_passes()?;
    // The largest go first, so that no thread is left alone with one at the end.
    let mut order: Vec<_> = (0..total).collect();
    order.sort_by_key(|&unit| work.units[unit].weight(&work.summary));
    let work = Arc::new(work);
    let queue = Arc::new(Mutex::new(order));
    let (sender, receiver) = mpsc::channel();
    let mut running = 0;
    for thread in 0..threads.min(total) {
        let work = work.clone();
        let runtime = runtime.clone();
        let queue = queue.clone();
        let sender = sender.clone();
        // Not scoped, since a thread that meets a fatal error of LLVM's never ends.
        let spawned = std::thread::Builder::new()
            .name("beaver-codegen".to_owned())
            .stack_size(native_stack_size(&work.artifact.limits))
            .spawn(move || {
                let outcome =
                    catch(|| serve(&work, Option::as_ref(&runtime), &queue, thread, &sender));
                let _ = sender.send(Message::Stopped(
                    outcome
                        .unwrap_or_else(|message| Err((0, Error::new(ErrorKind::Panic, message))))
                        .err(),
                ));
            });
        match spawned {
            Ok(_) => running += 1,
            Err(cause) if running == 0 => {
                return Err(Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}"))
                    .caused_by(cause));
            }
            Err(_) => break,
        }
    }
    let mut objects = vec![ByteBuf::new(); total];
    let mut failures = Vec::new();
    while running > 0
        && let Ok(message) = receiver.recv()
    {
        match message {
            Message::Compiled { unit, thread, duration, object } => {
                report.send(Event::Unit {
                    name: work.units[unit].name(&work.summary),
                    thread,
                    duration,
                    total,
                });
                objects[unit] = object.into();
            }
            Message::Stopped(failure) => {
                running -= 1;
                failures.extend(failure);
            }
        }
    }
    // Units are taken in order, so the first to fail is the same whatever the timing.
    let first = failures
        .into_iter()
        .max_by_key(|(unit, _)| (work.units[*unit].weight(&work.summary), *unit));
    first.map_or(Ok(objects), |(_, error)| Err(error))
}

fn serve(
    work: &Work,
    runtime: Option<&Bitcode>,
    queue: &Arc<Mutex<Vec<usize>>>,
    thread: usize,
    sender: &mpsc::Sender<Message>,
) -> Result<(), (usize, Error)> {
    let context = context_for(parts(&work.artifact.plan), None, &work.artifact.limits, true)
        .map_err(|error| (0, error))?;
    let translator = Translator::new(&context, work, runtime).map_err(|error| (0, error))?;
    let next = || queue.lock().unpoisoned().pop();
    while let Some(unit) = next() {
        let name = work.units[unit].name(&work.summary);
        let start = Instant::now();
        let (on_fatal, abandoned) = (sender.clone(), queue.clone());
        survive_fatal_errors(move |reason| {
            abandoned.lock().unpoisoned().clear();
            let error = Error::new(
                ErrorKind::Codegen,
                format!("LLVM cannot compile `{name}`: {}", reason.trim()),
            )
            .with_help(
                "check that the target's CPU and features have the instructions that it uses",
            );
            let _ = on_fatal.send(Message::Stopped(Some((unit, error))));
        });
        let object = translator.compile(&work.units[unit]).map_err(|error| {
            queue.lock().unpoisoned().clear();
            (unit, error)
        })?;
        let _ = sender.send(Message::Compiled { unit, thread, duration: start.elapsed(), object });
    }
    Ok(())
}
