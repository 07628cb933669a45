//! Describes a rule's left side and its samples as data, from which `check_rules` builds instances.

use super::names::flattened;
use super::tree::{Call, Number, Pattern, Rule};
use super::writer::Writer;
use crate::syntax::first_span;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, Lit};

/// An expression of the type `OpShape`.
pub(super) fn op(writer: &mut Writer<'_>, call: &Call<Pattern>) -> TokenStream {
    let support = writer.support(Span::call_site());
    let name = writer.of_view(call, "NAME");
    let names = writer.of_arguments(call, "NAMES");
    let arguments = Vec::from_iter(call.arguments.iter().map(|each| shape(writer, each)));
    let getters = call.parts.iter().map(|(getter, _)| getter.unraw().to_string());
    let parts = Vec::from_iter(call.parts.iter().map(|(_, part)| shape(writer, part)));
    let result = call.result.as_ref().map(|getter| getter.unraw().to_string()).unwrap_or_default();
    quote! {
        #support::OpShape {
            name: #name,
            names: #names,
            arguments: &[#(#arguments),*],
            parts: &[#((#getters, #parts)),*],
            result: #result,
        }
    }
}

/// A function that gives the number `value` a type.
fn sample(writer: &Writer<'_>, value: &Expr) -> TokenStream {
    let span = first_span(value);
    let support = writer.support(span);
    let number = writer.number(value);
    quote_spanned!(span=> |__ty| #support::Number::write(#number, __ty))
}

fn shape(writer: &mut Writer<'_>, pattern: &Pattern) -> TokenStream {
    let support = writer.support(Span::call_site());
    let text = |name: &syn::Ident| name.unraw().to_string();
    let variant = match pattern {
        Pattern::Any => quote!(Any),
        Pattern::Name(name) => {
            let name = text(name);
            quote!(Named(#name, &#support::Shape::Any))
        }
        Pattern::Bound(name, inner) => {
            let name = text(name);
            let inner = shape(writer, inner);
            quote!(Named(#name, &#inner))
        }
        Pattern::Op(call) => {
            let op = op(writer, call);
            quote!(Op(#op))
        }
        Pattern::Constant(_, Number::Any) => quote!(Constant("_")),
        Pattern::Constant(_, Number::Name(name, _)) => {
            let name = text(name);
            quote!(Constant(#name))
        }
        Pattern::Constant(_, Number::Equal(value)) => {
            let sample = sample(writer, value);
            quote!(Number(#sample))
        }
        Pattern::Equal(value) => quote!(Equal(|| #support::Probe(&(#value)).given())),
        Pattern::List(_, items) => {
            let items = Vec::from_iter(items.iter().map(|item| shape(writer, item)));
            quote!(List(&[#(#items),*]))
        }
        Pattern::Present(_, inner) => {
            let inner = shape(writer, inner);
            quote!(Present(&#inner))
        }
        Pattern::Absent(_) => quote!(Absent),
    };
    quote!(#support::Shape::#variant)
}

/// An expression of the type `Samples`.
pub(super) fn samples(writer: &Writer<'_>, rule: &Rule) -> TokenStream {
    let support = writer.support(Span::call_site());
    let mut integers = Vec::new();
    let mut floats = Vec::new();
    for token in rule.expressions().iter().flat_map(|value| flattened(value.to_token_stream())) {
        match syn::parse2(token.into()) {
            Ok(Lit::Int(whole)) => integers.extend(whole.base10_parse::<i128>()),
            Ok(Lit::Float(float)) => {
                floats.extend(float.base10_parse::<f64>().into_iter().filter(|f| f.is_finite()))
            }
            _ => {}
        }
    }
    let types = &rule.samples.types;
    let functions = &rule.samples.functions;
    let constants = rule.samples.constants.iter().map(|value| sample(writer, value));
    quote! {
        #support::Samples {
            types: &[#(#types),*],
            constants: &[#(#constants),*],
            functions: &[#(#functions),*],
            integers: &[#(#integers),*],
            floats: &[#(#floats),*],
        }
    }
}
