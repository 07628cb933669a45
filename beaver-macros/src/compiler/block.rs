//! Goes through a block's statements, and handles those that hold others: scopes, branches and includes.

use super::parameters::Parameter;
use super::parse::{Statement, StatementForm};
use super::parts::{self, Part, assembly};
use super::state::Block;
use super::transform;
use crate::syntax::first_span;
use beaver_plan::__internal::catalogue;
use beaver_plan::__internal::{
    ANY, Action, Draft, Node, Options, SEPARATELY, UNKNOWN_SCOPE, Validator, scope_bit,
    settings_json,
};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Expr, LitStr, Path};

/// The body of the function that builds the plan. What must stand beside it goes to `block.items`.
pub(super) fn expand(block: &mut Block, statements: Vec<Statement>) -> TokenStream {
    block.statements(statements);
    let name = block.name;
    let text = block.name.unraw().to_string();
    let private = block.private();
    let root = block.beaver.root(Span::call_site());
    let demands = &block.demands;
    let is_constant = block.parameters.is_empty() && parts::are_constant(&block.parts);
    let contents = if is_constant {
        let (steps, entries) =
            (parts::pieces(&block.parts, &private), parts::entries(&block.parts, &private));
        let settings = settings_json(&block.known.plan.settings);
        let settings = settings.iter().map(|(key, value)| quote!((#key, #value)));
        quote!(steps: #steps, entries: &[#entries], settings: &[#(#settings),*])
    } else {
        quote!(steps: &[#private::Piece::Computed(#name::try_plan)], entries: &[], settings: &[])
    };
    // Scopes in what it includes may be of the dialects that it declares.
    if block.declares_dialects {
        for (span, included) in &block.included {
            let own = block.own_block();
            block
                .items
                .extend(block.beaver.const_check(*span, quote!(check_scopes(#own, #included))));
        }
    }
    let has_defaults = block.parameters.iter().all(Parameter::has_default);
    block.items.extend(quote! {
        impl #private::IsBlock for #name {
            const BLOCK: &'static #private::Block = &#private::Block {
                name: #text,
                file: ::core::file!(),
                has_defaults: #has_defaults,
                demands: &[#(#private::Demand::#demands),*],
                #contents
            };
        }
    });
    if !is_constant {
        let assembly = assembly();
        let calls = parts::calls(&block.parts, &private);
        return quote! {
            #[allow(unused_mut)]
            let mut #assembly = #private::Assembly::new(#text, ::core::file!());
            #calls
            #assembly.finish()
        };
    }
    let identity = if block.is_literal {
        let bytes = syn::LitByteStr::new(block.known.plan.identity().as_bytes(), Span::call_site());
        quote!(#private::identity_from_bytes(*#bytes))
    } else {
        block.items.extend(block.beaver.const_check(
            name.span(),
            quote!(check_conflicts(<#name as #private::IsBlock>::BLOCK)),
        ));
        quote!(<Self as #private::IsBlock>::BLOCK.identity())
    };
    block.items.extend(quote! {
        impl #name {
            /// The plan's identity, computed at compile time.
            #[allow(dead_code, long_running_const_eval)]
            pub const IDENTITY: #root::Identity = #identity;
        }
    });
    quote! {
        static __PLAN: #private::KeptPlan = ::std::sync::OnceLock::new();
        <Self as #private::IsBlock>::BLOCK.plan(&__PLAN)
    }
}

fn position(span: Span) -> TokenStream {
    let line = span.start().line as u32;
    let column = span.start().column as u32 + 1;
    quote!((#line, #column))
}

/// Every name in `tokens`, which covers those that a condition's patterns bind.
fn names_in(tokens: TokenStream) -> Vec<syn::Ident> {
    let names = |token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => names_in(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(names).collect()
}

impl Block<'_> {
    fn statements(&mut self, statements: Vec<Statement>) {
        for Statement { mut attributes, keyword, kind } in statements {
            let at = position(keyword.span());
            match kind {
                StatementForm::Uses(_) | StatementForm::Declaration(_)
                    if !self.scopes.is_empty() || self.is_separate =>
                {
                    self.errors.add(
                        &keyword,
                        format!("`{keyword}` cannot stand inside a scope"),
                        format!(
                            "move it out of `{}`, to the top level",
                            if self.scopes.is_empty() { SEPARATELY } else { "nested" }
                        ),
                    );
                }
                StatementForm::Pipeline(text, fields) => {
                    self.literal(Draft::Text(text.value()), &text, &fields, &at)
                }
                StatementForm::ExternPass(text, fields) => {
                    let version = self.version(&mut attributes, &text);
                    self.literal(
                        Draft::Extern { text: text.value(), version },
                        &text,
                        &fields,
                        &at,
                    );
                }
                StatementForm::Transform(source, fields) => {
                    if let Some((schedule, computed)) = transform::schedule(self, &source, &fields)
                    {
                        self.literal(Draft::Schedule(Box::new(schedule)), &keyword, &[], &at);
                        self.parts.extend(computed.into_iter().map(Part::Computed));
                    }
                }
                StatementForm::RustPass(path, fields) => self.rust_pass(&path, &fields, &at),
                StatementForm::InlinePass(name, fields, code) => {
                    let version = self.version(&mut attributes, &name);
                    self.inline_pass(&name, version, &fields, &code, &at);
                }
                StatementForm::Nested(op, body) => self.nested(&op, body, at),
                StatementForm::If { condition, then, otherwise } => {
                    self.branches(condition, then, otherwise)
                }
                StatementForm::Include(path, _) if path.is_ident(self.name) => {
                    self.errors.add(path, "a compiler cannot include itself", "remove this")
                }
                StatementForm::Include(path, arguments) => self.include(&path, arguments),
                StatementForm::Uses(path) => self.uses(&path),
                StatementForm::Declaration(value) => self.declaration(&keyword, &value),
            }
            for attribute in attributes.iter().filter(|attribute| !attribute.path().is_ident("doc"))
            {
                let help = "any statement takes `#[cfg(..)]`, and an inline or extern pass takes `#[version]`";
                self.errors.add(attribute, "this attribute has no meaning here", help);
            }
        }
    }

    fn parts_of(&mut self, statements: Vec<Statement>) -> Vec<Part> {
        let outer = std::mem::take(&mut self.parts);
        self.statements(statements);
        std::mem::replace(&mut self.parts, outer)
    }

    fn nested(&mut self, op: &LitStr, body: Option<Vec<Statement>>, at: TokenStream) {
        let mut validator = Validator::for_macro(&self.scopes);
        let is_known = validator.open_scope(&op.value(), body.is_none());
        for problem in validator.problems {
            self.errors.problem(op, problem);
        }
        // The steps in `separately` are still on a module, and are checked as those at the top level are.
        let around = self.scopes.len();
        let was_separate = self.is_separate;
        if op.value() == SEPARATELY {
            self.is_separate = true;
            self.demands.push(quote!(NotIn { step: #op, scopes: u128::MAX }));
        } else {
            if is_known && op.value() != ANY && !catalogue().anchors.contains(&op.value().as_str())
            {
                let block = self.own_block();
                self.demands.push(quote!(Scope(#op)));
                self.items
                    .extend(self.beaver.const_check(op.span(), quote!(check_scope(#block, #op))));
            }
            self.scopes.push(if is_known { op.value() } else { UNKNOWN_SCOPE.to_owned() });
        }
        let outer = std::mem::take(&mut self.known.plan.steps);
        let parts = self.parts_of(body.unwrap_or_default());
        let steps = std::mem::replace(&mut self.known.plan.steps, outer);
        self.scopes.truncate(around);
        self.is_separate = was_separate;
        self.parts.push(Part::Nested { op: op.value(), at, parts });
        if !steps.is_empty() {
            let action = Action::Nested { op: op.value(), steps };
            self.known.plan.steps.push(Node { action, options: Options::default(), origin: None });
        }
    }

    /// Only one branch is taken, so each may declare what the other does.
    fn branches(&mut self, condition: Box<Expr>, then: Vec<Statement>, otherwise: Vec<Statement>) {
        let before = self.known.clone();
        let variables = self.variables.len();
        self.variables.extend(names_in(condition.to_token_stream()));
        let then = self.parts_of(then);
        self.variables.truncate(variables);
        self.known = before.clone();
        let otherwise = self.parts_of(otherwise);
        // What the branches have set stays unknown, so that a later statement may override it.
        self.known = before;
        self.parts.push(Part::If { condition, then, otherwise });
    }

    fn include(&mut self, path: &Path, arguments: Option<TokenStream>) {
        self.is_literal = false;
        let span = first_span(path);
        let private = self.beaver.private(span);
        let block = quote!(<#path as #private::IsBlock>::BLOCK);
        let is_nested = !self.scopes.is_empty();
        if is_nested && self.scope() != UNKNOWN_SCOPE {
            let (scope, bit, inside_pass) = (
                self.scope(),
                scope_bit(self.scope()),
                self.scopes.iter().any(|scope| scope == ANY),
            );
            let check = quote!(check_include(#block, ::core::option::Option::Some((#scope, #bit)), #inside_pass));
            self.items.extend(self.beaver.const_check(span, check));
        }
        self.included.push((span, block.clone()));
        self.demands.push(quote!(Include { block: #block, is_nested: #is_nested }));
        self.parts.push(match arguments {
            Some(arguments) => Part::Computed(quote!(include(&#path(#arguments)?)?)),
            None => {
                self.items.extend(self.beaver.const_check(span, quote!(check_defaults(#block))));
                Part::Piece(quote!(Include(#block)))
            }
        });
    }
}
