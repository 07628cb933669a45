//! A plan drawn as a tree, and the difference between two.

use super::plan::{Plan, parts};
use crate::identity::writer::use_declaration;
use crate::steps::node::{Action, Node};
use crate::steps::pipeline::print::{Reader, print_options};
use serde_json::json;
use similar::{Algorithm, ChangeTag, capture_diff_slices};
use std::fmt;

/// One step in a line, with all that the identity knows of it.
fn describe(node: &Node) -> String {
    let options =
        print_options(node, Reader::User).unwrap_or_else(|_| format!("{:?}", node.options.values));
    match &node.action {
        Action::Pass(name) => format!("{name}{options}"),
        Action::Nested { op, .. } => op.clone(),
        Action::Schedule(schedule) => schedule.describe(),
        Action::Callback(pass) => {
            format!(
                "{}{options} (Rust, on {}, version {})",
                pass.name,
                pass.anchor,
                pass.version.to_json()
            )
        }
        Action::Extern { name, version } => {
            format!("{name}{options} (extern, version {})", version.to_json())
        }
    }
}

/// Everything but the steps, a line each.
fn setting_lines(plan: &Plan) -> Vec<String> {
    let parts = parts(plan);
    let mut lines = Vec::new();
    for (key, value) in json!(parts.settings).as_object().into_iter().flatten() {
        match value.as_object() {
            Some(fields) => {
                lines.extend(fields.iter().map(|(field, value)| format!("{key}.{field} = {value}")))
            }
            None => lines.push(format!("{key} = {value}")),
        }
    }
    lines.sort();
    lines.extend(
        parts
            .dialects
            .iter()
            .map(|(name, dialect)| format!("dialect {name} #{}", &dialect.digest()[..12])),
    );
    lines.extend(
        parts.uses.iter().map(|(name, used)| format!("uses {name} {}", use_declaration(used))),
    );
    lines.extend(
        parts.choices.iter().map(|(name, choice)| format!("choice {name} = {}", json!(choice))),
    );
    lines
}

/// The steps that a named pipeline stands for, or none for any other step.
type Expand<'a> = &'a dyn Fn(&Node) -> Vec<Node>;

fn draw(nodes: &[Node], indent: &str, expand: Expand<'_>, output: &mut String) {
    for (index, node) in nodes.iter().enumerate() {
        let (branch, trunk) =
            if index + 1 == nodes.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        output.push_str(&format!("\n{indent}{branch}{}", describe(node)));
        match &node.action {
            Action::Nested { steps, .. } => {
                draw(steps, &format!("{indent}{trunk}"), expand, output)
            }
            _ => draw(&expand(node), &format!("{indent}{trunk}"), expand, output),
        }
    }
}

/// The plan as it displays, with the steps of each named pipeline beneath its name.
#[doc(hidden)]
pub fn draw_plan(plan: &Plan, expand: Expand<'_>) -> String {
    let mut tree = format!("{} {}", parts(plan).name.unwrap_or("plan"), plan.identity());
    plan.with_stack(|| draw(&parts(plan).steps, "", expand, &mut tree));
    [tree].into_iter().chain(setting_lines(plan)).collect::<Vec<_>>().join("\n")
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&draw_plan(self, &|_| Vec::new()))
    }
}

/// The steps and settings in which two plans differ. Displays as lines marked `-` and `+`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanDiff {
    changes: Vec<(ChangeTag, String)>,
}

impl Plan {
    /// What changes from this plan to `other`.
    pub fn diff(&self, other: &Plan) -> PlanDiff {
        PlanDiff::between(&self.diff_lines(), &other.diff_lines())
    }

    /// A line for each step, with its path, and for each setting.
    fn diff_lines(&self) -> Vec<String> {
        fn add_paths(nodes: &[Node], prefix: &str, lines: &mut Vec<String>) {
            for node in nodes {
                lines.push(format!("{prefix}{}", describe(node)));
                if let Action::Nested { op, steps } = &node.action {
                    add_paths(steps, &format!("{prefix}{op} > "), lines);
                }
            }
        }
        let mut lines = Vec::new();
        self.with_stack(|| add_paths(&parts(self).steps, "", &mut lines));
        lines.extend(setting_lines(self));
        lines
    }
}

impl PlanDiff {
    fn between(old: &[String], new: &[String]) -> Self {
        let operations = capture_diff_slices(Algorithm::Myers, old, new);
        let changes = operations.iter().flat_map(|operation| operation.iter_changes(old, new));
        let changes = changes.filter(|change| change.tag() != ChangeTag::Equal);
        Self { changes: changes.map(|change| (change.tag(), change.value())).collect() }
    }

    /// Whether the plans have the same steps and settings.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// The steps and settings that only the first plan has.
    pub fn removed(&self) -> Vec<&str> {
        self.tagged(ChangeTag::Delete)
    }

    /// The steps and settings that only the second plan has.
    pub fn added(&self) -> Vec<&str> {
        self.tagged(ChangeTag::Insert)
    }

    fn tagged(&self, wanted: ChangeTag) -> Vec<&str> {
        self.changes
            .iter()
            .filter(|(tag, _)| *tag == wanted)
            .map(|(_, line)| line.as_str())
            .collect()
    }
}

impl fmt::Display for PlanDiff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (tag, line) in &self.changes {
            writeln!(formatter, "{tag} {line}")?;
        }
        Ok(())
    }
}
