//! Walks a schedule's tree, and tracks which handles are in scope, what type each has, and which are consumed.

use super::report::{Deferred, Mistake, Part, Report, Type};
use crate::callbacks::callback::OperandKind;
use crate::callbacks::checks::check_op_call;
use crate::callbacks::registered::find_transform_op;
use crate::definitions::schedule::table::{FUNCTIONS, Gives, function};
use crate::definitions::schedule::tree::{
    Argument, Handle, HandleKind, MAX_DEPTH, Node, RUST_PREFIX, Region,
};
use crate::support::error::{Problem, closest};

/// Checks `tree`. With `defer`, calls of Rust ops are left to the caller.
#[doc(hidden)]
pub fn check(tree: &Region, defer: bool) -> Report {
    let mut checker = Checker { defer, ..Checker::default() };
    checker.region(tree, true);
    if tree.arguments.first() != Some(&HandleKind::Ops) || !tree.yields.is_empty() {
        checker.mistake(
            0,
            Part::Function,
            "a schedule takes the root handle first, and yields nothing",
            "write `|root| { ..; }`",
        );
    }
    checker.report
}

#[derive(Default)]
pub(super) struct Checker {
    pub(super) report: Report,
    pub(super) defer: bool,
    next_node: u32,
    depth: usize,
    /// The nodes whose values are in scope, of which those from `visible_from` on may be used.
    scope: Vec<u32>,
    visible_from: usize,
    pub(super) passed_to_rust: Vec<(Handle, u32, usize)>,
}

/// A checked region: its node, and the types of what it yields.
pub(super) type Checked = (u32, Vec<Type>);

impl Checker {
    pub(super) fn mistake(
        &mut self,
        node: u32,
        part: Part,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.problem(node, part, Problem::new(message, help));
    }

    pub(super) fn problem(&mut self, node: u32, part: Part, problem: Problem) {
        self.report.mistakes.push(Mistake { node, part, problem, consumed_at: None });
    }

    fn open(&mut self) -> u32 {
        self.next_node += 1;
        self.next_node - 1
    }

    pub(super) fn region(&mut self, region: &Region, isolated: bool) -> Checked {
        let number = self.open();
        if self.depth == MAX_DEPTH {
            self.mistake(
                number,
                Part::Function,
                format!("regions nest more than {MAX_DEPTH} deep"),
                "use named sequences",
            );
            return (number, Vec::new());
        }
        let outer = (self.scope.len(), self.visible_from, self.depth);
        if isolated {
            self.visible_from = self.scope.len();
        }
        self.depth += 1;
        let argument_type =
            |kind: &HandleKind| if *kind == HandleKind::Ops { Type::Ops } else { Type::Integers };
        self.define(number, region.arguments.iter().map(argument_type).collect());
        for node in &region.body {
            self.call(node);
        }
        let yields =
            region.yields.iter().map(|&value| self.use_operand(number, value, false)).collect();
        self.scope.truncate(outer.0);
        (self.visible_from, self.depth) = (outer.1, outer.2);
        (number, yields)
    }

    fn define(&mut self, node: u32, types: Vec<Type>) {
        self.report.types.insert(node, types);
        self.scope.push(node);
    }

    pub(super) fn use_value(&mut self, node: u32, value: Handle, consumes: bool) -> Type {
        let part = Part::Use(value);
        let position = self.scope.iter().position(|&defined| defined == value.0);
        let found =
            self.report.types.get(&value.0).and_then(|types| types.get(value.1 as usize)).cloned();
        let (Some(position), Some(found)) = (position, found) else {
            self.mistake(
                node,
                part,
                "this handle is not in scope here",
                "use one from this region or one around it",
            );
            return Type::Unknown;
        };
        if position < self.visible_from && !matches!(found, Type::Sequence { .. }) {
            let message = "this region cannot use a handle from outside it";
            self.mistake(
                node,
                part,
                message,
                "pass the handle as an argument, or match it again inside",
            );
        } else if let Some(&consumer) = self.report.consumed.get(&value) {
            let problem = Problem::new(
                "this handle is used after it was consumed",
                "use a result of the op that consumed it, or match the payload again",
            );
            self.report.mistakes.push(Mistake {
                node,
                part,
                problem,
                consumed_at: Some((consumer, value)),
            });
        } else {
            let earlier = self.passed_to_rust.iter().filter(|(passed, ..)| *passed == value);
            let uses = earlier.map(|&(handle, call, operand)| Deferred::UseAfter {
                node: call,
                operand,
                handle,
                used_at: node,
            });
            self.report.deferred.extend(uses);
            if consumes {
                self.report.consumed.insert(value, node);
            }
        }
        found
    }

    pub(super) fn use_operand(&mut self, node: u32, value: Handle, consumes: bool) -> Type {
        let found = self.use_value(node, value, consumes);
        if matches!(found, Type::Sequence { .. }) {
            self.mistake(
                node,
                Part::Use(value),
                "a named sequence is not a handle",
                "call it, and use its result",
            );
            return Type::Unknown;
        }
        found
    }

    fn call(&mut self, node: &Node) {
        let number = self.open();
        let mistakes = self.report.mistakes.len();
        let mut results = match (node.function.strip_prefix(RUST_PREFIX), function(&node.function))
        {
            (Some(name), _) => self.rust_op(number, node, name),
            (_, Some(function)) => self.table_op(number, node, function),
            _ => {
                let message = format!("unknown schedule function `{}`", node.function);
                let nearest =
                    closest(&node.function, FUNCTIONS.iter().map(|function| function.name));
                let help = nearest.map_or_else(
                    || "call any other op with `op(\"transform.name\", [handles])`".to_owned(),
                    |name| format!("did you mean `{name}`?"),
                );
                self.mistake(number, Part::Function, message, help);
                None
            }
        };
        // Regions that were not looked at still take up their numbers.
        self.next_node = number + node_count(node);
        if let (Some(found), Some(bound)) = (&results, node.bound)
            && found.len() != bound
        {
            if self.report.mistakes.len() == mistakes {
                let help = match function(&node.function).map(|function| function.gives) {
                    Some(Gives::TiledAndLoops) => "bind the tiled op and a loop for each size that is not 0: `(tiled, [i, j])`".to_owned(),
                    _ if found.is_empty() => "call it as a statement".to_owned(),
                    _ => format!("bind exactly {}, with `_` for those you do not need", found.len()),
                };
                let message =
                    format!("`{}` has {} result(s) here, not {bound}", node.function, found.len());
                self.mistake(number, Part::Results, message, help);
            }
            results = None;
        }
        self.define(
            number,
            results.unwrap_or_else(|| vec![Type::Unknown; node.bound.unwrap_or(0)]),
        );
    }

    fn rust_op(&mut self, number: u32, node: &Node, name: &str) -> Option<Vec<Type>> {
        if !node.options.is_empty() || !node.regions.is_empty() {
            self.mistake(
                number,
                Part::Function,
                format!("`{name}` takes only positional operands"),
                "pass handles, parameters or integers",
            );
        }
        let mut operands = Vec::new();
        for (index, argument) in node.arguments.iter().enumerate() {
            operands.push(match argument {
                Argument::Handle(value) => match self.use_operand(number, *value, false) {
                    Type::Ops => Some(OperandKind::Handle),
                    Type::Integers | Type::Attributes => Some(OperandKind::Parameter),
                    _ => None,
                },
                Argument::Integer(_) => Some(OperandKind::Parameter),
                _ => {
                    self.mistake(
                        number,
                        Part::Argument(index),
                        format!("`{name}` cannot take this"),
                        "pass a handle, a parameter or an integer",
                    );
                    None
                }
            });
        }
        let handles = node
            .arguments
            .iter()
            .enumerate()
            .flat_map(|(index, argument)| argument.handles().map(move |value| (value, index)));
        if self.defer {
            self.passed_to_rust.extend(handles.map(|(value, index)| (value, number, index)));
            self.report.deferred.push(Deferred::Call { node: number, operands });
            return None;
        }
        let missing = || {
            Problem::new(
                format!("this program declares no Transform op `{name}`"),
                "declare it with `#[transform_op]`",
            )
        };
        let found = find_transform_op(name).and_then(|op| op.ok_or_else(missing));
        let op = found.map_err(|problem| self.problem(number, Part::Function, problem)).ok()?;
        if let Some(problem) = check_op_call(op, name, &operands, node.bound) {
            self.problem(number, Part::Function, problem.into());
            return None;
        }
        self.report.consumed.extend(
            handles
                .filter(|(_, index)| op.0.operands[*index].consumed)
                .map(|(value, _)| (value, number)),
        );
        Some(
            op.0.results
                .iter()
                .map(|kind| if *kind == OperandKind::Handle { Type::Ops } else { Type::Integers })
                .collect(),
        )
    }
}

fn node_count(node: &Node) -> u32 {
    let mut count = 0;
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        count += 1 + node.regions.len() as u32;
        pending.extend(node.regions.iter().flat_map(|region| &region.body));
    }
    count
}
