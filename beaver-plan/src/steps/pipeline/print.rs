//! Prints checked steps as text that mlir-opt accepts.

use super::options::write_value;
use crate::config::catalogue::entries::catalogue;
use crate::config::catalogue::refinements::{ERASE_SCHEDULE, ERASE_SCHEDULE_ALIAS};
use crate::config::option_value::OptionValue;
use crate::steps::node::{Action, Node};
use crate::support::error::{Problem, Site};

/// Who will read the text, which decides what a Rust pass is called in it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum Reader {
    /// A person, or Beaver's own parser.
    User,
    /// MLIR's parser, which finds a pass under its [`registered_name`].
    Mlir,
}

/// The name of a Rust pass in MLIR's registry. That holds one pass for each name, so a pass that
/// shares its name with a built-in one gets a prefix, which no other name can have.
#[doc(hidden)]
pub fn registered_name(pass: &str) -> String {
    if catalogue().get(pass).is_some() { format!("rust::{pass}") } else { pass.to_owned() }
}

/// Prints `nodes`, separated by commas.
#[doc(hidden)]
pub fn print_nodes(nodes: &[Node], reader: Reader) -> Result<String, Problem> {
    let texts: Vec<_> =
        nodes.iter().map(|node| print_node(node, reader)).collect::<Result<_, _>>()?;
    Ok(texts.join(","))
}

fn print_node(node: &Node, reader: Reader) -> Result<String, Problem> {
    let name = match &node.action {
        Action::Nested { op, steps } => {
            return Ok(format!("{op}({})", print_nodes(steps, reader)?));
        }
        Action::Schedule(_) => {
            return Err(Problem::new(
                format!("`{}` has no form in pipeline text", node.label()),
                "show the plan as a tree, or save it as a plan file",
            ));
        }
        // The only name under which mlir-opt has this pass.
        Action::Pass(ERASE_SCHEDULE) => ERASE_SCHEDULE_ALIAS.to_owned(),
        Action::Callback(pass) if reader == Reader::Mlir => registered_name(&pass.name),
        _ => node.label(),
    };
    Ok(name + &print_options(node, reader)?)
}

/// Prints `{key=value ..}`, or nothing for a step without options.
pub(crate) fn print_options(node: &Node, reader: Reader) -> Result<String, Problem> {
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
        options.push(format!("{key}={{{}}}", print_nodes(steps, reader)?));
    }
    Ok(if options.is_empty() { String::new() } else { format!("{{{}}}", options.join(" ")) })
}
