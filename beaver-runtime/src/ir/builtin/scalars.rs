//! Views of the integer, float, complex and function types.

use super::ap_int::check_width;
use super::view::{declare_view, known};
use crate::ir::builder::Builder;
use crate::ir::handles::Type;
use crate::ir::misuse::refuse;
use crate::support::{FloatKind, Result};

/// Whether an integer type says how its top bit is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// As in `i32`, where each op decides.
    Signless,
    /// As in `si32`.
    Signed,
    /// As in `ui32`.
    Unsigned,
}

declare_view! {
    /// `i32`, `si8`, `ui1024` and the like. `index` is not one.
    IntegerType(Type) if |raw| raw.integer_width().is_some()
}

impl<'a> IntegerType<'a> {
    /// The integer type of `width` bits.
    ///
    /// # Errors
    ///
    /// If it is wider than MLIR allows.
    pub fn new(b: &Builder<'a>, width: u32, signedness: Signedness) -> Result<Self> {
        check_width(width)?;
        let context = b.session.context;
        Ok(Self(b.session.ty(match signedness {
            Signedness::Signless => context.integer_type(width),
            Signedness::Signed => context.signed_type(width),
            Signedness::Unsigned => context.unsigned_type(width),
        })))
    }

    /// Its number of bits.
    pub fn width(self) -> u32 {
        known(self.integer_width())
    }

    /// Whether it is signed, unsigned or neither.
    pub fn signedness(self) -> Signedness {
        if self.raw.is_unsigned() {
            Signedness::Unsigned
        } else if self.raw.is_signed() {
            Signedness::Signed
        } else {
            Signedness::Signless
        }
    }
}

impl<'a> Builder<'a> {
    /// A signless integer type of any width.
    ///
    /// # Errors
    ///
    /// If it is wider than MLIR allows.
    pub fn integer_type(&self, width: u32) -> Result<Type<'a>> {
        IntegerType::new(self, width, Signedness::Signless).map(Type::from)
    }
}

declare_view! {
    /// `f32`, `bf16`, `f8E4M3FN` and every other built-in float type.
    FloatType(Type) if |raw| raw.float_kind().is_some()
}

impl<'a> FloatType<'a> {
    /// The float type of that kind.
    ///
    /// # Errors
    ///
    /// None today. It returns a `Result` as every view's `new` does.
    pub fn new(b: &Builder<'a>, kind: FloatKind) -> Result<Self> {
        Ok(Self(b.session.ty(b.session.context.float_type(kind))))
    }

    /// Which float type it is.
    pub fn kind(self) -> FloatKind {
        known(self.raw.float_kind())
    }

    /// Its number of bits.
    pub fn width(self) -> u32 {
        self.kind().width()
    }

    /// The number of bits of its mantissa, counting the leading one.
    pub fn mantissa_width(self) -> u32 {
        self.kind().mantissa_width()
    }
}

declare_view! {
    /// `complex<f32>` and the like.
    ComplexType(Type) if |raw| raw.complex_part().is_some()
}

impl<'a> ComplexType<'a> {
    /// The complex type whose two parts have the type `part`.
    ///
    /// # Errors
    ///
    /// If `part` is neither an integer nor a float type.
    pub fn new(b: &Builder<'a>, part: Type<'a>) -> Result<Self> {
        b.session.check_own(part.session)?;
        match part.raw.complex() {
            Some(raw) => Ok(Self(b.session.ty(raw))),
            None => refuse(
                format!("a complex number cannot have parts of `{part}`"),
                "give an integer or a float type",
            ),
        }
    }

    /// The type of its real part, and of its imaginary part.
    pub fn part(self) -> Type<'a> {
        self.0.session.ty(known(self.raw.complex_part()))
    }
}

declare_view! {
    /// `(i32, f32) -> i1` and the like.
    FunctionType(Type) if |raw| raw.is_function()
}

impl<'a> FunctionType<'a> {
    /// The type of a function from `inputs` to `results`.
    ///
    /// # Errors
    ///
    /// If a type belongs to another builder.
    pub fn new(b: &Builder<'a>, inputs: &[Type<'a>], results: &[Type<'a>]) -> Result<Self> {
        let raw = b.session.context.function_type(&b.raw_types(inputs)?, &b.raw_types(results)?);
        Ok(Self(b.session.ty(raw)))
    }

    /// The types of its arguments.
    pub fn inputs(self) -> Vec<Type<'a>> {
        let (inputs, _) = known(self.raw.signature());
        inputs.into_iter().map(|raw| self.0.session.ty(raw)).collect()
    }

    /// The types of its results.
    pub fn results(self) -> Vec<Type<'a>> {
        let (_, results) = known(self.raw.signature());
        results.into_iter().map(|raw| self.0.session.ty(raw)).collect()
    }
}
