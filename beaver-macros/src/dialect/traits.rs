//! Reads the traits and callbacks of a declaration, and refuses those that cannot hold together.

use super::names::plain;
use super::parse::{Mark, Marks};
use crate::errors::Errors;
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::{
    Count, Op, Trait, needs_segments, syntax_tokens, trait_name,
};
use quote::ToTokens;
use syn::{Expr, Ident, Lit, LitStr};

const FLAGS: [Trait; 9] = [
    Trait::Pure,
    Trait::Commutative,
    Trait::Constant,
    Trait::Terminator,
    Trait::NoTerminator,
    Trait::Isolated,
    Trait::Symbol,
    Trait::SymbolTable,
    Trait::NoInline,
];
const CALLBACKS: [Trait; 3] = [Trait::Folds, Trait::Verifies, Trait::Canonicalises];
const EFFECTS: [(&str, Trait); 4] = [
    ("read", Trait::Reads),
    ("write", Trait::Writes),
    ("allocate", Trait::Allocates),
    ("free", Trait::Frees),
];

/// What the marks of one declaration say, each with its token.
#[derive(Default)]
pub(super) struct Traits {
    pub(super) traits: Vec<(Trait, Ident)>,
    pub(super) callbacks: Vec<(Trait, Expr)>,
    pub(super) parents: Vec<Expr>,
    pub(super) syntax: Option<LitStr>,
}

fn ungrouped(value: &Expr) -> &Expr {
    if let Expr::Group(group) = value { ungrouped(&group.expr) } else { value }
}

pub(super) fn one_or_more(value: &Expr) -> Vec<Expr> {
    match ungrouped(value) {
        Expr::Array(all) => all.elems.iter().map(ungrouped).cloned().collect(),
        one => vec![one.clone()],
    }
}

impl Traits {
    pub(super) fn of(marks: &Marks, is_op: bool, errors: &mut Errors) -> Self {
        let mut known = vec!["verify", "syntax"];
        if is_op {
            known.extend(
                ["effects", "parent", "fold", "canonicalize"]
                    .into_iter()
                    .chain(FLAGS.map(trait_name)),
            );
        }
        let mut all = Self::default();
        for (position, mark) in marks.marks.iter().enumerate() {
            let name = mark.name.to_string();
            if !known.contains(&name.as_str()) {
                errors.problem(
                    &mark.name,
                    Problem::unknown(
                        format!("unknown trait `{name}`"),
                        &name,
                        known.iter().copied(),
                    ),
                );
            } else if name != "canonicalize"
                && marks.marks[..position].iter().any(|earlier| earlier.name == name)
            {
                errors.add(&mark.name, format!("`{name}` is given twice"), "keep one of them");
            } else {
                all.add(mark, errors);
            }
        }
        all
    }

    fn add(&mut self, Mark { name, words, value }: &Mark, errors: &mut Errors) {
        let find = |among: &[Trait]| among.iter().copied().find(|known| name == trait_name(*known));
        match (name.to_string().as_str(), words.as_deref(), value.as_ref().map(ungrouped)) {
            (_, None, None) if let Some(flag) = find(&FLAGS) => {
                self.traits.push((flag, name.clone()))
            }
            (_, None, Some(code)) if let Some(callback) = find(&CALLBACKS) => {
                let all = if callback == Trait::Canonicalises {
                    one_or_more(code)
                } else {
                    vec![code.clone()]
                };
                self.traits.push((callback, name.clone()));
                self.callbacks.extend(all.into_iter().map(|code| (callback, code)));
            }
            ("effects", Some(words @ [_, ..]), _) => {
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
            ("parent", _, Some(parents)) => self.parents = one_or_more(parents),
            ("syntax", _, Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }))) => {
                self.syntax = Some(text.clone())
            }
            (other, ..) => {
                let form = match other {
                    "effects" => "effects(read, write)".to_owned(),
                    "parent" => "parent = op".to_owned(),
                    "syntax" => "syntax = \"..\"".to_owned(),
                    _ if find(&CALLBACKS).is_some() => format!("{other} = function"),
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

    /// The format, spaced in one way so that reformatting it changes no digest.
    pub(super) fn format(&self) -> Option<String> {
        self.syntax.as_ref().map(|text| syntax_tokens(&text.value()).join(" "))
    }

    /// The full name of each parent. `ops` are those of the dialect that have regions.
    pub(super) fn parent_names(
        &self,
        dialect: &str,
        ops: &[String],
        errors: &mut Errors,
    ) -> Vec<String> {
        let mut names = Vec::new();
        for parent in &self.parents {
            let name = parent.to_token_stream().to_string().replace("r#", "");
            match parent {
                Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })
                    if text.value().contains('.') =>
                {
                    names.push(text.value())
                }
                _ if ops.contains(&name) => names.push(format!("{dialect}.{name}")),
                _ => {
                    let mut problem = Problem::unknown(
                        format!("`{name}` is not an op of this dialect that has a region"),
                        &name,
                        ops.iter().map(String::as_str),
                    );
                    problem.help += "; another dialect's op goes in quotes, as \"func.func\"";
                    errors.problem(parent, problem);
                }
            }
        }
        names
    }

    /// Refuses each trait that contradicts another, or the shape of `op`.
    pub(super) fn check(&self, op: &Op, errors: &mut Errors) {
        let has_effects = EFFECTS.iter().any(|(_, effect)| op.has(*effect));
        let is_one = |groups: &[beaver_plan::__internal::dialect::Group]| matches!(groups, [only] if only.count == Count::One);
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
                Trait::Constant
                    if matches!(
                        op.attributes[0].holds,
                        beaver_plan::__internal::dialect::Holds::Optional(_)
                    ) =>
                {
                    "always has its value"
                }
                Trait::Constant if op.has(Trait::Folds) => {
                    "folds to its attribute, so it takes no `fold`"
                }
                Trait::Constant | Trait::Symbol if op.has(Trait::Terminator) => {
                    "cannot be a terminator"
                }
                Trait::Symbol if !op.results.is_empty() => "is used by its name, and has no result",
                Trait::Commutative
                    if op.operands.is_empty()
                        || is_one(&op.operands)
                        || !are_alike
                        || needs_segments(&op.operands) =>
                {
                    "has two operands or more, all declared alike"
                }
                Trait::Folds if op.results.is_empty() => "has a result to fold to",
                Trait::NoTerminator | Trait::Isolated if op.regions.is_empty() => "has a region",
                Trait::SymbolTable if op.regions.len() != 1 => "has exactly one region",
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
