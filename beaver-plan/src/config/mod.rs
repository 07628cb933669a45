//! Describes what can be configured: a plan's settings, its choices, and the options of passes.
//!
//! An `OptionValue` is what the user gave, and an `OptionSpec` is what a pass takes. The `catalogue` has the specs
//! of MLIR's passes, and `from_option` derives those of a Rust pass from its parameters.

pub(crate) mod catalogue;
pub(crate) mod choices;
pub(crate) mod computed;
pub(crate) mod from_option;
pub(crate) mod option_spec;
pub(crate) mod option_value;
pub(crate) mod settings;
