//! Finds or generates a module's machine code: whole if the cache has it, and otherwise unit by unit.
//!
//! The linked object is cached under a key of its own, so a warm start reads one entry. On a miss, only the units that
//! the cache lacks go to LLVM. If one of them fails, the module is compiled whole, and that result stands.

use super::data::{Global, globals, write_with_data};
use super::link_units::link;
use super::purpose::Purpose;
use super::reader::body_for;
use super::standby::Standby;
use super::units::{self, Setting, Unit, Work};
use super::workers::Crew;
use crate::artifact::{Artifact, Linked, SymbolSummary, lost};
use crate::cache::{Cache, KeyList};
use crate::compile::prepare_mlir;
use crate::exec::Executor;
use crate::ffi::{Mapping, OrcJit};
use crate::observe::{Phase, Recorder, Timing};
use crate::support::{Digest, Error, ErrorKind, Hasher, Result, Unpoisoned, decode, encode};
use crate::target::Resolved;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// What it took to get an artifact's machine code.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CodeReport {
    /// The functions that LLVM compiled, in the module's order.
    pub compiled: Vec<String>,
    /// How many others came from the cache.
    pub reused: usize,
    /// Why the module is compiled and cached in one piece, if it is.
    pub whole_module: Option<String>,
    /// The work that was done, in order.
    pub timings: Vec<Timing>,
}

pub(crate) struct Image {
    pub(crate) stored: Arc<[u8]>,
    /// The globals that the code only names, with their bytes.
    pub(crate) data: Vec<(Global, Mapping)>,
    /// What is still to be linked with it. The bitcode is already in it.
    pub(crate) linked: Linked,
    pub(crate) target: Resolved,
    /// Whether its assembly takes in files, which no key covers.
    pub(crate) reads_files: bool,
    pub(crate) report: CodeReport,
}

/// An image as the cache holds it.
#[derive(Serialize, Deserialize)]
struct StoredImage<'a> {
    #[serde(with = "serde_bytes")]
    bytes: &'a [u8],
    functions: usize,
    whole_module: Option<String>,
    data: Vec<Global>,
}

fn with_bytes(data: Vec<Global>, artifact: &Artifact) -> Result<Vec<(Global, Mapping)>> {
    let find = |global: Global| {
        artifact.constants.get(&global.data.digest).map(|bytes| (global, bytes.clone()))
    };
    data.into_iter().map(|global| find(global).ok_or_else(lost)).collect()
}

impl Image {
    /// What goes into a file: the code and the data.
    pub(crate) fn output(&self) -> Result<Cow<'_, [u8]>> {
        if self.data.is_empty() {
            return Ok(self.code().into());
        }
        let mut output = Vec::new();
        write_with_data(self.code(), &self.data, &mut output).map(|()| output.into())
    }

    pub(crate) fn code(&self) -> &[u8] {
        decode::<StoredImage<'_>>(&self.stored)
            .expect("an image is written or read when it is made")
            .bytes
    }
}

/// What all the units of one attempt have in common.
#[derive(Clone, Copy)]
struct Module<'m> {
    artifact: &'m Artifact,
    setting: &'m Setting,
    summary: &'m SymbolSummary,
}

/// What code generation needs of a runtime.
pub(crate) struct CachedCodegen<'a> {
    pub(crate) executor: &'a Executor,
    pub(crate) cache: &'a Cache,
    /// Why no module is to be cut into units, if none is.
    pub(crate) whole_module: Option<&'a str>,
    pub(crate) verify_hits: bool,
    pub(crate) standby: &'a Mutex<Option<Standby>>,
}

impl CachedCodegen<'_> {
    /// The linked result is cached too, so that a warm start reads one entry.
    pub(crate) fn image(
        &self,
        artifact: &Artifact,
        purpose: Purpose,
        recorder: &Recorder<'_>,
    ) -> Result<Image> {
        let target = purpose.adapt(Resolved::new(&artifact.target)?);
        if purpose == Purpose::Jit {
            target.check_runs_here()?;
        }
        let mut hasher = Hasher::for_key("image");
        let linked = artifact.linked()?;
        hasher.field(encode(&linked.bitcode_digest()));
        hasher
            .number(purpose as usize)
            .field(self.whole_module.unwrap_or_default())
            .field(target.describe_code());
        let key = hasher
            .field(artifact.sections().summary.bytes)
            .field(artifact.sections().signatures.bytes)
            .finish();
        let _claim = self.cache.claim(key);
        let cached = recorder
            .report()
            .span(Phase::Lookup, "look up machine code", || self.cache.get(key).bytes());
        recorder.note(if cached.is_some() { "code hit" } else { "code miss" }, key);
        if !self.verify_hits
            && let Some(stored) = cached.clone()
        {
            let StoredImage { functions: reused, whole_module, data, .. } = decode(&stored)?;
            let data = with_bytes(data, artifact)?;
            let report = CodeReport { reused, whole_module, ..CodeReport::default() };
            return Ok(Image { stored, data, linked, target, reads_files: false, report });
        }
        let generate = || self.generate(artifact, purpose, target, linked, recorder);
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
        linked: Linked,
        recorder: &Recorder<'_>,
    ) -> Result<Image> {
        let (summary, signatures) = (artifact.summary()?, artifact.signatures()?);
        signatures.check_index_width(&target)?;
        let obstacles = [
            self.whole_module,
            (matches!(purpose, Purpose::Assembly | Purpose::LlvmIr | Purpose::Bitcode))
                .then_some("the output is not an object"),
            (!target.can_merge()).then_some("the target is not x86-64 or AArch64 Linux"),
            summary.whole.as_ref().map(|whole| whole.reason.as_str()),
        ];
        let setting = Setting {
            plan: artifact.plan.clone(),
            limits: artifact.limits,
            target,
            purpose,
            linked,
            constants: artifact.constants.clone(),
        };
        let attempt = |whole_module: Option<String>| {
            let mut summary = Cow::Borrowed(&summary);
            // Data can join an object only if that is of a kind that can be merged.
            if whole_module.is_some() && purpose != Purpose::Jit {
                for symbol in &mut summary.to_mut().symbols {
                    symbol.data = None;
                }
            }
            let bitcode = setting.linked.bitcode_digest();
            let in_units = whole_module.is_none();
            let units =
                units::cut(&summary, &signatures, &setting.target, purpose, bitcode, in_units);
            self.compile(
                Module { artifact, setting: &setting, summary: &summary },
                &units,
                whole_module,
                recorder,
            )
        };
        if let Some(reason) = obstacles.into_iter().flatten().next() {
            return attempt(Some(reason.to_owned()));
        }
        // A function may compile only once it has been inlined, so the whole module has the last word.
        attempt(None).or_else(|error| match error.kind() {
            ErrorKind::Codegen | ErrorKind::Link => {
                attempt(Some(error.summary())).map_err(|_| error)
            }
            _ => Err(error),
        })
    }

    /// Gives `work` to LLVM, and returns each unit's object. The entries of `next` are read meanwhile.
    fn translate(
        &self,
        setting: &Setting,
        work: Work,
        next: &[Digest],
        recorder: &Recorder<'_>,
    ) -> Result<Vec<ByteBuf>> {
        let meanwhile = || {
            self.cache.prefetch(next);
            self.cache.catch_up();
        };
        let standby = self.standby.lock().unpoisoned().take();
        if let Some(worker) = standby.and_then(|standby| standby.worker_for(setting)) {
            return self.executor.order(worker, &work, recorder, || {
                meanwhile();
                if setting.purpose == Purpose::Jit {
                    OrcJit::prepare();
                }
                // The code is stored while it is loaded.
                self.cache.postpone_writes();
            });
        }
        prepare_mlir();
        // A worker would do this too, and then this process again to load the code.
        crate::ffi::target::initialise();
        self.executor.run_with_cache(recorder, &(), meanwhile, |executor, report, _| {
            Crew::new(setting.clone()).compile(work, executor.threads(), report)
        })
    }

    /// Adds the object of each of `units` to `objects`, and returns the keys of those that LLVM had to compile.
    fn obtain(
        &self,
        module: Module<'_>,
        (units, next): (&[&Unit], &[Digest]),
        objects: &mut BTreeMap<Digest, Arc<[u8]>>,
        recorder: &Recorder<'_>,
    ) -> Result<Vec<Digest>> {
        let Module { artifact, setting, summary } = module;
        let keys = Vec::from_iter(units.iter().map(|unit| unit.key));
        let found = keys.iter().zip(self.cache.get_all(&keys));
        objects.extend(found.filter_map(|(key, found)| Some((*key, found.bytes()?))));
        let missing =
            units.iter().filter(|unit| self.verify_hits || !objects.contains_key(&unit.key));
        // Private symbols have no names in a unit, so equal ones share a key.
        let missing = BTreeMap::from_iter(missing.map(|unit| (unit.key, *unit)));
        if missing.is_empty() {
            return Ok(Vec::new());
        }
        let units = Vec::from_iter(missing.values().map(|unit| (*unit).clone()));
        let work = Work { body: body_for(artifact, &units)?, summary: summary.clone(), units };
        let mut fresh = Vec::new();
        for (unit, object) in missing.values().zip(self.translate(setting, work, next, recorder)?) {
            let object = Arc::<[u8]>::from(object.into_vec());
            match objects.insert(unit.key, object.clone()) {
                Some(cached) => {
                    self.cache.verify_hit(unit.key, "machine code", &cached, &object)?
                }
                None if unit.reads_files(summary) => {}
                None => fresh.push((unit.key, object)),
            }
        }
        self.cache.put(&fresh);
        Ok(missing.into_keys().collect())
    }

    fn compile(
        &self,
        module: Module<'_>,
        units: &[Unit],
        whole_module: Option<String>,
        recorder: &Recorder<'_>,
    ) -> Result<Image> {
        let Module { artifact, setting, summary } = module;
        // What the last compile used is most likely there, so LLVM starts on the rest before that is read.
        let list = KeyList::new("units", &artifact.source_name);
        let listed = FxHashSet::from_iter(self.cache.keys(list));
        let (likely, others): (Vec<_>, Vec<_>) =
            units.iter().partition(|unit| listed.contains(&unit.key));
        let likely_keys = Vec::from_iter(likely.iter().map(|unit| unit.key));
        let mut objects = BTreeMap::new();
        let mut fresh = FxHashSet::from_iter(self.obtain(
            module,
            (&others, &likely_keys),
            &mut objects,
            recorder,
        )?);
        fresh.extend(self.obtain(module, (&likely, &[]), &mut objects, recorder)?);
        self.cache.note_use(list, &Vec::from_iter(units.iter().map(|unit| unit.key)));
        let compiled = units.iter().filter(|unit| fresh.contains(&unit.key));
        let compiled =
            Vec::from_iter(compiled.flat_map(|unit| unit.functions(summary)).map(str::to_owned));
        let total: usize = units.iter().map(|unit| unit.functions(summary).count()).sum();
        let linked = if whole_module.is_none() {
            let objects: Vec<_> = units.iter().map(|unit| &*objects[&unit.key]).collect();
            link(summary, units, &objects).map_err(|cause| {
                let message = format!("the module's functions cannot be linked: {cause}");
                Error::new(ErrorKind::Link, message)
            })?
        } else {
            objects.values().flat_map(|whole| whole.iter().copied()).collect()
        };
        let stored = encode(&StoredImage {
            bytes: &linked,
            functions: total,
            whole_module: whole_module.clone(),
            data: globals(summary),
        })
        .into();
        Ok(Image {
            stored,
            data: with_bytes(globals(summary), artifact)?,
            linked: setting.linked.clone(),
            target: setting.target.clone(),
            reads_files: units.iter().any(|unit| unit.reads_files(summary)),
            report: CodeReport {
                reused: total - compiled.len(),
                compiled,
                whole_module,
                timings: Vec::new(),
            },
        })
    }
}
