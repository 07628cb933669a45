//! The types of a chain's values. Unlike MLIR's, they know the sizes that are dynamic.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Integer(u32),
    Index,
    Float(&'static str),
    Complex(&'static str),
}

pub(super) const BOOL: Element = Element::Integer(1);
pub(super) const I32: Element = Element::Integer(32);
pub(super) const F32: Element = Element::Float("f32");
pub(super) const INTEGERS: [Element; 6] =
    [BOOL, Element::Integer(8), Element::Integer(16), I32, I32, Element::Integer(64)];
pub(super) const FLOATS: [Element; 5] =
    [Element::Float("f16"), Element::Float("bf16"), F32, F32, Element::Float("f64")];

impl Element {
    pub(super) fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) => bits,
            Self::Index | Self::Float("f64") => 64,
            Self::Float("f32") => 32,
            Self::Float(_) => 16,
            Self::Complex(part) => 2 * Self::Float(part).bits(),
        }
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self, Self::Integer(_))
    }

    pub(super) fn is_whole(self) -> bool {
        self.is_integer() || self == Self::Index
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub(super) fn scalar(self) -> Type {
        Type::new(Kind::Scalar, self, &[])
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(bits) => write!(formatter, "i{bits}"),
            Self::Index => write!(formatter, "index"),
            Self::Float(name) => write!(formatter, "{name}"),
            Self::Complex(part) => write!(formatter, "complex<{part}>"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Scalar,
    Vector,
    Tensor,
    Memref,
}

/// A size, an offset or a stride.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size {
    pub(super) value: usize,
    pub(super) is_dynamic: bool,
}

impl From<usize> for Size {
    fn from(value: usize) -> Self {
        Self { value, is_dynamic: false }
    }
}

impl std::ops::Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, is_dynamic: self.is_dynamic || other.is_dynamic }
    }
}

impl std::ops::Mul for Size {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { value: self.value * other.value, is_dynamic: self.is_dynamic || other.is_dynamic }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_dynamic { write!(formatter, "?") } else { self.value.fmt(formatter) }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Type {
    pub(super) kind: Kind,
    pub(super) element: Element,
    pub(super) shape: Vec<Size>,
    /// A memref's strides and offset, unless it has the plain layout.
    pub(super) layout: Option<(Vec<Size>, Size)>,
}

impl Type {
    pub(super) fn new(kind: Kind, element: Element, sizes: &[usize]) -> Self {
        Self {
            kind,
            element,
            shape: sizes.iter().map(|size| (*size).into()).collect(),
            layout: None,
        }
    }

    pub(super) fn of(&self, element: Element) -> Self {
        Self { element, ..self.clone() }
    }

    pub(super) fn shaped(&self, shape: Vec<Size>) -> Self {
        Self { shape, layout: None, ..self.clone() }
    }

    pub(super) fn sized(&self, sizes: &[usize]) -> Self {
        Self::new(self.kind, self.element, sizes)
    }

    /// The same without a layout or dynamic sizes.
    pub(super) fn plain(&self) -> Self {
        self.sized(&self.sizes())
    }

    pub(super) fn sizes(&self) -> Vec<usize> {
        self.shape.iter().map(|size| size.value).collect()
    }

    pub(super) fn rank(&self) -> usize {
        self.shape.len()
    }

    pub(super) fn count(&self) -> usize {
        self.sizes().iter().product()
    }

    pub(super) fn is_plain(&self) -> bool {
        *self == self.plain()
    }

    pub(super) fn strides_and_offset(&self) -> (Vec<Size>, Size) {
        let stride = |axis: usize| {
            self.shape[axis + 1..].iter().fold(1.into(), |product: Size, size| product * *size)
        };
        self.layout.clone().unwrap_or_else(|| ((0..self.rank()).map(stride).collect(), 0.into()))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.kind {
            Kind::Scalar => return self.element.fmt(formatter),
            Kind::Vector => "vector",
            Kind::Tensor => "tensor",
            Kind::Memref => "memref",
        };
        write!(formatter, "{name}<")?;
        for size in &self.shape {
            write!(formatter, "{size}x")?;
        }
        self.element.fmt(formatter)?;
        if let Some((strides, offset)) = &self.layout {
            write!(formatter, ", strided<[{}], offset: {offset}>", list(strides))?;
        }
        write!(formatter, ">")
    }
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) name: String,
    pub(super) ty: Type,
}

impl Value {
    pub(super) fn typed(&self) -> String {
        format!("{self} : {}", self.ty)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

pub(super) fn list(items: impl IntoIterator<Item: fmt::Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// The map from `rank` dimensions to these, of which none stands for a zero.
pub(super) fn map(rank: usize, results: impl IntoIterator<Item: Into<Option<usize>>>) -> String {
    let result = |axis: Option<usize>| axis.map_or("0".to_owned(), |axis| format!("d{axis}"));
    let results = list(results.into_iter().map(|axis| result(axis.into())));
    format!("affine_map<({}) -> ({results})>", list((0..rank).map(Some).map(result)))
}
