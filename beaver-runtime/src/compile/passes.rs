//! Turns a step into a pass manager, refusing what MLIR would ignore or abort on.

use super::flatten::FlatStep;
use crate::ffi::{Ctx, Pass, PassManager, Scope};
use crate::ir::load_dialects;
use crate::pass::{PassBody, instantiate};
use crate::stock::StockPass;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{ANY, Action, Node, Reader, catalogue, closest, print_nodes};

/// Also loads every dialect that the step needs, which would be unsafe once it runs on threads.
pub(super) fn manager_for<'c>(
    context: Ctx<'c>,
    root: &str,
    step: &FlatStep<'_>,
) -> Result<PassManager<'c>> {
    let manager = PassManager::new(context, root);
    let mut scope = manager.scope();
    for op in &step.scopes {
        check_scope(context, op)?;
        scope = scope.nest(op);
    }
    match &step.node.action {
        Action::Nested { steps, .. } if step.is_whole() => {
            for step in steps {
                add(context, scope, root, step)?;
            }
        }
        _ => add(context, scope, step.scopes.last().unwrap_or(&root), step.node)?,
    }
    manager.load_dialects();
    for action in step.actions() {
        if let Action::Pass(name) = action
            && let Some(pass) = StockPass::named(name)
        {
            load_dialects(context, pass.creates.iter().copied(), "a built-in pass")?;
        }
    }
    Ok(manager)
}

fn add(context: Ctx<'_>, scope: Scope<'_>, anchor: &str, node: &Node) -> Result<()> {
    match &node.action {
        Action::Schedule(_) => Ok(()),
        Action::Nested { op, steps } => {
            check_scope(context, op)?;
            let inner = scope.nest(op);
            for step in steps {
                add(context, inner, op, step)?;
            }
            Ok(())
        }
        Action::Callback(callback) => {
            let pass = match instantiate(callback, &node.options.values)? {
                PassBody::Rust(body) => Pass::new(&callback.name, &callback.anchor, body),
                PassBody::Native(pass) => pass,
            };
            scope.add(anchor, pass).map_err(|wanted| {
                let message = format!(
                    "the pass that `{}` makes runs on `{wanted}`, not on `{anchor}`",
                    callback.name
                );
                Error::new(ErrorKind::Plan, message).with_help(format!(
                    "declare it with `on = \"{wanted}\"`, and put it in that scope"
                ))
            })
        }
        // MLIR's registry lacks these, so that no schedule can come to rely on one.
        Action::Pass(name)
            if let Some(pass) = StockPass::named(name)
                && !pass.is_registered() =>
        {
            let _ = scope.add(anchor, Pass::new(pass.name, ANY, Box::new(pass)));
            Ok(())
        }
        Action::Pass(_) | Action::Extern { .. } => {
            let text = print_nodes(std::slice::from_ref(node), Reader::Mlir)
                .map_err(|problem| Error::of(ErrorKind::Plan, problem))?;
            scope.add_text(&text).map_err(|reason| {
                let reason = reason.lines().next().unwrap_or_default();
                Error::new(ErrorKind::Plan, format!("MLIR refuses `{text}`: {reason}"))
                    .with_help("check the pass's options and its scope")
            })
        }
    }
}

/// The catalogue has checked upstream's ops. Those of users' dialects are known only now.
fn check_scope(context: Ctx<'_>, op: &str) -> Result<()> {
    if op == ANY || catalogue().anchors.contains(&op) {
        return Ok(());
    }
    context.load_dialect(op.split('.').next().unwrap_or(op));
    let isolated = context.operations(true);
    if isolated.iter().any(|known| known == op) {
        return Ok(());
    }
    let help = match closest(
        op,
        isolated.iter().map(String::as_str).chain(catalogue().anchors.iter().copied()),
    ) {
        _ if context.is_registered(op) => {
            "only an op that is isolated from above can, such as `func.func`".to_owned()
        }
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "add its dialect to the plan, with `uses` of a dialect hook".to_owned(),
    };
    Err(Error::new(ErrorKind::Plan, format!("`{op}` is not an op that can anchor a scope"))
        .with_help(help))
}
