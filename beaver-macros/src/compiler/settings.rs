//! The five settings of a block.

use super::parts::Part;
use super::state::Block;
use crate::errors::{Errors, error};
use crate::syntax::{Field, Value, ValueForm, checked_fields};
use beaver_plan::__internal::ValueKind;
use beaver_plan::__internal::{Problem, Settings, Site};
use beaver_plan::{ContextOptions, Relocation, Target};
use quote::quote;
use syn::Ident;

/// What the setting or the field `key` takes.
fn kind_of(key: &str) -> ValueKind {
    match key {
        "opt_level" | "bytecode_version" => ValueKind::Integer,
        "threading" | "allow_unregistered" | "attach_op" | "attach_stack_trace" => ValueKind::Bool,
        "preload" | "link" | "link_args" => ValueKind::Texts,
        _ => ValueKind::Text,
    }
}

/// Adds the call that sets `path` at run time.
fn add_call(block: &mut Block, path: &[&str], value: &Value) {
    let kind = if path[0] == "telemetry" { ValueKind::Text } else { kind_of(path[path.len() - 1]) };
    let given = block.computed(value, &(kind as u8));
    let call = quote!(setting(&[#(#path),*], #given)?);
    block.parts.push(if value.is_computed() { Part::Computed(call) } else { Part::Setting(call) });
}

/// Applies the setting `keyword`, unless it is wrong.
pub(super) fn apply(block: &mut Block, keyword: &Ident, value: &Value) {
    let mistakes = block.errors.count();
    let fields = check_literals(keyword, value, &mut block.known.plan.settings, block.errors);
    let name = keyword.to_string();
    match value.kind {
        _ if block.errors.count() > mistakes => {}
        ValueForm::Map(_) => {
            for field in &fields {
                add_call(block, &[&name, &field.key], &field.value);
            }
        }
        _ => add_call(block, &[&name], value),
    }
}

/// Applies what is literal in the setting to `settings`, and returns its fields.
fn check_literals<'a>(
    keyword: &Ident,
    value: &'a Value,
    settings: &mut Settings,
    errors: &mut Errors,
) -> Vec<&'a Field> {
    let name = keyword.to_string();
    let known: Option<&[&str]> = match name.as_str() {
        "target" => Some(&[
            "triple",
            "cpu",
            "features",
            "opt_level",
            "relocation",
            "link",
            "link_args",
            "llvm_passes",
        ]),
        "context" => {
            Some(&["threading", "allow_unregistered", "preload", "attach_op", "attach_stack_trace"])
        }
        _ => None,
    };
    let mut changed = settings.clone();
    let mut fields = Vec::new();
    let outcome = match (name.as_str(), &value.kind) {
        ("schema_version" | "bytecode_version", _) if value.is_computed() => Ok(()),
        ("schema_version", _) => {
            value.string().map(|version| changed.schema_version = Some(version))
        }
        ("bytecode_version", _) => value
            .integer("a version from 0 to 6")
            .map(|version| changed.bytecode_version = Some(version)),
        (_, ValueForm::Map(given)) => {
            fields = checked_fields(given, &name, known, errors);
            for field in fields.iter().filter(|field| !field.value.is_computed()) {
                errors.keep(match name.as_str() {
                    "target" => target_field(field, &mut changed.target),
                    "context" => context_field(field, &mut changed.context),
                    _ => field
                        .value
                        .string()
                        .map(|text| drop(changed.telemetry.insert(field.key.clone(), text))),
                });
            }
            Ok(())
        }
        _ => Err(error(
            value,
            format!("`{name}` takes fields"),
            format!("write `{name} {{ key: value }};`"),
        )),
    };
    errors.keep(outcome);
    let problems = changed.check();
    if problems.is_empty() {
        *settings = changed;
    }
    for problem in problems {
        let field = fields.iter().find(|field| problem.site == Site::Value(field.key.clone()));
        errors.problem(field.map_or(value, |field| &field.value), problem);
    }
    fields
}

fn target_field(Field { key, value, .. }: &Field, target: &mut Target) -> syn::Result<()> {
    match key.as_str() {
        "triple" => target.triple = Some(value.string()?),
        "cpu" => target.cpu = Some(value.string()?),
        "features" => target.features = Some(value.string()?),
        "link" => target.link = value.strings()?,
        "link_args" => target.link_args = value.strings()?,
        "llvm_passes" => target.llvm_passes = Some(value.string()?),
        "opt_level" => target.opt_level = Some(value.integer("a level from 0 to 3")?),
        _ => {
            target.relocation = match value.string()?.as_str() {
                "pic" => Relocation::Pic,
                "static" => Relocation::Static,
                other => {
                    let problem = Problem::unknown(
                        format!("`{other}` is not a relocation model"),
                        other,
                        ["pic", "static"],
                    );
                    return Err(syn::Error::new_spanned(value, problem));
                }
            }
        }
    }
    Ok(())
}

fn context_field(
    Field { key, value, .. }: &Field,
    context: &mut ContextOptions,
) -> syn::Result<()> {
    match key.as_str() {
        "threading" => context.threading = value.boolean()?,
        "allow_unregistered" => context.allow_unregistered = value.boolean()?,
        "attach_op" => context.attach_op = value.boolean()?,
        "attach_stack_trace" => context.attach_stack_trace = value.boolean()?,
        _ => context.preload = value.strings()?.into_iter().collect(),
    }
    Ok(())
}
