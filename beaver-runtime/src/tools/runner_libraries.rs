//! MLIR's libraries for printing, timing, `bf16`, sparse tensors and `async`, and which of them an
//! object needs.

use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;
use std::path::PathBuf;

pub(crate) fn directory() -> PathBuf {
    std::env::var_os("BEAVER_RUNNER_DIR")
        .map_or_else(|| PathBuf::from(env!("BEAVER_LLVM_LIBRARY_DIR")), PathBuf::from)
}

/// Their names as a linker takes them, in the order in which they are searched.
const NAMES: [&str; 3] = ["mlir_c_runner_utils", "mlir_runner_utils", "mlir_async_runtime"];

fn path(name: &str) -> PathBuf {
    directory().join(format!("lib{name}.so"))
}

pub(crate) fn paths() -> [PathBuf; 3] {
    NAMES.map(path)
}

/// The names of the libraries that define a symbol which `objects` use and do not define. A library
/// that is missing, or is for another machine, defines none.
pub(crate) fn needed_by(objects: &[impl AsRef<[u8]>]) -> Vec<&'static str> {
    let files: Vec<_> =
        objects.iter().filter_map(|object| object::File::parse(object.as_ref()).ok()).collect();
    let names = |is_undefined: bool| -> BTreeSet<_> {
        let symbols = files.iter().flat_map(|file| file.symbols());
        symbols
            .filter(|symbol| symbol.is_global() && symbol.is_undefined() == is_undefined)
            .filter_map(|symbol| symbol.name_bytes().ok())
            .collect()
    };
    let mut missing = &names(true) - &names(false);
    let is_needed = |name: &&'static str| {
        let (bytes, before) = (std::fs::read(path(name)).unwrap_or_default(), missing.len());
        let library = object::File::parse(&bytes[..]).ok();
        let library = library.filter(|library| {
            files.iter().all(|file| file.architecture() == library.architecture())
        });
        let symbols = library
            .iter()
            .flat_map(|library| library.dynamic_symbols())
            .filter(|symbol| symbol.is_definition());
        let defined: BTreeSet<_> = symbols.filter_map(|symbol| symbol.name_bytes().ok()).collect();
        missing.retain(|name| !defined.contains(*name));
        missing.len() < before
    };
    NAMES.into_iter().filter(is_needed).collect()
}
