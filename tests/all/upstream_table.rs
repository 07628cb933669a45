//! The table of MLIR's ops against the linked MLIR and its TableGen files.

use crate::support::*;
use beaver_plan::__internal::dialect::upstream::{TABLE, hand_written_ops, table, write_table};
use beaver_plan::__internal::dialect::{Holds, Trait, read_ods};
use beaver_runtime::__private::dialect::Given;
use beaver_runtime::__private::probes::{held, infers_types};
use beaver_runtime::Plan;
use beaver_runtime::ir::Builder;
use std::collections::{BTreeMap, BTreeSet};

/// Runs `test` with every dialect loaded, and the names of all their ops.
fn with_all_dialects(test: impl FnOnce(&Builder<'_>, &[String])) {
    let run = runtime().with_context(&Plan::new(), |context| {
        let ops = context
            .dialects()
            .iter()
            .map(|dialect| context.operations(dialect))
            .collect::<Result<Vec<_>, _>>()?;
        context
            .module(|b| {
                test(b, &ops.concat());
                Ok(())
            })
            .map(drop)
    });
    run.unwrap();
}

#[test]
fn the_table_is_that_of_the_linked_mlir() {
    let mut dialects = BTreeMap::new();
    for records in test_support::tablegen::upstream_records() {
        read_ods(&records, &mut dialects).unwrap();
    }
    hand_written_ops(dialects.get_mut("affine").unwrap());
    with_all_dialects(|b, registered| {
        for (name, dialect) in &mut dialects {
            dialect.ops.retain(|op| registered.contains(&format!("{name}.{}", op.name)));
            for op in
                dialect.ops.iter_mut().filter(|op| infers_types(b, &format!("{name}.{}", op.name)))
            {
                op.traits.insert(Trait::InfersTypes);
            }
        }
        dialects.retain(|_, dialect| !dialect.ops.is_empty());
        let count: usize = dialects.values().map(|dialect| dialect.ops.len()).sum();
        assert_eq!(count, registered.len(), "some op of the linked MLIR has no definition");
    });
    let linked = write_table(dialects);
    if let Some(path) = std::env::var_os("WRITE_OPS_TO") {
        return std::fs::write(path, linked).unwrap();
    }
    let differing =
        linked.lines().zip(TABLE.lines()).find(|(linked, committed)| linked != committed);
    assert!(linked == TABLE, "run tools/update-ops; the first difference is {differing:?}");
}

/// Beaver makes these attributes without their C++ classes, so each must be the very one that MLIR's parser gives.
#[test]
fn each_case_of_each_enum_is_the_attribute_that_mlir_parses() {
    with_all_dialects(|b, _| {
        let mut seen = BTreeSet::new();
        for (position, entry) in table().ops.iter().enumerate() {
            for field in &entry.op().attributes {
                let mut holds = &field.holds;
                while let Holds::Optional(inner) | Holds::List(inner) = holds {
                    holds = inner;
                }
                let Holds::Case(item, Some(kind)) = holds else { continue };
                if !seen.insert(kind) {
                    continue;
                }
                let numbering =
                    entry.dialect().described().definition.items[*item].numbering.as_ref().unwrap();
                let mut texts = BTreeSet::new();
                for number in &numbering.values {
                    let made = held(b, position, holds, &Given::Integer(*number as i64)).unwrap();
                    assert_eq!(b.parse_attribute(&made.to_string()).ok(), Some(made));
                    texts.insert(made.to_string());
                }
                assert_eq!(texts.len(), BTreeSet::from_iter(&numbering.values).len(), "{kind}");
            }
        }
        assert!(seen.len() > 100);
    });
}
