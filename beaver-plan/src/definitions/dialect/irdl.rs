//! Finds the syntax errors in IRDL text while a crate compiles, where there is no MLIR to ask.
//!
//! It knows IRDL's own ops and leaves the inside of attributes and types alone, so it refuses nothing
//! that MLIR would parse. What it misses is reported when the dialect is loaded.

use crate::support::error::Problem;
use crate::support::mlir_tokens::Token::{Punctuation, String as Quoted, Word};
use crate::support::mlir_tokens::{Token, tokens};

const DEFINITIONS: [&str; 4] = ["dialect", "type", "attribute", "operation"];
const LISTS: [&str; 4] = ["parameters", "operands", "results", "regions"];
const CONSTRAINTS: [&str; 8] =
    ["is", "base", "parametric", "any", "any_of", "all_of", "region", "c_pred"];

type Mistake = (usize, Problem);

fn expected(position: usize, what: &str, example: &str) -> Result<(), Mistake> {
    Err((position, Problem::new(format!("expected {what}"), format!("write `{example}`"))))
}

fn check_brackets(all: &[Token<'_>]) -> Result<(), Mistake> {
    let mut open = Vec::new();
    for (position, token) in all.iter().enumerate() {
        match token {
            Punctuation(bracket @ ('(' | '[' | '{')) => open.push((position, *bracket)),
            Punctuation(bracket @ (')' | ']' | '}'))
                if !matches!(
                    (open.pop(), bracket),
                    (Some((_, '(')), ')') | (Some((_, '[')), ']') | (Some((_, '{')), '}')
                ) =>
            {
                return Err((
                    position,
                    Problem::new(
                        format!("this `{bracket}` closes nothing"),
                        "check the brackets before it",
                    ),
                ));
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |(position, bracket)| {
        Err((position, Problem::new(format!("this `{bracket}` is never closed"), "close it")))
    })
}

/// The word at `position` is an op in custom form, named `op` without the dialect.
fn check_op(all: &[Token<'_>], position: usize, op: &str) -> Result<(), Mistake> {
    let rest = &all[position + 1..];
    let known = || DEFINITIONS.into_iter().chain(LISTS).chain(CONSTRAINTS).chain(["attributes"]);
    if !known().any(|known| known == op) {
        return Err((position, Problem::unknown(format!("IRDL has no op `{op}`"), op, known())));
    }
    match rest {
        [Punctuation('@'), Word(_) | Quoted(_), ..] if DEFINITIONS.contains(&op) => Ok(()),
        _ if DEFINITIONS.contains(&op) => {
            expected(position, "a name with `@`", &format!("irdl.{op} @name"))
        }
        [Punctuation('('), entries @ ..] if LISTS.contains(&op) => {
            let entries =
                entries.split(|token| *token == Punctuation(')')).next().unwrap_or_default();
            let is_entry = |entry: &[Token<'_>]| {
                matches!(
                    entry,
                    [.., Punctuation(':'), Punctuation('%'), _]
                        | [
                            ..,
                            Punctuation(':'),
                            Word("single" | "optional" | "variadic"),
                            Punctuation('%'),
                            _
                        ]
                )
            };
            if entries.is_empty()
                || entries
                    .split(|token| *token == Punctuation(','))
                    .all(|entry| is_entry(entry) || entry.contains(&Punctuation('-')))
            {
                return Ok(());
            }
            expected(
                position,
                "a name and a constraint in each entry",
                &format!("irdl.{op}(name: %constraint)"),
            )
        }
        _ if LISTS.contains(&op) => {
            expected(position, "`(`", &format!("irdl.{op}(name: %constraint)"))
        }
        [Punctuation('%' | '}'), ..] if op == "is" => {
            expected(position, "a type or an attribute", "irdl.is i32")
        }
        _ => Ok(()),
    }
}

fn check(all: &[Token<'_>]) -> Result<(), Mistake> {
    check_brackets(all)?;
    let is_defined = |name: &str| {
        all.windows(3).any(|three| matches!(three, [Punctuation('%'), Word(defined), Punctuation('=' | '-' | ':')] if *defined == name))
    };
    for (position, token) in all.iter().enumerate() {
        match (token, &all[..position], all.get(position + 1)) {
            (Word(_), [.., Punctuation('%' | '@' | '#' | '!')], _) => {}
            // In a dictionary, a word is a key.
            (Word(word), _, next)
                if !matches!(next, Some(Punctuation('=' | ',')))
                    && let Some(op) = word.strip_prefix("irdl.") =>
            {
                check_op(all, position, op)?
            }
            (Word(word), [.., Punctuation('@'), _, Punctuation('{')], _) => {
                return Err((
                    position,
                    Problem::new(
                        format!("`{word}` is not an op of IRDL"),
                        "an op's name starts with `irdl.`",
                    ),
                ));
            }
            (Punctuation('%'), _, Some(Word(name))) if !is_defined(name) => {
                return Err((
                    position,
                    Problem::new(
                        format!("`%{name}` is not defined"),
                        format!("define it first, as in `%{name} = irdl.any`"),
                    ),
                ));
            }
            (Punctuation('%'), _, Some(Punctuation(next))) if *next != '-' => {
                return expected(position, "a name after `%`", "%name");
            }
            _ => {}
        }
    }
    Ok(())
}

/// The first syntax error in `text`, with its line.
#[doc(hidden)]
pub fn irdl_mistake(text: &str) -> Option<Problem> {
    let (lines, all): (Vec<_>, Vec<_>) = text
        .lines()
        .enumerate()
        .flat_map(|(line, text)| tokens(text).into_iter().map(move |token| (line, token)))
        .unzip();
    let (position, mut problem) = check(&all).err()?;
    let line = text.lines().nth(lines[position]).unwrap_or_default().trim();
    problem.message = format!(
        "line {} of the IRDL does not parse: {}\n  {line}",
        lines[position] + 1,
        problem.message
    );
    Some(problem)
}
