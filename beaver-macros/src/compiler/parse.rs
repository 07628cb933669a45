//! The grammar of `defcompiler!`. A statement that does not parse is reported and skipped.

use crate::errors::{Errors, error};
use crate::syntax::{Field, Value, fields};
use beaver_plan::__internal::Problem;
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, Ident, LitStr, Path, Token, Visibility, token};

pub(super) struct Compiler {
    pub(super) attributes: Vec<Attribute>,
    pub(super) visibility: Visibility,
    pub(super) name: Ident,
    pub(super) body: Body,
}

pub(super) enum Body {
    Block(Vec<Statement>),
    Expression(Box<Expr>),
}

pub(super) struct Statement {
    pub(super) attributes: Vec<Attribute>,
    pub(super) keyword: Ident,
    pub(super) kind: StatementForm,
}

pub(super) enum StatementForm {
    Pipeline(LitStr, Vec<Field>),
    RustPass(Path, Vec<Field>),
    InlinePass(LitStr, Vec<Field>, Box<Expr>),
    ExternPass(LitStr, Vec<Field>),
    /// `None` for a body with no tokens at all.
    Nested(LitStr, Option<Vec<Statement>>),
    Transform(Value, Vec<Field>),
    Include(Path),
    Uses(Path),
    /// `dialect`, `choices` and the five settings, told apart by the keyword.
    Declaration(Value),
}

const KEYWORDS: [&str; 13] = [
    "pass",
    "extern",
    "nested",
    "transform",
    "include",
    "dialect",
    "uses",
    "choices",
    "target",
    "schema_version",
    "bytecode_version",
    "context",
    "telemetry",
];

fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(found)) if found == word)
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn is_braces(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// Cuts `tokens` after each `;`, which is dropped, and after the braces that end a piece.
fn split(
    tokens: TokenStream,
    ends_with_braces: impl Fn(&[TokenTree]) -> bool,
) -> Vec<Vec<TokenTree>> {
    let mut pieces = vec![Vec::new()];
    for token in tokens {
        let last = pieces.len() - 1;
        let (is_semicolon, is_body) =
            (is_punct(&token, ';'), is_braces(&token) && ends_with_braces(&pieces[last]));
        if !is_semicolon {
            pieces[last].push(token);
        }
        if is_semicolon || is_body {
            pieces.push(Vec::new());
        }
    }
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// Parses a piece. An error at its end is put on its last token, not on the whole macro.
fn parse_piece<T>(
    piece: Vec<TokenTree>,
    parser: impl FnOnce(ParseStream) -> syn::Result<T>,
) -> syn::Result<T> {
    let last = piece.last().map_or_else(Span::call_site, TokenTree::span);
    let mut group = proc_macro2::Group::new(Delimiter::Parenthesis, piece.into_iter().collect());
    group.set_span(last);
    let unwrap = |input: ParseStream| {
        let inside;
        syn::parenthesized!(inside in input);
        let parsed = parser(&inside)?;
        match inside.parse::<Option<TokenTree>>()? {
            Some(extra) => {
                Err(error(extra, "expected `;` before this", "end each statement with `;`"))
            }
            None => Ok(parsed),
        }
    };
    unwrap.parse2(TokenTree::from(group).into())
}

pub(super) fn compilers(input: TokenStream, errors: &mut Errors) -> Vec<Compiler> {
    let mut compilers: Vec<Compiler> = Vec::new();
    for piece in split(input, |start| !start.iter().any(|token| is_punct(token, '='))) {
        let parsed = parse_piece(piece, |input| compiler(input, errors));
        let Some(compiler) = errors.keep(parsed) else { continue };
        let is_conditional =
            compiler.attributes.iter().any(|attribute| attribute.path().is_ident("cfg"));
        if !is_conditional && compilers.iter().any(|earlier| earlier.name == compiler.name) {
            errors.add(
                &compiler.name,
                format!("there is already a compiler named `{}`", compiler.name),
                "rename one of them",
            );
        } else {
            compilers.push(compiler);
        }
    }
    compilers
}

fn compiler(input: ParseStream, errors: &mut Errors) -> syn::Result<Compiler> {
    let (attributes, visibility) = (Attribute::parse_outer(input)?, input.parse()?);
    if input.parse::<Option<Token![fn]>>()?.is_none() {
        return Err(input.error(Problem::new(
            "expected a compiler",
            "write `fn name() { .. }` or `fn name() = expression;`",
        )));
    }
    let name: Ident = input.parse()?;
    let generics: syn::Generics = input.parse()?;
    if !generics.params.is_empty() {
        errors.add(
            &generics.params,
            "a compiler cannot be generic",
            "declare one compiler for each case, or build the plan at run time",
        );
    }
    let arguments;
    syn::parenthesized!(arguments in input);
    let arguments: TokenStream = arguments.parse()?;
    if !arguments.is_empty() {
        errors.add(
            arguments,
            "a compiler takes no arguments",
            "write an ordinary function that builds a `Plan` from them",
        );
    }
    if let output @ syn::ReturnType::Type(..) = input.parse()? {
        errors.add(
            output,
            "a compiler has no return type to declare",
            "remove it; the function returns a `Plan`",
        );
    }
    let body = if input.parse::<Option<Token![=]>>()?.is_some() {
        Body::Expression(input.parse()?)
    } else {
        Body::Block(block(input, errors)?.unwrap_or_default())
    };
    Ok(Compiler { attributes, visibility, name, body })
}

fn block(input: ParseStream, errors: &mut Errors) -> syn::Result<Option<Vec<Statement>>> {
    let inside;
    syn::braced!(inside in input);
    let pieces = split(inside.parse()?, |start| {
        is_word(start.iter().find(|token| matches!(token, TokenTree::Ident(_))), "nested")
    });
    if pieces.is_empty() {
        return Ok(None);
    }
    let statement = |piece| {
        let parsed = parse_piece(piece, |input| statement(input, errors));
        errors.keep(parsed)
    };
    Ok(Some(pieces.into_iter().filter_map(statement).collect()))
}

fn string(input: ParseStream, what: &str, example: &str) -> syn::Result<LitStr> {
    if input.peek(LitStr) {
        return input.parse();
    }
    Err(input
        .error(Problem::new(format!("expected {what} in quotes"), format!("write `{example}`"))))
}

fn optional_fields(input: ParseStream) -> syn::Result<Vec<Field>> {
    if input.peek(token::Brace) { fields(input) } else { Ok(Vec::new()) }
}

fn path(input: ParseStream, keyword: &str) -> syn::Result<Path> {
    let path = Path::parse_mod_style(input).map_err(|_| {
        input.error(Problem::new("expected a path", format!("write `{keyword} some::name;`")))
    })?;
    if input.peek(token::Paren) {
        return Err(error(
            input.parse::<TokenTree>()?,
            format!("`{keyword}` takes a name, not a call"),
            "remove the brackets",
        ));
    }
    Ok(path)
}

fn statement(input: ParseStream, errors: &mut Errors) -> syn::Result<Statement> {
    let attributes = Attribute::parse_outer(input)?;
    let keyword = Ident::parse_any(input).map_err(|_| {
        input.error(Problem::new(
            "expected a step or a setting",
            "start with `pass`, `nested` or `transform`",
        ))
    })?;
    let kind = match keyword.to_string().as_str() {
        "pass" if input.peek(LitStr) => {
            let (text, options) = (input.parse()?, optional_fields(input)?);
            match input.parse::<Option<Token![=]>>()? {
                Some(_) => StatementForm::InlinePass(text, options, input.parse()?),
                None => StatementForm::Pipeline(text, options),
            }
        }
        "pass" if input.peek(Token![|]) => {
            return Err(input.error(Problem::new(
                "an inline pass needs a name",
                "write `#[version(1)] pass \"name\" = |cx| { .. };`",
            )));
        }
        "pass" => StatementForm::RustPass(path(input, "pass")?, optional_fields(input)?),
        "extern" => {
            if !input.parse::<Ident>().is_ok_and(|word| word == "pass") {
                return Err(error(
                    keyword,
                    "expected `pass` after `extern`",
                    "write `extern pass \"name\";`",
                ));
            }
            StatementForm::ExternPass(
                string(input, "the pass's name", "extern pass \"name\";")?,
                optional_fields(input)?,
            )
        }
        "nested" => StatementForm::Nested(
            string(input, "an op's name", "nested \"func.func\" { .. }")?,
            block(input, errors)?,
        ),
        "transform" => StatementForm::Transform(input.parse()?, optional_fields(input)?),
        "include" => StatementForm::Include(path(input, "include")?),
        "uses" => StatementForm::Uses(path(input, "uses")?),
        word if KEYWORDS.contains(&word) => StatementForm::Declaration(input.parse()?),
        word => {
            let problem =
                Problem::unknown(format!("unknown step or setting `{word}`"), word, KEYWORDS);
            return Err(syn::Error::new_spanned(keyword, problem));
        }
    };
    Ok(Statement { attributes, keyword, kind })
}
