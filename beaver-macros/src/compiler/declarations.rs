//! Checks the statements that add no step: dialects and choices. It hands settings on to `settings`.

use super::files::{self, on};
use super::parts::Part;
use super::settings;
use super::state::Block;
use crate::errors::error;
use crate::syntax::{Field, Value, ValueForm, checked_fields};
use beaver_plan::__internal::dialect::irdl_mistake;
use beaver_plan::__internal::{ValueKind, canonical};
use beaver_plan::{Choice, Choices, Dialect, OptionValue};
use quote::quote;
use syn::Ident;

impl Block<'_> {
    pub(super) fn declaration(&mut self, keyword: &Ident, value: &Value) {
        let word = keyword.to_string();
        let outcome = match word.as_str() {
            "dialect" => self.dialect(value),
            "choices" => self.choices(value),
            _ if self.known.settings.contains(&word) => {
                Err(error(keyword, format!("`{word}` is set twice"), "keep one of them"))
            }
            _ => {
                self.known.settings.push(word);
                settings::apply(self, keyword, value);
                Ok(())
            }
        };
        self.errors.keep(outcome);
    }

    fn dialect(&mut self, value: &Value) -> syn::Result<()> {
        self.declares_dialects = true;
        if let ValueForm::Path(module) = &value.kind {
            let span = module
                .segments
                .last()
                .map_or_else(proc_macro2::Span::call_site, |last| last.ident.span());
            self.uses(&syn::parse_quote_spanned!(span=> #module::__DIALECT));
            return Ok(());
        }
        let source = files::read(self, value)?;
        let dialect = Dialect::text(source.bytes).map_err(|error| on(value, error))?;
        self.known
            .plan
            .add_dialect(dialect.clone())
            .map_err(|problem| on(value, problem.into()))?;
        if let Some(mistake) = irdl_mistake(&dialect.text) {
            return Err(on(value, mistake.into()));
        }
        let digest = dialect.digest();
        let text = &*dialect.text;
        let file = source.file.map_or_else(|| quote!(None), |file| quote!(Some(#file)));
        for name in dialect.names() {
            self.demands.push(quote!(Irdl(#name)));
            self.parts.push(Part::Entry(quote!(Dialect { name: #name, digest: #digest, text: #text, file: ::core::option::Option::#file })));
        }
        Ok(())
    }

    fn choices(&mut self, value: &Value) -> syn::Result<()> {
        let choices = match &value.kind {
            ValueForm::Map(fields) => {
                let choice = |Field { key, value, .. }: &Field| match value.option_value()? {
                    OptionValue::Bool(flag) => Ok((key.clone(), Choice::Bool(flag))),
                    OptionValue::Text(text) => Ok((key.clone(), Choice::Text(text))),
                    _ => value
                        .integer("an integer, a string, `true` or `false`")
                        .map(|number| (key.clone(), Choice::Integer(number))),
                };
                let (computed, literal): (Vec<_>, Vec<_>) =
                    checked_fields(fields, "", None, self.errors)
                        .into_iter()
                        .partition(|field| field.value.is_computed());
                for Field { key, value, .. } in computed {
                    let value = self.computed(value, &(ValueKind::Anything as u8));
                    self.parts.push(Part::Computed(quote!(choice(#key, #value)?)));
                }
                literal.into_iter().map(choice).collect::<syn::Result<_>>()?
            }
            _ => Choices::from_json(files::read(self, value)?.bytes)
                .map_err(|error| on(value, error))?,
        };
        self.known.plan.merge_choices(&choices).map_err(|problem| on(value, problem.into()))?;
        for (name, choice) in choices.iter() {
            let value = if let Choice::Text(text) = choice {
                canonical(&text.as_str().into())
            } else {
                choice.to_string()
            };
            self.parts.push(Part::Entry(quote!(Choice { name: #name, value: #value })));
        }
        Ok(())
    }
}
