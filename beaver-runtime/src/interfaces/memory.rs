//! The interfaces that say what an op does to memory, and how a type lies in it.

use super::registry::built_in;
use crate::ffi::analyses::{DataLayout as RawLayout, TypeLayout};
use crate::ir::{Effect, Op, PassResult, Type, Value};
use crate::support::{Error, ErrorKind, Result};
use std::ops::Deref;

/// Effects that depend on the op, as with `MemoryEffectOpInterface`. The marks are `effects`, and `read`, `write`,
/// `allocate` and `free` on a value.
pub trait Effects<'a>: Deref<Target = Op<'a>> {
    /// All that it does itself. Those of the ops in its regions are added.
    fn own_effects(&self) -> PassResult<Vec<Effect<'a>>>;
}

/// Whether an op may run where it did not before, as with `ConditionallySpeculatable`. The mark is `pure`.
pub trait Speculation<'a>: Deref<Target = Op<'a>> {
    /// Whether it can never trap or hang. It is moved only if it has no effects either.
    fn cannot_fail(&self) -> PassResult<bool>;
}

/// An op whose result is a new slot that `mem2reg` may remove, as with `PromotableAllocationOpInterface`. The slot holds
/// poison until it is stored to. The mark is `variable`.
pub trait Variable<'a>: Deref<Target = Op<'a>> {
    /// The type of what it holds, or `None` to keep this one in memory.
    fn held(&self) -> PassResult<Option<Type<'a>>>;
}

/// An op whose result is what a slot holds, as with `PromotableMemOpInterface`. The mark is `loads`.
pub trait Load<'a>: Deref<Target = Op<'a>> {
    /// The operand that is the slot, or `None` if this op must stay.
    fn loaded(&self) -> PassResult<Option<Value<'a>>>;
}

/// An op with no result that puts a value into a slot. The mark is `stores`.
pub trait Store<'a>: Deref<Target = Op<'a>> {
    /// The operand that is stored and then the one that is the slot, or `None` if this op must stay.
    fn stored(&self) -> PassResult<Option<(Value<'a>, Value<'a>)>>;
}

/// An op whose result shares the memory of an operand, as with `ViewLikeOpInterface`. The mark is `views`.
pub trait ViewLike<'a>: Deref<Target = Op<'a>> {
    /// That operand.
    fn viewed(&self) -> PassResult<Value<'a>>;
}

/// The layouts of types, under the data layout of some module.
#[derive(Clone, Copy)]
pub struct Layouts<'l>(pub(crate) RawLayout<'l>);

impl Layouts<'_> {
    /// That of `ty`.
    ///
    /// # Errors
    ///
    /// If it has none, as a tensor or a scalable vector has not.
    pub fn of(self, ty: Type<'_>) -> Result<TypeLayout> {
        let (layout, diagnostics) = ty.raw.context().capturing(|| self.0.of(ty.raw));
        let refusal = |why: &str| {
            Error::new(ErrorKind::Callback, format!("`{ty}` has no layout: {why}"))
                .with_help("implement `DataLayout` for a declared type")
        };
        match diagnostics.first() {
            Some(first) => Err(refusal(&first.message)),
            None => layout.ok_or_else(|| refusal("it has no fixed size")),
        }
    }
}

/// A type that knows its size, as with `DataLayoutTypeInterface`.
pub trait DataLayout<'a>: Deref<Target = Type<'a>> {
    /// Its layout, given that of the types inside it.
    fn layout(&self, others: Layouts<'_>) -> PassResult<TypeLayout>;
}

built_in! {
    Effects needs ANY "a declared op";
    Speculation needs ANY "a declared op";
    Variable needs VALUE "an op with one result and no region";
    Load needs VALUE "an op with one result and no region";
    Store needs PLAIN "an op with no region that is no terminator";
    ViewLike needs VALUE "an op with one result and no region";
    DataLayout needs ANY "a declared type";
}
