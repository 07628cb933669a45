//! Thin handles to MLIR's objects.
//!
//! melior's own panic on names that are not UTF-8, and tie every handle to its parent's borrow. These rest on one
//! rule instead: a handle is not used after its op is destroyed. Only `OwnedOp`, `Op::erase` and the running of
//! passes, patterns and schedules destroy ops, and the crate holds no handle into what it hands to those.

use mlir_sys::*;

/// Declares a pointer-sized handle that compares and hashes by address.
macro_rules! handle {
    ($name:ident($raw:ty)) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub(crate) struct $name<'c>(pub(super) $raw, std::marker::PhantomData<&'c ()>);

        #[allow(dead_code, reason = "not every kind of handle can be absent")]
        impl $name<'_> {
            pub(super) fn new(raw: $raw) -> Self {
                Self(raw, std::marker::PhantomData)
            }

            /// For the `ir` module, whose own handles borrow the session that keeps this one alive.
            pub(crate) fn unbound(self) -> $name<'static> {
                $name::new(self.0)
            }

            #[inline]
            pub(crate) fn key(self) -> usize {
                self.0.ptr.addr()
            }

            pub(super) fn optional(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then(|| Self::new(raw))
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0.ptr, other.0.ptr)
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                state.write_usize(self.0.ptr as usize);
            }
        }
    };
}

/// Declares methods that only call the C API on live handles.
macro_rules! methods {
    ($($(#[$about:meta])* fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$about])*
        #[inline]
        pub(crate) fn $name($($parameters)*) $(-> $result)? {
            // SAFETY: every handle is live, by the rule at the top of `handles.rs`; strings are read only
            // during the call or belong to the context; and each body checks a kind or an index
            // before the call that assumes it.
            unsafe { $body }
        }
    )*};
}

pub(super) use methods;

handle!(Op(MlirOperation));
handle!(Region(MlirRegion));
handle!(Block(MlirBlock));
handle!(Value(MlirValue));
handle!(Ctx(MlirContext));
handle!(Type(MlirType));
handle!(Attr(MlirAttribute));
handle!(Loc(MlirLocation));
handle!(Rewriter(MlirRewriterBase));
