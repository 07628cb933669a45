//! A module for each dialect, which the build script writes from the table of MLIR's ops.

#![allow(
    dead_code,
    non_camel_case_types,
    non_upper_case_globals,
    unreachable_pub,
    unused_imports,
    unused_lifetimes,
    clippy::all,
    clippy::missing_errors_doc,
    reason = "the names are ODS's, and a function that is written by hand hides the one here"
)]

include!(concat!(env!("OUT_DIR"), "/dialects.rs"));
