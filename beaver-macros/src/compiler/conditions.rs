//! Works out `#[cfg]` on compilers and statements, which only rustc can answer.
//!
//! On meeting a condition that it does not know, the macro expands to two calls of itself, one for
//! each answer and under the matching `#[cfg]`. rustc keeps one. So the macro never looks at what is
//! turned off, and a file that is named there need not exist.

use crate::paths::Beaver;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::Attribute;

/// The name under which a call hands the answers so far to the next.
const MARK: &str = "__beaver_conditions";

#[derive(Clone, Default)]
pub(super) struct Conditions {
    /// The answers, in the order in which the conditions are met.
    answers: Vec<bool>,
    met: Vec<TokenStream>,
}

impl Conditions {
    /// Splits off the answers that an earlier expansion has put in front of `input`.
    pub(super) fn take(input: TokenStream) -> (Self, TokenStream) {
        match &input.clone().into_iter().collect::<Vec<_>>()[..] {
            [TokenTree::Ident(mark), TokenTree::Group(answers), rest @ ..] if mark == MARK => {
                let answers =
                    answers.stream().into_iter().map(|answer| answer.to_string() == "true");
                (
                    Self { answers: answers.collect(), met: Vec::new() },
                    rest.iter().cloned().collect(),
                )
            }
            _ => (Self::default(), input),
        }
    }

    /// Removes each `#[cfg]` from `attributes`, and returns whether all are known to hold.
    pub(super) fn hold(&mut self, attributes: &mut Vec<Attribute>) -> bool {
        let is_condition = |attribute: &mut Attribute| {
            attribute.path().is_ident("cfg") && attribute.meta.require_list().is_ok()
        };
        let conditions: Vec<_> = attributes.extract_if(.., is_condition).collect();
        conditions.iter().filter_map(|attribute| attribute.meta.require_list().ok()).all(|list| {
            let known = self.met.iter().position(|met| met.to_string() == list.tokens.to_string());
            let position = known.unwrap_or(self.met.len());
            if known.is_none() {
                self.met.push(list.tokens.clone());
            }
            self.answers.get(position) == Some(&true)
        })
    }

    /// The two calls that settle the first open condition of `compiler`, if there is one.
    pub(super) fn ask(&self, compiler: &TokenStream, beaver: &Beaver) -> Option<TokenStream> {
        let condition = self.met.get(self.answers.len())?;
        let answers = &self.answers;
        let macros = beaver.macros();
        let mark = quote::format_ident!("{MARK}");
        Some(quote! {
            #[cfg(#condition)]
            #macros::defcompiler! { #mark(#(#answers)* true) #compiler }
            #[cfg(not(#condition))]
            #macros::defcompiler! { #mark(#(#answers)* false) #compiler }
        })
    }
}
