//! A plan as the deterministic data that its identity is the hash of.
//!
//! Every key and spelling here is frozen: changing one changes identities that users have stored.

use crate::callback::{Kind, Linked, Version};
use crate::json::canonical;
use crate::plan::Contents;
use crate::schedule::Schedule;
use crate::settings::Settings;
use crate::step::{Action, Node};
use serde_json::{Map, Value, json};

pub(crate) const FORMAT: u64 = 1;

pub(crate) fn plan_declaration(contents: &Contents) -> Value {
    let dialects =
        contents.dialects.iter().map(|(name, dialect)| (name.clone(), dialect.digest().into()));
    plan_json(contents, dialects.collect(), &Schedule::declaration)
}

/// What declarations and plan files share. They differ in how dialects and schedules appear.
pub(crate) fn plan_json(
    contents: &Contents,
    dialects: Map<String, Value>,
    schedule: &dyn Fn(&Schedule) -> Value,
) -> Value {
    let mut plan = json!(contents.settings);
    plan["format"] = FORMAT.into();
    plan["steps"] = contents.steps.iter().map(|node| node_json(node, schedule)).collect();
    let choices =
        contents.choices.iter().map(|(name, choice)| (name.to_owned(), json!(choice))).collect();
    let uses = contents.uses.iter().map(|(name, used)| (name.clone(), uses_json(used))).collect();
    for (key, section) in [("choices", choices), ("dialects", dialects), ("uses", uses)] {
        if !section.is_empty() {
            plan[key] = Value::Object(section);
        }
    }
    plan
}

pub fn node_declaration(node: &Node) -> String {
    canonical(&node_json(node, &Schedule::declaration))
}

pub(crate) fn node_json(node: &Node, schedule: &dyn Fn(&Schedule) -> Value) -> Value {
    let list =
        |nodes: &[Node]| nodes.iter().map(|node| node_json(node, schedule)).collect::<Value>();
    let mut step = match &node.action {
        Action::Pass(name) => json!({ "pass": name }),
        Action::Nested { op, steps } => {
            Value::from_iter([("nested", op.as_str().into()), ("steps", list(steps))])
        }
        Action::Schedule(inner) => schedule(inner),
        Action::Callback(callback) => {
            json!({ "anchor": callback.anchor, "callback": callback.name, "version": callback.version })
        }
        Action::Extern { name, version } => json!({ "extern": name, "version": version }),
    };
    for (key, value) in &node.options.values {
        step["options"][key] = value.to_json();
    }
    for (key, nodes) in &node.options.pipelines {
        step["options"][key]["steps"] = list(nodes);
    }
    step
}

/// An extension's entry lists its ops, so that a new version of one changes the identity.
pub(crate) fn uses_json(callback: &Linked) -> Value {
    let mut entry = json!({ "kind": callback.kind.name(), "version": callback.version });
    if callback.kind == Kind::Extension {
        let members = callback.members();
        entry["ops"] = members.iter().map(|op| json!([op.name, op.version])).collect();
    }
    entry
}

/// The pieces from which a constant expression puts a callback's declaration together: a step's
/// text before its options, the name and the version.
pub fn callback_json(name: &str, anchor: &str, version: &Version) -> [String; 3] {
    let (name, anchor) = (json!(name), json!(anchor));
    [
        format!(r#"{{"anchor":{anchor},"callback":{name},"#),
        name.to_string(),
        version.to_json().to_string(),
    ]
}

/// The settings as one object, and the runs of top-level fields that a constant expression writes
/// before `choices`, `dialects`, the steps and `uses`, given that keys are sorted.
pub fn settings_json(settings: &Settings) -> (String, [String; 4]) {
    let all = json!(settings);
    let field = |key: &str| all.get(key).map(|value| format!("\"{key}\":{}", canonical(value)));
    let leading = |key| field(key).map_or_else(String::new, |field| field + ",");
    let trailing = |key| field(key).map_or_else(String::new, |field| format!(",{field}"));
    let runs = [
        format!("{{{}", leading("bytecode_version")),
        leading("context"),
        format!("\"format\":{FORMAT},{}\"steps\":[", leading("schema_version")),
        format!("]{}{}", trailing("target"), trailing("telemetry")),
    ];
    (canonical(&all), runs)
}
