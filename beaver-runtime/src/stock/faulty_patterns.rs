//! The canonicalisations of MLIR's that change what a program computes.
//!
//! They are turned off in a stock plan and in every step before one. A pipeline that has no stock
//! plan does just what `mlir-opt` does.

use beaver_plan::__internal::{Action, Node, Options};
use beaver_plan::OptionValue;

/// MLIR ignores a name that matches no pattern, so a test has a program for each.
const FAULTY: [&str; 3] = [
    // It gives a loop the wrong value where one result of an `scf.if` is forwarded twice.
    "(anonymous namespace)::WhileMoveIfDown",
    // It assumes that a tensor keeps the size that it had on entering a loop.
    "(anonymous namespace)::ForOpTensorCastFolder",
    // It reads from a tensor what should come from its buffer, and so misses any store between.
    "(anonymous namespace)::LoadOfToBuffer",
];

pub(crate) fn disable(node: &mut Node) {
    match &mut node.action {
        Action::Pass("canonicalize") => {
            let given = node
                .options
                .values
                .get("disable-patterns")
                .map(OptionValue::texts)
                .unwrap_or_default();
            let others = given.into_iter().filter(|name| !FAULTY.contains(name));
            let all = OptionValue::List(others.chain(FAULTY).map(OptionValue::from).collect());
            node.options.values.insert("disable-patterns".to_owned(), all);
        }
        Action::Pass("inline") => {
            let default = Node {
                action: Action::Pass("canonicalize"),
                options: Options::default(),
                origin: None,
            };
            node.options
                .pipelines
                .entry("default-pipeline".to_owned())
                .or_insert_with(|| vec![default]);
        }
        Action::Nested { steps, .. } => steps.iter_mut().for_each(disable),
        _ => {}
    }
    node.options.pipelines.values_mut().flatten().for_each(disable);
}
