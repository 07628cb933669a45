//! Numbers of any width, dense elements, dense arrays and dictionaries, to make and to read.

use super::attribute_names::check_attribute_name;
use super::builder::Builder;
use super::handles::{Attribute, Type};
use super::misuse::refuse;
use super::types::IntoAttribute;
use crate::ffi::{Attr, Constant, Type as RawType};
use crate::support::Result;

impl<'a> Attribute<'a> {
    /// Its value, if it is an integer of any width that an `i128` can hold.
    pub fn as_i128(self) -> Option<i128> {
        self.raw.as_i128()
    }

    /// The type of a number, or of dense elements.
    pub fn ty(self) -> Option<Type<'a>> {
        self.raw.ty().map(|raw| Type { raw, session: self.session })
    }

    /// The integers of dense elements, in row-major order, or of a dense array, if an `i64` can hold each.
    pub fn integers(self) -> Option<Vec<i64>> {
        self.raw.integers()
    }

    /// The floats of dense elements, in row-major order, or of a dense array.
    pub fn floats(self) -> Option<Vec<f64>> {
        self.raw.floats()
    }

    /// The memory of dense elements or of a `dense_resource`, without a copy. It is `None` for `i1`, whose storage is MLIR's
    /// own affair, and for dense elements that are all equal, of which MLIR keeps one.
    pub fn bytes(self) -> Option<&'a [u8]> {
        let is_boolean = self.ty()?.element()?.integer_width() == Some(1);
        if is_boolean { None } else { self.raw.constant().map(|constant| constant.bytes) }
    }

    /// The one element of dense elements that are all equal.
    pub fn splat(self) -> Option<Attribute<'a>> {
        self.raw.splat_element().map(|raw| Attribute { raw, ..self })
    }

    /// For each result of an affine map, the factor of each dimension and then a constant, if all are such sums.
    ///
    /// `(d0, d1) -> (d0 * 2 + d1, 5)` gives `[[2, 1, 0], [0, 0, 5]]`.
    pub fn linear_terms(self) -> Option<Vec<Vec<i64>>> {
        self.raw.linear_terms()
    }

    /// The entries of a dictionary, sorted by name. Any other attribute has none.
    pub fn entries(self) -> Vec<(String, Attribute<'a>)> {
        self.raw
            .entries()
            .into_iter()
            .map(|(name, raw)| (name.into_owned(), Attribute { raw, ..self }))
            .collect()
    }

    /// One entry of a dictionary.
    pub fn entry(self, name: &str) -> Option<Attribute<'a>> {
        self.raw.entry(name).map(|raw| Attribute { raw, ..self })
    }
}

const DENSE_HELP: &str = "give a static tensor or vector type of such elements, and one value for each element or one for all";

/// More attributes. An array of any attributes is a slice, through [`IntoAttribute`].
impl<'a> Builder<'a> {
    fn typed(
        &self,
        ty: Type<'a>,
        what: std::fmt::Arguments<'_>,
        help: &str,
        make: impl FnOnce(RawType<'static>) -> Option<Attr<'static>>,
    ) -> Result<Attribute<'a>> {
        self.session.check_own(ty.session)?;
        make(ty.raw).map_or_else(
            || refuse(format!("{what} cannot make a `{ty}`"), help),
            |raw| Ok(self.session.attribute(raw)),
        )
    }

    /// An integer of any width, or an `index`.
    ///
    /// # Errors
    ///
    /// If `ty` is no such type, or cannot hold the value.
    pub fn integer_attribute(&self, value: i128, ty: Type<'a>) -> Result<Attribute<'a>> {
        self.typed(ty, format_args!("{value}"), "give an integer type that holds it", |ty| {
            if ty.holds_integer(value) { ty.integer(value) } else { None }
        })
    }

    /// `dense<..>` of a tensor or vector type: its integers in row-major order, or one for all.
    ///
    /// # Errors
    ///
    /// If the type is not static, has another number of elements, or cannot hold one of them.
    pub fn dense_integers(&self, values: &[i64], ty: Type<'a>) -> Result<Attribute<'a>> {
        self.typed(ty, format_args!("these {} integers", values.len()), DENSE_HELP, |ty| {
            ty.dense_integers(values)
        })
    }

    /// As [`dense_integers`](Self::dense_integers), with each float rounded to the element type.
    ///
    /// # Errors
    ///
    /// If the type is not a static one of floats, has another number of elements, or has nothing like one of the values.
    pub fn dense_floats(&self, values: &[f64], ty: Type<'a>) -> Result<Attribute<'a>> {
        self.typed(ty, format_args!("{} floats", values.len()), DENSE_HELP, |ty| {
            ty.dense_floats(values)
        })
    }

    /// `dense<..>` of a tensor or vector type, from the memory of its elements in row-major order.
    ///
    /// # Errors
    ///
    /// If the type is not a static one of integers or floats of 8, 16, 32 or 64 bits, or has another size.
    pub fn dense_bytes(&self, bytes: &[u8], ty: Type<'a>) -> Result<Attribute<'a>> {
        let help = "give a static tensor or vector type of that size, whose elements have 8, 16, 32 or 64 bits";
        self.typed(ty, format_args!("{} bytes", bytes.len()), help, |ty| {
            let bits = ty
                .element()?
                .bits()
                .filter(|bits| matches!(bits, 8 | 16 | 32 | 64) && !ty.is_memref())?;
            let grow = |total: usize, size: i64| total.checked_mul(size.try_into().ok()?);
            let total = ty.shape()?.into_iter().try_fold(bits as usize / 8, grow)?;
            if total == bytes.len() {
                ty.constant(&Constant { bytes, resource: None })
            } else {
                None
            }
        })
    }

    /// `array<i32: ..>`.
    pub fn i32_array(&self, values: &[i32]) -> Attribute<'a> {
        self.session.attribute(self.session.context.dense_i32(values))
    }

    /// `array<i64: ..>`.
    pub fn i64_array(&self, values: &[i64]) -> Attribute<'a> {
        self.session.attribute(self.session.context.dense_i64(values))
    }

    /// `unit`, the attribute that only says that it is there.
    pub fn unit(&self) -> Attribute<'a> {
        self.session.attribute(self.session.context.unit())
    }

    /// `{name = value, ..}`.
    ///
    /// # Errors
    ///
    /// If a name is empty, or is given twice.
    pub fn dictionary(&self, entries: &[(&str, Attribute<'a>)]) -> Result<Attribute<'a>> {
        let mut all = std::collections::BTreeMap::new();
        for (name, value) in entries {
            check_attribute_name(None, name)?;
            if all.insert(*name, value.into_attribute(self)?.raw).is_some() {
                return refuse(format!("a dictionary has `{name}` twice"), "keep one of them");
            }
        }
        Ok(self.session.attribute(self.session.context.dictionary(&Vec::from_iter(all))))
    }
}
