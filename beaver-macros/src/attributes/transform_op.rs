//! Expands `#[transform_op]`. The op's operands and results are read from the function's signature.

use super::expansion::{Expansion, with_function};
use super::signature::{behaviour, check_signature, parameter};
use crate::syntax::first_span;
use beaver_plan::__internal::Problem;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{ItemFn, Lifetime, ReturnType, Type};

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    with_function("transform_op", item, |mut function| {
        let name = function.sig.ident.clone();
        let known = ["consumes", "modifies_payload", "creates"];
        let mut expansion = Expansion::new(
            "TransformOp",
            "transform_op",
            &known,
            arguments,
            &name,
            &mut function.attrs,
        );
        expansion.set_fingerprint(behaviour(&function));
        let wanted = format!(
            "fn {name}<'a>(cx: &mut TransformContext<'a>, ops: Vec<Op<'a>>) -> TransformResult"
        );
        if expansion
            .errors
            .keep(check_signature(&function.sig, Some(true), true, &wanted))
            .is_some()
        {
            define(&mut expansion, &function);
        }
        expansion.finish(function)
    })
}

/// The function's own lifetimes are not in scope where its types are asked for their kind.
fn with_static_lifetimes(kind: &Type) -> Type {
    struct Static;
    impl VisitMut for Static {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = Lifetime::new("'static", lifetime.span());
        }
    }
    let mut kind = kind.clone();
    Static.visit_type_mut(&mut kind);
    kind
}

fn define(expansion: &mut Expansion, function: &ItemFn) {
    let parameters = function.sig.inputs.iter().skip(1).map(parameter);
    let parameters: Vec<_> =
        parameters.filter_map(|parameter| expansion.errors.keep(parameter)).collect();
    let names: Vec<_> = parameters.iter().map(|(name, _)| name.to_string()).collect();
    let mut consumed = Vec::new();
    for value in expansion.list("consumes") {
        let Some(path) = expansion.errors.keep(value.path()) else { continue };
        let name = path.to_token_stream().to_string();
        match parameters.iter().find(|(parameter, _)| *parameter == name) {
            None => {
                let problem = Problem::unknown(
                    format!("there is no parameter `{name}`"),
                    &name,
                    names.iter().map(String::as_str),
                );
                expansion.errors.problem(path, problem);
            }
            Some((_, kind))
                if kind
                    .to_token_stream()
                    .into_iter()
                    .any(|token| matches!(token, TokenTree::Ident(word) if word == "i64")) =>
            {
                expansion.errors.add(
                    path,
                    "a parameter cannot be consumed",
                    "list only handles, which are `Vec<Op>`",
                );
            }
            Some(_) => consumed.push(name),
        }
    }
    for (name, kind) in &parameters {
        let span = first_span(kind);
        let private = expansion.beaver.private(span);
        let kind = with_static_lifetimes(kind);
        let consumed = consumed.contains(&name.to_string());
        let operand = quote_spanned!(span=> #private::Operand { kind: <#kind as #private::FromOperand<'static>>::KIND, consumed: #consumed });
        expansion.definition.operands.push(operand);
    }
    let ReturnType::Type(_, output) = &function.sig.output else { return };
    let private = expansion.beaver.private(first_span(output));
    let output = with_static_lifetimes(output);
    expansion.definition.results = quote!(<#output as #private::IntoResults<'static>>::KINDS);
    let modifies_payload = expansion.flag("modifies_payload");
    let creates = expansion.dialects("creates");
    let name = &function.sig.ident;
    let private = expansion.private();
    let indices = 0..parameters.len();
    expansion.definition.payload = quote! {
        #private::TransformOpCode {
            modifies_payload: #modifies_payload,
            creates: &[#(#creates),*],
            run: |__cx, __operands| {
                #private::IntoResults::into_results(#name(__cx, #(#private::FromOperand::from_operand(__operands, #indices)?),*))
            },
        }
    };
}
