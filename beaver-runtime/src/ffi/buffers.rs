//! What `BufferizableOpInterface` says of an op, and MLIR's bufferization without its analysis.
//!
//! The ops of `scf` and `func` answer only within that analysis, so they are not to be asked.

use super::handles::{Op, Value, methods};
use mlir_sys::{MlirOperation, MlirValue};

#[repr(C)]
struct FlatAccess {
    reads: bool,
    writes: bool,
    must_be_in_place: bool,
    keeps_elements: bool,
    result: MlirValue,
}

unsafe extern "C" {
    fn beaverBufferAccess(op: MlirOperation, operand: usize) -> FlatAccess;
    fn beaverBufferIsElementwise(op: MlirOperation, first: usize, second: usize) -> bool;
    fn beaverBufferIsWritable(result: MlirValue) -> bool;
    fn beaverBufferizeInPlace(op: MlirOperation) -> bool;
}

/// What an op would do with the buffer of a tensor operand, if it worked in place.
#[derive(Clone, Copy, Default)]
pub(crate) struct BufferAccess<'c> {
    pub(crate) reads: bool,
    pub(crate) writes: bool,
    pub(crate) must_be_in_place: bool,
    /// The result that may be in that buffer.
    pub(crate) result: Option<Value<'c>>,
    /// Whether that result is always the whole buffer, with each element in its place.
    pub(crate) keeps_elements: bool,
}

impl<'c> Op<'c> {
    methods! {
        fn buffer_access(self, operand: usize) -> BufferAccess<'c> {
            assert!(self.operand(operand).ty().is_tensor());
            let FlatAccess { reads, writes, must_be_in_place, keeps_elements, result } = beaverBufferAccess(self.0, operand);
            BufferAccess { reads, writes, must_be_in_place, keeps_elements, result: Value::optional(result) }
        }
        /// Whether it is done with each element of these operands before it writes the one at the same index.
        fn accesses_elementwise(self, first: usize, second: usize) -> bool {
            first.max(second) < self.operands().len() && beaverBufferIsElementwise(self.0, first, second)
        }
        /// Turns each tensor inside it into a memref, and copies none. After a failure, the reason is among the diagnostics.
        fn bufferize_in_place(self) -> bool { beaverBufferizeInPlace(self.0) }
    }
}

impl Value<'_> {
    methods! {
        /// Whether the op that has this tensor as a result lets others write its buffer.
        fn is_writable(self) -> bool { beaverBufferIsWritable(self.0) }
    }
}
