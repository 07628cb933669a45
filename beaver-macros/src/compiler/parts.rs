//! A block's checked statements, and their two forms in generated code: constant data, or calls.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Expr, Ident};

pub(super) enum Part {
    /// A variant of `Piece`, with its fields.
    Piece(TokenStream),
    /// A variant of `Entry`, with its fields.
    Entry(TokenStream),
    /// A call that gives a setting a literal. Constant data has the settings as JSON instead.
    Setting(TokenStream),
    /// A call of one of `Assembly`'s methods, with a Rust expression in it.
    Computed(TokenStream),
    Nested {
        op: String,
        at: TokenStream,
        parts: Vec<Part>,
    },
    If {
        condition: Box<Expr>,
        then: Vec<Part>,
        otherwise: Vec<Part>,
    },
}

/// The variable that holds the `Assembly`. No expression of the user's can see it.
pub(super) fn assembly() -> Ident {
    Ident::new("assembly", Span::mixed_site())
}

pub(super) fn are_constant(parts: &[Part]) -> bool {
    parts.iter().all(|part| match part {
        Part::Piece(_) | Part::Entry(_) | Part::Setting(_) => true,
        Part::Nested { parts, .. } => are_constant(parts),
        Part::Computed(_) | Part::If { .. } => false,
    })
}

/// The slice of pieces, for parts that are constant.
pub(super) fn pieces(parts: &[Part], private: &TokenStream) -> TokenStream {
    let pieces = parts.iter().filter_map(|part| match part {
        Part::Piece(piece) => Some(piece.clone()),
        Part::Nested { op, at, parts } => {
            let steps = pieces(parts, private);
            Some(quote!(Nested { op: #op, steps: #steps, at: #at }))
        }
        _ => None,
    });
    quote!(&[#(#private::Piece::#pieces),*])
}

/// The elements of the slice of entries. A schedule in a scope may have added some.
pub(super) fn entries(parts: &[Part], private: &TokenStream) -> TokenStream {
    let of_part = |part: &Part| match part {
        Part::Entry(entry) => quote!(#private::Entry::#entry,),
        Part::Nested { parts, .. } => entries(parts, private),
        _ => TokenStream::new(),
    };
    parts.iter().map(of_part).collect()
}

/// Statements that hand the parts to the assembly.
pub(super) fn calls(parts: &[Part], private: &TokenStream) -> TokenStream {
    let assembly = assembly();
    let call = |part: &Part| match part {
        Part::Piece(piece) => quote!(#assembly.piece(const { &#private::Piece::#piece })?;),
        Part::Entry(entry) => quote!(#assembly.entry(const { &#private::Entry::#entry })?;),
        Part::Setting(call) | Part::Computed(call) => quote!(#assembly.#call;),
        Part::Nested { op, at, parts } => {
            let inside = calls(parts, private);
            quote!(#assembly.open(); #inside #assembly.close(#op, #at);)
        }
        Part::If { condition, then, otherwise } => {
            let (then, otherwise) = (calls(then, private), calls(otherwise, private));
            let otherwise = (!otherwise.is_empty()).then(|| quote!(else { #otherwise }));
            quote!(if #condition { #then } #otherwise)
        }
    };
    parts.iter().map(call).collect()
}
