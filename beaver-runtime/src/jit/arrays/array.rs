//! Numbers of one type, in row-major order and as they lie in a buffer.

use crate::artifact::Number;
use crate::jit::buffer::Descriptor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// Code may take it that a buffer of vectors is aligned as a vector is.
const ALIGNMENT: usize = 64;

pub(crate) enum Bytes {
    Own {
        memory: Vec<u8>,
        start: usize,
        length: usize,
    },
    /// A function's result, which is too large to copy for nothing.
    Returned(Descriptor),
}

impl Bytes {
    pub(crate) fn zeroed(length: usize) -> Self {
        let memory = vec![0; length + ALIGNMENT];
        Self::Own { start: memory.as_ptr().align_offset(ALIGNMENT), memory, length }
    }

    fn copied(bytes: &[u8]) -> Self {
        let mut copy = Self::zeroed(bytes.len());
        copy.as_mut().copy_from_slice(bytes);
        copy
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Own { memory, start, length } => &memory[*start..][..*length],
            Self::Returned(buffer) => buffer.owned_bytes().unwrap_or_default(),
        }
    }
}

impl AsMut<[u8]> for Bytes {
    fn as_mut(&mut self) -> &mut [u8] {
        if let Self::Returned(_) = self {
            *self = self.clone();
        }
        match self {
            Self::Own { memory, start, length } => &mut memory[*start..][..*length],
            Self::Returned(_) => &mut [],
        }
    }
}

impl Clone for Bytes {
    fn clone(&self) -> Self {
        Self::copied(self.as_ref())
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.as_ref())
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_bytes::ByteBuf::deserialize(deserializer).map(|bytes| Self::copied(&bytes))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Array {
    /// What it is to a reader, such as `result 1`.
    pub(crate) name: String,
    pub(crate) number: Number,
    /// Then each element is two scalars.
    pub(crate) is_complex: bool,
    /// The axes of a vector come after those of its buffer.
    pub(crate) shape: Vec<usize>,
    pub(crate) bytes: Bytes,
}

impl Array {
    pub(crate) fn zeroed(
        name: String,
        number: Number,
        is_complex: bool,
        shape: Vec<usize>,
    ) -> Self {
        let length =
            shape.iter().product::<usize>() * (1 + usize::from(is_complex)) * number.size();
        Self { name, number, is_complex, shape, bytes: Bytes::zeroed(length) }
    }

    pub(crate) fn scalar_count(&self) -> usize {
        self.bytes.as_ref().len() / self.number.size()
    }

    fn mask(&self) -> u128 {
        u128::MAX >> (128 - self.number.bits())
    }

    /// The bits of a scalar, without those that only pad it.
    pub(crate) fn bits(&self, position: usize) -> u128 {
        let size = self.number.size();
        let mut bytes = [0; 16];
        bytes[..size].copy_from_slice(&self.bytes.as_ref()[position * size..][..size]);
        u128::from_le_bytes(bytes) & self.mask()
    }

    pub(crate) fn set_bits(&mut self, position: usize, bits: u128) {
        let size = self.number.size();
        let bytes = (bits & self.mask()).to_le_bytes();
        self.bytes.as_mut()[position * size..][..size].copy_from_slice(&bytes[..size]);
    }

    pub(crate) fn float(&self, position: usize) -> Option<f64> {
        let Number::Float(format) = self.number else { return None };
        Some(format.decode(self.bits(position) as u64))
    }

    /// A signless integer counts as signed, unless it has one bit.
    pub(crate) fn integer(&self, position: usize) -> i128 {
        let unused = 128 - self.number.bits();
        match self.number {
            Number::Integer { is_unsigned: true, .. } | Number::Integer { bits: 1, .. } => {
                self.bits(position) as i128
            }
            _ => (self.bits(position) << unused) as i128 >> unused,
        }
    }

    /// A float has the fewest digits that tell it from its neighbours.
    pub(crate) fn show(&self, position: usize) -> String {
        match self.float(position) {
            Some(value) if self.number.bits() <= 32 => format!("{:?}", value as f32),
            Some(value) => format!("{value:?}"),
            None => self.integer(position).to_string(),
        }
    }

    /// Words for a scalar, such as `element [1, 0] of result 1`.
    pub(crate) fn place(&self, position: usize) -> String {
        let mut rest = position >> usize::from(self.is_complex);
        let mut index = self.shape.clone();
        for size in index.iter_mut().rev() {
            (*size, rest) = (rest % *size, rest / *size);
        }
        let element = if index.is_empty() {
            self.name.clone()
        } else {
            format!("element {index:?} of {}", self.name)
        };
        match (self.is_complex, position % 2) {
            (false, _) => element,
            (true, 0) => format!("the real part of {element}"),
            (true, _) => format!("the imaginary part of {element}"),
        }
    }

    pub(crate) fn type_name(&self) -> String {
        if self.is_complex { format!("complex<{}>", self.number) } else { self.number.to_string() }
    }
}

/// Its type, and as many scalars as the precision says.
impl fmt::Display for Array {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = formatter.precision().unwrap_or(usize::MAX).min(self.scalar_count());
        write!(formatter, "{}", self.type_name())?;
        if !self.shape.is_empty() {
            write!(formatter, "{:?}", self.shape)?;
        }
        for position in 0..shown {
            write!(formatter, " {}", self.show(position))?;
        }
        formatter.write_str(if shown < self.scalar_count() { " .." } else { "" })
    }
}
