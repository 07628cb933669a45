//! Finds the ops that a plan has not lowered to what LLVM can take.

use crate::ffi::Op;
use crate::support::{Error, ErrorKind, Result};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Translation passes over inner modules, such as one that holds a schedule.
pub(super) fn is_ignored(op: Op<'_>) -> bool {
    op.is("builtin.module") || op.is("gpu.module")
}

/// Returns whether all ops are of the LLVM dialect, or of one that only adds intrinsics.
pub(super) fn check_lowered(module: Op<'_>, remedy: &str) -> Result<bool> {
    let mut remaining = BTreeMap::<_, usize>::new();
    let mut first = None;
    let mut has_only_llvm = true;
    let mut known = FxHashSet::default();
    for op in module.children().filter(|op| !is_ignored(*op)).flat_map(Op::walk) {
        let name = op.name_bytes();
        if name.starts_with(b"llvm.") || known.contains(name) {
            continue;
        }
        let is_host_gpu = matches!(name, b"gpu.binary" | b"gpu.launch_func");
        if is_host_gpu
            || (op.translates() && !name.starts_with(b"builtin.") && !name.starts_with(b"gpu."))
        {
            has_only_llvm &= [&b"x86vector."[..], b"amx.", b"arm_"]
                .iter()
                .any(|dialect| name.starts_with(dialect));
            known.insert(name);
        } else {
            *remaining.entry(op.name().into_owned()).or_default() += 1;
            // A cast is only the trace of another op that was left.
            if first.is_none_or(|first: Op<'_>| first.name_bytes().starts_with(b"builtin.")) {
                first = Some(op);
            }
        }
    }
    let Some(first) = first else { return Ok(has_only_llvm) };
    let counts: Vec<_> =
        remaining.iter().map(|(name, count)| format!("`{name}` ({count})")).collect();
    let help = match first.name().split('.').next() {
        Some("builtin") => "end the plan with `reconcile-unrealized-casts`",
        Some("transform") => "add the pass `erase-schedule`",
        _ => remedy,
    };
    let message = format!("these ops are not lowered to LLVM: {}", counts.join(", "));
    Err(Error::new(ErrorKind::NotLowered, message).with_help(help).located(first.location()))
}
