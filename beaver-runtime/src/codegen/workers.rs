//! Compiles units on all cores.

use super::bitcode::Bitcode;
use super::translate::{Translator, rehearse};
use super::units::{Setting, Work};
use crate::compile::context_for;
use crate::ffi::{catch, native_stack_size, survive_fatal_errors};
use crate::observe::{Event, Report};
use crate::support::{Error, ErrorKind, Result, Unpoisoned};
use beaver_plan::__internal::parts;
use serde_bytes::ByteBuf;
use std::sync::{Arc, Mutex, OnceLock, mpsc};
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

struct Job {
    work: Work,
    runtime: Option<Bitcode>,
    /// The units that no thread has taken, of which the last is next.
    queue: Arc<Mutex<Vec<usize>>>,
}

/// The threads for one job, which may start before that is known.
pub(super) struct Crew {
    shared: Arc<(Setting, OnceLock<Job>)>,
    sender: mpsc::Sender<Message>,
    receiver: mpsc::Receiver<Message>,
    threads: usize,
}

impl Crew {
    pub(super) fn new(setting: Setting) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { shared: Arc::new((setting, OnceLock::new())), sender, receiver, threads: 0 }
    }

    /// With one thread, which gets LLVM ready. It waits for good unless it gets a job, so this is for a worker process.
    pub(super) fn rehearsing(setting: Setting) -> Self {
        let mut crew = Self::new(setting);
        // The job tries again, and reports a failure.
        let _ = crew.add_thread(true);
        crew
    }

    fn add_thread(&mut self, rehearses: bool) -> std::io::Result<()> {
        let (shared, sender, thread) = (self.shared.clone(), self.sender.clone(), self.threads);
        // Not scoped, since a thread that meets a fatal error of LLVM's never ends.
        std::thread::Builder::new()
            .name("beaver-codegen".to_owned())
            .stack_size(native_stack_size(&shared.0.limits))
            .spawn(move || {
                let outcome = catch(|| serve(&shared.0, &shared.1, rehearses, thread, &sender));
                let panicked = |message| Err((0, Error::new(ErrorKind::Panic, message)));
                let _ = sender.send(Message::Stopped(outcome.unwrap_or_else(panicked).err()));
            })?;
        self.threads += 1;
        Ok(())
    }

    /// Returns each unit's object, in order.
    pub(super) fn compile(
        mut self,
        work: Work,
        threads: usize,
        report: &dyn Report,
    ) -> Result<Vec<ByteBuf>> {
        let shared = self.shared.clone();
        let (setting, job) = &*shared;
        let total = work.units.len();
        let runtime = Bitcode::prepare(&setting.linked, &setting.target)?;
        setting.target.check_passes()?;
        // The largest go first, so that no thread is left alone with one at the end.
        let mut order: Vec<_> = (0..total).collect();
        order.sort_by_key(|&unit| work.units[unit].weight(&work.summary));
        let Job { work, .. } =
            job.get_or_init(|| Job { work, runtime, queue: Arc::new(Mutex::new(order)) });
        while self.threads < threads.min(total) {
            match self.add_thread(false) {
                Ok(()) => {}
                Err(cause) if self.threads == 0 => {
                    return Err(Error::new(
                        ErrorKind::Io,
                        format!("cannot start a thread: {cause}"),
                    )
                    .caused_by(cause));
                }
                Err(_) => break,
            }
        }
        let Self { receiver, threads: mut running, .. } = self;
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
}

fn serve(
    setting: &Setting,
    job: &OnceLock<Job>,
    rehearses: bool,
    thread: usize,
    sender: &mpsc::Sender<Message>,
) -> Result<(), (usize, Error)> {
    let context = context_for(parts(&setting.plan), None, &setting.limits, true)
        .map_err(|error| (0, error))?;
    let machine = setting.target.machine().map_err(|error| (0, error))?;
    if rehearses {
        rehearse(&context, &machine);
    }
    let Job { work, runtime, queue } = job.wait();
    let translator = Translator::new(&context, machine, setting, work, runtime.as_ref())
        .map_err(|error| (0, error))?;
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
    if rehearses {
        // The process is about to exit, and its parent is waiting.
        drop(translator);
        std::mem::forget(context);
    }
    Ok(())
}
