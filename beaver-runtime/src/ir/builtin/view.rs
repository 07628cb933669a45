//! What every view of a type or an attribute has, in the shape that `defdialect!` gives one.

use crate::ffi::{Ctx, Type as RawType};
use crate::ir::builder::Builder;
use crate::ir::handles::Type;
use crate::ir::misuse::refuse;
use crate::support::Result;

/// Declares a view of a `Type` or an `Attribute`, with the test that its raw handle must pass.
macro_rules! declare_view {
    ($(#[$about:meta])* $name:ident($handle:ident) if |$raw:ident| $test:expr) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name<'a>($crate::ir::$handle<'a>);

        impl<'a> $name<'a> {
            /// The view of `handle`, if it is one of these.
            pub fn of(handle: $crate::ir::$handle<'a>) -> Option<Self> {
                let $raw = handle.raw;
                $test.then_some(Self(handle))
            }
        }

        impl<'a> std::ops::Deref for $name<'a> {
            type Target = $crate::ir::$handle<'a>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<'a> From<$name<'a>> for $crate::ir::$handle<'a> {
            fn from(view: $name<'a>) -> Self {
                view.0
            }
        }

        impl<'a> $crate::ir::IntoAttribute<'a> for $name<'a> {
            fn into_attribute(
                self,
                builder: &$crate::ir::Builder<'a>,
            ) -> $crate::support::Result<$crate::ir::Attribute<'a>> {
                $crate::ir::IntoAttribute::into_attribute(self.0, builder)
            }
        }

        impl std::fmt::Display for $name<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.0, formatter)
            }
        }
    };
}

pub(crate) use declare_view;

/// A part that every handle of a view's kind has.
pub(crate) fn known<T>(part: Option<T>) -> T {
    part.expect("a view holds only a handle of its kind, and types and attributes never change")
}

impl<'a> Builder<'a> {
    /// Makes a type out of `parts`, and turns MLIR's diagnostic into the error.
    pub(crate) fn make_type(
        &self,
        parts: &[Type<'a>],
        make: impl FnOnce(Ctx<'static>, &[RawType<'static>]) -> Option<RawType<'static>>,
    ) -> Result<Type<'a>> {
        let parts = self.raw_types(parts)?;
        let raw = self.checked("make this type", || make(self.session.context, &parts))?;
        Ok(self.session.ty(raw))
    }

    /// MLIR crashes on making the type `wanted` unless its dialect is loaded.
    pub(crate) fn require_types_of(&self, dialect: &str, wanted: &str) -> Result<()> {
        if self.session.require_dialect(dialect, wanted)? {
            return Ok(());
        }
        refuse(format!("there is no dialect `{dialect}`"), "add it to the plan, with `dialect`")
    }
}
