//! The grammar of `defrules!`. A rule that does not parse is reported and skipped.
//!
//! The right side is parsed as Rust, and the calls in it that are spelt as ops are then picked out.

use super::tree::{Call, Number, Pattern, Rule, Samples, Set, Term, is_variable, ungrouped};
use crate::errors::{Errors, error};
use crate::pieces::{parse_piece, split};
use crate::syntax::first_span;
use beaver_plan::__internal::Problem;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{
    Attribute, Expr, ExprCall, Ident, LitStr, Member, Path, Token, braced, bracketed,
    parenthesized, token,
};

const FORM: &str = "write `rule name: dialect::op(x, y) => x;`";

/// A function in one of these is Rust's, and no op.
const NO_DIALECTS: [&str; 18] = [
    "self", "super", "crate", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize", "f32", "f64", "bool",
];

fn is_op(path: &Path) -> bool {
    let names = Vec::from_iter(path.segments.iter().map(|segment| &segment.ident));
    let [.., dialect, op] = names[..] else { return false };
    is_variable(dialect)
        && is_variable(op)
        && !NO_DIALECTS.iter().any(|word| dialect == word)
        && !["std", "core"].iter().any(|word| names[0] == word)
        && path.segments.iter().all(|segment| segment.arguments.is_none())
}

impl<T> Call<T> {
    fn new(path: Path) -> Self {
        Self { path, arguments: Vec::new(), parts: Vec::new(), result: None }
    }

    fn add(&mut self, name: Option<Ident>, argument: T) -> syn::Result<()> {
        match (name, self.parts.last()) {
            (Some(name), _) if self.parts.iter().any(|(other, _)| *other == name) => {
                return Err(error(&name, format!("`{name}` is given twice"), "keep one of them"));
            }
            (Some(name), _) => self.parts.push((name, argument)),
            (None, Some((name, _))) => {
                let message = format!("`{name} = ..` stands before an argument without a name");
                return Err(error(name, message, "move it to the end"));
            }
            (None, None) => self.arguments.push(argument),
        }
        Ok(())
    }
}

fn op_pattern(input: ParseStream) -> syn::Result<Call<Pattern>> {
    let mut call = Call::new(input.parse()?);
    if input.peek(Token![.]) {
        let message = "a rule names an op by its function in Rust";
        return Err(error(&call.path, message, "write `arith::addi(x, y)` for `arith.addi`"));
    } else if !is_op(&call.path) || !input.peek(token::Paren) {
        let help = "name an op with its dialect's module, as in `arith::addi(x, y)`";
        return Err(error(&call.path, "expected an op", help));
    }
    let inside;
    parenthesized!(inside in input);
    while !inside.is_empty() {
        let mut name = None;
        if inside.peek(Ident) && inside.peek2(Token![=]) {
            name = Some(inside.parse()?);
            inside.parse::<Token![=]>()?;
        }
        call.add(name, pattern(&inside)?)?;
        if !inside.is_empty() {
            inside.parse::<Token![,]>()?;
        }
    }
    if input.parse::<Option<Token![.]>>()?.is_some() {
        call.result = Some(input.parse()?);
    }
    Ok(call)
}

fn number(input: ParseStream) -> syn::Result<Number> {
    if input.parse::<Option<Token![_]>>()?.is_some() {
        return Ok(Number::Any);
    } else if input.is_empty() {
        let help = "write `constant(n: i64)`, `constant(0)` or `constant(_)`";
        return Err(input.error(Problem::new("this constant has no value", help)));
    }
    let is_name = !input.peek2(Token![::])
        && input.fork().parse::<Ident>().is_ok_and(|name| is_variable(&name));
    if !is_name {
        return Ok(Number::Equal(input.parse()?));
    }
    let name = input.parse()?;
    let ty = input.parse::<Option<Token![:]>>()?.map(|_| input.parse()).transpose()?;
    Ok(Number::Name(name, ty))
}

fn pattern(input: ParseStream) -> syn::Result<Pattern> {
    let span = input.span();
    let inside;
    if input.parse::<Option<Token![_]>>()?.is_some() {
        return Ok(Pattern::Any);
    } else if input.peek(token::Bracket) {
        bracketed!(inside in input);
        let items = inside.parse_terminated(pattern, Token![,])?;
        return Ok(Pattern::List(span, items.into_iter().collect()));
    } else if input.peek(Ident) && input.peek2(Token![@]) {
        let name = input.parse()?;
        input.parse::<Token![@]>()?;
        return Ok(Pattern::Bound(name, Box::new(pattern(input)?)));
    }
    let ahead = input.fork();
    let Ok(path) = Path::parse_mod_style(&ahead) else {
        return Ok(Pattern::Equal(input.parse()?));
    };
    let is_call = ahead.peek(token::Paren);
    Ok(match path.get_ident() {
        Some(word) if is_call && word == "constant" => {
            input.parse::<Ident>()?;
            parenthesized!(inside in input);
            Pattern::Constant(span, number(&inside)?)
        }
        Some(word) if is_call && word == "Some" => {
            input.parse::<Ident>()?;
            parenthesized!(inside in input);
            Pattern::Present(span, Box::new(pattern(&inside)?))
        }
        Some(word) if word == "None" => Pattern::Absent(input.parse::<Ident>()?.span()),
        Some(name) if is_variable(name) && (is_call || ahead.peek(Token![.])) => {
            Pattern::Op(op_pattern(input)?)
        }
        Some(name) if is_variable(name) => Pattern::Name(input.parse()?),
        _ if is_op(&path) => Pattern::Op(op_pattern(input)?),
        _ => Pattern::Equal(input.parse()?),
    })
}

fn terms<'e>(values: impl IntoIterator<Item = &'e Expr>) -> syn::Result<Vec<Term>> {
    values.into_iter().map(term).collect()
}

/// The term for a call, unless it is one of a Rust function.
fn called(call: &ExprCall) -> syn::Result<Option<Term>> {
    let Expr::Path(function) = ungrouped(&call.func) else { return Ok(None) };
    let path = &function.path;
    let arguments = Vec::from_iter(&call.args);
    let boxed = |value: &Expr| Box::new(value.clone());
    if path.is_ident("constant") {
        return match arguments[..] {
            [value] => Ok(Some(Term::Constant(first_span(path), boxed(value), None))),
            [value, ty] => {
                Ok(Some(Term::Constant(first_span(path), boxed(value), Some(boxed(ty)))))
            }
            _ => Err(error(
                call,
                "a constant has one value, and perhaps a type",
                "write `constant(0)` or `constant(0, x.ty())`",
            )),
        };
    } else if let (true, [only]) = (path.is_ident("Some"), &arguments[..]) {
        return Ok(Some(Term::Present(first_span(path), Box::new(term(only)?))));
    } else if !is_op(path) {
        return Ok(None);
    }
    let mut op = Call::new(path.clone());
    for argument in arguments {
        match ungrouped(argument) {
            Expr::Assign(part) => {
                op.add(Some(syn::parse2(part.left.to_token_stream())?), term(&part.right)?)?
            }
            other => op.add(None, term(other)?)?,
        }
    }
    Ok(Some(Term::Op(op)))
}

fn term(value: &Expr) -> syn::Result<Term> {
    Ok(match ungrouped(value) {
        Expr::Call(call) if let Some(term) = called(call)? => term,
        Expr::Field(field)
            if let Member::Named(result) = &field.member
                && let Term::Op(op) = term(&field.base)? =>
        {
            Term::Op(Call { result: Some(result.clone()), ..op })
        }
        Expr::Array(list) => Term::List(first_span(list), terms(&list.elems)?),
        Expr::Paren(inner) => term(&inner.expr)?,
        Expr::Infer(blank) => {
            let help = "name it on the left, and write that name here";
            return Err(error(blank, "`_` cannot stand on the right", help));
        }
        other => Term::Rust(Box::new(other.clone())),
    })
}

fn samples(attributes: &[Attribute]) -> syn::Result<Samples> {
    const KNOWN: [&str; 3] = ["types", "constants", "sample"];
    let text = |value: &Expr| syn::parse2::<LitStr>(value.to_token_stream());
    let mut samples = Samples::default();
    for attribute in attributes.iter().filter(|attribute| !attribute.path().is_ident("doc")) {
        let name = attribute.path().to_token_stream().to_string();
        if name == "version" || name == "cfg" {
            let message = format!("`#[{name}]` cannot stand on one rule");
            return Err(error(attribute.path(), message, "put it on the module"));
        } else if !KNOWN.contains(&name.as_str()) {
            let problem = Problem::unknown(format!("unknown attribute `{name}`"), &name, KNOWN);
            return Err(syn::Error::new_spanned(attribute.path(), problem));
        }
        let values = match ungrouped(&attribute.meta.require_name_value()?.value) {
            Expr::Array(list) => Vec::from_iter(&list.elems),
            one => vec![one],
        };
        for value in values {
            match name.as_str() {
                "types" => samples.types.push(text(value)?),
                "constants" => samples.constants.push(value.clone()),
                _ => samples.functions.push(text(value)?),
            }
        }
    }
    Ok(samples)
}

fn rule(attributes: &[Attribute], input: ParseStream) -> syn::Result<Rule> {
    let tokens = input.fork().parse()?;
    let expected = |what: &str| input.error(Problem::new(format!("expected {what}"), FORM));
    if !input.fork().parse::<Ident>().is_ok_and(|word| word == "rule") {
        return Err(expected("a rule"));
    }
    input.parse::<Ident>()?;
    if !input.peek(Ident::peek_any) || !input.peek2(Token![:]) || input.peek2(Token![::]) {
        return Err(expected("the rule's name and `:`"));
    }
    let name = Ident::parse_any(input)?;
    input.parse::<Token![:]>()?;
    let mut root_name = None;
    if input.peek2(Token![@]) {
        root_name = Some(input.parse()?);
        input.parse::<Token![@]>()?;
    }
    let root = op_pattern(input)?;
    if let Some(result) = &root.result {
        let help = "remove this, and write `(first, second)` on the right";
        return Err(error(result, "a rule replaces all the results of its root", help));
    }
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
    if input.parse::<Option<Token![=>]>>()?.is_none() {
        return Err(expected("`=>` or a guard"));
    }
    let right_tokens: TokenStream = input.fork().parse()?;
    let right = match ungrouped(&input.parse()?) {
        Expr::Tuple(results) => terms(&results.elems)?,
        Expr::Array(results) => terms(&results.elems)?,
        only => vec![term(only)?],
    };
    let samples = samples(attributes)?;
    Ok(Rule { samples, name, root_name, root, guard, right, right_tokens, tokens })
}

fn item(input: ParseStream, set: &mut Set) -> syn::Result<()> {
    let attributes = Attribute::parse_outer(input)?;
    if input.peek(Token![use]) {
        let import: TokenStream = input.parse()?;
        set.imports.push(syn::parse2(quote::quote!(#(#attributes)* #import;))?);
    } else {
        set.rules.push(rule(&attributes, input)?);
    }
    Ok(())
}

pub(super) fn set(tokens: Vec<proc_macro2::TokenTree>, errors: &mut Errors) -> Option<Set> {
    let parsed = parse_piece(tokens, |input| {
        let attributes = Attribute::parse_outer(input)?;
        let visibility = input.parse()?;
        if input.parse::<Option<Token![mod]>>()?.is_none() {
            let problem = Problem::new("expected a rule set", "write `mod name { rule .. }`");
            return Err(input.error(problem));
        }
        let name = input.parse()?;
        let mut set = Set { attributes, visibility, name, imports: Vec::new(), rules: Vec::new() };
        let inside;
        braced!(inside in input);
        let pieces = split(inside.parse()?, |_, _| false);
        if pieces.is_empty() {
            errors.add(&set.name, "this set has no rule", FORM);
        }
        for piece in pieces {
            errors.keep(parse_piece(piece, |input| item(input, &mut set)));
        }
        Ok(set)
    });
    errors.keep(parsed)
}
