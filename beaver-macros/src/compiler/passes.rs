//! Checks the statements that add a pass or a schedule, and records where each can run.

use super::parts::Part;
use super::state::Block;
use crate::definition::{Definition, declared};
use crate::errors::error;
use crate::fingerprint::fingerprint;
use crate::syntax::{Field, checked_fields, dialect_name, first_span};
use crate::version;
use beaver_plan::__internal::{
    Action, Draft, Form, Given, Node, Site, Validator, ValueKind, catalogue, new_step,
    option_spellings, refusing_scopes, steps_json,
};
use beaver_plan::{OptionValue, Version};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::cell::RefCell;
use std::collections::BTreeMap;
use syn::{Attribute, Expr, LitStr, Path};

/// The bits of the scopes that refuse `node`, or a pipeline in its options.
fn refusals(node: &Node) -> u128 {
    thread_local! {
        static KNOWN: RefCell<BTreeMap<&'static str, u128>> = RefCell::default();
    }
    if node.separate_steps().is_some() {
        return u128::MAX;
    }
    let Action::Pass(name) = node.action else { return 0 };
    let own = KNOWN.with_borrow_mut(|known| {
        *known.entry(name).or_insert_with(|| catalogue().get(name).map_or(0, refusing_scopes))
    });
    // The inliner runs its pipelines on whichever callables it meets, whatever its own scope.
    if name == "inline" {
        return own;
    }
    let inside = node.options.pipelines.values().flatten();
    inside.map(refusals).fold(own, |all, more| all | more)
}

impl Block<'_> {
    pub(super) fn version(&mut self, attributes: &mut Vec<Attribute>, owner: &LitStr) -> Version {
        version::take(attributes, owner, self.errors).0
    }

    /// A step that the macro knows whole, apart from options that are computed.
    pub(super) fn literal(
        &mut self,
        draft: Draft,
        name: &dyn ToTokens,
        fields: &[Field],
        at: &TokenStream,
    ) {
        let fields = checked_fields(fields, "", None, self.errors);
        let is_extern = matches!(draft, Draft::Extern { .. });
        // An extern pass's names are unknown here, so only a quoted key is taken as it stands.
        let key = |field: &Field| match field.key_token {
            proc_macro2::TokenTree::Ident(_) if is_extern => field.key.replace('_', "-"),
            _ => field.key.clone(),
        };
        let given = fields.iter().filter_map(|field| {
            let value = match field.value.is_computed() {
                true => Given::Computed,
                false => Given::Value(self.errors.keep(field.value.option_value())?),
            };
            Some((key(field), value))
        });
        let step = new_step(draft, given.collect(), None);
        let mut validator = Validator::for_macro(&self.scopes);
        let nodes = validator.step(step, self.scope());
        for problem in validator.problems {
            let find = |wanted: &String| fields.iter().rfind(|field| key(field) == *wanted);
            let tokens = match &problem.site {
                Site::Key(key) => find(key).map(|field| field.key_token.to_token_stream()),
                Site::Value(key) => find(key).map(|field| field.value.to_token_stream()),
                Site::Name => None,
            };
            self.errors.problem(tokens.unwrap_or_else(|| name.to_token_stream()), problem);
        }
        let declaration = steps_json(&nodes, Form::Declaration);
        let has_schedule = nodes.iter().any(|node| matches!(node.action, Action::Schedule(_)));
        let stored = if has_schedule { steps_json(&nodes, Form::Block) } else { String::new() };
        self.parts.push(Part::Piece(
            quote!(Literal { declaration: #declaration, stored: #stored, at: #at }),
        ));
        for field in fields.iter().filter(|field| field.value.is_computed()) {
            let key = key(field);
            let kind = validator.computed.get(&key).copied().unwrap_or(ValueKind::Anything);
            let value = self.computed(&field.value, &(kind as u8));
            self.parts.push(Part::Computed(quote!(option(#key, #value))));
        }
        self.add_demands(&nodes);
        self.known.plan.steps.extend(nodes);
    }

    fn add_demands(&mut self, nodes: &[Node]) {
        if self.scopes.is_empty() {
            for node in nodes {
                if let (step, scopes @ 1..) = (node.label(), refusals(node)) {
                    self.demands.push(quote!(NotIn { step: #step, scopes: #scopes }));
                }
            }
        }
        let runs_alone = |node: &&Node| match node.action {
            Action::Pass(name) => {
                catalogue().get(name).is_some_and(|entry| entry.is_named_pipeline())
            }
            ref other => matches!(other, Action::Schedule(_)),
        };
        let labels = Node::all(nodes).into_iter().filter(runs_alone).map(Node::label);
        self.demands.extend(labels.map(|step| quote!(NotInsidePass(#step))));
    }

    fn add_callback(
        &mut self,
        callback: &TokenStream,
        options: &[TokenStream],
        at: &TokenStream,
        span: Span,
    ) {
        let private = self.private();
        self.reach(callback, span);
        self.parts.push(Part::Piece(
            quote!(Callback { callback: #callback, options: &[#(#private::#options),*], at: #at }),
        ));
        if self.scopes.is_empty() {
            self.demands.push(quote!(Callback(#callback)));
        }
    }

    /// A pass in another item, about which only constant evaluation can tell.
    pub(super) fn rust_pass(&mut self, path: &Path, fields: &[Field], at: &TokenStream) {
        let callback = declared(self.beaver, path);
        let mut fields = fields.to_vec();
        for field in &mut fields {
            field.key = field.key.replace('_', "-");
        }
        let mut keys = Vec::new();
        let mut options = BTreeMap::new();
        let mut computed = Vec::new();
        for Field { key, key_token, value } in checked_fields(&fields, "", None, self.errors) {
            keys.push(key);
            self.items.extend(
                self.beaver
                    .const_check(key_token.span(), quote!(check_option_key(#callback, #key))),
            );
            if value.is_computed() {
                let private = self.private();
                let value = self.computed(value, &quote!(#private::option_kind(#callback, #key)));
                computed.push(Part::Computed(quote!(option(#key, #value))));
                continue;
            }
            let Some(given) = self.errors.keep(value.option_value()) else { continue };
            let literal = self.literal_type(&given);
            self.items.extend(self.beaver.const_check(
                first_span(value),
                quote!(check_option_value(#callback, #key, #literal)),
            ));
            let [json, with_floats] = option_spellings(&given);
            options.insert(key, quote!(GivenOption { key: #key, value: #literal, json: #json, json_with_floats: #with_floats }));
        }
        let scope = self.scope();
        let span =
            path.segments.last().map_or_else(Span::call_site, |segment| segment.ident.span());
        let check =
            self.beaver.const_check(span, quote!(check_step(#callback, #scope, &[#(#keys),*])));
        self.items.extend(check);
        self.add_callback(&callback, &options.into_values().collect::<Vec<_>>(), at, span);
        self.parts.append(&mut computed);
    }

    fn literal_type(&self, value: &OptionValue) -> TokenStream {
        let private = self.beaver.private(Span::call_site());
        let variant = match value {
            OptionValue::Bool(_) => quote!(Bool),
            OptionValue::Integer(value) => quote!(Integer(#value)),
            OptionValue::Float(value) => {
                // A number too large for an `f64` is infinite by now, and that has no literal.
                let bits = value.to_bits();
                quote!(Float(::core::primitive::f64::from_bits(#bits)))
            }
            OptionValue::List(items) => {
                let items = items.iter().map(|item| self.literal_type(item));
                quote!(List(&[#(#items),*]))
            }
            text => {
                let text = text.texts().concat();
                quote!(Text(#text))
            }
        };
        quote!(#private::Literal::#variant)
    }

    pub(super) fn inline_pass(
        &mut self,
        name: &LitStr,
        version: Version,
        fields: &[Field],
        mut code: &Expr,
        at: &TokenStream,
    ) -> Option<()> {
        while let Expr::Group(fragment) = code {
            code = &fragment.expr;
        }
        if let Err(problem) = Validator::check_definition(&name.value(), &version) {
            self.errors.problem(name, problem);
        } else if self.inline_passes.contains(&name.value()) {
            self.errors.add(
                name,
                "this compiler already has an inline pass with this name",
                "rename one, or declare it once with `#[pass]`",
            );
        }
        let constant = format_ident!("__INLINE_PASS_{}", self.inline_passes.len());
        self.inline_passes.push(name.value());
        let mut creates = Vec::new();
        for field in checked_fields(fields, "an inline pass", Some(&["creates"]), self.errors) {
            creates = self.errors.keep(
                field.value.list().and_then(|names| names.iter().map(dialect_name).collect()),
            )?;
        }
        let help = "write `|cx| { ..; Ok(()) }`; a function needs `#[pass]` and is named as `pass function;`";
        match code {
            Expr::Closure(closure) if closure.inputs.len() == 1 => {}
            _ => self.errors.keep(Err(error(
                code,
                "an inline pass is a closure with one parameter",
                help,
            )))?,
        }
        let mut definition = Definition::new("Pass", name.value(), version, name.span());
        let (root, private) =
            (self.beaver.root(Span::call_site()), self.beaver.private(Span::call_site()));
        self.scope().clone_into(&mut definition.anchor);
        definition.fingerprint = fingerprint(
            code.to_token_stream(),
            &[&[definition.anchor.clone()], &creates[..]].concat(),
        );
        definition.creates.clone_from(&creates);
        definition.payload = quote! {
            #private::PassCode { creates: &[#(#creates),*], is_lowering: false, make: |_| ::core::result::Result::Ok(#private::rust_pass(#code)) }
        };
        let callback = definition.expression(self.beaver);
        let registration = self.beaver.register(quote!(#constant));
        self.items.extend(quote! {
            const #constant: #root::Callback = #callback;
            #registration
        });
        self.add_callback(&constant.to_token_stream(), &[], at, name.span());
        Some(())
    }
}
