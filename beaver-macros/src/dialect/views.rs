//! Writes a dialect's module: a typed view of each op, type and attribute, and the enums over them.
//!
//! Each function is one call into the runtime, so that a large dialect stays quick to compile.

use super::builders::{Writer, docs};
use super::marks::Marks;
use super::members::Member;
use super::names::{camel, in_rust, plain};
use super::parse;
use beaver_plan::__internal::dialect::{Count, Group, ItemForm, Op, Shape, Trait};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

impl Writer<'_> {
    pub(super) fn module_contents(&self) -> TokenStream {
        let (declared, definition) = (&self.checked.declared, &self.checked.definition);
        let items = declared.items.iter().enumerate();
        let mut contents: TokenStream = items
            .clone()
            .map(|(position, item)| {
                if item.form == ItemForm::Enum {
                    self.enumeration(position, item)
                } else {
                    self.item(position, item)
                }
            })
            .collect();
        for (position, (declared, op)) in declared.ops.iter().zip(&definition.ops).enumerate() {
            contents
                .extend([self.op(position, declared, op), self.op_builder(position, declared, op)]);
        }
        let types = items
            .clone()
            .filter(|(_, item)| item.form == ItemForm::Type)
            .map(|(position, item)| (position, &item.name, &item.marks));
        contents.extend(self.every("Type", types.collect()));
        contents.extend(
            self.every(
                "Op",
                declared
                    .ops
                    .iter()
                    .enumerate()
                    .map(|(position, op)| (position, &op.name, &op.marks))
                    .collect(),
            ),
        );

        let Self { ir, support, .. } = self;
        let name = &definition.name;
        let has_types = definition.items.iter().any(|item| item.form == ItemForm::Type);
        contents.extend(quote! {
            impl #support::EveryOp for Op<'_> {
                const NAME: &'static str = #name;
                const HAS_TYPES: bool = #has_types;
                type Op<'a> = Op<'a>;
                type Type<'a> = Type<'a>;

                fn op(op: #ir::Op<'_>) -> ::core::option::Option<Op<'_>> { Op::of(op) }
                fn ty(ty: #ir::Type<'_>) -> ::core::option::Option<Type<'_>> { Type::of(ty) }
            }
        });
        let aliases = items.filter(|(_, item)| item.form != ItemForm::Type).map(
            |(_, parse::Item { name, form, .. })| {
                let view = camel(name, "Attr");
                if *form == ItemForm::Enum {
                    quote!(pub type #name<'a> = super::#name;)
                } else {
                    quote!(pub type #name<'a> = super::#view<'a>;)
                }
            },
        );
        contents.extend(quote! {
            #[doc(hidden)]
            pub mod __parameters { #(#aliases)* }
        });
        contents
    }

    /// The struct `name` around the handle `handle`, with `of`.
    fn view(&self, name: &Ident, handle: &str, position: usize, docs: &TokenStream) -> TokenStream {
        let Self { ir, support, .. } = self;
        let shape = match self.checked.definition.ops.get(position) {
            Some(op) if handle == "Op" => Shape::of(op).bits(),
            _ => 0,
        };
        let find = format_ident!("{}_position", handle.to_lowercase());
        let handle = format_ident!("{handle}");
        quote! {
            #docs
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub struct #name<'a>(#ir::#handle<'a>);

            impl<'a> ::core::ops::Deref for #name<'a> {
                type Target = #ir::#handle<'a>;

                fn deref(&self) -> &Self::Target {
                    &self.0
                }
            }

            impl<'a> #name<'a> {
                #[doc(hidden)]
                pub const __PLACE: ::core::option::Option<#support::Place> = #support::place(__KEY, #position, #shape);

                /// The view of `handle`, if it is one of these.
                pub fn of(handle: #ir::#handle<'a>) -> ::core::option::Option<Self> {
                    (#support::#find(handle, __KEY)? == #position).then_some(Self(handle))
                }
            }
        }
    }

    fn getter(
        member: &Member,
        what: &str,
        output: &TokenStream,
        body: &TokenStream,
    ) -> TokenStream {
        let (name, docs) = (
            in_rust(&member.name),
            docs(&member.marks, &format!("Its {what} `{}`.", plain(&member.name))),
        );
        quote! {
            #docs
            pub fn #name(self) -> #output { #body }
        }
    }

    fn item(&self, position: usize, declared: &parse::Item) -> TokenStream {
        let Self { ir, support, error, checked, .. } = self;
        let item = &checked.definition.items[position];
        let is_type = declared.form == ItemForm::Type;
        let (sigil, handle, suffix, make) = if is_type {
            ('!', "Type", "Type", "make_type")
        } else {
            ('#', "Attribute", "Attr", "make_attribute")
        };
        let name = camel(&declared.name, suffix);
        let read = format_ident!("{}_parameter", handle.to_lowercase());
        let view = self.view(
            &name,
            handle,
            position,
            &docs(&declared.marks, &format!("`{sigil}{}.{}`.", checked.definition.name, item.name)),
        );
        let getters = declared.members.iter().zip(&item.parameters).enumerate().map(
            |(index, (member, field))| {
                Self::getter(
                    member,
                    "parameter",
                    &self.read(member, field),
                    &quote!(#support::#read(self.0, #index)),
                )
            },
        );
        let builder = self.item_builder(position, make);
        let handle = format_ident!("{handle}");
        let as_parameter = (!is_type).then(|| quote! {
            impl<'a> #support::Read<'a> for #name<'a> {
                fn read(attribute: #ir::Attribute<'a>) -> ::core::option::Option<Self> { Self::of(attribute) }
            }

            impl<'a> #support::Give<'a> for #name<'a> {
                fn give(self) -> #support::Given<'a> { #support::Give::give(self.0) }
            }
        });
        quote! {
            #view
            #as_parameter

            impl<'a> #name<'a> { #builder #(#getters)* }

            impl<'a> ::core::convert::From<#name<'a>> for #ir::#handle<'a> {
                fn from(view: #name<'a>) -> Self { view.0 }
            }

            impl<'a> #ir::IntoAttribute<'a> for #name<'a> {
                fn into_attribute(self, builder: &#ir::Builder<'a>) -> ::core::result::Result<#ir::Attribute<'a>, #error> {
                    #ir::IntoAttribute::into_attribute(self.0, builder)
                }
            }

            impl ::core::fmt::Display for #name<'_> {
                fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result { ::core::fmt::Display::fmt(&self.0, formatter) }
            }
        }
    }

    fn op(&self, position: usize, declared: &parse::Op, op: &Op) -> TokenStream {
        let Self { ir, support, checked, root, .. } = self;
        let group = |member: &Member, what: &str, index: usize, count: Count| {
            let output = self.counted(if what == "successor" { "Block" } else { "Value" }, count);
            let all = format_ident!("{what}s");
            let finish = match count {
                Count::One => quote!(#support::only(#support::#all(self.0, #index))),
                Count::Optional => quote!(#support::#all(self.0, #index).next()),
                Count::Variadic => quote!(#support::#all(self.0, #index).collect()),
            };
            Self::getter(member, what, &output, &finish)
        };
        let marked = |is_wanted: fn(&Member) -> bool| {
            declared.arguments.iter().filter(move |argument| is_wanted(argument))
        };
        let mut getters = TokenStream::new();
        for (index, (member, each)) in marked(Member::is_operand).zip(&op.operands).enumerate() {
            getters.extend(match each.lengths {
                Some(_) => Self::getter(
                    member,
                    "operand",
                    &self.operand_type(each),
                    &quote!(#support::lists(self.0, #index)),
                ),
                None => group(member, "operand", index, each.count),
            });
        }
        getters.extend(
            declared
                .results
                .iter()
                .zip(&op.results)
                .zip(0..)
                .map(|((member, each), index)| group(member, "result", index, each.count)),
        );
        getters.extend(
            marked(Member::is_successor)
                .zip(&op.successors)
                .zip(0..)
                .map(|((member, each), index)| group(member, "successor", index, each.count)),
        );
        for (index, (member, field)) in marked(Member::is_attribute).zip(&op.attributes).enumerate()
        {
            getters.extend(Self::getter(
                member,
                "attribute",
                &self.read(member, field),
                &quote!(#support::attribute(self.0, #index)),
            ));
        }
        for (index, ((member, _), region)) in declared.regions.iter().zip(&op.regions).enumerate() {
            let (count, body) = match region.is_variadic {
                true => (Count::Variadic, quote!(self.0.regions().split_off(#index))),
                false => (Count::One, quote!(#support::region(self.0, #index))),
            };
            getters.extend(Self::getter(member, "region", &self.counted("Region", count), &body));
        }

        getters.extend(self.setters(declared, op));

        let name = camel(&declared.name, "Op");
        let view = self.view(
            &name,
            "Op",
            position,
            &docs(&declared.marks, &format!("A `{}.{}`.", checked.definition.name, op.name)),
        );
        let traits = self.op_traits(&name, declared, op);
        let full_name = format!("{}.{}", checked.definition.name, op.name);
        quote! {
            #view
            #traits

            impl<'a> #name<'a> { #getters }

            impl #name<'_> {
                /// A pattern that is tried on these ops alone.
                pub fn pattern<'p>(
                    name: impl ::core::convert::Into<::std::string::String>,
                    rewrite: impl for<'a> ::core::ops::Fn(&#ir::Builder<'a>, #name<'a>) -> #root::PassResult + 'p,
                ) -> #ir::Pattern<'p> {
                    #support::pattern(#full_name, name.into(), __KEY, #position, move |builder, op| rewrite(builder, #name(op)))
                }
            }
        }
    }

    /// What the getter of a group of handles gives.
    fn counted(&self, handle: &str, count: Count) -> TokenStream {
        let ir = &self.ir;
        let handle = format_ident!("{handle}");
        match count {
            Count::One => quote!(#ir::#handle<'a>),
            Count::Optional => quote!(::core::option::Option<#ir::#handle<'a>>),
            Count::Variadic => quote!(::std::vec::Vec<#ir::#handle<'a>>),
        }
    }

    fn operand_type(&self, group: &Group) -> TokenStream {
        let values = self.counted("Value", group.count);
        if group.lengths.is_some() { quote!(::std::vec::Vec<#values>) } else { values }
    }

    /// `View`, and `Arguments` if a rule can name the op.
    fn op_traits(&self, name: &Ident, declared: &parse::Op, op: &Op) -> TokenStream {
        let Self { ir, support, checked, .. } = self;
        let dialect = &checked.definition.name;
        let full_name = format!("{dialect}.{}", op.name);
        let view = quote! {
            impl<'a> #ir::View<'a> for #name<'a> {
                const NAME: &'static str = #full_name;
                const DIALECT: &'static str = #dialect;

                fn of(op: #ir::Op<'a>) -> ::core::option::Option<Self> { Self::of(op) }
            }
        };
        if !op.regions.is_empty() || !op.successors.is_empty() {
            return view;
        }
        let mut operands = op.operands.iter();
        let mut attributes = op.attributes.iter();
        let mut taken = Vec::new();
        let mut types = Vec::new();
        for argument in &declared.arguments {
            let ty = match argument.is_attribute() {
                true => attributes
                    .next()
                    .filter(|field| !field.has_default())
                    .map(|field| self.read(argument, field)),
                false => operands.next().map(|group| self.operand_type(group)),
            };
            if let Some(ty) = ty {
                taken.push(argument);
                types.push(ty);
            }
        }
        let getters = taken.iter().map(|argument| in_rust(&argument.name));
        let names = taken.iter().map(|argument| argument.spelling());
        let like_result = names.clone().map(|name| checked.definition.has_result_type(op, &name));
        let commutes = op.has(Trait::Commutative)
            && op.operands.iter().map(|group| group.count).eq([Count::One; 2])
            && taken.iter().take(2).all(|argument| argument.is_operand());
        quote! {
            #view

            impl<'a> #support::Arguments<'a> for #name<'a> {
                type List = (#(#types,)*);
                const NAMES: &'static [&'static str] = &[#(#names),*];
                const COMMUTES: bool = #commutes;
                const LIKE_RESULT: &'static [bool] = &[#(#like_result),*];

                #[allow(clippy::unused_unit)]
                fn list(self) -> Self::List { (#(self.#getters(),)*) }
            }
        }
    }

    /// The enum `Op` or `Type`. It is exhaustive, so that a `match` on it misses nothing.
    fn every(&self, handle: &str, members: Vec<(usize, &Ident, &Marks)>) -> TokenStream {
        let Self { ir, support, .. } = self;
        let name = format_ident!("{handle}");
        let find = format_ident!("{}_position", handle.to_lowercase());
        let about = format!(
            "Any {} of the `{}` dialect.",
            handle.to_lowercase(),
            self.checked.definition.name
        );
        let positions = members.iter().map(|(position, ..)| position);
        let (variants, views): (Vec<_>, Vec<_>) =
            members.iter().map(|(_, name, _)| (camel(name, ""), camel(name, handle))).unzip();
        let docs =
            members.iter().map(|(_, name, marks)| docs(marks, &format!("`{}`.", plain(name))));
        // An enum must use its lifetime. No `match` needs an arm for a variant that cannot exist.
        let never = members
            .is_empty()
            .then(|| quote!(#[doc(hidden)] __Never(::core::convert::Infallible, #ir::#name<'a>)));
        let never_arm = members.is_empty().then(|| quote!(Self::__Never(_, handle) => handle));
        quote! {
            #[doc = #about]
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum #name<'a> { #(#docs #variants(#views<'a>),)* #never }

            impl<'a> #name<'a> {
                /// The variant for `handle`, if it is of this dialect.
                pub fn of(handle: #ir::#name<'a>) -> ::core::option::Option<Self> {
                    match #support::#find(handle, __KEY)? {
                        #(#positions => ::core::option::Option::Some(Self::#variants(#views(handle))),)*
                        _ => ::core::option::Option::None,
                    }
                }
            }



            impl<'a> ::core::ops::Deref for #name<'a> {
                type Target = #ir::#name<'a>;

                fn deref(&self) -> &#ir::#name<'a> {
                    match self { #(Self::#variants(view) => &view.0,)* #never_arm }
                }
            }
        }
    }
}
