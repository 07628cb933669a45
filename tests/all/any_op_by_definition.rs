//! Ops whose parts each fit their definition, and are otherwise random. These get past the builder's own checks, and so
//! find what MLIR's verifiers and its type inference take for granted. A crash here calls for a rule in `ir/assumptions`.

use crate::support::*;
use beaver_plan::__internal::dialect::upstream::table;
use beaver_runtime::Plan;
use beaver_runtime::dialects::linalg;
use beaver_runtime::ir::query;
use test_support::any_op::{Maker, with_maker};

/// Makes ops of one kind, and asks MLIR all that a pass could about each. It returns how many were made.
fn try_one(maker: &mut Maker<'_, '_>, position: usize, attempts: u64) -> usize {
    let mut made = 0;
    for _ in 0..attempts {
        let Ok(op) = maker.op(position) else { continue };
        made += 1;
        // Printing verifies it.
        assert!(!op.to_string().is_empty());
        // Only a setter writes the body of a named op of `linalg` that was made by name.
        if let Some(named) = linalg::ElementwiseOp::of(op) {
            let _ = named.set_kind(maker.builder(), named.kind());
        }
        let _ = op.operands().iter().filter(|value| query::reads(**value).matches(op)).count();
        maker.builder().erase(op).unwrap();
    }
    made
}

#[test]
fn an_op_that_fits_its_definition_is_verified_or_refused() {
    let setting = |name: &str, default: u64| {
        std::env::var(name).map_or(default, |text| text.parse().unwrap())
    };
    let attempts = setting("ANY_OP_ATTEMPTS", 16);
    let mut made = 0;
    let tried = runtime().with_context(&Plan::new(), |context| {
        with_maker(context, &[], |maker| {
            for position in 0..table().ops.len() {
                maker.seed(setting("ANY_OP_SEED", 1), position);
                made += try_one(maker, position, attempts);
            }
        })
    });
    tried.unwrap();
    assert!(made > table().ops.len() * attempts as usize / 3);
}
