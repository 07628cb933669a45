//! Memrefs as a host function gets them.

use super::scalar::Scalar;

/// A memref of rank `N`, as an argument or a result of a host function. Its element `(i, j)` is at
/// `aligned.offset(offset + i * strides[0] + j * strides[1])`.
#[derive(Debug, beaver_macros::Scalar)]
#[repr(C)]
pub struct Memref<T, const N: usize> {
    /// What its owner frees.
    pub allocated: *mut T,
    /// Where the offset counts from.
    pub aligned: *mut T,
    /// In elements.
    pub offset: isize,
    /// The size along each axis.
    pub shape: [usize; N],
    /// The elements between neighbours along each axis.
    pub strides: [isize; N],
}

/// An unranked memref, as an argument of a host function.
#[derive(Debug, beaver_macros::Scalar)]
#[repr(C)]
pub struct UnrankedMemref<T> {
    rank: usize,
    descriptor: *const Memref<T, 0>,
}

impl<T, const N: usize> Copy for Memref<T, N> {}

impl<T, const N: usize> Clone for Memref<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for UnrankedMemref<T> {}

impl<T> Clone for UnrankedMemref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Scalar> UnrankedMemref<T> {
    /// The number of its axes.
    pub fn rank(self) -> usize {
        self.rank
    }

    /// The memref, if its rank is `N`.
    ///
    /// # Safety
    ///
    /// The call that passed it must not have returned.
    pub unsafe fn ranked<const N: usize>(self) -> Option<Memref<T, N>> {
        // SAFETY: the caller keeps the descriptor for the call, and its rank says how long it is.
        (self.rank == N).then(|| unsafe { self.descriptor.cast::<Memref<T, N>>().read() })
    }
}
