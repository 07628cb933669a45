//! Checks the names that rules have, bind and use. A rule with a mistake is left out, so that it draws no second error.

use super::tree::{Number, Pattern, Rule, Set, variable_in};
use crate::errors::Errors;
use beaver_plan::__internal::Problem;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Ident};

/// Every word, literal and sign in `tokens`, with the brackets left out.
pub(super) fn flattened(tokens: TokenStream) -> Vec<TokenTree> {
    let inner = |token| match token {
        TokenTree::Group(group) => flattened(group.stream()),
        other => vec![other],
    };
    tokens.into_iter().flat_map(inner).collect()
}

/// The names that the `let`s of a guard may bind.
fn bound_by_guard(guard: &Expr) -> Vec<String> {
    match guard {
        Expr::Let(binding) => {
            flattened(binding.pat.to_token_stream()).iter().map(ToString::to_string).collect()
        }
        Expr::Binary(both) => [bound_by_guard(&both.left), bound_by_guard(&both.right)].concat(),
        _ => Vec::new(),
    }
}

fn check_rule(rule: &Rule, errors: &mut Errors) {
    let mut parts = Vec::<&Ident>::new();
    let mut numbers = Vec::<&Ident>::new();
    for pattern in rule.patterns() {
        let (name, others) = match pattern {
            Pattern::Name(name) | Pattern::Bound(name, _) => {
                parts.push(name);
                (name, &numbers)
            }
            Pattern::Constant(_, Number::Name(name, ty)) => {
                if ty.is_none() && !numbers.contains(&name) {
                    let help = format!(
                        "write `constant({name}: i64)` for its number, or `{name} @ constant(_)` for the value"
                    );
                    errors.add(name, format!("`{name}` has no Rust type"), help);
                }
                numbers.push(name);
                (name, &parts)
            }
            _ => continue,
        };
        if others.contains(&name) {
            let message = format!("`{name}` names both a part of an op and a constant's number");
            errors.add(name, message, "rename one of them");
        } else if rule.root_name.as_ref() == Some(name) {
            errors.add(name, format!("`{name}` already names the root"), "rename one of them");
        }
    }
    let names = parts.into_iter().chain(numbers).chain(&rule.root_name);
    let mut known = Vec::from_iter(names.map(ToString::to_string));
    known.extend(rule.guard.iter().flat_map(bound_by_guard));
    for name in rule.expressions().into_iter().filter_map(variable_in) {
        let text = name.to_string();
        if !known.contains(&text) {
            let message = format!("the left side does not bind `{name}`");
            let mut problem = Problem::new(&message, "write it there, in place of an argument");
            if !known.is_empty() {
                problem = Problem::unknown(message, &text, known.iter().map(String::as_str));
            }
            errors.problem(name, problem);
        }
    }
}

pub(super) fn check(set: &mut Set, errors: &mut Errors) {
    let mut taken = Vec::new();
    set.rules.retain(|rule| {
        let before = errors.count();
        if taken.contains(&rule.name) {
            let message = format!("this set already has a rule named `{}`", rule.name);
            errors.add(&rule.name, message, "rename one of them");
        }
        taken.push(rule.name.clone());
        check_rule(rule, errors);
        errors.count() == before
    });
}
