//! Compiles a crate's MLIR files from its `build.rs`.

use super::bindings::bindings;
use super::cargo::{self, tell_cargo};
use crate::artifact::Linked;
use crate::codegen::{Purpose, runner_libraries, static_library};
use crate::compile::named_paths;
use crate::runtime::Runtime;
use crate::support::{Error, ErrorKind, Result, write_file};
use crate::target::Resolved;
use beaver_plan::__internal::{Node, parts};
use beaver_plan::Plan;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Turns MLIR files into a static library and Rust bindings, so that the crate needs no LLVM to run.
///
/// ```no_run
/// use beaver_runtime::{Build, stock};
///
/// Build::new(&stock::to_llvm()).file("kernels/saxpy.mlir").compile("kernels")?;
/// # Ok::<(), beaver_runtime::Error>(())
/// ```
///
/// The crate then says `include!(concat!(env!("OUT_DIR"), "/kernels.rs"))`.
#[derive(Clone, Debug)]
#[must_use = "call `compile`"]
pub struct Build {
    plan: Plan,
    files: Vec<PathBuf>,
    runtime: Option<Runtime>,
}

fn cargo_variable(name: &str) -> Result<String> {
    std::env::var(name).map_err(|_| {
        Error::new(ErrorKind::Io, format!("`{name}` is not set"))
            .with_help("use `Build` from a `build.rs`")
    })
}

impl Build {
    /// Unless `plan` names a triple, code is for Cargo's target, and for a generic CPU unless it names one.
    pub fn new(plan: &Plan) -> Self {
        Self { plan: plan.clone(), files: Vec::new(), runtime: None }
    }

    /// Adds a source, relative to the crate's manifest.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.push(path.into());
        self
    }

    /// Uses this runtime. The default one keeps its cache in `OUT_DIR`, unless `BEAVER_CACHE_DIR` is set.
    pub fn runtime(self, runtime: &Runtime) -> Self {
        Self { runtime: Some(runtime.clone()), ..self }
    }

    /// Writes `libNAME.a` and `NAME.rs` to `OUT_DIR`, and tells Cargo what to link and to watch.
    ///
    /// # Errors
    ///
    /// If it is not called from a build script, a source does not compile, or the output cannot be written.
    pub fn compile(self, name: &str) -> Result<()> {
        if name.is_empty()
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
            || self.files.is_empty()
        {
            let message =
                format!("cannot build a library named `{name}` from {} files", self.files.len());
            return Err(Error::new(ErrorKind::Io, message)
                .with_help("add a file, and name it with letters, digits, `_` and `-`"));
        }
        let directory = PathBuf::from(cargo_variable("OUT_DIR")?);
        let mut target = self.plan.target().clone();
        if target.triple.is_none() {
            target.triple = Some(cargo_variable("TARGET")?);
        }
        let plan = self.plan.set_target(target)?;
        let runtime = match self.runtime.clone() {
            Some(runtime) => runtime,
            None if std::env::var_os("BEAVER_CACHE_DIR").is_some() => Runtime::new()?,
            None => Runtime::builder().cache_dir(directory.join("beaver-cache")).build()?,
        };
        for path in &self.watched() {
            tell_cargo("rerun-if-changed", path);
        }
        let mut objects = Vec::new();
        let mut functions = BTreeMap::new();
        let mut linked = Linked::default();
        for file in &self.files {
            let artifact = runtime.compile(&plan, file)?;
            for warning in artifact.diagnostics() {
                for line in warning.to_string().lines() {
                    tell_cargo("warning", line);
                }
            }
            let purpose = if objects.is_empty() { Purpose::Object } else { Purpose::FurtherObject };
            let image =
                runtime.image(&artifact, purpose, &runtime.recorder(&artifact.plan, None))?;
            objects.push(image.output()?.into_owned());
            if image.reads_files {
                cargo::watch_included_files(&artifact.text()?, &directory);
            }
            linked = image.linked;
            for (function, signature) in artifact.signatures()?.without_wrappers().functions {
                if functions.insert(function.clone(), signature).is_some() {
                    let message = format!(
                        "`{}` defines `{function}`, and so does an earlier file",
                        file.display()
                    );
                    return Err(Error::new(ErrorKind::Link, message)
                        .with_help("rename one, or make it `private`"));
                }
            }
        }
        let objects: Vec<_> = objects.iter().map(Vec::as_slice).collect();
        write_file(&directory.join(format!("lib{name}.a")), static_library(&objects, &linked)?)?;
        write_file(&directory.join(format!("{name}.rs")), bindings(&functions))?;
        tell_cargo("rustc-link-search", &format!("native={}", directory.display()));
        tell_cargo("rustc-link-lib", &format!("static={name}"));
        cargo::link_arguments(&linked.arguments);
        cargo::link_libraries(
            &runner_libraries::needed_by(&objects),
            &directory,
            name,
            &Resolved::new(plan.target())?,
        )?;
        Ok(())
    }

    /// The sources, and the files that the plan names.
    fn watched(&self) -> Vec<String> {
        let named = Node::all(&parts(&self.plan).steps)
            .into_iter()
            .flat_map(named_paths)
            .map(str::to_owned);
        self.files
            .iter()
            .map(|file| file.display().to_string())
            .chain(named)
            .chain(self.plan.target().link.iter().cloned())
            .collect()
    }
}
