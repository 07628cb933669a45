//! Prints checked steps as text that mlir-opt accepts.

use super::options::write_value;
use crate::catalogue::{ERASE_SCHEDULE, ERASE_SCHEDULE_ALIAS};
use crate::error::{Problem, Site};
use crate::option::OptionValue;
use crate::step::{Action, Node};

/// Prints `nodes`, separated by commas.
pub fn print_nodes(nodes: &[Node]) -> Result<String, Problem> {
    let texts: Vec<_> = nodes.iter().map(print_node).collect::<Result<_, _>>()?;
    Ok(texts.join(","))
}

fn print_node(node: &Node) -> Result<String, Problem> {
    let name = match &node.action {
        Action::Nested { op, steps } => return Ok(format!("{op}({})", print_nodes(steps)?)),
        Action::Schedule(_) => {
            return Err(Problem::new(
                format!("`{}` has no form in pipeline text", node.label()),
                "show the plan as a tree, or save it as a plan file",
            ));
        }
        // The only name under which mlir-opt has this pass.
        Action::Pass(ERASE_SCHEDULE) => ERASE_SCHEDULE_ALIAS.to_owned(),
        _ => node.label(),
    };
    Ok(name + &print_options(node)?)
}

/// Prints `{key=value ..}`, or nothing for a step without options.
pub(crate) fn print_options(node: &Node) -> Result<String, Problem> {
    let mut options = Vec::new();
    for (key, value) in &node.options.values {
        let occurrences = match (&node.action, value) {
            // Only the pass itself knows whether a repeated option appends or replaces.
            (Action::Extern { .. }, OptionValue::List(occurrences)) => occurrences.as_slice(),
            _ => std::slice::from_ref(value),
        };
        for value in occurrences {
            let text = write_value(value).ok_or_else(|| {
                Problem::new(
                    format!("MLIR cannot read this value of option `{key}` of `{}`", node.label()),
                    "pipeline text has no escapes: balance braces and quotes, and remove spaces at either end",
                )
                .at(Site::Value(key.clone()))
            })?;
            options.push(format!("{key}={text}"));
        }
    }
    for (key, steps) in &node.options.pipelines {
        options.push(format!("{key}={{{}}}", print_nodes(steps)?));
    }
    Ok(if options.is_empty() { String::new() } else { format!("{{{}}}", options.join(" ")) })
}
