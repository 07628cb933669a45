//! The grammar of `defdialect!`. A declaration that does not parse is reported and skipped.

use super::marks::Marks;
use super::members::{Kind, Member, name};
use super::names::plain;
use crate::errors::Errors;
use crate::pieces::{parse_piece, split};
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::ItemForm;
use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Expr, Ident, Token, Visibility, braced, parenthesized, token};

const KEYWORDS: [&str; 8] =
    ["op", "type", "attribute", "enum", "flags", "class", "constraint", "directive"];

pub(super) struct Module {
    pub(super) attributes: Vec<Attribute>,
    pub(super) visibility: Visibility,
    pub(super) name: Ident,
    pub(super) items: Vec<Item>,
    pub(super) ops: Vec<Op>,
    pub(super) constraints: Vec<NamedConstraint>,
    /// What `custom<..>` can name, each with the marks that give its functions.
    pub(super) directives: Vec<Member>,
    /// The declarations that ops share. Each op that names one has been given a copy.
    classes: Vec<Op>,
}

pub(super) struct Item {
    pub(super) marks: Marks,
    pub(super) form: ItemForm,
    pub(super) name: Ident,
    /// Its parameters, or its cases.
    pub(super) members: Vec<Member>,
    pub(super) is_flags: bool,
    /// The integer type that an enum is stored in.
    pub(super) storage: Option<Ident>,
}

#[derive(Clone)]
pub(super) struct Op {
    pub(super) marks: Marks,
    pub(super) name: Ident,
    pub(super) variables: Vec<Member>,
    /// Its operands, attributes and successors, in the order that its builder takes them.
    pub(super) arguments: Vec<Member>,
    pub(super) results: Vec<Member>,
    pub(super) regions: Vec<(Member, Vec<Member>)>,
}

pub(super) struct NamedConstraint {
    pub(super) marks: Marks,
    pub(super) name: Ident,
    pub(super) kind: Kind,
    pub(super) predicate: Option<Expr>,
}

fn list<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    Ok(input.parse_terminated(T::parse, Token![,])?.into_iter().collect())
}

fn parenthesised<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let inside;
    parenthesized!(inside in input);
    list(&inside)
}

/// An op that has the parts and the marks of its class. A mark of its own replaces the class's of that name.
fn instance(mut marks: Marks, name: Ident, class: &Ident, classes: &[Op]) -> syn::Result<Op> {
    let Some(shared) = classes.iter().find(|known| known.name == *class) else {
        let known = Vec::from_iter(classes.iter().map(|known| plain(&known.name)));
        let message = format!("no class `{class}` is declared before this");
        let problem = Problem::unknown(message, &plain(class), known.iter().map(String::as_str));
        return Err(syn::Error::new_spanned(class, problem));
    };
    let is_text = |name: &Ident| {
        ["syntax", "assembly_format", "generic", "parse", "print"].iter().any(|text| name == text)
    };
    let has_text = marks.marks.iter().any(|mark| is_text(&mark.name));
    let mut inherited = shared.marks.marks.clone();
    inherited.retain(|mark| {
        let adds_up = mark.name == "canonicalize" || mark.name == "satisfies";
        adds_up || !(marks.has(&mark.name.to_string()) || has_text && is_text(&mark.name))
    });
    marks.marks.splice(..0, inherited);
    Ok(Op { marks, name, ..shared.clone() })
}

fn op(marks: Marks, input: ParseStream, classes: &[Op]) -> syn::Result<Op> {
    let name = name(input)?;
    if input.parse::<Option<Token![:]>>()?.is_some() {
        return instance(marks, name, &input.parse()?, classes);
    }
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
        op.results = if input.peek(token::Paren) {
            parenthesised(input)?
        } else {
            let only = Member::bare(Marks::default(), Ident::new("result", arrow.spans[1]));
            vec![Member { kind: Some(input.parse()?), ..only }]
        };
    }
    if input.peek(token::Brace) {
        let inside;
        braced!(inside in input);
        while !inside.is_empty() {
            let region = Member::bare(inside.parse()?, Ident::parse_any(&inside)?);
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

fn item(marks: Marks, form: ItemForm, is_flags: bool, input: ParseStream) -> syn::Result<Item> {
    let mut item =
        Item { marks, form, name: name(input)?, members: Vec::new(), is_flags, storage: None };
    if form == ItemForm::Enum && input.parse::<Option<Token![:]>>()?.is_some() {
        item.storage = Some(input.parse()?);
    }
    if input.peek(token::Brace) {
        let inside;
        braced!(inside in input);
        item.members = list(&inside)?;
    }
    Ok(item)
}

fn constraint(marks: Marks, input: ParseStream) -> syn::Result<NamedConstraint> {
    let name = input.parse()?;
    input.parse::<Token![=]>()?;
    let mut named = NamedConstraint { marks, name, kind: input.parse()?, predicate: None };
    if input.parse::<Option<Token![where]>>()?.is_some() {
        named.predicate = Some(input.parse()?);
    }
    Ok(named)
}

fn declaration(input: ParseStream, module: &mut Module) -> syn::Result<()> {
    let marks = input.parse()?;
    input.parse::<Visibility>()?;
    let keyword = Ident::parse_any(input)?;
    match keyword.to_string().as_str() {
        "op" => module.ops.push(op(marks, input, &module.classes)?),
        "class" => module.classes.push(op(marks, input, &module.classes)?),
        "type" => module.items.push(item(marks, ItemForm::Type, false, input)?),
        "attribute" => module.items.push(item(marks, ItemForm::Attribute, false, input)?),
        "enum" | "flags" => {
            module.items.push(item(marks, ItemForm::Enum, keyword == "flags", input)?)
        }
        "constraint" => module.constraints.push(constraint(marks, input)?),
        "directive" => module.directives.push(Member::bare(marks, input.parse()?)),
        other => {
            let problem =
                Problem::unknown(format!("a dialect cannot declare `{other}`"), other, KEYWORDS);
            return Err(syn::Error::new_spanned(&keyword, problem));
        }
    }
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
            constraints: Vec::new(),
            directives: Vec::new(),
            classes: Vec::new(),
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
