//! Integers of any width, as a number of bits and the bits themselves.

use crate::ir::misuse::refuse;
use crate::support::Result;
use num_bigint::{BigInt, BigUint, Sign};
use std::cmp::Ordering;
use std::fmt;

/// The width of MLIR's widest integer type.
const WIDEST: u32 = (1 << 24) - 1;

pub(super) fn check_width(width: u32) -> Result<()> {
    if width <= WIDEST {
        return Ok(());
    }
    refuse(format!("an integer cannot have {width} bits"), format!("use at most {WIDEST}"))
}

/// An integer of any width, in two's complement.
///
/// Like a signless integer of MLIR's, it has no sign. Each method for which the sign matters comes in two forms: `s` for
/// signed, and `u` or `z` for unsigned. A Rust integer converts to one of its own width. It displays as a signed number,
/// and `{:x}` and `{:b}` show its bits.
#[derive(Clone, PartialEq, Eq, Hash)]
#[doc(alias = "APInt")]
pub struct ApInt {
    width: u32,
    /// Always less than 2 to the power of `width`.
    bits: BigUint,
}

/// Declares methods that combine two integers of one width, each read by `$read`, and wrap the result.
macro_rules! binary {
    ($check:ident, $errors:literal: $($(#[$about:meta])* $name:ident => $read:ident $operator:tt;)*) => {$(
        $(#[$about])*
        ///
        /// # Errors
        ///
        #[doc = $errors]
        pub fn $name(&self, other: &Self) -> Result<Self> {
            self.$check(other)?;
            Ok(Self::wrapped(self.width, self.$read() $operator other.$read()))
        }
    )*};
}

impl ApInt {
    /// `value` in `width` bits.
    ///
    /// # Errors
    ///
    /// If that many bits hold it neither as a signed nor as an unsigned number, or MLIR has no such width.
    pub fn new(width: u32, value: i128) -> Result<Self> {
        Self::exact(width, value.into())
    }

    /// The decimal number in `text`, which may be of any size, in `width` bits.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or if `text` is no such number.
    pub fn parse(width: u32, text: &str) -> Result<Self> {
        match text.parse() {
            Ok(value) => Self::exact(width, value),
            Err(_) => refuse(format!("`{text}` is not an integer"), "write decimal digits"),
        }
    }

    /// The low `width` bits of `words`, of which the first is the least significant. Missing words are zero.
    ///
    /// # Errors
    ///
    /// If MLIR has no such width.
    pub fn from_words(width: u32, words: &[u64]) -> Result<Self> {
        check_width(width)?;
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        Ok(Self::wrapped(width, BigInt::from_bytes_le(Sign::Plus, &bytes)))
    }

    fn exact(width: u32, value: BigInt) -> Result<Self> {
        check_width(width)?;
        let made = Self::wrapped(width, value.clone());
        if made.signed() == value || made.unsigned() == value {
            return Ok(made);
        }
        refuse(format!("{width} bits cannot hold {value}"), "use more bits, or cut it with `trunc`")
    }

    fn wrapped(width: u32, value: BigInt) -> Self {
        let mask = (BigInt::from(1) << width) - 1;
        let kept: BigInt = value & mask;
        Self { width, bits: kept.into_parts().1 }
    }

    fn unsigned(&self) -> BigInt {
        self.bits.clone().into()
    }

    fn signed(&self) -> BigInt {
        self.unsigned() - (BigInt::from(self.is_negative()) << self.width)
    }

    /// Its number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Its bits, with the least significant word first.
    pub fn words(&self) -> Vec<u64> {
        let mut words = self.bits.to_u64_digits();
        words.resize(self.width.div_ceil(64) as usize, 0);
        words
    }

    /// Its value as a signed number, if the Rust integer `T` holds that.
    pub fn to_signed<T: TryFrom<i128>>(&self) -> Option<T> {
        i128::try_from(self.signed()).ok()?.try_into().ok()
    }

    /// Its value as an unsigned number, if the Rust integer `T` holds that.
    pub fn to_unsigned<T: TryFrom<u128>>(&self) -> Option<T> {
        u128::try_from(&self.bits).ok()?.try_into().ok()
    }

    /// Whether the bit at `position` is set. The least significant is at 0.
    pub fn bit(&self, position: u32) -> bool {
        self.bits.bit(position.into())
    }

    /// Whether no bit is set.
    pub fn is_zero(&self) -> bool {
        self.bits == BigUint::ZERO
    }

    /// Whether every bit is set.
    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    /// Whether its top bit is set.
    pub fn is_negative(&self) -> bool {
        self.width > 0 && self.bit(self.width - 1)
    }

    /// Whether exactly one bit is set.
    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    /// The position of the one bit that is set, if it is a power of two.
    pub fn exact_log2(&self) -> Option<u32> {
        self.is_power_of_two().then(|| self.trailing_zeros())
    }

    /// The number of bits that are set.
    pub fn count_ones(&self) -> u32 {
        self.bits.count_ones() as u32
    }

    /// The number of clear bits above the highest one that is set.
    pub fn leading_zeros(&self) -> u32 {
        self.width - self.bits.bits() as u32
    }

    /// The number of clear bits below the lowest one that is set.
    pub fn trailing_zeros(&self) -> u32 {
        self.bits.trailing_zeros().map_or(self.width, |count| count as u32)
    }

    binary! { check_same_width, "If the widths differ.":
        /// The sum, cut to the width.
        wrapping_add => unsigned +;
        /// The difference, cut to the width.
        wrapping_sub => unsigned -;
        /// The product, cut to the width.
        wrapping_mul => unsigned *;
        /// The bits that are set in both.
        and => unsigned &;
        /// The bits that are set in either.
        or => unsigned |;
        /// The bits that are set in only one.
        xor => unsigned ^;
    }

    binary! { check_divisor, "If the widths differ, or `other` is zero.":
        /// The unsigned quotient.
        udiv => unsigned /;
        /// The signed quotient, rounded towards zero. The lowest number over -1 wraps to itself.
        sdiv => signed /;
        /// The unsigned remainder.
        urem => unsigned %;
        /// The signed remainder, which has the sign of `self`.
        srem => signed %;
    }

    /// Its negative, cut to the width.
    pub fn wrapping_neg(&self) -> Self {
        Self::wrapped(self.width, -self.unsigned())
    }

    /// Every bit flipped.
    pub fn not(&self) -> Self {
        Self::wrapped(self.width, !self.unsigned())
    }

    /// Shifts left. By the width or more, that gives zero.
    pub fn shl(&self, distance: u32) -> Self {
        Self::wrapped(self.width, self.unsigned() << distance.min(self.width))
    }

    /// Shifts right, and fills with zeros.
    pub fn lshr(&self, distance: u32) -> Self {
        Self::wrapped(self.width, self.unsigned() >> distance)
    }

    /// Shifts right, and fills with the top bit.
    pub fn ashr(&self, distance: u32) -> Self {
        Self::wrapped(self.width, self.signed() >> distance)
    }

    /// Compares the two as unsigned numbers. The widths may differ.
    pub fn ucmp(&self, other: &Self) -> Ordering {
        self.bits.cmp(&other.bits)
    }

    /// Compares the two as signed numbers. The widths may differ.
    pub fn scmp(&self, other: &Self) -> Ordering {
        self.signed().cmp(&other.signed())
    }

    /// Widens it with zeros.
    ///
    /// # Errors
    ///
    /// If `width` is less than its own, or more than MLIR allows.
    pub fn zext(&self, width: u32) -> Result<Self> {
        self.check_wider(width)?;
        Ok(Self::wrapped(width, self.unsigned()))
    }

    /// Widens it with its top bit.
    ///
    /// # Errors
    ///
    /// If `width` is less than its own, or more than MLIR allows.
    pub fn sext(&self, width: u32) -> Result<Self> {
        self.check_wider(width)?;
        Ok(Self::wrapped(width, self.signed()))
    }

    /// Keeps its low `width` bits.
    ///
    /// # Errors
    ///
    /// If `width` is more than its own.
    pub fn trunc(&self, width: u32) -> Result<Self> {
        if width > self.width {
            let message = format!("{} bits cannot be cut to {width}", self.width);
            return refuse(message, "widen it with `sext` or `zext`");
        }
        Ok(Self::wrapped(width, self.unsigned()))
    }

    fn check_wider(&self, width: u32) -> Result<()> {
        if width < self.width {
            let message = format!("{} bits cannot be widened to {width}", self.width);
            return refuse(message, "cut it with `trunc`");
        }
        check_width(width)
    }

    fn check_same_width(&self, other: &Self) -> Result<()> {
        if self.width == other.width {
            return Ok(());
        }
        let message = format!("one integer has {} bits, and the other {}", self.width, other.width);
        refuse(message, "give them one width with `sext`, `zext` or `trunc`")
    }

    fn check_divisor(&self, divisor: &Self) -> Result<()> {
        self.check_same_width(divisor)?;
        if divisor.is_zero() {
            return refuse(format!("cannot divide {self} by zero"), "check with `is_zero` first");
        }
        Ok(())
    }
}

macro_rules! from_integers {
    ($($source:ty),*) => {$(
        impl From<$source> for ApInt {
            fn from(value: $source) -> Self {
                Self::wrapped(<$source>::BITS, value.into())
            }
        }
    )*};
}

from_integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);

impl From<bool> for ApInt {
    fn from(value: bool) -> Self {
        Self::wrapped(1, value.into())
    }
}

impl fmt::Display for ApInt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.signed(), formatter)
    }
}

impl fmt::Debug for ApInt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} : i{}", self.width)
    }
}

impl fmt::LowerHex for ApInt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.bits, formatter)
    }
}

impl fmt::Binary for ApInt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Binary::fmt(&self.bits, formatter)
    }
}
