//! Extends narrow integers where C expects it, which LLVM leaves to its front ends, and finds the code that may need
//! the C library's helpers.

use super::llvm::Module;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMAttributeRef, LLVMTypeRef, LLVMValueRef};
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMSizeOfTypeInBits, LLVMTargetDataRef};
use llvm_sys::{LLVMCallConv, LLVMOpcode, LLVMTailCallKind, LLVMTypeKind};
use std::iter::successors;

const C: u32 = LLVMCallConv::LLVMCCallConv as u32;

/// # Safety
///
/// `first` must be null or live, and `next` must give the one after it.
pub(super) unsafe fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    // SAFETY: the caller vouches for both.
    successors(present(first), move |item| present(unsafe { next(*item) }))
}

/// # Safety
///
/// `function` must be live.
unsafe fn instructions(function: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: the caller vouches for the function, which keeps its blocks alive.
    unsafe {
        list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
            .flat_map(|block| list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction))
    }
}

/// `ty`, and each type inside it.
///
/// # Safety
///
/// `ty` must be live.
unsafe fn with_inner(ty: LLVMTypeRef) -> Vec<LLVMTypeRef> {
    // SAFETY: the caller vouches for the type, and the list has room for each type inside it.
    unsafe {
        let mut inner = vec![ty; LLVMGetNumContainedTypes(ty) as usize];
        LLVMGetSubtypes(ty, inner.as_mut_ptr());
        [ty].into_iter().chain(inner.into_iter().flat_map(|inner| with_inner(inner))).collect()
    }
}

/// # Safety
///
/// `ty` must be live.
unsafe fn has_16_bit_float(ty: LLVMTypeRef) -> bool {
    use LLVMTypeKind::{LLVMBFloatTypeKind, LLVMHalfTypeKind};
    // SAFETY: the caller vouches for the type.
    unsafe {
        with_inner(ty)
            .into_iter()
            .any(|each| matches!(LLVMGetTypeKind(each), LLVMHalfTypeKind | LLVMBFloatTypeKind))
    }
}

/// The number of lanes and the width of one, for each vector in `ty`.
///
/// # Safety
///
/// Both must be live.
unsafe fn vectors_in(
    ty: LLVMTypeRef,
    layout: LLVMTargetDataRef,
) -> impl Iterator<Item = (u64, u64)> {
    // SAFETY: the caller vouches for both, and only vectors are asked for their parts.
    unsafe {
        let vectors = with_inner(ty)
            .into_iter()
            .filter(|each| LLVMGetTypeKind(*each) == LLVMTypeKind::LLVMVectorTypeKind);
        vectors.map(move |vector| {
            (
                LLVMGetVectorSize(vector).into(),
                LLVMSizeOfTypeInBits(layout, LLVMGetElementType(vector)),
            )
        })
    }
}

/// Whether AVX-512 would miscompile the function's masks, and the function is called in the same way without it.
///
/// # Safety
///
/// Both must be live.
unsafe fn is_better_without_avx512(function: LLVMValueRef, layout: LLVMTargetDataRef) -> bool {
    // SAFETY: the caller vouches for both, and each instruction's kind is checked before its parts are read.
    unsafe {
        let mut passed = Vec::from_iter(vectors_in(LLVMGlobalGetValueType(function), layout));
        let mut casts_to_mask = false;
        for instruction in instructions(function) {
            match LLVMGetInstructionOpcode(instruction) {
                LLVMOpcode::LLVMCall | LLVMOpcode::LLVMInvoke => {
                    let target = LLVMGetCalledValue(instruction);
                    let mut length = 0;
                    let name = super::boundary::bytes(mlir_sys::MlirStringRef {
                        data: LLVMGetValueName2(target, &mut length),
                        length,
                    });
                    if name.starts_with(b"llvm.x86.") || !LLVMIsAInlineAsm(target).is_null() {
                        return false;
                    }
                    if !name.starts_with(b"llvm.") {
                        passed.extend(vectors_in(LLVMGetCalledFunctionType(instruction), layout));
                    }
                }
                LLVMOpcode::LLVMBitCast
                    if has_16_bit_float(LLVMTypeOf(LLVMGetOperand(instruction, 0))) =>
                {
                    casts_to_mask |=
                        vectors_in(LLVMTypeOf(instruction), layout).any(|(_, width)| width == 1);
                }
                // LLVM takes a widened condition for a mask too, and cannot make such a float of that.
                LLVMOpcode::LLVMBitCast if has_16_bit_float(LLVMTypeOf(instruction)) => {
                    let given = LLVMGetOperand(instruction, 0);
                    let source = if LLVMIsAZExtInst(given).is_null() {
                        given
                    } else {
                        LLVMGetOperand(given, 0)
                    };
                    casts_to_mask |= with_inner(LLVMTypeOf(source)).into_iter().any(|each| {
                        LLVMGetTypeKind(each) == LLVMTypeKind::LLVMIntegerTypeKind
                            && LLVMGetIntTypeWidth(each) == 1
                    });
                }
                _ => {}
            }
        }
        // Without AVX-512, only a mask of 64 lanes travels in another way, and a vector that needs its wide registers.
        let fits_avx2 = |&(lanes, width): &(u64, u64)| {
            if width == 1 { lanes != 64 } else { lanes * width.max(8) <= 256 }
        };
        (casts_to_mask || passed.iter().any(|(_, width)| *width == 1))
            && passed.iter().all(fits_avx2)
    }
}

impl Module {
    /// With AVX-512, LLVM fails on some masks that cross a call, and drops lanes of others. This has each function that
    /// passes one compiled without it. `features` are the machine's.
    pub(crate) fn avoid_mask_registers(&self, features: &str) {
        const FUNCTION: u32 = llvm_sys::LLVMAttributeFunctionIndex;
        const KEY: &str = "target-features";
        let value = format!("{features},-avx512f");
        let value = value.trim_start_matches(',');
        // SAFETY: every function is live, each text is passed with its length, and only attributes change.
        unsafe {
            let layout = LLVMGetModuleDataLayout(self.raw);
            let [key, value] = [KEY, value].map(|text| (text.as_ptr().cast(), text.len() as u32));
            for function in list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction) {
                if LLVMIsDeclaration(function) == 0
                    && LLVMGetStringAttributeAtIndex(function, FUNCTION, key.0, key.1).is_null()
                    && is_better_without_avx512(function, layout)
                {
                    let attribute =
                        LLVMCreateStringAttribute(self.context, key.0, key.1, value.0, value.1);
                    LLVMAddAttributeAtIndex(function, FUNCTION, attribute);
                }
            }
        }
    }

    /// Whether some instruction takes or gives a `half` or a `bfloat`, or a value with one inside.
    pub(crate) fn computes_with_16_bit_floats(&self) -> bool {
        // SAFETY: every value is live, and each operand's position is within its instruction's count.
        unsafe {
            let functions = list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction);
            functions.flat_map(|function| instructions(function)).any(|instruction| {
                let positions = 0..LLVMGetNumOperands(instruction) as u32;
                let operands = positions.map(|position| LLVMGetOperand(instruction, position));
                operands.chain([instruction]).any(|value| has_16_bit_float(LLVMTypeOf(value)))
            })
        }
    }

    /// Whether it declares the intrinsic `name`, for any type.
    pub(crate) fn has_intrinsic(&self, name: &str) -> bool {
        // SAFETY: every function is live, and the name is passed with its length.
        unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            let mut functions = list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction);
            id != 0 && functions.any(|function| LLVMGetIntrinsicID(function) == id)
        }
    }

    /// Gives each function a table that holds at every instruction, as a C compiler does, so that a debugger, a profiler or a
    /// crash handler can find its caller. One that says which kind it wants keeps that.
    pub(crate) fn add_unwind_tables(&self) {
        const ASYNCHRONOUS: u64 = 2;
        const FUNCTION: u32 = llvm_sys::LLVMAttributeFunctionIndex;
        // SAFETY: every function is live, and only attributes change.
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(c"uwtable".as_ptr(), "uwtable".len());
            for function in list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction) {
                if LLVMIsDeclaration(function) == 0
                    && LLVMGetEnumAttributeAtIndex(function, FUNCTION, kind).is_null()
                {
                    LLVMAddAttributeAtIndex(
                        function,
                        FUNCTION,
                        LLVMCreateEnumAttribute(self.context, kind, ASYNCHRONOUS),
                    );
                }
            }
        }
    }

    /// Has each function that C may call extend its result, and each call that may reach C extend its arguments: an
    /// `i1` with zeros, and an integer of up to `widest` bits with its sign. One that says how stays as it is.
    pub(crate) fn extend_integers(&self, widest: u32) {
        // SAFETY: every value is live and is checked to be of the kind that it is treated as. Only attributes change.
        unsafe {
            let kinds = ["zeroext", "signext"]
                .map(|name| LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
            let extension = |kind: LLVMTypeRef| -> Option<LLVMAttributeRef> {
                let bits = (LLVMGetTypeKind(kind) == LLVMTypeKind::LLVMIntegerTypeKind)
                    .then(|| LLVMGetIntTypeWidth(kind))?;
                (matches!(bits, 1 | 8 | 16 | 32) && bits <= widest)
                    .then(|| LLVMCreateEnumAttribute(self.context, kinds[usize::from(bits > 1)], 0))
            };
            // The result is number 0, and parameters count from 1.
            let says_how = |function: LLVMValueRef, position| {
                !function.is_null()
                    && kinds.iter().any(|kind| {
                        !LLVMGetEnumAttributeAtIndex(function, position, *kind).is_null()
                    })
            };
            for function in list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction)
                .filter(|function| LLVMIsDeclaration(*function) == 0)
            {
                let mut must_jump = false;
                for call in instructions(function) {
                    let opcode = LLVMGetInstructionOpcode(call);
                    if !matches!(opcode, LLVMOpcode::LLVMCall | LLVMOpcode::LLVMInvoke) {
                        continue;
                    }
                    // LLVM cannot make such a call unless both functions pass everything alike.
                    if opcode == LLVMOpcode::LLVMCall
                        && LLVMGetTailCallKind(call) == LLVMTailCallKind::LLVMTailCallKindMustTail
                    {
                        must_jump = true;
                        continue;
                    }
                    let target = LLVMGetCalledValue(call);
                    let callee = LLVMIsAFunction(LLVMGetCalledValue(call));
                    let is_intrinsic = !callee.is_null() && LLVMGetIntrinsicID(callee) != 0;
                    if is_intrinsic
                        || !LLVMIsAInlineAsm(target).is_null()
                        || LLVMGetInstructionCallConv(call) != C
                    {
                        continue;
                    }
                    for position in 1..=LLVMGetNumArgOperands(call) {
                        let is_marked = says_how(callee, position)
                            || kinds.iter().any(|kind| {
                                !LLVMGetCallSiteEnumAttribute(call, position, *kind).is_null()
                            });
                        let wanted = if is_marked {
                            None
                        } else {
                            extension(LLVMTypeOf(LLVMGetOperand(call, position - 1)))
                        };
                        if let Some(attribute) = wanted {
                            LLVMAddCallSiteAttribute(call, position, attribute);
                        }
                    }
                }
                if !must_jump && LLVMGetFunctionCallConv(function) == C && !says_how(function, 0) {
                    let wanted = extension(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
                    if let Some(attribute) = wanted {
                        LLVMAddAttributeAtIndex(function, 0, attribute);
                    }
                }
            }
        }
    }
}
