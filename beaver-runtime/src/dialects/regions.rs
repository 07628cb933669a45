//! What the functions of ops with regions share. Each region is a closure that returns what its terminator is given.

use crate::ir::{Builder, Type, Value};
use crate::support::Result;

/// What a closure for a region returns.
pub(super) type Yielded<'a> = Result<Vec<Value<'a>>>;

pub(super) fn types_of<'a>(values: &[Value<'a>]) -> Vec<Type<'a>> {
    values.iter().map(|value| value.ty()).collect()
}

pub(super) fn indices<'a>(b: &Builder<'a>, count: usize) -> Vec<Type<'a>> {
    vec![b.index(); count]
}
