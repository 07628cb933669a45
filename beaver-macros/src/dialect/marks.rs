//! What stands in `#[..]` before a declaration or one of its members.

use crate::errors::Errors;
use crate::literals::{literal, peek_macro};
use beaver_plan::__internal::Problem;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Lit, LitStr, Token, bracketed, parenthesized, token};

#[derive(Clone, Default)]
pub(super) struct Marks {
    pub(super) docs: Vec<LitStr>,
    pub(super) marks: Vec<Mark>,
}

/// `name`, `name(word, ..)`, `name(word -> word)` or `name = value`.
#[derive(Clone)]
pub(super) struct Mark {
    pub(super) name: Ident,
    pub(super) words: Option<Vec<Ident>>,
    pub(super) arrow: Option<(Ident, Ident)>,
    pub(super) value: Option<Expr>,
}

pub(super) fn ungrouped(value: &Expr) -> &Expr {
    if let Expr::Group(group) = value { ungrouped(&group.expr) } else { value }
}

pub(super) fn one_or_more(value: &Expr) -> Vec<Expr> {
    match ungrouped(value) {
        Expr::Array(all) => all.elems.iter().map(ungrouped).cloned().collect(),
        one => vec![one.clone()],
    }
}

pub(super) fn string_in(value: &Expr) -> Option<&LitStr> {
    match ungrouped(value) {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        _ => None,
    }
}

impl Marks {
    pub(super) fn get(&self, name: &str) -> Option<&Mark> {
        self.marks.iter().find(|mark| mark.name == name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The string in `name = ".."`.
    pub(super) fn text(&self, name: &str) -> Option<&LitStr> {
        string_in(self.get(name)?.value.as_ref()?)
    }

    /// Refuses each mark that is not `allowed`. An entry there that ends in `=` takes a string.
    pub(super) fn allow(&self, allowed: &[&str], errors: &mut Errors) {
        let names = || allowed.iter().map(|entry| entry.trim_end_matches('='));
        for (position, mark) in self.marks.iter().enumerate() {
            let name = mark.name.to_string();
            if !names().any(|known| known == name) {
                errors.problem(
                    &mark.name,
                    Problem::unknown(format!("unknown mark `{name}`"), &name, names()),
                );
            } else if self.marks[..position].iter().any(|earlier| earlier.name == name) {
                errors.add(&mark.name, format!("`{name}` is given twice"), "keep one of them");
            } else if !allowed.contains(&&*name) && self.text(&name).is_none() {
                errors.add(
                    &mark.name,
                    format!("`{name}` takes a string"),
                    format!("write `#[{name} = \"..\"]`"),
                );
            }
        }
    }
}

fn value(input: ParseStream) -> syn::Result<Expr> {
    let is_last =
        input.peek2(Token![,]) || input.cursor().ident().is_some_and(|(_, rest)| rest.eof());
    if input.peek(Ident::peek_any) && !input.peek(Ident) && is_last {
        // An op may be named `while`, and be a parent.
        Ok(Expr::Verbatim(Ident::parse_any(input)?.into_token_stream()))
    } else if peek_macro(input).is_some() {
        Ok(Expr::Lit(syn::ExprLit { attrs: Vec::new(), lit: literal(input)? }))
    } else {
        input.parse()
    }
}

impl Parse for Mark {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut mark =
            Self { name: Ident::parse_any(input)?, words: None, arrow: None, value: None };
        if input.peek(token::Paren) {
            let inside;
            parenthesized!(inside in input);
            if inside.peek2(Token![->]) {
                let from = Ident::parse_any(&inside)?;
                inside.parse::<Token![->]>()?;
                mark.arrow = Some((from, Ident::parse_any(&inside)?));
            } else {
                mark.words = Some(
                    inside.parse_terminated(Ident::parse_any, Token![,])?.into_iter().collect(),
                );
            }
        } else if input.parse::<Option<Token![=]>>()?.is_some() {
            mark.value = Some(if mark.name == "parent" && input.peek(token::Bracket) {
                let inside;
                let bracket_token = bracketed!(inside in input);
                let elems = inside.parse_terminated(value, Token![,])?;
                Expr::Array(syn::ExprArray { attrs: Vec::new(), bracket_token, elems })
            } else {
                value(input)?
            });
        }
        Ok(mark)
    }
}

impl Parse for Marks {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut all = Self::default();
        while input.parse::<Option<Token![#]>>()?.is_some() {
            let inside;
            bracketed!(inside in input);
            for mark in inside.parse_terminated(Mark::parse, Token![,])? {
                match &mark.value {
                    Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }))
                        if mark.name == "doc" =>
                    {
                        all.docs.push(text.clone())
                    }
                    _ => all.marks.push(mark),
                }
            }
        }
        Ok(all)
    }
}
