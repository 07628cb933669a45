//! Borrowed buffers as arguments, checked against their types in the IR.

use super::buffer::Buffer;
use super::frame::{Frame, RawView, row_major};
use super::scalar::Scalar;
use super::types::{Argument, In, InOut};
use crate::support::{Error, ErrorKind, Result};
use std::marker::PhantomData;

/// A shared buffer of rank `N`, passed without a copy.
///
/// ```
/// use beaver_runtime::jit::{In, View};
/// use beaver_runtime::{Runtime, stock};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let source = "func.func @corner(%m: memref<?x?xi32>) -> i32 {
///   %one = arith.constant 1 : index
///   %value = memref.load %m[%one, %one] : memref<?x?xi32>
///   return %value : i32
/// }";
/// let jit = runtime.jit(&runtime.compile(&stock::to_llvm(), source)?)?;
/// let corner = jit.function::<fn(In<i32, 2>) -> i32>("corner")?;
/// // SAFETY: the matrix has a second row and a second column.
/// assert_eq!(unsafe { corner.try_call((View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?,)) }?, 5);
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T, const N: usize> {
    first: *const T,
    shape: [usize; N],
    strides: [isize; N],
    borrow: PhantomData<&'a [T]>,
}

/// An exclusive buffer of rank `N`, passed without a copy.
#[derive(Debug)]
pub struct ViewMut<'a, T, const N: usize>(View<'a, T, N>, PhantomData<&'a mut [T]>);

impl<'a, T, const N: usize> View<'a, T, N> {
    /// All of `data`, in row-major order.
    ///
    /// # Errors
    ///
    /// If `data` does not have exactly the elements of `shape`.
    pub fn new(data: &'a [T], shape: [usize; N]) -> Result<Self> {
        Self::contiguous(data, shape)
    }

    /// Part of `data`, whose neighbours along each axis are `strides` elements apart.
    ///
    /// # Errors
    ///
    /// If an element would lie outside `data`.
    pub fn with_strides(data: &'a [T], shape: [usize; N], strides: [usize; N]) -> Result<Self> {
        Self::strided(data, shape, strides)
    }

    fn contiguous(data: *const [T], shape: [usize; N]) -> Result<Self> {
        if shape.iter().try_fold(1usize, |count, size| count.checked_mul(*size)) != Some(data.len())
        {
            let message =
                format!("a slice of {} elements cannot have the shape {shape:?}", data.len());
            return Err(Error::new(ErrorKind::Signature, message)
                .with_help("give exactly as many elements as the shape has"));
        }
        let strides = row_major(&shape);
        Ok(Self {
            first: data.cast(),
            shape,
            strides: std::array::from_fn(|axis| strides[axis]),
            borrow: PhantomData,
        })
    }

    fn strided(data: *const [T], shape: [usize; N], strides: [usize; N]) -> Result<Self> {
        let last = shape.iter().zip(strides).try_fold(0usize, |last, (size, stride)| {
            last.checked_add(size.saturating_sub(1).checked_mul(stride)?)
        });
        if !shape.contains(&0) && last.is_none_or(|last| last >= data.len()) {
            let message = format!(
                "the shape {shape:?} with strides {strides:?} reaches past a slice of {} elements",
                data.len()
            );
            return Err(Error::new(ErrorKind::Signature, message)
                .with_help("count strides in elements, not in bytes"));
        }
        Ok(Self {
            first: data.cast(),
            shape,
            strides: strides.map(|stride| stride as isize),
            borrow: PhantomData,
        })
    }

    fn push_to(&self, frame: &mut Frame<'_>) -> Result<()> {
        frame.push_buffer(RawView {
            first: self.first.expose_provenance(),
            shape: &self.shape,
            strides: Some(&self.strides),
        })
    }
}

impl<'a, T, const N: usize> ViewMut<'a, T, N> {
    /// As [`View::new`].
    ///
    /// # Errors
    ///
    /// As for [`View::new`].
    pub fn new(data: &'a mut [T], shape: [usize; N]) -> Result<Self> {
        View::contiguous(std::ptr::from_mut(data), shape).map(|view| Self(view, PhantomData))
    }

    /// As [`View::with_strides`].
    ///
    /// # Errors
    ///
    /// As for [`View::with_strides`].
    pub fn with_strides(data: &'a mut [T], shape: [usize; N], strides: [usize; N]) -> Result<Self> {
        View::strided(std::ptr::from_mut(data), shape, strides).map(|view| Self(view, PhantomData))
    }
}

macro_rules! arguments {
    ($($(#[$condition:meta])? [$($generics:tt)*] $given:ty as $marker:ident => |$value:ident, $frame:ident| $push:expr;)*) => {$(
        $(#[$condition])?
        impl<T: Scalar, const N: usize, $($generics)*> Argument<$marker<T, N>> for $given {
            fn pass(self, $frame: &mut Frame<'_>) -> Result<()> {
                #[allow(unused_mut, reason = "only some kinds of argument need it")]
                let mut $value = self;
                $push
            }
        }
    )*};
}

arguments! {
    [] View<'_, T, N> as In => |view, frame| view.push_to(frame);
    [] ViewMut<'_, T, N> as InOut => |view, frame| view.0.push_to(frame);
    [] &mut ViewMut<'_, T, N> as InOut => |view, frame| view.0.push_to(frame);
    [] &Buffer<T, N> as In => |buffer, frame| View::new(buffer, buffer.shape())?.push_to(frame);
    [] &[T] as In => |slice, frame| frame.push_slice(slice);
    [] &Vec<T> as In => |vector, frame| frame.push_slice(&vector[..]);
    [const LENGTH: usize] &[T; LENGTH] as In => |array, frame| frame.push_slice(&array[..]);
    [] &mut [T] as InOut => |slice, frame| frame.push_slice(std::ptr::from_mut(slice));
    [] &mut Vec<T> as InOut => |vector, frame| frame.push_slice(std::ptr::from_mut(&mut vector[..]));
    [const LENGTH: usize] &mut [T; LENGTH] as InOut => |array, frame| frame.push_slice(std::ptr::from_mut(&mut array[..]));
    #[cfg(feature = "ndarray")]
    [D: ndarray::Dimension] ndarray::ArrayView<'_, T, D> as In => |view, frame| {
        frame.push_buffer(RawView { first: view.as_ptr().expose_provenance(), shape: view.shape(), strides: Some(view.strides()) })
    };
    #[cfg(feature = "ndarray")]
    [D: ndarray::Dimension] ndarray::ArrayViewMut<'_, T, D> as InOut => |view, frame| {
        frame.push_buffer(RawView { first: view.as_mut_ptr().expose_provenance(), shape: view.shape(), strides: Some(view.strides()) })
    };
}
