//! The grammar of `defdialect!`. A declaration that does not parse is reported and skipped.

use crate::errors::{Errors, error};
use crate::literals::{literal, peek_macro};
use crate::pieces::{parse_piece, split};
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::ItemForm;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Expr, Ident, Lit, LitStr, Path, Token, Visibility, braced, bracketed, parenthesized,
    token,
};

pub(super) struct Module {
    pub(super) attributes: Vec<Attribute>,
    pub(super) visibility: Visibility,
    pub(super) name: Ident,
    pub(super) items: Vec<Item>,
    pub(super) ops: Vec<Op>,
}

/// What stands in `#[..]` before a declaration.
#[derive(Clone, Default)]
pub(super) struct Marks {
    pub(super) docs: Vec<LitStr>,
    pub(super) marks: Vec<Mark>,
}

/// `name`, `name(word, ..)` or `name = value`.
#[derive(Clone)]
pub(super) struct Mark {
    pub(super) name: Ident,
    pub(super) words: Option<Vec<Ident>>,
    pub(super) value: Option<Expr>,
}

pub(super) struct Item {
    pub(super) marks: Marks,
    pub(super) form: ItemForm,
    pub(super) name: Ident,
    /// Its parameters, or its cases.
    pub(super) members: Vec<Member>,
}

pub(super) struct Op {
    pub(super) marks: Marks,
    pub(super) name: Ident,
    pub(super) variables: Vec<Member>,
    /// Its operands, attributes and successors, in the order that its builder takes them.
    pub(super) arguments: Vec<Member>,
    pub(super) results: Vec<Member>,
    pub(super) regions: Vec<(Member, Vec<Member>)>,
}

/// `name: Kind`, or a bare name.
#[derive(Clone)]
pub(super) struct Member {
    pub(super) marks: Marks,
    pub(super) name: Ident,
    pub(super) kind: Option<Kind>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Named(Path),
    Quoted(LitStr),
    List(Box<Kind>),
    Optional(Box<Kind>),
}

impl ToTokens for Kind {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Named(path) => path.to_tokens(tokens),
            Self::Quoted(text) => text.to_tokens(tokens),
            Self::List(inner) | Self::Optional(inner) => inner.to_tokens(tokens),
        }
    }
}

fn list<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    Ok(Punctuated::<T, Token![,]>::parse_terminated(input)?.into_iter().collect())
}

fn parenthesised<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let inside;
    parenthesized!(inside in input);
    list(&inside)
}

impl Parse for Mark {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut mark = Self { name: Ident::parse_any(input)?, words: None, value: None };
        if input.peek(token::Paren) {
            let inside;
            parenthesized!(inside in input);
            mark.words =
                Some(inside.parse_terminated(Ident::parse_any, Token![,])?.into_iter().collect());
        } else if input.parse::<Option<Token![=]>>()?.is_some() {
            let is_keyword = input.peek(Ident::peek_any)
                && !input.peek(Ident)
                && (input.peek2(Token![,])
                    || input.cursor().ident().is_some_and(|(_, rest)| rest.eof()));
            mark.value = Some(match () {
                // An op may be named `while`, and be a parent.
                () if is_keyword => Expr::Verbatim(Ident::parse_any(input)?.into_token_stream()),
                () if peek_macro(input).is_some() => {
                    syn::Expr::Lit(syn::ExprLit { attrs: Vec::new(), lit: literal(input)? })
                }
                () => input.parse()?,
            });
        }
        Ok(mark)
    }
}

impl Parse for Marks {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut all = Self::default();
        while input.parse::<Option<Token![#]>>()?.is_some() {
            let inside;
            bracketed!(inside in input);
            for mark in list::<Mark>(&inside)? {
                match &mark.value {
                    Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }))
                        if mark.name == "doc" =>
                    {
                        all.docs.push(text.clone())
                    }
                    _ => all.marks.push(mark),
                }
            }
        }
        Ok(all)
    }
}

impl Parse for Kind {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if input.peek(token::Bracket) {
            let inside;
            bracketed!(inside in input);
            return Ok(Self::List(inside.parse()?));
        }
        if (input.peek(LitStr) || peek_macro(input).is_some())
            && let Lit::Str(text) = literal(input)?
        {
            return Ok(Self::Quoted(text));
        }
        let path = Path::parse_mod_style(input).map_err(|_| {
            input.error(Problem::new(
                "expected a type",
                "write a name, `[X]`, `Option<X>`, or MLIR's text in quotes",
            ))
        })?;
        if input.parse::<Option<Token![<]>>()?.is_none() {
            return Ok(Self::Named(path));
        }
        if !path.is_ident("Option") {
            return Err(error(
                path,
                "only `Option` takes a type in `<..>`",
                "write a list as `[X]`, and MLIR's own text in quotes",
            ));
        }
        let inner = input.parse()?;
        input.parse::<Token![>]>().map(|_| Self::Optional(inner))
    }
}

impl Parse for Member {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let marks = input.parse()?;
        let name = Ident::parse_any(input)?;
        Ok(Self {
            marks,
            name,
            kind: input.parse::<Option<Token![:]>>()?.map(|_| input.parse()).transpose()?,
        })
    }
}

fn op(marks: Marks, input: ParseStream) -> syn::Result<Op> {
    let name = Ident::parse_any(input)?;
    let mut op = Op {
        marks,
        name,
        variables: Vec::new(),
        arguments: Vec::new(),
        results: Vec::new(),
        regions: Vec::new(),
    };
    if input.parse::<Option<Token![<]>>()?.is_some() {
        while input.parse::<Option<Token![>]>>()?.is_none() {
            op.variables.push(input.parse()?);
            input.parse::<Option<Token![,]>>()?;
        }
    }
    if input.peek(token::Paren) {
        op.arguments = parenthesised(input)?;
    }
    if let Some(arrow) = input.parse::<Option<Token![->]>>()? {
        op.results = match input.peek(token::Paren) {
            true => parenthesised(input)?,
            false => vec![Member {
                marks: Marks::default(),
                name: Ident::new("result", arrow.spans[1]),
                kind: Some(input.parse()?),
            }],
        };
    }
    if input.peek(token::Brace) {
        let inside;
        braced!(inside in input);
        while !inside.is_empty() {
            let region =
                Member { marks: inside.parse()?, name: Ident::parse_any(&inside)?, kind: None };
            op.regions.push((
                region,
                if inside.peek(token::Paren) { parenthesised(&inside)? } else { Vec::new() },
            ));
            inside.parse::<Option<Token![,]>>()?;
            inside.parse::<Option<Token![;]>>()?;
        }
    }
    Ok(op)
}

fn declaration(input: ParseStream, module: &mut Module) -> syn::Result<()> {
    let marks = input.parse()?;
    input.parse::<Visibility>()?;
    let keyword = Ident::parse_any(input)?;
    let form = match keyword.to_string().as_str() {
        "op" => return op(marks, input).map(|op| module.ops.push(op)),
        "type" => ItemForm::Type,
        "attribute" => ItemForm::Attribute,
        "enum" => ItemForm::Enum,
        other => {
            return Err(syn::Error::new_spanned(
                &keyword,
                Problem::unknown(
                    format!("a dialect cannot declare `{other}`"),
                    other,
                    ["op", "type", "attribute", "enum"],
                ),
            ));
        }
    };
    let name = input.parse()?;
    let mut members = Vec::new();
    if input.peek(token::Brace) {
        let inside;
        braced!(inside in input);
        members = list(&inside)?;
    }
    module.items.push(Item { marks, form, name, members });
    Ok(())
}

pub(super) fn module(tokens: Vec<TokenTree>, errors: &mut Errors) -> Option<Module> {
    let parsed = parse_piece(tokens, |input| {
        let attributes = Attribute::parse_outer(input)?;
        let visibility = input.parse()?;
        if input.parse::<Option<Token![mod]>>()?.is_none() {
            return Err(input.error(Problem::new("expected a dialect", "write `mod name { .. }`")));
        }
        let mut module = Module {
            attributes,
            visibility,
            name: input.parse()?,
            items: Vec::new(),
            ops: Vec::new(),
        };
        let inside;
        braced!(inside in input);
        for piece in split(inside.parse()?, |_, _| true) {
            errors.keep(parse_piece(piece, |input| declaration(input, &mut module)));
        }
        Ok(module)
    });
    errors.keep(parsed)
}
