//! Expands `defcompiler!`.
//!
//! `parse` turns tokens into statements. `block` runs each statement through the plan validator and emits it as
//! constant data, with the help of `settings`, `transform`, `schedule` and `files`. A compiler with mistakes is
//! still emitted, so that the code that uses it draws no further errors.

mod block;
mod files;
mod parse;
mod schedule;
mod settings;
mod state;
mod transform;

use crate::errors::Errors;
use crate::paths::Beaver;
use parse::{Body, Compiler};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let (beaver, mut errors) = (Beaver::find(), Errors::default());
    let compilers = parse::compilers(input, &mut errors);
    let items: TokenStream =
        compilers.into_iter().map(|compiler| item(compiler, &beaver, &mut errors)).collect();
    let errors = errors.into_tokens();
    quote!(#errors #items)
}

fn item(
    Compiler { attributes, visibility, name, body }: Compiler,
    beaver: &Beaver,
    errors: &mut Errors,
) -> TokenStream {
    let (root, private) = (beaver.root(Span::call_site()), beaver.private(Span::call_site()));
    let text = name.unraw().to_string();
    let result = quote!(::core::result::Result<#root::Plan, #root::PlanError>);
    let (support, build) = match body {
        Body::Block(statements) => {
            let support = block::expand(&name, statements, beaver, errors);
            let build = quote! {
                static __PLAN: ::std::sync::OnceLock<#result> = ::std::sync::OnceLock::new();
                ::core::clone::Clone::clone(__PLAN.get_or_init(|| <Self as #private::IsBlock>::BLOCK.plan()))
            };
            (support, build)
        }
        Body::Expression(expression) => {
            let span = crate::syntax::first_span(&expression);
            let private = beaver.private(span);
            (
                TokenStream::new(),
                quote_spanned!(span=> #private::IntoPlan::into_plan(#expression, #text)),
            )
        }
    };
    let conditions: Vec<_> =
        attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect();
    let about = format!("Holds what belongs to the compiler [`{text}()`].");
    let registration = beaver
        .register(quote!(#private::new_compiler(#text, ::core::module_path!(), #name::try_plan)));
    quote! {
        #(#attributes)*
        #[track_caller]
        #[allow(dead_code)]
        #visibility fn #name() -> #root::Plan {
            #private::unwrap_plan(#text, #name::try_plan())
        }

        #(#conditions)*
        #[doc = #about]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name {}

        #(#conditions)*
        const _: () = {
            #support
            impl #name {
                /// The plan, or why it is invalid.
                pub fn try_plan() -> #result {
                    #build
                }
            }
            #registration
        };
    }
}
