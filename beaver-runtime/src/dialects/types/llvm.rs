//! The types of the `llvm` dialect, for a lowering that goes straight to it.

use crate::ir::{Builder, Type, declare_view, known, refuse};
use crate::support::Result;

/// `!llvm.void`, the result of a function that returns nothing.
///
/// # Errors
///
/// If the dialect is not loaded.
pub fn void_type<'a>(b: &Builder<'a>) -> Result<Type<'a>> {
    b.require_types_of("llvm", "!llvm.void")?;
    Ok(b.session.ty(b.session.context.llvm_void_type()))
}

/// The type that MLIR's own lowerings give a value of the type `ty`, where `index` has 64 bits.
///
/// A memref becomes the struct that describes it, and a vector of several axes becomes arrays of vectors. A type that the
/// dialect already accepts stays as it is.
///
/// # Errors
///
/// If the dialect is not loaded, or MLIR has no lowering for the type, as for a tensor.
#[doc(alias = "LLVMTypeConverter")]
pub fn convert_type<'a>(b: &Builder<'a>, ty: Type<'a>) -> Result<Type<'a>> {
    b.require_types_of("llvm", "a type of LLVM's")?;
    b.raw_types(&[ty])?;
    let (converted, diagnostics) = b.session.context.capturing(|| ty.raw.converted_to_llvm());
    if let Some(raw) = converted {
        return Ok(b.session.ty(raw));
    }
    let reason =
        diagnostics.first().map_or_else(String::new, |first| format!(": {}", first.message));
    refuse(
        format!("`{ty}` has no counterpart in the `llvm` dialect{reason}"),
        "first lower it to numbers, vectors or strided memrefs",
    )
}

declare_view! {
    /// `!llvm.ptr`, in any address space.
    PointerType(Type) if |raw| raw.llvm_address_space().is_some()
}

impl<'a> PointerType<'a> {
    /// A pointer into that address space. Ordinary memory is 0.
    ///
    /// # Errors
    ///
    /// If the dialect is not loaded, or the address space needs more than LLVM's 24 bits.
    pub fn new(b: &Builder<'a>, address_space: u32) -> Result<Self> {
        b.require_types_of("llvm", "!llvm.ptr")?;
        if address_space >= 1 << 24 {
            let message = format!("LLVM has no address space {address_space}");
            return refuse(message, "use a number that fits in 24 bits");
        }
        Ok(Self(b.session.ty(b.session.context.llvm_pointer_type(address_space))))
    }

    /// Its address space.
    pub fn address_space(self) -> u32 {
        known(self.raw.llvm_address_space())
    }
}

declare_view! {
    /// `!llvm.struct<(i32, ptr)>` and the like, with or without a name.
    StructType(Type) if |raw| raw.is_llvm_struct()
}

impl<'a> StructType<'a> {
    /// A struct of these fields, padded as in C.
    ///
    /// # Errors
    ///
    /// If the dialect is not loaded, or a struct cannot have such a field.
    pub fn new(b: &Builder<'a>, fields: &[Type<'a>]) -> Result<Self> {
        Self::literal(b, fields, false)
    }

    /// A struct of these fields, with no padding.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn packed(b: &Builder<'a>, fields: &[Type<'a>]) -> Result<Self> {
        Self::literal(b, fields, true)
    }

    fn literal(b: &Builder<'a>, fields: &[Type<'a>], is_packed: bool) -> Result<Self> {
        b.require_types_of("llvm", "!llvm.struct")?;
        b.make_type(fields, |context, fields| context.llvm_struct_type(fields, is_packed)).map(Self)
    }

    /// The struct called `name` that has this one's fields.
    ///
    /// # Errors
    ///
    /// If the name is empty or already has other fields, or this struct is opaque.
    pub fn named(self, name: &str) -> Result<Self> {
        if name.is_empty() {
            return refuse(
                "a struct's name cannot be empty",
                "give it a name, or leave `named` out",
            );
        }
        match self.raw.llvm_named(name) {
            Some(raw) => Ok(Self(self.0.session.ty(raw))),
            None => refuse(
                format!("the struct `{name}` cannot have the fields of `{self}`"),
                "give each name one list of fields",
            ),
        }
    }

    /// Its name, if it has one.
    pub fn name(self) -> Option<String> {
        self.raw.llvm_struct_name().map(|name| String::from_utf8_lossy(name).into_owned())
    }

    /// The types of its fields, unless it is opaque.
    pub fn fields(self) -> Option<Vec<Type<'a>>> {
        Some(self.raw.llvm_body()?.into_iter().map(|raw| self.0.session.ty(raw)).collect())
    }

    /// Whether it has no padding.
    pub fn is_packed(self) -> bool {
        self.raw.is_llvm_packed()
    }
}

declare_view! {
    /// `!llvm.array<4 x i32>` and the like.
    ArrayType(Type) if |raw| raw.llvm_array().is_some()
}

impl<'a> ArrayType<'a> {
    /// An array of `length` elements.
    ///
    /// # Errors
    ///
    /// If the dialect is not loaded, or an array cannot have such elements.
    pub fn new(b: &Builder<'a>, length: usize, element: Type<'a>) -> Result<Self> {
        b.require_types_of("llvm", "!llvm.array")?;
        b.make_type(&[element], |_, _| element.raw.llvm_array_of(length)).map(Self)
    }

    /// Its number of elements.
    pub fn length(self) -> usize {
        known(self.raw.llvm_array()).0
    }

    /// The type of its elements.
    pub fn element(self) -> Type<'a> {
        self.0.session.ty(known(self.raw.llvm_array()).1)
    }
}

declare_view! {
    /// `!llvm.func<i32 (ptr, ...)>` and the like.
    FunctionType(Type) if |raw| raw.is_llvm_function()
}

impl<'a> FunctionType<'a> {
    /// The type of a function from `inputs` to `result`, which may be [`void_type`].
    ///
    /// # Errors
    ///
    /// If the dialect is not loaded, or a function cannot take or return one of the types.
    pub fn new(b: &Builder<'a>, inputs: &[Type<'a>], result: Type<'a>) -> Result<Self> {
        Self::make(b, inputs, result, false)
    }

    /// The type of a function that takes any arguments after `inputs`, as `printf` does.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn variadic(b: &Builder<'a>, inputs: &[Type<'a>], result: Type<'a>) -> Result<Self> {
        Self::make(b, inputs, result, true)
    }

    fn make(
        b: &Builder<'a>,
        inputs: &[Type<'a>],
        result: Type<'a>,
        is_variadic: bool,
    ) -> Result<Self> {
        b.require_types_of("llvm", "!llvm.func")?;
        b.raw_types(&[result])?;
        b.make_type(inputs, |_, inputs| result.raw.llvm_function_from(inputs, is_variadic))
            .map(Self)
    }

    /// The types of its fixed arguments.
    pub fn inputs(self) -> Vec<Type<'a>> {
        let (inputs, _) = known(self.raw.llvm_signature());
        inputs.into_iter().map(|raw| self.0.session.ty(raw)).collect()
    }

    /// The type of its result, which may be [`void_type`].
    pub fn result(self) -> Type<'a> {
        self.0.session.ty(known(self.raw.llvm_signature()).1)
    }

    /// Whether it takes more arguments after the fixed ones.
    pub fn is_variadic(self) -> bool {
        self.raw.is_llvm_variadic()
    }
}
