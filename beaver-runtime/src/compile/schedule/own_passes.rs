//! Keeps a schedule pointing at the plan's own Rust pass when MLIR has a pass of the same name.

use crate::ffi::Op;
use beaver_plan::__internal::{CallbackKind, Linked, registered_name};
use std::sync::Arc;

/// The Rust passes of a plan that have the name of a built-in pass.
pub(crate) struct OwnPasses(Vec<String>);

impl OwnPasses {
    pub(crate) fn among(callbacks: &[Arc<Linked>]) -> Self {
        let passes = callbacks.iter().filter(|callback| callback.kind == CallbackKind::Pass);
        Self(
            passes
                .map(|pass| pass.name.clone())
                .filter(|name| registered_name(name) != *name)
                .collect(),
        )
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|own| own == name)
    }

    /// Runs `work` while the schedules inside `root` apply these passes, and not the built-in ones.
    pub(crate) fn preferred_in<T>(&self, root: Op<'_>, work: impl FnOnce() -> T) -> T {
        for name in &self.0 {
            rename(root, name, &registered_name(name));
        }
        let result = work();
        for name in &self.0 {
            rename(root, &registered_name(name), name);
        }
        result
    }
}

fn rename(root: Op<'_>, old: &str, new: &str) {
    let [old, new] = [old, new].map(|name| root.context().string(name));
    for op in root.walk().filter(|op| op.is("transform.apply_registered_pass")) {
        if op.attribute("pass_name") == Some(old) {
            op.set_attribute("pass_name", new);
        }
    }
}
