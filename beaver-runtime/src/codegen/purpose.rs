//! What machine code is generated for, which decides its entry points and its form.

use crate::target::Resolved;

/// What the machine code is wanted for, which decides its form and its glue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Jit,
    Object,
    /// An object that leaves the linked bitcode to another in its library.
    FurtherObject,
    Assembly,
    LlvmIr,
    Bitcode,
}

impl Purpose {
    /// The JIT may put code at any address.
    pub(super) fn adapt(self, mut target: Resolved) -> Resolved {
        target.is_pic |= self == Self::Jit;
        target
    }
}
