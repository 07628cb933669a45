//! Writes a plan's parts as JSON, for its declaration or for a plan file.

use super::parts::PlanParts;
use super::writer::{Declaration, Head, Section, Wanted, use_declaration};
use crate::config::settings::Settings;
use crate::steps::node::{Action, Node};
use crate::support::canonical::{JsonWriter, canonical};
use crate::support::identity::Identity;
use serde_json::json;
use std::collections::BTreeSet;

/// Where the JSON goes, which decides how schedules and dialects appear in it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum Form {
    /// The declaration has their digests.
    Declaration,
    /// A plan file has them whole.
    File,
    /// A block's constant data has the Rust lines of a schedule as well.
    Block,
}

impl PlanParts {
    /// The SHA-256 of the declaration.
    pub fn identity(&self) -> Identity {
        Identity::of(self.to_json(Form::Declaration).as_bytes())
    }

    pub(crate) fn to_json(&self, form: Form) -> String {
        let settings = settings_json(&self.settings);
        let settings: Vec<_> = settings.iter().map(|(key, value)| (&key[..], &value[..])).collect();
        let write = |json: &mut JsonWriter<'_>| {
            let mut declaration = Declaration::new(json, &settings);
            while let Some(wanted) = declaration.next() {
                match wanted {
                    Wanted::Steps => write_steps(declaration.json, &self.steps, form),
                    Wanted::Entries(section) => self.write_entries(&mut declaration, section, form),
                }
            }
        };
        self.limits.with_plan_stack(|| JsonWriter::collect(write))
    }

    fn write_entries(&self, declaration: &mut Declaration<'_, '_>, section: Section, form: Form) {
        match section {
            Section::Choices => {
                for (name, choice) in self.choices.iter() {
                    declaration.entry(name).value(&json!(choice));
                }
            }
            Section::Dialects => {
                for (name, dialect) in &self.dialects {
                    match form {
                        Form::Declaration => declaration.entry(name).string(&dialect.digest()),
                        Form::File | Form::Block => declaration.entry(name).string(&dialect.text),
                    }
                }
            }
            Section::Uses => {
                for (name, used) in &self.uses {
                    declaration.entry(name).raw(&use_declaration(used));
                }
            }
        }
    }
}

/// The key and the canonical JSON of each setting that is not at its default.
#[doc(hidden)]
pub fn settings_json(settings: &Settings) -> Vec<(String, String)> {
    let all = json!(settings);
    let fields = all.as_object().into_iter().flatten();
    fields.map(|(key, value)| (key.clone(), canonical(value))).collect()
}

/// The JSON of each of `nodes`, with commas between.
#[doc(hidden)]
pub fn steps_json(nodes: &[Node], form: Form) -> String {
    JsonWriter::collect(|json| write_steps(json, nodes, form))
}

fn write_steps(json: &mut JsonWriter<'_>, nodes: &[Node], form: Form) {
    for Node { action, options, .. } in nodes {
        let head = match action {
            Action::Pass(name) => Head::Pass(name),
            Action::Nested { op, .. } => Head::Scope(op),
            Action::Callback(pass) => Head::Callback {
                name: &pass.name,
                anchor: &pass.anchor,
                version: pass.version.borrowed(),
            },
            Action::Extern { name, version } => Head::Extern { name, version: version.borrowed() },
            Action::Schedule(schedule) => {
                json.value(&match form {
                    Form::Declaration => schedule.declaration(),
                    Form::File => schedule.to_file_json(),
                    Form::Block => schedule.to_block_json(),
                });
                continue;
            }
        };
        json.open_step(head, !options.is_empty());
        for key in options.values.keys().chain(options.pipelines.keys()).collect::<BTreeSet<_>>() {
            match options.values.get(key) {
                Some(value) => json.key(key).value(&value.to_json()),
                None => {
                    json.key(key).pipeline(|json| write_steps(json, &options.pipelines[key], form))
                }
            }
        }
        if let Action::Nested { steps, .. } = action {
            write_steps(json, steps, form);
        }
        json.close_step(head, !options.is_empty());
    }
}
