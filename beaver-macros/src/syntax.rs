//! The small expression language of options, settings, attribute arguments and schedules.

use crate::errors::{Errors, error};
use crate::literals::is_known_macro;
use beaver_plan::__internal::Problem;
use beaver_plan::OptionValue;
use proc_macro2::Delimiter;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr};
use syn::{Ident, Lit, LitStr, Pat, Path, Token, braced, bracketed, parenthesized, token};

#[derive(Clone)]
pub(crate) struct Value {
    pub(crate) kind: ValueForm,
    tokens: TokenStream,
}

#[derive(Clone)]
pub(crate) enum ValueForm {
    /// Anything but a list.
    Literal(OptionValue),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Map(Vec<Field>),
    Path(Path),
    Call {
        function: Path,
        arguments: Vec<Value>,
        named: Vec<Field>,
    },
    Closure(Closure),
    /// Any other Rust expression.
    Expression,
}

#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) key: String,
    pub(crate) key_token: TokenTree,
    pub(crate) value: Value,
}

#[derive(Clone)]
pub(crate) struct Closure {
    /// Each with its type, if it has one.
    pub(crate) parameters: Vec<(Ident, Option<Ident>)>,
    pub(crate) statements: Vec<(Vec<Attribute>, Option<Pat>, Value)>,
    pub(crate) tail: Option<Box<Value>>,
}

impl ToTokens for Value {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }
}

/// The span of the first token, which is all that generated code can carry.
pub(crate) fn first_span(tokens: impl ToTokens) -> Span {
    tokens.into_token_stream().into_iter().next().map_or_else(Span::call_site, |token| token.span())
}

/// The path of the pass in the module of a rule set.
pub(crate) fn pass_of_rules(mut module: syn::Path) -> syn::Path {
    let span = module.segments.last().map_or_else(Span::call_site, |last| last.ident.span());
    module.segments.push(syn::Ident::new("RULE_SET", span).into());
    module
}

fn separated<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    Ok(Punctuated::<T, Token![,]>::parse_terminated(input)?.into_iter().collect())
}

fn is_at_end(input: ParseStream) -> bool {
    input.is_empty() || input.peek(Token![,]) || input.peek(Token![;]) || input.peek(token::Brace)
}

/// Reads Beaver's own forms where they account for the whole value, and otherwise any Rust expression.
fn form(input: ParseStream) -> syn::Result<ValueForm> {
    // Whatever is wrong with these, taking them for Rust would only hide it.
    if input.peek(Token![|]) || is_known_macro(input) {
        return input.parse();
    }
    let own = input.fork();
    let rust = input.fork();
    let parsed = own.parse::<ValueForm>();
    if (parsed.is_err() || !is_at_end(&own)) && rust.parse::<Expr>().is_ok() && is_at_end(&rust) {
        input.advance_to(&rust);
        return Ok(ValueForm::Expression);
    }
    input.advance_to(&own);
    parsed
}

impl Parse for Value {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        // A fragment of `macro_rules!` comes in invisible brackets.
        if let Some((inside, _, _)) = input.cursor().group(Delimiter::None) {
            let after = input.fork();
            after.parse::<TokenTree>()?;
            if is_at_end(&after) {
                input.advance_to(&after);
                return syn::parse2(inside.token_stream());
            }
        }
        let mut cursor = input.cursor();
        let kind = form(input)?;
        let mut tokens = TokenStream::new();
        while cursor < input.cursor()
            && let Some((token, next)) = cursor.token_tree()
        {
            tokens.extend([token]);
            cursor = next;
        }
        Ok(Self { kind, tokens })
    }
}

impl Parse for ValueForm {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let inside;
        if input.peek(Lit) || input.peek(Token![-]) || is_known_macro(input) {
            literal(crate::literals::literal(input)?).map(Self::Literal)
        } else if input.peek(token::Bracket) {
            bracketed!(inside in input);
            separated(&inside).map(Self::List)
        } else if input.peek(token::Paren) {
            parenthesized!(inside in input);
            separated(&inside).map(Self::Tuple)
        } else if input.peek(token::Brace) {
            fields(input).map(Self::Map)
        } else if input.peek(Token![|]) {
            input.parse().map(Self::Closure)
        } else if input.peek(Ident::peek_any) || input.peek(Token![::]) {
            let function = Path::parse_mod_style(input)?;
            if !input.peek(token::Paren) {
                return Ok(Self::Path(function));
            }
            parenthesized!(inside in input);
            let mut arguments = Vec::new();
            let mut named = Vec::new();
            while !inside.is_empty() {
                if inside.peek2(Token![:]) && !inside.peek2(Token![::]) {
                    named.push(inside.parse()?);
                } else {
                    arguments.push(inside.parse()?);
                }
                if !inside.is_empty() {
                    inside.parse::<Token![,]>()?;
                }
            }
            Ok(Self::Call { function, arguments, named })
        } else {
            Err(input.error("expected a value"))
        }
    }
}

fn literal(literal: Lit) -> syn::Result<OptionValue> {
    Ok(match &literal {
        Lit::Bool(value) => value.value.into(),
        Lit::Int(value) => OptionValue::Integer(value.base10_parse()?),
        Lit::Float(value) => value.base10_parse::<f64>()?.into(),
        Lit::Str(value) => value.value().into(),
        _ => {
            return Err(error(
                literal,
                "this kind of literal has no meaning here",
                "give a number, a string, `true` or `false`",
            ));
        }
    })
}

/// Parses `{ key: value, .. }`.
pub(crate) fn fields(input: ParseStream) -> syn::Result<Vec<Field>> {
    let inside;
    braced!(inside in input);
    separated(&inside)
}

impl Parse for Field {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (key, key_token) = if input.peek(LitStr) {
            let key: LitStr = input.parse()?;
            (key.value(), key.token().into())
        } else {
            let key = Ident::parse_any(input)?;
            (key.unraw().to_string(), key.into())
        };
        if matches!(key_token, TokenTree::Ident(_)) && (input.is_empty() || input.peek(Token![,])) {
            return Ok(Self { key, value: syn::parse2(key_token.to_token_stream())?, key_token });
        }
        if input.parse::<Option<Token![:]>>()?.is_none() {
            return Err(error(
                key_token,
                format!("expected `:` after `{key}`"),
                "write `some_key: value`, with `_` for `-`",
            ));
        }
        Ok(Self { key, key_token, value: input.parse()? })
    }
}

impl Parse for Closure {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        input.parse::<Token![|]>()?;
        let mut closure = Self { parameters: Vec::new(), statements: Vec::new(), tail: None };
        while input.parse::<Option<Token![|]>>()?.is_none() {
            let name = Ident::parse_any(input)?;
            let kind = input.parse::<Option<Token![:]>>()?.map(|_| input.parse()).transpose()?;
            closure.parameters.push((name, kind));
            input.parse::<Option<Token![,]>>()?;
        }
        if !input.peek(token::Brace) {
            closure.tail = Some(Box::new(input.parse()?));
            return Ok(closure);
        }
        let body;
        braced!(body in input);
        while !body.is_empty() {
            let attributes = Attribute::parse_outer(&body)?;
            if body.peek(Token![for])
                || body.peek(Token![if])
                || body.peek(Token![while])
                || body.peek(Token![match])
            {
                let help = "use `foreach` or `alternatives`, put `if` around the whole `transform`, or use `Schedule::build`";
                return Err(error(
                    body.parse::<TokenTree>()?,
                    "a schedule is a list of calls, with no Rust control flow",
                    help,
                ));
            }
            let mut pattern = None;
            if body.parse::<Option<Token![let]>>()?.is_some() {
                pattern = Some(Pat::parse_single(&body)?);
                body.parse::<Token![=]>()?;
            }
            let value = body.parse()?;
            if body.is_empty() && pattern.is_none() && attributes.is_empty() {
                closure.tail = Some(Box::new(value));
            } else {
                body.parse::<Token![;]>()?;
                closure.statements.push((attributes, pattern, value));
            }
        }
        Ok(closure)
    }
}

impl Value {
    /// Whether any part of it is a Rust expression, which only generated code can work out.
    pub(crate) fn is_computed(&self) -> bool {
        match &self.kind {
            ValueForm::Literal(_) | ValueForm::Map(_) | ValueForm::Closure(_) => false,
            ValueForm::List(items) => items.iter().any(Self::is_computed),
            ValueForm::Tuple(_)
            | ValueForm::Path(_)
            | ValueForm::Call { .. }
            | ValueForm::Expression => true,
        }
    }

    pub(crate) fn expected(&self, what: &str) -> syn::Error {
        error(
            self,
            format!("expected {what}"),
            "this is checked at compile time, where a macro cannot see variables or constants; write a literal, `env!` or `concat!`",
        )
    }

    fn mismatch(&self, what: &str) -> syn::Error {
        match self.kind {
            ValueForm::Literal(_) | ValueForm::List(_) => {
                error(self, "this value has the wrong type", format!("give {what}"))
            }
            _ => self.expected(what),
        }
    }

    pub(crate) fn option_value(&self) -> syn::Result<OptionValue> {
        match &self.kind {
            ValueForm::Literal(value) => Ok(value.clone()),
            ValueForm::List(items) => items
                .iter()
                .map(Self::option_value)
                .collect::<Result<_, _>>()
                .map(OptionValue::List),
            _ => Err(self.expected("a literal or a list of literals")),
        }
    }

    pub(crate) fn string(&self) -> syn::Result<String> {
        match &self.kind {
            ValueForm::Literal(OptionValue::Text(text)) => Ok(text.clone()),
            _ => Err(self.mismatch("a string")),
        }
    }

    pub(crate) fn boolean(&self) -> syn::Result<bool> {
        match self.kind {
            ValueForm::Literal(OptionValue::Bool(value)) => Ok(value),
            _ => Err(self.mismatch("`true` or `false`")),
        }
    }

    pub(crate) fn integer<T: TryFrom<i128>>(&self, what: &str) -> syn::Result<T> {
        match self.kind {
            ValueForm::Literal(OptionValue::Integer(value)) => value.try_into().map_err(|_| {
                error(self, format!("{value} is out of range"), format!("give {what}"))
            }),
            _ => Err(self.mismatch(what)),
        }
    }

    pub(crate) fn list(&self) -> syn::Result<&[Value]> {
        match &self.kind {
            ValueForm::List(items) => Ok(items),
            _ => Err(self.mismatch("a list in `[..]`")),
        }
    }

    pub(crate) fn strings(&self) -> syn::Result<Vec<String>> {
        self.list()?.iter().map(Self::string).collect()
    }

    pub(crate) fn path(&self) -> syn::Result<&Path> {
        match &self.kind {
            ValueForm::Path(path) => Ok(path),
            _ => Err(error(self, "expected a name", "write it without quotes")),
        }
    }

    /// The name and only argument of a call like `file("..")`.
    pub(crate) fn simple_call(&self) -> Option<(String, &Value)> {
        match &self.kind {
            ValueForm::Call { function, arguments, named }
                if named.is_empty() && arguments.len() == 1 =>
            {
                Some((function.get_ident()?.to_string(), &arguments[0]))
            }
            _ => None,
        }
    }

    pub(crate) fn flag(token: &Ident) -> Self {
        Self { kind: ValueForm::Literal(true.into()), tokens: token.to_token_stream() }
    }
}

/// The fields whose keys are not repeated, and are among `known` if that is given.
pub(crate) fn checked_fields<'a>(
    fields: &'a [Field],
    owner: &str,
    known: Option<&[&str]>,
    errors: &mut Errors,
) -> Vec<&'a Field> {
    let mut kept: Vec<&Field> = Vec::new();
    for field in fields {
        let key = &field.key;
        if let Some(known) = known.filter(|known| !known.contains(&key.as_str())) {
            errors.problem(
                &field.key_token,
                Problem::unknown(format!("`{owner}` has no `{key}`"), key, known.iter().copied()),
            );
        } else if kept.iter().any(|earlier| earlier.key == *key) {
            errors.add(&field.key_token, format!("`{key}` is given twice"), "keep one of them");
        } else {
            kept.push(field);
        }
    }
    kept
}

pub(crate) fn dialect_name(value: &Value) -> syn::Result<String> {
    let name = value.string()?;
    match name.split_once('.') {
        Some((dialect, _)) => Err(error(
            value,
            format!("`{name}` is an op, not a dialect"),
            format!("write \"{dialect}\""),
        )),
        None => Ok(name),
    }
}
