//! Imports each of MLIR's dialects under another name.

use super::{DECLARED, PREFIX};
use crate::tablegen::{ops_in, upstream_records};
use beaver_plan::__internal::dialect::import_ods;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

/// Writes a file for each dialect into `folder`, and a `lib.rs` whose `ALL` lists them.
pub fn write_upstream(folder: &Path) {
    let mut files = BTreeMap::<String, Vec<Vec<u8>>>::new();
    let mut declared = BTreeSet::new();
    for records in upstream_records() {
        let ops = ops_in(&records);
        for dialect in BTreeSet::from_iter(ops.iter().map(|op| &op.dialect)) {
            files.entry(dialect.clone()).or_default().push(records.clone());
        }
        for op in ops.iter().filter(|op| op.is_declared) {
            declared.insert(format!("{}.{}\n", op.dialect, op.name));
        }
    }
    let mut root = String::new();
    let mut all = String::new();
    for (dialect, records) in files {
        let name = format!("{PREFIX}{dialect}");
        let imported = import_ods(&records, Some(&dialect), Some(&name)).unwrap();
        std::fs::write(folder.join(format!("{name}.rs")), imported.source).unwrap();
        writeln!(root, "pub mod {name};").unwrap();
        write!(all, "{name}::{name}::__DIALECT, ").unwrap();
    }
    writeln!(root, "pub const ALL: &[beaver_runtime::Callback] = &[{all}];").unwrap();
    std::fs::write(folder.join("lib.rs"), root).unwrap();
    std::fs::write(folder.join(DECLARED), String::from_iter(declared)).unwrap();
}
