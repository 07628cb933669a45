//! A digest of a callback's tokens that comments and rustfmt leave alone. Lock files store it.

use beaver_plan::Identity;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Expr, ExprClosure, ReturnType, Stmt};

/// The fingerprint of `code`, an item or a closure, and of the `settings` that affect its behaviour.
pub(crate) fn fingerprint(code: TokenStream, settings: &[String]) -> String {
    let mut block: syn::Block = match syn::parse2(quote::quote!({ #code })) {
        Ok(block) => block,
        Err(_) => return String::new(),
    };
    WithoutOptionalBraces.visit_block_mut(&mut block);
    fingerprint_of_tokens(block.into_token_stream(), settings)
}

/// As [`fingerprint`], for tokens that are not Rust.
pub(crate) fn fingerprint_of_tokens(tokens: TokenStream, settings: &[String]) -> String {
    let mut words = settings.to_vec();
    add_words(tokens, false, &mut words);
    Identity::of(words.join("\0").as_bytes()).to_string()
}

/// rustfmt adds and removes the braces around a closure's or a match arm's one expression.
struct WithoutOptionalBraces;

fn unwrap_block(expression: &mut Expr) {
    while let Expr::Block(block) = expression
        && block.label.is_none()
    {
        *expression = match block.block.stmts.as_slice() {
            [
                Stmt::Expr(only, None)
                | Stmt::Expr(only @ (Expr::Return(_) | Expr::Break(_) | Expr::Continue(_)), _),
            ] => only.clone(),
            [Stmt::Macro(only)] if only.semi_token.is_none() => {
                Expr::Verbatim(only.to_token_stream())
            }
            _ => return,
        };
    }
}

impl VisitMut for WithoutOptionalBraces {
    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        unwrap_block(&mut arm.body);
        arm.comma = Some(Default::default());
        visit_mut::visit_arm_mut(self, arm);
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        if matches!(closure.output, ReturnType::Default) {
            unwrap_block(&mut closure.body);
        }
        visit_mut::visit_expr_closure_mut(self, closure);
    }
}

fn is_punct(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == wanted)
}

fn is_doc(token: Option<&TokenTree>) -> bool {
    matches!(token, Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Bracket
        && group.stream().into_iter().next().is_some_and(|first| first.to_string() == "doc"))
}

/// With `may_be_tuple`, the comma of `(x,)` is kept, since it changes the meaning.
fn add_words(stream: TokenStream, may_be_tuple: bool, words: &mut Vec<String>) {
    let mut tokens: Vec<_> = stream.into_iter().collect();
    let commas = tokens.iter().filter(|token| is_punct(Some(token), ',')).count();
    if is_punct(tokens.last(), ',') && !(may_be_tuple && commas == 1) {
        tokens.pop();
    }
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        let bang = usize::from(is_punct(tokens.get(index + 1), '!'));
        match token {
            _ if is_punct(Some(token), '#') && is_doc(tokens.get(index + 1 + bang)) => {
                index += 1 + bang
            }
            _ if is_punct(Some(token), ',') && is_punct(tokens.get(index + 1), '>') => {}
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                add_words(group.stream(), false, words)
            }
            TokenTree::Group(group) => {
                let previous = index.checked_sub(1).map(|previous| &tokens[previous]);
                let is_call = match previous {
                    Some(TokenTree::Ident(name)) => {
                        !["let", "return", "in", "match", "break"].iter().any(|word| name == word)
                    }
                    other => is_punct(other, '!') || is_punct(other, '>'),
                };
                let brackets = match group.delimiter() {
                    Delimiter::Parenthesis => ["(", ")"],
                    Delimiter::Bracket => ["[", "]"],
                    _ => ["{", "}"],
                };
                words.push(brackets[0].to_owned());
                add_words(group.stream(), brackets[0] == "(" && !is_call, words);
                words.push(brackets[1].to_owned());
            }
            other => words.push(other.to_string()),
        }
        index += 1;
    }
}

#[cfg(test)]
mod tests {
    fn of(code: &str) -> String {
        super::fingerprint(code.parse().unwrap(), &[])
    }

    #[test]
    fn comments_and_formatting_do_not_count() {
        let plain = of("fn f(a: u8) { g(a, |x| x + 1); match a { 0 => return, _ => h(a) } }");
        let formatted = of("/// Docs.\nfn f(\n a: u8,\n) {\n // Why.\n g(a, |x| { x+1 },);
            match a { 0 => { return; } _ => { h(a,) } } }");
        assert_eq!(plain, formatted);
    }

    #[test]
    fn any_change_of_meaning_counts() {
        let bodies =
            ["1 + 2", "1 - 2", "(1 + 2)", "(1 + 2,)", "[1 + 2]", "\"a b\"", "\"a  b\"", "1 + 2;"];
        let digests: std::collections::BTreeSet<_> =
            bodies.iter().map(|body| of(&format!("fn f() {{ {body} }}"))).collect();
        assert_eq!(digests.len(), bodies.len());
    }

    #[test]
    fn stays_the_same_for_lock_files() {
        assert_eq!(
            of("fn f() {}"),
            beaver_plan::Identity::of(b"{\0fn\0f\0(\0)\0{\0}\0}").to_string()
        );
    }
}
