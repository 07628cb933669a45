//! From an artifact to one object file: each function is compiled alone, cached, and linked.

pub(crate) mod glue;
mod merge;
pub(crate) mod outline;
mod pieces;
pub(crate) mod target;
mod translate;
mod units;
mod workers;

use crate::artifact::{Artifact, Section, section};
use crate::digest::{Digest, Hasher};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Runtime;
use crate::sections::{pack, unpack};
use crate::telemetry::{Phase, Recorder, Timing};
use outline::Outline;
use std::collections::BTreeMap;
use std::sync::Arc;
use target::Resolved;
use units::{Unit, Work};

/// What it took to get an artifact's machine code.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CodeReport {
    /// The functions that LLVM compiled, in the module's order.
    pub compiled: Vec<String>,
    /// How many others came from the cache.
    pub reused: usize,
    /// The work that was done, in order.
    pub timings: Vec<Timing>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Jit,
    Object,
    Assembly,
    LlvmIr,
}

pub(crate) struct Image {
    stored: Arc<[u8]>,
    /// Whether its assembly takes in files, which no key covers.
    reads_files: bool,
    pub(crate) report: CodeReport,
}

impl Image {
    pub(crate) fn bytes(&self) -> &[u8] {
        unpack(&self.stored).next().unwrap_or_default()
    }
}

impl Runtime {
    pub(crate) fn recorder<'a>(&'a self, artifact: &'a Artifact) -> Recorder<'a> {
        Recorder::new(&artifact.plan, self.settings.listener.as_ref(), None)
    }

    /// The linked result is cached too, so that a warm start reads one entry.
    pub(crate) fn image(
        &self,
        artifact: &Artifact,
        purpose: Purpose,
        recorder: &Recorder<'_>,
    ) -> Result<Image> {
        let mut target = Resolved::new(&artifact.target)?;
        if purpose == Purpose::Jit {
            target.check_runs_here()?;
            target.is_pic = true;
        }
        let mut hasher = Hasher::for_key("image");
        hasher
            .number(purpose as usize)
            .number(self.settings.incremental.into())
            .field(target.describe_code());
        let key = hasher
            .field(section(&artifact.stored, Section::Outline))
            .field(section(&artifact.stored, Section::Signatures))
            .finish();
        let _claim = self.cache.claim(key);
        let cached = recorder
            .report()
            .span(Phase::Lookup, "look up machine code", || self.cache.get(key).bytes());
        recorder.note(if cached.is_some() { "code hit" } else { "code miss" }, key);
        if let Some(stored) = cached.clone().filter(|_| !self.settings.verify_hits) {
            let count = unpack(&stored)
                .nth(1)
                .and_then(|count| count.try_into().ok())
                .map_or(0, u64::from_le_bytes);
            return Ok(Image {
                stored,
                reads_files: false,
                report: CodeReport { reused: count as usize, ..CodeReport::default() },
            });
        }
        let generate = || self.generate(artifact, purpose, target, recorder);
        let image = recorder.report().span(Phase::Codegen, "generate machine code", generate);
        let image =
            image.inspect_err(|error| recorder.note("code generation failed", error.summary()))?;
        match cached {
            Some(cached) => self.verify_hit(key, "machine code", &cached, &image.stored)?,
            None if image.reads_files => {}
            None => self.cache.put(&[(key, image.stored.clone())]),
        }
        Ok(image)
    }

    fn generate(
        &self,
        artifact: &Artifact,
        purpose: Purpose,
        target: Resolved,
        recorder: &Recorder<'_>,
    ) -> Result<Image> {
        let (outline, signatures) = (artifact.outline()?, artifact.signatures()?);
        target.check_signatures(&signatures)?;
        let is_object = matches!(purpose, Purpose::Jit | Purpose::Object);
        let divides =
            is_object && self.settings.incremental && outline.whole.is_none() && target.can_merge();
        let units = units::cut(&outline, &signatures, &target, purpose, divides);
        let found = self.cache.get_all(&units.iter().map(|unit| unit.key).collect::<Vec<_>>());
        let mut objects: BTreeMap<Digest, Arc<[u8]>> = units
            .iter()
            .zip(found)
            .filter_map(|(unit, found)| Some((unit.key, found.bytes()?)))
            .collect();
        let is_missing =
            |unit: &&Unit| self.settings.verify_hits || !objects.contains_key(&unit.key);
        let functions =
            |unit: &Unit| unit.functions(&outline).map(str::to_owned).collect::<Vec<_>>();
        let compiled: Vec<_> = units.iter().filter(is_missing).flat_map(functions).collect();
        let total: usize = units.iter().map(|unit| unit.functions(&outline).count()).sum();
        // Private symbols have no names in a unit, so equal ones share a key.
        let missing: BTreeMap<_, _> =
            units.iter().filter(is_missing).map(|unit| (unit.key, unit.clone())).collect();
        if !missing.is_empty() {
            let keys: Vec<_> =
                missing.iter().map(|(key, unit)| (*key, unit.reads_files(&outline))).collect();
            let work = Work {
                artifact: artifact.clone(),
                outline: outline.clone(),
                target,
                purpose,
                units: missing.into_values().collect(),
            };
            Self::prepare_mlir();
            let reply = self.natively(recorder, |runtime, report| {
                workers::compile_all(work, runtime.threads(), report)
            })?;
            let mut fresh = Vec::new();
            for ((key, reads_files), object) in
                keys.into_iter().zip(unpack(&reply).map(Arc::<[u8]>::from))
            {
                match objects.insert(key, object.clone()) {
                    Some(cached) => self.verify_hit(key, "machine code", &cached, &object)?,
                    None if reads_files => {}
                    None => fresh.push((key, object)),
                }
            }
            self.cache.put(&fresh);
        }
        let linked = if divides {
            link(&outline, &units, &objects)?
        } else {
            objects.values().flat_map(|whole| whole.iter().copied()).collect()
        };
        let stored = pack(&[&linked[..], &(total as u64).to_le_bytes()]).into();
        Ok(Image {
            stored,
            reads_files: units.iter().any(|unit| unit.reads_files(&outline)),
            report: CodeReport { reused: total - compiled.len(), compiled, timings: Vec::new() },
        })
    }
}

fn link(
    outline: &Outline,
    units: &[Unit],
    objects: &BTreeMap<Digest, Arc<[u8]>>,
) -> Result<Vec<u8>> {
    let inputs = units.iter().map(|unit| merge::Input {
        object: &objects[&unit.key],
        locals: unit.private_names(outline),
    });
    merge::merge(inputs.collect()).map_err(|cause| {
        Error::new(ErrorKind::Link, format!("the module's functions cannot be linked: {cause}"))
            .with_help("generate its code in one piece, with `RuntimeBuilder::incremental(false)` (`--whole-module`)")
    })
}
