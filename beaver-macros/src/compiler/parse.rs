//! The grammar of `defcompiler!`. A statement that does not parse is reported and skipped.

use super::conditions::Conditions;
use super::parameters::Parameter;
use crate::errors::{Errors, error};
use crate::literals::{literal, peek_macro};
use crate::pieces::{is_punct, is_word, parse_piece, split};
use crate::syntax::{Field, Value, fields, pass_of_rules};
use beaver_plan::__internal::{Problem, SEPARATELY};
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::Parse;
use syn::parse::ParseStream;
use syn::{Attribute, Expr, Ident, LitStr, Path, Token, Visibility, token};

pub(super) struct Compiler {
    pub(super) attributes: Vec<Attribute>,
    pub(super) visibility: Visibility,
    pub(super) name: Ident,
    pub(super) parameters: Vec<Parameter>,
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
    /// The arguments, if there are any.
    Include(Path, Option<TokenStream>),
    If {
        condition: Box<Expr>,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Uses(Path),
    /// `dialect`, `choices` and the five settings, told apart by the keyword.
    Declaration(Value),
}

const KEYWORDS: [&str; 16] = [
    "pass",
    "if",
    "extern",
    "rules",
    "nested",
    SEPARATELY,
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

/// The tokens of each compiler.
pub(super) fn declarations(input: TokenStream) -> Vec<Vec<TokenTree>> {
    split(input, |start, _| !start.iter().any(|token| is_punct(token, '=')))
}

/// Parses one compiler, and leaves out whatever `#[cfg]` turns off.
pub(super) struct Grammar<'a> {
    pub(super) errors: &'a mut Errors,
    pub(super) conditions: &'a mut Conditions,
}

impl Grammar<'_> {
    pub(super) fn declaration(&mut self, tokens: Vec<TokenTree>) -> Option<Compiler> {
        self.unless_off(tokens, Self::compiler)
    }

    fn unless_off<T>(
        &mut self,
        tokens: Vec<TokenTree>,
        parse: fn(&mut Self, Vec<Attribute>, ParseStream) -> syn::Result<T>,
    ) -> Option<T> {
        let parsed = parse_piece(tokens, |input| {
            let mut attributes = Attribute::parse_outer(input)?;
            if self.conditions.hold(&mut attributes) {
                parse(self, attributes, input).map(Some)
            } else {
                input.parse::<TokenStream>().map(|_| None)
            }
        });
        self.errors.keep(parsed)?
    }

    fn compiler(
        &mut self,
        attributes: Vec<Attribute>,
        input: ParseStream,
    ) -> syn::Result<Compiler> {
        let visibility = input.parse()?;
        if input.parse::<Option<Token![fn]>>()?.is_none() {
            return Err(input.error(Problem::new(
                "expected a compiler",
                "write `fn name() { .. }` or `fn name() = expression;`",
            )));
        }
        let name: Ident = input.parse()?;
        let generics: syn::Generics = input.parse()?;
        if !generics.params.is_empty() {
            self.errors.add(
                &generics.params,
                "a compiler cannot be generic",
                "give it parameters, or declare one compiler for each case",
            );
        }
        let list;
        syn::parenthesized!(list in input);
        let mut parameters = Vec::new();
        for mut argument in list.parse_terminated(syn::FnArg::parse, Token![,])? {
            if let syn::FnArg::Typed(typed) = &mut argument
                && !self.conditions.hold(&mut typed.attrs)
            {
                continue;
            }
            parameters.extend(self.errors.keep(Parameter::of(argument)));
        }
        if let output @ syn::ReturnType::Type(..) = input.parse()? {
            self.errors.add(
                output,
                "a compiler has no return type to declare",
                "remove it; the function returns a `Plan`, or with parameters a `Result` of one",
            );
        }
        let body = if input.parse::<Option<Token![=]>>()?.is_some() {
            Body::Expression(input.parse()?)
        } else {
            Body::Block(self.block(input)?.unwrap_or_default())
        };
        Ok(Compiler { attributes, visibility, name, parameters, body })
    }

    fn block(&mut self, input: ParseStream) -> syn::Result<Option<Vec<Statement>>> {
        let inside;
        syn::braced!(inside in input);
        let pieces = split(inside.parse()?, |start, next| {
            let keyword = start.iter().find(|token| matches!(token, TokenTree::Ident(_)));
            // Braces in a condition are followed by more of it, and the last branch by a new statement.
            let starts_statement = next.is_none_or(|next| {
                is_punct(next, '#')
                    || (matches!(next, TokenTree::Ident(_)) && !is_word(Some(next), "else"))
            });
            is_word(keyword, "nested")
                || is_word(keyword, SEPARATELY)
                || (starts_statement
                    && ["if", "for", "while", "match"].iter().any(|word| is_word(keyword, word)))
        });
        let is_empty = pieces.is_empty();
        let statements =
            pieces.into_iter().filter_map(|piece| self.unless_off(piece, Self::statement));
        Ok(if is_empty { None } else { Some(statements.collect()) })
    }

    /// What follows `if`.
    fn branches(&mut self, input: ParseStream) -> syn::Result<StatementForm> {
        let condition = Box::new(Expr::parse_without_eager_brace(input)?);
        let then = self.block(input)?.unwrap_or_default();
        let otherwise = match input.parse::<Option<Token![else]>>()? {
            None => Vec::new(),
            Some(_) if input.peek(Token![if]) => vec![self.statement(Vec::new(), input)?],
            Some(_) => self.block(input)?.unwrap_or_default(),
        };
        Ok(StatementForm::If { condition, then, otherwise })
    }

    fn statement(
        &mut self,
        attributes: Vec<Attribute>,
        input: ParseStream,
    ) -> syn::Result<Statement> {
        let keyword = Ident::parse_any(input).map_err(|_| {
            input.error(Problem::new(
                "expected a step or a setting",
                "start with `pass`, `nested` or `transform`",
            ))
        })?;
        let kind = match keyword.to_string().as_str() {
            "pass" if is_string(input) => {
                let text = string(input, "passes", "pass \"cse\";")?;
                let options = optional_fields(input)?;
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
            "rules" => StatementForm::RustPass(pass_of_rules(path(input, "rules")?), Vec::new()),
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
                self.block(input)?,
            ),
            SEPARATELY => {
                StatementForm::Nested(LitStr::new(SEPARATELY, keyword.span()), self.block(input)?)
            }
            "transform" => StatementForm::Transform(input.parse()?, optional_fields(input)?),
            "include" => {
                let path = path(input, "include")?;
                let mut arguments = TokenStream::new();
                if input.peek(token::Paren) {
                    let inside;
                    syn::parenthesized!(inside in input);
                    arguments = inside.parse()?;
                }
                StatementForm::Include(
                    path,
                    Some(arguments).filter(|arguments| !arguments.is_empty()),
                )
            }
            "if" => self.branches(input)?,
            "let" | "for" | "while" | "loop" | "match" => {
                let help = "a block has `if` and `else`, and any expression as a value; for more, write `fn name() = expression;`";
                return Err(error(&keyword, format!("a block cannot have `{keyword}`"), help));
            }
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
}

fn is_string(input: ParseStream) -> bool {
    input.peek(LitStr) || peek_macro(input).is_some()
}

fn string(input: ParseStream, what: &str, example: &str) -> syn::Result<LitStr> {
    if is_string(input)
        && let syn::Lit::Str(text) = literal(input)?
    {
        return Ok(text);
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
    if input.peek(token::Paren) && keyword != "include" {
        return Err(error(
            input.parse::<TokenTree>()?,
            format!("`{keyword}` takes a name, not a call"),
            "remove the brackets",
        ));
    }
    Ok(path)
}
