//! Writes the code that matches a rule's left side.
//!
//! Each test is an `if`, and each choice between the orders of a commutative op is a `for`, with all that follows
//! inside it. So a test that fails, or a guard, falls through to the next order.

use super::tree::{Call, Number, Pattern, Rule};
use super::writer::{Writer, at};
use crate::syntax::first_span;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;

enum Step {
    Statement(TokenStream),
    /// The head of an `if` or a `for`.
    Around(TokenStream),
}

struct Matcher<'m, 'w> {
    writer: &'m mut Writer<'w>,
    steps: Vec<Step>,
    /// Each name so far, with the variable that refers to what it matched.
    matched: Vec<(Ident, Ident)>,
    /// Each `name @ op(..)`, with the variable that holds the view.
    views: Vec<(Ident, Ident)>,
    /// For each op, the test that it has no optional part that the rule does not name.
    defaults: Vec<TokenStream>,
}

impl Matcher<'_, '_> {
    fn around(&mut self, head: TokenStream) {
        self.steps.push(Step::Around(head));
    }

    fn name(&mut self, name: &Ident, subject: &Ident) {
        match self.matched.iter().find(|(other, _)| other == name) {
            Some((_, first)) => {
                let first = at(first, name.span());
                self.equal(subject, &quote!(#first), name.span());
            }
            None => self.matched.push((name.clone(), subject.clone())),
        }
    }

    fn equal(&mut self, subject: &Ident, other: &TokenStream, span: Span) {
        let support = self.writer.support(span);
        let subject = at(subject, span);
        self.around(quote_spanned! {span=>
            if #support::same(#other, { #subject }) && #support::Probe(#subject).has_sign_of(#other)
        });
    }

    /// The arguments and parts of the op whose view is in `view`.
    fn op(&mut self, call: &Call<Pattern>, view: &Ident) {
        let span = call.span();
        let support = self.writer.support(span);
        let count = call.arguments.len();
        let list = self.writer.variable(span);
        let subjects = Vec::from_iter((0..count).map(|_| self.writer.variable(span)));
        self.steps.push(Step::Statement(quote_spanned! {span=>
            let #list = #support::counted::<#count, _>(#support::Arguments::list({ #view }));
            let (#(#subjects,)*) = &#list;
        }));
        if let [first, second, ..] = &subjects[..] {
            let commutes = self.writer.of_arguments(call, "COMMUTES");
            self.around(quote_spanned! {span=>
                for (#first, #second) in #support::Pair(#first, #second).orders(#commutes)
            });
        }
        for (argument, subject) in call.arguments.iter().zip(&subjects) {
            self.pattern(argument, subject);
        }
        for (getter, part) in &call.parts {
            let subject = self.writer.variable(getter.span());
            self.steps.push(Step::Statement(quote!(let #subject = &#view.#getter();)));
            self.pattern(part, &subject);
        }
        let named = call.parts.iter().map(|(getter, _)| getter.unraw().to_string());
        self.defaults.push(quote!(#support::has_only_defaults(*#view, &[#(#named),*])));
    }

    /// Returns the variable that holds the op's view.
    fn operand(&mut self, call: &Call<Pattern>, subject: &Ident) -> Ident {
        let span = call.span();
        let support = self.writer.support(span);
        let subject = at(subject, span);
        let view = self.writer.variable(span);
        let kind = self.writer.view(call);
        let value = self.writer.variable(span);
        self.around(quote_spanned! {span=>
            if let ::core::option::Option::Some((#view, #value)) = #support::defined_by::<#kind, _>(#subject)
        });
        match &call.result {
            Some(getter) => self.around(quote!(if #view.#getter() == #value)),
            None => self.around(quote!(if #support::has_one_result(*#view))),
        }
        self.op(call, &view);
        view
    }

    fn constant(&mut self, number: &Number, subject: &Ident, span: Span) {
        let support = self.writer.support(span);
        let subject = at(subject, span);
        let constant = self.writer.variable(span);
        let some = quote!(::core::option::Option::Some);
        self.around(
            quote_spanned!(span=> if let #some(#constant) = #support::constant_in(#subject)),
        );
        match number {
            Number::Any => {}
            Number::Equal(value) => {
                let value = self.writer.number(value);
                self.around(quote_spanned!(span=> if #support::Number::is(#value, #constant)));
            }
            Number::Name(name, ty) => {
                let read = self.writer.variable(name.span());
                let ty = ty.as_ref().map_or_else(|| quote!(_), |ty| quote!(#ty));
                self.around(
                    quote!(if let #some(#read) = &<#ty as #support::Number>::read(#constant)),
                );
                match self.matched.iter().find(|(other, _)| other == name) {
                    Some((_, first)) => {
                        let first = at(first, name.span());
                        self.around(quote!(if #support::is_same_number(#first, #read)));
                    }
                    None => self.matched.push((name.clone(), read)),
                }
            }
        }
    }

    /// `subject` is a reference to what `pattern` is to match.
    fn pattern(&mut self, pattern: &Pattern, subject: &Ident) {
        match pattern {
            Pattern::Any => {}
            Pattern::Name(name) => self.name(name, subject),
            Pattern::Bound(name, inner) => {
                self.name(name, subject);
                if let Pattern::Op(call) = &**inner {
                    let view = self.operand(call, subject);
                    self.views.push((name.clone(), view));
                } else {
                    self.pattern(inner, subject);
                }
            }
            Pattern::Op(call) => drop(self.operand(call, subject)),
            Pattern::Constant(span, number) => self.constant(number, subject, *span),
            Pattern::Equal(value) => {
                let span = first_span(value);
                let wanted = self.writer.variable(span);
                self.steps.push(Step::Statement(quote_spanned!(span=> let #wanted = &(#value);)));
                self.equal(subject, &quote!(#wanted), span);
            }
            Pattern::List(span, items) => {
                let support = self.writer.support(*span);
                let list = at(subject, *span);
                let subjects = Vec::from_iter(items.iter().map(|_| self.writer.variable(*span)));
                self.around(
                    quote_spanned!(*span=> if let [#(#subjects),*] = #support::List::items(#list)),
                );
                for (item, subject) in items.iter().zip(&subjects) {
                    self.pattern(item, subject);
                }
            }
            Pattern::Present(span, inner) => {
                let support = self.writer.support(*span);
                let optional = at(subject, *span);
                let present = self.writer.variable(*span);
                self.around(quote_spanned! {*span=>
                    if let ::core::option::Option::Some(#present) = #support::Optional::part(#optional)
                });
                self.pattern(inner, &present);
            }
            Pattern::Absent(span) => {
                let support = self.writer.support(*span);
                let optional = at(subject, *span);
                self.around(
                    quote_spanned!(*span=> if #support::Optional::part(#optional).is_none()),
                );
            }
        }
    }
}

/// Statements that run `matched` for each way in which the op in `root` matches and passes the guard.
pub(super) fn expand(
    writer: &mut Writer<'_>,
    rule: &Rule,
    root: &Ident,
    matched: TokenStream,
) -> TokenStream {
    let view = writer.variable(rule.root.span());
    let kind = writer.view(&rule.root);
    let support = writer.support(Span::call_site());
    let first = quote! {
        if let ::core::option::Option::Some(#view) = <#kind as #support::View<'_>>::of(#root)
    };
    let mut matcher = Matcher {
        writer,
        steps: vec![Step::Around(first)],
        matched: Vec::new(),
        views: Vec::from_iter(rule.root_name.clone().map(|name| (name, view.clone()))),
        defaults: Vec::new(),
    };
    matcher.op(&rule.root, &view);
    let Matcher { mut steps, matched: names, views, defaults, .. } = matcher;
    steps.push(Step::Around(quote!(if #(#defaults)&&*)));
    // The user's names come last, so that an expression on the left cannot see one.
    for (name, subject) in names {
        steps.push(Step::Statement(quote!(let #name = ::core::clone::Clone::clone(#subject);)));
    }
    for (name, view) in views {
        steps.push(Step::Statement(quote!(let #name = #view;)));
    }
    steps.extend(rule.guard.iter().map(|guard| Step::Around(quote!(if #guard))));
    steps.into_iter().rfold(matched, |inner, step| match step {
        Step::Statement(statement) => quote!(#statement #inner),
        Step::Around(head) => quote!(#head { #inner }),
    })
}
