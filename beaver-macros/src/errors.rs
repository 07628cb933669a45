//! Collects mistakes, so that one build reports all of them.

use beaver_plan::__internal::Problem;
use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub(crate) struct Errors(Vec<syn::Error>);

/// An error on `tokens`, with its remedy.
pub(crate) fn error(
    tokens: impl ToTokens,
    message: impl Into<String>,
    help: impl Into<String>,
) -> syn::Error {
    syn::Error::new_spanned(tokens, Problem::new(message, help))
}

impl Errors {
    pub(crate) fn add(
        &mut self,
        tokens: impl ToTokens,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.0.push(error(tokens, message, help));
    }

    pub(crate) fn problem(&mut self, tokens: impl ToTokens, problem: impl std::fmt::Display) {
        self.0.push(syn::Error::new_spanned(tokens, problem));
    }

    /// Keeps the error, if it is one.
    pub(crate) fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// The errors in the order of the source, not of the stages that found them.
    pub(crate) fn into_tokens(mut self) -> TokenStream {
        self.0.sort_by_key(|error| error.span().start());
        self.0.into_iter().map(syn::Error::into_compile_error).collect()
    }
}
