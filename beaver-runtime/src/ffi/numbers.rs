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
    fn beaverNumberFromWords(
        ty: MlirType,
        width: u32,
        count: usize,
        words: *const u64,
    ) -> MlirAttribute;
    fn beaverNumberWords(number: MlirAttribute, count: usize, words: *mut u64);
    fn beaverDenseElement(dense: MlirAttribute, position: usize) -> MlirAttribute;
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
            let element = self.scalar();
            // Only a type of at most 8 bits can lack a value altogether.
            let has_each = element.bits() > Some(8) || values.iter().all(|value| element.float(*value).is_some());
            (self.takes_elements(values.len()) && element.is_float() && has_each).then(|| Attr::new(beaverDenseFloats(self.0, values.len(), values.as_ptr())))
        }
        /// Dense elements of this type, if it takes that many and each has its element type.
        fn dense_of(self, elements: &[Attr<'c>]) -> Option<Attr<'c>> {
            let scalar = self.scalar();
            let has_numbers = scalar.complex_part().unwrap_or(scalar).number_width().is_some();
            let fits = has_numbers && self.takes_elements(elements.len()) && elements.iter().all(|element| scalar.is_type_of(*element));
            fits.then(|| Attr::new(mlirDenseElementsAttrGet(self.0, elements.len() as isize, elements.as_ptr().cast())))
        }
        /// The integer or float with these bits, if this type has that width.
        fn number_from_words(self, width: u32, words: &[u64]) -> Option<Attr<'c>> {
            let fits = self.number_width() == Some(width) && words.len() == width.div_ceil(64) as usize;
            fits.then(|| Attr::new(beaverNumberFromWords(self.0, width, words.len(), words.as_ptr())))
        }
    }

    /// How many bits an attribute of this type has, if it is an integer, `index` or a built-in float.
    fn number_width(self) -> Option<u32> {
        if self.is_index() {
            return Some(64);
        }
        self.integer_width().or_else(|| Some(self.float_kind()?.width()))
    }

    /// Whether `number` is of this type. A complex number is an array of its two parts.
    pub(crate) fn is_type_of(self, number: Attr<'c>) -> bool {
        let Some(part) = self.complex_part() else {
            return self.number_width().is_some() && number.ty() == Some(self);
        };
        let parts = number.elements().unwrap_or_default();
        parts.len() == 2 && parts.iter().all(|number| part.is_type_of(*number))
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
        total.filter(|total| i64::try_from(*total).is_ok()).is_some_and(|total| {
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

impl<'c> Attr<'c> {
    methods! {
        fn is_integer(self) -> bool { mlirAttributeIsAInteger(self.0) }
        /// The width and the bits of an integer or a float.
        fn number_words(self) -> Option<(u32, Vec<u64>)> {
            let width = if self.is_integer() || mlirAttributeIsAFloat(self.0) { self.ty()?.number_width()? } else { return None };
            let mut words = vec![0; width.div_ceil(64) as usize];
            beaverNumberWords(self.0, words.len(), words.as_mut_ptr());
            Some((width, words))
        }
        /// How many numbers dense elements have. Dense strings have none.
        fn dense_count(self) -> Option<usize> {
            let element = if mlirAttributeIsADenseElements(self.0) { self.ty()?.scalar() } else { return None };
            element.complex_part().unwrap_or(element).number_width()?;
            mlirElementsAttrGetNumElements(self.0).try_into().ok()
        }
        fn dense_element(self, position: usize) -> Option<Attr<'c>> {
            (position < self.dense_count()?).then(|| Attr::new(beaverDenseElement(self.0, position)))
        }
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
