//! Writes the functions that make a dialect's ops, types and attributes, and the Rust types that they take.

use super::check::Checked;
use super::marks::Marks;
use super::members::{Kind, Member};
use super::names::{camel, in_rust, plain};
use super::parse;
use super::scope::split_path;
use crate::paths::Beaver;
use beaver_plan::__internal::dialect::{Count, Field, Group, Holds, Op, Sign};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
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
        let list = |inner: TokenStream| {
            if is_given { quote!(&[#inner]) } else { quote!(::std::vec::Vec<#inner>) }
        };
        match (holds, kind) {
            (Holds::Bool, _) => quote!(bool),
            (Holds::Unit, _) => quote!(bool),
            (Holds::Integer | Holds::Index, _) => quote!(i64),
            (Holds::SizedInteger(129.., _), _) => quote!(#ir::IntegerAttr<'a>),
            (Holds::SizedInteger(width, sign), _) => {
                let letter = if *sign == Sign::Unsigned { 'u' } else { 'i' };
                format_ident!("{letter}{}", width.next_power_of_two().max(8)).into_token_stream()
            }
            (Holds::Float, _) => quote!(f64),
            (Holds::F32, _) => quote!(f32),
            (Holds::Text | Holds::Symbol | Holds::SymbolName, _) if is_given => quote!(&str),
            (Holds::Text | Holds::Symbol | Holds::SymbolName, _) => quote!(::std::string::String),
            (Holds::Type | Holds::TypeOf(_), _) => quote!(#ir::Type<'a>),
            (Holds::DenseElements, _) => quote!(#ir::DenseElements<'a>),
            (Holds::AffineMap, _) => quote!(#ir::AffineMap<'a>),
            (Holds::Kind(name), _) if name == "builtin.integer" => quote!(#ir::IntegerAttr<'a>),
            (Holds::Kind(name), _) if name == "builtin.float" => quote!(#ir::FloatAttr<'a>),
            (Holds::NestedSymbol, _) => list(self.held(&Holds::Text, None, is_given)),
            (Holds::DenseArray(1), _) => list(quote!(bool)),
            (Holds::DenseArray(width), _) => list(format_ident!("i{width}").into_token_stream()),
            (Holds::DenseFloats(width), _) => list(format_ident!("f{width}").into_token_stream()),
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
                list(self.held(inner, Some(kind), is_given))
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

    /// What the getter of an attribute or a parameter gives. One with a default is never absent.
    pub(super) fn read(&self, member: &Member, field: &Field) -> TokenStream {
        match &member.kind {
            Some(Kind::Optional(kind)) if field.default.is_some() => {
                self.held(field.present(), Some(kind), false)
            }
            kind => self.held(&field.holds, kind.as_ref(), false),
        }
    }

    /// As [`group`](Self::group), for operands. A list of lists becomes one list.
    fn operands(&self, name: &Ident, group: &Group) -> (TokenStream, TokenStream) {
        let ir = &self.ir;
        match group.lengths {
            Some(_) => (quote!(#name: &[&[#ir::Value<'a>]]), quote!(&#name.concat())),
            None => self.group(name, group.count, "Value"),
        }
    }

    fn field(&self, member: &Member, field: &Field) -> (TokenStream, TokenStream) {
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
            let attribute =
                op.attributes.iter().position(|field| field.name == argument.spelling());
            let rust_name = in_rust(&argument.name);
            let ((parameter, value), set, position) = match (operand, attribute) {
                (Some(at), _) if op.operands[at].lengths.is_some() => (
                    (self.operands(&rust_name, &op.operands[at]).0, quote!(#rust_name)),
                    quote!(set_lists),
                    at,
                ),
                (Some(at), _) => {
                    (self.operands(&rust_name, &op.operands[at]), quote!(set_operands), at)
                }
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
        let mut fields = op.attributes.iter();
        let mut lengths = Vec::new();
        for argument in &declared.arguments {
            let name = in_rust(&argument.name);
            let ((parameter, value), values) = if argument.is_attribute() {
                let Some(field) = fields.next().filter(|field| !field.has_default()) else {
                    continue;
                };
                (self.field(argument, field), &mut attributes)
            } else if argument.is_successor() {
                (self.group(&name, op.successors[successors.len()].count, "Block"), &mut successors)
            } else {
                let group = &op.operands[operands.len()];
                if group.lengths.is_some() {
                    lengths.push(quote!(#support::lengths(#name)));
                }
                (self.operands(&name, group), &mut operands)
            };
            parameters.push(parameter);
            values.push(value);
        }
        attributes.extend(lengths);
        let results = declared.results.iter().map(|result| (plain(&result.name), true));
        let arguments = declared.regions.iter().flat_map(|(region, arguments)| {
            arguments.iter().map(|argument| {
                (format!("{}_{}", plain(&region.name), plain(&argument.name)), false)
            })
        });
        let mut result_types = Vec::new();
        let needs_types = checked.definition.needs_types(op);
        for ((group, (name, is_result)), needs_type) in
            op.defined().zip(results.chain(arguments)).zip(needs_types)
        {
            if !needs_type {
                types.push(quote!(&[]));
                continue;
            }
            let (parameter, value) = self.group(
                &Ident::new(&format!("{name}_type"), Span::mixed_site()),
                group.count,
                "Type",
            );
            if is_result { &mut result_types } else { &mut parameters }.push(parameter);
            types.push(value);
        }
        let mut more_regions = quote!(0);
        if let Some(last) = op.regions.last().filter(|last| last.is_variadic) {
            more_regions =
                Ident::new(&format!("{}_count", last.name), Span::mixed_site()).into_token_stream();
            parameters.push(quote!(#more_regions: usize));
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
        let docs =
            docs(&declared.marks, &format!("Makes a `{}.{}`.", checked.definition.name, op.name));
        quote! {
            #docs
            #[track_caller]
            pub fn #name<'a>(#builder: &#ir::Builder<'a>, #(#parameters,)* #(#result_types),*) -> ::core::result::Result<#output, #error> {
                #support::make_op(#builder, __KEY, #position, &[#(#operands),*], &[#(#attributes),*], &[#(#successors),*], &[#(#types),*], #more_regions) #finish
            }
        }
    }
}
