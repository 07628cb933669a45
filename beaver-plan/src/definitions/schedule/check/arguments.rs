//! Checks the arguments of a call against its row of the table.

use super::checker::Checker;
use super::report::{Part, Type};
use crate::config::catalogue::entries::catalogue;
use crate::definitions::schedule::table::{Function, Gives, Parameter, Takes};
use crate::definitions::schedule::tree::{Argument, MAX_DEPTH, Node};
use crate::support::error::{Problem, closest, quoted_list};
use std::collections::BTreeMap;

impl Checker {
    pub(super) fn table_op(
        &mut self,
        number: u32,
        node: &Node,
        function: &Function,
    ) -> Option<Vec<Type>> {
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
                for pattern in patterns.items() {
                    self.pattern(number, pattern);
                }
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
}

/// A pattern set is its name, or a list of its name and its options.
pub(in crate::definitions) fn pattern_parts(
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

pub(super) fn is_constant(argument: &Argument, depth: usize) -> bool {
    match argument {
        _ if depth > MAX_DEPTH => false,
        Argument::Integer(_) | Argument::Bool(_) | Argument::Text(_) => true,
        Argument::Attribute(text) => stays_in_place(text),
        Argument::List(items) => items.iter().all(|item| is_constant(item, depth + 1)),
        Argument::Map(items) => items.values().all(|item| is_constant(item, depth + 1)),
        Argument::Handle(_) | Argument::All | Argument::Except(_) | Argument::Computed(_) => false,
    }
}

/// Whether `text` can be printed as one attribute or type without reaching into the IR around it.
pub(super) fn stays_in_place(text: &str) -> bool {
    use crate::support::mlir_tokens::Token::Punctuation;
    use crate::support::mlir_tokens::tokens;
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
