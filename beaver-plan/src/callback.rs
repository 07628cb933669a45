//! Code that a plan runs but cannot hash, and the versions that stand in for it.

use crate::option::{OptionSpec, OptionValue};
use crate::step::{Draft, Origin, Step, new_step};
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// The version of a callback: an integer or a string. `3` and `"3"` are different versions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a version is an integer or a string")]
#[non_exhaustive]
pub enum Version {
    /// As in `#[version(3)]`.
    Integer(u64),
    /// As in `#[version("2.1")]`.
    Text(String),
}

impl From<u64> for Version {
    fn from(version: u64) -> Self {
        Self::Integer(version)
    }
}

impl From<&str> for Version {
    fn from(version: &str) -> Self {
        Self::Text(version.to_owned())
    }
}

impl From<String> for Version {
    fn from(version: String) -> Self {
        Self::Text(version)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(version) => version.fmt(formatter),
            Self::Text(version) => version.fmt(formatter),
        }
    }
}

impl Version {
    pub(crate) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Integer(version) => (*version).into(),
            Self::Text(version) => version.as_str().into(),
        }
    }
}

/// A declared pass, dialect hook, Transform op or extension: what its attribute makes of the item.
#[derive(Clone, Copy)]
pub struct Callback(pub(crate) &'static Descriptor);

impl Callback {
    /// The name by which pipeline text, plan files and lock files know it.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// What its `#[version]` says.
    pub fn version(&self) -> Version {
        match self.0.version {
            StaticVersion::Integer(version) => version.into(),
            StaticVersion::Text(version) => version.into(),
        }
    }

    /// The op that a pass runs on, or `any`.
    pub fn anchor(&self) -> &'static str {
        self.0.anchor
    }

    /// A digest of its tokens, apart from comments and formatting.
    pub fn fingerprint(&self) -> &'static str {
        self.0.fingerprint
    }

    /// A step that runs this pass with one option set. [`Step::option`] sets more.
    #[track_caller]
    pub fn option(self, name: &str, value: impl Into<OptionValue>) -> Step {
        Step::from(self).option(name, value)
    }

    pub(crate) fn link(self) -> Arc<Linked> {
        Arc::new(Linked {
            kind: self.0.kind,
            name: self.name().to_owned(),
            anchor: self.anchor().to_owned(),
            version: self.version(),
            fingerprint: self.0.fingerprint,
            options: self.0.options,
            declared: Some(self),
            payload: Payload::Static(self.0.payload),
        })
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (version {})", self.name(), self.version())
    }
}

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
            kind: Kind::Pass,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Kind {
    Pass,
    DialectHook,
    TransformOp,
    Extension,
}

impl Kind {
    /// The word for it in declarations, so it must never change.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::DialectHook => "dialect hook",
            Self::TransformOp => "transform op",
            Self::Extension => "extension",
        }
    }
}

#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum StaticVersion {
    Integer(u64),
    Text(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum OperandKind {
    Handle,
    Parameter,
}

/// An operand of a Transform op written in Rust.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Operand {
    pub kind: OperandKind,
    pub consumed: bool,
}

/// What an attribute knows about its item. The runtime downcasts the payload, which keeps melior
/// out of this crate.
#[doc(hidden)]
pub struct Descriptor {
    pub kind: Kind,
    pub name: &'static str,
    pub anchor: &'static str,
    pub version: StaticVersion,
    pub fingerprint: &'static str,
    pub options: &'static [OptionSpec<'static>],
    pub operands: &'static [Operand],
    pub results: &'static [OperandKind],
    /// The ops of an extension.
    pub members: &'static [Callback],
    /// The handle types and PDL constraints of an extension, as schedules spell them.
    pub provides: &'static [&'static str],
    /// See [`callback_json`](crate::declaration::callback_json).
    pub json: [&'static str; 3],
    pub file: &'static str,
    pub line: u32,
    pub payload: &'static (dyn Any + Send + Sync),
}

#[doc(hidden)]
pub const fn callback_of(descriptor: &'static Descriptor) -> Callback {
    Callback(descriptor)
}

#[doc(hidden)]
pub const fn descriptor_of(callback: Callback) -> &'static Descriptor {
    callback.0
}

#[diagnostic::on_unimplemented(
    message = "this is not a declared pass",
    label = "has no `#[pass]`",
    note = "put `#[pass]` and `#[version(1)]` on the function, so that its changes reach the cache"
)]
#[doc(hidden)]
pub trait IsCallback {
    type Same;
}

impl IsCallback for Callback {
    type Same = Self;
}

/// Returns `same`. A path that is no callback fails the bound, whose message has the remedy.
#[doc(hidden)]
pub const fn declared<T: IsCallback>(_: &T, same: T::Same) -> T::Same {
    same
}

#[derive(Clone)]
#[doc(hidden)]
pub enum Payload {
    Static(&'static (dyn Any + Send + Sync)),
    Shared(Arc<dyn Any + Send + Sync>),
}

/// A callback as a plan holds it, whether declared or made at run time.
#[doc(hidden)]
pub struct Linked {
    pub kind: Kind,
    pub name: String,
    pub anchor: String,
    pub version: Version,
    pub fingerprint: &'static str,
    pub options: &'static [OptionSpec<'static>],
    pub declared: Option<Callback>,
    payload: Payload,
}

impl Linked {
    pub fn payload<T: Any>(&self) -> Option<&T> {
        match &self.payload {
            Payload::Static(payload) => payload.downcast_ref(),
            Payload::Shared(payload) => payload.downcast_ref(),
        }
    }

    /// The ops of an extension.
    pub fn members(&self) -> Vec<Arc<Linked>> {
        let members = self.declared.map_or(&[][..], |declared| declared.0.members);
        members.iter().map(|member| member.link()).collect()
    }
}

impl fmt::Debug for Linked {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (version {})", self.name, self.version)
    }
}
