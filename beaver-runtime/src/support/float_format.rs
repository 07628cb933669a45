//! The binary formats of MLIR's floats of up to 64 bits.

use super::float_kind::FloatKind;
use serde::{Deserialize, Serialize};

/// What a format has besides finite numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Specials {
    /// Infinities and NaNs, in the highest exponent.
    Ieee,
    /// A NaN whose exponent and mantissa are all ones.
    NanAtTop,
    /// A NaN in place of the negative zero.
    NanAtZero,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FloatFormat {
    pub(crate) exponent_bits: i64,
    pub(crate) mantissa_bits: i64,
    pub(crate) bias: i64,
    pub(crate) specials: Specials,
}

const fn format(
    exponent_bits: i64,
    mantissa_bits: i64,
    bias: i64,
    specials: Specials,
) -> FloatFormat {
    FloatFormat { exponent_bits, mantissa_bits, bias, specials }
}

const FORMATS: [(FloatKind, FloatFormat); 15] = [
    (FloatKind::F4E2M1FN, format(2, 1, 1, Specials::None)),
    (FloatKind::F6E2M3FN, format(2, 3, 1, Specials::None)),
    (FloatKind::F6E3M2FN, format(3, 2, 3, Specials::None)),
    (FloatKind::F8E3M4, format(3, 4, 3, Specials::Ieee)),
    (FloatKind::F8E4M3, format(4, 3, 7, Specials::Ieee)),
    (FloatKind::F8E4M3FN, format(4, 3, 7, Specials::NanAtTop)),
    (FloatKind::F8E4M3FNUZ, format(4, 3, 8, Specials::NanAtZero)),
    (FloatKind::F8E4M3B11FNUZ, format(4, 3, 11, Specials::NanAtZero)),
    (FloatKind::F8E5M2, format(5, 2, 15, Specials::Ieee)),
    (FloatKind::F8E5M2FNUZ, format(5, 2, 16, Specials::NanAtZero)),
    (FloatKind::F8E8M0FNU, FloatFormat::SCALE),
    (FloatKind::BF16, FloatFormat::BF16),
    (FloatKind::F16, FloatFormat::F16),
    (FloatKind::F32, FloatFormat::F32),
    (FloatKind::F64, FloatFormat::F64),
];

impl FloatFormat {
    pub(crate) const SCALE: Self = format(8, 0, 127, Specials::NanAtTop);
    pub(crate) const BF16: Self = format(8, 7, 127, Specials::Ieee);
    pub(crate) const F16: Self = format(5, 10, 15, Specials::Ieee);
    pub(crate) const F32: Self = format(8, 23, 127, Specials::Ieee);
    pub(crate) const F64: Self = format(11, 52, 1023, Specials::Ieee);

    /// The format of any kind but `tf32`, `f80` and `f128`.
    pub(crate) fn of_kind(kind: FloatKind) -> Option<Self> {
        FORMATS.iter().find(|(known, _)| *known == kind).map(|(_, format)| *format)
    }

    pub(crate) fn name(self) -> &'static str {
        FORMATS.iter().find(|(_, known)| *known == self).map_or("", |(kind, _)| kind.name())
    }

    /// A format with no mantissa is a scale: it has no sign, no zero and no subnormals.
    fn is_scale(self) -> bool {
        self.mantissa_bits == 0
    }

    pub(crate) fn bits(self) -> u32 {
        (self.exponent_bits + self.mantissa_bits) as u32 + u32::from(!self.is_scale())
    }

    pub(crate) fn sign_bit(self) -> i64 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    /// The bits of the largest finite number.
    pub(crate) fn largest(self) -> i64 {
        let taken = match self.specials {
            Specials::Ieee => 1 << self.mantissa_bits,
            Specials::NanAtTop => 1,
            Specials::NanAtZero | Specials::None => 0,
        };
        self.sign_bit().wrapping_sub(1) - taken
    }

    /// The lowest exponent field of a normal number.
    pub(crate) fn lowest_field(self) -> i64 {
        i64::from(!self.is_scale())
    }

    /// The number that `bits` stand for.
    pub(crate) fn decode(self, bits: u64) -> f64 {
        if self == Self::F64 {
            return f64::from_bits(bits);
        } else if self == Self::F32 {
            return f32::from_bits(bits as u32).into();
        }
        let magnitude = bits as i64 & (self.sign_bit() - 1);
        let is_negative = bits as i64 & self.sign_bit() != 0;
        let size = match self.specials {
            Specials::Ieee if magnitude == self.largest() + 1 => f64::INFINITY,
            Specials::NanAtZero if is_negative && magnitude == 0 => f64::NAN,
            _ if magnitude > self.largest() => f64::NAN,
            _ => {
                let field = (magnitude >> self.mantissa_bits).max(self.lowest_field());
                let units = magnitude - ((field - 1) << self.mantissa_bits);
                units as f64 * 2f64.powi((field - self.bias - self.mantissa_bits) as i32)
            }
        };
        if is_negative { -size } else { size }
    }

    /// The bits of the nearest number. Overflow gives an infinity, else a NaN, else the largest number.
    pub(crate) fn encode(self, value: f64) -> u64 {
        if self == Self::F64 {
            return value.to_bits();
        }
        if value.is_nan() {
            return match self.specials {
                Specials::Ieee | Specials::NanAtTop => self.sign_bit() as u64 - 1,
                Specials::NanAtZero => self.sign_bit() as u64,
                Specials::None => 0,
            };
        }
        let exponent = (value.abs().to_bits() >> 52) as i64 - 1023;
        let field = (exponent + self.bias).clamp(self.lowest_field(), 1 << self.exponent_bits);
        let units = (value.abs() * 2f64.powi((self.bias + self.mantissa_bits - field) as i32))
            .round_ties_even();
        let beyond = self.largest() + i64::from(self.specials != Specials::None);
        let magnitude =
            ((field - 1) << self.mantissa_bits).saturating_add(units as i64).clamp(0, beyond);
        let has_sign = !self.is_scale() && (magnitude != 0 || self.specials != Specials::NanAtZero);
        (if has_sign && value.is_sign_negative() { magnitude | self.sign_bit() } else { magnitude })
            as u64
    }
}

#[cfg(test)]
mod tests {
    use super::{FORMATS, FloatFormat};

    #[test]
    fn every_small_float_survives_a_round_trip() {
        for (name, format) in FORMATS.into_iter().filter(|(_, format)| format.bits() <= 16) {
            for bits in (0..1 << format.bits()).filter(|bits| !format.decode(*bits).is_nan()) {
                assert_eq!(format.encode(format.decode(bits)), bits, "{name}");
            }
        }
    }

    #[test]
    fn rounding_agrees_with_rust() {
        for value in [0.1, -1.0 / 3.0, 1e-40, 1e-46, 3.5e38, 65519.0, 65520.0, f64::NEG_INFINITY] {
            assert_eq!(FloatFormat::F32.encode(value), u64::from((value as f32).to_bits()));
            assert_eq!(
                FloatFormat::F16.encode(value),
                u64::from(half::f16::from_f64(value).to_bits())
            );
        }
    }
}
