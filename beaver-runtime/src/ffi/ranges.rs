//! The range of an integer, as MLIR's analysis of ranges keeps it.

use std::ops::RangeInclusive;

/// The values that an integer may have, when it is read as signed and when it is read as unsigned.
///
/// Bounds that the integer's type cannot hold say nothing. So a sum of two bounds is right even if it would wrap.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerRange {
    signed: [i128; 2],
    unsigned: [i128; 2],
}

const UNBOUNDED: [i128; 2] = [1, 0];

fn within([least, most]: [i128; 2]) -> Option<RangeInclusive<i128>> {
    if least <= most { Some(least..=most) } else { None }
}

impl IntegerRange {
    /// Any value.
    pub const ANY: Self = Self { signed: UNBOUNDED, unsigned: UNBOUNDED };

    /// These values, read as signed.
    pub fn from_signed(range: RangeInclusive<i128>) -> Self {
        Self { signed: range.into_inner().into(), ..Self::ANY }
    }

    /// These values, read as unsigned.
    pub fn from_unsigned(range: RangeInclusive<i128>) -> Self {
        Self { unsigned: range.into_inner().into(), ..Self::ANY }
    }

    /// Its bounds as a signed number. There are none for a value that is no integer, or has more than 127 bits.
    pub fn signed(self) -> Option<RangeInclusive<i128>> {
        within(self.signed)
    }

    /// Its bounds as an unsigned number, with the same exception.
    pub fn unsigned(self) -> Option<RangeInclusive<i128>> {
        within(self.unsigned)
    }
}
