//! Makes programs out of a file of tests: each function by itself, and copies with another constant, size, type or test.

use fastrand::Rng;
use regex::{Captures, Regex};
use std::sync::LazyLock;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// The name of each public function of the file, and its text after the aliases and private functions of its part.
pub(crate) fn functions(file: &str) -> Vec<(String, String)> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^\s*//.*\n"));
    static FUNCTION: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?ms)^func\.func (?:public )?@([\w.$]+).*?^\}[^\n]*\n?"));
    let mut programs = Vec::new();
    for part in file.split("// -----") {
        let part = COMMENT.replace_all(part, "");
        let shared = FUNCTION.replace_all(&part, "");
        let whole = |function: Captures<'_>| {
            (function[1].to_owned(), format!("{}\n{}", shared.trim(), &function[0]))
        };
        programs.extend(FUNCTION.captures_iter(&part).map(whole));
    }
    programs
}

const ALTERNATIVES: [&[&str]; 7] = [
    &["f32", "f16", "bf16", "f64"],
    &["i1", "i8", "i16", "i32", "i64"],
    &["true", "false"],
    &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"],
    &["oeq", "one", "olt", "ole", "ogt", "oge", "ueq", "une"],
    &["nsw", "nuw"],
    &["0.0", "-0.0", "1.0", "-1.0", "0.5", "3.0"],
];

/// The program with one token changed, in one place or in all. It may not be valid.
pub(crate) fn mutant(program: &str, seed: u64) -> String {
    // Names are matched too, so that the digits in them are not.
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| regex(r"[%@^#][\w.$-]+|-?\d+\.\d*(?:e[-+]?\d+)?|-?\d+|[a-wyz][\w.]*"));
    let mut random = Rng::with_seed(seed);
    let mut others = |token: &str| match token.parse::<i64>() {
        Ok(number) => random
            .choice([0, 1, 1, 2, 3, -1, number.wrapping_add(1), number.wrapping_sub(1), 127])
            .map(|other| other.to_string()),
        Err(_) => {
            let known =
                if token.contains('.') && token.parse::<f64>().is_ok() { "0.0" } else { token };
            random
                .choice(*ALTERNATIVES.iter().find(|group| group.contains(&known))?)
                .map(|other| (*other).to_owned())
        }
    };
    let changes = Vec::from_iter(TOKEN.find_iter(program).filter_map(|token| {
        Some((token, others(token.as_str()).filter(|other| other != token.as_str())?))
    }));
    let Some((chosen, other)) = random.choice(&changes) else { return program.to_owned() };
    // A type or a size is valid only if it changes everywhere.
    let is_everywhere = program[chosen.end()..].starts_with(['x', '>'])
        || chosen.as_str().starts_with(['i', 'f', 'b']) && chosen.as_str() != "false";
    let replace = |found: &Captures<'_>| {
        let token = found.get_match();
        if token == *chosen || (is_everywhere && token.as_str() == chosen.as_str()) {
            other
        } else {
            token.as_str()
        }
        .to_owned()
    };
    TOKEN.replace_all(program, replace).into_owned()
}
