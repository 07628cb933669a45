//! The runtime's methods that write an artifact to a file.

use super::header;
use super::link::{link, static_library};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::write_file;
use crate::engine::codegen::image::CodeReport;
use crate::engine::codegen::purpose::Purpose;
use crate::lowered::artifact::Artifact;
use crate::lowered::signature::types::{ScalarKind, ValueType};
use crate::lowered::target::Resolved;
use crate::observe::events::Phase;
use crate::runtime::state::Runtime;
use std::path::Path;

impl Runtime {
    /// Writes an object file. A function of scalars is a C function as it stands, and any other
    /// gets a `_mlir_ciface_` wrapper, as [`emit_c_header`](Self::emit_c_header) declares.
    ///
    /// # Errors
    ///
    /// If the module is not fully lowered, LLVM cannot generate code for it, or the file cannot be written.
    pub fn emit_object(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Purpose::Object, path.as_ref(), |object| Ok(object.to_vec()))
    }

    /// Writes a static library of that object.
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object).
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
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object), or if the linker is missing or fails.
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
    ///
    /// # Errors
    ///
    /// As for [`emit_shared_library`](Self::emit_shared_library), or if the module has no suitable `main`.
    pub fn emit_executable(
        &self,
        artifact: &Artifact,
        path: impl AsRef<Path>,
    ) -> Result<CodeReport> {
        use std::os::unix::fs::PermissionsExt;
        let (path, target) = (path.as_ref(), Resolved::new(&artifact.target)?);
        artifact.outline()?;
        let main = artifact.signatures()?.get("main")?.clone();
        if !matches!(main.results[..], [ValueType::Scalar(ScalarKind::I32)]) {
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
        make_executable().map(|()| report).map_err(|cause| Error::io("write", path, cause))
    }

    /// Writes assembly text, of the module compiled in one piece.
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object).
    pub fn emit_assembly(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Purpose::Assembly, path.as_ref(), |text| Ok(text.to_vec()))
    }

    /// Writes optimised LLVM IR as text, of the module compiled in one piece.
    ///
    /// # Errors
    ///
    /// As for [`emit_object`](Self::emit_object).
    pub fn emit_llvm_ir(&self, artifact: &Artifact, path: impl AsRef<Path>) -> Result<CodeReport> {
        self.emit(artifact, Purpose::LlvmIr, path.as_ref(), |text| Ok(text.to_vec()))
    }

    /// Writes a header for C and C++ that declares the module's public functions.
    ///
    /// # Errors
    ///
    /// If the module is not fully lowered, or the file cannot be written.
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
        let recorder = self.recorder(&artifact.plan, None);
        let image = self.image(artifact, purpose, &recorder)?;
        let written = recorder
            .report()
            .span(Phase::Emit, "write the output", || write_file(path, finish(&image.output()?)?));
        written.inspect_err(|error| recorder.note("emission failed", error.summary()))?;
        Ok(CodeReport { timings: recorder.take_timings(), ..image.report })
    }
}
