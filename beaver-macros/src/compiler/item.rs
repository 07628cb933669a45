//! Emits what one compiler becomes: its function, the struct of the same name, and its registration.

use super::block;
use super::conditions::Conditions;
use super::parameters::Parameter;
use super::parse::{Body, Compiler};
use super::state::Block;
use crate::errors::Errors;
use crate::fingerprint::fingerprint_of_tokens;
use crate::paths::Beaver;
use crate::syntax::first_span;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;

pub(super) fn expand(
    Compiler { attributes, visibility, name, parameters, body }: Compiler,
    tokens: &TokenStream,
    beaver: &Beaver,
    errors: &mut Errors,
    conditions: &mut Conditions,
) -> TokenStream {
    let (root, private) = (beaver.root(Span::call_site()), beaver.private(Span::call_site()));
    let text = name.unraw().to_string();
    let result = quote!(::core::result::Result<#root::Plan, #root::PlanError>);
    let mut block = Block::new(&name, &parameters, beaver, errors, conditions);
    let build = match body {
        Body::Block(statements) => block::expand(&mut block, statements),
        Body::Expression(expression) => {
            let span = first_span(&expression);
            let private = beaver.private(span);
            quote_spanned!(span=> #private::IntoPlan::into_plan(#expression, #text))
        }
    };
    let Block { items, file_digests, .. } = block;

    let names = parameters.iter().map(|parameter| &parameter.name);
    let declared: Vec<_> = parameters.iter().map(Parameter::declaration).collect();
    let (function, fingerprint) = if parameters.is_empty() {
        (
            quote!(fn #name() -> #root::Plan { #private::unwrap_plan(#text, #name::__build()) }),
            String::new(),
        )
    } else {
        let from_name =
            tokens.clone().into_iter().skip_while(|token| token.to_string() != "fn").skip(2);
        (
            quote!(fn #name(#(#declared),*) -> #result { #name::__build(#(#names),*) }),
            fingerprint_of_tokens(from_name.collect(), &file_digests),
        )
    };
    let arguments = Ident::new("arguments", Span::mixed_site());
    let values = parameters.iter().map(|parameter| parameter.read(&arguments, beaver));
    let descriptions = parameters.iter().map(|parameter| parameter.description(beaver));
    let registration = beaver.register(quote!(#private::new_compiler(#text, ::core::module_path!(), __PARAMETERS, #fingerprint, #name::__from_text)));
    let about = format!("Holds what belongs to the compiler [`{text}()`].");
    quote! {
        #(#attributes)*
        #[track_caller]
        #[allow(dead_code, clippy::missing_errors_doc, clippy::too_many_arguments)]
        #visibility #function

        #[doc = #about]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name {}

        const _: () = {
            #items

            #[allow(dead_code, clippy::missing_errors_doc, clippy::too_many_arguments)]
            impl #name {
                /// The plan with each parameter at its default, or why it is invalid.
                pub fn try_plan() -> #result {
                    Self::__from_text(&#private::Arguments::none(#text))
                }

                #[allow(unused_imports, unused_variables)]
                fn __from_text(#arguments: &#private::Arguments) -> #result {
                    use #private::{ReadAsOption as _, ReadFromStr as _, ReadNothing as _, ReadOptional as _};
                    Self::__build(#(#values),*)
                }

                fn __build(#(#declared),*) -> #result {
                    #build
                }
            }

            const __PARAMETERS: &[#root::Parameter] = &[#(#descriptions),*];
            #registration
        };
    }
}
