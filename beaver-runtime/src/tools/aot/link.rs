//! Turns objects into a static library, or has the system's linker make a shared library or a program.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::write_file;
use crate::lowered::target::Resolved;
use crate::native::target::{Triple, archive};
use crate::tools::runner_libraries;
use std::ffi::OsString;
use std::process::Command;

pub(super) fn static_library(objects: &[Vec<u8>]) -> Result<Vec<u8>> {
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
pub(super) fn link(object: &[u8], target: &Resolved, flags: &[&str]) -> Result<Vec<u8>> {
    let directory = tempfile::tempdir()
        .map_err(|cause| Error::io("make a directory in", &std::env::temp_dir(), cause))?;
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
            .caused_by(cause)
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
    std::fs::read(&linked).map_err(|cause| Error::io("read", &linked, cause))
}
