//! Reports a warning once, however many rounds or pieces raised it.

use crate::support::{Diagnostic, Severity, encode};
use std::collections::BTreeSet;

/// Keeps the first of each set of equal warnings.
pub(super) fn drop_repeated_warnings(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = BTreeSet::new();
    diagnostics.retain(|diagnostic| {
        diagnostic.severity != Severity::Warning || seen.insert(encode(diagnostic))
    });
}
