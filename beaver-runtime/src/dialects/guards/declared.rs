//! Keeps MLIR's passes from guessing at what a declared op has not said about itself.

use crate::dialects::scf::ExecuteRegionOp;
use crate::ffi::{Action, Op, PASS, PATTERN};
use crate::ir::raise_fatal;
use crate::support::{Error, ErrorKind};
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
fn unknown_exit(op: Op<'_>) -> Option<Op<'_>> {
    if op.regions().len() == 0 || op.is_isolated() || op.declared().is_some() {
        return None;
    }
    op.blocks()
        .filter_map(|block| block.terminator())
        .find(|last| last.declared().is_some() && last.successors().len() == 0)
}

/// Whether the action would lose a value that a declared terminator carries. For a pass, that fails the step.
pub(super) fn misreads_an_exit(action: &Action, op: Op<'_>) -> bool {
    if action.is(PATTERN) {
        return op.is(ExecuteRegionOp::NAME) && unknown_exit(op).is_some();
    }
    if !action.is(PASS) || !FOLLOW_VALUES.contains(&action.name()) {
        return false;
    }
    let Some(exit) = op.walk().find_map(unknown_exit) else { return false };
    let message = format!(
        "`{}` cannot follow the values that `{}` takes out of its region",
        String::from_utf8_lossy(action.name()),
        exit.name()
    );
    let error = Error::new(ErrorKind::Pass, message).with_help("lower that op before this pass");
    raise_fatal(exit.location(), &error);
    true
}

fn rename_attribute(op: Op<'_>, old: &str, new: &str) {
    if let Some(value) = op.attribute(old) {
        op.remove_attribute(old);
        op.set_attribute(new, value);
    }
}

/// Makes each function that a declared op names public for the length of a pass, which then leaves its signature alone.
pub(super) fn pin_signatures<'a>(pass: &'a Action) -> Option<Box<dyn FnOnce() + 'a>> {
    if !CHANGE_SIGNATURES.contains(&pass.name()) {
        return None;
    }
    let root = pass.op()?;
    let declared = root.walk().filter(|op| op.declared().is_some());
    let named = FxHashSet::from_iter(declared.flat_map(|op| op.attributes().symbols()));
    for op in root.walk().filter(|op| op.blocks().next().is_some()) {
        if op.symbol_name_bytes().is_some_and(|name| named.contains(name)) {
            rename_attribute(op, VISIBILITY, KEPT_VISIBILITY);
        }
    }
    Some(Box::new(move || {
        for op in root.walk() {
            rename_attribute(op, KEPT_VISIBILITY, VISIBILITY);
        }
    }))
}
