//! What a build script tells Cargo to link and to watch.
//!
//! Cargo gives a raw link argument only to the programs of the package that has the script. A library and a search path
//! reach every crate that depends on it, so all that can be is said as those.

use crate::codegen::{Needed, linker_command};
use crate::support::{Error, ErrorKind, Result, write_file};
use crate::target::Resolved;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// A line break in `value` would start another instruction.
pub(super) fn tell_cargo(instruction: &str, value: &str) {
    println!("cargo::{instruction}={}", value.replace(['\n', '\r'], " "));
}

fn search(directory: &Path) {
    let directory = std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned());
    tell_cargo("rustc-link-search", &format!("native={}", directory.display()));
}

pub(super) fn link_arguments(arguments: &[String]) {
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        let mut value_of = |flag: &str| match argument.strip_prefix(flag)? {
            "" => arguments.next(),
            joined => Some(joined),
        };
        let path = Path::new(argument);
        if let Some(library) = value_of("-l") {
            match library.strip_prefix(':') {
                Some(file) => tell_cargo("rustc-link-lib", &format!("dylib:+verbatim={file}")),
                None => tell_cargo("rustc-link-lib", &format!("dylib={library}")),
            }
        } else if let Some(directory) = value_of("-L") {
            search(Path::new(directory));
        } else if let (true, Some(file)) = (
            path.is_file() && (argument.ends_with(".a") || argument.contains(".so")),
            path.file_name(),
        ) {
            search(&Path::new(".").join(path.parent().unwrap_or(path)));
            tell_cargo("rustc-link-lib", &format!("dylib:+verbatim={}", file.display()));
            tell_cargo("rerun-if-changed", argument);
        } else {
            tell_cargo("rustc-link-arg", argument);
        }
    }
}

/// A program finds LLVM's libraries only through a run path, which is a raw argument. So it is linked against stand-ins
/// that have their symbols, and whose names for the loader are their whole paths.
pub(super) fn link_libraries(
    needed: &Needed,
    directory: &Path,
    name: &str,
    target: &Resolved,
) -> Result<()> {
    for (library, (file, symbols)) in needed.names.iter().zip(&needed.files) {
        let stand_in = format!("{name}_{library}");
        let source = directory.join(format!("{stand_in}.c"));
        let definition = |(number, symbol)| {
            format!("void f{number}(void) __asm__({symbol:?});\nvoid f{number}(void) {{}}\n")
        };
        write_file(&source, symbols.iter().enumerate().map(definition).collect::<String>())?;
        let file = file.canonicalize().map_err(|cause| Error::io("find", file, cause))?;
        let linker = linker_command(target);
        let mut command = Command::new(&linker[0]);
        command
            .args(&linker[1..])
            .args(["-shared", "-nostdlib", "-fPIC", "-Xlinker", "-soname", "-Xlinker"])
            .arg(file);
        let output =
            command.arg(source).arg("-o").arg(directory.join(format!("lib{stand_in}.so"))).output();
        let output = output.map_err(|cause| Error::io("run", Path::new(&linker[0]), cause))?;
        if !output.status.success() {
            let message = format!(
                "cannot link against `{library}`: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
            return Err(Error::new(ErrorKind::Link, message)
                .with_help("name a C compiler for the target in `CC`"));
        }
        tell_cargo("rustc-link-lib", &format!("dylib={stand_in}"));
    }
    for library in &needed.names[needed.files.len()..] {
        tell_cargo("rustc-link-lib", &format!("dylib={library}"));
    }
    Ok(())
}

/// Watches the files that the assembly in a module's text takes in, and those that these take in.
pub(super) fn watch_included_files(module: &str, directory: &Path) {
    let mut pending = vec![module.replace("\\22", "\"").replace("\\09", "\t")];
    let mut seen = BTreeSet::new();
    while let Some(assembly) = pending.pop() {
        for directive in [".incbin", ".include"] {
            for rest in assembly.split(directive).skip(1) {
                let name = rest
                    .trim_start()
                    .strip_prefix('"')
                    .and_then(|rest| rest.split_once('"'))
                    .map(|(name, _)| name);
                match name.filter(|name| Path::new(name).is_file()) {
                    Some(name) if !seen.insert(name.to_owned()) => {}
                    Some(name) => {
                        tell_cargo("rerun-if-changed", name);
                        if directive == ".include" {
                            pending.push(std::fs::read_to_string(name).unwrap_or_default());
                        }
                    }
                    // A macro makes the name, so the script must run every time, as it does for a file that is missing.
                    None => tell_cargo(
                        "rerun-if-changed",
                        &directory.join("unknown-inclusion").display().to_string(),
                    ),
                }
            }
        }
    }
}
