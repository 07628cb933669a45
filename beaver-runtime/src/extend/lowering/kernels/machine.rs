//! What kernels need to know of the target. It travels in the module, and so reaches each piece and its key.

use crate::native::handles::Op;

const ATTRIBUTE: &str = "beaver.machine";

#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub(super) vector_bytes: i64,
    pub(super) vector_registers: i64,
    pub(super) pointer_bits: i64,
}

impl Machine {
    pub(crate) fn new(features: &[String], pointer_bits: u32) -> Self {
        let has = |name: &str| features.iter().any(|feature| feature == name);
        let (vector_bytes, vector_registers) = match () {
            () if has("avx512f") => (64, 32),
            () if has("avx") => (32, 16),
            () if has("neon") && pointer_bits == 64 => (16, 32),
            () => (16, 16),
        };
        Self { vector_bytes, vector_registers, pointer_bits: pointer_bits.into() }
    }

    pub(crate) fn attach(self, module: Op<'_>) {
        module.set_attribute(
            ATTRIBUTE,
            module.context().dense_i64(&[
                self.vector_bytes,
                self.vector_registers,
                self.pointer_bits,
            ]),
        );
    }

    pub(super) fn of(module: Op<'_>) -> Self {
        match module.integers(ATTRIBUTE)[..] {
            [vector_bytes @ (16 | 32 | 64), vector_registers, pointer_bits] => {
                Self { vector_bytes, vector_registers, pointer_bits }
            }
            _ => Self::new(&[], 64),
        }
    }
}
