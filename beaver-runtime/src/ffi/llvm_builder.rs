//! Builds functions of LLVM IR that have one block each.
//!
//! Every type and value borrows the [`Ir`] that made it, and so cannot outlive its context. LLVM does not check the types
//! of operands as it builds, so the result is verified before anything else reads it.

use super::llvm::{Module, verify};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMIntPredicate, LLVMLinkage, LLVMOpcode, LLVMTypeKind, LLVMVisibility};
use std::ffi::c_char;
use std::marker::PhantomData;
use std::ops;

const UNNAMED: *const c_char = c"".as_ptr();

/// Declares methods that only call LLVM on what one [`Ir`] has made.
macro_rules! calls {
    ($($(#[$about:meta])* fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$about])*
        pub(crate) fn $name($($parameters)*) $(-> $result)? {
            // SAFETY: each type and value borrows its `Ir`, which keeps the context and the builder alive, and names and
            // lists are read only during the call. The generators that use this give operands of the types that fit.
            unsafe { $body }
        }
    )*};
}

/// A module in the making, and the function that is being filled.
pub(crate) struct Ir {
    context: LLVMContextRef,
    module: LLVMModuleRef,
    builder: LLVMBuilderRef,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Type<'i>(LLVMTypeRef, PhantomData<&'i Ir>);

/// Rust's operators on it add an instruction of integers, in which `>>` fills with zeros.
#[derive(Clone, Copy)]
pub(crate) struct Value<'i>(LLVMValueRef, &'i Ir);

/// What an attribute belongs to.
#[derive(Clone, Copy)]
pub(crate) enum Position {
    Function,
    Result,
    Parameter(usize),
}

#[derive(Clone, Copy)]
pub(crate) enum Float {
    Half,
    Brain,
    Single,
    Double,
    X87,
    Quad,
}

#[derive(Clone, Copy)]
pub(crate) enum Cast {
    Bits,
    Truncate,
    ZeroExtend,
    SignExtend,
    FloatExtend,
    FloatToSigned,
    FloatToUnsigned,
    UnsignedToFloat,
    IntegerToPointer,
}

#[derive(Clone, Copy)]
pub(crate) enum Compare {
    Equal,
    Unequal,
    UnsignedLess,
    UnsignedGreater,
    SignedLess,
}

impl Module {
    /// Links in what `build` makes.
    pub(crate) fn link_built(&self, build: impl FnOnce(&Ir)) -> Result<(), String> {
        // SAFETY: the context is live. It owns the new module until that is linked.
        let ir = unsafe {
            let module = LLVMModuleCreateWithNameInContext(UNNAMED, self.context);
            Ir { context: self.context, module, builder: LLVMCreateBuilderInContext(self.context) }
        };
        build(&ir);
        let module = ir.module;
        drop(ir);
        // SAFETY: the module is of this context, and nothing borrows it any more.
        unsafe { verify(module).and_then(|()| self.absorb(module)) }
    }
}

impl Drop for Ir {
    fn drop(&mut self) {
        // SAFETY: the builder is ours, and no value outlives the borrow of `self`.
        unsafe { LLVMDisposeBuilder(self.builder) }
    }
}

fn ty<'i>(raw: LLVMTypeRef) -> Type<'i> {
    Type(raw, PhantomData)
}

fn raw(values: &[Value<'_>]) -> Vec<LLVMValueRef> {
    values.iter().map(|value| value.0).collect()
}

impl<'i> Ir {
    calls! {
        fn void(&'i self) -> Type<'i> { ty(LLVMVoidTypeInContext(self.context)) }
        fn integer(&'i self, bits: u32) -> Type<'i> { ty(LLVMIntTypeInContext(self.context, bits)) }
        fn pointer(&'i self) -> Type<'i> { ty(LLVMPointerTypeInContext(self.context, 0)) }
        fn float(&'i self, format: Float) -> Type<'i> {
            let make = match format {
                Float::Half => LLVMHalfTypeInContext,
                Float::Brain => LLVMBFloatTypeInContext,
                Float::Single => LLVMFloatTypeInContext,
                Float::Double => LLVMDoubleTypeInContext,
                Float::X87 => LLVMX86FP80TypeInContext,
                Float::Quad => LLVMFP128TypeInContext,
            };
            ty(make(self.context))
        }
        fn structure(&'i self, fields: &[Type<'i>]) -> Type<'i> {
            ty(LLVMStructTypeInContext(self.context, fields.as_ptr().cast_mut().cast(), fields.len() as u32, 0))
        }

        /// `value`, cut to that many bits.
        fn number(&'i self, bits: u32, value: u128) -> Value<'i> {
            let words = [value as u64, (value >> 64) as u64];
            Value(LLVMConstIntOfArbitraryPrecision(self.integer(bits).0, 2, words.as_ptr()), self)
        }
        fn real(&'i self, format: Float, value: f64) -> Value<'i> { Value(LLVMConstReal(self.float(format).0, value), self) }
        fn zero(&'i self, ty: Type<'i>) -> Value<'i> { Value(LLVMConstNull(ty.0), self) }
        fn poison(&'i self, ty: Type<'i>) -> Value<'i> { Value(LLVMGetPoison(ty.0), self) }
        fn constant_struct(&'i self, fields: &[Value<'i>]) -> Value<'i> {
            Value(LLVMConstStructInContext(self.context, raw(fields).as_mut_ptr(), fields.len() as u32, 0), self)
        }

        /// The function `name`, which is declared unless it is there already.
        fn function(&'i self, name: &str, signature: Type<'i>) -> Value<'i> {
            let mut function = LLVMGetNamedFunctionWithLength(self.module, name.as_ptr().cast(), name.len());
            if function.is_null() {
                function = LLVMAddFunction(self.module, UNNAMED, signature.0);
                LLVMSetValueName2(function, name.as_ptr().cast(), name.len());
            }
            Value(function, self)
        }
        fn global(&'i self, name: &str, initial: Value<'i>) -> Value<'i> {
            let global = LLVMAddGlobal(self.module, initial.ty().0, UNNAMED);
            LLVMSetValueName2(global, name.as_ptr().cast(), name.len());
            LLVMSetInitializer(global, initial.0);
            Value(global, self)
        }
        /// An array that linking joins with others of its name. Without elements, there is none.
        fn appending_global(&'i self, name: &str, elements: &[Value<'i>]) {
            let Some(first) = elements.first() else { return };
            let array = LLVMConstArray2(first.ty().0, raw(elements).as_mut_ptr(), elements.len() as u64);
            LLVMSetLinkage(self.global(name, Value(array, self)).0, LLVMLinkage::LLVMAppendingLinkage);
        }

        fn alloca(&'i self, ty: Type<'i>, alignment: u32) -> Value<'i> {
            let slot = LLVMBuildAlloca(self.builder, ty.0, UNNAMED);
            LLVMSetAlignment(slot, alignment);
            Value(slot, self)
        }
        /// A call of the intrinsic `name`, in the form for the type of its first argument.
        fn intrinsic(&'i self, name: &str, arguments: &[Value<'i>]) -> Value<'i> {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0, "LLVM has the intrinsic `{name}`");
            let function = LLVMGetIntrinsicDeclaration(self.module, id, &mut arguments[0].ty().0, 1);
            Value(function, self).call(ty(LLVMGlobalGetValueType(function)), arguments)
        }
        /// Ends the function. The result of a call that returns nothing counts as none.
        fn finish(&'i self, result: Option<Value<'i>>) {
            match result.filter(|result| LLVMGetTypeKind(result.ty().0) != LLVMTypeKind::LLVMVoidTypeKind) {
                Some(result) => LLVMBuildRet(self.builder, result.0),
                None => LLVMBuildRetVoid(self.builder),
            };
        }
    }

    /// A pointer to something in this process.
    pub(crate) fn address(&'i self, address: usize) -> Value<'i> {
        self.number(64, address as u128).cast(Cast::IntegerToPointer, self.pointer())
    }
}

impl Type<'_> {
    calls! {
        fn array(self, length: usize) -> Self { ty(LLVMArrayType2(self.0, length as u64)) }
        fn vector(self, lanes: usize) -> Self { ty(LLVMVectorType(self.0, lanes as u32)) }
        /// The type of a function that returns this type.
        fn function_of(self, parameters: &[Self]) -> Self {
            ty(LLVMFunctionType(self.0, parameters.as_ptr().cast_mut().cast(), parameters.len() as u32, 0))
        }
        fn is_vector(self) -> bool { LLVMGetTypeKind(self.0) == LLVMTypeKind::LLVMVectorTypeKind }
    }
}

/// A value, or a number that takes the width of the integer beside it.
pub(crate) trait Operand<'i> {
    fn beside(self, other: Value<'i>) -> Value<'i>;
}

impl<'i> Operand<'i> for Value<'i> {
    fn beside(self, _: Value<'i>) -> Value<'i> {
        self
    }
}

impl<'i> Operand<'i> for u128 {
    fn beside(self, other: Value<'i>) -> Value<'i> {
        other.1.number(other.width(), self)
    }
}

/// Functions and calls.
impl<'i> Value<'i> {
    calls! {
        /// Gives this function its block, which the next instructions go into, and returns its parameters.
        fn define(self) -> Vec<Self> {
            LLVMPositionBuilderAtEnd(self.1.builder, LLVMAppendBasicBlockInContext(self.1.context, self.0, UNNAMED));
            (0..LLVMCountParams(self.0)).map(|index| Value(LLVMGetParam(self.0, index), self.1)).collect()
        }
        fn make_weak(self) { LLVMSetLinkage(self.0, LLVMLinkage::LLVMWeakAnyLinkage) }
        fn make_hidden(self) { LLVMSetVisibility(self.0, LLVMVisibility::LLVMHiddenVisibility) }
        fn call(self, signature: Type<'i>, arguments: &[Self]) -> Self {
            Value(LLVMBuildCall2(self.1.builder, signature.0, self.0, raw(arguments).as_mut_ptr(), arguments.len() as u32, UNNAMED), self.1)
        }
        /// Of a function or a call, by LLVM's number.
        fn set_convention(self, convention: u32) {
            if LLVMIsAFunction(self.0).is_null() { LLVMSetInstructionCallConv(self.0, convention) } else { LLVMSetFunctionCallConv(self.0, convention) }
        }
        /// Gives a function or a call the attribute `name`, which holds the type `held` or else `number`.
        fn add_attribute(self, position: Position, name: &str, held: Option<Type<'i>>, number: u64) {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            assert!(kind != 0, "LLVM has the attribute `{name}`");
            let attribute = match held {
                Some(held) => LLVMCreateTypeAttribute(self.1.context, kind, held.0),
                None => LLVMCreateEnumAttribute(self.1.context, kind, number),
            };
            let index = match position {
                Position::Function => llvm_sys::LLVMAttributeFunctionIndex,
                Position::Result => llvm_sys::LLVMAttributeReturnIndex,
                Position::Parameter(index) => index as u32 + 1,
            };
            if LLVMIsAFunction(self.0).is_null() { LLVMAddCallSiteAttribute(self.0, index, attribute) } else { LLVMAddAttributeAtIndex(self.0, index, attribute) }
        }
    }
}

/// Other instructions, of which this is the first operand.
impl<'i> Value<'i> {
    calls! {
        fn ty(self) -> Type<'i> { ty(LLVMTypeOf(self.0)) }
        /// The number of bits of an integer.
        fn width(self) -> u32 { LLVMGetIntTypeWidth(self.ty().0) }
        fn cast(self, cast: Cast, to: Type<'i>) -> Self {
            let opcode = match cast {
                Cast::Bits => LLVMOpcode::LLVMBitCast,
                Cast::Truncate => LLVMOpcode::LLVMTrunc,
                Cast::ZeroExtend => LLVMOpcode::LLVMZExt,
                Cast::SignExtend => LLVMOpcode::LLVMSExt,
                Cast::FloatExtend => LLVMOpcode::LLVMFPExt,
                Cast::FloatToSigned => LLVMOpcode::LLVMFPToSI,
                Cast::FloatToUnsigned => LLVMOpcode::LLVMFPToUI,
                Cast::UnsignedToFloat => LLVMOpcode::LLVMUIToFP,
                Cast::IntegerToPointer => LLVMOpcode::LLVMIntToPtr,
            };
            Value(LLVMBuildCast(self.1.builder, opcode, self.0, to.0, UNNAMED), self.1)
        }
        fn is(self, compare: Compare, other: impl Operand<'i>) -> Self {
            let predicate = match compare {
                Compare::Equal => LLVMIntPredicate::LLVMIntEQ,
                Compare::Unequal => LLVMIntPredicate::LLVMIntNE,
                Compare::UnsignedLess => LLVMIntPredicate::LLVMIntULT,
                Compare::UnsignedGreater => LLVMIntPredicate::LLVMIntUGT,
                Compare::SignedLess => LLVMIntPredicate::LLVMIntSLT,
            };
            Value(LLVMBuildICmp(self.1.builder, predicate, self.0, other.beside(self).0, UNNAMED), self.1)
        }
        fn select(self, then: Self, otherwise: impl Operand<'i>) -> Self {
            Value(LLVMBuildSelect(self.1.builder, self.0, then.0, otherwise.beside(then).0, UNNAMED), self.1)
        }
        fn float_times(self, other: Self) -> Self { Value(LLVMBuildFMul(self.1.builder, self.0, other.0, UNNAMED), self.1) }
        fn float_negated(self) -> Self { Value(LLVMBuildFNeg(self.1.builder, self.0, UNNAMED), self.1) }
        fn frozen(self) -> Self { Value(LLVMBuildFreeze(self.1.builder, self.0, UNNAMED), self.1) }
        /// A field, an element or a lane.
        fn member(self, index: usize) -> Self {
            let member = match self.ty().is_vector() {
                true => LLVMBuildExtractElement(self.1.builder, self.0, self.1.number(32, index as u128).0, UNNAMED),
                false => LLVMBuildExtractValue(self.1.builder, self.0, index as u32, UNNAMED),
            };
            Value(member, self.1)
        }
        fn with_member(self, index: usize, member: Self) -> Self {
            let whole = match self.ty().is_vector() {
                true => LLVMBuildInsertElement(self.1.builder, self.0, member.0, self.1.number(32, index as u128).0, UNNAMED),
                false => LLVMBuildInsertValue(self.1.builder, self.0, member.0, index as u32, UNNAMED),
            };
            Value(whole, self.1)
        }
        /// `getelementptr`, from this pointer to a `pointee`.
        fn offset(self, pointee: Type<'i>, path: &[usize]) -> Self {
            let mut path = Vec::from_iter(path.iter().map(|index| self.1.number(32, *index as u128).0));
            Value(LLVMBuildGEP2(self.1.builder, pointee.0, self.0, path.as_mut_ptr(), path.len() as u32, UNNAMED), self.1)
        }
        fn load(self, ty: Type<'i>, alignment: u32) -> Self {
            let loaded = LLVMBuildLoad2(self.1.builder, ty.0, self.0, UNNAMED);
            LLVMSetAlignment(loaded, alignment);
            Value(loaded, self.1)
        }
        fn store(self, value: Self, alignment: u32) { LLVMSetAlignment(LLVMBuildStore(self.1.builder, value.0, self.0), alignment) }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $opcode:ident,)*) => {$(
        impl<'i, Right: Operand<'i>> ops::$operator<Right> for Value<'i> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                let right = right.beside(self);
                // SAFETY: both values borrow the `Ir` whose builder this is.
                Value(unsafe { LLVMBuildBinOp(self.1.builder, LLVMOpcode::$opcode, self.0, right.0, UNNAMED) }, self.1)
            }
        }
    )*};
}

operators! {
    Add add LLVMAdd,
    Sub sub LLVMSub,
    Mul mul LLVMMul,
    BitAnd bitand LLVMAnd,
    BitOr bitor LLVMOr,
    Shl shl LLVMShl,
    Shr shr LLVMLShr,
}
