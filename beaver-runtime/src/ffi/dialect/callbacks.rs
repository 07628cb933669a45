//! What the tables of functions through which MLIR calls a declared dialect share.

use super::answers::Fold;
use crate::ffi::handles::{Attr, Value};
use mlir_sys::{MlirAttribute, MlirValue};
use std::ptr::null;

/// Declares a table of callbacks. Each has a location to report a panic at, and an answer to give after one.
macro_rules! callbacks {
    ($table:ident: $functions:ident; $(fn $name:ident($declared:ident, $($parameter:ident: $kind:ty),*) -> $result:ty, $location:expr, $failed:expr, $body:block)*) => {
        #[repr(C)]
        pub(super) struct $functions { $($name: unsafe extern "C" fn(RawDeclared, $($kind),*) -> $result),* }

        pub(super) static $table: $functions = $functions { $($name: {
            #[allow(unused_unsafe, reason = "some bodies only wrap handles")]
            unsafe extern "C" fn forward(declared: RawDeclared, $($parameter: $kind),*) -> $result {
                // SAFETY: the shim passes its own dialect's data, live handles, and lists of the lengths that it says.
                let location: $crate::ffi::handles::Loc<'_> = unsafe { $location };
                // SAFETY: as above.
                let outcome = $crate::ffi::boundary::catch(|| unsafe {
                    let $declared: Declared<'_> = declared.get().expect("the shim passes its dialect");
                    $body
                });
                outcome.unwrap_or_else(|message| {
                    location.raise(&format!("a declared dialect panicked: {message}"), $crate::support::Raised::panic());
                    $failed
                })
            }
            forward
        }),* };
    };
}

pub(super) use callbacks;

/// At most one of the two is set.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct RawFold {
    constant: MlirAttribute,
    value: MlirValue,
}

impl RawFold {
    pub(super) const NONE: Self =
        Self { constant: MlirAttribute { ptr: null() }, value: MlirValue { ptr: null() } };

    pub(super) fn of(fold: Fold<'_>) -> Self {
        match fold {
            Fold::Constant(constant) => Self { constant: constant.0, ..Self::NONE },
            Fold::Value(value) => Self { value: value.0, ..Self::NONE },
        }
    }

    /// One of the two must be set.
    pub(super) fn get<'c>(self) -> Fold<'c> {
        Value::optional(self.value).map_or(Fold::Constant(Attr::new(self.constant)), Fold::Value)
    }
}
