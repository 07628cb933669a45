//! Holds `beaver import` to real dialects. `.ci/imports` runs it.
//!
//! Imported code must be compiled before it can be tried, so there are two stages. `write` imports the dialects into a
//! crate of their own. That crate's `main` then calls `upstream` or `suite` with them.

pub mod suite;
pub mod upstream;
pub mod write;

use beaver_plan::__internal::descriptor_of;
use beaver_plan::__internal::dialect::Definition;
use beaver_runtime::__private::declared_dialect;
use beaver_runtime::{Callback, Plan};

/// What stands before the name of each of MLIR's dialects once it is imported.
const PREFIX: &str = "my_";

/// The file in which the first stage lists the ops whose syntax TableGen declares.
const DECLARED: &str = "declared.txt";

/// Adds the dialects to `plan`, and returns their definitions too.
fn with_dialects(mut plan: Plan, dialects: &[Callback]) -> (Plan, Vec<Definition>) {
    let mut definitions = Vec::new();
    for dialect in dialects {
        definitions.push(Definition::from_json(descriptor_of(*dialect).dialect.unwrap().json));
        plan = plan.add_dialect(declared_dialect(*dialect)).unwrap();
    }
    (plan, definitions)
}
