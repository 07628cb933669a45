//! Buffers that compiled code returns.

use super::frame::{NOT_ALLOCATED, row_major};
use super::scalar::Scalar;
use crate::lowered::signature::types::ScalarKind;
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
    shape: Vec<usize>,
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
    /// The next result must be a buffer of this rank, as [`Function::call`](super::Function::call) describes.
    pub(crate) unsafe fn next_buffer(&mut self, rank: usize, element_size: usize) -> Descriptor {
        let [allocated, aligned, offset] = [(); 3].map(|()| self.next_slot());
        let shape = (0..rank).map(|_| self.next_slot() as usize).collect();
        let strides = (0..rank).map(|_| self.next_slot() as isize).collect();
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
    /// Each element's bits, in row-major order.
    ///
    /// # Safety
    ///
    /// The memory must still be valid, which it may not be once the call's arguments are gone.
    pub(crate) unsafe fn slots(&self) -> impl Iterator<Item = u64> {
        (0..self.shape.iter().product()).map(|mut rest: usize| {
            let (mut offset, mut bytes) = (0, [0; 8]);
            for (size, stride) in self.shape.iter().zip(&self.strides).rev() {
                offset += (rest % size) as isize * stride;
                rest /= size;
            }
            let element = std::ptr::with_exposed_provenance(
                self.first.wrapping_add_signed(offset * self.element_size as isize),
            );
            // SAFETY: the element is within the shape, and the caller vouches for the memory.
            unsafe {
                std::ptr::copy_nonoverlapping(element, bytes.as_mut_ptr(), self.element_size)
            };
            u64::from_le_bytes(bytes)
        })
    }
}

/// A returned memref or tensor of rank `N`. It dereferences to its elements in row-major order, and
/// frees them when it is dropped.
///
/// A result that is a view of an argument or a global, or is not contiguous, is a copy.
#[derive(Clone)]
pub struct Buffer<T, const N: usize> {
    shape: [usize; N],
    elements: Elements<T>,
}

#[derive(Clone)]
enum Elements<T> {
    Allocated { first: usize, _owner: Arc<Allocation> },
    Copied(Vec<T>),
}

impl<T: Scalar, const N: usize> Buffer<T, N> {
    /// # Safety
    ///
    /// As for [`Returned::next_buffer`], with elements of type `T`.
    pub(super) unsafe fn take_from(returned: &mut Returned) -> Self {
        // SAFETY: the caller vouches for the result.
        let buffer = unsafe { returned.next_buffer(N, size_of::<T>()) };
        // Only the lowest bit of an `i1` is defined, and a `bool` with others set would be unsound.
        let is_usable =
            T::KIND != ScalarKind::I1 && buffer.first != 0 && buffer.first % align_of::<T>() == 0;
        let elements = match buffer
            .owner
            .clone()
            .filter(|_| is_usable && buffer.strides == row_major(&buffer.shape))
        {
            Some(_owner) => Elements::Allocated { first: buffer.first, _owner },
            // SAFETY: the call has only just returned, so all that it could point to is alive.
            None => Elements::Copied(unsafe { buffer.slots() }.map(T::from_slot).collect()),
        };
        Self { shape: std::array::from_fn(|axis| buffer.shape[axis]), elements }
    }
}

impl<T, const N: usize> Buffer<T, N> {
    /// The size along each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The elements as an `ndarray` view.
    #[cfg(feature = "ndarray")]
    pub fn as_array(&self) -> ndarray::ArrayViewD<'_, T> {
        ndarray::ArrayViewD::from_shape(&self.shape[..], self)
            .expect("a buffer has as many elements as its shape")
    }
}

impl<T, const N: usize> std::ops::Deref for Buffer<T, N> {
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
        formatter
            .debug_struct("Buffer")
            .field("shape", &self.shape)
            .field("elements", &&self[..])
            .finish()
    }
}
