//! Code that a plan runs but cannot hash, and the versions that stand in for it.

use super::version::{Version, VersionRef};
use crate::config::option_spec::OptionSpec;
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// A declared pass, dialect, dialect hook, Transform op, extension or module of implementations: what its attribute makes of the item.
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
            VersionRef::Integer(version) => version.into(),
            VersionRef::Text(version) => version.into(),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum CallbackKind {
    Pass,
    DialectHook,
    TransformOp,
    Extension,
    Dialect,
    Implementations,
}

impl CallbackKind {
    /// The word for it in declarations, so it must never change.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::DialectHook => "dialect hook",
            Self::TransformOp => "transform op",
            Self::Extension => "extension",
            Self::Dialect => "dialect",
            Self::Implementations => "implementations",
        }
    }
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
    pub kind: CallbackKind,
    pub name: &'static str,
    pub anchor: &'static str,
    pub version: VersionRef<'static>,
    pub fingerprint: &'static str,
    pub options: &'static [OptionSpec<'static>],
    pub operands: &'static [Operand],
    pub results: &'static [OperandKind],
    /// The ops of an extension, or the dialects that a dialect uses.
    pub members: &'static [Callback],
    /// The handle types and PDL constraints of an extension, as schedules spell them.
    pub provides: &'static [&'static str],
    /// The dialects in its `creates` that are not MLIR's, each with the one of MLIR's that is spelt almost alike.
    pub creates: &'static [(&'static str, Option<&'static str>)],
    pub dialect: Option<&'static DialectFacts>,
    pub module: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub payload: &'static (dyn Any + Send + Sync),
}

/// What constant expressions know of a declared dialect.
#[doc(hidden)]
pub struct DialectFacts {
    pub digest: &'static str,
    /// The full names of its isolated ops.
    pub anchors: &'static [&'static str],
    /// Its whole definition.
    pub json: &'static str,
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
pub const fn declared<T: IsCallback>(_: &T, same: T::Same) -> T::Same {
    same
}

#[derive(Clone)]
pub(crate) enum Payload {
    Static(&'static (dyn Any + Send + Sync)),
    Shared(Arc<dyn Any + Send + Sync>),
}

/// A callback as a plan holds it, whether declared or made at run time.
#[doc(hidden)]
pub struct Linked {
    pub kind: CallbackKind,
    pub name: String,
    pub anchor: String,
    pub version: Version,
    pub fingerprint: &'static str,
    pub options: &'static [OptionSpec<'static>],
    pub declared: Option<Callback>,
    pub(crate) payload: Payload,
}

impl Linked {
    pub fn payload<T: Any>(&self) -> Option<&T> {
        match &self.payload {
            Payload::Static(payload) => payload.downcast_ref(),
            Payload::Shared(payload) => payload.downcast_ref(),
        }
    }

    /// The ops of an extension, or the dialects that a dialect uses.
    pub fn members(&self) -> Vec<Arc<Linked>> {
        self.declared_members().iter().map(|member| member.link()).collect()
    }

    fn declared_members(&self) -> &'static [Callback] {
        self.declared.map_or(&[], |declared| declared.0.members)
    }
}

impl fmt::Debug for Linked {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (version {})", self.name, self.version)
    }
}
