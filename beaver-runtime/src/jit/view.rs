//! Borrowed buffers as arguments, checked against their types in the IR.

use super::types::{Argument, In, InOut};
use super::{Buffer, Entry, Scalar};
use crate::error::{Error, ErrorKind, Result};
use crate::signature::{BufferKind, Kind};
use std::marker::PhantomData;

/// What MLIR puts where a buffer's allocation would be, if it has none to free.
pub(super) const NOT_ALLOCATED: u64 = 0xdead_beef;

/// A shared buffer of rank `N`, passed without a copy.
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

pub(super) fn row_major(shape: &[usize]) -> Vec<isize> {
    let inner = |axis: usize| {
        shape[axis + 1..].iter().fold(1isize, |stride, size| stride.wrapping_mul(*size as isize))
    };
    (0..shape.len()).map(inner).collect()
}

impl<'a, T, const N: usize> View<'a, T, N> {
    /// All of `data`, in row-major order.
    pub fn new(data: &'a [T], shape: [usize; N]) -> Result<Self> {
        Self::contiguous(data, shape)
    }

    /// Part of `data`, whose neighbours along each axis are `strides` elements apart.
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
    pub fn new(data: &'a mut [T], shape: [usize; N]) -> Result<Self> {
        View::contiguous(std::ptr::from_mut(data), shape).map(|view| Self(view, PhantomData))
    }

    /// As [`View::with_strides`].
    pub fn with_strides(data: &'a mut [T], shape: [usize; N], strides: [usize; N]) -> Result<Self> {
        View::strided(std::ptr::from_mut(data), shape, strides).map(|view| Self(view, PhantomData))
    }
}

pub(crate) struct RawView<'a> {
    pub(crate) first: usize,
    pub(crate) shape: &'a [usize],
    /// `None` is row-major.
    pub(crate) strides: Option<&'a [isize]>,
}

/// The arguments of one call, a slot for each scalar.
pub struct Frame<'a> {
    pub(super) entry: &'a Entry,
    pub(super) slots: Vec<u64>,
    pub(super) position: usize,
}

impl<'a> Frame<'a> {
    pub(crate) fn push_scalar(&mut self, slot: u64) {
        self.slots.push(slot);
        self.position += 1;
    }

    fn next_buffer(&self) -> Result<&'a BufferKind> {
        match self.entry.signature.parameters.get(self.position) {
            Some(Kind::Buffer(kind)) => Ok(kind),
            _ => Err(Error::new(
                ErrorKind::Signature,
                format!("argument {} of `{}` is not a buffer", self.position + 1, self.entry.name),
            )),
        }
    }

    fn refuse(&self, kind: &BufferKind, given: String, help: &str) -> Error {
        let message = format!(
            "argument {} of `{}` is a `{}`, and was given {given}",
            self.position + 1,
            self.entry.name,
            kind.text
        );
        Error::new(ErrorKind::Signature, message).with_help(help)
    }

    fn push_slice<T>(&mut self, data: *const [T]) -> Result<()> {
        let kind = self.next_buffer()?;
        let given = || format!("a slice of {} elements", data.len());
        let shape: Option<Vec<_>> = if kind.shape.len() == 1 {
            Some(vec![data.len()])
        } else {
            kind.shape.iter().map(|size| size.map(|size| size as usize)).collect()
        };
        let shape = shape.ok_or_else(|| {
            self.refuse(kind, given(), "say what its shape is, with `View::new` or `ViewMut::new`")
        })?;
        if shape.iter().try_fold(1usize, |count, size| count.checked_mul(*size)) != Some(data.len())
        {
            return Err(self.refuse(
                kind,
                given(),
                "give exactly as many elements as the type has",
            ));
        }
        self.push_buffer(RawView { first: data.expose_provenance(), shape: &shape, strides: None })
    }

    pub(crate) fn push_buffer(
        &mut self,
        RawView { first, shape, strides }: RawView<'_>,
    ) -> Result<()> {
        let kind = self.next_buffer()?;
        if shape.len() != kind.shape.len()
            || kind
                .shape
                .iter()
                .zip(shape)
                .any(|(wanted, size)| wanted.is_some_and(|wanted| wanted as usize != *size))
        {
            return Err(self.refuse(
                kind,
                format!("the shape {shape:?}"),
                "give a buffer of that shape, or make the size dynamic with `?`",
            ));
        }
        let dense = row_major(shape);
        let given = strides.unwrap_or(&dense);
        let wanted = |axis: usize| match &kind.layout {
            None => dense[axis],
            Some((strides, _)) => strides[axis].map_or(given[axis], |stride| stride as isize),
        };
        // No step is ever taken along an axis of one element, nor in an empty buffer.
        if !shape.contains(&0)
            && (0..shape.len()).any(|axis| shape[axis] > 1 && wanted(axis) != given[axis])
        {
            let help = "copy it to that layout, or give the memref a layout like `strided<[?, ?], offset: ?>`";
            return Err(self.refuse(
                kind,
                format!("the strides {given:?} for the shape {shape:?}"),
                help,
            ));
        }
        let offset = kind.layout.as_ref().and_then(|(_, offset)| *offset).unwrap_or(0);
        let aligned =
            (first as u64).wrapping_sub((offset as u64).wrapping_mul(kind.element.size() as u64));
        if self.entry.bare_pointers {
            self.slots.push(aligned);
        } else {
            self.slots.extend([NOT_ALLOCATED, aligned, offset as u64]);
            self.slots.extend(
                shape
                    .iter()
                    .map(|size| *size as u64)
                    .chain((0..shape.len()).map(|axis| wanted(axis) as u64)),
            );
        }
        self.position += 1;
        Ok(())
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
