//! Lays out the arguments of one call, and checks each buffer against its type in the IR.

use super::scalar::Scalar;
use crate::artifact::{BufferType, Signature, ValueType};
use crate::support::{Error, ErrorKind, Result};

/// What MLIR puts where a buffer's allocation would be, if it has none to free.
pub(super) const NOT_ALLOCATED: u64 = 0xdead_beef;

pub(crate) fn row_major(shape: &[usize]) -> Vec<isize> {
    let inner = |axis: usize| {
        shape[axis + 1..].iter().fold(1isize, |stride, size| stride.wrapping_mul(*size as isize))
    };
    (0..shape.len()).map(inner).collect()
}

pub(crate) struct RawView<'a> {
    pub(crate) first: usize,
    pub(crate) shape: &'a [usize],
    /// `None` is row-major.
    pub(crate) strides: Option<&'a [isize]>,
}

/// The arguments of one call, a slot for each scalar.
pub struct Frame<'a> {
    pub(super) name: &'a str,
    pub(super) signature: &'a Signature,
    pub(super) bare_pointers: bool,
    pub(super) slots: Vec<u64>,
    pub(super) position: usize,
    /// Those that unranked arguments point to.
    pub(super) descriptors: Vec<Vec<u64>>,
    pub(super) copies: Vec<AlignedCopy>,
}

/// A buffer of vectors that was less aligned than code assumes, as one of Rust's arrays may be.
pub(super) struct AlignedCopy {
    memory: Vec<u8>,
    start: usize,
    length: usize,
    /// Where the bytes go back to after the call, if it may write them.
    original: Option<usize>,
}

impl Drop for AlignedCopy {
    fn drop(&mut self) {
        if let Some(original) = self.original {
            let copy = self.memory[self.start..].as_ptr();
            // SAFETY: the original is borrowed exclusively for the whole call, which the frame does not outlive.
            unsafe {
                copy.copy_to_nonoverlapping(
                    std::ptr::with_exposed_provenance_mut(original),
                    self.length,
                )
            };
        }
    }
}

impl<'a> Frame<'a> {
    pub(super) fn push_value(&mut self, value: impl Scalar) {
        value.to_slots(&mut |slot| self.slots.push(slot));
        self.position += 1;
    }

    pub(crate) fn push_slots(&mut self, slots: &[u64]) {
        self.slots.extend(slots);
        self.position += 1;
    }

    /// Returns where the copy starts.
    fn copy_aligned(
        &mut self,
        first: usize,
        length: usize,
        alignment: usize,
        is_written: bool,
    ) -> usize {
        let mut memory = vec![0; length + alignment];
        let start = memory.as_ptr().align_offset(alignment);
        let copy = memory[start..].as_mut_ptr();
        // SAFETY: the original is contiguous and borrowed, and the copy has room for it.
        unsafe { copy.copy_from_nonoverlapping(std::ptr::with_exposed_provenance(first), length) };
        self.copies.push(AlignedCopy {
            memory,
            start,
            length,
            original: is_written.then_some(first),
        });
        copy.expose_provenance()
    }

    fn next_buffer(&self) -> Result<&'a BufferType> {
        match self.signature.parameters.get(self.position) {
            Some(ValueType::Buffer(ty)) => Ok(ty),
            _ => Err(Error::new(
                ErrorKind::Signature,
                format!("argument {} of `{}` is not a buffer", self.position + 1, self.name),
            )),
        }
    }

    fn refuse(&self, ty: &BufferType, given: String, help: &str) -> Error {
        let message = format!(
            "argument {} of `{}` is a `{}`, and was given {given}",
            self.position + 1,
            self.name,
            ty.text
        );
        Error::new(ErrorKind::Signature, message).with_help(help)
    }

    pub(super) fn push_slice<T>(&mut self, data: *const [T]) -> Result<()> {
        let ty = self.next_buffer()?;
        let given = || format!("a slice of {} elements", data.len());
        let shape: Option<Vec<_>> = if ty.shape.len() == 1 || !ty.is_ranked {
            Some(vec![data.len()])
        } else {
            ty.shape.iter().map(|size| size.map(|size| size as usize)).collect()
        };
        let shape = shape.ok_or_else(|| {
            self.refuse(ty, given(), "say what its shape is, with `View::new` or `ViewMut::new`")
        })?;
        if shape.iter().try_fold(1usize, |count, size| count.checked_mul(*size)) != Some(data.len())
        {
            return Err(self.refuse(ty, given(), "give exactly as many elements as the type has"));
        }
        self.push_buffer(RawView { first: data.expose_provenance(), shape: &shape, strides: None })
    }

    pub(crate) fn push_buffer(
        &mut self,
        RawView { mut first, shape, strides }: RawView<'_>,
    ) -> Result<()> {
        let ty = self.next_buffer()?;
        if (ty.is_ranked && shape.len() != ty.shape.len())
            || ty
                .shape
                .iter()
                .zip(shape)
                .any(|(wanted, size)| wanted.is_some_and(|wanted| wanted as usize != *size))
        {
            return Err(self.refuse(
                ty,
                format!("the shape {shape:?}"),
                "give a buffer of that shape, or make the size dynamic with `?`",
            ));
        }
        let dense = row_major(shape);
        let given = strides.unwrap_or(&dense);
        let wanted = |axis: usize| match &ty.layout {
            None => dense[axis],
            Some((strides, _)) => {
                strides.get(axis).copied().flatten().map_or(given[axis], |stride| stride as isize)
            }
        };
        // No step is ever taken along an axis of one element, nor in an empty buffer.
        if !shape.contains(&0)
            && (0..shape.len()).any(|axis| shape[axis] > 1 && wanted(axis) != given[axis])
        {
            let help = "copy it to that layout, or give the memref a layout like `strided<[?, ?], offset: ?>`";
            let message = format!("the strides {given:?} for the shape {shape:?}");
            return Err(self.refuse(ty, message, help));
        }
        if let Some(alignment) = ty
            .element
            .vector_alignment(64)
            .filter(|alignment| first % alignment != 0 && !shape.contains(&0))
        {
            if (0..shape.len()).any(|axis| shape[axis] > 1 && dense[axis] != given[axis]) {
                let message = format!("vectors that are not aligned to {alignment} bytes");
                return Err(self.refuse(ty, message, "align them, or give a contiguous buffer"));
            }
            first = self.copy_aligned(
                first,
                shape.iter().product::<usize>() * ty.element.size(),
                alignment,
                ty.is_written,
            );
        }
        let offset = ty.layout.as_ref().and_then(|(_, offset)| *offset).unwrap_or(0);
        let aligned =
            (first as u64).wrapping_sub((offset as u64).wrapping_mul(ty.element.size() as u64));
        let sizes = shape.iter().map(|size| *size as u64);
        let fields = [NOT_ALLOCATED, aligned, offset as u64]
            .into_iter()
            .chain(sizes)
            .chain((0..shape.len()).map(|axis| wanted(axis) as u64));
        if !ty.is_ranked {
            let descriptor: Vec<_> = fields.collect();
            self.slots.extend([shape.len() as u64, descriptor.as_ptr().expose_provenance() as u64]);
            self.descriptors.push(descriptor);
        } else if self.bare_pointers {
            self.slots.push(aligned);
        } else {
            self.slots.extend(fields);
        }
        self.position += 1;
        Ok(())
    }
}
