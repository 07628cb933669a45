//! `#[interface]`, which lets a pass ask for a trait, and `#[implementations]`, which makes a callback of its `impl`s.

use super::expansion::Expansion;
use crate::errors::error;
use crate::fingerprint::fingerprint;
use crate::paths::Beaver;
use crate::syntax::first_span;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Item, ItemImpl, ItemMod, ItemTrait, Lifetime, Path, PathArguments, Type};

/// The item, after an error at it.
fn refused(item: TokenStream, message: &str, help: &str) -> TokenStream {
    let first =
        item.clone().into_iter().find(|token| matches!(token, proc_macro2::TokenTree::Ident(_)));
    let error = error(first, message, help).into_compile_error();
    quote!(#error #item)
}

pub(crate) fn expand_trait(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let has_one_lifetime =
        |own: &ItemTrait| own.generics.params.len() == 1 && own.generics.lifetimes().count() == 1;
    let Some(own) =
        syn::parse2(item.clone()).ok().filter(has_one_lifetime).filter(|_| arguments.is_empty())
    else {
        let message = "`#[interface]` takes no arguments, and goes on a trait with one lifetime";
        return refused(item, message, "write `trait Name<'a> { fn method(&self); }`");
    };
    let name = &own.ident;
    let private = Beaver::find().private(name.span());
    let fingerprint = fingerprint(item.clone(), &[]);
    let implementation = quote_spanned! {name.span()=>
        impl #private::interfaces::Interface for dyn #name<'static> {
            type At<'a> = dyn #name<'a> + 'a;
            const NAME: &'static str = ::core::stringify!(#name);
            const FINGERPRINT: &'static str = #fingerprint;
        }
    };
    quote!(#item #implementation)
}

/// Gives every lifetime this name.
struct Renamed(&'static str);

impl VisitMut for Renamed {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new(self.0, Span::call_site());
    }
}

/// The entry by which the runtime finds an `impl`, and the fingerprint of its trait.
fn entry(
    beaver: &Beaver,
    interface: &Path,
    own: &ItemImpl,
) -> syn::Result<(TokenStream, TokenStream)> {
    if own.generics.params.len() != own.generics.lifetimes().count() {
        return Err(error(
            &own.generics,
            "an implementation is for one view",
            "write one `impl` for each, or one for the dialect's `Op`",
        ));
    }
    let mut name = interface.clone();
    for segment in &mut name.segments {
        segment.arguments = PathArguments::None;
    }
    let view = |lifetime| {
        let mut view = Type::clone(&own.self_ty);
        Renamed(lifetime).visit_type_mut(&mut view);
        view
    };
    let [view, lasting] = ["'a", "'static"].map(view);
    let span = first_span(interface);
    let private = beaver.private(span);
    let entry = quote_spanned! {span=> {
        use #private::interfaces::{Subject, Undeclared as _};

        fn cast<'a>(subject: Subject<'a>) -> ::core::option::Option<::std::boxed::Box<dyn #name<'a> + 'a>> {
            ::core::option::Option::Some(::std::boxed::Box::new(<#view>::of(subject.handle()?)?))
        }
        #private::interfaces::implementation(&#private::interfaces::Cast::<dyn #name<'static>>(cast), <#lasting>::__PLACE)
    }};
    Ok((
        entry,
        quote_spanned!(span=> <dyn #name<'static> as #private::interfaces::Interface>::FINGERPRINT),
    ))
}

pub(crate) fn expand_module(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut module @ ItemMod { content: Some(_), .. }) = syn::parse2(item.clone()) else {
        return refused(
            item,
            "`#[implementations]` goes on a module",
            "put the `impl`s in `mod name { .. }`",
        );
    };
    let name = module.ident.clone();
    let mut expansion = Expansion::new(
        "Implementations",
        "implementations",
        &["name", "creates"],
        arguments,
        &name,
        &mut module.attrs,
    );
    let items = &mut module.content.get_or_insert_default().1;
    expansion.set_fingerprint(quote!(#(#items)*));
    let creates = expansion.dialects("creates");
    let mut entries = Vec::new();
    for item in items.iter() {
        if let Item::Impl(own @ ItemImpl { trait_: Some((interface, _)), .. }) = item {
            let conditions = own.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            let conditions = quote!(#(#conditions)*);
            if let Some((entry, fingerprint)) =
                expansion.errors.keep(entry(&expansion.beaver, interface, own))
            {
                entries.push(quote!(#conditions #entry));
                expansion.definition.mixes.push(quote!(#conditions #fingerprint));
            }
        }
    }
    let private = expansion.private();
    let root = expansion.beaver.root(Span::call_site());
    expansion.definition.payload = quote!(#private::interfaces::Implementations { list: &[#(#entries),*], creates: &[#(#creates),*] });
    let callback = expansion.definition.expression(&expansion.beaver);
    items.push(Item::Verbatim(quote! {
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub)]
        pub const __CALLBACK: #root::Callback = #callback;
    }));
    let registration = expansion.beaver.register(name.to_token_stream());
    let docs = module.attrs.iter().filter(|attribute| {
        attribute.path().is_ident("doc") && matches!(attribute.style, syn::AttrStyle::Outer)
    });
    let visibility = &module.vis;
    let errors = expansion.errors.into_tokens();
    let spent_versions = expansion.spent_versions;
    quote! {
        #errors
        #spent_versions
        #module
        #(#docs)*
        #[allow(non_upper_case_globals)]
        #visibility const #name: #root::Callback = #name::__CALLBACK;
        #registration
    }
}
