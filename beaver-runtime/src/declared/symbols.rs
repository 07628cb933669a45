//! Checks that each symbol which a declared op names exists, and is an op of the right kind.

use crate::ffi::{Attr, Declared, Op, SymbolTables};
use beaver_plan::__internal::dialect::{Field, Target};
use beaver_plan::__internal::quoted_list;

fn check(
    field: &Field,
    value: Attr<'_>,
    table: Op<'_>,
    tables: SymbolTables,
) -> Result<(), String> {
    if let Some(all) = value.elements() {
        return all.into_iter().try_for_each(|each| check(field, each, table, tables));
    }
    match (tables.look_up(table, value), &field.target) {
        (None, _) => {
            Err(format!("attribute '{}' names `{value}`, which is not defined", field.name))
        }
        (Some(found), Target::Ops(wanted)) if !wanted.iter().any(|name| found.is(name)) => {
            Err(format!(
                "attribute '{}' must name {}, but `{value}` is a `{}`",
                field.name,
                quoted_list(wanted),
                found.name()
            ))
        }
        _ => Ok(()),
    }
}

/// `table` is the innermost one around the op.
pub(super) fn check_symbols<'c>(
    declared: Declared<'c>,
    op: Op<'c>,
    table: Op<'c>,
    tables: SymbolTables,
) -> Result<(), String> {
    for field in declared.op().attributes.iter().filter(|field| field.must_resolve()) {
        op.attribute(&field.name).map_or(Ok(()), |value| check(field, value, table, tables))?;
    }
    Ok(())
}
