//! Views of the vector, tensor and memref types.

use super::view::{declare_view, known};
use crate::ffi::Attr;
use crate::ir::builder::Builder;
use crate::ir::handles::{Attribute, Type};
use crate::ir::misuse::refuse;
use crate::ir::types::IntoAttribute;
use crate::support::Result;

/// The raw handle of an attribute that may be absent, if it is of `b`'s context.
fn own<'a>(b: &Builder<'a>, attribute: Option<Attribute<'a>>) -> Result<Option<Attr<'static>>> {
    attribute.map(|attribute| Ok(attribute.into_attribute(b)?.raw)).transpose()
}

declare_view! {
    /// `vector<4x8xf32>`, `vector<[4]xi32>` and the like.
    VectorType(Type) if |raw| raw.is_vector()
}

impl<'a> VectorType<'a> {
    /// A vector type of fixed sizes.
    ///
    /// # Errors
    ///
    /// If a size is not positive, or a vector cannot have such elements.
    pub fn new(b: &Builder<'a>, shape: &[i64], element: Type<'a>) -> Result<Self> {
        Self::scalable(b, shape, &vec![false; shape.len()], element)
    }

    /// A vector type in which each size that `scalable_dims` marks is multiplied by the machine's `vscale`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or if there is not one mark for each size.
    pub fn scalable(
        b: &Builder<'a>,
        shape: &[i64],
        scalable_dims: &[bool],
        element: Type<'a>,
    ) -> Result<Self> {
        if scalable_dims.len() != shape.len() {
            let message = format!(
                "a vector of rank {} cannot have {} scalable marks",
                shape.len(),
                scalable_dims.len()
            );
            return refuse(message, "give one for each size");
        }
        b.make_type(&[element], |_, _| element.raw.scalable_vector(shape, scalable_dims)).map(Self)
    }

    /// Its sizes.
    pub fn shape(self) -> Vec<i64> {
        self.raw.sizes()
    }

    /// The type of its elements.
    pub fn element(self) -> Type<'a> {
        self.scalar()
    }

    /// For each size, whether it is scalable.
    pub fn scalable_dims(self) -> Vec<bool> {
        known(self.raw.scalable_dims())
    }

    /// Whether any size is scalable.
    pub fn is_scalable(self) -> bool {
        self.raw.is_scalable()
    }
}

declare_view! {
    /// `tensor<4x?xf32>`, `tensor<*xi8>` and the like.
    TensorType(Type) if |raw| raw.is_tensor()
}

impl<'a> TensorType<'a> {
    /// A ranked tensor type. A size may be [`DYNAMIC`](crate::ir::DYNAMIC).
    ///
    /// # Errors
    ///
    /// If MLIR refuses the sizes or the element type.
    pub fn new(b: &Builder<'a>, shape: &[i64], element: Type<'a>) -> Result<Self> {
        Self::with_encoding(b, shape, element, None)
    }

    /// A ranked tensor type that may have an encoding, such as that of a sparse tensor.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or if the encoding refuses the sizes or the element type.
    pub fn with_encoding(
        b: &Builder<'a>,
        shape: &[i64],
        element: Type<'a>,
        encoding: Option<Attribute<'a>>,
    ) -> Result<Self> {
        let encoding = own(b, encoding)?;
        b.make_type(&[element], |_, _| element.raw.encoded_tensor(shape, encoding)).map(Self)
    }

    /// A tensor type of unknown rank.
    ///
    /// # Errors
    ///
    /// If a tensor cannot have such elements.
    pub fn unranked(b: &Builder<'a>, element: Type<'a>) -> Result<Self> {
        b.make_type(&[element], |_, _| element.raw.unranked_tensor()).map(Self)
    }

    /// Its sizes, if it is ranked.
    pub fn shape(self) -> Option<Vec<i64>> {
        self.0.shape()
    }

    /// The type of its elements.
    pub fn element(self) -> Type<'a> {
        self.scalar()
    }

    /// Its encoding, if it has one.
    pub fn encoding(self) -> Option<Attribute<'a>> {
        self.raw.encoding().map(|raw| self.0.session.attribute(raw))
    }
}

declare_view! {
    /// `memref<4x?xf32>`, `memref<*xi8, 1>` and the like.
    MemRefType(Type) if |raw| raw.is_memref()
}

impl<'a> MemRefType<'a> {
    /// A contiguous memref type. A size may be [`DYNAMIC`](crate::ir::DYNAMIC).
    ///
    /// # Errors
    ///
    /// If MLIR refuses the sizes or the element type.
    pub fn new(b: &Builder<'a>, shape: &[i64], element: Type<'a>) -> Result<Self> {
        Self::with_layout(b, shape, element, None, None)
    }

    /// A memref type with a stride for each size, and an offset. Any may be [`DYNAMIC`](crate::ir::DYNAMIC).
    ///
    /// # Errors
    ///
    /// If MLIR refuses the sizes, the strides or the element type.
    pub fn strided(
        b: &Builder<'a>,
        shape: &[i64],
        strides: &[i64],
        offset: i64,
        element: Type<'a>,
    ) -> Result<Self> {
        let layout = b.session.attribute(b.session.context.strided_layout(strides, offset));
        Self::with_layout(b, shape, element, Some(layout), None)
    }

    /// A ranked memref type that may have a layout, such as an [`AffineMap`](crate::ir::AffineMap), and a memory space.
    ///
    /// # Errors
    ///
    /// If `layout` is not a layout for this rank, or MLIR refuses another part.
    pub fn with_layout(
        b: &Builder<'a>,
        shape: &[i64],
        element: Type<'a>,
        layout: Option<Attribute<'a>>,
        memory_space: Option<Attribute<'a>>,
    ) -> Result<Self> {
        let layout = own(b, layout)?;
        let space = own(b, memory_space)?;
        if let Some(other) = layout.filter(|layout| !layout.is_layout()) {
            let message = format!("`{other}` is not the layout of a memref");
            return refuse(message, "give an affine map, or use `MemRefType::strided`");
        }
        b.make_type(&[element], |_, _| element.raw.memref_in(Some(shape), layout, space)).map(Self)
    }

    /// A memref type of unknown rank.
    ///
    /// # Errors
    ///
    /// If MLIR refuses the element type or the memory space.
    pub fn unranked(
        b: &Builder<'a>,
        element: Type<'a>,
        memory_space: Option<Attribute<'a>>,
    ) -> Result<Self> {
        let space = own(b, memory_space)?;
        b.make_type(&[element], |_, _| element.raw.memref_in(None, None, space)).map(Self)
    }

    /// The same type in another memory space, or in the default one.
    ///
    /// # Errors
    ///
    /// If MLIR refuses the memory space.
    pub fn in_memory_space(self, memory_space: Option<Attribute<'a>>) -> Result<Self> {
        self.rebuilt(self.element(), memory_space)
    }

    fn rebuilt(self, element: Type<'a>, memory_space: Option<Attribute<'a>>) -> Result<Self> {
        let b = Builder::new(self.0.session);
        match self.shape() {
            Some(shape) => Self::with_layout(&b, &shape, element, self.layout(), memory_space),
            None => Self::unranked(&b, element, memory_space),
        }
    }

    /// Its sizes, if it is ranked.
    pub fn shape(self) -> Option<Vec<i64>> {
        self.0.shape()
    }

    /// The type of its elements.
    pub fn element(self) -> Type<'a> {
        self.scalar()
    }

    /// Its layout, if it is ranked. Where the text shows none, that is the identity map.
    pub fn layout(self) -> Option<Attribute<'a>> {
        self.raw.layout().map(|raw| self.0.session.attribute(raw))
    }

    /// Whether it is ranked, and its layout is the identity map.
    pub fn has_identity_layout(self) -> bool {
        self.raw.has_identity_layout()
    }

    /// The stride along each axis and the offset, in elements, if its layout has them.
    pub fn strides_and_offset(self) -> Option<(Vec<i64>, i64)> {
        self.0.strides_and_offset()
    }

    /// Its memory space, unless that is the default one.
    pub fn memory_space(self) -> Option<Attribute<'a>> {
        self.raw.memory_space().map(|raw| self.0.session.attribute(raw))
    }
}

impl<'a> Type<'a> {
    /// The same vector, tensor or memref type with other elements. For any other type, it is `element` itself.
    ///
    /// # Errors
    ///
    /// If this type cannot have such elements.
    pub fn with_element(self, element: Type<'a>) -> Result<Type<'a>> {
        let b = Builder::new(self.session);
        if let Some(vector) = VectorType::of(self) {
            VectorType::scalable(&b, &vector.shape(), &vector.scalable_dims(), element)
                .map(Self::from)
        } else if let Some(memref) = MemRefType::of(self) {
            memref.rebuilt(element, memref.memory_space()).map(Self::from)
        } else if let Some(tensor) = TensorType::of(self) {
            let changed = match tensor.shape() {
                Some(shape) => TensorType::with_encoding(&b, &shape, element, tensor.encoding()),
                None => TensorType::unranked(&b, element),
            };
            changed.map(Self::from)
        } else {
            Ok(element)
        }
    }
}

/// Shaped types, as plain [`Type`]s.
impl<'a> Builder<'a> {
    /// A ranked tensor type. A size may be [`DYNAMIC`](crate::ir::DYNAMIC).
    ///
    /// # Errors
    ///
    /// If MLIR refuses the sizes or the element type.
    pub fn tensor(&self, shape: &[i64], element: Type<'a>) -> Result<Type<'a>> {
        TensorType::new(self, shape, element).map(Type::from)
    }

    /// A contiguous memref type. A size may be [`DYNAMIC`](crate::ir::DYNAMIC).
    ///
    /// # Errors
    ///
    /// If MLIR refuses the sizes or the element type.
    pub fn memref(&self, shape: &[i64], element: Type<'a>) -> Result<Type<'a>> {
        MemRefType::new(self, shape, element).map(Type::from)
    }

    /// A memref type with a stride for each size, and an offset. Any may be [`DYNAMIC`](crate::ir::DYNAMIC).
    ///
    /// # Errors
    ///
    /// If MLIR refuses the sizes, the strides or the element type.
    pub fn strided_memref(
        &self,
        shape: &[i64],
        strides: &[i64],
        offset: i64,
        element: Type<'a>,
    ) -> Result<Type<'a>> {
        MemRefType::strided(self, shape, strides, offset, element).map(Type::from)
    }

    /// A memref type of unknown rank.
    ///
    /// # Errors
    ///
    /// If MLIR refuses the element type.
    pub fn unranked_memref(&self, element: Type<'a>) -> Result<Type<'a>> {
        MemRefType::unranked(self, element, None).map(Type::from)
    }
}
