//! What the code of all of a set's rules is written with: paths, fresh variables and a short name for each op's view.

use super::tree::{Call, literal_in};
use crate::paths::Beaver;
use crate::syntax::first_span;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::collections::HashMap;
use syn::{Expr, Ident, Lit, Path};

pub(super) struct Writer<'w> {
    beaver: &'w Beaver,
    variables: usize,
    /// The view of each op that a rule names. Each is written out once, so that a misspelt op draws one error.
    views: Vec<Path>,
    /// Where each is among those, by the address of the op's path.
    positions: HashMap<*const Path, usize>,
}

/// A variable of the generated code, which no user's name can meet. An error about it is put at `span`.
pub(super) fn at(variable: &Ident, span: Span) -> Ident {
    let mut moved = variable.clone();
    moved.set_span(Span::mixed_site().located_at(span));
    moved
}

/// The variable that holds the runtime's `Attempt`.
pub(super) fn attempt(span: Span) -> Ident {
    at(&format_ident!("attempt"), span)
}

impl<'w> Writer<'w> {
    pub(super) fn new(beaver: &'w Beaver) -> Self {
        Self { beaver, variables: 0, views: Vec::new(), positions: HashMap::new() }
    }

    /// The hidden module that rules call.
    pub(super) fn support(&self, span: Span) -> TokenStream {
        let private = self.beaver.private(span);
        quote_spanned!(span=> #private::rules)
    }

    pub(super) fn variable(&mut self, span: Span) -> Ident {
        self.variables += 1;
        at(&format_ident!("part{}", self.variables), span)
    }

    pub(super) fn view<T>(&mut self, call: &Call<T>) -> TokenStream {
        let position = self.positions.entry(std::ptr::from_ref(&call.path)).or_insert_with(|| {
            self.views.push(call.view());
            self.views.len() - 1
        });
        let alias = format_ident!("__View{position}", span = call.span());
        quote_spanned!(call.span()=> #alias<'_>)
    }

    /// A constant of the op's `View`.
    pub(super) fn of_view<T>(&mut self, call: &Call<T>, constant: &str) -> TokenStream {
        self.associated(call, "View", constant)
    }

    /// A constant of the op's `Arguments`.
    pub(super) fn of_arguments<T>(&mut self, call: &Call<T>, constant: &str) -> TokenStream {
        self.associated(call, "Arguments", constant)
    }

    fn associated<T>(&mut self, call: &Call<T>, owner: &str, constant: &str) -> TokenStream {
        let span = call.span();
        let view = self.view(call);
        let support = self.support(span);
        let [owner, constant] = [owner, constant].map(|name| Ident::new(name, span));
        quote_spanned!(span=> <#view as #support::#owner<'_>>::#constant)
    }

    /// The items that the results of [`view`](Self::view) refer to.
    pub(super) fn aliases(&self) -> TokenStream {
        let alias = |(position, view): (usize, &Path)| {
            let alias = format_ident!("__View{position}");
            quote!(type #alias<'a> = #view<'a>;)
        };
        self.views.iter().enumerate().map(alias).collect()
    }

    /// A reference to the value of a `constant(..)`. A literal without a suffix suits a number of any width.
    pub(super) fn number(&self, value: &Expr) -> TokenStream {
        let span = first_span(value);
        let support = self.support(span);
        match literal_in(value) {
            Some(Lit::Int(whole)) if whole.suffix().is_empty() => {
                quote_spanned!(span=> &::core::convert::identity::<i128>(#value))
            }
            Some(Lit::Float(float)) if float.suffix().is_empty() => {
                quote_spanned!(span=> &#support::Nearest(#value))
            }
            _ => quote_spanned!(span=> &(#value)),
        }
    }
}
