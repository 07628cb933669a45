//! Parses a module within the limits, and adds a remedy to the parse errors that people often meet.

use super::large_literals::parse_quickly;
use super::screen::{check_nesting, screen};
use super::source::Input;
use crate::ffi::{Context, OwnedOp, is_unknown_dialect};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::is_bytecode;
use beaver_plan::Limits;

/// Reads a module without verifying it. Errors call it `name`, and its locations are in `file`.
pub(crate) fn parse_module<'c>(
    context: &'c Context,
    name: &str,
    file: &str,
    bytes: &[u8],
    limits: &Limits,
) -> Result<OwnedOp<'c>> {
    parse_with(context, name, bytes, limits, || context.handle().parse_unverified(bytes, file))
}

pub(crate) fn parse_input<'c>(
    context: &'c Context,
    input: &Input<'_>,
    limits: &Limits,
) -> Result<OwnedOp<'c>> {
    let Input { name, bytes } = input;
    let quickly =
        || parse_quickly(context, bytes, |text| context.handle().parse_unverified(text, name));
    let plainly = || match bytes.terminated() {
        Some(text) => context.handle().parse_in_place(text, name),
        None => context.handle().parse_unverified(bytes, name),
    };
    parse_with(context, name, bytes, limits, || quickly().or_else(plainly))
}

/// As [`parse_module`], where `read` calls the parser.
pub(crate) fn parse_with<'c>(
    context: &'c Context,
    name: &str,
    bytes: &[u8],
    limits: &Limits,
    read: impl FnOnce() -> Option<OwnedOp<'c>>,
) -> Result<OwnedOp<'c>> {
    /// MLIR's threads have ordinary stacks, which deeper IR could overflow.
    const DEEPEST_ON_THREADS: usize = 100;
    screen(name, bytes, limits)?;
    let Some(module) = read() else {
        return Err(parse_error(context, name, bytes));
    };
    let depth = module.op().walk_with_depth().map(|(_, depth)| depth).max().unwrap_or(0);
    if let Err(error) = check_nesting(name, depth.saturating_sub(1), limits) {
        // Destroying it would recurse as deep as it nests.
        module.release();
        return Err(error);
    }
    if depth > DEEPEST_ON_THREADS {
        context.handle().disable_threading();
    }
    Ok(module)
}

fn parse_error(context: &Context, name: &str, bytes: &[u8]) -> Error {
    let diagnostics = context.take_diagnostics();
    let cause = diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    let unknown_dialect = cause.is_some_and(is_unknown_dialect);
    let declare = "add its dialect to the plan, or set `context { allow_unregistered: true }` (`--allow-unregistered-dialect`)";
    if is_bytecode(bytes) {
        let (cause, help) = if unknown_dialect {
            ("uses an unknown dialect", declare)
        } else {
            ("is damaged bytecode", "write it again, or give the text")
        };
        return Error::new(ErrorKind::Input, format!("`{name}` {cause}"))
            .with_help(help)
            .with_diagnostics(diagnostics);
    }
    let offender = cause.and_then(|cause| cause.location.as_ref()).and_then(|at| {
        let line = bytes.split(|&byte| byte == b'\n').nth(at.line.checked_sub(1)? as usize)?;
        let rest = line.get(at.column.saturating_sub(1) as usize..)?;
        String::from_utf8_lossy(rest)
            .trim_start_matches(' ')
            .chars()
            .next()
            .filter(|character| !character.is_ascii() || *character == '\x1b')
    });
    let error = Error::new(ErrorKind::Parse, format!("`{name}` does not parse as MLIR"));
    let error = match offender {
        Some('\u{a0}') => {
            error.with_help("this is a no-break space (U+00A0); replace it with a plain space")
        }
        Some('\x1b') => {
            error.with_help("this is a terminal's colour code; save the text without colours")
        }
        Some(other) => error.with_help(format!(
            "this is U+{:04X}; outside strings and comments, MLIR is ASCII",
            u32::from(other)
        )),
        None if unknown_dialect => error.with_help(declare),
        None => error,
    };
    error.with_diagnostics(diagnostics)
}

#[cfg(test)]
mod tests {
    use crate::ffi::context::Context;
    use crate::support::random::Random;
    use beaver_plan::__internal::{LexemeKind, Lexer, bracket_depth};

    /// A few lines of ops, among names of ops that strings, comments and bodies hide.
    fn soup(random: &mut Random) -> String {
        const PARTS: [&str; 22] = [
            "//",
            "// ",
            "\n",
            "\"x.hidden\"",
            "\"\\\"\"",
            "\"//\"",
            "\">\"",
            "\"\\\\\"",
            "<>",
            "(a)",
            "[//]",
            "{<->>}",
            "->",
            "-",
            ">=",
            "<=",
            " ",
            "#y.z<//>",
            "!y<",
            ">",
            "a-b",
            "'",
        ];
        const PLACES: [(&str, &str); 9] = [
            ("{a = #x.y<", ">}"),
            ("{a = #x<", ">}"),
            ("{a = !x.y-z<", ">}"),
            ("{a = [#x.y<", ">, 1]}"),
            ("{a = \"", "\"}"),
            ("//", "\n"),
            ("{a = #x.y ", "}"),
            ("{a = affine_set<(d) : (d >= 0, d <= 4)>", "}"),
            ("{a = tensor<4x!x.y<", ">>}"),
        ];
        let mut text = String::new();
        for _ in 0..3 {
            let (before, after) = PLACES[random.below(PLACES.len())];
            let inside: String =
                (0..random.below(4)).map(|_| PARTS[random.below(PARTS.len())]).collect();
            text += &format!("\"x.op\"() {before}{inside}{after} : () -> ()\n");
        }
        text
    }

    #[test]
    fn the_lexer_agrees_with_mlirs() {
        let context = Context::new(None);
        context.melior().set_allow_unregistered_dialects(true);
        let mut random =
            Random(std::env::var("LEXER_SEED").map_or(0, |seed| seed.parse().unwrap()));
        let mut accepted = 0;
        for _ in 0..30_000 {
            let text = soup(&mut random);
            let Some(module) = context.handle().parse_unverified(text.as_bytes(), "soup") else {
                context.take_diagnostics();
                continue;
            };
            accepted += 1;
            let strings = Lexer::new(text.as_bytes())
                .filter(|lexeme| lexeme.kind == LexemeKind::String && !lexeme.is_in_body);
            let names =
                strings.map(|string| &text[string.range]).filter(|string| string.starts_with("x."));
            assert!(names.eq(module.op().children().map(|op| op.name())), "{text}");
            assert_eq!(
                bracket_depth(text.repeat(3).as_bytes()),
                bracket_depth(text.as_bytes()),
                "{text}"
            );
        }
        assert!(accepted > 3_000, "{accepted}");
    }
}
