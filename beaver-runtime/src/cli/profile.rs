//! Turns the samples of `beaver run --profile` into the time of each function, and the ops that a kernel stands for.

use crate::artifact::Artifact;
use crate::ffi::{Op, sampler};
use crate::jit::Jit;
use crate::support::{Location, Result};
use std::collections::BTreeMap;
use std::time::Duration;

pub(super) struct Profile {
    samples: BTreeMap<String, usize>,
    /// Where each kernel is started, in the order of the source.
    locations: BTreeMap<String, Vec<Location>>,
}

/// The name of a kernel without its digest, which says nothing to a reader.
fn kernel_name(symbol: &str) -> Option<&str> {
    let (name, digest) = symbol.rsplit_once('_')?;
    (digest.len() == 16 && u64::from_str_radix(digest, 16).is_ok()).then_some(name)
}

fn locations(module: Op<'_>) -> BTreeMap<String, Vec<Location>> {
    let start = |op: Op<'_>| {
        // A kernel that threads share is handed to them by its address.
        let kernel = op.attribute("callee").or_else(|| op.attribute("global_name"))?.as_symbol()?;
        Some((kernel_name(&kernel)?.to_owned(), Location::of(op.location())?))
    };
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (kernel, location) in module.walk().filter_map(start) {
        let known = all.entry(kernel).or_default();
        if !known.contains(&location) {
            known.push(location);
        }
    }
    all
}

impl Profile {
    pub(super) fn of(artifact: &Artifact, jit: &Jit, addresses: &[usize]) -> Result<Self> {
        let functions = jit.functions();
        let mut samples = BTreeMap::new();
        for address in addresses {
            let own = functions.iter().find(|(range, _)| range.contains(address));
            let name = own.map(|(_, name)| kernel_name(name).unwrap_or(name).to_owned());
            *samples
                .entry(
                    name.or_else(|| sampler::name_at(*address))
                        .unwrap_or_else(|| "(unknown)".to_owned()),
                )
                .or_default() += 1;
        }
        Ok(Self {
            samples,
            locations: artifact.with_bare_module(|module| Ok(locations(module.op())))?,
        })
    }

    /// A line for each function, with its share of a call that takes so long.
    pub(super) fn table(&self, call: Duration) -> String {
        let mut rows = Vec::from_iter(&self.samples);
        let total = self.samples.values().sum::<usize>();
        rows.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let line = |(name, count): (&String, &usize)| {
            let share = *count as f64 / total as f64;
            let source = match self.locations.get(name).map(Vec::as_slice).unwrap_or_default() {
                [] => String::new(),
                [only] => format!(" at {}:{}", only.file, only.line),
                [first, others @ ..] => {
                    format!(" at {}:{} and {} more", first.file, first.line, others.len())
                }
            };
            format!(
                "{:>10.3} ms {:>5.1}%  {name}{source}\n",
                share * call.as_secs_f64() * 1e3,
                share * 100.0
            )
        };
        rows.into_iter().map(line).collect()
    }
}
