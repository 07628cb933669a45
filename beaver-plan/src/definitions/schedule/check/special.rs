//! Checks the functions whose regions or results no row of the table can describe.

use super::arguments::{is_constant, stays_in_place};
use super::checker::{Checked, Checker};
use super::report::{Part, Type};
use crate::definitions::schedule::tree::{Argument, Handle, Node, handle};
use std::collections::BTreeMap;

impl Checker {
    pub(super) fn operands(
        &mut self,
        number: u32,
        part: Part,
        operands: &Argument,
        consumes: impl Fn(usize) -> bool,
    ) -> Vec<Type> {
        let check = |(index, operand): (usize, &Argument)| match operand {
            Argument::Handle(value) => self.use_operand(number, *value, consumes(index)),
            Argument::Integer(_) => Type::Integers,
            _ => {
                self.mistake(
                    number,
                    part.clone(),
                    "this cannot be an operand",
                    "pass handles, parameters or integers",
                );
                Type::Unknown
            }
        };
        operands.items().iter().enumerate().map(check).collect()
    }

    /// Checks the one region of `node`, which takes `arguments`.
    fn only_region(
        &mut self,
        number: u32,
        node: &Node,
        arguments: Option<&[Type]>,
    ) -> Option<Checked> {
        let [region] = node.regions.as_slice() else {
            self.mistake(
                number,
                Part::Function,
                format!("`{}` takes one closure", node.function),
                "end its arguments with `|op| { .. }`",
            );
            return None;
        };
        let checked = self.region(region, arguments.is_none());
        let declared = self.report.types.get(&checked.0)?.clone();
        self.match_arguments(number, "the closure", &declared, arguments.unwrap_or(&declared))
            .then_some(checked)
    }

    fn match_arguments(
        &mut self,
        number: u32,
        what: &str,
        declared: &[Type],
        given: &[Type],
    ) -> bool {
        let fits = declared.len() == given.len()
            && declared
                .iter()
                .zip(given)
                .all(|(declared, given)| declared == given || *given == Type::Unknown);
        if !fits {
            let spell = |types: &[Type]| {
                let names: Vec<_> = types
                    .iter()
                    .map(|kind| if *kind == Type::Ops { "handle" } else { "parameter" })
                    .collect();
                names.join(", ")
            };
            let message =
                format!("{what} takes ({}) but is given ({})", spell(declared), spell(given));
            self.mistake(
                number,
                Part::Function,
                message,
                "make them agree; a closure marks a parameter as `name: Parameter`",
            );
        }
        fits
    }

    pub(super) fn special(&mut self, number: u32, node: &Node) -> Option<Vec<Type>> {
        let parameter = |values: &Argument| {
            let integers = values.items().iter().all(|value| matches!(value, Argument::Integer(_)));
            Some(vec![if integers { Type::Integers } else { Type::Attributes }])
        };
        match (node.function.as_str(), node.arguments.as_slice()) {
            ("knob", [_, values]) | ("param_constant", [values @ Argument::Integer(_)]) => {
                parameter(values)
            }
            ("param_constant", _) => Some(vec![Type::Attributes]),
            ("match_structured", _) => Some(self.only_region(number, node, Some(&[Type::Ops]))?.1),
            ("named_sequence", _) => {
                let (region, results) = self.only_region(number, node, None)?;
                let arguments = self.report.types[&region].clone();
                let consumes = (0..arguments.len())
                    .map(|index| self.report.consumed.contains_key(&handle(region, index)))
                    .collect();
                Some(vec![Type::Sequence { arguments, consumes, results }])
            }
            ("foreach", [targets]) => {
                let types = self.operands(number, Part::Argument(0), targets, |_| false);
                let (region, results) = self.only_region(number, node, Some(&types))?;
                for (index, target) in targets.items().iter().enumerate() {
                    if self.report.consumed.contains_key(&handle(region, index)) {
                        self.report.consumed.extend(target.handles().map(|value| (value, number)));
                    }
                }
                Some(results)
            }
            ("alternatives", [scope]) => self.alternatives(number, node, scope),
            ("collect_matching", [_, Argument::Handle(matcher)]) => {
                self.call_sequence(number, *matcher, None)
            }
            ("include", [Argument::Handle(sequence), operands @ ..]) => self.call_sequence(
                number,
                *sequence,
                Some(operands.first().unwrap_or(&Argument::List(Vec::new()))),
            ),
            _ => self.declared_by_caller(number, node),
        }
    }

    /// `operands` is `None` for a matcher, which is given each candidate op.
    fn call_sequence(
        &mut self,
        number: u32,
        sequence: Handle,
        operands: Option<&Argument>,
    ) -> Option<Vec<Type>> {
        match self.use_value(number, sequence, false) {
            Type::Sequence { arguments, consumes, results } => {
                let given = match operands {
                    Some(operands) => self.operands(number, Part::Argument(1), operands, |index| {
                        consumes.get(index) == Some(&true)
                    }),
                    None => vec![Type::Ops],
                };
                self.match_arguments(number, "the sequence", &arguments, &given).then_some(results)
            }
            Type::Unknown => None,
            _ => {
                self.mistake(
                    number,
                    Part::Use(sequence),
                    "this is not a named sequence",
                    "define one with `let name = |op| { .. };`",
                );
                None
            }
        }
    }

    /// With a handle, MLIR tries the regions in turn. With a name, a choice picks one.
    fn alternatives(&mut self, number: u32, node: &Node, scope: &Argument) -> Option<Vec<Type>> {
        let default = node.options.get("default");
        let arguments = match (scope, default) {
            (Argument::Handle(scope), None) => vec![self.use_operand(number, *scope, true)],
            (Argument::Text(_), None) => Vec::new(),
            (Argument::Text(_), Some(Argument::Integer(index)))
                if (0..node.regions.len() as i64).contains(index) =>
            {
                Vec::new()
            }
            _ => {
                let help = "give a handle to try each closure on in turn, or a name to tune with the index of a closure as `default`";
                self.mistake(
                    number,
                    Part::Argument(0),
                    "`alternatives` cannot take these arguments",
                    help,
                );
                return None;
            }
        };
        let before = (self.report.consumed.clone(), self.passed_to_rust.clone());
        let mut consumed = BTreeMap::new();
        let mut passed = Vec::new();
        let mut yields = Vec::new();
        for region in &node.regions {
            // Only one of them takes effect, so each starts from the same handles.
            (self.report.consumed, self.passed_to_rust) = before.clone();
            let (region, types) = self.region(region, !arguments.is_empty());
            let declared = self.report.types.get(&region)?.clone();
            self.match_arguments(number, "the closure", &declared, &arguments);
            consumed.append(&mut self.report.consumed);
            passed.append(&mut self.passed_to_rust);
            yields.push(types);
        }
        passed.sort();
        passed.dedup();
        (self.report.consumed, self.passed_to_rust) = (consumed, passed);
        let agree = |a: &Vec<Type>, b: &Vec<Type>| {
            a.len() == b.len() && (a == b || a.iter().chain(b).any(|found| *found == Type::Unknown))
        };
        if yields.is_empty() || !yields.iter().all(|types| agree(types, &yields[0])) {
            self.mistake(
                number,
                Part::Function,
                "`alternatives` needs closures that all yield the same results",
                "end each with the same number of handles",
            );
            return None;
        }
        yields.pop()
    }

    /// An op whose operands, effects and results the author states: `op`, `split_handle`, or a
    /// sequence from a library.
    fn declared_by_caller(&mut self, number: u32, node: &Node) -> Option<Vec<Type>> {
        let mut refuse = |part, message: &str, help: &str| {
            self.mistake(number, part, message, help);
            None
        };
        let option = |key: &str| Part::OptionValue(key.to_owned());
        match (node.function.as_str(), &node.arguments[0]) {
            ("op", Argument::Text(name)) if name.starts_with("transform.") => {}
            ("op", _) => {
                return refuse(
                    Part::Argument(0),
                    "this is not the name of a Transform op",
                    "write it in full, like \"transform.structured.split\"",
                );
            }
            ("split_handle", _) | (_, Argument::Text(_)) => {}
            _ => {
                return refuse(
                    Part::Argument(0),
                    "this is not a named sequence",
                    "give a closure's name, or a library sequence's as a string",
                );
            }
        }
        if node
            .options
            .get("attributes")
            .is_some_and(|map| !matches!(map, Argument::Map(_)) || !is_constant(map, 0))
        {
            return refuse(
                option("attributes"),
                "these are not attributes",
                "write `{ name: value }`",
            );
        }
        let count = node.arguments.get(1).map_or(0, |operands| operands.items().len()) as i64;
        let consumes = node.options.get("consumes").map_or(&[][..], Argument::items);
        if !consumes
            .iter()
            .all(|index| matches!(index, Argument::Integer(index) if (0..count).contains(index)))
        {
            return refuse(
                option("consumes"),
                "these are not positions of operands",
                "count from 0, as in `consumes: [0]`",
            );
        }
        let spelt = |item: &Argument| match item {
            Argument::Text(spelt) if stays_in_place(spelt) => Some(Type::Spelt(spelt.clone())),
            _ => None,
        };
        let results = match node.options.get("results") {
            None => Some(Vec::new()),
            Some(Argument::Integer(count @ 0..=1024)) => Some(vec![Type::Ops; *count as usize]),
            Some(types) => types.items().iter().map(spelt).collect(),
        };
        if results.is_none() {
            return refuse(
                option("results"),
                "these are not results",
                "give a number of handles, or a list of MLIR types as strings",
            );
        }
        if let Some(operands) = node.arguments.get(1) {
            self.operands(number, Part::Argument(1), operands, |index| {
                consumes.contains(&(index as i64).into())
            });
        }
        results
    }
}
