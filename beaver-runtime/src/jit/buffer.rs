//! Buffers that compiled code returns.

use super::frame::{NOT_ALLOCATED, row_major};
use super::scalar::Scalar;
use crate::artifact::{DataType, ScalarKind};
use std::sync::Arc;

/// Memory from `malloc`, which two results may share.
struct Allocation(u64);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the call's contract hands it over, and `Returned` makes one owner for each address.
        unsafe { libc::free(std::ptr::with_exposed_provenance_mut(self.0 as usize)) }
    }
}

/// The results of one call, to be taken in order.
pub struct Returned {
    slots: std::vec::IntoIter<u64>,
    allocations: Vec<Arc<Allocation>>,
}

/// A returned memref, whose element type is left to its reader.
pub(crate) struct Descriptor {
    owner: Option<Arc<Allocation>>,
    first: usize,
    element_size: usize,
    pub(crate) shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Returned {
    pub(super) fn new(slots: Vec<u64>) -> Self {
        Self { slots: slots.into_iter(), allocations: Vec::new() }
    }

    pub(crate) fn next_slot(&mut self) -> u64 {
        self.slots.next().unwrap_or_default()
    }

    /// # Safety
    ///
    /// The next result must be a buffer of this rank or else unranked, as [`Function::call`](super::Function::call) describes.
    pub(crate) unsafe fn next_buffer(
        &mut self,
        rank: Option<usize>,
        element_size: usize,
    ) -> Descriptor {
        let fields: Vec<_> = match rank {
            Some(rank) => (0..3 + 2 * rank).map(|_| self.next_slot()).collect(),
            None => {
                let rank = self.next_slot() as usize;
                let descriptor = Allocation(self.next_slot());
                // SAFETY: lowering copies an unranked result's descriptor to memory that is the caller's to free.
                unsafe {
                    std::slice::from_raw_parts(
                        std::ptr::with_exposed_provenance(descriptor.0 as usize),
                        3 + 2 * rank,
                    )
                }
                .to_vec()
            }
        };
        let [allocated, aligned, offset] = [0, 1, 2].map(|at| fields[at]);
        let (sizes, strides) = fields[3..].split_at((fields.len() - 3) / 2);
        let shape = sizes.iter().map(|size| *size as usize).collect();
        let strides = strides.iter().map(|stride| *stride as isize).collect();
        let is_owned = allocated != NOT_ALLOCATED && allocated != 0;
        if is_owned && self.allocations.iter().all(|known| known.0 != allocated) {
            self.allocations.push(Arc::new(Allocation(allocated)));
        }
        let owner = self.allocations.iter().find(|known| known.0 == allocated).cloned();
        Descriptor {
            owner,
            first: aligned.wrapping_add(offset.wrapping_mul(element_size as u64)) as usize,
            element_size,
            shape,
            strides,
        }
    }
}

impl Descriptor {
    /// All of its bytes, if it owns them and they are in row-major order.
    pub(crate) fn owned_bytes(&self) -> Option<&[u8]> {
        let length = self.shape.iter().product::<usize>() * self.element_size;
        let is_whole = self.owner.is_some() && length > 0 && self.strides == row_major(&self.shape);
        // SAFETY: the elements are contiguous, and the allocation lasts as long as `self`.
        is_whole.then(|| unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.first), length)
        })
    }

    /// The bytes of each element, in row-major order.
    ///
    /// # Safety
    ///
    /// The memory must still be valid, which it may not be once the call's arguments are gone.
    pub(crate) unsafe fn elements(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.shape.iter().product()).map(|mut rest: usize| {
            let mut offset = 0;
            for (size, stride) in self.shape.iter().zip(&self.strides).rev() {
                offset += (rest % size) as isize * stride;
                rest /= size;
            }
            let element = self.first.wrapping_add_signed(offset * self.element_size as isize);
            // SAFETY: the element is within the shape, and the caller vouches for the memory.
            unsafe {
                std::slice::from_raw_parts(
                    std::ptr::with_exposed_provenance(element),
                    self.element_size,
                )
            }
        })
    }
}

/// A returned memref or tensor of rank `N`. It dereferences to its elements in row-major order, and
/// frees them when it is dropped.
///
/// A result that is a view of an argument or a global, or is not contiguous, is a copy.
#[derive(Clone)]
pub struct Buffer<T, const N: usize>(UnrankedBuffer<T>);

/// As [`Buffer`], for a result whose type has no rank.
#[derive(Clone)]
pub struct UnrankedBuffer<T> {
    shape: Vec<usize>,
    elements: Elements<T>,
}

#[derive(Clone)]
enum Elements<T> {
    Allocated { first: usize, _owner: Arc<Allocation> },
    Copied(Vec<T>),
}

impl<T: Scalar> UnrankedBuffer<T> {
    /// # Safety
    ///
    /// As for [`Returned::next_buffer`], with elements of type `T`.
    pub(super) unsafe fn take_from(returned: &mut Returned, rank: Option<usize>) -> Self {
        // SAFETY: the caller vouches for the result.
        let buffer = unsafe { returned.next_buffer(rank, size_of::<T>()) };
        // Only the lowest bit of an `i1` is defined, and a `bool` with others set would be unsound.
        let is_bit = T::data_type() == DataType::Scalar(ScalarKind::I1);
        let is_usable = !is_bit && buffer.first != 0 && buffer.first % align_of::<T>() == 0;
        let read = |bytes: &[u8]| match is_bit {
            true => T::from_slots(&mut || bytes[0].into()),
            // SAFETY: the bytes are as many as a `T` has, and any are valid for numbers and pointers.
            false => unsafe { bytes.as_ptr().cast::<T>().read_unaligned() },
        };
        let elements = match buffer.owner.clone() {
            Some(_owner) if is_usable && buffer.strides == row_major(&buffer.shape) => {
                Elements::Allocated { first: buffer.first, _owner }
            }
            // SAFETY: the call has only just returned, so all that it could point to is alive.
            _ => Elements::Copied(unsafe { buffer.elements() }.map(read).collect()),
        };
        Self { shape: buffer.shape, elements }
    }
}

impl<T> UnrankedBuffer<T> {
    /// The size along each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }
}

impl<T: Scalar, const N: usize> Buffer<T, N> {
    /// # Safety
    ///
    /// As for [`Returned::next_buffer`], with elements of type `T`.
    pub(super) unsafe fn take_from(returned: &mut Returned) -> Self {
        // SAFETY: the caller vouches for the result.
        Self(unsafe { UnrankedBuffer::take_from(returned, Some(N)) })
    }
}

impl<T, const N: usize> Buffer<T, N> {
    /// The size along each axis.
    pub fn shape(&self) -> [usize; N] {
        std::array::from_fn(|axis| self.0.shape[axis])
    }

    /// The elements as an `ndarray` view.
    #[cfg(feature = "ndarray")]
    pub fn as_array(&self) -> ndarray::ArrayViewD<'_, T> {
        ndarray::ArrayViewD::from_shape(self.0.shape(), self)
            .expect("a buffer has as many elements as its shape")
    }
}

impl<T, const N: usize> std::ops::Deref for Buffer<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> std::ops::Deref for UnrankedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.elements {
            // SAFETY: `take_from` saw that they are aligned and contiguous, and `_owner` keeps them.
            Elements::Allocated { first, .. } => unsafe {
                std::slice::from_raw_parts(
                    std::ptr::with_exposed_provenance(*first),
                    self.shape.iter().product(),
                )
            },
            Elements::Copied(elements) => elements,
        }
    }
}

impl<T: std::fmt::Debug, const N: usize> std::fmt::Debug for Buffer<T, N> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for UnrankedBuffer<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Buffer")
            .field("shape", &self.shape)
            .field("elements", &&self[..])
            .finish()
    }
}
