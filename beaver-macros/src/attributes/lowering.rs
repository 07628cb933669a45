//! `#[lowering]`, which makes a pass from a function over a dialect's ops and one over its types.

use super::expansion::{Expansion, with_function};
use super::pass::{set_code, take_options};
use super::signature::behaviour;
use crate::errors::error;
use crate::sources::Sources;
use crate::syntax::first_span;
use beaver_plan::__internal::ROOT;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, FnArg, ItemFn, PathArguments, Type};

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    with_function("lowering", item, |function| expand_function(arguments, function))
}

/// The type of the second parameter, with a lifetime that can be named outside the function.
fn op_enum(function: &ItemFn) -> syn::Result<TokenStream> {
    let kind = function.sig.inputs.iter().nth(1).and_then(|input| match input {
        FnArg::Typed(typed) if let Type::Path(kind) = &*typed.ty => Some(kind.path.clone()),
        _ => None,
    });
    let mut path = kind.ok_or_else(|| {
        error(&function.sig.ident, "a lowering takes the `Op` of a declared dialect", "write `fn name<'a>(cx: &Lowering<'a>, op: fx::Op<'a>) -> Result<Vec<Value<'a>>, Error>`")
    })?;
    for segment in &mut path.segments {
        segment.arguments = PathArguments::None;
    }
    Ok(quote_spanned!(first_span(&path)=> #path<'static>))
}

fn expand_function(arguments: TokenStream, mut function: ItemFn) -> TokenStream {
    let name = function.sig.ident.clone();
    let mut expansion = Expansion::new(
        "Pass",
        "lowering",
        &["name", "types", "creates"],
        arguments,
        &name,
        &mut function.attrs,
    );
    ROOT.clone_into(&mut expansion.definition.anchor);
    let types = expansion
        .argument("types")
        .and_then(|types| expansion.errors.keep(syn::parse2::<Expr>(types.to_token_stream())));
    let code = behaviour(&function);
    let of_types =
        types.as_ref().map(|types| Sources::around(&name).fingerprint(types)).unwrap_or_default();
    expansion.set_fingerprint(quote!(#code const TYPES: &str = #of_types;));
    let options = take_options(&mut expansion, &mut function.sig, 2);
    if let Some(ops) = expansion.errors.keep(op_enum(&function))
        && let Some((bindings, names)) = options
    {
        let span = name.span();
        let private = expansion.beaver.private(name.span());
        let root = expansion.beaver.root(span);
        let types = match types {
            Some(types) => types.into_token_stream(),
            None => quote_spanned! {span=> {
                const _: () = ::core::assert!(
                    !<#ops as #private::dialect::EveryOp>::HAS_TYPES,
                    "this dialect has types, and nothing lowers them\nhelp: add `types = function` to `#[lowering]`"
                );
                |_, _| ::core::result::Result::<_, #root::Error>::Ok(::std::vec::Vec::new())
            }},
        };
        let with_options = quote_spanned!(span=> |__cx, __op| #name(__cx, __op, #(::core::clone::Clone::clone(&#names)),*));
        let lower = if names.is_empty() { name.to_token_stream() } else { with_options };
        let run = quote_spanned!(span=> move |__cx| #private::dialect::lower::<#ops, _, _>(__cx, #lower, #types));
        set_code(
            &mut expansion,
            true,
            quote!(#bindings ::core::result::Result::Ok(#private::rust_pass(#run))),
        );
    }
    expansion.finish(function)
}
