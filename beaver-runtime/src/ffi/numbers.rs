//! Makes and reads integers of any width, and dense elements.

use super::handles::{Attr, Type, methods};
use mlir_sys::*;
use std::ffi::c_void;

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Wide {
    low: u64,
    high: i64,
}

impl From<Wide> for i128 {
    fn from(Wide { low, high }: Wide) -> Self {
        Self::from(high) << 64 | Self::from(low)
    }
}

type Report<T> = unsafe extern "C" fn(*mut c_void, T);

unsafe extern "C" {
    fn beaverIntegerAttribute(ty: MlirType, value: Wide) -> MlirAttribute;
    fn beaverAttributeInteger(attribute: MlirAttribute, result: *mut Wide) -> bool;
    fn beaverDenseIntegers(ty: MlirType, count: usize, values: *const i64) -> MlirAttribute;
    fn beaverDenseFloats(ty: MlirType, count: usize, values: *const f64) -> MlirAttribute;
    fn beaverAttributeIntegers(
        attribute: MlirAttribute,
        report: Report<Wide>,
        data: *mut c_void,
    ) -> bool;
    fn beaverAttributeFloats(
        attribute: MlirAttribute,
        report: Report<f64>,
        data: *mut c_void,
    ) -> bool;
}

/// Each number that `produce` reports, unless it then fails.
fn collect<T>(produce: impl FnOnce(Report<T>, *mut c_void) -> bool) -> Option<Vec<T>> {
    unsafe extern "C" fn push<T>(list: *mut c_void, value: T) {
        // SAFETY: `list` is the vector below, which outlives `produce`.
        unsafe { (*list.cast::<Vec<T>>()).push(value) }
    }
    let mut all = Vec::new();
    produce(push::<T>, (&raw mut all).cast()).then_some(all)
}

impl<'c> Type<'c> {
    methods! {
        /// `value`, cut to this type's width, if it is an integer type or `index`.
        fn integer(self, value: impl Into<i128>) -> Option<Attr<'c>> {
            let value = value.into();
            self.is_integer_like().then(|| Attr::new(beaverIntegerAttribute(self.0, Wide { low: value as u64, high: (value >> 64) as i64 })))
        }
        fn dense_integers(self, values: &[i64]) -> Option<Attr<'c>> {
            let fits = self.takes_elements(values.len()) && values.iter().all(|value| self.scalar().holds_integer(*value));
            (fits && self.scalar().is_integer_like()).then(|| Attr::new(beaverDenseIntegers(self.0, values.len(), values.as_ptr())))
        }
        fn dense_floats(self, values: &[f64]) -> Option<Attr<'c>> {
            (self.takes_elements(values.len()) && self.scalar().is_float()).then(|| Attr::new(beaverDenseFloats(self.0, values.len(), values.as_ptr())))
        }
    }

    pub(crate) fn is_integer_like(self) -> bool {
        self.is_index() || self.integer_width().is_some()
    }

    /// Whether it is a static tensor or vector with `count` elements, or with any number for a count of one.
    fn takes_elements(self, count: usize) -> bool {
        let sizes = if !self.is_memref() { self.shape() } else { None };
        let total = sizes.and_then(|sizes| {
            sizes.iter().try_fold(1usize, |total, size| total.checked_mul((*size).try_into().ok()?))
        });
        total.is_some_and(|total| {
            (count == total && !self.is_scalable()) || (count == 1 && total > 0)
        })
    }

    /// Whether an integer type or `index` can hold `value`. One without a sign holds it as signed or as unsigned.
    pub(crate) fn holds_integer(self, value: impl Into<i128>) -> bool {
        let value = value.into();
        let width = self.integer_width().unwrap_or(64);
        let as_unsigned = value >= 0 && 128 - value.leading_zeros() <= width;
        let as_signed =
            value == 0 || 129 - (if value < 0 { !value } else { value }).leading_zeros() <= width;
        (as_signed && !self.is_unsigned())
            || (as_unsigned && (self.is_unsigned() || self.signless() == self))
    }
}

impl Attr<'_> {
    methods! {
        fn as_i128(self) -> Option<i128> {
            let mut value = Wide::default();
            beaverAttributeInteger(self.0, &mut value).then(|| value.into())
        }
        /// The elements of dense elements or of a dense array, if an `i64` can hold each.
        fn integers(self) -> Option<Vec<i64>> {
            collect(|report, data| beaverAttributeIntegers(self.0, report, data))?.into_iter().map(|value| i128::from(value).try_into().ok()).collect()
        }
        fn floats(self) -> Option<Vec<f64>> { collect(|report, data| beaverAttributeFloats(self.0, report, data)) }
    }

    pub(crate) fn as_integer(self) -> Option<i64> {
        self.as_i128()?.try_into().ok()
    }
}
