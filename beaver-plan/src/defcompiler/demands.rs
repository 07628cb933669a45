//! Checks that a block's steps can run in the scope that it is included in.
//!
//! The including macro cannot see those steps, and a constant expression cannot read the catalogue.
//! So each block records the scopes that refuse its steps, as bits, and the check compares bits.

use super::block::{Block, Demand};
use crate::callbacks::callback::Callback;
use crate::config::catalogue::entries::{CatalogueEntry, catalogue};
use crate::config::catalogue::placement::check_placement;
use crate::config::settings::ANY;
use crate::support::const_text::ConstProblem;

/// Stands for every op of a user's dialect.
const FOREIGN: &str = "foreign.op";

fn scopes() -> impl Iterator<Item = &'static str> {
    [FOREIGN, ANY].into_iter().chain(catalogue().anchors.iter().copied())
}

#[doc(hidden)]
pub fn scope_bit(scope: &str) -> u128 {
    1 << scopes().position(|known| known == scope).unwrap_or(0)
}

/// The bits of the scopes in which `pass` cannot run.
#[doc(hidden)]
pub fn refusing_scopes(pass: &CatalogueEntry) -> u128 {
    scopes()
        .enumerate()
        .filter(|(_, scope)| pass.check_scope(scope).is_err())
        .map(|(bit, _)| 1 << bit)
        .sum()
}

/// `scope` is `None` where only the depth matters. `inside_pass` is whether any scope around is `any`.
#[doc(hidden)]
pub const fn check_include(
    block: &Block,
    scope: Option<(&str, u128)>,
    inside_pass: bool,
) -> Option<ConstProblem> {
    const fn misplaced(block: &Block, step: &str, scope: &str) -> Option<ConstProblem> {
        Some(ConstProblem::new(
            &[
                "`",
                block.name,
                "` has the step `",
                step,
                "`, which cannot run inside `",
                scope,
                "`",
            ],
            &["move the `include` out of this scope"],
        ))
    }
    let mut demands = block.demands;
    while let [demand, rest @ ..] = demands {
        let problem = match (demand, scope) {
            (Demand::NotIn { step, scopes }, Some((scope, bit))) if *scopes & bit != 0 => {
                misplaced(block, step, scope)
            }
            (Demand::Callback(Callback(pass)), Some((scope, _))) => {
                check_placement(pass.name, pass.anchor, scope)
            }
            (Demand::NotInsidePass(step), _) if inside_pass => misplaced(block, step, ANY),
            (Demand::Include { block, is_nested }, _) => {
                check_include(block, if *is_nested { None } else { scope }, inside_pass)
            }
            _ => None,
        };
        if problem.is_some() {
            return problem;
        }
        demands = rest;
    }
    None
}

#[doc(hidden)]
pub const fn check_defaults(block: &Block) -> Option<ConstProblem> {
    if block.has_defaults {
        return None;
    }
    Some(ConstProblem::new(
        &["`", block.name, "` has a parameter with no default"],
        &["give its arguments: `include ", block.name, "(..);`"],
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_scope_has_a_bit() {
        assert!(super::scopes().count() <= u128::BITS as usize);
    }
}
