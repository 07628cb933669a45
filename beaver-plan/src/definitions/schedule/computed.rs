//! Constants and parameters in a Rust schedule.
//!
//! The macro leaves a numbered gap in the tree for each. It checks the tree with stand-ins in the
//! gaps, and generated code fills them at run time, after which the tree is checked again.

use super::module::Code;
use super::table::{Gives, Takes, function};
use super::tree::{Argument, Node, Region};
use super::value::Schedule;
use crate::config::computed::ValueKind;
use crate::config::option_value::OptionValue;
use crate::support::error::Problem;
use std::collections::BTreeMap;
use std::sync::Arc;

fn each_node(region: &mut Region, visit: &mut impl FnMut(&mut Node)) {
    for node in &mut region.body {
        visit(node);
        for inner in &mut node.regions {
            each_node(inner, visit);
        }
    }
}

/// Replaces each gap inside `argument`. `fill` is also told whether the gap is the whole argument.
fn each_gap(
    argument: &mut Argument,
    is_whole: bool,
    fill: &mut impl FnMut(usize, bool) -> Argument,
) {
    match argument {
        Argument::Computed(gap) => *argument = fill(*gap, is_whole),
        Argument::List(items) => {
            for item in items.iter_mut() {
                each_gap(item, false, fill);
            }
        }
        Argument::Map(items) => {
            for item in items.values_mut() {
                each_gap(item, false, fill);
            }
        }
        _ => {}
    }
}

/// What a gap takes, and a value that passes for it. A whole list of sizes gets `length` of them.
fn stand_in(takes: Takes, is_whole: bool, length: usize) -> (ValueKind, Argument) {
    let ones = || vec![1; length].into();
    match takes {
        Takes::Sizes | Takes::Dense | Takes::Positions if is_whole => (ValueKind::Integers, ones()),
        Takes::Sizes | Takes::Dense | Takes::Positions | Takes::Integer | Takes::Parameter => {
            (ValueKind::Integer, 1.into())
        }
        Takes::Flag | Takes::Bool => (ValueKind::Bool, true.into()),
        Takes::Texts if is_whole => (ValueKind::Texts, [""].into()),
        Takes::Text | Takes::Texts => (ValueKind::Text, "".into()),
        Takes::Enum(cases) => (ValueKind::Text, cases[0].into()),
        Takes::Constants if is_whole => (ValueKind::Anything, ones()),
        _ => (ValueKind::Anything, 1.into()),
    }
}

/// `tree` with a stand-in in each gap, and what each gap takes.
#[doc(hidden)]
pub fn with_stand_ins(tree: &Region) -> (Region, BTreeMap<usize, ValueKind>) {
    let mut tree = tree.clone();
    let mut kinds = BTreeMap::new();
    each_node(&mut tree, &mut |node| {
        let function = function(&node.function);
        let parameters = function.map_or(&[][..], |function| function.parameters);
        let gives_loops = function.is_some_and(|function| function.gives == Gives::TiledAndLoops);
        let length = match node.bound {
            Some(bound) if gives_loops => bound.saturating_sub(1),
            _ => 1,
        };
        let mut positional = parameters.iter().filter(|parameter| parameter.positional);
        let named = |key: &String| parameters.iter().find(|parameter| parameter.name == key);
        let arguments = node.arguments.iter_mut().map(|argument| (positional.next(), argument));
        let mut has_gap = false;
        for (parameter, argument) in
            arguments.chain(node.options.iter_mut().map(|(key, value)| (named(key), value)))
        {
            each_gap(argument, true, &mut |gap, is_whole| {
                let (kind, value) = stand_in(
                    parameter.map_or(Takes::Integer, |parameter| parameter.takes),
                    is_whole,
                    length,
                );
                kinds.entry(gap).or_insert(kind);
                has_gap = true;
                value
            });
        }
        // Whether a knob's default is among its options is known only at run time.
        if has_gap && node.function == "knob" {
            node.options.remove("default");
        }
    });
    (tree, kinds)
}

/// How many results each call binds, in order. A tree's JSON leaves this out, and a computed tile
/// size of 0 would change it.
#[doc(hidden)]
pub fn bound_results(tree: &Region) -> Vec<Option<usize>> {
    let mut counts = Vec::new();
    each_node(&mut tree.clone(), &mut |node| counts.push(node.bound));
    counts
}

fn argument(value: &OptionValue) -> Result<Argument, Problem> {
    let refuse =
        |help| Problem::new(format!("a schedule cannot take the value {}", value.to_json()), help);
    Ok(match value {
        OptionValue::Bool(flag) => (*flag).into(),
        OptionValue::Integer(number) => {
            i64::try_from(*number).map_err(|_| refuse("give an `i64`"))?.into()
        }
        OptionValue::Float(_) => {
            return Err(refuse("a float needs its MLIR type, as in `attribute(\"0.0 : f32\")`"));
        }
        OptionValue::Text(text) => text.as_str().into(),
        OptionValue::List(items) => {
            Argument::List(items.iter().map(argument).collect::<Result<_, _>>()?)
        }
    })
}

impl Schedule {
    /// Fills the gaps of its trees with `values`. `bound` goes through the trees in order.
    pub(crate) fn fill(
        &mut self,
        values: &[Option<OptionValue>],
        bound: &[Option<usize>],
    ) -> Result<(), Problem> {
        let absent = || {
            Problem::new(
                "a value in a schedule cannot be `None`",
                "choose between two schedules with `if`",
            )
        };
        let values = values.iter().map(|value| argument(value.as_ref().ok_or_else(absent)?));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        let mut bound = bound.iter();
        for module in std::iter::once(&mut self.main).chain(&mut self.libraries) {
            let Code::Tree(tree) = &mut module.code else { continue };
            each_node(Arc::make_mut(tree), &mut |node| {
                node.bound = bound.next().copied().flatten();
                for argument in node.arguments.iter_mut().chain(node.options.values_mut()) {
                    each_gap(argument, true, &mut |gap, _| values[gap].clone());
                }
            });
        }
        Ok(())
    }
}
