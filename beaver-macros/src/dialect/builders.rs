//! Writes the functions that make a dialect's ops, types and attributes, and the Rust types that they take.

use super::check::{Checked, is_marked};
use super::kinds::split_path;
use super::names::{camel, in_rust, plain};
use super::parse::{self, Kind, Marks};
use crate::paths::Beaver;
use beaver_plan::__internal::dialect::{Count, Field, Holds, Op};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::Ident;

/// What all of the generated module's code refers to.
pub(super) struct Writer<'a> {
    pub(super) checked: &'a Checked,
    pub(super) ir: TokenStream,
    /// The hidden functions that the module calls.
    pub(super) support: TokenStream,
    pub(super) error: TokenStream,
    pub(super) root: TokenStream,
}

/// The user's doc comments, or else `fallback`.
pub(super) fn docs(marks: &Marks, fallback: &str) -> TokenStream {
    let lines = &marks.docs;
    if lines.is_empty() { quote!(#[doc = #fallback]) } else { quote!(#(#[doc = #lines])*) }
}

impl<'a> Writer<'a> {
    pub(super) fn new(checked: &'a Checked, beaver: &Beaver) -> Self {
        let (root, private) = (beaver.root(Span::call_site()), beaver.private(Span::call_site()));
        Self {
            checked,
            ir: quote!(#root::ir),
            support: quote!(#private::dialect),
            error: quote!(#root::Error),
            root,
        }
    }

    /// The Rust type of a parameter or an attribute, as it is read or as it `is_given` to a builder.
    pub(super) fn held(&self, holds: &Holds, kind: Option<&Kind>, is_given: bool) -> TokenStream {
        let ir = &self.ir;
        match (holds, kind) {
            (Holds::Bool, _) => quote!(bool),
            (Holds::Integer, _) => quote!(i64),
            (Holds::Float, _) => quote!(f64),
            (Holds::Text | Holds::Symbol, _) if is_given => quote!(&str),
            (Holds::Text | Holds::Symbol, _) => quote!(::std::string::String),
            (Holds::Type, _) => quote!(#ir::Type<'a>),
            (Holds::Declared(_), Some(Kind::Named(path))) => match split_path(path) {
                None => quote!(__parameters::#path<'a>),
                // The path was written outside this module.
                Some((module, name))
                    if module.segments[0].ident == "self"
                        || module.segments[0].ident == "super" =>
                {
                    let rest = module.segments.iter().filter(|segment| segment.ident != "self");
                    quote!(super #(::#rest)* ::__parameters::#name<'a>)
                }
                Some((module, name)) => quote!(#module::__parameters::#name<'a>),
            },
            (Holds::List(inner), Some(Kind::List(kind))) => {
                let inner = self.held(inner, Some(kind), is_given);
                if is_given { quote!(&[#inner]) } else { quote!(::std::vec::Vec<#inner>) }
            }
            (Holds::Optional(inner), Some(Kind::Optional(kind))) => {
                let inner = self.held(inner, Some(kind), is_given);
                quote!(::core::option::Option<#inner>)
            }
            _ => quote!(#ir::Attribute<'a>),
        }
    }

    /// A parameter for a group of handles, and its value as a slice.
    fn group(&self, name: &Ident, count: Count, handle: &str) -> (TokenStream, TokenStream) {
        let ir = &self.ir;
        let handle = format_ident!("{handle}");
        match count {
            Count::One => (quote!(#name: #ir::#handle<'a>), quote!(&[#name])),
            Count::Optional => {
                (quote!(#name: ::core::option::Option<#ir::#handle<'a>>), quote!(#name.as_slice()))
            }
            Count::Variadic => (quote!(#name: &[#ir::#handle<'a>]), quote!(#name)),
        }
    }

    fn field(&self, member: &parse::Member, field: &Field) -> (TokenStream, TokenStream) {
        let name = in_rust(&member.name);
        let kind = self.held(&field.holds, member.kind.as_ref(), true);
        let support = &self.support;
        (quote!(#name: #kind), quote!(#support::Give::give(#name)))
    }

    /// `new`, for the type or attribute at `position`.
    pub(super) fn item_builder(&self, position: usize, make: &str) -> TokenStream {
        let Self { ir, support, error, checked, .. } = self;
        let members = checked.declared.items[position]
            .members
            .iter()
            .zip(&checked.definition.items[position].parameters);
        let (parameters, values): (Vec<_>, Vec<_>) =
            members.map(|(member, field)| self.field(member, field)).unzip();
        let builder = Ident::new("builder", Span::mixed_site());
        let make = format_ident!("{make}");
        quote! {
            /// Makes it, unless the plan lacks the dialect or its verifier refuses these parameters.
            pub fn new(#builder: &#ir::Builder<'a>, #(#parameters),*) -> ::core::result::Result<Self, #error> {
                #support::#make(#builder, __KEY, #position, &[#(#values),*]).map(Self)
            }
        }
    }

    /// A setter for each operand and attribute, unless a getter has its name.
    pub(super) fn setters(&self, declared: &parse::Op, op: &Op) -> TokenStream {
        let Self { ir, support, error, .. } = self;
        let builder = Ident::new("builder", Span::mixed_site());
        let members = || {
            declared
                .arguments
                .iter()
                .chain(&declared.results)
                .chain(declared.regions.iter().map(|(member, _)| member))
        };
        let mut setters = TokenStream::new();
        for argument in &declared.arguments {
            let own = plain(&argument.name);
            let operand = op.operands.iter().position(|group| group.name == own);
            let attribute = op.attributes.iter().position(|field| field.name == own);
            let ((parameter, value), set, position) = match (operand, attribute) {
                (Some(at), _) => (
                    self.group(&in_rust(&argument.name), op.operands[at].count, "Value"),
                    quote!(set_operands),
                    at,
                ),
                (_, Some(at)) => {
                    (self.field(argument, &op.attributes[at]), quote!(set_attribute), at)
                }
                (None, None) => continue,
            };
            let name = format_ident!("set_{own}", span = argument.name.span());
            if members().any(|other| name == plain(&other.name)) {
                continue;
            }
            let about = format!("Replaces `{own}`.");
            setters.extend(quote! {
                #[doc = #about]
                pub fn #name(self, #builder: &#ir::Builder<'a>, #parameter) -> ::core::result::Result<(), #error> {
                    #support::#set(#builder, self.0, #position, #value)
                }
            });
        }
        setters
    }

    pub(super) fn op_builder(&self, position: usize, declared: &parse::Op, op: &Op) -> TokenStream {
        let Self { ir, support, error, checked, .. } = self;
        let [mut parameters, mut operands, mut attributes, mut successors, mut types] =
            [(); 5].map(|()| Vec::new());
        for argument in &declared.arguments {
            let name = in_rust(&argument.name);
            let ((parameter, value), values) = match () {
                () if is_marked(argument, "attribute") => {
                    (self.field(argument, &op.attributes[attributes.len()]), &mut attributes)
                }
                () if is_marked(argument, "successor") => (
                    self.group(&name, op.successors[successors.len()].count, "Block"),
                    &mut successors,
                ),
                () => {
                    (self.group(&name, op.operands[operands.len()].count, "Value"), &mut operands)
                }
            };
            parameters.push(parameter);
            values.push(value);
        }
        let prefixes = op.results.iter().map(|_| String::new());
        let prefixes = prefixes.chain(
            op.regions
                .iter()
                .flat_map(|region| region.arguments.iter().map(|_| format!("{}_", region.name))),
        );
        let mut result_types = Vec::new();
        for ((group, prefix), _) in op
            .defined()
            .zip(prefixes)
            .zip(checked.definition.needs_types(op))
            .filter(|(_, needs_type)| *needs_type)
        {
            let name = Ident::new(&format!("{prefix}{}_type", group.name), Span::mixed_site());
            let (parameter, value) = self.group(&name, group.count, "Type");
            if prefix.is_empty() { &mut result_types } else { &mut parameters }.push(parameter);
            types.push(value);
        }

        let name = in_rust(&declared.name);
        let view = camel(&declared.name, "Op");
        let builder = Ident::new("builder", Span::mixed_site());
        let gives_value =
            op.regions.is_empty() && matches!(&op.results[..], [only] if only.count == Count::One);
        let (output, finish) = if gives_value {
            (quote!(#ir::Value<'a>), quote!(?.result(0)))
        } else {
            (quote!(#view<'a>), quote!(.map(#view)))
        };
        let docs = docs(
            &declared.marks,
            &format!("Makes a `{}.{}`.", checked.definition.name, plain(&declared.name)),
        );
        quote! {
            #docs
            #[track_caller]
            pub fn #name<'a>(#builder: &#ir::Builder<'a>, #(#parameters,)* #(#result_types),*) -> ::core::result::Result<#output, #error> {
                #support::make_op(#builder, __KEY, #position, &[#(#operands),*], &[#(#attributes),*], &[#(#successors),*], &[#(#types),*]) #finish
            }
        }
    }
}
