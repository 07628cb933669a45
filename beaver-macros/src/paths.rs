//! The path by which generated code reaches Beaver, whatever the user's manifest calls it.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote_spanned};

fn find(package: &str) -> Option<String> {
    match crate_name(package).ok()? {
        // `beaver-runtime` names itself with `extern crate self`, so that this also holds inside it.
        FoundCrate::Itself => Some(package.replace('-', "_")),
        FoundCrate::Name(name) => Some(name),
    }
}

/// The name of the crate that generated code goes through. Looking it up reads the manifest, so
/// each expansion does it once.
#[derive(Clone)]
pub(crate) struct Beaver(String);

impl Beaver {
    /// `beaver-runtime`, or `beaver-plan` in a crate that has no LLVM.
    pub(crate) fn find() -> Self {
        Self(
            find("beaver-runtime")
                .or_else(|| find("beaver-plan"))
                .unwrap_or_else(|| "beaver_runtime".to_owned()),
        )
    }

    /// The crate through which generated code can call a macro again.
    pub(crate) fn macros(&self) -> TokenStream {
        Self(
            find("beaver-runtime")
                .or_else(|| find("beaver-macros"))
                .unwrap_or_else(|| self.0.clone()),
        )
        .root(Span::call_site())
    }

    pub(crate) fn root(&self, span: Span) -> TokenStream {
        let name = format_ident!("{}", self.0, span = span);
        quote_spanned!(span=> ::#name)
    }

    /// The hidden module, located at `span` so that errors in its use point at the user's tokens.
    pub(crate) fn private(&self, span: Span) -> TokenStream {
        let root = self.root(span);
        quote_spanned!(span=> #root::__private)
    }

    /// An item that adds `value` to the registry.
    pub(crate) fn register(&self, value: TokenStream) -> TokenStream {
        let private = self.private(Span::call_site());
        quote::quote!(#private::inventory::submit!(#value);)
    }

    /// An item that fails the build at `span` if `check` finds a problem.
    pub(crate) fn const_check(&self, span: Span, check: TokenStream) -> TokenStream {
        let private = self.private(span);
        quote_spanned! {span=>
            const _: () = {
                if let ::core::option::Option::Some(__problem) = #private::#check {
                    ::core::panic!("{}", __problem.render().as_str())
                }
            };
        }
    }
}
