//! Refuses a misspelt name of an attribute, which MLIR would keep beside the op's own and ignore.

use super::definition::{Definition, upstream_position};
use super::misuse::refuse;
use super::op_groups::Role;
use crate::support::Result;
use beaver_plan::__internal::closest;
use beaver_plan::__internal::dialect::{Trait, needs_segments};

/// The op that another is lowered to with all of its attributes, so that it may have that one's too.
fn lowered_to(name: &str) -> Option<&'static str> {
    match name {
        "func.func" => Some("llvm.func"),
        "func.call" | "func.call_indirect" => Some("llvm.call"),
        "scf.for" | "scf.while" | "scf.parallel" | "cf.br" => Some("llvm.br"),
        "cf.cond_br" => Some("llvm.cond_br"),
        _ => None,
    }
}

/// Each name without a prefix that MLIR reads on such an op.
fn known_names<'d>(definition: Definition<'d>) -> impl Iterator<Item = &'d str> {
    let op = definition.op;
    let lowered = lowered_to(definition.name).and_then(|name| upstream_position(name.as_bytes()));
    let passed_on =
        lowered.into_iter().flat_map(|position| &Definition::upstream(position).op.attributes);
    let implied = [
        (needs_segments(&op.operands), Role::Operand.segments()),
        (needs_segments(&op.results), Role::Result.segments()),
        (op.has(Trait::Symbol), "sym_visibility"),
    ];
    let implied = implied.into_iter().filter(|(has_it, _)| *has_it).map(|(_, name)| name);
    op.attributes.iter().chain(passed_on).map(|field| field.name.as_str()).chain(implied)
}

/// An op without a definition takes any name but an empty one.
pub(super) fn check_attribute_name(definition: Option<Definition<'_>>, name: &str) -> Result<()> {
    if name.is_empty() {
        return refuse("an attribute's name is empty", "give it a name");
    }
    let Some(definition) = definition else { return Ok(()) };
    if name.contains('.') || known_names(definition).any(|known| known == name) {
        return Ok(());
    }
    let own = format!("give one of your own a prefix, as in `mine.{name}`");
    let help = match closest(name, known_names(definition)) {
        Some(nearest) => format!("did you mean `{nearest}`? If not, {own}"),
        None => own,
    };
    refuse(format!("`{}` has no attribute `{name}`", definition.name), help)
}
