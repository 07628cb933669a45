//! Finds the callbacks that are declared anywhere in this program, which register themselves through `inventory`.

use super::callback::{Callback, CallbackKind};
use super::version::Version;
use crate::support::error::{PlanErrorKind, Problem};

inventory::collect!(Callback);

/// What the stock plans are made of may change in any release, so no list, lock or name of a user's may meet it.
pub(crate) fn is_inside_stock(module: &str) -> bool {
    module.starts_with("beaver_runtime::stock::")
}

/// The order does not depend on how the program was linked.
fn sorted(keep: impl Fn(&Callback) -> bool) -> Vec<Callback> {
    let listed =
        inventory::iter::<Callback>().filter(|callback| !is_inside_stock(callback.0.module));
    let mut callbacks: Vec<_> = listed.copied().filter(keep).collect();
    callbacks.sort_by_key(|callback| {
        (callback.name(), callback.version(), callback.0.file, callback.0.line)
    });
    callbacks
}

pub(crate) fn callbacks() -> Vec<Callback> {
    sorted(|_| true)
}

#[doc(hidden)]
pub fn callbacks_of_kind(kind: CallbackKind) -> Vec<Callback> {
    sorted(|callback| callback.0.kind == kind)
}

/// Every declared Rust pass, inline ones included, sorted by name.
pub fn passes() -> Vec<Callback> {
    callbacks_of_kind(CallbackKind::Pass)
}

/// Every declared extension of the Transform dialect, sorted by name.
pub fn extensions() -> Vec<Callback> {
    callbacks_of_kind(CallbackKind::Extension)
}

/// The callback with this name, if any has it. A clash or another version is an error.
pub(crate) fn find_callback(
    kind: CallbackKind,
    name: &str,
    version: Option<&Version>,
) -> Result<Option<Callback>, Problem> {
    let named = sorted(|callback| callback.0.kind == kind && callback.name() == name);
    let matching: Vec<_> = named
        .iter()
        .copied()
        .filter(|callback| version.is_none_or(|version| callback.version() == *version))
        .collect();
    match (&matching[..], version) {
        ([callback], _) => Ok(Some(*callback)),
        ([], Some(version)) if !named.is_empty() => Err(Problem::new(
            format!(
                "the plan needs version {} of `{name}`, and this program has version {}",
                version.to_json(),
                named[0].version().to_json()
            ),
            "load it with the program that saved it, or save the plan again",
        )
        .of_kind(PlanErrorKind::OutOfDate)),
        ([], _) => Ok(None),
        _ => Err(callback_clash(&matching)),
    }
}

pub(crate) fn callback_clash(same: &[Callback]) -> Problem {
    let places: Vec<_> =
        same.iter().map(|callback| format!("{}:{}", callback.0.file, callback.0.line)).collect();
    Problem::new(
        format!("several callbacks are named `{}`: at {}", same[0].name(), places.join(" and ")),
        "rename one",
    )
    .of_kind(PlanErrorKind::Conflict)
}

/// A Transform op that a schedule in Rust calls, which may be one of a stock plan's own schedules.
pub(crate) fn find_transform_op(name: &str) -> Result<Option<Callback>, Problem> {
    let is_stock = |op: &Callback| {
        op.0.kind == CallbackKind::TransformOp && op.name() == name && is_inside_stock(op.0.module)
    };
    Ok(find_callback(CallbackKind::TransformOp, name, None)?
        .or_else(|| inventory::iter::<Callback>().copied().find(is_stock)))
}
