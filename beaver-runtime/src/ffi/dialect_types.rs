//! The types of the `llvm` and `async` dialects, and the few attributes that a lowered module is asked about.
//!
//! A function that makes one needs its dialect to be loaded. If it returns an `Option`, that is `None` after a diagnostic.

use super::boundary::{bytes, string_ref};
use super::handles::{Attr, Ctx, Op, Type, methods};
use mlir_sys::*;

unsafe extern "C" {
    fn beaverTypeIsLlvmVoid(ty: MlirType) -> bool;
    fn beaverTypeIsLlvmArray(ty: MlirType) -> bool;
    fn beaverTypeIsLlvmFunction(ty: MlirType) -> bool;
    fn beaverTypeIsLlvmVariadic(ty: MlirType) -> bool;
    fn beaverLlvmArrayLength(array: MlirType) -> u64;
    fn beaverLlvmArrayType(element: MlirType, length: u64) -> MlirType;
    fn beaverLlvmFunctionType(
        result: MlirType,
        count: usize,
        inputs: *const MlirType,
        is_variadic: bool,
    ) -> MlirType;
    fn beaverTypeConvertToLlvm(ty: MlirType) -> MlirType;
    fn beaverTypeIsPointer(ty: MlirType) -> bool;
    fn beaverAttributeCallingConvention(attribute: MlirAttribute) -> MlirStringRef;
    fn beaverDataLayout(
        context: MlirContext,
        count: usize,
        keys: *const MlirType,
        values: *const MlirAttribute,
    ) -> MlirAttribute;
    fn beaverTypeIsAsyncToken(ty: MlirType) -> bool;
    fn beaverTypeIsAsyncGroup(ty: MlirType) -> bool;
    fn beaverAsyncTokenType(context: MlirContext) -> MlirType;
    fn beaverAsyncGroupType(context: MlirContext) -> MlirType;
    fn beaverAsyncValueType(held: MlirType) -> MlirType;
    fn beaverAsyncHeldType(ty: MlirType) -> MlirType;
}

impl<'c> Type<'c> {
    methods! {
        fn is_llvm_void(self) -> bool { beaverTypeIsLlvmVoid(self.0) }
        fn is_llvm_function(self) -> bool { beaverTypeIsLlvmFunction(self.0) }
        fn is_llvm_variadic(self) -> bool { beaverTypeIsLlvmVariadic(self.0) }
        fn is_llvm_struct(self) -> bool { mlirTypeIsALLVMStructType(self.0) }
        fn is_llvm_packed(self) -> bool { self.is_llvm_struct() && mlirLLVMStructTypeIsPacked(self.0) }
        /// Whether it is a pointer of any dialect, into any address space.
        fn is_any_pointer(self) -> bool { beaverTypeIsPointer(self.0) }
        /// The address space of an `!llvm.ptr`.
        fn llvm_address_space(self) -> Option<u32> { mlirTypeIsALLVMPointerType(self.0).then(|| mlirLLVMPointerTypeGetAddressSpace(self.0)) }
        /// The length and the element type of an `!llvm.array`.
        fn llvm_array(self) -> Option<(usize, Type<'c>)> {
            beaverTypeIsLlvmArray(self.0).then(|| (beaverLlvmArrayLength(self.0) as usize, Type::new(mlirLLVMArrayTypeGetElementType(self.0))))
        }
        /// The fields of an `!llvm.struct` that is not opaque.
        fn llvm_body(self) -> Option<Vec<Type<'c>>> {
            (self.is_llvm_struct() && !mlirLLVMStructTypeIsOpaque(self.0)).then(|| {
                (0..mlirLLVMStructTypeGetNumElementTypes(self.0)).map(|index| Type::new(mlirLLVMStructTypeGetElementType(self.0, index))).collect()
            })
        }
        fn llvm_struct_name(self) -> Option<&'c [u8]> {
            (self.is_llvm_struct() && !mlirLLVMStructTypeIsLiteral(self.0)).then(|| bytes(mlirLLVMStructTypeGetIdentifier(self.0)))
        }
        /// The inputs and the result of an `!llvm.func`.
        fn llvm_signature(self) -> Option<(Vec<Type<'c>>, Type<'c>)> {
            self.is_llvm_function().then(|| {
                let inputs = (0..mlirLLVMFunctionTypeGetNumInputs(self.0)).map(|index| Type::new(mlirLLVMFunctionTypeGetInput(self.0, index)));
                (inputs.collect(), Type::new(mlirLLVMFunctionTypeGetReturnType(self.0)))
            })
        }
        fn llvm_array_of(self, length: usize) -> Option<Type<'c>> { Type::optional(beaverLlvmArrayType(self.0, length as u64)) }
        /// An `!llvm.func` that returns this type.
        fn llvm_function_from(self, inputs: &[Type<'c>], is_variadic: bool) -> Option<Type<'c>> {
            Type::optional(beaverLlvmFunctionType(self.0, inputs.len(), inputs.as_ptr().cast(), is_variadic))
        }
        /// The struct called `name` with this struct's fields, unless that name has other fields already.
        fn llvm_named(self, name: &str) -> Option<Type<'c>> {
            let fields = self.llvm_body()?;
            let named = mlirLLVMStructTypeIdentifiedGet(self.context().0, string_ref(name));
            let outcome = mlirLLVMStructTypeSetBody(named, fields.len() as isize, fields.as_ptr().cast(), self.is_llvm_packed());
            (outcome.value != 0).then(|| Type::new(named))
        }
        fn converted_to_llvm(self) -> Option<Type<'c>> { Type::optional(beaverTypeConvertToLlvm(self.0)) }
        fn is_async_token(self) -> bool { beaverTypeIsAsyncToken(self.0) }
        fn is_async_group(self) -> bool { beaverTypeIsAsyncGroup(self.0) }
        /// The type inside an `!async.value`.
        fn async_held(self) -> Option<Type<'c>> { Type::optional(beaverAsyncHeldType(self.0)) }
        fn async_value_of(self) -> Type<'c> { Type::new(beaverAsyncValueType(self.0)) }
    }

    /// Whether it is a pointer into the default address space.
    pub(crate) fn is_llvm_pointer(self) -> bool {
        self.llvm_address_space() == Some(0)
    }

    /// The fields of an `!llvm.struct` that is neither opaque nor packed.
    pub(crate) fn llvm_fields(self) -> Option<Vec<Type<'c>>> {
        if self.is_llvm_packed() { None } else { self.llvm_body() }
    }
}

impl<'c> Ctx<'c> {
    methods! {
        fn llvm_void_type(self) -> Type<'c> { Type::new(mlirLLVMVoidTypeGet(self.0)) }
        fn llvm_pointer_type(self, address_space: u32) -> Type<'c> { Type::new(mlirLLVMPointerTypeGet(self.0, address_space)) }
        fn llvm_struct_type(self, fields: &[Type<'c>], is_packed: bool) -> Option<Type<'c>> {
            Type::optional(mlirLLVMStructTypeLiteralGetChecked(self.unknown_location().0, fields.len() as isize, fields.as_ptr().cast(), is_packed))
        }
        /// The `#dlti.dl_spec` with these entries. It loads that dialect.
        fn data_layout(self, entries: &[(Type<'c>, Attr<'c>)]) -> Option<Attr<'c>> {
            let (keys, values): (Vec<_>, Vec<_>) = entries.iter().map(|(key, value)| (key.0, value.0)).unzip();
            self.load_dialect("dlti").then(|| Attr::new(beaverDataLayout(self.0, entries.len(), keys.as_ptr(), values.as_ptr())))
        }
        fn async_token_type(self) -> Type<'c> { Type::new(beaverAsyncTokenType(self.0)) }
        fn async_group_type(self) -> Type<'c> { Type::new(beaverAsyncGroupType(self.0)) }
    }
}

impl<'c> Attr<'c> {
    methods! {
        /// The name of an `#llvm.cconv`. It is empty for any other attribute.
        fn calling_convention(self) -> &'c str { str::from_utf8(bytes(beaverAttributeCallingConvention(self.0))).unwrap_or_default() }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Linkage {
    External,
    Private,
}

impl Op<'_> {
    methods! {
        /// It does nothing unless this is an op of the `llvm` dialect.
        fn set_linkage(self, linkage: Linkage) {
            let linkage = match linkage {
                Linkage::External => MlirLLVMLinkage_MlirLLVMLinkageExternal,
                Linkage::Private => MlirLLVMLinkage_MlirLLVMLinkagePrivate,
            };
            if self.dialect() == b"llvm" {
                self.set_attribute("linkage", Attr::new(mlirLLVMLinkageAttrGet(self.context().0, linkage)));
            }
        }
    }
}
