//! What stands for each value in a copy.

use super::handles::Value;
use crate::ffi::Value as RawValue;
use rustc_hash::FxHashMap;

/// Values, and those that [`Builder::clone_op`](super::Builder::clone_op) uses in their place. Collect one from pairs.
#[derive(Clone, Default)]
pub struct ValueMap<'a>(FxHashMap<RawValue<'static>, Value<'a>>);

impl<'a> ValueMap<'a> {
    /// A map with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets `replacement` stand for `original`.
    pub fn insert(&mut self, original: Value<'a>, replacement: Value<'a>) {
        self.0.insert(original.raw, replacement);
    }

    /// What stands for `original`, if anything does.
    pub fn get(&self, original: Value<'a>) -> Option<Value<'a>> {
        self.0.get(&original.raw).copied()
    }
}

impl<'a> FromIterator<(Value<'a>, Value<'a>)> for ValueMap<'a> {
    fn from_iter<T: IntoIterator<Item = (Value<'a>, Value<'a>)>>(pairs: T) -> Self {
        Self(pairs.into_iter().map(|(original, replacement)| (original.raw, replacement)).collect())
    }
}
