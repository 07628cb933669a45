//! Parses a schedule, links its libraries, and finds its entry point.

use super::file::ScheduleFile;
use crate::ffi::{Context, Op, OwnedOp, merge};
use crate::input::parse_module;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::schedule::{Code, Module, RunOptions};
use beaver_plan::{Limits, Schedule};
use std::collections::{BTreeMap, BTreeSet};

pub(super) const NAMED_SEQUENCE: &str = "transform.named_sequence";

/// A verified schedule in a compile's context.
pub(crate) struct Prepared<'c> {
    pub(crate) module: OwnedOp<'c>,
    pub(crate) entry: Op<'c>,
    pub(super) options: RunOptions,
    /// How errors name it. Warnings are cached, so they must not.
    pub(super) title: String,
}

fn invalid(title: &str, predicate: &str) -> Error {
    Error::new(ErrorKind::InvalidSchedule, format!("{title} {predicate}"))
}

fn read<'c>(
    context: &'c Context,
    module: &Module,
    file: ScheduleFile,
    limits: &Limits,
) -> Result<OwnedOp<'c>> {
    let name = module.name.as_deref().unwrap_or("<schedule>");
    let file = file.to_string();
    let text = module.text_in(&file).unwrap_or_default();
    let bytes = if let Code::Bytecode(bytes) = &module.code { bytes } else { text.as_bytes() };
    parse_module(context, name, &file, bytes, limits)
}

impl<'c> Prepared<'c> {
    /// `step` is the step's number, by which diagnostics know the schedule.
    pub(crate) fn load(
        context: &'c Context,
        schedule: &Schedule,
        step: usize,
        limits: &Limits,
    ) -> Result<Self> {
        let title = schedule
            .main
            .name
            .as_ref()
            .map_or_else(|| "the schedule".to_owned(), |name| format!("the schedule `{name}`"));
        let read = |(position, module): (usize, &Module)| {
            read(context, module, ScheduleFile { step, module: position }, limits).map_err(
                |mut error| {
                    if error.kind() != ErrorKind::Limit {
                        error.0.kind = ErrorKind::InvalidSchedule;
                    }
                    error
                },
            )
        };
        let module = read((0, &schedule.main))?;
        let libraries: Vec<_> = (1..).zip(&schedule.libraries).map(read).collect::<Result<_>>()?;
        let unlinked = || {
            invalid(&title, "cannot be linked with its libraries")
                .with_help("define each named sequence once, with the type that its users declare")
        };
        if !libraries.is_empty() {
            let modules: Vec<_> =
                [&module].into_iter().chain(&libraries).map(OwnedOp::op).collect();
            for user in &modules {
                declare_foreign_sequences(*user, &modules);
            }
            if !libraries.into_iter().all(|library| merge(module.op(), library)) {
                return Err(unlinked());
            }
        }
        // A Rust schedule's author cannot act on a warning about IR that Beaver wrote.
        let is_tree = matches!(schedule.main.code, Code::Tree(_));
        let is_valid = is_tree && context.handle().capturing(|| module.op().verify()).0;
        if !is_valid && !module.op().verify() {
            return Err(invalid(&title, "is not valid"));
        }
        let entry = find_entry(module.op(), schedule, &title)?;
        let arguments = entry.blocks().next().map(|block| block.arguments().len());
        if arguments != Some(1 + schedule.options.arguments.len()) {
            let wanted = arguments.unwrap_or(0);
            let given = schedule.options.arguments.len();
            let error = invalid(
                &title,
                &format!(
                    "has an entry point with {wanted} arguments, and is given the root and {given} more"
                ),
            );
            return Err(error.with_help("define the entry point, and bind each argument after the first with `arguments`").located(entry.location()));
        }
        Ok(Self { module, entry, options: schedule.options.clone(), title })
    }

    pub(super) fn invalid(&self, predicate: &str) -> Error {
        invalid(&self.title, predicate)
    }

    /// The named sequences that `op` refers to.
    pub(super) fn callees(&self, op: Op<'c>) -> Vec<Op<'c>> {
        let names = op.attributes().symbols();
        let siblings = op
            .ancestors()
            .find(|outer| outer.is("builtin.module"))
            .into_iter()
            .flat_map(Op::children);
        if names.is_empty() {
            return Vec::new();
        }
        let by_name: BTreeMap<_, _> = siblings
            .filter(|op| op.is(NAMED_SEQUENCE))
            .filter_map(|op| Some((op.symbol_name_bytes()?, op)))
            .collect();
        names.iter().filter_map(|name| by_name.get(&name[..]).copied()).collect()
    }

    /// Every op that the entry point may run.
    pub(super) fn reachable(&self) -> Vec<Op<'c>> {
        let mut sequences = vec![self.entry];
        let mut ops = Vec::new();
        let mut next = 0;
        while let Some(&sequence) = sequences.get(next) {
            next += 1;
            for op in sequence.walk() {
                for callee in self.callees(op) {
                    sequences.extend((!sequences.contains(&callee)).then_some(callee));
                }
                ops.push(op);
            }
        }
        ops
    }
}

/// Merging verifies each module by itself first, so each must declare what it calls in another.
fn declare_foreign_sequences<'c>(user: Op<'c>, modules: &[Op<'c>]) {
    let context = user.context();
    user.set_attribute("transform.with_named_sequence", context.unit());
    let mut wanted: BTreeSet<_> = user.walk().flat_map(|op| op.attributes().symbols()).collect();
    for own in user.children().filter_map(Op::symbol_name_bytes) {
        wanted.remove(own);
    }
    let sequences =
        modules.iter().flat_map(|module| module.children()).filter(|op| op.is(NAMED_SEQUENCE));
    let called: Vec<_> = sequences
        .filter(|op| op.symbol_name_bytes().is_some_and(|name| wanted.remove(name)))
        .collect();
    for (definition, body) in called.into_iter().zip(user.blocks().next().into_iter().cycle()) {
        body.insert(None, definition.shell(&[]))
            .set_attribute("sym_visibility", context.string("private"));
    }
}

fn find_entry<'c>(module: Op<'c>, schedule: &Schedule, title: &str) -> Result<Op<'c>> {
    let sequences: Vec<_> = module.walk().filter(|op| op.is(NAMED_SEQUENCE)).collect();
    let mut found: Vec<_> = sequences
        .iter()
        .copied()
        .filter(|op| op.symbol_name().as_deref() == Some(&schedule.options.entry))
        .collect();
    if found.is_empty() && schedule.options.entry == Schedule::DEFAULT_ENTRY {
        let is_top_level =
            |op: &Op<'_>| op.parent().is_some_and(|parent| parent.is("builtin.module"));
        found = module
            .walk()
            .filter(|op| op.is("transform.sequence") || op.is("transform.with_pdl_patterns"))
            .filter(is_top_level)
            .collect();
    }
    match found[..] {
        [] => {
            let names: BTreeSet<_> = sequences.iter().filter_map(|op| op.symbol_name()).collect();
            Err(Error::of(
                ErrorKind::InvalidSchedule,
                schedule.missing_entry(&names.iter().map(|name| &**name).collect::<Vec<_>>()),
            ))
        }
        [_, second, ..] if schedule.options.enforce_single_top_level_op => {
            Err(invalid(title, "has more than one top-level op that could be its entry point")
                .with_help("keep one, or set `enforce_single_top_level_op: false` to run the first")
                .located(second.location()))
        }
        [first, ..] => Ok(first),
    }
}
