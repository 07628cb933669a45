//! Keeps MLIR's passes from guessing at what a declared op has not said about itself.

use crate::dialects::scf::ExecuteRegionOp;
use crate::ffi::{Action, Op, PASS, PATTERN};
use crate::ir::raise_refusal;
use crate::support::{Error, ErrorKind, Result};
use rustc_hash::FxHashSet;

/// The passes that run MLIR's analyses of data flow.
const FOLLOW_VALUES: [&[u8]; 5] = [
    b"sccp",
    b"remove-dead-values",
    b"int-range-optimizations",
    b"arith-unsigned-when-equivalent",
    b"arith-int-range-narrowing",
];
/// The passes that change a private function's signature, and update only the calls that they know.
const CHANGE_SIGNATURES: [&[u8]; 3] =
    [b"remove-dead-values", b"buffer-results-to-out-params", b"drop-equivalent-buffer-results"];
const VISIBILITY: &str = "sym_visibility";
const KEPT_VISIBILITY: &str = "beaver.visibility";

/// A declared terminator that leaves a region of `op`, where MLIR takes every way out for a yield that it can see.
fn declared_exits(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    let is_upstream = op.regions().len() > 0 && !op.is_isolated() && op.declared().is_none();
    let exits = is_upstream.then(|| op.blocks().filter_map(|block| block.terminator()));
    exits
        .into_iter()
        .flatten()
        .filter(|last| last.declared().is_some() && last.successors().len() == 0)
}

/// Refuses IR in which `reader`, which follows values, would lose some.
pub(crate) fn check_followable(root: Op<'_>, reader: &str) -> Result<()> {
    let Some(exit) = root.walk().flat_map(declared_exits).find(|exit| !exit.interfaces().returns)
    else {
        return Ok(());
    };
    let message =
        format!("{reader} cannot follow the values that `{}` takes out of its region", exit.name());
    Err(Error::new(ErrorKind::Pass, message)
        .with_help("mark that op with `returns`, or lower it first")
        .located(exit.location()))
}

/// Whether the action would lose a value that a declared terminator carries. For a pass, that fails the step.
pub(super) fn misreads_an_exit(action: &Action, op: Op<'_>) -> bool {
    if action.is(PATTERN) {
        return op.is(ExecuteRegionOp::NAME) && declared_exits(op).next().is_some();
    }
    if !action.is(PASS) || !FOLLOW_VALUES.contains(&action.name()) {
        return false;
    }
    let reader = format!("`{}`", String::from_utf8_lossy(action.name()));
    check_followable(op, &reader).map_err(|error| raise_refusal(op.location(), &error)).is_err()
}

fn rename_attribute(op: Op<'_>, old: &str, new: &str) {
    if let Some(value) = op.attribute(old) {
        op.remove_attribute(old);
        op.set_attribute(new, value);
    }
}

/// Makes each function that a pass could not follow all uses of public for the length of a pass, which then leaves its signature alone.
pub(super) fn pin_signatures<'a>(pass: &'a Action) -> Option<Box<dyn FnOnce() + 'a>> {
    if !CHANGE_SIGNATURES.contains(&pass.name()) {
        return None;
    }
    let root = pass.op()?;
    // Only this pass knows calls and returns by their interfaces.
    let is_general = pass.name() == b"remove-dead-values";
    let is_fixed = |op: &Op<'_>| {
        let has = op.interfaces();
        match op.declared() {
            Some(_) => !(is_general && has.resizes && (has.call || has.function)),
            // That pass takes every op that names a function for a call.
            None => is_general && op.callee().is_none(),
        }
    };
    let declared = root.walk().filter(is_fixed);
    let named = FxHashSet::from_iter(declared.flat_map(|op| op.attributes().symbols()));
    for op in root.walk().filter(|op| op.blocks().next().is_some()) {
        let is_named = op.symbol_name_bytes().is_some_and(|name| named.contains(name));
        if is_named || (op.interfaces().function && is_fixed(&op)) {
            rename_attribute(op, VISIBILITY, KEPT_VISIBILITY);
        }
    }
    Some(Box::new(move || {
        for op in root.walk() {
            rename_attribute(op, KEPT_VISIBILITY, VISIBILITY);
        }
    }))
}
