//! `#[pass]` on a function, a factory, or the `impl` block of a type with state.

use super::expansion::{Expansion, with_function};
use super::signature::{behaviour, check_signature, parameter};
use crate::errors::error;
use crate::syntax::first_span;
use beaver_plan::__internal::{ROOT, catalogue};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, FnArg, Ident, ImplItem, ItemFn, ItemImpl, Signature, Type};

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    match syn::parse2::<ItemImpl>(item.clone()) {
        Ok(block) => expand_impl(arguments, block),
        Err(_) => with_function("pass", item, |function| expand_function(arguments, function)),
    }
}

fn start(arguments: TokenStream, item: &Ident, attributes: &mut Vec<Attribute>) -> Expansion {
    let mut expansion = Expansion::new(
        "Pass",
        "pass",
        &["name", "on", "creates", "factory"],
        arguments,
        item,
        attributes,
    );
    match expansion.argument("on") {
        None => ROOT.clone_into(&mut expansion.definition.anchor),
        Some(value) => {
            let checked = value.string().and_then(|anchor| {
                catalogue()
                    .check_anchor(&anchor)
                    .map(|()| anchor)
                    .map_err(|problem| syn::Error::new_spanned(&value, problem))
            });
            // After a mistake it stays `any`, which draws no second error where the pass is used.
            if let Some(anchor) = expansion.errors.keep(checked) {
                expansion.definition.anchor = anchor;
            }
        }
    }
    expansion
}

fn expand_function(arguments: TokenStream, mut function: ItemFn) -> TokenStream {
    let name = function.sig.ident.clone();
    let mut expansion = start(arguments, &name, &mut function.attrs);
    expansion.set_fingerprint(behaviour(&function));
    let is_factory = expansion.flag("factory");
    let checked = if is_factory {
        check_signature(&function.sig, None, true, &format!("fn {name}() -> melior::pass::Pass"))
    } else {
        check_signature(
            &function.sig,
            Some(true),
            true,
            &format!("fn {name}(cx: &mut PassContext) -> PassResult"),
        )
    };
    let options = take_options(&mut expansion, &mut function.sig, usize::from(!is_factory));
    if expansion.errors.keep(checked).is_some()
        && let Some((bindings, names)) = options
    {
        let span = name.span();
        let (private, root) = (expansion.beaver.private(span), expansion.beaver.root(span));
        let holes = names.iter().map(|_| quote_spanned!(span=> _));
        let instance = if is_factory {
            quote_spanned!(span=> #private::native_pass(#name(#(#names),*)))
        } else {
            let with_options = quote_spanned!(span=> move |__cx| __run(__cx, #(::core::clone::Clone::clone(&#names)),*));
            let run = if names.is_empty() { quote_spanned!(span=> __run) } else { with_options };
            quote_spanned! {span=> {
                let __run: fn(&mut #root::PassContext<'_>, #(#holes),*) -> #root::PassResult = #name;
                #private::rust_pass(#run)
            }}
        };
        set_code(&mut expansion, false, quote!(#bindings ::core::result::Result::Ok(#instance)));
    }
    expansion.finish(function)
}

fn expand_impl(arguments: TokenStream, mut block: ItemImpl) -> TokenStream {
    let state = block.self_ty.clone();
    let name = match &*state {
        Type::Path(path) if block.generics.params.is_empty() && block.trait_.is_none() => {
            path.path.segments.last().map(|segment| segment.ident.clone())
        }
        _ => None,
    };
    let Some(name) = name else {
        let error = error(
            state,
            "a pass with state is a plain type",
            "put `#[pass]` on `impl Type`, with no generics or trait",
        );
        let error = error.into_compile_error();
        return quote!(#error #block);
    };
    let mut expansion = start(arguments, &name, &mut block.attrs);
    let items = &block.items;
    expansion.set_fingerprint(quote!(impl Callback { #(#items)* }));
    let has_run = block
        .items
        .iter()
        .any(|item| matches!(item, ImplItem::Fn(method) if method.sig.ident == "run"));
    let constructor = block.items.iter_mut().find_map(|item| match item {
        ImplItem::Fn(method) if method.sig.ident == "new" => Some(&mut method.sig),
        _ => None,
    });
    match constructor {
        Some(constructor) if has_run => {
            if let Some((bindings, names)) = take_options(&mut expansion, constructor, 0) {
                let private = expansion.beaver.private(name.span());
                let instance = quote_spanned!(name.span()=> #private::stateful_pass::<#state>(#state::new(#(#names),*), #state::run));
                set_code(&mut expansion, false, quote!(#bindings #instance));
            }
        }
        _ => expansion.errors.add(
            &name,
            "a pass with state needs `new` and `run` in this block",
            "write `fn new() -> Self` and `fn run(&mut self, cx: &mut PassContext) -> PassResult`",
        ),
    }
    let root = expansion.beaver.root(Span::call_site());
    let registration = expansion.beaver.register(quote!(#state::PASS));
    let callback = expansion.definition.expression(&expansion.beaver);
    let errors = expansion.errors.into_tokens();
    let spent_versions = expansion.spent_versions;
    quote! {
        #errors
        #spent_versions
        #block
        impl #state {
            /// This type as a pass, for a plan to hold.
            pub const PASS: #root::Callback = #callback;
        }
        #registration
    }
}

pub(super) fn set_code(expansion: &mut Expansion, is_lowering: bool, make: TokenStream) {
    let private = expansion.private();
    let creates = expansion.dialects("creates");
    expansion.definition.payload = quote!(#private::PassCode { creates: &[#(#creates),*], is_lowering: #is_lowering, make: |__options| { #make } });
}

/// Turns the parameters from `first` on into options, and removes their `#[default]`.
/// Returns statements that read them, and the variables that those bind.
pub(super) fn take_options(
    expansion: &mut Expansion,
    signature: &mut Signature,
    first: usize,
) -> Option<(TokenStream, Vec<Ident>)> {
    let mut bindings = TokenStream::new();
    let mut names = Vec::new();
    let errors = expansion.errors.count();
    for argument in signature.inputs.iter_mut().skip(first) {
        let FnArg::Typed(typed) = argument else { continue };
        let defaults: Vec<_> =
            typed.attrs.extract_if(.., |attribute| attribute.path().is_ident("default")).collect();
        let default = defaults
            .first()
            .and_then(|attribute| expansion.errors.keep(attribute.parse_args::<syn::Expr>()));
        let Some((name, kind)) = expansion.errors.keep(parameter(argument)) else { continue };
        let key = name.unraw().to_string().trim_start_matches('_').replace('_', "-");
        let span = first_span(&kind);
        let private = expansion.beaver.private(span);
        let has_default = default.is_some();
        expansion
            .definition
            .options
            .push(quote_spanned!(span=> #private::OptionSpec::of::<#kind>(#key, #has_default)));
        let default = match default {
            Some(default) => quote!(::core::option::Option::Some(|| #default)),
            None => quote!(::core::option::Option::None),
        };
        let variable = format_ident!("__option_{}", names.len());
        let read = quote_spanned!(span=> #private::option_argument::<#kind>);
        bindings.extend(quote!(let #variable = #read(__options, #key, #default)?;));
        names.push(variable);
    }
    (expansion.errors.count() == errors).then_some((bindings, names))
}
