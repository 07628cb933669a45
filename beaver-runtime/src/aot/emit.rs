//! The runtime's methods that write an artifact to a file.

use super::header;
use crate::artifact::{Artifact, ScalarKind, ValueType};
use crate::codegen::{CodeReport, Linker, Purpose, static_library};
use crate::ffi::Uninterrupted;
use crate::observe::Phase;
use crate::runtime::Runtime;
use crate::support::{Error, ErrorKind, Result, write_file};
use crate::target::Resolved;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    Object,
    StaticLibrary,
    SharedLibrary,
    Executable,
    Assembly,
    LlvmIr,
    Bitcode,
    Header,
}

impl Output {
    pub(crate) fn purpose(self) -> Purpose {
        match self {
            Self::Assembly => Purpose::Assembly,
            Self::LlvmIr => Purpose::LlvmIr,
            Self::Bitcode => Purpose::Bitcode,
            _ => Purpose::Object,
        }
    }
}

impl Runtime {
    /// Writes an object file. A function of scalars is a C function as it stands, and any other
    /// gets a `_mlir_ciface_` wrapper, as [`emit_c_header`](Self::emit_c_header) declares.
    ///
    /// # Errors
    ///
    /// If the module is not fully lowered, LLVM cannot generate code for it, or the file cannot be written.
    pub fn emit_object(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Output::Object, path.as_ref())
    }

    /// Writes a static library of that object, and of those that the target links.
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object).
    pub fn emit_static_library(
        &self,
        artifact: &Artifact,
        path: impl AsRef<Path>,
    ) -> Result<CodeReport> {
        self.emit(artifact, Output::StaticLibrary, path.as_ref())
    }

    /// Writes a shared library. It is linked by `$CC`, else by `cc`, or for another machine by
    /// the cross-compiler of that name, such as `aarch64-linux-gnu-gcc`.
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object), or if the linker is missing or fails, or the code needs a symbol that
    /// nothing defines and that the module does not declare.
    pub fn emit_shared_library(
        &self,
        artifact: &Artifact,
        path: impl AsRef<Path>,
    ) -> Result<CodeReport> {
        self.emit(artifact, Output::SharedLibrary, path.as_ref())
    }

    /// Writes a program that starts at the module's `main`, linked as a shared library is.
    ///
    /// # Errors
    ///
    /// As for [`emit_shared_library`](Self::emit_shared_library), or if the module has no suitable `main`.
    pub fn emit_executable(
        &self,
        artifact: &Artifact,
        path: impl AsRef<Path>,
    ) -> Result<CodeReport> {
        self.emit(artifact, Output::Executable, path.as_ref())
    }

    /// Writes assembly text, of the module compiled in one piece.
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object).
    pub fn emit_assembly(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Output::Assembly, path.as_ref())
    }

    /// Writes optimised LLVM IR as text, of the module compiled in one piece.
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object).
    pub fn emit_llvm_ir(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Output::LlvmIr, path.as_ref())
    }

    /// Writes that LLVM IR as bitcode.
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object).
    pub fn emit_llvm_bitcode(
        &self,
        artifact: &Artifact,
        path: impl AsRef<Path>,
    ) -> Result<CodeReport> {
        self.emit(artifact, Output::Bitcode, path.as_ref())
    }

    /// Writes a header for C and C++ that declares the module's public functions.
    ///
    /// # Errors
    ///
    /// If the module is not fully lowered, or the file cannot be written.
    pub fn emit_c_header(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<()> {
        self.emit(artifact, Output::Header, path.as_ref()).map(drop)
    }

    pub(crate) fn emit(
        &self,
        artifact: &Artifact,
        kind: Output,
        path: &Path,
    ) -> Result<CodeReport> {
        self.emit_to(artifact, kind, |bytes| {
            let _uninterrupted = Uninterrupted::begin();
            write_file(path, bytes)?;
            if kind == Output::Executable && path.is_file() {
                make_executable(path).map_err(|cause| Error::io("write", path, cause))?;
            }
            Ok(())
        })
    }

    pub(crate) fn emit_to(
        &self,
        artifact: &Artifact,
        kind: Output,
        write: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<CodeReport> {
        let target = Resolved::new(&artifact.target)?;
        match kind {
            Output::Header => {
                artifact.summary()?;
                return write(
                    header::header(&artifact.signatures()?.without_wrappers()).as_bytes(),
                )
                .map(|()| CodeReport::default());
            }
            Output::SharedLibrary if !target.is_pic => {
                let message = "a shared library needs position-independent code";
                let error = Error::new(ErrorKind::Target, message);
                return Err(error.with_help("leave the target's `relocation` at its default"));
            }
            Output::Executable => check_main(artifact)?,
            _ => {}
        }
        let recorder = self.recorder(&artifact.plan, None);
        let image = self.image(artifact, kind.purpose(), &recorder)?;
        let finish = || {
            let linker = Linker {
                objects: &[image.code()],
                data: &image.data,
                linked: &image.linked,
                target: &target,
            };
            match kind {
                Output::StaticLibrary => {
                    write(&static_library(&[&image.output()?], &image.linked)?)
                }
                Output::SharedLibrary => write(&linker.shared_library(&artifact.summary()?)?),
                Output::Executable => {
                    write(&linker.link(if target.is_pic { &[] } else { &["-no-pie"] })?)
                }
                _ => write(&image.output()?),
            }
        };
        let written = recorder.report().span(Phase::Emit, "write the output", finish);
        written.inspect_err(|error| recorder.note("emission failed", error.summary()))?;
        Ok(CodeReport { timings: recorder.take_timings(), ..image.report })
    }
}

fn check_main(artifact: &Artifact) -> Result<()> {
    artifact.summary()?;
    let main = artifact.signatures()?.get("main")?.clone();
    if matches!(main.results[..], [ValueType::Scalar(ScalarKind::I32)]) {
        return Ok(());
    }
    let message = format!("a program cannot start at a `main` of type `{}`", main.text);
    let error = Error::new(ErrorKind::Signature, message);
    Err(error.with_help("return its exit status, as an `i32`"))
}

/// Whoever may read it may run it.
fn make_executable(path: &Path) -> std::io::Result<()> {
    let mode = std::fs::metadata(path)?.permissions().mode();
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
}
