//! Passes that are made at run time. Their type keeps them out of a plan until they have been given a version.

use super::step::{Draft, Step, new_step};
use crate::callbacks::callback::{CallbackKind, Linked, Payload};
use crate::callbacks::version::Version;
use crate::support::origin::Origin;
use std::any::Any;
use std::sync::Arc;

/// A pass made at run time. It cannot enter a plan until [`versioned`] gives it a version.
#[must_use = "give it a version with `versioned` and add it to a plan"]
pub struct Unversioned {
    name: String,
    /// The anchor and code of a Rust pass; `None` for an extern one.
    code: Option<(String, Payload)>,
}

/// A pass that one of your own libraries registers with MLIR, as `name` or `name{options}`.
pub fn extern_pass(text: impl Into<String>) -> Unversioned {
    Unversioned { name: text.into(), code: None }
}

#[doc(hidden)]
pub fn unversioned(name: String, anchor: String, payload: impl Any + Send + Sync) -> Unversioned {
    Unversioned { name, code: Some((anchor, Payload::Shared(Arc::new(payload)))) }
}

/// Gives a pass its version. Change the version whenever the pass's behaviour changes.
#[track_caller]
pub fn versioned(pass: Unversioned, version: impl Into<Version>) -> Step {
    let Unversioned { name, code } = pass;
    let version = version.into();
    let draft = match code {
        None => Draft::Extern { text: name, version },
        Some((anchor, payload)) => Draft::Callback(Arc::new(Linked {
            kind: CallbackKind::Pass,
            name,
            anchor,
            version,
            fingerprint: "",
            options: &[],
            declared: None,
            payload,
        })),
    };
    new_step(draft, Vec::new(), Some(Origin::caller()))
}
