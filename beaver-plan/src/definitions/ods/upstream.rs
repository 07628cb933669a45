//! The definition of each op of the linked MLIR. `tools/update-ops` writes the table.
//!
//! Each line of the table is a name, a space and JSON. A dialect's line has all but its ops, which follow it. A line is
//! parsed when it is first needed, so a compile pays only for the ops that it makes.

#![allow(missing_docs, reason = "only Beaver's own crates see these types")]

use crate::definitions::dialect::model::{Count, Definition, Field, Group, Holds, Op};
use crate::definitions::dialect::reference::Described;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

pub const TABLE: &str = include_str!("mlir-22.txt");

/// A line of the table.
pub struct Line<T> {
    pub name: &'static str,
    json: &'static str,
    parsed: OnceLock<Box<T>>,
}

pub struct UpstreamDialect {
    pub line: Line<Described>,
    /// Its positions among all ops.
    pub ops: Range<usize>,
}

pub struct UpstreamOp {
    pub line: Line<Op>,
    dialect: usize,
}

pub struct Table {
    pub dialects: Vec<UpstreamDialect>,
    pub ops: Vec<UpstreamOp>,
}

const WRITTEN: &str = "the table was written from these types";

impl UpstreamDialect {
    /// Its definition, which lists no ops.
    pub fn described(&self) -> &Described {
        let parse =
            || Described { callback: None, definition: Definition::from_json(self.line.json) };
        self.line.parsed.get_or_init(|| Box::new(parse()))
    }
}

impl UpstreamOp {
    #[inline]
    pub fn op(&self) -> &Op {
        self.line.parsed.get_or_init(|| serde_json::from_str(self.line.json).expect(WRITTEN))
    }

    #[inline]
    pub fn dialect(&self) -> &'static UpstreamDialect {
        &table().dialects[self.dialect]
    }
}

#[inline]
pub fn table() -> &'static Table {
    static PARSED: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table { dialects: Vec::new(), ops: Vec::new() };
        for (name, json) in TABLE.lines().filter_map(|line| line.split_once(' ')) {
            let count = table.ops.len();
            if name.contains('.') {
                let dialect = table.dialects.len() - 1;
                let line = Line { name, json, parsed: OnceLock::new() };
                table.ops.push(UpstreamOp { line, dialect });
                table.dialects[dialect].ops.end += 1;
            } else {
                let line = Line { name, json, parsed: OnceLock::new() };
                table.dialects.push(UpstreamDialect { line, ops: count..count });
            }
        }
        table
    });
    &PARSED
}

/// The two ops that MLIR defines in C++ alone.
pub fn hand_written_ops(affine: &mut Definition) {
    for (name, class, maps) in [
        ("dma_start", "AffineDmaStartOp", &["src_map", "dst_map", "tag_map"][..]),
        ("dma_wait", "AffineDmaWaitOp", &["tag_map"]),
    ] {
        let field = |name: &&str| Field {
            name: (*name).to_owned(),
            holds: Holds::AffineMap,
            ..Field::default()
        };
        let operands =
            Group { name: "operands".to_owned(), count: Count::Variadic, ..Group::default() };
        affine.ops.push(Op {
            name: name.to_owned(),
            class: format!("affine::{class}"),
            order: ["operands"].iter().chain(maps).map(|name| (*name).to_owned()).collect(),
            operands: vec![operands],
            attributes: maps.iter().map(field).collect(),
            ..Op::default()
        });
    }
}

/// The text of a table of these dialects.
pub fn write_table(dialects: BTreeMap<String, Definition>) -> String {
    let mut text = String::new();
    for (name, mut dialect) in dialects {
        let mut ops = std::mem::take(&mut dialect.ops);
        ops.sort_by(|left, right| left.name.cmp(&right.name));
        text += &format!("{name} {}\n", dialect.to_json());
        for op in ops {
            text += &format!("{name}.{} {}\n", op.name, serde_json::to_string(&op).expect(WRITTEN));
        }
    }
    text
}
