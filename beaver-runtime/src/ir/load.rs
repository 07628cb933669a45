//! Loads the dialects that a plan or a callback names, and explains a name that is unknown.

use crate::ffi::Ctx;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::Problem;

pub(crate) fn load_dialects<'a>(
    context: Ctx<'_>,
    names: impl IntoIterator<Item = &'a str>,
    asker: &str,
) -> Result<()> {
    let Some(unknown) = names.into_iter().find(|name| !context.load_dialect(name)) else {
        return Ok(());
    };
    let known = context.dialects(false);
    let help = match beaver_plan::__internal::closest(unknown, known.iter().map(String::as_str)) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "add it to the plan with `dialect`, or with `uses` of a dialect hook".to_owned(),
    };
    let message = format!("{asker} names the unknown dialect `{unknown}`");
    Err(Error::of(ErrorKind::Plan, Problem::new(message, help)))
}
