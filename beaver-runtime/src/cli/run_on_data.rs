//! `beaver run` with arrays for arguments and results, and with measurements.

use super::arguments::Data;
use super::arrays;
use super::console::print;
use super::profile::Profile;
use crate::artifact::{Artifact, Signature};
use crate::ffi::sampler;
use crate::jit::{Array, Call, Entry, Jit, Tolerance, difference, tame};
use crate::support::{Error, ErrorKind, Result};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The size that each `?` gets in made-up data.
const DYNAMIC_SIZE: usize = 64;

impl Data {
    pub(super) fn has_files(&self) -> bool {
        [&self.arguments, &self.results, &self.expected].iter().any(|paths| !paths.is_empty())
    }

    pub(super) fn is_timed(&self) -> bool {
        self.bench || self.profile
    }
}

fn miscounted(signature: &Signature, flag: &str, given: usize, wanted: usize) -> Error {
    let message = format!(
        "a function of type `{}` takes {wanted} of `{flag}`, and was given {given}",
        signature.text
    );
    Error::new(ErrorKind::Signature, message).with_help("give the flag once for each, in order")
}

pub(super) fn read_arguments(signature: &Signature, paths: &[PathBuf]) -> Result<Vec<Array>> {
    let ports = signature.parameter_ports();
    let stored = arrays::list(paths)?;
    if stored.len() != ports.len() {
        return Err(miscounted(signature, "--arg", stored.len(), ports.len()));
    }
    stored
        .iter()
        .zip(ports)
        .map(|(stored, port)| stored.read(port.element.number, port.element.is_complex))
        .collect()
}

fn call_of<'a>(entry: &'a Entry, data: &Data) -> Result<Call<'a>> {
    let signature = &entry.signature;
    Call::new(
        entry,
        if data.has_files() {
            read_arguments(signature, &data.arguments)?
        } else {
            tame(signature, DYNAMIC_SIZE)
        },
    )
}

/// The time of each of the calls that fit in a few seconds, shortest first.
fn times(call: &mut Call<'_>) -> Result<Vec<Duration>> {
    const BUDGET: Duration = Duration::from_secs(2);
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < 3 || start.elapsed() < BUDGET && times.len() < 10_000_000 {
        times.push(call.once()?);
    }
    times.sort();
    Ok(times)
}

/// Calls it once, and prints, saves and compares its results.
pub(super) fn run(entry: &Entry, data: &Data) -> Result<()> {
    let expected = arrays::list(&data.expected)?;
    let found = call_of(entry, data)?.into_observed()?;
    let too_many = |flag, given| miscounted(&entry.signature, flag, given, found.len());
    let shares = arrays::share_out(&data.results, &found)
        .ok_or_else(|| too_many("--result", data.results.len()))?;
    if expected.len() > found.len() {
        return Err(too_many("--expect", expected.len()));
    }
    let tolerance = Tolerance {
        absolute: data.atol.unwrap_or(data.tolerance),
        relative: data.rtol.unwrap_or(data.tolerance),
    };
    let mut first_difference = None;
    for (stored, found) in expected.iter().zip(&found) {
        let expected = stored.read(found.number, found.is_complex)?;
        first_difference = first_difference.or_else(|| difference(&expected, found, tolerance));
    }
    print(found.iter().map(|array| format!("{}: {array:.6}\n", array.name)).collect::<String>())?;
    for (path, arrays) in data.results.iter().zip(shares) {
        arrays::write(path, arrays)?;
    }
    match first_difference {
        Some(difference) => Err(Error::new(
            ErrorKind::Input,
            format!("the results are not as expected: {difference}"),
        )
        .with_help("raise `--atol` or `--rtol`, if that is only rounding")),
        None => Ok(()),
    }
}

pub(super) fn measure(artifact: &Artifact, jit: &Jit, entry: &Entry, data: &Data) -> Result<()> {
    let mut call = call_of(entry, data)?;
    // The first call may allocate what later ones keep.
    call.once()?;
    let mut measured = Ok(Vec::new());
    let mut measure = || measured = times(&mut call);
    let samples = if data.profile {
        sampler::sample(measure)
    } else {
        measure();
        Vec::new()
    };
    let times = measured?;
    let median = times[times.len() / 2];
    print(format!("{} calls: fastest {:.3?}, median {median:.3?}\n", times.len(), times[0]))?;
    if data.profile { print(Profile::of(artifact, jit, &samples)?.table(median)) } else { Ok(()) }
}
