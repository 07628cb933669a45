//! Reads the traits and callbacks of a declaration, and refuses those that cannot hold together.

use super::marks::{Mark, Marks, one_or_more, string_in, ungrouped};
use super::members::Member;
use super::names::plain;
use crate::errors::Errors;
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::{
    Count, EFFECTS, Group, Op, Trait, needs_segments, syntax_tokens, trait_name,
};
use syn::{Expr, Ident, LitStr};

const FLAGS: [Trait; 24] = [
    Trait::Function,
    Trait::Call,
    Trait::Returns,
    Trait::Branches,
    Trait::Loops,
    Trait::Cast,
    Trait::Graph,
    Trait::AllocationScope,
    Trait::AffineScope,
    Trait::Pure,
    Trait::Commutative,
    Trait::Constant,
    Trait::Terminator,
    Trait::NoTerminator,
    Trait::Isolated,
    Trait::Symbol,
    Trait::SymbolTable,
    Trait::NoInline,
    Trait::Properties,
    Trait::Generic,
    Trait::NamedResults,
    Trait::SameShape,
    Trait::SameElementType,
    Trait::Elementwise,
];
const CALLBACKS: [Trait; 9] = [
    Trait::Folds,
    Trait::Verifies,
    Trait::Canonicalises,
    Trait::Satisfies,
    Trait::Computes,
    Trait::NamesValues,
    Trait::Parses,
    Trait::Prints,
    Trait::Aliases,
];
/// The marks that name parts of the op, each with how it is written.
const OF_PARTS: [(Trait, &str); 6] = [
    (Trait::Loops, "loops(operands -> arguments)"),
    (Trait::Variable, "variable(parameter)"),
    (Trait::Loads, "loads(operand)"),
    (Trait::Stores, "stores(value -> operand)"),
    (Trait::Views, "views(operand)"),
    (Trait::Destinations, "destinations(operands)"),
];
const OF_BOTH: [&str; 6] = ["verify", "syntax", "assembly_format", "parse", "print", "name"];
const OF_OPS: [&str; 17] = [
    "variable",
    "loads",
    "stores",
    "views",
    "destinations",
    "resource",
    "effects",
    "parent",
    "fold",
    "canonicalize",
    "satisfies",
    "infer",
    "names",
    "implicit_terminator",
    "default_dialect",
    "segments",
    "equal_lengths",
];

/// What the marks of one declaration say, each with its token.
#[derive(Default)]
pub(super) struct Traits {
    pub(super) traits: Vec<(Trait, Ident)>,
    pub(super) callbacks: Vec<(Trait, Expr)>,
    pub(super) syntax: Option<LitStr>,
    pub(super) is_ods: bool,
}

impl Traits {
    pub(super) fn of(marks: &Marks, is_op: bool, errors: &mut Errors) -> Self {
        let mut known = Vec::from(OF_BOTH);
        if is_op {
            known.extend(OF_OPS.into_iter().chain(FLAGS.map(trait_name)));
        } else {
            known.push("alias");
        }
        let mut all = Self::default();
        for (position, mark) in marks.marks.iter().enumerate() {
            let name = mark.name.to_string();
            let adds_up = name == "canonicalize" || name == "satisfies";
            if !known.contains(&name.as_str()) {
                errors.problem(
                    &mark.name,
                    Problem::unknown(
                        format!("unknown trait `{name}`"),
                        &name,
                        known.iter().copied(),
                    ),
                );
            } else if !adds_up && marks.marks[..position].iter().any(|earlier| earlier.name == name)
            {
                errors.add(&mark.name, format!("`{name}` is given twice"), "keep one of them");
            } else {
                all.add(mark, errors);
            }
        }
        let mut texts = ["syntax", "assembly_format", "generic", "parse"]
            .into_iter()
            .filter_map(|name| marks.get(name));
        if let (Some(first), Some(second)) = (texts.next(), texts.next()) {
            errors.add(
                &second.name,
                format!("`{}` and `{}` both give its text", first.name, second.name),
                "keep one of them",
            );
        }
        if let (Some(alone), None) | (None, Some(alone)) = (marks.get("parse"), marks.get("print"))
        {
            errors.add(
                &alone.name,
                "what is printed must be parsed, and the other way round",
                "give both `parse` and `print`",
            );
        }
        all
    }

    pub(super) fn has(&self, wanted: Trait) -> bool {
        self.traits.iter().any(|(known, _)| *known == wanted)
    }

    fn add(&mut self, Mark { name, words, arrow, value }: &Mark, errors: &mut Errors) {
        let text = name.to_string();
        let find = |among: &[Trait]| among.iter().copied().find(|known| text == trait_name(*known));
        let string = value.as_ref().and_then(string_in);
        let of_parts = OF_PARTS.iter().find(|(known, _)| text == trait_name(*known));
        let has_arrow = of_parts.is_some_and(|(_, form)| form.contains("->"));
        let names_parts =
            if has_arrow { arrow.is_some() } else { matches!(words.as_deref(), Some([_])) };
        match (text.as_str(), words.as_deref(), value.as_ref().map(ungrouped)) {
            _ if names_parts && let Some((known, _)) = of_parts => {
                self.traits.push((*known, name.clone()))
            }
            (_, None, None)
                if arrow.is_none()
                    && let Some(flag) = find(&FLAGS) =>
            {
                self.traits.push((flag, name.clone()))
            }
            ("symbol", _, Some(Expr::Path(_))) => self.traits.push((Trait::Symbol, name.clone())),
            // The declaration reads these from its marks.
            ("name" | "alias" | "default_dialect" | "resource", ..) if string.is_some() => {}
            ("default_dialect", None, None) | ("parent" | "implicit_terminator", _, Some(_)) => {}
            ("segments" | "equal_lengths", Some(words @ [_, ..]), _)
                if words.iter().all(|word| word == "operands" || word == "results") => {}
            (_, None, Some(code)) if let Some(callback) = find(&CALLBACKS) => {
                let takes_list = matches!(callback, Trait::Canonicalises | Trait::Satisfies);
                let all = if takes_list { one_or_more(code) } else { vec![code.clone()] };
                self.traits.push((callback, name.clone()));
                self.callbacks.extend(all.into_iter().map(|code| (callback, code)));
            }
            ("effects", Some([]), _) => self.traits.push((Trait::NoEffects, name.clone())),
            ("effects", Some(words), _) => {
                for word in words {
                    match EFFECTS.iter().find(|(known, _)| word == known) {
                        Some((_, effect)) => self.traits.push((*effect, word.clone())),
                        None => errors.problem(
                            word,
                            Problem::unknown(
                                format!("unknown effect `{word}`"),
                                &plain(word),
                                EFFECTS.map(|(known, _)| known),
                            ),
                        ),
                    }
                }
            }
            ("syntax" | "assembly_format", ..) if string.is_some() => {
                self.syntax = string.cloned();
                self.is_ods = text != "syntax";
            }
            (other, ..) => {
                let form = match other {
                    "effects" => "effects(read, write)".to_owned(),
                    "parent" | "implicit_terminator" => format!("{other} = op"),
                    "segments" | "equal_lengths" => format!("{other}(operands, results)"),
                    "syntax" | "assembly_format" | "name" | "default_dialect" | "resource" => {
                        format!("{other} = \"..\"")
                    }
                    _ if find(&CALLBACKS).is_some() => format!("{other} = function"),
                    _ if let Some((_, form)) = of_parts => (*form).to_owned(),
                    _ => other.to_owned(),
                };
                errors.add(
                    name,
                    format!("`{other}` is not written like this"),
                    format!("write `#[{form}]`"),
                );
            }
        }
    }

    /// The format, spaced in one way so that reformatting it changes no digest. It may name a member as Rust does.
    pub(super) fn format<'m>(
        &self,
        members: impl Iterator<Item = &'m Member> + Clone,
    ) -> Option<String> {
        let text = self.syntax.as_ref()?.value();
        let spelt = |token: &str| {
            let member = token
                .strip_prefix('$')
                .and_then(|name| members.clone().find(|member| plain(&member.name) == name));
            member.map_or_else(|| token.to_owned(), |member| format!("${}", member.spelling()))
        };
        Some(Vec::from_iter(syntax_tokens(&text).into_iter().map(spelt)).join(" "))
    }

    /// Refuses each trait that contradicts another, or the shape of `op`.
    pub(super) fn check(&self, op: &Op, errors: &mut Errors) {
        let has_effects = op.has_any_effect();
        let is_one = |groups: &[Group]| matches!(groups, [only] if only.count == Count::One);
        let are_alike = op.operands.windows(2).all(|pair| pair[0].constraint == pair[1].constraint);
        for (known, token) in &self.traits {
            let fault = match known {
                Trait::Pure | Trait::Constant if has_effects => {
                    "has no effects, and this one declares some"
                }
                Trait::Constant
                    if !op.operands.is_empty()
                        || op.attributes.len() != 1
                        || !is_one(&op.results)
                        || !op.regions.is_empty() =>
                {
                    "has one attribute and one result, and nothing else"
                }
                Trait::Constant if !op.attributes[0].is_required() => "always has its value",
                Trait::Constant if op.has(Trait::Folds) => {
                    "folds to its attribute, so it takes no `fold`"
                }
                Trait::Constant | Trait::Symbol if op.has(Trait::Terminator) => {
                    "cannot be a terminator"
                }
                Trait::Commutative
                    if op.operands.is_empty()
                        || is_one(&op.operands)
                        || !are_alike
                        || needs_segments(&op.operands) =>
                {
                    "has two operands or more, all declared alike"
                }
                Trait::Folds if op.results.is_empty() => "has a result to fold to",
                Trait::Computes | Trait::NamedResults if op.results.is_empty() => "has a result",
                Trait::Computes if needs_segments(&op.results) => {
                    "has at most one group of results that can vary"
                }
                Trait::SameShape | Trait::SameElementType
                    if op.operands.is_empty() || op.results.is_empty() =>
                {
                    "has an operand and a result"
                }
                Trait::NoTerminator | Trait::Isolated if op.regions.is_empty() => "has a region",
                Trait::NoTerminator if op.implicit_terminator.is_some() => "has no implicit one",
                Trait::SymbolTable if op.regions.len() != 1 || op.regions[0].is_variadic => {
                    "has exactly one region"
                }
                _ => continue,
            };
            errors.add(
                token,
                format!("an op with `{}` {fault}", trait_name(*known)),
                "remove the trait, or change the op",
            );
        }
    }
}
