//! What `defcompiler!` expands to: constant data that gives both the plan and its identity.

use crate::callbacks::callback::Callback;
use crate::callbacks::checks::find_option;
use crate::config::option_spec::Literal;
use crate::config::option_value::OptionValue;
use crate::identity::writer::Setting;
use crate::plans::plan::Plan;
use crate::support::canonical::{JsonWriter, canonical};
use crate::support::error::PlanError;

/// A block-form compiler.
#[doc(hidden)]
pub struct Block {
    pub name: &'static str,
    pub file: &'static str,
    /// Whether it can be included without arguments.
    pub has_defaults: bool,
    pub steps: &'static [Piece],
    pub entries: &'static [Entry],
    pub settings: &'static [Setting<'static>],
    /// What an `include` in a scope must check, on every branch.
    pub demands: &'static [Demand],
}

/// Implemented by the struct that stands beside a block-form compiler's function.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a compiler in block form",
    label = "cannot be included",
    note = "an expression-form compiler has no compile-time identity; write this one as an expression too, with `Plan::include`"
)]
#[doc(hidden)]
pub trait IsBlock {
    const BLOCK: &'static Block;
}

/// A statement that adds steps. `at` is its line and column.
#[doc(hidden)]
pub enum Piece {
    /// Steps as they are declared and, if that differs, as a plan file has them; both comma-separated.
    Literal {
        declaration: &'static str,
        stored: &'static str,
        at: (u32, u32),
    },
    Nested {
        op: &'static str,
        steps: &'static [Piece],
        at: (u32, u32),
    },
    /// `options` are sorted by key.
    Callback {
        callback: Callback,
        options: &'static [GivenOption],
        at: (u32, u32),
    },
    Include(&'static Block),
    /// A whole compiler whose plan is known only at run time.
    Computed(fn() -> Result<Plan, PlanError>),
}

/// What one of a block's statements asks of the plan around it, or gives to that.
#[doc(hidden)]
pub enum Demand {
    /// A step that is refused in the scopes whose bits are set. `scope_bit` gives a scope's.
    NotIn {
        step: &'static str,
        scopes: u128,
    },
    Callback(Callback),
    /// `is_nested` says that the block has a scope of its own around this.
    Include {
        block: &'static Block,
        is_nested: bool,
    },
    /// A schedule or a named pipeline, at any depth.
    NotInsidePass(&'static str),
    /// A scope whose op is not MLIR's, at any depth.
    Scope(&'static str),
    /// A pass, or anything else that a plan uses: it may create dialects, or supply them.
    Reaches(Callback),
    /// A dialect that the block defines in IRDL.
    Irdl(&'static str),
}

/// An option of a Rust pass. The macro cannot see its type, and a constant expression cannot print a
/// float, so the value comes in both of the spellings that a declaration might need.
#[doc(hidden)]
pub struct GivenOption {
    pub key: &'static str,
    pub value: Literal<'static>,
    pub json: &'static str,
    pub json_with_floats: &'static str,
}

/// The two spellings of `value` that a [`GivenOption`] holds.
#[doc(hidden)]
pub fn option_spellings(value: &OptionValue) -> [String; 2] {
    [value.clone(), value.clone().with_floats()].map(|value| canonical(&value.to_json()))
}

impl GivenOption {
    /// Writes the value as the validator would have converted it.
    pub(super) const fn write(&self, pass: Callback, json: &mut JsonWriter<'_>) {
        let Some(spec) = find_option(pass, self.key) else { return json.raw(self.json) };
        let Ok(conversion) = spec.fit(self.value) else { return json.raw(self.json) };
        if conversion.to_list {
            json.open("[");
        }
        json.raw(if conversion.to_float { self.json_with_floats } else { self.json });
        if conversion.to_list {
            json.close("]");
        }
    }
}

/// A named item that `include` merges. A choice's value is JSON.
#[doc(hidden)]
pub enum Entry {
    Choice {
        name: &'static str,
        value: &'static str,
    },
    Dialect {
        name: &'static str,
        digest: &'static str,
        text: &'static str,
        file: Option<&'static str>,
    },
    Use(Callback),
}

/// Whether `pieces` add no step. A scope around those is left out, as it would be if written out.
pub(super) const fn is_empty(pieces: &[Piece]) -> bool {
    match pieces {
        [] => true,
        [Piece::Nested { steps, .. } | Piece::Include(Block { steps, .. }), rest @ ..] => {
            is_empty(steps) && is_empty(rest)
        }
        _ => false,
    }
}
