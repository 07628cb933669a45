//! What the macro has gathered about one block, which each kind of statement adds to.

use super::conditions::Conditions;
use super::parameters::Parameter;
use super::parts::Part;
use crate::definition::declared;
use crate::errors::Errors;
use crate::paths::Beaver;
use crate::syntax::{Value, ValueForm, first_span};
use beaver_plan::__internal::{PlanParts, ROOT};
use beaver_plan::OptionValue;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Ident, Path};

pub(super) struct Block<'a> {
    pub(super) name: &'a Ident,
    pub(super) parameters: &'a [Parameter],
    pub(super) beaver: &'a Beaver,
    pub(super) errors: &'a mut Errors,
    pub(super) conditions: &'a mut Conditions,
    /// Items that stand beside the block: inline passes, constant checks and tracked files.
    pub(super) items: TokenStream,
    pub(super) file_digests: Vec<String>,
    /// The statements so far of the innermost scope or branch.
    pub(super) parts: Vec<Part>,
    /// Variants of `Demand`, from every branch.
    pub(super) demands: Vec<TokenStream>,
    /// Each included block, with the place of its name.
    pub(super) included: Vec<(Span, TokenStream)>,
    pub(super) declares_dialects: bool,
    pub(super) known: Known,
    /// Whether `known` is the whole plan.
    pub(super) is_literal: bool,
    /// The ops of the `nested` scopes around the statement at hand.
    pub(super) scopes: Vec<String>,
    /// Whether a `separately` is around it.
    pub(super) is_separate: bool,
    /// The names that parameters and `if let` have brought into scope.
    pub(super) variables: Vec<Ident>,
    pub(super) inline_passes: Vec<String>,
}

/// What the macro can see of the plan, on the way through the branches that it is in.
#[derive(Clone, Default)]
pub(super) struct Known {
    /// Its steps are those of the innermost scope.
    pub(super) plan: PlanParts,
    pub(super) settings: Vec<String>,
}

impl<'a> Block<'a> {
    pub(super) fn new(
        name: &'a Ident,
        parameters: &'a [Parameter],
        beaver: &'a Beaver,
        errors: &'a mut Errors,
        conditions: &'a mut Conditions,
    ) -> Self {
        Self {
            name,
            parameters,
            beaver,
            errors,
            conditions,
            items: TokenStream::new(),
            file_digests: Vec::new(),
            parts: Vec::new(),
            demands: Vec::new(),
            included: Vec::new(),
            declares_dialects: false,
            known: Known::default(),
            is_literal: true,
            scopes: Vec::new(),
            is_separate: false,
            variables: parameters.iter().map(|parameter| parameter.name.clone()).collect(),
            inline_passes: Vec::new(),
        }
    }

    pub(super) fn scope(&self) -> &str {
        self.scopes.last().map_or(ROOT, String::as_str)
    }

    pub(super) fn private(&self) -> TokenStream {
        self.beaver.private(Span::call_site())
    }

    /// An expression for this block's own constant data.
    pub(super) fn own_block(&self) -> TokenStream {
        let name = self.name;
        let private = self.private();
        quote!(<#name as #private::IsBlock>::BLOCK)
    }

    /// Notes that the plan may run `callback`, which is named at `span`.
    pub(super) fn reach(&mut self, callback: &TokenStream, span: Span) {
        let block = self.own_block();
        self.is_literal = false;
        self.demands.push(quote!(Reaches(#callback)));
        self.items.extend(self.beaver.const_check(span, quote!(check_creates(#block, #callback))));
    }

    pub(super) fn uses(&mut self, path: &Path) {
        let callback = declared(self.beaver, path);
        self.reach(&callback, first_span(path));
        self.parts.push(Part::Entry(quote!(Use(#callback))));
    }

    /// An expression of type `Option<OptionValue>`, for which rustc checks that `value` is of the
    /// kind with the number `kind`.
    pub(super) fn computed(&self, value: &Value, kind: &dyn ToTokens) -> TokenStream {
        let span = first_span(value);
        let private = self.beaver.private(span);
        let expression = match &value.kind {
            // Element by element, so that they need not all be of one Rust type.
            ValueForm::List(items) => {
                let items = items.iter().map(|item| self.computed(item, kind));
                return quote_spanned!(span=> #private::computed_list([#(#items),*]));
            }
            ValueForm::Literal(OptionValue::Integer(number)) => match i64::try_from(*number) {
                Ok(number) => quote_spanned!(span=> #number),
                Err(_) => quote_spanned!(span=> #number as u64),
            },
            _ => value.to_token_stream(),
        };
        let grouped = proc_macro2::Group::new(proc_macro2::Delimiter::Parenthesis, expression);
        quote_spanned!(span=> #private::computed::<{ #kind }, _>(&#grouped))
    }
}
