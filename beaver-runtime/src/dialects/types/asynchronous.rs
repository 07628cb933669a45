//! The types of the `async` dialect.

use crate::ir::{Builder, Type, declare_view, known};
use crate::support::Result;

declare_view! {
    /// `!async.value<f32>` and the like: a value that may not be ready yet.
    ValueType(Type) if |raw| raw.async_held().is_some()
}

impl<'a> ValueType<'a> {
    /// The type that will hold a `value_type`.
    ///
    /// # Errors
    ///
    /// If the dialect is not loaded.
    pub fn new(b: &Builder<'a>, value_type: Type<'a>) -> Result<Self> {
        b.require_types_of("async", "!async.value")?;
        b.make_type(&[value_type], |_, _| Some(value_type.raw.async_value_of())).map(Self)
    }

    /// The type of what it will hold.
    pub fn value_type(self) -> Type<'a> {
        self.0.session.ty(known(self.raw.async_held()))
    }
}

declare_view! {
    /// `!async.token`, which becomes ready when a task ends.
    TokenType(Type) if |raw| raw.is_async_token()
}

impl<'a> TokenType<'a> {
    /// Makes it.
    ///
    /// # Errors
    ///
    /// If the dialect is not loaded.
    pub fn new(b: &Builder<'a>) -> Result<Self> {
        b.require_types_of("async", "!async.token")?;
        Ok(Self(b.session.ty(b.session.context.async_token_type())))
    }
}

declare_view! {
    /// `!async.group`, which gathers tokens and values to wait for together.
    GroupType(Type) if |raw| raw.is_async_group()
}

impl<'a> GroupType<'a> {
    /// Makes it.
    ///
    /// # Errors
    ///
    /// If the dialect is not loaded.
    pub fn new(b: &Builder<'a>) -> Result<Self> {
        b.require_types_of("async", "!async.group")?;
        Ok(Self(b.session.ty(b.session.context.async_group_type())))
    }
}
