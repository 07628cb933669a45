//! Writes the code that builds a rule's right side, by calling each op's own builder function.
//!
//! A constant, or an op whose result type is left out, takes its type from its siblings. So each operand that must be
//! built becomes a closure, and the runtime calls those in an order in which their types become known.

use super::tree::{Call, Term};
use super::writer::{Writer, at, attempt};
use crate::syntax::first_span;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;

/// The arguments of one op.
#[derive(Default)]
struct Arguments {
    /// Statements that compute those which are Rust.
    statements: TokenStream,
    /// The position of each of those, with its type if it is a value.
    known: Vec<TokenStream>,
    /// The position of each that must be built, with the closure that does it.
    unbuilt: Vec<TokenStream>,
    /// The variables that get what those closures make.
    built: Vec<Ident>,
}

/// The variable that holds the type that a term's place needs, if that is known.
fn wanted(span: Span) -> Ident {
    at(&format_ident!("wanted"), span)
}

fn span_of(term: &Term) -> Span {
    match term {
        Term::Op(call) => call.span(),
        Term::Constant(span, ..) | Term::List(span, _) | Term::Present(span, _) => *span,
        Term::Rust(value) => first_span(value),
    }
}

impl Arguments {
    /// An expression for `term`, of whichever type its place needs.
    fn add(&mut self, writer: &mut Writer<'_>, term: &Term, place: &TokenStream) -> TokenStream {
        let span = span_of(term);
        let support = writer.support(span);
        let attempt = attempt(span);
        let given = self.reference(writer, term, place);
        quote_spanned!(span=> #support::fit(#attempt, #given)?)
    }

    /// A reference to what `term` gives.
    fn reference(
        &mut self,
        writer: &mut Writer<'_>,
        term: &Term,
        place: &TokenStream,
    ) -> TokenStream {
        let span = span_of(term);
        let support = writer.support(span);
        let variable = writer.variable(span);
        match term {
            Term::Rust(value) => {
                self.statements.extend(quote_spanned!(span=> let #variable = &(#value);));
                self.known.push(quote!((#place, #support::Probe(#variable).value_type())));
                // The braces have the span of the user's tokens, so an error is put there.
                quote_spanned!(span=> { #variable })
            }
            Term::List(_, items) => {
                let items = Vec::from_iter(items.iter().map(|item| self.add(writer, item, place)));
                quote_spanned!(span=> &[#(#items),*])
            }
            Term::Present(_, inner) => {
                let inner = self.add(writer, inner, place);
                quote_spanned!(span=> &::core::option::Option::Some(#inner))
            }
            Term::Op(_) | Term::Constant(..) => {
                let wanted = wanted(span);
                let build = value(writer, term);
                self.unbuilt.push(quote!(#support::Unbuilt(#place, &|#wanted| #build)));
                self.built.push(variable.clone());
                quote_spanned!(span=> &#variable)
            }
        }
    }
}

/// An expression that makes the op, and gives its view.
fn op(writer: &mut Writer<'_>, call: &Call<Term>) -> TokenStream {
    let span = call.span();
    let support = writer.support(span);
    let attempt = attempt(span);
    let wanted = wanted(span);
    let kind = writer.view(call);
    let view = writer.variable(span);
    let mut arguments = Arguments::default();
    let mut given = Vec::new();
    let rest = writer.variable(span);
    arguments.statements = quote_spanned!(span=> let #rest = #support::parameters::<#kind>(););
    for (position, argument) in call.arguments.iter().enumerate() {
        let span = span_of(argument);
        let parameter = writer.variable(span);
        arguments.statements.extend(quote!(let (#parameter, #rest) = #rest.split();));
        let argument =
            arguments.reference(writer, argument, &quote!(#support::Place::At(#position)));
        given.push(quote_spanned!(span=> #parameter.fit(#attempt, #argument)?));
    }
    let mut setters = TokenStream::new();
    for (name, part) in &call.parts {
        let text = name.unraw().to_string();
        let setter = format_ident!("set_{text}", span = name.span());
        let part = arguments.add(writer, part, &quote!(#support::Place::Named(#text)));
        setters.extend(quote_spanned!(name.span()=> #view.#setter(#attempt.builder(), #part)?;));
    }
    let Arguments { statements, known, unbuilt, built } = arguments;
    let function = &call.path;
    let count = built.len();
    quote_spanned! {span=> {
        #statements
        let [#(#built),*] = #attempt.operands::<#kind, #count>(#wanted, &[#(#known),*], [#(#unbuilt),*])?;
        let #view = #attempt.make::<#kind, _, _, _>((#(#given,)*), #function, #wanted)?;
        #setters
        #view
    }}
}

/// An expression that makes an op or a constant, and gives a `Result` of its value.
fn value(writer: &mut Writer<'_>, term: &Term) -> TokenStream {
    let span = span_of(term);
    let support = writer.support(span);
    let attempt = attempt(span);
    let wanted = wanted(span);
    match term {
        Term::Op(call) => {
            let op = op(writer, call);
            match &call.result {
                Some(getter) => quote!(::core::result::Result::Ok((#op).#getter())),
                None => quote!(#attempt.only_result(*#op)),
            }
        }
        Term::Constant(_, number, None) => {
            let number = writer.number(number);
            quote_spanned!(span=> #attempt.constant(#number, #wanted))
        }
        Term::Constant(_, number, Some(ty)) => {
            let number = writer.number(number);
            let ty = quote_spanned!(first_span(ty)=> #support::fit(#attempt, &(#ty))?);
            quote_spanned!(span=> #attempt.constant(#number, ::core::option::Option::Some(#ty)))
        }
        _ => {
            let help = "write values side by side, as in `(x, y)`";
            let message = format!("a list or an `Option` cannot replace a result\nhelp: {help}");
            quote_spanned!(span=> ::core::compile_error!(#message))
        }
    }
}

/// Statements that give the attempt what replaces each of the root's results.
pub(super) fn expand(writer: &mut Writer<'_>, results: &[Term]) -> TokenStream {
    let mut statements = TokenStream::new();
    for term in results {
        let span = span_of(term);
        let attempt = attempt(span);
        let wanted = wanted(span);
        statements.extend(quote!(let #wanted = #attempt.next_type();));
        statements.extend(match term {
            Term::Rust(given) => quote_spanned!(span=> #attempt.reuse(&(#given))?;),
            Term::Op(call) if call.result.is_none() => {
                let op = op(writer, call);
                quote!(#attempt.add_results(*#op);)
            }
            other => {
                let value = value(writer, other);
                quote!(#attempt.add_result(#value?);)
            }
        });
    }
    statements
}
