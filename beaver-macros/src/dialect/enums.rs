//! Writes the Rust type of an enum, or of a set of flags.

use super::builders::{Writer, docs};
use super::names::in_rust;
use super::parse;
use beaver_plan::__internal::dialect::Numbering;
use proc_macro2::TokenStream;
use quote::quote;

impl Writer<'_> {
    pub(super) fn enumeration(&self, position: usize, declared: &parse::Item) -> TokenStream {
        let Self { ir, support, error, checked, .. } = self;
        let name = &declared.name;
        let item = &checked.definition.items[position];
        let about =
            docs(&declared.marks, &format!("`{}` of `{}`.", item.name, checked.definition.name));
        let cases = Vec::from_iter(declared.members.iter().map(|case| in_rust(&case.name)));
        let words = &item.cases;
        let case_docs = declared
            .members
            .iter()
            .zip(words)
            .map(|(case, word)| docs(&case.marks, &format!("`{word}`.")));
        let derives = quote!(#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]);
        let number = quote!(#support::case_number(attribute, __KEY, #position)?);
        let (declaration, of, given) = match &item.numbering {
            None => (
                quote!(pub enum #name { #(#case_docs #cases),* }),
                quote!([#(Self::#cases),*].get(#support::case_position(attribute, __KEY, #position)?).copied()),
                quote!(#support::Given::Case(match self { #(Self::#cases => #words),* })),
            ),
            Some(Numbering { values, is_flags: false, .. }) => (
                quote!(pub enum #name { #(#case_docs #cases),* }),
                quote!(match #number { #(#values => ::core::option::Option::Some(Self::#cases),)* _ => ::core::option::Option::None }),
                quote!(#support::Given::Integer(match self { #(Self::#cases => #values),* } as i64)),
            ),
            Some(Numbering { values, .. }) => (
                quote! {
                    #[derive(Default)]
                    pub struct #name(u64);

                    impl #name {
                        #(#case_docs pub const #cases: Self = Self(#values);)*

                        /// Whether it has each of `flags`.
                        pub fn contains(self, flags: Self) -> bool { self.0 & flags.0 == flags.0 }

                        /// Whether it has any of `flags`.
                        pub fn intersects(self, flags: Self) -> bool { self.0 & flags.0 != 0 }
                    }

                    impl ::core::ops::BitOr for #name {
                        type Output = Self;

                        fn bitor(self, other: Self) -> Self { Self(self.0 | other.0) }
                    }

                    impl ::core::ops::BitAnd for #name {
                        type Output = Self;

                        fn bitand(self, other: Self) -> Self { Self(self.0 & other.0) }
                    }
                },
                quote!(::core::option::Option::Some(Self(#number))),
                quote!(#support::Given::Integer(self.0 as i64)),
            ),
        };
        quote! {
            #about
            #derives
            #declaration

            impl #name {
                /// The value that `attribute` holds, if it is one of these.
                pub fn of(attribute: #ir::Attribute<'_>) -> ::core::option::Option<Self> { #of }
            }

            impl #support::Read<'_> for #name {
                fn read(attribute: #ir::Attribute<'_>) -> ::core::option::Option<Self> { Self::of(attribute) }
            }

            impl<'a> #support::Give<'a> for #name {
                fn give(self) -> #support::Given<'a> { #given }
            }

            impl<'a> #ir::IntoAttribute<'a> for #name {
                fn into_attribute(self, builder: &#ir::Builder<'a>) -> ::core::result::Result<#ir::Attribute<'a>, #error> {
                    #support::make_attribute(builder, __KEY, #position, &[#support::Give::give(self)])
                }
            }
        }
    }
}
