//! Output files: objects, libraries, assembly, LLVM IR and bindings.
//!
//! Each is written atomically, and is the same whatever the directory, the cache or the threads.

mod bindings;
mod build_script;
mod header;
mod names;

pub use build_script::Build;

use crate::artifact::Artifact;
use crate::codegen::target::Resolved;
use crate::codegen::{CodeReport, Purpose};
use crate::error::{Error, ErrorKind, Result, write_file};
use crate::native::target::{Triple, archive};
use crate::runner_libraries;
use crate::runtime::Runtime;
use crate::signature::{Kind, ScalarKind};
use crate::telemetry::Phase;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

impl Runtime {
    /// Writes an object file. A function of scalars is a C function as it stands, and any other
    /// gets a `_mlir_ciface_` wrapper, as [`emit_c_header`](Self::emit_c_header) declares.
    pub fn emit_object(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Purpose::Object, path.as_ref(), |object| Ok(object.to_vec()))
    }

    /// Writes a static library of that object.
    pub fn emit_static_library(
        &self,
        artifact: &Artifact,
        path: impl AsRef<Path>,
    ) -> Result<CodeReport> {
        self.emit(artifact, Purpose::Object, path.as_ref(), |object| {
            static_library(&[object.to_vec()])
        })
    }

    /// Writes a shared library. It is linked by `$CC`, else by `cc`, or for another machine by
    /// the cross-compiler of that name, such as `aarch64-linux-gnu-gcc`.
    pub fn emit_shared_library(
        &self,
        artifact: &Artifact,
        path: impl AsRef<Path>,
    ) -> Result<CodeReport> {
        let target = Resolved::new(&artifact.target)?;
        if !target.is_pic {
            let error =
                Error::new(ErrorKind::Target, "a shared library needs position-independent code");
            return Err(error.with_help("leave the target's `relocation` at its default"));
        }
        self.emit(artifact, Purpose::Object, path.as_ref(), |object| {
            link(object, &target, &["-shared"])
        })
    }

    /// Writes a program that starts at the module's `main`, linked as a shared library is.
    pub fn emit_executable(
        &self,
        artifact: &Artifact,
        path: impl AsRef<Path>,
    ) -> Result<CodeReport> {
        use std::os::unix::fs::PermissionsExt;
        let (path, target) = (path.as_ref(), Resolved::new(&artifact.target)?);
        artifact.outline()?;
        let main = artifact.signatures()?.get("main")?.clone();
        if !matches!(main.results[..], [Kind::Scalar(ScalarKind::I32)]) {
            let error = Error::new(
                ErrorKind::Signature,
                format!("a program cannot start at a `main` of type `{}`", main.text),
            );
            return Err(error.with_help("return its exit status, as an `i32`"));
        }
        let flags: &[&str] = if target.is_pic { &[] } else { &["-no-pie"] };
        let report =
            self.emit(artifact, Purpose::Object, path, |object| link(object, &target, flags))?;
        let make_executable = || {
            let mode = std::fs::metadata(path)?.permissions().mode();
            // Whoever may read it may run it.
            if path.is_file() {
                std::fs::set_permissions(
                    path,
                    PermissionsExt::from_mode(mode | (mode & 0o444) >> 2),
                )
            } else {
                Ok(())
            }
        };
        make_executable().map(|()| report).map_err(|cause| Error::io("write", path, &cause))
    }

    /// Writes assembly text, of the module compiled in one piece.
    pub fn emit_assembly(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Purpose::Assembly, path.as_ref(), |text| Ok(text.to_vec()))
    }

    /// Writes optimised LLVM IR as text, of the module compiled in one piece.
    pub fn emit_llvm_ir(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Purpose::LlvmIr, path.as_ref(), |text| Ok(text.to_vec()))
    }

    /// Writes a header for C and C++ that declares the module's public functions.
    pub fn emit_c_header(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<()> {
        artifact.outline()?;
        write_file(path.as_ref(), header::header(&artifact.signatures()?.without_wrappers()))
    }

    fn emit(
        &self,
        artifact: &Artifact,
        purpose: Purpose,
        path: &Path,
        finish: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<CodeReport> {
        let recorder = self.recorder(artifact);
        let image = self.image(artifact, purpose, &recorder)?;
        let written = recorder
            .report()
            .span(Phase::Emit, "write the output", || write_file(path, finish(image.bytes())?));
        written.inspect_err(|error| recorder.note("emission failed", error.summary()))?;
        Ok(CodeReport { timings: recorder.take_timings(), ..image.report })
    }
}

fn static_library(objects: &[Vec<u8>]) -> Result<Vec<u8>> {
    let members: Vec<_> = objects
        .iter()
        .enumerate()
        .map(|(index, object)| (format!("module{index}.o"), object.clone()))
        .collect();
    archive(&members).map_err(|cause| {
        Error::new(ErrorKind::Link, format!("cannot make a static library: {cause}"))
    })
}

pub(crate) fn linker(target: &Resolved) -> Vec<OsString> {
    let given: Vec<_> =
        std::env::var("CC").unwrap_or_default().split_whitespace().map(OsString::from).collect();
    if !given.is_empty() {
        return given;
    }
    let Triple { normal, system, environment, .. } = Triple::parse(&target.triple);
    let architecture = normal.split('-').next().unwrap_or_default();
    vec![if target.is_host() {
        "cc".into()
    } else {
        format!("{architecture}-{system}-{environment}-gcc").into()
    }]
}

/// Links under fixed names in a directory of its own, so that no path reaches the output.
fn link(object: &[u8], target: &Resolved, flags: &[&str]) -> Result<Vec<u8>> {
    let directory = tempfile::tempdir()
        .map_err(|cause| Error::io("make a directory in", &std::env::temp_dir(), &cause))?;
    write_file(&directory.path().join("module.o"), object)?;
    let command = linker(target);
    let name = command[0].to_string_lossy();
    let program = if name.contains('/') {
        std::path::absolute(&command[0]).map_or_else(|_| command[0].clone(), OsString::from)
    } else {
        command[0].clone()
    };
    let mut libraries: Vec<_> = runner_libraries::needed_by(&[object])
        .iter()
        .map(|name| OsString::from(format!("-l{name}")))
        .collect();
    if !libraries.is_empty() {
        let place = std::path::absolute(runner_libraries::directory()).unwrap_or_default();
        // `-Wl,` would split the path at each comma.
        let search = [
            "-L".as_ref(),
            place.as_os_str(),
            "-Xlinker".as_ref(),
            "-rpath".as_ref(),
            "-Xlinker".as_ref(),
            place.as_os_str(),
        ];
        libraries.extend(search.map(OsString::from));
    }
    let output = Command::new(program)
        .args(&command[1..])
        .args(flags)
        .args(["module.o", "-lm", "-o", "linked"])
        .args(libraries)
        .current_dir(directory.path())
        .output();
    let help = "install a C compiler for the target, or name one in `CC`";
    let output = output.map_err(|cause| {
        Error::new(ErrorKind::Link, format!("cannot run the linker `{name}`: {cause}"))
            .with_help(help)
    })?;
    if !output.status.success() {
        let message = format!(
            "the linker `{name}` failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        return Err(Error::new(ErrorKind::Link, message)
            .with_help("emit an object file, and link it with the libraries that it needs"));
    }
    let linked = directory.path().join("linked");
    std::fs::read(&linked).map_err(|cause| Error::io("read", &linked, &cause))
}
