//! Finds or generates a module's machine code: whole if the cache has it, and otherwise unit by unit.

use super::purpose::Purpose;
use super::units::{Unit, Work};
use super::{merge, units, workers};
use crate::base::digest::{Digest, Hasher};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wire::{decode, encode};
use crate::extend::registry::prepare_mlir;
use crate::lowered::artifact::Artifact;
use crate::lowered::outline::Outline;
use crate::lowered::target::Resolved;
use crate::observe::events::{Phase, Timing};
use crate::observe::recorder::Recorder;
use crate::services::cache::tiers::Cache;
use crate::services::executor::Executor;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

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

pub(crate) struct Image {
    stored: Arc<[u8]>,
    /// Whether its assembly takes in files, which no key covers.
    reads_files: bool,
    pub(crate) report: CodeReport,
}

/// An image as the cache holds it.
#[derive(Serialize, Deserialize)]
struct StoredImage<'a> {
    #[serde(with = "serde_bytes")]
    bytes: &'a [u8],
    functions: usize,
}

impl Image {
    pub(crate) fn bytes(&self) -> &[u8] {
        decode::<StoredImage<'_>>(&self.stored)
            .expect("an image is written or read when it is made")
            .bytes
    }
}

/// What code generation needs of a runtime.
pub(crate) struct CachedCodegen<'a> {
    pub(crate) executor: &'a Executor,
    pub(crate) cache: &'a Cache,
    pub(crate) incremental: bool,
    pub(crate) verify_hits: bool,
}

impl CachedCodegen<'_> {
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
            .number(self.incremental.into())
            .field(target.describe_code());
        let key = hasher
            .field(artifact.sections().outline.bytes)
            .field(artifact.sections().signatures.bytes)
            .finish();
        let _claim = self.cache.claim(key);
        let cached = recorder
            .report()
            .span(Phase::Lookup, "look up machine code", || self.cache.get(key).bytes());
        recorder.note(if cached.is_some() { "code hit" } else { "code miss" }, key);
        if let Some(stored) = cached.clone().filter(|_| !self.verify_hits) {
            let reused = decode::<StoredImage<'_>>(&stored)?.functions;
            return Ok(Image {
                stored,
                reads_files: false,
                report: CodeReport { reused, ..CodeReport::default() },
            });
        }
        let generate = || self.generate(artifact, purpose, target, recorder);
        let image = recorder.report().span(Phase::Codegen, "generate machine code", generate);
        let image =
            image.inspect_err(|error| recorder.note("code generation failed", error.summary()))?;
        match cached {
            Some(cached) => self.cache.verify_hit(key, "machine code", &cached, &image.stored)?,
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
            is_object && self.incremental && outline.whole.is_none() && target.can_merge();
        let units = units::cut(&outline, &signatures, &target, purpose, divides);
        let found = self.cache.get_all(&units.iter().map(|unit| unit.key).collect::<Vec<_>>());
        let mut objects: BTreeMap<Digest, Arc<[u8]>> = units
            .iter()
            .zip(found)
            .filter_map(|(unit, found)| Some((unit.key, found.bytes()?)))
            .collect();
        let is_missing = |unit: &&Unit| self.verify_hits || !objects.contains_key(&unit.key);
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
            prepare_mlir();
            let reply = self.executor.run(recorder, |executor, report| {
                workers::compile_all(work, executor.threads(), report)
            })?;
            let mut fresh = Vec::new();
            for ((key, reads_files), object) in keys
                .into_iter()
                .zip(reply.into_iter().map(|object| Arc::<[u8]>::from(object.into_vec())))
            {
                match objects.insert(key, object.clone()) {
                    Some(cached) => self.cache.verify_hit(key, "machine code", &cached, &object)?,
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
        let stored = encode(&StoredImage { bytes: &linked, functions: total }).into();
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
