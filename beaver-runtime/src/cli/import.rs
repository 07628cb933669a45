//! `beaver import`, which runs TableGen and writes its dialects as Rust.

use super::arguments::Import;
use super::console::print;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::dialect::{Imported, import_ods};
use beaver_plan::__internal::{decode, write_atomically};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder of the LLVM whose TableGen and includes are used. That of the build serves unless the variable names one.
fn llvm_prefix() -> PathBuf {
    let built = Path::new(env!("BEAVER_LLVM_LIBRARY_DIR"));
    std::env::var_os("MLIR_SYS_220_PREFIX")
        .map_or_else(|| built.parent().unwrap_or(built).to_owned(), PathBuf::from)
}

/// The files in a rule for `make`. TableGen does not escape their spaces, so each ends where it names a file.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut words = Vec::new();
    for word in rule.split_once(": ").map_or("", |(_, files)| files).trim_end().split(' ') {
        words.push(word);
        let file = PathBuf::from(words.join(" "));
        if file.is_file() {
            files.push(file);
            words.clear();
        }
    }
    files
}

/// The records of one file, as JSON. The files that it includes are added to `read`.
fn records(file: &Path, includes: &[PathBuf], read: &mut Vec<PathBuf>) -> Result<Vec<u8>> {
    let bytes = std::fs::read(file).map_err(|cause| Error::io("read", file, cause))?;
    let text = decode(&bytes).map_err(|problem| Error::of(ErrorKind::Input, problem))?;
    let scratch =
        tempfile::tempdir().map_err(|cause| Error::io("create", &std::env::temp_dir(), cause))?;
    let [copy, json, dependencies] =
        ["root.td", "records.json", "records.d"].map(|name| scratch.path().join(name));
    // TableGen reads only UTF-8 without a byte-order mark.
    std::fs::write(&copy, text).map_err(|cause| Error::io("write", &copy, cause))?;
    let prefix = llvm_prefix();
    let program = prefix.join("bin/llvm-tblgen");
    let mut command = Command::new(&program);
    command.arg("--dump-json").arg(&copy).arg("-o").arg(&json).arg("-d").arg(&dependencies);
    let own =
        file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    for folder in includes.iter().map(PathBuf::as_path).chain([own, &prefix.join("include")]) {
        command.arg("-I").arg(folder);
    }
    let ran = command.output().map_err(|cause| {
        Error::io("run", &program, cause).with_help(
            "install LLVM 22 with MLIR's headers, and set `MLIR_SYS_220_PREFIX` to where it is",
        )
    })?;
    if !ran.status.success() {
        let said = String::from_utf8_lossy(&ran.stderr)
            .replace(&*copy.to_string_lossy(), &file.to_string_lossy());
        let message = format!("TableGen refuses `{}`:\n{}", file.display(), said.trim_end());
        let help = "give each folder that it includes from with `-I`, and name the file that includes the others";
        return Err(Error::new(ErrorKind::Input, message).with_help(help));
    }
    let listed = std::fs::read_to_string(&dependencies).unwrap_or_default();
    read.extend(prerequisites(&listed));
    read.push(file.to_owned());
    std::fs::read(&json).map_err(|cause| Error::io("read", &json, cause))
}

pub(super) fn import(options: &Import) -> Result<()> {
    let mut read = Vec::new();
    let files = options
        .files
        .iter()
        .map(|file| records(file, &options.includes, &mut read))
        .collect::<Result<Vec<_>>>()?;
    let imported = import_ods(&files, options.dialect.as_deref(), options.new_name.as_deref());
    let Imported { source, dialects, left } =
        imported.map_err(|problem| Error::of(ErrorKind::Input, problem))?;
    match options.output.as_deref().filter(|path| *path != Path::new("-")) {
        Some(path) => {
            super::outputs::check_apart(path, &read)?;
            write_atomically(path, |file| file.write_all(source.as_bytes()))
                .map_err(|cause| Error::io("write", path, cause))?;
        }
        None => print(source)?,
    }
    for (name, ops) in dialects {
        eprintln!("`{name}`: {ops} op{}", if ops == 1 { "" } else { "s" });
    }
    eprintln!("left to write: {left}{}", if left == 0 { "" } else { ", each at a `TODO` comment" });
    Ok(())
}
