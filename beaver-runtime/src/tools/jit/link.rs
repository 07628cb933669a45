//! Finds every symbol that a module needs, before any of it runs.

use super::scalar::HostFunction;
use crate::base::digest::{Digest, Hasher};
use crate::base::error::{Error, ErrorKind, Result};
use crate::lowered::llvm_type::{LlvmFunctionType, LlvmType};
use crate::lowered::signature::types::Signatures;
use crate::native::image::image_of;
use crate::native::orc::SharedLibrary;
use crate::tools::runner_libraries;
use beaver_plan::__internal::quoted_list;
use object::{Object, ObjectSymbol};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// What a module may link against, for [`Runtime::jit_with`](crate::Runtime::jit_with).
///
/// A symbol is looked for among those given here, then in the libraries in order, then in this
/// process, and last in MLIR's runner libraries.
///
/// ```
/// use beaver_runtime::jit::JitOptions;
/// use beaver_runtime::{Runtime, stock};
///
/// extern "C" fn answer() -> i32 { 42 }
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let source = "func.func private @answer() -> i32
/// func.func @ask() -> i32 {
///   %value = func.call @answer() : () -> i32
///   return %value : i32
/// }";
/// let options = JitOptions::new().function("answer", answer as extern "C" fn() -> i32);
/// let jit = runtime.jit_with(&runtime.compile(&stock::to_llvm(), source)?, &options)?;
/// // SAFETY: the code only calls the function above.
/// assert_eq!(unsafe { jit.function::<fn() -> i32>("ask")?.call(()) }, 42);
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "pass it to `Runtime::jit_with`"]
pub struct JitOptions {
    /// Each address, with the function's LLVM type if that is known.
    symbols: BTreeMap<String, (usize, Option<LlvmFunctionType>)>,
    libraries: Vec<PathBuf>,
}

impl JitOptions {
    /// Nothing beyond the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Supplies a function that the module declares, and checks that their types agree. Pass it as
    /// a pointer: `read_sensor as extern "C" fn() -> i32`.
    pub fn function(mut self, name: impl Into<String>, function: impl HostFunction) -> Self {
        let (address, kind) = function.describe();
        self.symbols.insert(name.into(), (address, Some(kind)));
        self
    }

    /// Supplies any function or global by its address, unchecked.
    pub fn symbol(mut self, name: impl Into<String>, address: *const ()) -> Self {
        self.symbols.insert(name.into(), (address.expose_provenance(), None));
        self
    }

    /// Adds a shared library. It stays loaded until the process ends.
    pub fn library(mut self, path: impl Into<PathBuf>) -> Self {
        self.libraries.push(path.into());
        self
    }

    /// Stands for the code that it links in, where that affects a cached result.
    pub(crate) fn digest(&self) -> Digest {
        let mut hasher = Hasher::new("links");
        for (name, (address, _)) in &self.symbols {
            let image = image_of(*address).map(|image| (image.build_id, image.offset));
            hasher.field(name).field(format!("{image:?}"));
        }
        for path in &self.libraries {
            hasher
                .field(path.as_os_str().as_encoded_bytes())
                .field(std::fs::read(path).unwrap_or_default());
        }
        hasher.finish()
    }

    /// Adds to `found`, which has the addresses of the module's own data.
    pub(super) fn resolve(
        &self,
        object: &[u8],
        signatures: &Signatures,
        mut found: Vec<(String, usize)>,
    ) -> Result<Vec<(String, usize)>> {
        for (name, (_, given)) in &self.symbols {
            // Rust expects its caller to extend them, and a signless integer does not say how.
            let mut parameters = given.iter().flat_map(|given| &given.parameters);
            if let Some(narrow) = parameters.find(|kind| matches!(kind, LlvmType::Integer(8 | 16)))
            {
                let message = format!("the host function `{name}` cannot take an `{narrow}`");
                return Err(Error::new(ErrorKind::Signature, message)
                    .with_help("extend it to an `i32` on both sides"));
            }
            if let Some((given, declared)) = given
                .as_ref()
                .zip(signatures.imports.get(name))
                .filter(|(given, declared)| given != declared)
            {
                let message = format!(
                    "the module declares `{name}` as `{declared}`, and the host function is `{given}`"
                );
                return Err(Error::new(ErrorKind::Signature, message).with_help("make them agree; a memref is passed as its pointers, offset, sizes and strides"));
            }
        }
        let file =
            object::read::elf::ElfFile64::<object::Endianness>::parse(object).map_err(|cause| {
                crate::tools::jit::code::link_error(cause.to_string()).caused_by(cause)
            })?;
        // ORC has no run-time support for them here, and would give each a wrong address.
        if let Some(local) = file.symbols().find(|symbol| symbol.kind() == object::SymbolKind::Tls)
        {
            let message = format!(
                "the JIT cannot load the thread-local global `{}`",
                local.name().unwrap_or_default()
            );
            return Err(Error::new(ErrorKind::Link, message)
                .with_help("emit a shared library or a program instead"));
        }
        let undefined = file
            .symbols()
            .filter(|symbol| symbol.is_undefined())
            .filter_map(|symbol| Some((symbol.name().ok()?, symbol.is_weak())));
        let mut missing: BTreeMap<_, _> =
            undefined.filter(|(name, _)| !matches!(*name, "" | "_GLOBAL_OFFSET_TABLE_")).collect();
        found.iter().for_each(|(name, _)| _ = missing.remove(name.as_str()));
        let mut search = |missing: &mut BTreeMap<&str, bool>,
                          address_of: &dyn Fn(&str) -> Option<usize>| {
            missing.retain(|name, _| {
                address_of(name).map(|address| found.push(((*name).to_owned(), address))).is_none()
            });
        };
        search(&mut missing, &|name| self.symbols.get(name).map(|(address, _)| *address));
        for path in &self.libraries {
            // The loader would look for a bare name everywhere but here.
            let path = std::path::absolute(path)
                .ok()
                .filter(|absolute| absolute.is_file())
                .unwrap_or_else(|| path.clone());
            let library = SharedLibrary::open(&path).map_err(|cause| {
                Error::new(
                    ErrorKind::Link,
                    format!("cannot load the library `{}`: {cause}", path.display()),
                )
                .with_help("give the path of a shared library for this machine")
            })?;
            search(&mut missing, &|name| library.address(name));
        }
        let process = SharedLibrary::process();
        search(&mut missing, &|name| process.address(name));
        for path in runner_libraries::paths() {
            if let Some(library) =
                (!missing.is_empty()).then(|| SharedLibrary::open(&path).ok()).flatten()
            {
                search(&mut missing, &|name| library.address(name));
            }
        }
        missing.retain(|_, is_weak| !*is_weak);
        if missing.is_empty() {
            return Ok(found);
        }
        let message = format!(
            "the module needs symbols that nothing defines: {}",
            quoted_list(missing.keys())
        );
        Err(Error::new(ErrorKind::Link, message).with_help(
            "supply them with `JitOptions::function` or `JitOptions::library` (`--shared-libs`)",
        ))
    }
}
