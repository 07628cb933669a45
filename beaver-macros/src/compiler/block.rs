//! Checks a block's statements with the plan validator, and turns them into a constant `Block`.

use super::files::on;
use super::parse::{Statement, StatementForm};
use super::state::Block;
use super::{files, settings, transform};
use crate::definition::{Definition, declared};
use crate::errors::{Errors, error};
use crate::fingerprint::fingerprint;
use crate::paths::Beaver;
use crate::syntax::{Field, Value, checked_fields, dialect_name, first_span};
use crate::version;
use beaver_plan::__internal::{
    Action, Draft, Form, Given, Node, Options, PlanParts, Site, UNKNOWN_SCOPE, Validator,
    canonical, new_step, option_spellings, settings_json, steps_json,
};
use beaver_plan::{Choice, Choices, Dialect, OptionValue, Version};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::collections::BTreeMap;
use syn::ext::IdentExt;
use syn::{Attribute, Expr, Ident, LitStr, Path};

/// Steps as generated code has them, and as far as the macro knows them.
#[derive(Default)]
struct Steps {
    pieces: Vec<TokenStream>,
    nodes: Vec<Node>,
}

/// The items that give the compiler `name` its block and its `IDENTITY`.
pub(super) fn expand(
    name: &Ident,
    statements: Vec<Statement>,
    beaver: &Beaver,
    errors: &mut Errors,
) -> TokenStream {
    let mut block = Block {
        name,
        beaver,
        errors,
        items: TokenStream::new(),
        entries: Vec::new(),
        parts: PlanParts::default(),
        is_literal: true,
        scopes: Vec::new(),
        settings_seen: Vec::new(),
        inline_passes: Vec::new(),
    };
    let Steps { pieces, nodes } = block.statements(statements);
    let Block { mut items, entries, mut parts, is_literal, .. } = block;
    let (root, private) = (beaver.root(Span::call_site()), beaver.private(Span::call_site()));
    let settings = settings_json(&parts.settings);
    let settings = settings.iter().map(|(key, value)| quote!((#key, #value)));
    let identity = if is_literal {
        parts.steps = nodes;
        let bytes = syn::LitByteStr::new(parts.identity().as_bytes(), Span::call_site());
        quote!(#private::identity_from_bytes(*#bytes))
    } else {
        items.extend(beaver.const_check(
            name.span(),
            quote!(check_conflicts(<#name as #private::IsBlock>::BLOCK)),
        ));
        quote!(<Self as #private::IsBlock>::BLOCK.identity())
    };
    let text = name.unraw().to_string();
    quote! {
        #items
        impl #private::IsBlock for #name {
            const BLOCK: &'static #private::Block = &#private::Block {
                name: #text,
                file: ::core::file!(),
                steps: &[#(#private::Piece::#pieces),*],
                entries: &[#(#private::Entry::#entries),*],
                settings: &[#(#settings),*],
            };
        }
        impl #name {
            /// The plan's identity, computed at compile time.
            #[allow(dead_code, long_running_const_eval)]
            pub const IDENTITY: #root::Identity = #identity;
        }
    }
}

fn position(span: Span) -> TokenStream {
    let (line, column) = (span.start().line as u32, span.start().column as u32 + 1);
    quote!((#line, #column))
}

impl Block<'_> {
    fn statements(&mut self, statements: Vec<Statement>) -> Steps {
        let mut steps = Steps::default();
        for Statement { mut attributes, keyword, kind } in statements {
            let at = position(keyword.span());
            let is_step = !matches!(
                kind,
                StatementForm::Include(_) | StatementForm::Uses(_) | StatementForm::Declaration(_)
            );
            match kind {
                _ if !is_step && !self.scopes.is_empty() => {
                    self.errors.add(
                        &keyword,
                        format!("`{keyword}` cannot stand inside a scope"),
                        "move it out of `nested`, to the top level",
                    );
                }
                StatementForm::Pipeline(text, fields) => {
                    self.literal(Draft::Text(text.value()), &text, &fields, at, &mut steps)
                }
                StatementForm::ExternPass(text, fields) => {
                    let version = self.version(&mut attributes, &text);
                    self.literal(
                        Draft::Extern { text: text.value(), version },
                        &text,
                        &fields,
                        at,
                        &mut steps,
                    );
                }
                StatementForm::Transform(source, fields) => {
                    if let Some(schedule) = transform::schedule(self, &source, &fields) {
                        self.literal(
                            Draft::Schedule(Box::new(schedule)),
                            &keyword,
                            &[],
                            at,
                            &mut steps,
                        );
                    }
                }
                StatementForm::RustPass(path, fields) => {
                    steps.pieces.push(self.rust_pass(&path, &fields, at))
                }
                StatementForm::InlinePass(name, fields, code) => {
                    let version = self.version(&mut attributes, &name);
                    steps.pieces.extend(self.inline_pass(&name, version, &fields, &code, at));
                }
                StatementForm::Nested(op, body) => self.nested(&op, body, at, &mut steps),
                StatementForm::Include(path) if path.is_ident(self.name) => {
                    self.errors.add(path, "a compiler cannot include itself", "remove this")
                }
                StatementForm::Include(path) => {
                    let private = self.beaver.private(first_span(&path));
                    steps.pieces.push(quote!(Include(<#path as #private::IsBlock>::BLOCK)));
                    self.is_literal = false;
                }
                StatementForm::Uses(path) => self.uses(&path),
                StatementForm::Declaration(value) => self.declaration(&keyword, &value),
            }
            for attribute in attributes.iter().filter(|attribute| !attribute.path().is_ident("doc"))
            {
                let help = "only an inline or extern pass takes `#[version]`; for conditions, build the plan at run time";
                self.errors.add(attribute, "this attribute has no meaning here", help);
            }
        }
        steps
    }

    fn version(&mut self, attributes: &mut Vec<Attribute>, owner: &LitStr) -> Version {
        version::take(attributes, owner, self.errors).0
    }

    /// A step that the macro knows whole.
    fn literal(
        &mut self,
        draft: Draft,
        name: &dyn ToTokens,
        fields: &[Field],
        at: TokenStream,
        steps: &mut Steps,
    ) {
        let fields = checked_fields(fields, "", None, self.errors);
        let is_extern = matches!(draft, Draft::Extern { .. });
        // An extern pass's names are unknown here, so only a quoted key is taken as it stands.
        let key = |field: &Field| match field.key_token {
            proc_macro2::TokenTree::Ident(_) if is_extern => field.key.replace('_', "-"),
            _ => field.key.clone(),
        };
        let given = fields.iter().filter_map(|field| {
            Some((key(field), Given::Value(self.errors.keep(field.value.option_value())?)))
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
        steps.pieces.push(quote!(Literal { declaration: #declaration, stored: #stored, at: #at }));
        steps.nodes.extend(nodes);
    }

    fn nested(
        &mut self,
        op: &LitStr,
        body: Option<Vec<Statement>>,
        at: TokenStream,
        steps: &mut Steps,
    ) {
        let mut validator = Validator::for_macro(&self.scopes);
        let is_known = validator.open_scope(&op.value(), body.is_none());
        validator.problems.into_iter().for_each(|problem| self.errors.problem(op, problem));
        self.scopes.push(if is_known { op.value() } else { UNKNOWN_SCOPE.to_owned() });
        let Steps { pieces, nodes } = self.statements(body.unwrap_or_default());
        self.scopes.pop();
        let name = op.value();
        let private = self.beaver.private(Span::call_site());
        steps
            .pieces
            .push(quote!(Nested { op: #name, steps: &[#(#private::Piece::#pieces),*], at: #at }));
        steps.nodes.push(Node {
            action: Action::Nested { op: name, steps: nodes },
            options: Options::default(),
            origin: None,
        });
    }

    /// A pass in another item, about which only constant evaluation can tell.
    fn rust_pass(&mut self, path: &Path, fields: &[Field], at: TokenStream) -> TokenStream {
        self.is_literal = false;
        let callback = declared(self.beaver, path);
        let mut fields = fields.to_vec();
        fields.iter_mut().for_each(|field| field.key = field.key.replace('_', "-"));
        let (mut keys, mut options) = (Vec::new(), BTreeMap::new());
        for Field { key, key_token, value } in checked_fields(&fields, "", None, self.errors) {
            keys.push(key);
            self.items.extend(
                self.beaver
                    .const_check(key_token.span(), quote!(check_option_key(#callback, #key))),
            );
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
        let (private, options) = (self.beaver.private(Span::call_site()), options.into_values());
        quote!(Callback { callback: #callback, options: &[#(#private::#options),*], at: #at })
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

    fn inline_pass(
        &mut self,
        name: &LitStr,
        version: Version,
        fields: &[Field],
        code: &Expr,
        at: TokenStream,
    ) -> Option<TokenStream> {
        self.is_literal = false;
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
        definition.payload = quote! {
            #private::PassCode { creates: &[#(#creates),*], make: |_| ::core::result::Result::Ok(#private::rust_pass(#code)) }
        };
        let callback = definition.expression(self.beaver);
        let registration = self.beaver.register(quote!(#constant));
        self.items.extend(quote! {
            const #constant: #root::Callback = #callback;
            #registration
        });
        Some(quote!(Callback { callback: #constant, options: &[], at: #at }))
    }

    fn declaration(&mut self, keyword: &Ident, value: &Value) {
        let word = keyword.to_string();
        let outcome = match word.as_str() {
            "dialect" => self.dialect(value),
            "choices" => self.choices(value),
            _ if self.settings_seen.contains(&word) => {
                Err(error(keyword, format!("`{word}` is set twice"), "keep one of them"))
            }
            _ => {
                self.settings_seen.push(word);
                settings::apply(keyword, value, &mut self.parts.settings, self.errors);
                Ok(())
            }
        };
        self.errors.keep(outcome);
    }

    fn dialect(&mut self, value: &Value) -> syn::Result<()> {
        let source = files::read(value, &mut self.items)?;
        let dialect = Dialect::text(source.bytes).map_err(|error| on(value, error))?;
        self.parts.add_dialect(dialect.clone()).map_err(|problem| on(value, problem.into()))?;
        let (digest, text) = (dialect.digest(), &*dialect.text);
        let file = source.file.map_or_else(|| quote!(None), |file| quote!(Some(#file)));
        for name in dialect.names() {
            self.entries.push(quote!(Dialect { name: #name, digest: #digest, text: #text, file: ::core::option::Option::#file }));
        }
        Ok(())
    }

    fn choices(&mut self, value: &Value) -> syn::Result<()> {
        let choices = match &value.kind {
            crate::syntax::ValueForm::Map(fields) => {
                let choice = |Field { key, value, .. }: &Field| match value.option_value()? {
                    OptionValue::Bool(flag) => Ok((key.clone(), Choice::Bool(flag))),
                    OptionValue::Text(text) => Ok((key.clone(), Choice::Text(text))),
                    _ => value
                        .integer("an integer, a string, `true` or `false`")
                        .map(|number| (key.clone(), Choice::Integer(number))),
                };
                checked_fields(fields, "", None, self.errors)
                    .into_iter()
                    .map(choice)
                    .collect::<syn::Result<_>>()?
            }
            _ => Choices::from_json(files::read(value, &mut self.items)?.bytes)
                .map_err(|error| on(value, error))?,
        };
        self.parts.merge_choices(&choices).map_err(|problem| on(value, problem.into()))?;
        for (name, choice) in choices.iter() {
            let value = if let Choice::Text(text) = choice {
                canonical(&text.as_str().into())
            } else {
                choice.to_string()
            };
            self.entries.push(quote!(Choice { name: #name, value: #value }));
        }
        Ok(())
    }
}
