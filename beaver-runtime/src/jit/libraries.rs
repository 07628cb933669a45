//! Opens the shared libraries that a caller names, which may use each other in any order.

use crate::ffi::SharedLibrary;
use crate::support::{Error, ErrorKind, Result, Unpoisoned};
use object::{Object, ObjectSymbol};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The loader would look for a bare name everywhere but here.
pub(super) fn located(path: &Path) -> PathBuf {
    std::path::absolute(path)
        .ok()
        .filter(|absolute| absolute.is_file())
        .unwrap_or_else(|| path.to_owned())
}

fn unloadable(path: &Path, cause: &str) -> Error {
    Error::new(ErrorKind::Link, format!("cannot load the library `{}`: {cause}", path.display()))
        .with_help("give the path of a shared library for this machine, and of each that it uses")
}

pub(super) fn open_all(paths: &[PathBuf]) -> Result<Vec<SharedLibrary>> {
    let paths: Vec<_> = paths.iter().map(|path| located(path)).collect();
    // Each keeps its symbols to itself, unless another needs them. The loader checks no library a second time.
    static UNCHECKED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let unchecked = || UNCHECKED.lock().unpoisoned();
    if paths.iter().all(|path| !unchecked().contains(path))
        && let Ok(libraries) = paths.iter().map(|path| SharedLibrary::open(path)).collect()
    {
        return Ok(libraries);
    }
    unchecked().extend(paths.iter().cloned());
    // One that uses another's globals opens only after it, so each round opens at least one more.
    for path in paths.iter().cycle().take(paths.len() * (paths.len() - 1)) {
        let _ = SharedLibrary::open_for_all(path);
    }
    let libraries: Vec<_> = paths
        .iter()
        .map(|path| SharedLibrary::open_for_all(path).map_err(|cause| unloadable(path, &cause)))
        .collect::<Result<_>>()?;
    // The loader would end the process at the first call of a function that is missing.
    let process = SharedLibrary::process();
    for path in &paths {
        let bytes = std::fs::read(path).unwrap_or_default();
        let file = object::File::parse(&bytes[..]).ok();
        let needed = file
            .iter()
            .flat_map(|file| file.dynamic_symbols())
            .filter(|symbol| symbol.is_undefined() && !symbol.is_weak());
        if let Some(name) = needed
            .filter_map(|symbol| symbol.name().ok())
            .find(|name| !name.is_empty() && process.address(name).is_none())
        {
            return Err(unloadable(path, &format!("undefined symbol: {name}")));
        }
    }
    Ok(libraries)
}
