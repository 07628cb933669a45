//! What Beaver's own tests ask about the definitions of MLIR's ops, each of which they give by its position in the table.

use super::builder::Builder;
use super::definition::Definition;
use super::fields::Given;
use super::handles::{Attribute, Op, Type};
use super::variables::Variables;
use crate::support::Result;
use beaver_plan::__internal::dialect::{Constraint, Holds};

/// Whether the linked MLIR works out the result types of this op, whose dialect must be loaded.
pub fn infers_types(b: &Builder<'_>, op: &str) -> bool {
    b.session.context.is_registered(op) && b.session.context.infers_types(op)
}

/// Whether one of the op's constraints allows `ty`.
pub fn accepts(op: usize, constraint: &Constraint, ty: Type<'_>) -> bool {
    Variables::new(Definition::upstream(op)).accept(constraint, ty.raw)
}

/// The attribute that the op stores for a value.
///
/// # Errors
///
/// If the value does not fit.
pub fn held<'a>(
    b: &Builder<'a>,
    op: usize,
    holds: &Holds,
    given: &Given<'a>,
) -> Result<Attribute<'a>> {
    Ok(b.session.attribute(b.held(Definition::upstream(op).dialect, holds, given)?))
}

/// The generic form of an op that need not be valid.
pub fn generic_text(op: Op<'_>) -> String {
    op.raw.print_unverified(true)
}

/// Parses a module and prints it again, with no verifier run on it.
///
/// # Errors
///
/// If it does not parse.
///
/// # Safety
///
/// MLIR's parsers and printers may crash on an op that is not valid, so the process must be one that may die.
pub unsafe fn reprinted(b: &Builder<'_>, text: &str, is_generic: bool) -> Result<String> {
    let module =
        b.checked("parse this", || b.session.context.parse_unverified(text.as_bytes(), "text"))?;
    Ok(module.op().print_unverified(is_generic))
}
