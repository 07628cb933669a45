//! Asks an op for its traits, and for what it does to memory.

use super::handles::{Op, Value};
use crate::ffi::{EffectKind, OpTrait, RawEffect};
use crate::support::Result;

/// One thing that an op does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effect<'a> {
    /// What it does.
    pub kind: EffectKind,
    /// The value that stands for the memory. Without one, it may be any memory.
    pub value: Option<Value<'a>>,
    /// What it is on, such as a console, if that is not memory in general.
    pub resource: Option<&'static str>,
}

impl<'a> Effect<'a> {
    /// This effect on any memory.
    pub fn new(kind: EffectKind) -> Self {
        Self { kind, value: None, resource: None }
    }

    /// The same, only on the memory that one of the op's values stands for.
    pub fn on(self, value: Value<'a>) -> Self {
        Self { value: Some(value), ..self }
    }

    /// The same, on a resource.
    pub fn on_resource(self, resource: &'static str) -> Self {
        Self { resource: Some(resource), ..self }
    }
}

impl<'a> Op<'a> {
    /// Whether its definition gives it this trait. An unregistered op has none.
    pub fn has_trait(self, wanted: OpTrait) -> bool {
        self.raw.has_trait(wanted)
    }

    /// Whether it has no effect on memory and can never trap or hang, so that it may run where it did not before.
    ///
    /// # Errors
    ///
    /// If it has been erased, or it or an op that it is computed from is not valid.
    pub fn is_pure(self) -> Result<bool> {
        self.session.check_askable(self.raw)?;
        Ok(self.raw.is_pure())
    }

    /// What it does to memory, with the ops inside it. `None` means that some op does not say, and may do anything.
    ///
    /// # Errors
    ///
    /// As for [`is_pure`](Self::is_pure).
    pub fn effects(self) -> Result<Option<Vec<Effect<'a>>>> {
        self.session.check_askable(self.raw)?;
        let effect = |RawEffect { kind, value, resource }| Effect {
            kind,
            resource,
            value: value.map(|raw| self.session.value(raw)),
        };
        Ok(self.raw.effects().map(|effects| effects.into_iter().map(effect).collect()))
    }
}
