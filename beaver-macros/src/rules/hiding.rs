//! Finds the rules that an earlier one always hides.
//!
//! The earlier rule must match whatever the later one does, and must then apply. Part of that depends on the ops'
//! definitions, which only rustc can see, so the answer is a condition for a constant expression.

use super::tree::{Call, Number, Pattern, Rule, Term, literal_in, variable_in};
use super::writer::Writer;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::BTreeSet;
use syn::{Expr, Ident, Lit};

/// One way to lay the earlier rule's patterns over the later rule's.
#[derive(Clone, Default)]
struct Overlay<'r> {
    /// What must be true of the ops.
    conditions: Vec<TokenStream>,
    /// Each name of the earlier rule, with the later rule's pattern at its place.
    names: Vec<(&'r Ident, &'r Pattern)>,
}

fn spelt(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

fn unbound(pattern: &Pattern) -> &Pattern {
    if let Pattern::Bound(_, inner) = pattern { unbound(inner) } else { pattern }
}

fn number_name(pattern: &Pattern) -> Option<&Ident> {
    if let Pattern::Constant(_, Number::Name(name, _)) = pattern { Some(name) } else { None }
}

/// Whether `constant(n: ty)` matches each constant that `later` does.
fn reads_all(ty: &str, later: &Number) -> bool {
    match later {
        Number::Any => false,
        Number::Name(_, other) => other.as_ref().is_some_and(|other| spelt(other) == ty),
        Number::Equal(value) => match literal_in(value) {
            Some(Lit::Int(whole)) => {
                whole.base10_parse::<i64>().is_ok() && ["i64", "i128", "ApInt"].contains(&ty)
            }
            Some(Lit::Float(_)) => ty == "f64",
            Some(Lit::Bool(_)) => ty == "bool",
            _ => false,
        },
    }
}

impl<'r> Overlay<'r> {
    /// A name that stands twice is covered only by one that stands in both places too.
    fn name(mut self, name: &'r Ident, later: &'r Pattern, is_number: bool) -> Vec<Self> {
        let name_of =
            |pattern| if is_number { number_name(pattern) } else { Pattern::name(pattern) };
        match self.names.iter().find(|(other, _)| *other == name) {
            Some((_, first)) if name_of(first).is_none() || name_of(first) != name_of(later) => {
                return Vec::new();
            }
            Some(_) => {}
            None => self.names.push((name, later)),
        }
        vec![self]
    }

    fn all(self, writer: &mut Writer<'_>, pairs: &[(&'r Pattern, &'r Pattern)]) -> Vec<Self> {
        let mut ways = vec![self];
        for (earlier, later) in pairs {
            ways = ways.into_iter().flat_map(|way| way.pattern(writer, earlier, later)).collect();
        }
        ways
    }

    fn op(
        mut self,
        writer: &mut Writer<'_>,
        earlier: &'r Call<Pattern>,
        later: &'r Call<Pattern>,
    ) -> Vec<Self> {
        if earlier.function() != later.function()
            || earlier.result != later.result
            || earlier.arguments.len() != later.arguments.len()
        {
            return Vec::new();
        }
        let support = writer.support(Span::call_site());
        if spelt(&earlier.path) != spelt(&later.path) {
            let names = [earlier, later].map(|call| writer.of_view(call, "NAME"));
            self.conditions.push(quote!(#support::is_same_text(#(#names),*)));
        }
        let mut pairs = Vec::from_iter(earlier.arguments.iter().zip(&later.arguments));
        for (getter, part) in &earlier.parts {
            match later.parts.iter().find(|(other, _)| other == getter) {
                Some((_, other)) => pairs.push((part, other)),
                None if matches!(part, Pattern::Any | Pattern::Name(_)) => {
                    pairs.push((part, &Pattern::Any))
                }
                None => return Vec::new(),
            }
        }
        for (getter, _) in &later.parts {
            if earlier.parts.iter().all(|(other, _)| other != getter) {
                let getter = getter.to_string();
                self.conditions.push(quote!(#support::is_dropped(#getter)));
            }
        }
        let mut ways = self.clone().all(writer, &pairs);
        if earlier.arguments.len() >= 2 {
            (pairs[0].1, pairs[1].1) = (pairs[1].1, pairs[0].1);
            self.conditions.push(writer.of_arguments(earlier, "COMMUTES"));
            ways.extend(self.all(writer, &pairs));
        }
        ways
    }

    fn pattern(
        self,
        writer: &mut Writer<'_>,
        earlier: &'r Pattern,
        later: &'r Pattern,
    ) -> Vec<Self> {
        let is_covered = match (earlier, unbound(later)) {
            (Pattern::Name(name), _) => return self.name(name, later, false),
            (Pattern::Bound(name, inner), _) => {
                let ways = self.name(name, later, false).into_iter();
                return ways.flat_map(|way| way.pattern(writer, inner, later)).collect();
            }
            (Pattern::Op(earlier), Pattern::Op(later)) => return self.op(writer, earlier, later),
            (Pattern::Present(_, earlier), Pattern::Present(_, later)) => {
                return self.pattern(writer, earlier, later);
            }
            (Pattern::List(_, earlier), Pattern::List(_, later))
                if earlier.len() == later.len() =>
            {
                return self.all(writer, &Vec::from_iter(earlier.iter().zip(later)));
            }
            (
                Pattern::Constant(_, Number::Name(name, ty)),
                later @ Pattern::Constant(_, number),
            ) if ty.as_ref().is_none_or(|ty| reads_all(&spelt(ty), number)) => {
                return self.name(name, later, true);
            }
            (Pattern::Any, _)
            | (Pattern::Absent(_), Pattern::Absent(_))
            | (Pattern::Constant(_, Number::Any), Pattern::Constant(..)) => true,
            (Pattern::Equal(earlier), Pattern::Equal(later))
            | (
                Pattern::Constant(_, Number::Equal(earlier)),
                Pattern::Constant(_, Number::Equal(later)),
            ) => spelt(earlier) == spelt(later),
            _ => false,
        };
        if is_covered { vec![self] } else { Vec::new() }
    }

    /// Whether code of the earlier rule says, in the later rule's names, just what `later` does.
    fn is_alike(&self, earlier: TokenStream, later: TokenStream) -> bool {
        let earlier = Vec::from_iter(earlier);
        let later = Vec::from_iter(later);
        let is_alike = |pair| match pair {
            (TokenTree::Group(earlier), TokenTree::Group(later)) => {
                earlier.delimiter() == later.delimiter()
                    && self.is_alike(earlier.stream(), later.stream())
            }
            (TokenTree::Ident(word), TokenTree::Ident(other))
                if let Some((_, place)) = self.names.iter().find(|(name, _)| **name == word) =>
            {
                place.name().or(number_name(place)) == Some(&other)
            }
            (earlier, later) => earlier.to_string() == later.to_string(),
        };
        earlier.len() == later.len() && earlier.into_iter().zip(later).all(is_alike)
    }
}

/// A condition under which `name` has the type of the result of `call`.
fn has_result_type(writer: &mut Writer<'_>, call: &Call<Pattern>, name: &Ident) -> TokenStream {
    let mut places = Vec::new();
    for (position, argument) in call.arguments.iter().enumerate() {
        let inside = match unbound(argument) {
            _ if argument.name() == Some(name) => quote!(true),
            Pattern::Op(inner) => has_result_type(writer, inner, name),
            _ => continue,
        };
        let like_result = writer.of_arguments(call, "LIKE_RESULT");
        places.push(quote!((#position < #like_result.len() && #like_result[#position] && #inside)));
    }
    quote!((false #(|| #places)*))
}

/// Whether every type of its kind holds the number.
fn always_fits(value: &Expr) -> bool {
    match literal_in(value) {
        Some(Lit::Int(whole)) => ["0", "1"].contains(&whole.base10_digits()),
        Some(Lit::Float(_) | Lit::Bool(_)) => true,
        _ => false,
    }
}

/// A condition under which the rule applies wherever it matches and passes its guard.
fn always_applies(writer: &mut Writer<'_>, rule: &Rule) -> TokenStream {
    let may_not_fit =
        |term: &Term| matches!(term, Term::Constant(_, value, _) if !always_fits(value));
    if rule.terms().into_iter().any(may_not_fit) {
        return quote!(false);
    }
    match &rule.right[..] {
        [Term::Rust(value)] if let Some(name) = variable_in(value) => {
            has_result_type(writer, &rule.root, name)
        }
        results => results.iter().all(|term| !matches!(term, Term::Rust(_))).to_token_stream(),
    }
}

/// The ops and the literals on a rule's left side. A rule can hide only one that has all of its own.
fn marks(rule: &Rule) -> BTreeSet<String> {
    let mark = |pattern: &Pattern| match pattern {
        Pattern::Op(call) => Some(call.function().to_string()),
        Pattern::Equal(value) | Pattern::Constant(_, Number::Equal(value)) => Some(spelt(value)),
        _ => None,
    };
    rule.patterns().into_iter().filter_map(mark).chain([rule.root.function().to_string()]).collect()
}

/// Constants that fail the build at the name of each rule that is hidden.
pub(super) fn checks(writer: &mut Writer<'_>, rules: &[Rule]) -> TokenStream {
    let mut checks = TokenStream::new();
    // Laying each rule over each other would be slow for a large set.
    let marks = Vec::from_iter(rules.iter().map(marks));
    for (position, later) in rules.iter().enumerate() {
        let mut tests = TokenStream::new();
        let may_hide = |earlier: &usize| marks[*earlier].is_subset(&marks[position]);
        for earlier in (0..position).filter(may_hide).map(|earlier| &rules[earlier]) {
            let mut ways = Vec::new();
            for mut way in Overlay::default().op(writer, &earlier.root, &later.root) {
                let guards = [earlier, later].map(|rule| rule.guard.to_token_stream());
                let [guard, later_guard] = guards;
                if !guard.is_empty() && !way.is_alike(guard, later_guard) {
                    continue;
                }
                if !way.is_alike(earlier.right_tokens.clone(), later.right_tokens.clone()) {
                    way.conditions.push(always_applies(writer, earlier));
                }
                let conditions = way.conditions;
                ways.push(quote!((true #(&& #conditions)*)));
            }
            if ways.is_empty() {
                continue;
            }
            let message = format!(
                "the rule `{}` can never apply, because `{}` comes first and matches all that it does\n\
                 help: remove it, or move it before `{1}`",
                later.name, earlier.name
            );
            tests.extend(
                quote_spanned!(later.name.span()=> if #(#ways)||* { ::core::panic!(#message) }),
            );
        }
        if !tests.is_empty() {
            checks.extend(quote!(const _: () = { #tests };));
        }
    }
    checks
}
