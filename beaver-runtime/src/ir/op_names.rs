//! Refuses a misspelt name of an op in a query, which would otherwise just find nothing.

use super::definition::{Definition, upstream_position};
use super::misuse::refuse;
use crate::ffi::Ctx;
use crate::support::Result;
use beaver_plan::__internal::closest;
use beaver_plan::__internal::dialect::upstream::table;

/// A pass may look for the ops of a dialect that its plan lacks. So the dialect's own name is doubted only if the check
/// `is_thorough`, and then only if some op is spelt almost alike.
pub(super) fn check_op_name(context: Ctx<'_>, name: &str, is_thorough: bool) -> Result<()> {
    if upstream_position(name.as_bytes()).is_some()
        || Definition::named(context, name).is_some()
        || context.is_registered(name)
    {
        return Ok(());
    }
    let dialect = name.split('.').next().unwrap_or(name);
    // Extensions add ops to `transform`, and to no other.
    let is_known = dialect != "transform"
        && (context.has_loaded(dialect)
            || table().dialects.iter().any(|known| known.line.name == dialect));
    if !is_known && (!is_thorough || context.allows_unregistered()) {
        return Ok(());
    }
    let loaded = context.operations(false);
    let known = table().ops.iter().map(|op| op.line.name).chain(loaded.iter().map(String::as_str));
    let nearest = closest(name, known);
    let own_part =
        |full: &str| full.split_once('.').map_or(full.to_owned(), |(_, own)| own.to_owned());
    let is_misspelt_dialect = nearest.is_some_and(|nearest| {
        let other = nearest.split('.').next().unwrap_or(nearest);
        own_part(nearest) == own_part(name) && closest(dialect, [other]).is_some()
    });
    if !is_known && !is_misspelt_dialect && name.contains('.') {
        return Ok(());
    }
    let help = nearest.map_or_else(
        || "give the op's full name, as in `arith.addi`".to_owned(),
        |nearest| format!("did you mean `{nearest}`?"),
    );
    refuse(format!("a query names the unknown op `{name}`"), help)
}
