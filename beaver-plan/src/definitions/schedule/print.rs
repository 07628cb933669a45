//! Prints a checked Rust schedule as Transform IR, in MLIR's generic form.
//!
//! The generic form needs no knowledge of each op's own syntax, so one row of the table is enough to print a call. Each
//! op's line is the number of its node, by which a diagnostic finds its way back to the Rust source.

use super::check::arguments::pattern_parts;
use super::check::checker::check;
use super::check::report::{Report, Type};
use super::table::{Function, Gives, Takes, function};
use super::tree::{Argument, DEFAULT_ENTRY, Handle, Node, Region, handle};
use crate::support::text::mlir_string;
use std::collections::BTreeMap;

const ANY_OP: &str = "!transform.any_op";
const INTEGERS: &str = "!transform.param<i64>";

/// Each op is located at line N of `file`, where N is the number of its node.
pub(super) fn print(tree: &Region, file: &str) -> String {
    let report = check(tree, false);
    if !report.mistakes.is_empty() {
        return String::new();
    }
    let mut printer = Printer {
        file: mlir_string(file),
        report,
        next_node: 0,
        temporaries: 0,
        sequences: BTreeMap::new(),
    };
    printer.sequence(DEFAULT_ENTRY.to_owned(), tree);
    let sequences: String = printer.sequences.into_values().collect();
    format!("module attributes {{transform.with_named_sequence}} {{\n{sequences}}}\n")
}

struct Printer {
    /// As a string literal.
    file: String,
    report: Report,
    next_node: u32,
    temporaries: usize,
    /// Definitions and declarations, by symbol.
    sequences: BTreeMap<String, String>,
}

/// A value's name and type.
type Value = (String, String);

#[derive(Default)]
struct Op {
    name: String,
    operands: Vec<Value>,
    attributes: Vec<String>,
    regions: Vec<String>,
    results: Vec<Value>,
}

impl Op {
    fn new(name: &str) -> Self {
        Self { name: format!("transform.{name}"), ..Self::default() }
    }

    fn set(&mut self, name: &str, value: impl std::fmt::Display) {
        self.attributes.push(format!("{name} = {value}"));
    }

    fn print(self, file: &str, node: u32) -> String {
        let (results, result_types) = lists(self.results);
        let (operands, operand_types) = lists(self.operands);
        let results = if results.is_empty() { results } else { results + " = " };
        let regions = if self.regions.is_empty() {
            String::new()
        } else {
            format!(" ({})", self.regions.join(", "))
        };
        let name = mlir_string(&self.name);
        let attributes = self.attributes.join(", ");
        format!(
            "{results}{name}({operands}){regions} {{{attributes}}} : ({operand_types}) -> ({result_types}) {}\n",
            location(file, node)
        )
    }
}

fn lists(values: Vec<Value>) -> (String, String) {
    let (names, types): (Vec<_>, Vec<_>) = values.into_iter().unzip();
    (names.join(", "), types.join(", "))
}

fn join(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn location(file: &str, node: u32) -> String {
    format!("loc({file}:{node}:0)")
}

fn dense(element: &str, items: impl IntoIterator<Item = impl ToString>) -> String {
    let items = join(items);
    if items.is_empty() {
        format!("array<{element}>")
    } else {
        format!("array<{element}: {items}>")
    }
}

fn constant(argument: &Argument) -> String {
    match argument {
        Argument::Integer(value) => value.to_string(),
        Argument::Bool(value) => value.to_string(),
        Argument::Text(text) => mlir_string(text),
        Argument::Attribute(text) => text.clone(),
        Argument::List(items) => format!("[{}]", join(items.iter().map(constant))),
        Argument::Map(items) => format!("{{{}}}", join(entries(items))),
        // MLIR's mark for a size that an operand gives.
        Argument::Handle(_) | Argument::All | Argument::Except(_) | Argument::Computed(_) => {
            i64::MIN.to_string()
        }
    }
}

fn entries(map: &BTreeMap<String, Argument>) -> impl Iterator<Item = String> {
    map.iter().map(|(key, value)| format!("{} = {}", mlir_string(key), constant(value)))
}

fn effect(consumed: bool) -> &'static str {
    if consumed { "{transform.consumed}" } else { "{transform.readonly}" }
}

fn sequence_name(node: u32) -> String {
    format!("__sequence_{node}")
}

fn pattern_set(file: &str, pattern: &Argument, node: u32) -> String {
    let (name, options) = pattern_parts(pattern).unwrap_or_default();
    let options: Vec<_> = options
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("{key} = {}", constant(value)))
        .collect();
    // The vector dialect's sets spell their options out, and the others take a dictionary.
    let options = if name.starts_with("vector.") {
        options.join(" ")
    } else {
        format!("{{{}}}", options.join(", "))
    };
    format!("transform.apply_patterns.{name} {options} {}\n", location(file, node))
}

impl Printer {
    fn open(&mut self) -> u32 {
        self.next_node += 1;
        self.next_node - 1
    }

    fn value(&self, Handle(node, index): Handle) -> Value {
        let spelt = match &self.report.types[&node][index as usize] {
            Type::Integers => INTEGERS,
            Type::Attributes => "!transform.any_param",
            Type::Spelt(spelt) => spelt,
            Type::Ops | Type::Sequence { .. } | Type::Unknown => ANY_OP,
        };
        (format!("%v{node}_{index}"), spelt.to_owned())
    }

    fn values(&self, node: u32) -> Vec<Value> {
        (0..self.report.types[&node].len()).map(|index| self.value(handle(node, index))).collect()
    }

    fn temporary(&mut self, spelt: &str) -> Value {
        self.temporaries += 1;
        (format!("%t{}", self.temporaries), spelt.to_owned())
    }

    /// Returns the region's node and its ops, the terminator included.
    fn body(&mut self, region: &Region, terminator: &str) -> (u32, String) {
        let number = self.open();
        let body: String = region.body.iter().map(|node| self.call(node)).collect();
        let operands = region.yields.iter().map(|&value| self.value(value)).collect();
        (number, body + &Op { operands, ..Op::new(terminator) }.print(&self.file, number))
    }

    fn region(&mut self, region: &Region, terminator: &str) -> String {
        let (number, body) = self.body(region, terminator);
        let arguments =
            join(self.values(number).iter().map(|(name, spelt)| format!("{name}: {spelt}")));
        format!("{{\n^bb0({arguments}):\n{body}}}")
    }

    fn sequence(&mut self, name: String, region: &Region) {
        let (number, body) = self.body(region, "yield");
        let arguments =
            self.values(number).into_iter().enumerate().map(|(index, (name, spelt))| {
                format!(
                    "{name}: {spelt} {}",
                    effect(self.report.consumed.contains_key(&handle(number, index)))
                )
            });
        let results = join(region.yields.iter().map(|&value| self.value(value).1));
        let text = format!(
            "transform.named_sequence @{name}({}) -> ({results}) {{\n{body}}} {}\n",
            join(arguments),
            location(&self.file, number)
        );
        self.sequences.insert(name, text);
    }

    /// Adds the handles of `argument` to `op`, and returns the ops that make its integers parameters.
    fn add_operands(&mut self, op: &mut Op, argument: &Argument, node: u32) -> String {
        let mut before = String::new();
        for item in argument.items() {
            if let Argument::Handle(value) = item {
                op.operands.push(self.value(*value));
                continue;
            }
            let value = self.temporary(INTEGERS);
            let mut parameter = Op { results: vec![value.clone()], ..Op::new("param.constant") };
            parameter.set("value", constant(item));
            before += &parameter.print(&self.file, node);
            op.operands.push(value);
        }
        before
    }

    fn call(&mut self, node: &Node) -> String {
        let number = self.open();
        if node.function == "named_sequence" {
            self.sequence(sequence_name(number), &node.regions[0]);
            return String::new();
        }
        let Some(function) = function(&node.function) else {
            let mut op = Op { results: self.values(number), ..Op::new(&node.function) };
            return self.add_operands(&mut op, &Argument::List(node.arguments.clone()), number)
                + &op.print(&self.file, number);
        };
        let mut op = Op { results: self.values(number), ..Op::new(function.op) };
        let before = self.table_arguments(&mut op, function, node, number)
            + &self.special_arguments(&mut op, node, number);
        let terminator =
            if node.function == "match_structured" { "match.structured.yield" } else { "yield" };
        for region in &node.regions {
            op.regions.push(self.region(region, terminator));
        }
        let mut after = String::new();
        if let Gives::Typed(names) = function.gives {
            for (result, name) in op.results.iter_mut().zip(names) {
                let typed = self.temporary(&format!("!transform.op<\"{name}\">"));
                let results = vec![std::mem::replace(result, typed.clone())];
                after += &Op { operands: vec![typed], results, ..Op::new("cast") }
                    .print(&self.file, number);
            }
        }
        before + &op.print(&self.file, number) + &after
    }

    fn table_arguments(
        &mut self,
        op: &mut Op,
        function: &Function,
        node: &Node,
        number: u32,
    ) -> String {
        let mut before = String::new();
        let mut segments = vec![1];
        for (parameter, argument) in function.given(node) {
            let attribute = parameter.attribute;
            if parameter.takes == Takes::Sizes {
                segments.push(argument.map_or(0, |sizes| sizes.handles().count()));
            }
            let Some(argument) = argument else { continue };
            match (parameter.takes, argument) {
                (Takes::Reads | Takes::Consumes | Takes::Parameter, _) => {
                    before += &self.add_operands(op, argument, number)
                }
                (Takes::ConsumesOp(name), Argument::Handle(value)) => {
                    let typed = self.temporary(&format!("!transform.op<\"{name}\">"));
                    before += &Op {
                        operands: vec![self.value(*value)],
                        results: vec![typed.clone()],
                        ..Op::new("cast")
                    }
                    .print(&self.file, number);
                    op.operands.push(typed);
                }
                (Takes::Sizes | Takes::Dense | Takes::Positions, Argument::List(items)) => {
                    op.operands.extend(argument.handles().map(|value| self.value(value)));
                    op.set(attribute, dense("i64", items.iter().map(constant)));
                    if matches!(attribute, "static_sizes" | "static_vector_sizes") {
                        op.set("scalable_sizes", dense("i1", items.iter().map(|_| false)));
                    }
                }
                (Takes::Positions, Argument::Except(positions)) => {
                    op.set(attribute, dense("i64", positions));
                    op.set("is_inverted", "unit");
                }
                (Takes::Positions, _) => {
                    op.set(attribute, "array<i64>");
                    op.set("is_all", "unit");
                }
                (Takes::Flag, Argument::Bool(true)) => op.set(attribute, "unit"),
                (Takes::Flag | Takes::Special, _) => {}
                (Takes::Enum(cases), Argument::Text(case)) => {
                    op.set(
                        attribute,
                        format!(
                            "{} : i32",
                            cases.iter().position(|known| known == case).unwrap_or(0)
                        ),
                    );
                }
                (Takes::Sequence, Argument::Handle(sequence)) => {
                    op.set(attribute, format!("@{}", sequence_name(sequence.0)))
                }
                (Takes::Dictionary, Argument::Map(options)) if attribute == "options" => {
                    let spell = |key: &String| {
                        let entry = node.arguments.get(1).and_then(|name| match name {
                            Argument::Text(name) => {
                                crate::config::catalogue::entries::catalogue().get(name)
                            }
                            _ => None,
                        });
                        let is_literal = entry
                            .is_some_and(|entry| entry.options.iter().any(|spec| spec.name == key));
                        if is_literal { key.clone() } else { key.replace('_', "-") }
                    };
                    let options = options.iter().map(|(key, value)| (spell(key), value.clone()));
                    op.set(attribute, constant(&Argument::Map(options.collect())));
                }
                _ => op.set(attribute, constant(argument)),
            }
        }
        match function.name {
            "fuse" => op.set("operandSegmentSizes", dense("i32", segments)),
            "tile_using_forall" => {
                op.set("operandSegmentSizes", dense("i32", segments.into_iter().chain([0, 0])))
            }
            _ => {}
        }
        before
    }

    fn special_arguments(&mut self, op: &mut Op, node: &Node, number: u32) -> String {
        let no_operands = Argument::List(Vec::new());
        let operands = match (node.function.as_str(), node.arguments.as_slice()) {
            ("alternatives", [name @ Argument::Text(_)]) => {
                op.name = "transform.tune.alternatives".to_owned();
                op.set("name", constant(name));
                if let Some(default) = node.options.get("default") {
                    op.set("selected_region_attr", constant(default));
                }
                &no_operands
            }
            ("alternatives" | "foreach" | "merge_handles", [operands]) => operands,
            ("include" | "op", [_, operands]) => operands,
            ("apply_patterns", [_, patterns]) => {
                let sets: String = patterns
                    .items()
                    .iter()
                    .map(|pattern| pattern_set(&self.file, pattern, number))
                    .collect();
                op.regions.push(format!("{{\n^bb0:\n{sets}}}"));
                &no_operands
            }
            _ => &no_operands,
        };
        let before = self.add_operands(op, operands, number);
        match (node.function.as_str(), node.arguments.first()) {
            ("op", Some(Argument::Text(name))) => {
                op.name.clone_from(name);
                if let Some(Argument::Map(attributes)) = node.options.get("attributes") {
                    op.attributes.extend(entries(attributes));
                }
            }
            ("include", Some(sequence)) => {
                let symbol = match sequence {
                    Argument::Handle(sequence) => sequence_name(sequence.0),
                    name => self.declare(constant(name), op, node),
                };
                let suppress = node.options.get("suppress_failures") == Some(&Argument::Bool(true));
                op.set("target", format!("@{symbol}"));
                op.set("failure_propagation_mode", if suppress { "2 : i32" } else { "1 : i32" });
            }
            _ => {}
        }
        before
    }

    /// Declares a sequence that a library defines.
    fn declare(&mut self, symbol: String, call: &Op, node: &Node) -> String {
        let consumes = node.options.get("consumes").map_or(&[][..], Argument::items);
        let arguments = call.operands.iter().zip(0i64..).map(|((_, spelt), index)| {
            format!("{spelt} {}", effect(consumes.contains(&index.into())))
        });
        let results = join(call.results.iter().map(|(_, spelt)| spelt));
        let text = format!(
            "transform.named_sequence private @{symbol}({}) -> ({results})\n",
            join(arguments)
        );
        self.sequences.insert(symbol.clone(), text);
        symbol
    }
}
