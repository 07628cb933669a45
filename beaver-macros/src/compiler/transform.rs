//! The `transform` statement: its schedule and its options.

use super::files::on;
use super::schedule::Gaps;
use super::state::Block;
use super::{files, schedule};
use crate::errors::error;
use crate::syntax::{Field, Value, ValueForm, checked_fields};
use beaver_plan::__internal::ValueKind;
use beaver_plan::__internal::is_bytecode;
use beaver_plan::Schedule;
use beaver_plan::schedule::Binding;
use proc_macro2::TokenStream;
use quote::quote;

const OPTIONS: [&str; 5] =
    ["entry", "libraries", "arguments", "expensive_checks", "enforce_single_top_level_op"];

/// The schedule with gaps where values are computed, and the calls that fill them at run time.
pub(super) fn schedule(
    block: &mut Block,
    source: &Value,
    fields: &[Field],
) -> Option<(Schedule, Vec<TokenStream>)> {
    let errors = block.errors.count();
    let mut gaps = Gaps::default();
    let mut calls = Vec::new();
    let main = module(block, source, &mut gaps);
    let mut schedule = main.unwrap_or_else(|| Schedule::text(""));
    let mut entry = None;
    for Field { key, value, .. } in
        checked_fields(fields, "transform", Some(&OPTIONS), block.errors)
    {
        let options = &mut schedule.options;
        let outcome = match key.as_str() {
            "arguments" => value.list().and_then(|values| {
                for (position, value) in values.iter().enumerate() {
                    options.arguments.push(binding(value)?.unwrap_or_else(|| {
                        let integers = block.computed(value, &(ValueKind::Integers as u8));
                        let private = block.private();
                        calls.push(quote!(schedule_argument(#position, #private::computed_list([#integers]))?));
                        Binding::Integers(Vec::new())
                    }));
                }
                Ok(())
            }),
            "libraries" => value.list().map(|sources| {
                schedule.libraries = sources.iter().filter_map(|source| Some(module(block, source, &mut gaps)?.main)).collect();
            }),
            _ if value.is_computed() => {
                let given = block.computed(value, &(if key == "entry" { ValueKind::Text } else { ValueKind::Bool } as u8));
                calls.push(quote!(schedule_option(#key, #given)));
                entry = entry.or((key == "entry").then_some(value));
                Ok(())
            }
            "entry" => value.string().map(|name| (options.entry, entry) = (name, Some(value))),
            "expensive_checks" => value.boolean().map(|enabled| options.expensive_checks = enabled),
            _ => value.boolean().map(|enabled| options.enforce_single_top_level_op = enabled),
        };
        block.errors.keep(outcome);
    }
    if block.errors.count() > errors {
        return None;
    }
    if !entry.is_some_and(Value::is_computed)
        && let Some(problem) = schedule.entry_problem()
    {
        block.errors.keep::<()>(Err(on(entry.unwrap_or(source), problem.into())));
    }
    let Gaps { values, bound } = gaps;
    if !values.is_empty() {
        let bound = bound
            .iter()
            .map(|count| count.map_or_else(|| quote!(None), |count| quote!(Some(#count))));
        calls.push(quote!(fill_schedule(&[#(#values),*], &[#(::core::option::Option::#bound),*])?));
    }
    Some((schedule, calls))
}

fn module(block: &mut Block, source: &Value, gaps: &mut Gaps) -> Option<Schedule> {
    if let ValueForm::Closure(closure) = &source.kind {
        return Some(schedule::lower(block, source, closure, gaps));
    }
    let contents = files::read(block, source);
    let contents = block.errors.keep(contents)?;
    let mut schedule = if is_bytecode(&contents.bytes) {
        Schedule::bytecode(contents.bytes)
    } else {
        Schedule::text(contents.bytes)
    };
    schedule.main.name = contents.file;
    match schedule.main.problems().pop() {
        Some(problem) => block.errors.keep(Err(on(source, problem.into()))),
        None => Some(schedule),
    }
}

/// `None` stands for integers that are computed.
fn binding(value: &Value) -> syn::Result<Option<Binding>> {
    let integer = |value: &Value| value.integer("an `i64`");
    let binding = match (&value.kind, value.simple_call()) {
        (_, Some((function, name))) if function == "ops" => name.string().map(Binding::Ops),
        (_, Some((function, texts))) if function == "attributes" => {
            texts.strings().map(Binding::Attributes)
        }
        _ if value.is_computed() => return Ok(None),
        (ValueForm::List(items), _) => {
            items.iter().map(integer).collect::<Result<_, _>>().map(Binding::Integers)
        }
        (ValueForm::Literal(_), _) => Ok(Binding::Integers(vec![integer(value)?])),
        _ => Err(error(
            value,
            "this cannot be bound to an argument",
            "give `ops(\"op.name\")`, integers, or `attributes([\"..\"])`",
        )),
    };
    binding.map(Some)
}
