//! Looks at a source's bytes before MLIR does, and refuses what is not text or bytecode, or nests too deep.

use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{Settings, bracket_depth, is_bytecode};
use beaver_plan::Limits;

/// Refuses what MLIR would accept by mistake, crash on, or explain badly.
pub(crate) fn screen(name: &str, bytes: &[u8], limits: &Limits) -> Result<()> {
    let refuse = |cause: String, help: &str| {
        Err(Error::new(ErrorKind::Input, format!("`{name}` {cause}")).with_help(help))
    };
    if is_bytecode(bytes) {
        // A version below 128 is one byte, whose lowest bit is set.
        return match bytes.get(4) {
            None => refuse("is bytecode that is cut short".to_owned(), "write it again"),
            Some(byte) if byte & 1 == 1 && u32::from(byte >> 1) <= Settings::NEWEST_BYTECODE => {
                Ok(())
            }
            Some(_) => refuse(
                format!(
                    "is bytecode of a version newer than {}, the newest that MLIR 22 reads",
                    Settings::NEWEST_BYTECODE
                ),
                "write it as text, or with `--emit-bytecode-version=6`",
            ),
        };
    }
    if bytes.trim_ascii().is_empty() {
        let help =
            "give MLIR text or bytecode; if a program wrote this input, check that it succeeded";
        return refuse("is empty".to_owned(), help);
    }
    // MLIR takes a NUL for a space, so it would accept some such files, and blame others on the wrong thing.
    if bytes.iter().take(1024).filter(|byte| matches!(byte, 0..=8 | 14..=26)).count() > 4 {
        return refuse(
            "is neither text in UTF-8 nor bytecode".to_owned(),
            "if it is MLIR, save it as UTF-8",
        );
    }
    check_nesting(name, bracket_depth(bytes), limits)
}

pub(crate) fn check_nesting(name: &str, depth: usize, limits: &Limits) -> Result<()> {
    if depth <= limits.source_nesting {
        return Ok(());
    }
    let message =
        format!("`{name}` nests deeper than the limit of {} levels", limits.source_nesting);
    Err(Error::new(ErrorKind::Limit, message)
        .with_help("flatten it, or raise `Limits::source_nesting` (`--max-source-nesting`)"))
}

/// For a type or an attribute, which is parsed on whichever stack the caller has.
pub(crate) fn check_text_nesting(text: &str) -> Result<()> {
    const DEEPEST: usize = 200;
    if bracket_depth(text.as_bytes()) <= DEEPEST {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Limit, format!("this text nests deeper than {DEEPEST} levels"))
        .with_help("flatten it"))
}
