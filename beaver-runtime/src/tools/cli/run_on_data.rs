//! `beaver run` with arrays for arguments and results, and with measurements.

use super::arguments::Data;
use super::arrays;
use super::console::print;
use super::profile::Profile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::lowered::artifact::Artifact;
use crate::native::sampler;
use crate::tools::jit::entry::Entry;
use crate::tools::jit::module::Jit;
use crate::tools::tune::measure::{Call, Observed, as_float, difference, slots_of};
use std::time::{Duration, Instant};

/// The size that each `?` gets in made-up data.
const DYNAMIC_SIZE: usize = 64;

impl Data {
    pub(super) fn is_wanted(&self) -> bool {
        self.bench
            || self.profile
            || [&self.arguments, &self.results, &self.expected]
                .iter()
                .any(|paths| !paths.is_empty())
    }
}

fn miscounted(entry: &Entry, flag: &str, given: usize, wanted: usize) -> Error {
    let message = format!(
        "a function of type `{}` takes {wanted} of `{flag}`, and was given {given}",
        entry.signature.text
    );
    Error::new(ErrorKind::Signature, message).with_help("give the flag once for each, in order")
}

fn call_of<'a>(entry: &'a Entry, data: &Data) -> Result<Call<'a>> {
    let parameters = &entry.signature.parameters;
    if data.arguments.is_empty() && data.results.is_empty() && data.expected.is_empty() {
        return Ok(Call::new(entry, DYNAMIC_SIZE));
    } else if data.arguments.len() != parameters.len() {
        return Err(miscounted(entry, "--arg", data.arguments.len(), parameters.len()));
    }
    let read = |(path, kind): (&std::path::PathBuf, _)| match slots_of(kind)[..] {
        [first, ref rest @ ..] if rest.iter().all(|other| *other == first) => {
            arrays::read(path, first)
        }
        _ => Err(Error::new(
            ErrorKind::Signature,
            format!("`{}` cannot stand for a struct of several types", path.display()),
        )
        .with_help("wrap the function in one that takes its fields")),
    };
    Call::given(entry, data.arguments.iter().zip(parameters).map(read).collect::<Result<_>>()?)
}

/// Its type and its first few elements.
fn summary(Observed { name, kind, shape, slots }: &Observed) -> String {
    const SHOWN: usize = 6;
    let unused = 64 - 8 * kind.size() as u32;
    let show = |slot: &u64| {
        as_float(*kind, *slot).map_or_else(
            || ((*slot << unused) as i64 >> unused).to_string(),
            |value| format!("{value:.6e}"),
        )
    };
    let shown: Vec<_> = slots
        .iter()
        .take(SHOWN)
        .map(show)
        .chain((slots.len() > SHOWN).then(|| "..".to_owned()))
        .collect();
    format!("{name}: {}{shape:?} {}\n", kind.rust(), shown.join(" "))
}

/// The time of each of the calls that fit in a few seconds, shortest first.
fn times(call: &mut Call<'_>) -> Result<Vec<Duration>> {
    const BUDGET: Duration = Duration::from_secs(2);
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || start.elapsed() < BUDGET && times.len() < 10_000_000 {
        times.push(call.once()?);
    }
    times.sort();
    Ok(times)
}

pub(super) fn run(artifact: &Artifact, jit: &Jit, entry: &Entry, data: &Data) -> Result<()> {
    let mut call = call_of(entry, data)?;
    let found = call.observe()?;
    for (flag, paths) in [("--result", &data.results), ("--expect", &data.expected)] {
        if paths.len() > found.len() {
            return Err(miscounted(entry, flag, paths.len(), found.len()));
        }
    }
    let read = |(path, found): (&std::path::PathBuf, &Observed)| {
        Ok(Observed { name: found.name.clone(), ..arrays::read(path, found.kind)? })
    };
    let expected: Vec<_> = data.expected.iter().zip(&found).map(read).collect::<Result<_>>()?;
    print(found.iter().map(summary).collect::<String>())?;
    data.results.iter().zip(&found).try_for_each(|(path, array)| arrays::write(path, array))?;
    if let Some(difference) = difference(&expected, &found[..expected.len()], data.tolerance) {
        return Err(Error::new(
            ErrorKind::Input,
            format!("the results are not as expected: {difference}"),
        )
        .with_help("raise `--tolerance`, if that is only rounding"));
    }
    if !data.bench && !data.profile {
        return Ok(());
    }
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
