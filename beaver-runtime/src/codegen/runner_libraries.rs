//! MLIR's libraries for printing, timing, sparse tensors and `async`, and LLVM's for OpenMP, and which of them an
//! object needs.

use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;
use std::path::PathBuf;

pub(crate) fn directory() -> PathBuf {
    std::env::var_os("BEAVER_RUNNER_DIR")
        .map_or_else(|| PathBuf::from(env!("BEAVER_LLVM_LIBRARY_DIR")), PathBuf::from)
}

/// Their names as a linker takes them, in the order in which they are searched.
const NAMES: [&str; 4] = ["mlir_c_runner_utils", "mlir_runner_utils", "mlir_async_runtime", "omp"];

fn path(name: &str) -> PathBuf {
    directory().join(format!("lib{name}.so"))
}

pub(crate) fn paths() -> [PathBuf; 4] {
    NAMES.map(path)
}

/// The symbols that `objects` must have and do not define.
pub(crate) fn missing_from<'a>(objects: &[&'a [u8]]) -> BTreeSet<&'a str> {
    let files: Vec<_> =
        objects.iter().filter_map(|object| object::File::parse(*object).ok()).collect();
    let symbols =
        || files.iter().flat_map(|file| file.symbols()).filter(|symbol| symbol.is_global());
    let mut missing: BTreeSet<_> = symbols()
        .filter(|symbol| symbol.is_undefined() && !symbol.is_weak())
        .filter_map(|symbol| symbol.name().ok())
        .collect();
    for name in
        symbols().filter(|symbol| !symbol.is_undefined()).filter_map(|symbol| symbol.name().ok())
    {
        missing.remove(name);
    }
    missing
}

/// Some libraries, as a linker takes them.
pub(crate) struct Needed {
    pub(crate) names: Vec<&'static str>,
    /// The file of each that the system does not have, and the symbols that are needed of it.
    pub(crate) files: Vec<(PathBuf, Vec<String>)>,
    /// Where those are that the system does not have.
    pub(crate) directory: Option<PathBuf>,
}

/// The libraries that define a symbol which `objects` lack. One that is missing, or is for another machine, defines none.
pub(crate) fn needed_by(objects: &[&[u8]]) -> Needed {
    let mut missing = missing_from(objects);
    let machine =
        objects.iter().find_map(|object| Some(object::File::parse(*object).ok()?.architecture()));
    let mut files = Vec::new();
    let is_needed = |name: &&'static str| {
        let bytes = std::fs::read(path(name)).unwrap_or_default();
        let library = object::File::parse(&bytes[..])
            .ok()
            .filter(|library| Some(library.architecture()) == machine);
        let symbols = library
            .iter()
            .flat_map(|library| library.dynamic_symbols())
            .filter(|symbol| symbol.is_definition());
        let defined: BTreeSet<_> = symbols.filter_map(|symbol| symbol.name().ok()).collect();
        let needed = Vec::from_iter(
            missing.extract_if(.., |name| defined.contains(*name)).map(str::to_owned),
        );
        let is_needed = !needed.is_empty();
        if is_needed {
            files.push((path(name), needed));
        }
        is_needed
    };
    let mut names: Vec<_> = NAMES.into_iter().filter(is_needed).collect();
    let directory = if names.is_empty() { None } else { std::path::absolute(directory()).ok() };
    // LLVM calls it for an atomic operation that the CPU has no instruction for.
    names.extend(missing.iter().any(|name| name.starts_with("__atomic_")).then_some("atomic"));
    Needed { names, files, directory }
}
