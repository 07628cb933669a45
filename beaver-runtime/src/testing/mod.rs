//! Tests a pass or a plan on text, as MLIR's own tests do.
//!
//! [`check`] runs it and holds the result against the text's comments. [`Suite`] runs a folder of files with `RUN`
//! lines. Both use the programs of the LLVM that Beaver was built with. [`check_plan`] runs the text before and after
//! each step, and compares the results. [`check_rules`] does so for both sides of each rule.
//!
//! ```
//! beaver_runtime::testing::check("canonicalize", "
//!     // CHECK: arith.constant 4 : i32
//!     func.func @four() -> i32 {
//!       %two = arith.constant 2 : i32
//!       %four = arith.addi %two, %two : i32
//!       return %four : i32
//!     }");
//! ```

mod check;
pub(crate) mod checker;
mod plans;
mod suite;

pub use check::{Subject, check, try_check};
pub use checker::report::{CheckReport, Difference};
pub use checker::rules::check::check_rules;
pub use checker::settings::PlanCheck;
pub use plans::{check_plan, try_check_plan};
pub use suite::Suite;
