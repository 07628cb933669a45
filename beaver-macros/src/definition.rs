//! The constant that every kind of callback expands to.

use crate::paths::Beaver;
use beaver_plan::__internal::{catalogue, closest};
use beaver_plan::Version;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// The fields of a `Descriptor`, as tokens where rustc must work them out.
pub(crate) struct Definition {
    /// A variant of `CallbackKind`.
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) anchor: String,
    pub(crate) version: Version,
    pub(crate) fingerprint: String,
    pub(crate) span: Span,
    pub(crate) options: Vec<TokenStream>,
    pub(crate) operands: Vec<TokenStream>,
    pub(crate) results: TokenStream,
    pub(crate) members: Vec<TokenStream>,
    pub(crate) provides: Vec<String>,
    pub(crate) creates: Vec<String>,
    /// An `Option` of its `DialectFacts`.
    pub(crate) dialect: TokenStream,
    pub(crate) payload: TokenStream,
    /// Other callbacks whose code is part of this one's, so that their versions and fingerprints are too.
    pub(crate) includes: Vec<TokenStream>,
    /// The fingerprints of other code that is part of this one's, and has no version of its own.
    pub(crate) mixes: Vec<TokenStream>,
}

impl Definition {
    /// A definition with no code, which is what remains after a mistake.
    pub(crate) fn new(kind: &'static str, name: String, version: Version, span: Span) -> Self {
        Self {
            kind,
            name,
            anchor: "any".to_owned(),
            version,
            fingerprint: String::new(),
            span,
            options: Vec::new(),
            operands: Vec::new(),
            results: quote!(&[]),
            members: Vec::new(),
            provides: Vec::new(),
            creates: Vec::new(),
            dialect: quote!(::core::option::Option::None),
            payload: quote!(()),
            includes: Vec::new(),
            mixes: Vec::new(),
        }
    }

    /// A constant expression of type `Callback`.
    pub(crate) fn expression(&self, beaver: &Beaver) -> TokenStream {
        let Self {
            name,
            anchor,
            fingerprint,
            options,
            operands,
            results,
            members,
            provides,
            payload,
            ..
        } = self;
        let private = beaver.private(Span::call_site());
        let kind = format_ident!("{}", self.kind);
        let version = match &self.version {
            Version::Integer(number) => quote!(Integer(#number)),
            other => {
                let text = other.to_string();
                quote!(Text(#text))
            }
        };
        let mut version = quote!(#private::VersionRef::#version);
        let mut fingerprint = quote!(#fingerprint);
        if let mixes @ [_, ..] = &self.mixes[..] {
            fingerprint = quote!(const { &#private::mixed_fingerprint(#fingerprint, &[#(#mixes),*]) }.as_str());
        }
        if let includes @ [_, ..] = &self.includes[..] {
            let all = quote!(&[#(#includes),*]);
            version = quote!(#private::VersionRef::Text(const { &#private::joined_version(#version, #all) }.as_str()));
            fingerprint =
                quote!(const { &#private::joined_fingerprint(#fingerprint, #all) }.as_str());
        }
        let dialect = &self.dialect;
        let upstream = &catalogue().dialects;
        let creates =
            self.creates.iter().filter(|name| !upstream.contains(&name.as_str())).map(|name| {
                // Among short names, two letters apart is another name and no slip.
                let is_slip = |known: &&str| {
                    name.len() > 2
                        && strsim::osa_distance(known, &name.to_lowercase())
                            <= 1 + usize::from(name.len() > 5)
                };
                let near = closest(name, upstream.iter().copied())
                    .filter(is_slip)
                    .map_or_else(|| quote!(None), |near| quote!(Some(#near)));
                quote!((#name, ::core::option::Option::#near))
            });
        let line = self.span.start().line as u32;
        quote! {{
            const __DESCRIPTOR: &#private::Descriptor = &#private::Descriptor {
                kind: #private::CallbackKind::#kind,
                name: #name,
                anchor: #anchor,
                version: #version,
                fingerprint: #fingerprint,
                options: &[#(#options),*],
                operands: &[#(#operands),*],
                results: #results,
                members: &[#(#members),*],
                provides: &[#(#provides),*],
                creates: &[#(#creates),*],
                dialect: #dialect,
                module: ::core::module_path!(),
                file: ::core::file!(),
                line: #line,
                payload: &#payload,
            };
            #private::callback_of(__DESCRIPTOR)
        }}
    }
}

/// `path` as a `Callback`, with a helpful error on it if it is anything else.
pub(crate) fn declared(beaver: &Beaver, path: &syn::Path) -> TokenStream {
    let span = crate::syntax::first_span(path);
    let private = beaver.private(span);
    quote_spanned!(span=> #private::declared(&#path, #path))
}
