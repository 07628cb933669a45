//! The arithmetic of a tile, for each type of number and each target.
//!
//! A lane of a tile's sums has 32 or 64 bits. A lane of an operand has as many, and so holds a group of neighbours along
//! the depth where the target can multiply several small integers at once. None of those instructions saturates.

use super::super::machine::Dots;
use super::super::queries::{Result, bits_of, bytes_of, shape};
use beaver_runtime::dialects::llvm;
use beaver_runtime::ir::{Builder, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Products {
    Floats { bits: u32 },
    Integers { bits: u32 },
    Pairs,
    Vnni { is_left_unsigned: bool },
    Neon { are_unsigned: bool },
}

impl Products {
    /// For factors of these widths, which may be unsigned.
    pub(super) fn of(sum: Type<'_>, factors: [(u32, bool); 2], dots: Dots) -> Option<Self> {
        let bits = (8 * bytes_of(sum)? as u32).max(32);
        let [(_, left), (_, right)] = factors;
        let are_bytes = factors.iter().all(|(bits, _)| *bits <= 8);
        let fit_pairs =
            factors.iter().all(|(bits, is_unsigned)| bits + u32::from(*is_unsigned) <= 16);
        Some(match dots {
            _ if sum.is_float() => Self::Floats { bits },
            _ if bits > 32 => Self::Integers { bits },
            Dots::Vnni if are_bytes && left != right => Self::Vnni { is_left_unsigned: left },
            Dots::Neon if are_bytes && left == right => Self::Neon { are_unsigned: left },
            Dots::Pairs | Dots::Vnni if fit_pairs => Self::Pairs,
            _ => Self::Integers { bits },
        })
    }

    /// How many products go into a lane at once.
    pub(super) fn group(self) -> i64 {
        match self {
            Self::Floats { .. } | Self::Integers { .. } => 1,
            Self::Pairs => 2,
            Self::Vnni { .. } | Self::Neon { .. } => 4,
        }
    }

    /// The size of a lane.
    pub(super) fn bytes(self) -> i64 {
        match self {
            Self::Floats { bits } | Self::Integers { bits } => i64::from(bits / 8),
            _ => 4,
        }
    }

    /// A product that is not added by the same instruction needs one.
    pub(super) fn spare_registers(self) -> i64 {
        matches!(self, Self::Integers { .. } | Self::Pairs).into()
    }

    pub(super) fn sum<'a>(self, b: &Builder<'a>) -> Result<Type<'a>> {
        match self {
            Self::Floats { bits: 32 } => Ok(b.f32()),
            Self::Floats { .. } => Ok(b.f64()),
            _ => b.integer_type(8 * self.bytes() as u32),
        }
    }

    /// What the elements of both operands must be converted to.
    pub(super) fn factor<'a>(self, b: &Builder<'a>) -> Result<Type<'a>> {
        if self.group() == 1 { self.sum(b) } else { b.integer_type(32 / self.group() as u32) }
    }

    /// Whether `element` is that.
    pub(super) fn takes(self, element: Type<'_>) -> bool {
        element.is_float() == matches!(self, Self::Floats { .. })
            && bits_of(element) == Some((8 * self.bytes() / self.group()) as u32)
    }

    pub(super) fn add<'a>(
        self,
        b: &Builder<'a>,
        [left, right]: [Value<'a>; 2],
        sum: Value<'a>,
    ) -> Result<Value<'a>> {
        let call = |name: &str, arguments: &[Value<'a>]| {
            Op::result(*llvm::call_intrinsic(b, name, arguments, &[], Some(sum.ty()))?, 0)
        };
        let bits = 32 * shape(sum)[0];
        match self {
            Self::Floats { .. } => llvm::intr_fmuladd(b, left, right, sum),
            Self::Integers { .. } => b.addi(b.muli(left, right)?, sum),
            Self::Pairs => {
                let name = match bits {
                    128 => "llvm.x86.sse2.pmadd.wd",
                    256 => "llvm.x86.avx2.pmadd.wd",
                    _ => "llvm.x86.avx512.pmaddw.d.512",
                };
                b.addi(call(name, &[left, right])?, sum)
            }
            Self::Vnni { is_left_unsigned } => {
                let [unsigned, signed] =
                    if is_left_unsigned { [left, right] } else { [right, left] };
                call(&format!("llvm.x86.avx512.vpdpbusd.{bits}"), &[sum, unsigned, signed])
            }
            Self::Neon { are_unsigned: true } => {
                call("llvm.aarch64.neon.udot", &[sum, left, right])
            }
            Self::Neon { are_unsigned: false } => {
                call("llvm.aarch64.neon.sdot", &[sum, left, right])
            }
        }
    }
}
