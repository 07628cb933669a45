//! The grammar of a declaration's members: `name: Kind in 1..=8 = default`.

use super::marks::Marks;
use super::names::plain;
use crate::errors::error;
use crate::literals::{literal, peek_macro};
use beaver_plan::__internal::Problem;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Lit, LitInt, LitStr, Path, Token, bracketed, parenthesized, token};

#[derive(Clone)]
pub(super) struct Member {
    pub(super) marks: Marks,
    pub(super) name: Ident,
    pub(super) kind: Option<Kind>,
    pub(super) bounds: Option<Bounds>,
    /// A default, or the number of a case.
    pub(super) value: Option<Expr>,
}

impl Member {
    pub(super) fn bare(marks: Marks, name: Ident) -> Self {
        Self { marks, name, kind: None, bounds: None, value: None }
    }

    /// Its name in MLIR.
    pub(super) fn spelling(&self) -> String {
        self.marks.text("name").map_or_else(|| plain(&self.name), LitStr::value)
    }

    pub(super) fn is_attribute(&self) -> bool {
        self.marks.has("attribute")
    }

    pub(super) fn is_successor(&self) -> bool {
        !self.is_attribute() && self.marks.has("successor")
    }

    pub(super) fn is_operand(&self) -> bool {
        !self.is_attribute() && !self.is_successor()
    }
}

/// A number, or a range that may be open at either end.
#[derive(Clone)]
pub(super) struct Bounds {
    pub(super) least: Option<i64>,
    pub(super) most: Option<i64>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Named(Path),
    Quoted(LitStr),
    List(Box<Kind>),
    Optional(Box<Kind>),
    /// `tensor<f32>`
    Applied(Path, Vec<Kind>),
    /// `rank(2)`, with the tokens between the brackets.
    Call(Ident, TokenStream),
    AnyOf(Vec<Kind>),
    AllOf(Vec<Kind>),
}

impl ToTokens for Kind {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Named(path) | Self::Applied(path, _) => path.to_tokens(tokens),
            Self::Quoted(text) => text.to_tokens(tokens),
            Self::List(inner) | Self::Optional(inner) => inner.to_tokens(tokens),
            Self::Call(name, _) => name.to_tokens(tokens),
            Self::AnyOf(all) | Self::AllOf(all) => {
                tokens.extend(all.iter().map(Self::to_token_stream))
            }
        }
    }
}

impl Parse for Bounds {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let number = || -> syn::Result<Option<i64>> {
            if input.peek(LitInt) {
                input.parse::<LitInt>()?.base10_parse().map(Some)
            } else {
                Ok(None)
            }
        };
        let start = input.span();
        let least = number()?;
        let most = if input.parse::<Option<Token![..=]>>()?.is_some() {
            number()?
        } else if input.parse::<Option<Token![..]>>()?.is_some() {
            number()?.map(|end| end.saturating_sub(1))
        } else {
            least
        };
        match (least, most) {
            (None, None) => Err(syn::Error::new(
                start,
                Problem::new("expected a number or a range", "write `2`, `1..` or `1..=4`"),
            )),
            (Some(least), Some(most)) if least > most => Err(syn::Error::new(
                start,
                Problem::new("this range is empty", "put its least value first"),
            )),
            _ => Ok(Self { least, most }),
        }
    }
}

/// What `one` reads, once or with `separator` between.
fn joined(
    input: ParseStream,
    separator: char,
    one: fn(ParseStream) -> syn::Result<Kind>,
    join: fn(Vec<Kind>) -> Kind,
) -> syn::Result<Kind> {
    let mut all = vec![one(input)?];
    while input.cursor().punct().is_some_and(|(next, _)| next.as_char() == separator) {
        input.parse::<proc_macro2::Punct>()?;
        all.push(one(input)?);
    }
    Ok(if all.len() == 1 { all.remove(0) } else { join(all) })
}

fn term(input: ParseStream) -> syn::Result<Kind> {
    let inside;
    if input.peek(token::Bracket) {
        bracketed!(inside in input);
        return Ok(Kind::List(inside.parse()?));
    }
    if input.peek(token::Paren) {
        parenthesized!(inside in input);
        return inside.parse();
    }
    if (input.peek(LitStr) || peek_macro(input).is_some())
        && let Lit::Str(text) = literal(input)?
    {
        return Ok(Kind::Quoted(text));
    }
    let path = Path::parse_mod_style(input).map_err(|_| {
        input.error(Problem::new(
            "expected a type",
            "write a name, `[X]`, `Option<X>`, or MLIR's text in quotes",
        ))
    })?;
    if let Some(name) = path.get_ident().filter(|_| input.peek(token::Paren)) {
        parenthesized!(inside in input);
        return Ok(Kind::Call(name.clone(), inside.parse()?));
    }
    if input.parse::<Option<Token![<]>>()?.is_none() {
        return Ok(Kind::Named(path));
    }
    if ["Variadic", "Optional", "OptionalAttr", "Vec"].iter().any(|name| path.is_ident(name)) {
        return Err(error(
            path,
            "Beaver has no such wrapper",
            "write a list as `[X]`, and what may be absent as `Option<X>`",
        ));
    }
    if input.peek(Lit) && !input.peek(LitStr) || input.peek(Token![?]) || input.peek(Token![*]) {
        return Err(error(
            path,
            "a type with sizes goes in quotes",
            "write `\"tensor<4xf32>\"`, or `tensor<f32> & rank(1)`",
        ));
    }
    let mut arguments = vec![input.parse()?];
    while input.parse::<Option<Token![,]>>()?.is_some() {
        arguments.push(input.parse()?);
    }
    input.parse::<Token![>]>()?;
    Ok(if path.is_ident("Option") && arguments.len() == 1 {
        Kind::Optional(Box::new(arguments.remove(0)))
    } else {
        Kind::Applied(path, arguments)
    })
}

impl Parse for Kind {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        joined(input, '|', |input| joined(input, '&', term, Kind::AllOf), Kind::AnyOf)
    }
}

/// A name. One that an ODS user would write with dots gets the remedy.
pub(super) fn name(input: ParseStream) -> syn::Result<Ident> {
    let first = Ident::parse_any(input)?;
    let mut words = vec![plain(&first)];
    while input.parse::<Option<Token![.]>>()?.is_some() {
        words.push(input.parse::<proc_macro2::TokenTree>()?.to_string());
    }
    if words.len() == 1 {
        return Ok(first);
    }
    let help =
        format!("call it `{}`, and mark it `#[name = \"{}\"]`", words.join("_"), words.join("."));
    Err(error(first, "a name in Rust has no dots", help))
}

impl Parse for Member {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut member = Self::bare(input.parse()?, name(input)?);
        if input.parse::<Option<Token![:]>>()?.is_some() {
            if let Some(dollar) = input.parse::<Option<Token![$]>>()? {
                return Err(error(dollar, "the name comes before the type", "write `name: Type`"));
            }
            member.kind = Some(input.parse()?);
        }
        if input.parse::<Option<Token![in]>>()?.is_some() {
            member.bounds = Some(input.parse()?);
        }
        if input.parse::<Option<Token![=]>>()?.is_some() {
            member.value = Some(input.parse()?);
        }
        Ok(member)
    }
}
