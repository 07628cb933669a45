//! The `transform` statement: its schedule and its options.

use super::files::on;
use super::state::Block;
use super::{files, schedule};
use crate::errors::error;
use crate::syntax::{Field, Value, ValueForm, checked_fields};
use beaver_plan::__internal::is_bytecode;
use beaver_plan::Schedule;
use beaver_plan::schedule::Binding;

const OPTIONS: [&str; 5] =
    ["entry", "libraries", "arguments", "expensive_checks", "enforce_single_top_level_op"];

pub(super) fn schedule(block: &mut Block, source: &Value, fields: &[Field]) -> Option<Schedule> {
    let errors = block.errors.count();
    let main = module(block, source);
    let mut schedule = main.unwrap_or_else(|| Schedule::text(""));
    let mut entry = None;
    for Field { key, value, .. } in
        checked_fields(fields, "transform", Some(&OPTIONS), block.errors)
    {
        let options = &mut schedule.options;
        let outcome = match key.as_str() {
            "entry" => value.string().map(|name| (options.entry, entry) = (name, Some(value))),
            "expensive_checks" => value.boolean().map(|enabled| options.expensive_checks = enabled),
            "enforce_single_top_level_op" => {
                value.boolean().map(|enabled| options.enforce_single_top_level_op = enabled)
            }
            "arguments" => value
                .list()
                .and_then(|values| values.iter().map(binding).collect())
                .map(|all| options.arguments = all),
            _ => value.list().map(|sources| {
                schedule.libraries =
                    sources.iter().filter_map(|source| Some(module(block, source)?.main)).collect();
            }),
        };
        block.errors.keep(outcome);
    }
    if block.errors.count() > errors {
        return None;
    }
    if let Some(problem) = schedule.entry_problem() {
        block.errors.keep::<()>(Err(on(entry.unwrap_or(source), problem.into())));
    }
    Some(schedule)
}

fn module(block: &mut Block, source: &Value) -> Option<Schedule> {
    if let ValueForm::Closure(closure) = &source.kind {
        return Some(schedule::lower(block, source, closure));
    }
    let contents = block.errors.keep(files::read(source, &mut block.items))?;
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

fn binding(value: &Value) -> syn::Result<Binding> {
    let integer = |value: &Value| value.integer("an `i64`");
    match (&value.kind, value.simple_call()) {
        (_, Some((function, name))) if function == "ops" => name.string().map(Binding::Ops),
        (_, Some((function, texts))) if function == "attributes" => {
            texts.strings().map(Binding::Attributes)
        }
        (ValueForm::List(items), _) => {
            items.iter().map(integer).collect::<Result<_, _>>().map(Binding::Integers)
        }
        (ValueForm::Literal(_), _) => Ok(Binding::Integers(vec![integer(value)?])),
        _ => Err(error(
            value,
            "this cannot be bound to an argument",
            "give `ops(\"op.name\")`, integers, or `attributes([\"..\"])`",
        )),
    }
}
