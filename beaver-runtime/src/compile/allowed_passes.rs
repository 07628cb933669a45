//! Decides whether a schedule may apply a pass. What the cache key cannot cover is refused, or keeps the compile
//! out of the cache.

use super::flatten::preloads;
use super::registry::undeclared;
use super::schedule::own_passes::OwnPasses;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{
    Action, Node, OptionSpec, PlanParts, Shape, catalogue, registered_name,
};
use std::sync::OnceLock;

/// A schedule can apply any registered pass, and the key covers only what the plan declares.
pub(super) fn check_allowed(
    parts: &PlanParts,
    own: &OwnPasses,
    pass: &str,
    uncacheable: &OnceLock<String>,
) -> Result<()> {
    let nodes = Node::all(&parts.steps);
    let callbacks = parts.callbacks();

    // MLIR keeps a preloaded library to itself, so the names in it cannot be pointed at Rust passes.
    if own.contains(pass) && nodes.iter().copied().any(preloads) {
        let message = format!(
            "`{pass}` is both a Rust pass and a built-in one, and a preloaded library may mean either"
        );
        return Err(Error::new(ErrorKind::Plan, message)
            .with_help("give the library to a `transform` step, in `libraries`"));
    }
    let takes_path =
        |options: &[OptionSpec<'_>]| options.iter().any(|option| option.shape == Shape::Path);
    let escapes_key = match (
        catalogue().get(pass),
        callbacks.iter().find(|callback| registered_name(&callback.name) == pass),
    ) {
        (Some(entry), _) => entry.has_outside_effects() || takes_path(&entry.options),
        (_, Some(callback)) => takes_path(callback.options),
        _ if nodes
            .iter()
            .any(|node| matches!(&node.action, Action::Extern { name, .. } if name == pass)) =>
        {
            false
        }
        // What is not registered can only have been made by a pass that was allowed.
        _ if crate::ffi::pass::Registered::find(pass).is_none() => false,
        _ => {
            return Err(undeclared(
                pass,
                "declare a Rust pass with `uses`, and one of your library's as an `extern pass` step",
            ));
        }
    };
    if escapes_key {
        uncacheable.get_or_init(|| {
            format!("a schedule applies `{pass}`, which reads or writes outside the IR")
        });
    }
    Ok(())
}
