//! What a caller supplies to the JIT.

use super::host::{Host, HostFunction};
use crate::ffi::image_of;
use crate::support::{Digest, Hasher};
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
    /// Each address, with the function's type if that is known.
    pub(super) symbols: BTreeMap<String, (usize, Option<Host>)>,
    pub(super) libraries: Vec<PathBuf>,
    pub(super) perf_map: bool,
}

impl JitOptions {
    /// Nothing beyond the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Supplies a function that the module declares, and checks that their types agree. Pass it as
    /// a pointer: `read_sensor as extern "C" fn() -> i32`.
    pub fn function(mut self, name: impl Into<String>, function: impl HostFunction) -> Self {
        let host = function.describe();
        self.symbols.insert(name.into(), (host.address, Some(host)));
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

    /// Lets `perf` name the functions, through a file in `/tmp` that stays there.
    pub fn perf_map(self, perf_map: bool) -> Self {
        Self { perf_map, ..self }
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
}
