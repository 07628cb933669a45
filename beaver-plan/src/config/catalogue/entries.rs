//! Reads the catalogue's text into entries that can be looked up by name.

use super::refinements;
use super::refinements::{ERASE_SCHEDULE, ERASE_SCHEDULE_ALIAS};
use crate::config::option_spec::{OptionSpec, Shape};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The passes of the linked MLIR, and Beaver's built-in ones.
#[derive(Default)]
#[doc(hidden)]
pub struct Catalogue {
    pub entries: BTreeMap<&'static str, CatalogueEntry>,
    /// The ops that can anchor a scope.
    pub anchors: Vec<&'static str>,
    pub dialects: Vec<&'static str>,
    /// What may follow `transform.apply_patterns.`.
    pub patterns: Vec<&'static str>,
}

#[doc(hidden)]
pub struct CatalogueEntry {
    pub name: &'static str,
    pub is_pipeline: bool,
    /// The upstream ops that it runs on. Empty means any.
    pub anchors: Vec<&'static str>,
    /// Whether ops of other dialects may qualify as well.
    pub by_interface: bool,
    pub options: Vec<OptionSpec<'static>>,
}

#[doc(hidden)]
pub fn catalogue() -> &'static Catalogue {
    static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(Catalogue::read);
    &CATALOGUE
}

impl Catalogue {
    /// The committed data, for comparing with the linked MLIR.
    pub const GENERATED: &str = include_str!("mlir-22.txt");

    pub fn get(&self, name: &str) -> Option<&CatalogueEntry> {
        self.entries.get(if name == ERASE_SCHEDULE_ALIAS { ERASE_SCHEDULE } else { name })
    }

    fn read() -> Self {
        let mut catalogue = Self::default();
        let mut entries: Vec<CatalogueEntry> = Vec::new();
        for line in Self::GENERATED.lines().chain(refinements::NAMED_PIPELINES.lines()) {
            let words: Vec<_> = line.split_ascii_whitespace().collect();
            match (words.as_slice(), entries.last_mut()) {
                (["dialect", name], _) => catalogue.dialects.push(name),
                (["patterns", name], _) => catalogue.patterns.push(name),
                (["anchor", op], _) => catalogue.anchors.push(op),
                (["option", name, words @ ..], Some(entry)) => {
                    let list = words.first() == Some(&"list");
                    let shape = refinements::shape(entry.name, name)
                        .unwrap_or_else(|| read_shape(&words[usize::from(list)..]));
                    entry.options.push(OptionSpec { name, shape, list, required: false });
                }
                ([kind @ ("pass" | "pipeline"), name, place, anchors @ ..], _) => {
                    entries.push(CatalogueEntry {
                        name,
                        is_pipeline: *kind == "pipeline",
                        anchors: anchors.to_vec(),
                        by_interface: *place == "interface",
                        options: Vec::new(),
                    });
                }
                _ => {}
            }
        }
        catalogue.entries = entries.into_iter().map(|entry| (entry.name, entry)).collect();
        catalogue
    }
}

fn read_shape(words: &[&'static str]) -> Shape<'static> {
    match words {
        ["bool"] => Shape::Bool,
        ["i32"] => Shape::Integer { min: i32::MIN.into(), max: i32::MAX.into() },
        ["i64"] => Shape::Integer { min: i64::MIN.into(), max: i64::MAX.into() },
        ["u32"] => Shape::Integer { min: 0, max: u32::MAX.into() },
        ["u64"] => Shape::Integer { min: 0, max: u64::MAX.into() },
        ["float"] => Shape::Float,
        ["pipeline"] => Shape::Pipeline,
        ["enum", cases @ ..] => Shape::Enum(cases.to_vec().leak()),
        _ => Shape::Text,
    }
}

impl CatalogueEntry {
    /// Whether it stands for steps that `beaver-runtime` runs one by one.
    pub fn is_named_pipeline(&self) -> bool {
        self.name.starts_with("stock::")
    }

    /// Whether the pass prints, writes files or runs outside tools, which no cache entry replays.
    pub fn has_outside_effects(&self) -> bool {
        matches!(
            self.name,
            "print-ir"
                | "print-op-stats"
                | "view-op-graph"
                | "snapshot-op-locations"
                | "gpu-module-to-binary"
                | "gpu-lower-to-nvvm-pipeline"
                | "gpu-lower-to-xevm-pipeline"
        )
    }

    /// Whether the pass claims to run on any op but crashes on a function.
    pub(super) fn crashes_on_functions(&self) -> bool {
        matches!(self.name, "convert-to-llvm" | "convert-to-emitc")
    }

    /// Whether the pass claims to run on any op but always fails on a function.
    pub(super) fn needs_symbol_table(&self) -> bool {
        matches!(self.name, "inline" | "symbol-dce")
    }
}
