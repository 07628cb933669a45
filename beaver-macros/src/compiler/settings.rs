//! The five settings of a block.

use crate::errors::{Errors, error};
use crate::syntax::{Field, Value, ValueForm, checked_fields};
use beaver_plan::__internal::{Problem, Settings, Site};
use beaver_plan::{ContextOptions, Relocation, Target};
use syn::Ident;

/// Applies the setting `keyword` to `settings`, unless it is wrong.
pub(super) fn apply(keyword: &Ident, value: &Value, settings: &mut Settings, errors: &mut Errors) {
    let name = keyword.to_string();
    let known: Option<&[&str]> = match name.as_str() {
        "target" => Some(&["triple", "cpu", "features", "opt_level", "relocation"]),
        "context" => {
            Some(&["threading", "allow_unregistered", "preload", "attach_op", "attach_stack_trace"])
        }
        _ => None,
    };
    let mut changed = settings.clone();
    let mut fields = Vec::new();
    let outcome = match (name.as_str(), &value.kind) {
        ("schema_version", _) => {
            value.string().map(|version| changed.schema_version = Some(version))
        }
        ("bytecode_version", _) => value
            .integer("a version from 0 to 6")
            .map(|version| changed.bytecode_version = Some(version)),
        (_, ValueForm::Map(given)) => {
            fields = checked_fields(given, &name, known, errors);
            for field in &fields {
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
}

fn target_field(Field { key, value, .. }: &Field, target: &mut Target) -> syn::Result<()> {
    match key.as_str() {
        "triple" => target.triple = Some(value.string()?),
        "cpu" => target.cpu = Some(value.string()?),
        "features" => target.features = Some(value.string()?),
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
