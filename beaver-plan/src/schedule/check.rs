//! Checks a Rust schedule against the table: arguments, results, and handles used after consumption.

use super::table::{FUNCTIONS, Function, Gives, Parameter, Takes, function};
use super::tree::{Argument, Handle, HandleKind, MAX_DEPTH, Node, RUST_PREFIX, Region, handle};
use crate::callback::{Kind, OperandKind};
use crate::catalogue::catalogue;
use crate::const_check::check_op_call;
use crate::error::{Problem, closest, quoted_list};
use crate::registry;
use std::collections::BTreeMap;

/// The part of a call that a mistake is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Function,
    Results,
    Argument(usize),
    OptionKey(String),
    OptionValue(String),
    /// A use of this value. In a region's node, it is among the yields.
    Use(Handle),
}

pub struct Mistake {
    pub node: u32,
    pub part: Part,
    pub problem: Problem,
    /// The call that consumed the handle.
    pub consumed_at: Option<(u32, Handle)>,
}

/// What only the declaration of a Rust op can settle, which the macro cannot see.
pub enum Deferred {
    Call {
        node: u32,
        operands: Vec<Option<OperandKind>>,
    },
    /// `handle` is used at `used_at` after being operand `operand` of the op at `node`.
    UseAfter {
        node: u32,
        operand: usize,
        handle: Handle,
        used_at: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Ops,
    Integers,
    /// A parameter that holds something other than integers.
    Attributes,
    /// A type that the author spelt out.
    Spelt(String),
    Sequence {
        arguments: Vec<Type>,
        consumes: Vec<bool>,
        results: Vec<Type>,
    },
    /// Follows a mistake or a deferred call, and fits everywhere.
    Unknown,
}

#[derive(Default)]
pub struct Report {
    pub mistakes: Vec<Mistake>,
    pub deferred: Vec<Deferred>,
    /// The results of each call and the arguments of each region.
    pub(super) types: BTreeMap<u32, Vec<Type>>,
    /// The call that consumed each handle.
    pub(super) consumed: BTreeMap<Handle, u32>,
}

/// Checks `tree`. With `defer`, calls of Rust ops are left to the caller.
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
struct Checker {
    report: Report,
    defer: bool,
    next_node: u32,
    depth: usize,
    /// The nodes whose values are in scope, of which those from `visible_from` on may be used.
    scope: Vec<u32>,
    visible_from: usize,
    passed_to_rust: Vec<(Handle, u32, usize)>,
}

/// A checked region: its node, and the types of what it yields.
type Checked = (u32, Vec<Type>);

impl Checker {
    fn mistake(
        &mut self,
        node: u32,
        part: Part,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.problem(node, part, Problem::new(message, help));
    }

    fn problem(&mut self, node: u32, part: Part, problem: Problem) {
        self.report.mistakes.push(Mistake { node, part, problem, consumed_at: None });
    }

    fn open(&mut self) -> u32 {
        self.next_node += 1;
        self.next_node - 1
    }

    fn region(&mut self, region: &Region, isolated: bool) -> Checked {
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
        region.body.iter().for_each(|node| self.call(node));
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

    fn use_value(&mut self, node: u32, value: Handle, consumes: bool) -> Type {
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

    fn use_operand(&mut self, node: u32, value: Handle, consumes: bool) -> Type {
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
        let found =
            registry::find(Kind::TransformOp, name, None).and_then(|op| op.ok_or_else(missing));
        let op = found.map_err(|problem| self.problem(number, Part::Function, problem)).ok()?;
        if let Some((message, help)) =
            check_op_call(op, name, &operands, node.bound).text().split_once("\nhelp: ")
        {
            self.mistake(number, Part::Function, message, help);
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

    fn table_op(&mut self, number: u32, node: &Node, function: &Function) -> Option<Vec<Type>> {
        let name = function.name;
        let mistakes = self.report.mistakes.len();
        let (positional, named): (Vec<&Parameter>, Vec<_>) =
            function.parameters.iter().partition(|parameter| parameter.positional);
        let named: Vec<_> = named.iter().map(|parameter| parameter.name).collect();
        if node.arguments.len() > positional.len() {
            let help = if named.is_empty() {
                "remove this one".to_owned()
            } else {
                format!("the others are named: {}", quoted_list(&named))
            };
            self.mistake(
                number,
                Part::Argument(positional.len()),
                format!("`{name}` takes {} positional argument(s)", positional.len()),
                help,
            );
        }
        for key in node.options.keys().filter(|key| !named.contains(&key.as_str())) {
            let problem = Problem::unknown(
                format!("`{name}` has no argument `{key}`"),
                key,
                named.iter().copied(),
            );
            self.problem(number, Part::OptionKey(key.clone()), problem);
        }
        let well_named = self.report.mistakes.len() == mistakes;
        for (index, (parameter, given)) in function.given(node).enumerate() {
            let part = if parameter.positional {
                Part::Argument(index)
            } else {
                Part::OptionValue(parameter.name.to_owned())
            };
            match given {
                Some(argument) => self.argument(number, part, name, parameter, argument),
                None if parameter.required && well_named => {
                    let help = match (parameter.name, parameter.positional) {
                        ("results", _) => "bind its results with `let [a, b] = ..`".to_owned(),
                        (_, true) => format!("pass {}", describe(parameter.takes)),
                        (key, false) => format!("add `{key}:` with {}", describe(parameter.takes)),
                    };
                    self.mistake(
                        number,
                        Part::Function,
                        format!("`{name}` needs `{}`", parameter.name),
                        help,
                    );
                }
                None => {}
            }
        }
        let takes_regions =
            matches!(name, "match_structured" | "foreach" | "alternatives" | "named_sequence");
        if !takes_regions && !node.regions.is_empty() {
            self.mistake(number, Part::Function, format!("`{name}` takes no closure"), "remove it");
        }
        if self.report.mistakes.len() > mistakes {
            return None;
        }
        self.constraints(number, node);
        Some(match function.gives {
            Gives::Handles(count) => vec![Type::Ops; count],
            Gives::Typed(ops) => vec![Type::Ops; ops.len()],
            Gives::Parameter => vec![Type::Integers],
            Gives::TiledAndLoops => {
                let loops = node.options["tile_sizes"]
                    .items()
                    .iter()
                    .filter(|size| **size != Argument::Integer(0));
                vec![Type::Ops; 1 + loops.count()]
            }
            Gives::Special => return self.special(number, node),
        })
    }

    fn argument(
        &mut self,
        number: u32,
        part: Part,
        function: &str,
        parameter: &Parameter,
        argument: &Argument,
    ) {
        use Argument::{All, Bool, Except, Integer, List, Map, Text};
        let mut has_type = |value, consumes, wanted: &[Type]| {
            let found = self.use_value(number, value, consumes);
            matches!(found, Type::Unknown | Type::Spelt(_)) || wanted.contains(&found)
        };
        let fits = match (parameter.takes, argument) {
            (Takes::Reads, Argument::Handle(value)) => has_type(*value, false, &[Type::Ops]),
            (Takes::Consumes | Takes::ConsumesOp(_), Argument::Handle(value)) => {
                has_type(*value, true, &[Type::Ops])
            }
            (Takes::Parameter, Argument::Handle(value)) => {
                has_type(*value, false, &[Type::Integers, Type::Attributes])
            }
            (Takes::Sizes, List(sizes)) => sizes.iter().all(|size| match size {
                Argument::Handle(value) => has_type(*value, false, &[Type::Integers]),
                other => matches!(other, Integer(0..)),
            }),
            (Takes::Sequence, Argument::Handle(_)) | (Takes::Special, _) => true,
            (Takes::Parameter | Takes::Integer, Integer(_))
            | (Takes::Flag | Takes::Bool, Bool(_))
            | (Takes::Text, Text(_)) => true,
            (Takes::Texts, List(items)) => items.iter().all(|item| matches!(item, Text(_))),
            (Takes::Dense | Takes::Positions, List(items)) => {
                items.iter().all(|item| matches!(item, Integer(_)))
            }
            (Takes::Positions, All | Except(_)) => true,
            (Takes::Constant, _) | (Takes::Constants, List(_)) | (Takes::Dictionary, Map(_)) => {
                is_constant(argument, 0)
            }
            (Takes::Enum(cases), Text(case)) => cases.contains(&case.as_str()),
            _ => false,
        };
        if !fits {
            let message = format!("`{}` of `{function}` cannot be this", parameter.name);
            self.mistake(number, part, message, format!("give {}", describe(parameter.takes)));
        }
    }

    /// The rules of single functions that the table has no column for.
    fn constraints(&mut self, number: u32, node: &Node) {
        match (node.function.as_str(), node.arguments.as_slice()) {
            ("tile_using_forall", _) => {
                let sizes: Vec<_> = ["tile_sizes", "num_threads"]
                    .iter()
                    .filter_map(|key| node.options.get(*key))
                    .collect();
                if !matches!(sizes[..], [sizes] if sizes.items().iter().any(|size| *size != Argument::Integer(0)))
                {
                    let help = "give either `tile_sizes` or `num_threads`, with at least one that is not 0";
                    self.mistake(
                        number,
                        Part::Function,
                        "`tile_using_forall` has nothing to tile by",
                        help,
                    );
                }
            }
            ("merge_handles", [handles]) => {
                let types = self.operands(number, Part::Argument(0), handles, |_| false);
                if types.is_empty()
                    || !types.iter().all(|found| matches!(found, Type::Ops | Type::Unknown))
                {
                    self.mistake(
                        number,
                        Part::Argument(0),
                        "`merge_handles` merges handles to ops",
                        "give a list like `[a, b]`",
                    );
                }
            }
            ("apply_patterns", [_, patterns]) => {
                patterns.items().iter().for_each(|pattern| self.pattern(number, pattern))
            }
            ("apply_registered_pass", [_, Argument::Text(name)]) => {
                // A name that is far from all of MLIR's may be a pass of the user's.
                let near = closest(name, catalogue().entries.keys().copied())
                    .filter(|near| strsim::osa_distance(near, name) <= 2);
                if let (None, Some(near)) = (catalogue().get(name), near)
                    && self.defer
                {
                    self.mistake(
                        number,
                        Part::Argument(1),
                        format!("unknown pass `{name}`"),
                        format!("did you mean `{near}`?"),
                    );
                }
            }
            ("knob", [_, options]) => {
                if options.items().is_empty() {
                    self.mistake(
                        number,
                        Part::Argument(1),
                        "this knob has no options",
                        "list at least one",
                    );
                } else if node
                    .options
                    .get("default")
                    .is_some_and(|default| !options.items().contains(default))
                {
                    self.mistake(
                        number,
                        Part::OptionValue("default".to_owned()),
                        "the default is not among the knob's options",
                        "pick one of them",
                    );
                }
            }
            _ => {}
        }
    }

    fn pattern(&mut self, number: u32, pattern: &Argument) {
        let Some((name, _)) = pattern_parts(pattern) else {
            let help = "write `[canonicalization, vector::lower_contraction(lowering_strategy: \"outerproduct\")]`";
            return self.mistake(
                number,
                Part::Argument(1),
                "this is not a list of pattern sets",
                help,
            );
        };
        if !catalogue().patterns.contains(&name) {
            let nearest = closest(name, catalogue().patterns.iter().copied());
            let help = nearest.map_or_else(
                || "name one of MLIR's `transform.apply_patterns.*` ops by what follows that prefix".to_owned(),
                |nearest| format!("did you mean `{}`?", nearest.replace('.', "::")),
            );
            self.mistake(
                number,
                Part::Argument(1),
                format!("unknown pattern set `{}`", name.replace('.', "::")),
                help,
            );
        }
    }

    fn operands(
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

    fn special(&mut self, number: u32, node: &Node) -> Option<Vec<Type>> {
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
        let (mut consumed, mut passed, mut yields) = (BTreeMap::new(), Vec::new(), Vec::new());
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

fn node_count(node: &Node) -> u32 {
    let (mut count, mut pending) = (0, vec![node]);
    while let Some(node) = pending.pop() {
        count += 1 + node.regions.len() as u32;
        pending.extend(node.regions.iter().flat_map(|region| &region.body));
    }
    count
}

/// A pattern set is its name, or a list of its name and its options.
pub(super) fn pattern_parts(
    pattern: &Argument,
) -> Option<(&str, Option<&BTreeMap<String, Argument>>)> {
    let is_word = |key: &String| key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match pattern.items() {
        [Argument::Text(name)] => Some((name, None)),
        [Argument::Text(name), map @ Argument::Map(options)]
            if is_constant(map, 0) && options.keys().all(is_word) =>
        {
            Some((name, Some(options)))
        }
        _ => None,
    }
}

fn is_constant(argument: &Argument, depth: usize) -> bool {
    match argument {
        _ if depth > MAX_DEPTH => false,
        Argument::Integer(_) | Argument::Bool(_) | Argument::Text(_) => true,
        Argument::Attribute(text) => stays_in_place(text),
        Argument::List(items) => items.iter().all(|item| is_constant(item, depth + 1)),
        Argument::Map(items) => items.values().all(|item| is_constant(item, depth + 1)),
        Argument::Handle(_) | Argument::All | Argument::Except(_) => false,
    }
}

/// Whether `text` can be printed as one attribute or type without reaching into the IR around it.
fn stays_in_place(text: &str) -> bool {
    use crate::mlir_tokens::{Token::Punctuation, tokens};
    // The sentinel is lost to a comment or an open string.
    let marked = format!("{};", text.replace("->", ""));
    let tokens = tokens(&marked);
    let depth = tokens.iter().try_fold(0usize, |depth, token| match token {
        Punctuation('(' | '[' | '{' | '<') => Some(depth + 1),
        Punctuation(')' | ']' | '}' | '>') => depth.checked_sub(1),
        Punctuation(',') if depth == 0 => None,
        _ => Some(depth),
    });
    depth == Some(0)
        && tokens.len() > 1
        && tokens.last() == Some(&Punctuation(';'))
        && !text.contains(['\n', ';'])
}

fn describe(takes: Takes) -> String {
    match takes {
        Takes::Reads | Takes::Consumes | Takes::ConsumesOp(_) => "a handle to ops",
        Takes::Parameter => "a parameter or an integer",
        Takes::Sizes => "a list of integer knobs or parameters, and integers from 0 up",
        Takes::Integer => "an integer",
        Takes::Flag | Takes::Bool => "`true` or `false`",
        Takes::Text => "a string",
        Takes::Texts => "a list of strings",
        Takes::Dense => "a list of integers",
        Takes::Constant => "an integer, boolean, string, list or `attribute(\"..\")`",
        Takes::Constants => "a list of integers, booleans, strings or `attribute(\"..\")`",
        Takes::Dictionary => "`{ name: value }`",
        Takes::Enum(cases) => return format!("one of {}, as a string", quoted_list(cases)),
        Takes::Positions => "`all`, `except([..])` or a list of positions",
        Takes::Sequence => "a named sequence",
        Takes::Special => "one",
    }
    .to_owned()
}
