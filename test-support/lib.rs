//! Support for the tests and the benchmarks.
//!
//! This library has the declarations that they use from another crate, and runs the README as a doctest. Beside it are
//! four programs: `beaver-under-test` is `beaver` with passes that misbehave, `chains` searches for rewrites that
//! change a result, `differential` holds the stock plans to an interpreter on whole programs, and `import-upstream`
//! imports MLIR's own dialects.

pub mod any_op;
pub mod imports;
pub mod samples;
pub mod tablegen;

use beaver_runtime::{PassContext, PassResult, defcompiler, defdialect, pass, version};

/// Marks each function with `label`.
#[version("1.0")]
#[pass(name = "stamp", on = "func.func")]
pub fn stamp(cx: &mut PassContext, #[default("seen".to_owned())] label: String) -> PassResult {
    Ok(cx.builder().set_attribute(cx.op(), "test.stamp", &label)?)
}

defcompiler! {
    /// Has a Rust pass, a choice and a setting, of which `include` carries only the first two.
    pub fn stamping() {
        nested "func.func" { pass stamp { label: "library" }; }
        transform |root| {
            annotate(root, "test.level", knob("level", [1, 2, 3]));
        };
        choices { level: 2 };
        schema_version "library/v1";
    }
}

defdialect! {
    /// Has a type and an enum for another crate's dialect to use.
    pub mod units {
        type Metres;
        enum System { Metric, Imperial }

        #[constant]
        op length(#[attribute] amount: f64) -> Metres;
    }
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
