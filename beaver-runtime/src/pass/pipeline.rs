//! Runs pipeline text inside a Rust pass.
//!
//! The text is part of the pass's code, so the pass's version covers it in the cache key. Whatever would need more than
//! that is refused. So is all that would change the context, which other threads may be using.

use crate::ffi::{Ctx, PassManager, Registered, verify};
use crate::ir::Session;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{
    ANY, Action, Node, Problem, Reader, Shape, catalogue, print_nodes, steps_inside_pass,
};

fn refused(message: String, help: impl Into<String>) -> Error {
    Error::new(ErrorKind::Plan, message).with_help(help)
}

fn check_step(context: Ctx<'_>, node: &Node) -> Result<()> {
    let why = match &node.action {
        Action::Nested { op, .. } => return check_scope(context, op),
        Action::Pass(name) if let Some(entry) = catalogue().get(name) => {
            let mut paths = entry.options.iter().filter(|option| option.shape == Shape::Path);
            if entry.has_outside_effects()
                || node.options.values.contains_key("gpu-triple")
                || paths.any(|option| node.options.values.contains_key(option.name))
            {
                "reads or writes outside the IR"
            } else if *name == "transform-interpreter" {
                "may apply any other pass"
            } else if Registered::find(name).is_none_or(|found| found.is_rust()) {
                "is not one of MLIR's passes"
            } else {
                return Ok(());
            }
        }
        _ => "is not one of MLIR's passes",
    };
    let message = format!("`{}` cannot run inside a pass, because it {why}", node.label());
    Err(refused(message, "make it a step of the plan"))
}

/// The catalogue has checked upstream's ops. MLIR would ignore a scope for any other that it does not know.
fn check_scope(context: Ctx<'_>, op: &str) -> Result<()> {
    if op == ANY || catalogue().anchors.contains(&op) {
        return Ok(());
    }
    let isolated = context.operations(true);
    if isolated.iter().any(|known| known == op) {
        return Ok(());
    }
    let message = format!("`{op}` is not an op that can anchor a scope");
    Err(Error::of(
        ErrorKind::Plan,
        Problem::unknown(message, op, isolated.iter().map(String::as_str)),
    ))
}

pub(crate) fn run_pipeline(session: &mut Session, text: &str) -> Result<()> {
    let root = session.root;
    let anchor = root.name();
    let steps = steps_inside_pass(text, &anchor)?;
    for node in Node::all(&steps) {
        check_step(session.context, node)?;
    }
    let printed =
        print_nodes(&steps, Reader::Mlir).map_err(|problem| Error::of(ErrorKind::Plan, problem))?;
    let manager = PassManager::new(session.context, &anchor);
    manager.scope().add_text(&printed).map_err(|reason| {
        let reason = reason.lines().next().unwrap_or_default();
        refused(
            format!("MLIR refuses `{text}`: {reason}"),
            "check the passes' options and their scopes",
        )
    })?;

    let (mut dialects, adds_extensions) = manager.needs();
    dialects.retain(|dialect| !session.context.has_loaded(dialect));
    if !dialects.is_empty() {
        let message = format!("`{text}` needs dialects that are not loaded");
        return Err(refused(message, format!("add `creates = {dialects:?}` to the pass")));
    }
    // While a pass runs on the outermost op, no other runs in its context.
    if adds_extensions && root.parent().is_some() {
        let message = format!(
            "`{text}` extends the context, which a pass inside a scope shares with other threads"
        );
        return Err(refused(message, "run it in a pass on the whole module"));
    }

    session.hand_over()?;
    // MLIR's passes trust the IR.
    verify(root)?;
    if manager.run(root) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Pass, format!("the pipeline `{text}` failed")))
}
