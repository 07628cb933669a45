//! The view of dense elements, whose numbers may have any width.

use super::view::{declare_view, known};
use crate::ir::builder::Builder;
use crate::ir::handles::{Attribute, Type};
use crate::ir::misuse::refuse;
use crate::ir::types::IntoAttribute;
use crate::support::Result;

declare_view! {
    /// `dense<[1, 2]> : tensor<2xi32>` and the like, of integers, floats or complex numbers.
    ///
    /// Each element is an [`IntegerAttr`](crate::ir::IntegerAttr), a [`FloatAttr`](crate::ir::FloatAttr), or for a
    /// complex number an array of two of those. For many elements, [`Attribute::integers`], [`Attribute::floats`] and
    /// [`Attribute::bytes`] are faster.
    #[doc(alias = "DenseElementsAttr")]
    DenseElements(Attribute) if |raw| raw.dense_count().is_some()
}

impl<'a> DenseElements<'a> {
    /// The constant of a tensor or vector type with these elements, in row-major order. One element stands for all.
    ///
    /// # Errors
    ///
    /// If the type is not static or has another number of elements, or an element is not of its element type.
    pub fn new(
        b: &Builder<'a>,
        elements: &[impl IntoAttribute<'a> + Clone],
        ty: Type<'a>,
    ) -> Result<Self> {
        b.session.check_own(ty.session)?;
        let mut raw = Vec::new();
        for element in elements {
            let element = element.clone().into_attribute(b)?.into_attribute(b)?;
            if !ty.raw.scalar().is_type_of(element.raw) {
                let message = format!("`{element}` cannot be an element of `{ty}`");
                return refuse(message, "give numbers of exactly its element type");
            }
            raw.push(element.raw);
        }
        match ty.raw.dense_of(&raw) {
            Some(dense) => Ok(Self(b.session.attribute(dense))),
            None => refuse(
                format!("{} elements cannot make a `{ty}`", elements.len()),
                "give a static tensor or vector type of numbers, and one value for each element or one for all",
            ),
        }
    }

    /// The constant of a tensor or vector type with `element` everywhere.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn filled(b: &Builder<'a>, element: impl IntoAttribute<'a>, ty: Type<'a>) -> Result<Self> {
        Self::new(b, &[element.into_attribute(b)?], ty)
    }

    /// Its tensor or vector type.
    pub fn ty(self) -> Type<'a> {
        known(self.0.ty())
    }

    /// Its number of elements.
    pub fn len(self) -> usize {
        known(self.raw.dense_count())
    }

    /// Whether it has no element.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The element at `position` in row-major order.
    pub fn get(self, position: usize) -> Option<Attribute<'a>> {
        self.raw.dense_element(position).map(|raw| self.0.session.attribute(raw))
    }

    /// Its elements, in row-major order.
    pub fn elements(self) -> impl ExactSizeIterator<Item = Attribute<'a>> {
        (0..self.len()).map(move |position| known(self.get(position)))
    }

    /// Its one element, if all are equal.
    pub fn splat(self) -> Option<Attribute<'a>> {
        self.0.splat()
    }
}
