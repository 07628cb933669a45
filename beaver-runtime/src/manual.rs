//! Beaver's manual. This module exists only in the documentation.

// A page links to another by a label that it defines at its end. Markdown takes a label's first
// definition, so those here turn the same links into rustdoc's.
macro_rules! pages {
    ($($name:ident = $file:literal, $summary:literal;)*) => {$(
        #[doc = $summary]
        ///
        /// [analyses]: crate::manual::analyses
        /// [cache]: crate::manual::cache
        /// [cache#machine-code]: crate::manual::cache#machine-code
        /// [checking]: crate::manual::checking
        /// [defcompiler]: crate::manual::defcompiler
        /// [dialects]: crate::manual::dialects
        /// [fast-plans]: crate::manual::fast_plans
        /// [from-cpp]: crate::manual::from_cpp
        /// [guards]: crate::manual::guards
        /// [guide]: crate::manual::guide
        /// [interfaces]: crate::manual::interfaces
        /// [lowerings]: crate::manual::lowerings
        /// [passes]: crate::manual::passes
        /// [program]: crate::manual::program
        /// [rules]: crate::manual::rules
        /// [schedules]: crate::manual::schedules
        /// [schedules#tuning]: crate::manual::schedules#tuning
        /// [separately]: crate::manual::separately
        /// [shipping#a-languages-runtime]: crate::manual::shipping#a-languages-runtime
        /// [shipping#calls]: crate::manual::shipping#calls
        /// [shipping#files]: crate::manual::shipping#files
        /// [stock-plans]: crate::manual::stock_plans
        /// [stock-plans#tensors-at-a-functions-boundary]: crate::manual::stock_plans#tensors-at-a-functions-boundary
        /// [text]: crate::manual::text
        /// [types]: crate::manual::types
        /// [upstream-ops]: crate::manual::upstream_ops
        ///
        #[doc = include_str!(concat!("../docs/", $file))]
        pub mod $name {}
    )*};
}

pages! {
    tutorial = "tutorial.md", "A whole language, from its text to a native program.";
    guide = "guide.md", "Plans, errors, and looking inside a compile.";
    from_cpp = "from-cpp.md", "What each part of a project in C++ and ODS becomes.";
    stock_plans = "stock-plans.md", "What `to_llvm` takes and refuses, and who owns a buffer.";
    fast_plans = "fast-plans.md", "`fast_cpu` and `parallel_cpu`, and the way from a model to a call.";
    checking = "checking.md", "Finding the step that changes what a program computes.";
    guards = "guards.md", "The rewrites of MLIR's that Beaver keeps from changing a result.";
    defcompiler = "defcompiler.md", "The macro's syntax, identities and the lock file.";
    dialects = "dialects.md", "Types, attributes and ops in Rust, with their constraints and their traits.";
    text = "text.md", "Formats, and parsers and printers in Rust.";
    interfaces = "interfaces.md", "Your own functions, loops and variables under MLIR's passes, and interfaces of your own.";
    analyses = "analyses.md", "MLIR's analyses, and data flow in Rust.";
    lowerings = "lowerings.md", "From your dialect to others, conversions, and testing a pass.";
    rules = "rules.md", "Rewrite rules, and checking that they keep every value.";
    passes = "passes.md", "Rust passes, queries, rewrites and front ends.";
    types = "types.md", "Views of built-in types and attributes, and numbers of any width.";
    upstream_ops = "upstream-ops.md", "The functions, views and enums of MLIR's own dialects.";
    schedules = "schedules.md", "Transform schedules, ops in Rust, and the tuner.";
    cache = "cache.md", "Keys, incremental code, bounds and sharing.";
    separately = "separately.md", "Running steps on one function at a time, so that an edit is quick.";
    shipping = "shipping.md", "Typed calls, linking, object files and `build.rs`.";
    program = "program.md", "The commands and flags of `beaver`.";
    formats = "formats.md", "Stored files, encodings and bounds on input.";
}
