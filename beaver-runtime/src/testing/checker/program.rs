//! A checkpoint's machine code, whose functions are called in a worker process so that a crash or a hang is an outcome.

use super::checkpoints::Checkpoint;
use super::host::{self, Breach, Choices};
use crate::artifact::{Artifact, Signatures};
use crate::codegen::{Image, Purpose};
use crate::ffi::{Worker, flush_c_streams, redirect_output};
use crate::jit::{Array, Call, Entry, Jit, JitOptions};
use crate::runtime::Runtime;
use crate::support::{Error, ErrorKind, Result, encode};
use object::{Object, ObjectSection, SectionKind};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// One call to make.
pub(super) struct Job<'a> {
    pub(super) function: &'a str,
    pub(super) arguments: &'a [Array],
    pub(super) choices: Choices,
    pub(super) limit: Duration,
}

/// All that a call did.
#[derive(Serialize, Deserialize)]
pub(super) struct Observation {
    /// Its results, and what it left in its memref arguments.
    pub(super) arrays: Vec<Array>,
    pub(super) printed: String,
    pub(super) breach: Option<Breach>,
    pub(super) elapsed: Duration,
}

/// Why a call gave no results.
#[derive(Serialize, Deserialize)]
pub(super) enum Failure {
    Breach(Breach),
    /// The arguments do not suit the function.
    Refused(String),
    Crash(String),
    Hang(Duration),
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Breach(breach) => breach.fmt(formatter),
            Self::Refused(reason) => reason.fmt(formatter),
            Self::Crash(how) => write!(formatter, "it crashes with {how}"),
            Self::Hang(limit) => write!(formatter, "it does not end within {limit:.1?}"),
        }
    }
}

pub(super) type Outcome = Result<Observation, Failure>;

pub(super) struct Program {
    jit: Jit,
    pub(super) signatures: Signatures,
    /// Whether a call may leave something for the next, which then needs a process of its own.
    pub(super) has_state: bool,
}

/// MLIR's functions that print a memref also print its address, which differs from run to run.
fn without_addresses(printed: &str) -> String {
    let mut parts = printed.split("0x");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + "0x" + part.trim_start_matches(|digit: char| digit.is_ascii_hexdigit())
    })
}

fn has_variables(image: &Image) -> bool {
    use SectionKind::{Data, Tls, UninitializedData, UninitializedTls};
    // All loaded code has the one byte of `__dso_handle`.
    const HANDLE: u64 = 1;
    let variable_bytes = |file: object::File<'_>| -> u64 {
        let is_variable = |kind| matches!(kind, Data | UninitializedData | Tls | UninitializedTls);
        file.sections()
            .filter(|section| is_variable(section.kind()))
            .map(|section| section.size())
            .sum()
    };
    image.data.iter().any(|(global, _)| !global.data.is_constant)
        || object::File::parse(image.code()).is_ok_and(|file| variable_bytes(file) > HANDLE)
}

impl Program {
    pub(super) fn link(
        runtime: &Runtime,
        artifact: &Artifact,
        checkpoint: &Checkpoint,
        options: &JitOptions,
    ) -> Result<Self> {
        // The literal lowering must not depend on LLVM's optimiser either.
        let artifact =
            &if checkpoint.is_literal { artifact.with_opt_level(0) } else { artifact.clone() };
        let generate = |artifact: &Artifact| {
            runtime.image(artifact, Purpose::Jit, &runtime.recorder(&artifact.plan, None))
        };
        // With AVX-512, LLVM fails on some of the masks that the literal lowering leaves. No result depends on it.
        let image = generate(artifact).or_else(|error| {
            if !checkpoint.is_literal || error.kind() != ErrorKind::Codegen {
                return Err(error);
            }
            let mut plainer = artifact.clone();
            let own = plainer.target.features.take().map(|features| features + ",");
            plainer.target.features = Some(own.unwrap_or_default() + "-avx512f");
            generate(&plainer).map_err(|_| error)
        })?;
        let jit = Jit::link(&image, artifact.signatures()?, &host::with_host(options.clone()))?;
        Ok(Self { jit, signatures: artifact.signatures()?, has_state: has_variables(&image) })
    }

    /// Why `function` cannot be called, if it cannot.
    pub(super) fn obstacle(&self, function: &str) -> Option<Error> {
        self.entry(function).err()
    }

    pub(super) fn entry(&self, function: &str) -> Result<Entry> {
        self.jit.entry(function)
    }

    /// Runs the program's constructors, as a worker must before its first call.
    pub(super) fn start(&self) -> Result<()> {
        self.jit.start()
    }

    fn call(&self, job: &Job<'_>, output: &mut File) -> Outcome {
        let refused = |error: Error| Failure::Refused(error.message().to_owned());
        let entry = self.jit.entry(job.function).map_err(refused)?;
        let call = Call::new(&entry, job.arguments.to_vec()).map_err(refused)?;
        let start = Instant::now();
        let (arrays, breach) = host::with_choices(job.choices, || call.into_observed());
        let elapsed = start.elapsed();
        flush_c_streams();
        let mut printed = Vec::new();
        if output.stream_position().is_ok_and(|length| length > 0) {
            let _ = output.rewind().and_then(|()| output.read_to_end(&mut printed));
            let _ = output.set_len(0).and_then(|()| output.rewind());
        }
        let printed = without_addresses(&String::from_utf8_lossy(&printed));
        Ok(Observation { arrays: arrays.map_err(refused)?, printed, breach, elapsed })
    }

    fn serve(&self, jobs: &[Job<'_>], mut parent: UnixStream) -> io::Result<()> {
        let mut output = tempfile::tempfile()?;
        redirect_output(&output)?;
        let last_words = parent.try_clone()?;
        host::end_with(move |breach| {
            _ = (&last_words).write_all(&encode(&Outcome::Err(Failure::Breach(breach))))
        });
        self.start().map_err(io::Error::other)?;
        for job in jobs {
            parent.write_all(&encode(&self.call(job, &mut output)))?;
        }
        Ok(())
    }

    /// Gives `take` the outcome of each job in turn, with its position. It says whether the later jobs are still wanted.
    pub(super) fn run(
        &self,
        jobs: &[Job<'_>],
        mut take: impl FnMut(usize, Outcome) -> bool,
    ) -> Result<()> {
        let mut next = 0;
        while next < jobs.len() {
            let end = if self.has_state { next + 1 } else { jobs.len() };
            let mut worker = Worker::spawn(|parent| _ = self.serve(&jobs[next..end], parent))
                .map_err(|cause| {
                    Error::new(ErrorKind::Io, format!("cannot start a worker process: {cause}"))
                        .with_help("free some memory or processes")
                })?;
            let mut replies = BufReader::new(worker.output(None));
            let silence = loop {
                let limit = jobs[next].limit;
                replies.get_mut().deadline = Instant::now().checked_add(limit);
                if replies.fill_buf().is_err_and(|cause| cause.kind() == io::ErrorKind::TimedOut) {
                    break Some(Some(limit));
                }
                let Ok(outcome) = rmp_serde::from_read::<_, Outcome>(&mut replies) else {
                    break Some(None);
                };
                let is_last = matches!(outcome, Err(Failure::Breach(_)));
                if !take(next, outcome) {
                    return Ok(());
                }
                next += 1;
                if is_last || next == end {
                    break None;
                }
            };
            drop(replies);
            if let Some(limit) = silence {
                if !take(
                    next,
                    Err(limit.map_or_else(|| Failure::Crash(worker.wait()), Failure::Hang)),
                ) {
                    return Ok(());
                }
                next += 1;
            }
        }
        Ok(())
    }

    /// The outcome of one job, in a fresh process.
    pub(super) fn run_one(&self, job: Job<'_>) -> Result<Outcome> {
        let mut last = Err(Failure::Refused(String::new()));
        self.run(&[job], |_, outcome| {
            last = outcome;
            true
        })?;
        Ok(last)
    }
}
