//! Tests a pass or a plan on text, as MLIR's own tests do.
//!
//! [`check`] runs it and holds the result against the text's comments. [`Suite`] runs a folder of files with `RUN`
//! lines. Both use the `FileCheck` program of the LLVM that Beaver was built with.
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
mod suite;

pub use check::{Subject, check, try_check};
pub use suite::Suite;
