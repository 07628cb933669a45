//! Shaped types and the attributes that go with them, for Beaver's own passes.

use super::boundary::string_ref;
use super::handles::{Attr, Ctx, Type, methods};
use super::shim;
use mlir_sys::*;
use std::ffi::c_void;

unsafe extern "C" {
    fn beaverTypeMapInner(
        root: MlirType,
        change: unsafe extern "C" fn(*mut c_void, MlirType) -> MlirType,
        data: *mut c_void,
    ) -> MlirType;
    fn beaverAttributeIsLayout(attribute: MlirAttribute) -> bool;
}

fn or_null(attribute: Option<Attr<'_>>) -> MlirAttribute {
    attribute.map_or(MlirAttribute { ptr: std::ptr::null() }, |attribute| attribute.0)
}

unsafe extern "C" fn change_inner(data: *mut c_void, inner: MlirType) -> MlirType {
    // SAFETY: `data` points to the closure that `map_inner` holds for this call.
    let change =
        unsafe { &mut *data.cast::<&mut dyn FnMut(Type<'static>) -> Option<Type<'static>>>() };
    super::boundary::catch(|| change(Type::new(inner)))
        .ok()
        .flatten()
        .map_or(MlirType { ptr: std::ptr::null() }, |changed| changed.0)
}

impl<'c> Type<'c> {
    methods! {
        fn is_vector(self) -> bool { mlirTypeIsAVector(self.0) }
        fn is_scalable(self) -> bool { mlirTypeIsAVector(self.0) && mlirVectorTypeIsScalable(self.0) }
        fn is_function(self) -> bool { mlirTypeIsAFunction(self.0) }
        fn is_unsigned(self) -> bool { mlirTypeIsAInteger(self.0) && mlirIntegerTypeIsUnsigned(self.0) }
        fn is_signed(self) -> bool { mlirTypeIsAInteger(self.0) && mlirIntegerTypeIsSigned(self.0) }
        /// The complex type with parts of this type, if it is an integer or a float.
        fn complex(self) -> Option<Type<'c>> { self.bits().map(|_| Type::new(mlirComplexTypeGet(self.0))) }
        fn complex_part(self) -> Option<Type<'c>> { mlirTypeIsAComplex(self.0).then(|| Type::new(mlirComplexTypeGetElementType(self.0))) }
        fn encoding(self) -> Option<Attr<'c>> {
            if mlirTypeIsARankedTensor(self.0) { Attr::optional(mlirRankedTensorTypeGetEncoding(self.0)) } else { None }
        }
        fn is_sparse(self) -> bool { self.encoding().is_some_and(|encoding| mlirAttributeIsASparseTensorEncodingAttr(encoding.0)) }
        fn layout(self) -> Option<Attr<'c>> { mlirTypeIsAMemRef(self.0).then(|| Attr::new(mlirMemRefTypeGetLayout(self.0))) }
        fn memory_space(self) -> Option<Attr<'c>> {
            if mlirTypeIsAMemRef(self.0) {
                Attr::optional(mlirMemRefTypeGetMemorySpace(self.0))
            } else if mlirTypeIsAUnrankedMemRef(self.0) {
                Attr::optional(mlirUnrankedMemrefGetMemorySpace(self.0))
            } else {
                None
            }
        }
        fn scalable_dims(self) -> Option<Vec<bool>> {
            self.is_vector().then(|| (0..mlirShapedTypeGetRank(self.0)).map(|axis| mlirVectorTypeIsDimScalable(self.0, axis as isize)).collect())
        }
        /// The width of an integer or a float.
        fn bits(self) -> Option<u32> { self.integer_width().or_else(|| self.is_float().then(|| mlirFloatTypeGetWidth(self.0))) }
        /// The same shape with another element, or for a scalar that element itself.
        fn with_element(self, element: Type<'c>) -> Type<'c> {
            if mlirTypeIsAShaped(self.0) { Type::new(shim::beaverTypeWithElement(self.0, element.0)) } else { element }
        }
        /// The type with each outermost type inside it changed, unless `change` fails or it cannot hold the new ones.
        fn map_inner(self, mut change: &mut dyn FnMut(Type<'c>) -> Option<Type<'c>>) -> Option<Type<'c>> {
            Type::optional(beaverTypeMapInner(self.0, change_inner, (&raw mut change).cast()))
        }
        /// A vector of this element, whose sizes must be positive.
        fn vector(self, shape: &[i64]) -> Type<'c> { Type::new(mlirVectorTypeGet(shape.len() as isize, shape.as_ptr(), self.0)) }
        /// A contiguous memref of this element, in the memory space of `beside` if that is a memref.
        /// Without a shape it is unranked.
        fn buffer(self, shape: Option<&[i64]>, beside: Type<'c>) -> Type<'c> {
            let space = or_null(beside.memory_space());
            Type::new(match shape {
                Some(shape) => mlirMemRefTypeContiguousGet(self.0, shape.len() as isize, shape.as_ptr(), space),
                None => mlirUnrankedMemRefTypeGet(self.0, space),
            })
        }
        /// A vector of this element. Like the three below, it is `None` after a diagnostic, for a part that MLIR refuses.
        fn scalable_vector(self, shape: &[i64], scalable: &[bool]) -> Option<Type<'c>> {
            let at = self.context().unknown_location();
            let scalable = scalable.get(..shape.len())?;
            Type::optional(mlirVectorTypeGetScalableChecked(at.0, shape.len() as isize, shape.as_ptr(), scalable.as_ptr(), self.0))
        }
        fn encoded_tensor(self, shape: &[i64], encoding: Option<Attr<'c>>) -> Option<Type<'c>> {
            let at = self.context().unknown_location();
            Type::optional(mlirRankedTensorTypeGetChecked(at.0, shape.len() as isize, shape.as_ptr(), self.0, or_null(encoding)))
        }
        fn unranked_tensor(self) -> Option<Type<'c>> {
            Type::optional(mlirUnrankedTensorTypeGetChecked(self.context().unknown_location().0, self.0))
        }
        /// Without a shape it is unranked, and has no layout.
        fn memref_in(self, shape: Option<&[i64]>, layout: Option<Attr<'c>>, space: Option<Attr<'c>>) -> Option<Type<'c>> {
            let at = self.context().unknown_location();
            Type::optional(match shape {
                _ if layout.is_some_and(|layout| !layout.is_layout()) => return None,
                Some(shape) => mlirMemRefTypeGetChecked(at.0, self.0, shape.len() as isize, shape.as_ptr(), or_null(layout), or_null(space)),
                None => mlirUnrankedMemRefTypeGetChecked(at.0, self.0, or_null(space)),
            })
        }
        /// A constant of this type with `element` everywhere. A shaped type must have a static shape.
        fn splat(self, element: Attr<'c>) -> Attr<'c> {
            if mlirTypeIsAShaped(self.0) { Attr::new(mlirDenseElementsAttrSplatGet(self.0, element.0)) } else { element }
        }
    }

    pub(crate) fn has_encoding(self) -> bool {
        self.encoding().is_some()
    }

    /// A ranked memref with another layout, if `layout` is one for its rank.
    pub(crate) fn with_layout(self, layout: Attr<'c>) -> Option<Type<'c>> {
        self.layout()?;
        self.scalar().memref_in(Some(&self.sizes()), Some(layout), self.memory_space())
    }

    /// The element of a shaped type, or else the type itself.
    pub(crate) fn scalar(self) -> Type<'c> {
        self.element().unwrap_or(self)
    }

    /// The element of a tensor or a memref, or else the type itself.
    pub(crate) fn stored(self) -> Type<'c> {
        if self.is_tensor() || self.is_memref() { self.scalar() } else { self }
    }

    /// An integer without its sign, and any other type as it is.
    pub(crate) fn signless(self) -> Type<'c> {
        self.integer_width().map_or(self, |width| self.context().integer_type(width))
    }

    /// Whether a vector of this element is packed tighter than a memref of it.
    pub(crate) fn has_padding(self) -> bool {
        self.bits().is_some_and(|bits| bits < 8 || !bits.is_power_of_two())
    }

    /// The sizes of a ranked type. Any other has none.
    pub(crate) fn sizes(self) -> Vec<i64> {
        self.shape().unwrap_or_default()
    }
}

impl<'c> Attr<'c> {
    methods! {
        /// The element of dense elements that are all equal, unless there is none.
        fn splat_element(self) -> Option<Attr<'c>> {
            (mlirAttributeIsADenseElements(self.0) && mlirDenseElementsAttrIsSplat(self.0) && mlirElementsAttrGetNumElements(self.0) > 0)
                .then(|| Attr::new(mlirDenseElementsAttrGetSplatValue(self.0)))
        }
        fn is_layout(self) -> bool { beaverAttributeIsLayout(self.0) }
        fn entry(self, name: &str) -> Option<Attr<'c>> {
            if mlirAttributeIsADictionary(self.0) { Attr::optional(mlirDictionaryAttrGetElementByName(self.0, string_ref(name))) } else { None }
        }
    }
}

impl<'c> Ctx<'c> {
    methods! {
        fn dense_i64(self, values: &[i64]) -> Attr<'c> { Attr::new(mlirDenseI64ArrayGet(self.0, values.len() as isize, values.as_ptr())) }
        fn strided_layout(self, strides: &[i64], offset: i64) -> Attr<'c> {
            Attr::new(mlirStridedLayoutAttrGet(self.0, offset, strides.len() as isize, strides.as_ptr()))
        }
        /// The names must differ from each other.
        fn dictionary(self, entries: &[(&str, Attr<'c>)]) -> Attr<'c> {
            let named = |(name, value): &(&str, Attr<'c>)| mlirNamedAttributeGet(mlirIdentifierGet(self.0, string_ref(name)), value.0);
            let entries: Vec<_> = entries.iter().map(named).collect();
            Attr::new(mlirDictionaryAttrGet(self.0, entries.len() as isize, entries.as_ptr()))
        }
    }
}
