//! Emits a rule set's module, and the pass that holds its rules.
//!
//! The rules are written outside the module, where the paths in them mean what they say. The pass's version has the
//! digest of their tokens, so only the Rust that they call needs a `#[version]`.

use super::tree::{Rule, Set, Term, is_variable, literal_in, ungrouped, variable_in};
use super::writer::{Writer, attempt};
use super::{hiding, left, right, shape};
use crate::definition::Definition;
use crate::errors::Errors;
use crate::fingerprint::fingerprint_of_tokens;
use crate::paths::Beaver;
use crate::sources::Sources;
use crate::version;
use beaver_plan::__internal::Validator;
use beaver_plan::Version;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprCall, LitStr};

/// Whether what `value` means depends on code that the digest does not cover. A case of an enum does not.
fn is_code(value: &Expr) -> bool {
    match ungrouped(value) {
        Expr::Path(path) if variable_in(value).is_none() && !path.path.is_ident("None") => {
            let owner = path.path.segments.iter().nth_back(1);
            owner.is_none_or(|owner| is_variable(&owner.ident))
        }
        Expr::Path(_) => false,
        Expr::Binary(flags) if matches!(flags.op, syn::BinOp::BitOr(_)) => {
            [&flags.left, &flags.right]
                .iter()
                .any(|side| is_code(side) || variable_in(side).is_some())
        }
        other => literal_in(other).is_none(),
    }
}

/// The paths of the free functions that an expression calls.
struct Called(Vec<Expr>);

impl VisitMut for Called {
    fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
        if let Expr::Path(function) = ungrouped(&call.func)
            && function.path.segments.iter().rev().take(2).all(|part| is_variable(&part.ident))
            && function
                .path
                .segments
                .last()
                .is_some_and(|last| last.ident != "from" && last.ident != "try_from")
        {
            self.0.push(Expr::Path(function.clone()));
        }
        visit_mut::visit_expr_call_mut(self, call);
    }
}

/// The version of the set's pass, its fingerprint, and the items that `version::take` gives.
fn identify(set: &mut Set, errors: &mut Errors) -> (Version, String, TokenStream) {
    let imports = &set.imports;
    let rules = set.rules.iter().map(|rule| &rule.tokens);
    let tokens = quote!(#(#imports)* #(#rules;)*);
    let digest = fingerprint_of_tokens(tokens.clone(), &[]);
    let digest = &digest[..32];

    let mut called = Called(Vec::new());
    for value in set.rules.iter().flat_map(Rule::expressions) {
        called.visit_expr_mut(&mut value.clone());
    }
    let mut sources = Sources::around(&set.name);
    let functions = Vec::from_iter(called.0.iter().map(|function| sources.fingerprint(function)));
    let fingerprint = fingerprint_of_tokens(tokens, &functions);

    if version::is_given(&set.attributes) {
        let (version, spent) = version::take(&mut set.attributes, &set.name, errors);
        let version = match version {
            Version::Integer(number) => format!("{number}+{digest}"),
            text => format!("'{text}'+{digest}"),
        };
        return (version.into(), fingerprint, spent);
    }
    let code = set.rules.iter().find_map(|rule| {
        let expression = rule.expressions().into_iter().find(|value| is_code(value));
        expression.or(rule.guard.as_ref())
    });
    if let Some(code) = code {
        let help = "add `#[version(1)]` to the module, and raise it whenever code that the rules call changes";
        errors.add(code, "this is Rust, and the rule set has no version", help);
    }
    (digest.into(), fingerprint, TokenStream::new())
}

/// Removes `#[name = ".."]` from the set's attributes, and returns the name of its pass.
fn take_name(set: &mut Set, version: &Version, errors: &mut Errors) -> String {
    let mut name = LitStr::new(&set.name.unraw().to_string().replace('_', "-"), set.name.span());
    for attribute in set.attributes.extract_if(.., |attribute| attribute.path().is_ident("name")) {
        let given = attribute.meta.require_name_value();
        let given = given.and_then(|pair| syn::parse2(pair.value.to_token_stream()));
        name = errors.keep(given).unwrap_or(name);
    }
    if let Err(problem) = Validator::check_definition(&name.value(), version) {
        errors.problem(&name, problem);
    }
    name.value()
}

/// An expression of the runtime's type `Rule`.
fn rule(writer: &mut Writer<'_>, set: &str, rule: &Rule) -> TokenStream {
    let support = writer.support(Span::call_site());
    let name = format!("{set}::{}", rule.name.unraw());
    let attempt = attempt(Span::call_site());
    let root = writer.variable(Span::call_site());
    let right = right::expand(writer, &rule.right);
    let done = quote!(::core::result::Result::Ok(()));
    let matched = quote! {
        if #attempt.rewrite(&|| { #right #done })? {
            return #done;
        }
    };
    let code = left::expand(writer, rule, &root, matched);
    let left = shape::op(writer, &rule.root);
    let samples = shape::samples(writer, rule);
    let dialect = writer.of_view(&rule.root, "DIALECT");
    quote! {
        #support::Rule {
            name: #name,
            dialect: #dialect,
            left: #left,
            samples: #samples,
            run: |#attempt, #root| { #code #done },
        }
    }
}

/// The dialects whose ops the right sides make.
fn creates(writer: &mut Writer<'_>, rules: &[Rule]) -> Vec<TokenStream> {
    let mut dialects = std::collections::BTreeMap::new();
    for term in rules.iter().flat_map(Rule::terms) {
        match term {
            Term::Op(call) => {
                let mut module = call.path.clone();
                module.segments.pop();
                dialects
                    .insert(module.to_token_stream().to_string(), writer.of_view(call, "DIALECT"));
            }
            Term::Constant(..) => _ = dialects.insert(String::new(), quote!("arith")),
            _ => {}
        }
    }
    dialects.into_values().collect()
}

pub(super) fn expand(mut set: Set, beaver: &Beaver, errors: &mut Errors) -> TokenStream {
    let (version, fingerprint, spent_versions) = identify(&mut set, errors);
    let text = take_name(&mut set, &version, errors);
    let Set { attributes, visibility, name, imports, rules } = &set;
    let mut writer = Writer::new(beaver);
    let support = writer.support(Span::call_site());
    let root = beaver.root(Span::call_site());
    let private = beaver.private(Span::call_site());
    let code = Vec::from_iter(rules.iter().map(|each| rule(&mut writer, &text, each)));
    // rustc takes longer over one large constant than over as much code in many.
    let constants = Vec::from_iter((0..rules.len()).map(|number| format_ident!("__RULE{number}")));
    let creates = creates(&mut writer, rules);
    let checks = hiding::checks(&mut writer, rules);
    let aliases = writer.aliases();

    let list = quote!(<#name::__Set as #support::OfRules>::RULES);
    let mut pass = Definition::new("Pass", text.clone(), version, name.span());
    pass.fingerprint = fingerprint;
    pass.payload = quote! {
        #private::PassCode {
            creates: &[#(#creates),*],
            is_lowering: false,
            make: |_| ::core::result::Result::Ok(#support::pass_of(#list)),
        }
    };
    let pass = pass.expression(beaver);
    let registration = beaver.register(quote!(#name::RULE_SET));
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let has_docs = attributes.iter().any(|attribute| attribute.path().is_ident("doc"));
    let about = if has_docs { Vec::new() } else { vec![format!("The rule set `{text}`.")] };
    quote! {
        #spent_versions

        #(#[doc = #about])*
        #(#attributes)*
        #[allow(dead_code, unreachable_pub)]
        #visibility mod #name {
            #[doc(hidden)]
            pub struct __Set;
            #[doc(hidden)]
            pub const RULE_SET: #root::Callback = <__Set as #support::OfRules>::PASS;

            /// These rules, for a plan, a pass or a test.
            pub const fn rules() -> #root::Rules {
                #support::rules_of::<__Set>()
            }
        }

        #(#conditions)*
        #[allow(unused_variables, unused_parens, unused_braces, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = {
            #(#imports)*
            #[allow(unused_imports)]
            use #support::{AnyPair as _, AnyParameter as _, AnyProbe as _};
            #aliases
            #(const #constants: #support::Rule = #code;)*
            impl #support::OfRules for #name::__Set {
                const RULES: &'static [#support::Rule] = &[#(#constants),*];
                const PASS: #root::Callback = #pass;
            }
            #checks
            #registration
        };
    }
}
