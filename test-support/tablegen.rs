//! Reads TableGen files with `llvm-tblgen`, apart from the importer that is under test.

use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The TableGen file beside each header that declares ops.
fn files_of_ops(folder: &Path, found: &mut Vec<PathBuf>) {
    let paths =
        BTreeSet::from_iter(std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    for path in paths {
        if path.is_dir() {
            files_of_ops(&path, found);
        } else if let Some(stem) = path.to_str().unwrap().strip_suffix(".h.inc")
            && std::fs::read_to_string(&path).unwrap().contains("GET_OP_CLASSES")
        {
            found.push(format!("{stem}.td").into());
        }
    }
}

fn prefix() -> PathBuf {
    std::env::var_os("TABLEGEN_220_PREFIX").unwrap().into()
}

/// The records of a file, as JSON. It may include from its own folder, from MLIR's and from `include`.
pub(crate) fn records(file: &Path, include: &Path) -> Vec<u8> {
    let mut tblgen = Command::new(prefix().join("bin/llvm-tblgen"));
    for folder in [include, file.parent().unwrap(), &prefix().join("include")] {
        tblgen.arg("-I").arg(folder);
    }
    let ran = tblgen.arg("--dump-json").arg(file).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    ran.stdout
}

/// The records of each of MLIR's files that has ops.
pub fn upstream_records() -> impl Iterator<Item = Vec<u8>> {
    let include = prefix().join("include");
    let mut files = Vec::new();
    files_of_ops(&include.join("mlir"), &mut files);
    files.into_iter().map(move |file| records(&file, &include))
}

/// What TableGen says of an op's text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OpText {
    pub(crate) dialect: String,
    pub(crate) name: String,
    /// Whether it has a format with no directive in C++.
    pub(crate) is_declared: bool,
    /// Whether its result types may come from C++, which its format then need not show.
    pub(crate) infers_in_cpp: bool,
}

pub(crate) fn ops_in(records: &[u8]) -> Vec<OpText> {
    let all: Value = serde_json::from_slice(records).unwrap();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let record = |reference: &Value| &all[text(&reference["def"])];
    let ops = all["!instanceof"]["Op"].as_array().unwrap().iter().map(|name| {
        let op = &all[text(name)];
        let format = text(&op["assemblyFormat"]);
        let mut traits = op["traits"].as_array().unwrap().iter().map(record);
        OpText {
            dialect: text(&record(&op["opDialect"])["name"]),
            name: text(&op["opName"]),
            is_declared: !format.is_empty() && !format.contains("custom<"),
            infers_in_cpp: traits.any(|own| own["cppInterfaceName"] == "InferTypeOpInterface"),
        }
    });
    ops.collect()
}
