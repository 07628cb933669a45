//! Wraps each of the user's callbacks in a function of the one type that the runtime calls it by.
//!
//! The wrapper names the callback's own type, so that rustc reports a wrong one on the user's tokens.

use super::builders::Writer;
use super::members::Member;
use super::names::{camel, in_rust, plain};
use super::traits::Traits;
use crate::fingerprint::fingerprint_of_tokens;
use crate::sources::Sources;
use crate::syntax::first_span;
use beaver_plan::__internal::dialect::{
    Count, Element, ItemForm, Op, Trait, Typed, flattened, item_syntax, op_syntax, trait_name,
};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, Ident};

/// An op, a type or an attribute, whose callbacks are being wrapped.
struct Owner<'d> {
    position: usize,
    /// The path of its view.
    view: TokenStream,
    form: Option<ItemForm>,
    op: Option<&'d Op>,
    /// Its attributes or parameters.
    fields: Vec<&'d Member>,
}

struct Hooks<'w, 'd> {
    writer: &'w Writer<'d>,
    sources: Sources,
    wrapped: Vec<TokenStream>,
    prints: Vec<String>,
}

fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

impl Hooks<'_, '_> {
    fn callback(
        &self,
        Owner { view, form, .. }: &Owner<'_>,
        role: Trait,
        code: &Expr,
    ) -> TokenStream {
        let Writer { ir, support, root, .. } = self.writer;
        let [function, handle, tool] = ["function", "handle", "tool"].map(local);
        let result = quote!(::core::result::Result);
        let option = quote!(::core::option::Option);
        let string = quote!(::std::string::String);
        let typed =
            |kind: TokenStream| quote_spanned!(first_span(code)=> let #function: #kind = #code;);
        // A type travels as an attribute.
        let own = match form {
            Some(ItemForm::Type) => quote!(#handle.as_type().and_then(#view::of)),
            _ => quote!(#view::of(#handle)),
        };
        let (variant, typed, wrapper) = match (role, form) {
            (Trait::Folds, _) => (
                "Fold",
                typed(quote!(for<'a> fn(#view<'a>) -> #option<#ir::Folded<'a>>)),
                (quote!(|#handle|), quote!(#function(#own?))),
            ),
            (Trait::Canonicalises, _) => (
                "Canonicalise",
                typed(quote!(for<'a> fn(&#ir::Builder<'a>, #view<'a>) -> #result<(), _>)),
                (
                    quote!(|#tool, #handle| -> #root::PassResult),
                    quote!(#support::outcome(#own.map(|#handle| #function(#tool, #handle)))),
                ),
            ),
            (Trait::Satisfies, _) => (
                "VerifyOp",
                typed(quote!(for<'a> fn(#ir::Op<'a>) -> #result<(), _>)),
                (quote!(|#handle|), quote!(#support::outcome(#option::Some(#function(#handle))))),
            ),
            (Trait::Computes, _) => (
                "Infer",
                typed(
                    quote!(for<'a> fn(&#ir::Builder<'a>, #view<'a>) -> #result<::std::vec::Vec<#ir::Type<'a>>, _>),
                ),
                (
                    quote!(|#tool, #handle|),
                    quote!(#support::outcome(#own.map(|#handle| #function(#tool, #handle)))),
                ),
            ),
            (Trait::NamesValues, _) => (
                "Names",
                typed(quote!(for<'a> fn(#view<'a>) -> ::std::vec::Vec<(#ir::Value<'a>, #string)>)),
                (quote!(|#handle|), quote!(#own.map(#function).unwrap_or_default())),
            ),
            (Trait::Aliases, _) => (
                "Alias",
                typed(quote!(for<'a> fn(#view<'a>) -> #option<#string>)),
                (quote!(|#handle|), quote!(#function(#own?))),
            ),
            (Trait::Parses, None) => (
                "ParseOp",
                typed(quote!(for<'a> fn(&#root::text::OpParser<'a>) -> #result<(), _>)),
                (quote!(|#tool|), quote!(#support::outcome(#option::Some(#function(#tool))))),
            ),
            (Trait::Parses, _) => (
                "ParseItem",
                typed(quote!(for<'a> fn(&#root::text::Parser<'a>) -> #result<#view<'a>, _>)),
                (quote!(|#tool|), quote!(#support::parsed_item(#tool, #function(#tool)))),
            ),
            (Trait::Prints, _) => {
                let (variant, printer) = if form.is_none() {
                    ("PrintOp", quote!(OpPrinter))
                } else {
                    ("PrintItem", quote!(Printer))
                };
                (
                    variant,
                    typed(quote!(for<'a> fn(&#root::text::#printer<'a>, #view<'a>))),
                    (
                        quote!(|#tool, #handle|),
                        quote!(if let #option::Some(#handle) = #own { #function(#tool, #handle) }),
                    ),
                )
            }
            _ => (
                if form.is_none() { "VerifyOp" } else { "VerifyItem" },
                typed(quote!(for<'a> fn(#view<'a>) -> #result<(), _>)),
                (quote!(|#handle|), quote!(#support::outcome(#own.map(#function)))),
            ),
        };
        let variant = format_ident!("{variant}");
        let (head, body) = wrapper;
        quote!(#support::Hook::#variant(#head { #typed #body }))
    }

    /// The variant of the runtime's `Part` that carries an argument of a directive, and how many it has. `is_parsed`
    /// asks for the one that a parser has, and not a printer.
    fn carrier(op: Option<&Op>, argument: &Element, is_parsed: bool) -> (Ident, Count) {
        let Some(op) = op else { return (format_ident!("Field"), Count::One) };
        let operands = if is_parsed { "Operands" } else { "Values" };
        let (variant, count) = match *argument {
            Element::Operand(group) => (operands, op.operands[group].count),
            Element::Operands => (operands, Count::Variadic),
            Element::Types(Typed::Operand(group)) => ("Types", op.operands[group].count),
            Element::Types(Typed::Result(group)) => ("Types", op.results[group].count),
            Element::Successor(group) => {
                (if is_parsed { "Successors" } else { "Blocks" }, op.successors[group].count)
            }
            Element::Region(region) => (
                if is_parsed { "ParsedRegions" } else { "Regions" },
                if op.regions[region].is_variadic { Count::Variadic } else { Count::One },
            ),
            _ => ("Types", Count::Variadic),
        };
        (format_ident!("{variant}"), count)
    }

    /// The getter of an attribute or a parameter, which has its Rust type. The lengths of a list of lists have none.
    fn getter(&self, owner: &Owner<'_>, field: usize) -> TokenStream {
        let view = &owner.view;
        match owner.fields.get(field).map(|member| in_rust(&member.name)) {
            Some(name) => quote!(#view::#name),
            None => quote!(|()| ::std::vec::Vec::<i32>::new()),
        }
    }

    /// The Rust value of the next of `parts`.
    fn taken(&self, owner: &Owner<'_>, argument: &Element, is_parsed: bool) -> TokenStream {
        let support = &self.writer.support;
        let parts = local("parts");
        if let Some(field) = argument.field() {
            let getter = self.getter(owner, field);
            return quote!(#parts.field(#getter));
        }
        let (variant, count) = Self::carrier(owner.op, argument, is_parsed);
        let all = quote!(match #parts.next() { #support::Part::#variant(all) => all, _ => ::core::unreachable!() });
        match count {
            Count::One => quote!(#support::only((#all).into_iter())),
            Count::Optional => quote!((#all).pop()),
            Count::Variadic => all,
        }
    }

    /// The `Part` for a value that a directive has parsed.
    fn given(&self, owner: &Owner<'_>, argument: &Element, value: &Ident) -> TokenStream {
        let support = &self.writer.support;
        if let Some(field) = argument.field() {
            let getter = self.getter(owner, field);
            return quote!(#support::Part::given(#getter, #value));
        }
        match Self::carrier(owner.op, argument, true) {
            (variant, Count::One) => quote!(#support::Part::#variant(::std::vec![#value])),
            (variant, Count::Optional) => {
                quote!(#support::Part::#variant(::core::option::Option::into_iter(#value).collect()))
            }
            (variant, Count::Variadic) => quote!(#support::Part::#variant(#value)),
        }
    }

    fn directive(
        &self,
        owner: &Owner<'_>,
        position: usize,
        arguments: &[Element],
        [parse, print]: [&Expr; 2],
    ) -> TokenStream {
        let support = &self.writer.support;
        let [tool, parts] = ["tool", "parts"].map(local);
        let [mut references, mut shown, mut given] = [const { Vec::new() }; 3];
        let mut values = Vec::new();
        for argument in arguments {
            if let Element::Reference(earlier) = argument {
                references.push(self.taken(owner, earlier, true));
                shown.push(self.taken(owner, earlier, false));
            } else {
                let value = format_ident!(
                    "value{}",
                    values.len(),
                    span = first_span(parse).resolved_at(Span::mixed_site())
                );
                shown.push(self.taken(owner, argument, false));
                given.push(self.given(owner, argument, &value));
                values.push(value);
            }
        }
        let parsed = quote_spanned!(first_span(parse)=> #[allow(unused_parens)] let (#(#values),*) = (#parse)(#tool, #(#references),*)?;);
        let printed = quote_spanned!(first_span(print)=> (#print)(#tool, #(#shown),*));
        let variant = if owner.op.is_some() { quote!(OpDirective) } else { quote!(ItemDirective) };
        quote!(#support::Hook::#variant(
            #position,
            |#tool, #[allow(unused_variables)] #parts| { #parsed ::core::result::Result::Ok(::std::vec![#(#given),*]) },
            |#tool, #[allow(unused_variables)] #parts| #printed,
        ))
    }

    fn add(
        &mut self,
        owner: &Owner<'_>,
        name: &Ident,
        traits: &Traits,
        format: impl FnOnce() -> Option<Vec<Element>>,
    ) {
        let at = owner.position;
        for (role, code) in &traits.callbacks {
            let hook = self.callback(owner, *role, code);
            self.wrapped.push(quote!((#at, #hook)));
            self.prints.push(format!(
                "{name} {} {}",
                trait_name(*role),
                self.sources.fingerprint(code)
            ));
        }
        let directives = &self.writer.checked.declared.directives;
        if directives.is_empty() {
            return;
        }
        for element in flattened(&format().unwrap_or_default()) {
            let Element::Custom { name, position, arguments } = element else { continue };
            let directive = directives.iter().find(|directive| plain(&directive.name) == *name);
            let code = |role| directive?.marks.get(role)?.value.as_ref();
            if let (Some(parse), Some(print)) = (code("parse"), code("print")) {
                let hook = self.directive(owner, *position, arguments, [parse, print]);
                self.wrapped.push(quote!((#at, #hook)));
                self.prints.extend(
                    [parse, print].map(|code| format!("{name} {}", self.sources.fingerprint(code))),
                );
            }
        }
    }
}

/// Each callback with the position of its owner, and the fingerprint of them all.
pub(super) fn hooks(writer: &Writer<'_>) -> (Vec<TokenStream>, String) {
    let checked = writer.checked;
    let declared = &checked.declared;
    let module = &declared.name;
    let mut hooks =
        Hooks { writer, sources: Sources::around(module), wrapped: Vec::new(), prints: Vec::new() };
    for (position, (own, item)) in declared.items.iter().zip(&checked.definition.items).enumerate()
    {
        let view = camel(&own.name, if item.form == ItemForm::Type { "Type" } else { "Attr" });
        let owner = Owner {
            position,
            view: quote!(#module::#view),
            form: Some(item.form),
            op: None,
            fields: own.members.iter().collect(),
        };
        hooks.add(&owner, &view, &checked.item_traits[position], || item_syntax(item).ok());
    }
    for (position, (own, op)) in declared.ops.iter().zip(&checked.definition.ops).enumerate() {
        let view = camel(&own.name, "Op");
        let fields = own.arguments.iter().filter(|argument| argument.is_attribute()).collect();
        let owner =
            Owner { position, view: quote!(#module::#view), form: None, op: Some(op), fields };
        hooks.add(&owner, &view, &checked.op_traits[position], || op_syntax(op).ok());
    }
    let support = &writer.support;
    for (position, named) in declared.constraints.iter().enumerate() {
        if let Some(code) = &named.predicate {
            hooks.wrapped.push(
                quote_spanned!(first_span(code)=> (#position, #support::Hook::Predicate(#code))),
            );
            hooks.prints.push(format!("{} {}", named.name, hooks.sources.fingerprint(code)));
        }
    }
    let fingerprint = if hooks.prints.is_empty() {
        String::new()
    } else {
        fingerprint_of_tokens(TokenStream::new(), &hooks.prints)
    };
    (hooks.wrapped, fingerprint)
}
