//! A compiler's parameters: reading them, and the code through which the registry supplies them.

use crate::errors::error;
use crate::paths::Beaver;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, FnArg, Ident, Pat, Type};

pub(super) struct Parameter {
    pub(super) name: Ident,
    kind: Type,
    default: Option<Expr>,
}

fn ungrouped(kind: &Type) -> &Type {
    if let Type::Group(group) = kind { ungrouped(&group.elem) } else { kind }
}

/// `tokens` as people write them, without the spaces that printing puts around punctuation.
fn as_written(tokens: impl ToTokens) -> String {
    let text = tokens.into_token_stream().to_string();
    if text.contains('"') {
        return text;
    }
    let tight = [
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        ("& ", "&"),
        (" ::", "::"),
        (":: ", "::"),
        ("! ", "!"),
    ];
    tight.iter().fold(text, |text, (loose, tight)| text.replace(loose, tight))
}

impl Parameter {
    pub(super) fn of(argument: FnArg) -> syn::Result<Self> {
        let unnamed = || error(&argument, "this parameter has no plain name", "write `name: Type`");
        let FnArg::Typed(typed) = &argument else { return Err(unnamed()) };
        let Pat::Ident(name) = &*typed.pat else { return Err(unnamed()) };
        if matches!(ungrouped(&typed.ty), Type::ImplTrait(_)) {
            return Err(error(&typed.ty, "a compiler cannot be generic", "name the type"));
        }
        let mut default = None;
        for attribute in typed.attrs.iter().filter(|attribute| !attribute.path().is_ident("doc")) {
            if !attribute.path().is_ident("default") || default.is_some() {
                return Err(error(
                    attribute,
                    "this attribute has no meaning here",
                    "a parameter takes one `#[default(value)]`",
                ));
            }
            default = Some(attribute.parse_args()?);
        }
        let is_optional = matches!(ungrouped(&typed.ty), Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Option"));
        let default = default.or_else(|| is_optional.then(|| syn::parse_quote!(None)));
        Ok(Self { name: name.ident.clone(), kind: (*typed.ty).clone(), default })
    }

    pub(super) fn has_default(&self) -> bool {
        self.default.is_some()
    }

    fn key(&self) -> String {
        self.name.unraw().to_string()
    }

    /// As the function declares it.
    pub(super) fn declaration(&self) -> TokenStream {
        let Self { name, kind, .. } = self;
        quote!(#name: #kind)
    }

    /// As the registry lists it.
    pub(super) fn description(&self, beaver: &Beaver) -> TokenStream {
        let private = beaver.private(Span::call_site());
        let key = self.key();
        let kind = as_written(&self.kind);
        let default = self
            .default
            .as_ref()
            .map(as_written)
            .map_or_else(|| quote!(None), |text| quote!(Some(#text)));
        quote!(#private::new_parameter(#key, #kind, ::core::option::Option::#default))
    }

    /// An expression that reads its value from `arguments`. A borrowed one is read as its owned type.
    pub(super) fn read(&self, arguments: &Ident, beaver: &Beaver) -> TokenStream {
        let private = beaver.private(Span::call_site());
        let key = self.key();
        let (owned, own, lend) = match ungrouped(&self.kind) {
            // Text can become `'static` only by leaking. It is a few bytes from a command line.
            Type::Reference(syn::TypeReference { elem, lifetime, .. }) => {
                let leak = lifetime
                    .as_ref()
                    .filter(|lifetime| lifetime.ident == "static")
                    .map(|_| quote!(::std::boxed::Box::leak));
                (
                    quote!(<#elem as ::std::borrow::ToOwned>::Owned),
                    quote!(<#elem as ::std::borrow::ToOwned>::to_owned),
                    Some(leak),
                )
            }
            kind => (kind.to_token_stream(), TokenStream::new(), None),
        };
        let default = match &self.default {
            Some(default) if own.is_empty() => quote_spanned!(default.span()=> Some(|| #default)),
            Some(default) => quote_spanned!(default.span()=> Some(|| #own(#default))),
            None => quote!(None),
        };
        let reader = quote!((&&&&#private::Probe::<#owned>(::core::marker::PhantomData)).reader());
        let value =
            quote!(#arguments.get::<#owned>(#key, #reader, ::core::option::Option::#default)?);
        match lend {
            None => value,
            Some(None) => quote!(&#value),
            Some(Some(leak)) => quote!(#leak(::std::boxed::Box::new(#value))),
        }
    }
}
