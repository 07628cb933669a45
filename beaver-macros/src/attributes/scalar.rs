//! `#[derive(Scalar)]`, which passes a struct field by field.

use crate::errors::error;
use crate::paths::Beaver;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput, parse_quote};

pub(crate) fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    let mut item: DeriveInput = syn::parse2(item)?;
    let name = &item.ident;
    let fields = match &item.data {
        Data::Struct(data) if !data.fields.is_empty() => &data.fields,
        _ => {
            return Err(error(
                name,
                "only a struct with fields can be passed to compiled code",
                "pass an integer or a pointer instead",
            ));
        }
    };
    let says_c = |attribute: &syn::Attribute| {
        let list = attribute.meta.require_list().ok().filter(|list| list.path.is_ident("repr"));
        list.is_some_and(|list| {
            list.tokens.clone().into_iter().any(|token| token.to_string() == "C")
        })
    };
    if !item.attrs.iter().any(says_c) {
        return Err(error(
            name,
            format!("Rust may reorder the fields of `{name}`"),
            "add `#[repr(C)]`",
        ));
    }
    let beaver = Beaver::find();
    let (root, private) = (beaver.root(Span::call_site()), beaver.private(Span::call_site()));
    let (members, types): (Vec<_>, Vec<_>) =
        fields.members().zip(fields.iter().map(|field| &field.ty)).unzip();
    let scalar = quote!(#root::jit::Scalar);
    item.generics
        .make_where_clause()
        .predicates
        .push(parse_quote!(Self: ::core::marker::Copy + 'static));
    for kind in &types {
        item.generics.make_where_clause().predicates.push(parse_quote!(#kind: #scalar));
    }
    let (generics, arguments, conditions) = item.generics.split_for_impl();
    Ok(quote! {
        impl #generics #private::Sealed for #name #arguments #conditions {}

        impl #generics #scalar for #name #arguments #conditions {
            const IS_DIRECT: bool = false;
            type Register = Self;

            fn data_type() -> #private::DataType {
                #private::DataType::Struct(::std::vec![#(<#types as #scalar>::data_type()),*])
            }

            fn to_register(self) -> Self { self }

            fn from_register(register: Self) -> Self { register }

            fn to_slots(self, put: &mut impl ::core::ops::FnMut(u64)) {
                #(#scalar::to_slots(self.#members, put);)*
            }

            fn from_slots(next: &mut impl ::core::ops::FnMut() -> u64) -> Self {
                Self { #(#members: #scalar::from_slots(next)),* }
            }
        }
    })
}
