//! Checks the names of ops and dialects that patterns and conversions are given, since a misspelt one matches nothing.

use crate::ffi::Ctx;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::Problem;
use std::fmt::Display;

/// Checks the name of an op or a dialect, which `user` has given.
///
/// An op of a dialect that is not loaded cannot be checked, and cannot be in the IR either.
pub(super) fn check_name(context: Ctx<'_>, name: &str, user: impl Display) -> Result<()> {
    let dialect = name.split('.').next().unwrap_or(name);
    let (what, known) = match context.has_loaded(dialect) {
        true if dialect == name || context.is_registered(name) => return Ok(()),
        true => ("op", context.operations(false)),
        false if context.allows_unregistered() => return Ok(()),
        false => ("dialect", context.dialects(false)),
    };
    if known.iter().any(|other| other == dialect) {
        return Ok(());
    }
    let message = format!("{user} names the unknown {what} `{name}`");
    Err(Error::of(
        ErrorKind::Callback,
        Problem::unknown(message, name, known.iter().map(String::as_str)),
    ))
}

/// As [`check_name`], where a whole dialect will not do.
pub(super) fn check_op_name(context: Ctx<'_>, name: &str, user: impl Display) -> Result<()> {
    if name.contains('.') {
        return check_name(context, name, user);
    }
    Err(Error::new(ErrorKind::Callback, format!("{user} names `{name}`, which is not an op"))
        .with_help("give the dialect and the op, as in `arith.addi`"))
}
