//! Thin handles to types, attributes and locations, which live as long as their context.

use super::boundary::{Sink, bytes, collect_text, string_ref};
use super::handles::{Attr, Ctx, Loc, Type, methods};
use super::shim;
use melior::ir::{AttributeLike, TypeLike};
use mlir_sys::*;
use std::borrow::Cow;
use std::fmt;

/// How MLIR writes a size, stride or offset that is known only at run time.
pub(crate) const DYNAMIC: i64 = i64::MIN;

impl<'c> Type<'c> {
    methods! {
        fn context(self) -> Ctx<'c> { Ctx::new(mlirTypeGetContext(self.0)) }
        fn is_index(self) -> bool { mlirTypeIsAIndex(self.0) }
        fn is_float(self) -> bool { mlirTypeIsAFloat(self.0) }
        fn integer_width(self) -> Option<u32> { mlirTypeIsAInteger(self.0).then(|| mlirIntegerTypeGetWidth(self.0)) }
        fn is_memref(self) -> bool { mlirTypeIsAMemRef(self.0) || mlirTypeIsAUnrankedMemRef(self.0) }
        fn is_tensor(self) -> bool { mlirTypeIsATensor(self.0) }
        fn is_handle(self) -> bool { shim::beaverTypeIsHandle(self.0) }
        fn is_parameter(self) -> bool { shim::beaverTypeIsParameter(self.0) }
        fn element(self) -> Option<Type<'c>> { mlirTypeIsAShaped(self.0).then(|| Type::new(mlirShapedTypeGetElementType(self.0))) }
        fn shape(self) -> Option<Vec<i64>> {
            (mlirTypeIsAShaped(self.0) && mlirShapedTypeHasRank(self.0))
                .then(|| (0..mlirShapedTypeGetRank(self.0)).map(|axis| mlirShapedTypeGetDimSize(self.0, axis as isize)).collect())
        }
        fn has_identity_layout(self) -> bool {
            self.layout().is_some_and(|layout| mlirAttributeIsAAffineMap(layout.0) && mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout.0)))
        }
        fn strides_and_offset(self) -> Option<(Vec<i64>, i64)> {
            let mut strides = if mlirTypeIsAMemRef(self.0) { self.shape()? } else { return None };
            let mut offset = 0;
            (mlirMemRefTypeGetStridesAndOffset(self.0, strides.as_mut_ptr(), &mut offset).value != 0).then_some((strides, offset))
        }
        /// The inputs and results of a builtin or LLVM function type.
        fn signature(self) -> Option<(Vec<Type<'c>>, Vec<Type<'c>>)> {
            if mlirTypeIsAFunction(self.0) {
                let inputs = (0..mlirFunctionTypeGetNumInputs(self.0)).map(|index| Type::new(mlirFunctionTypeGetInput(self.0, index)));
                let results = (0..mlirFunctionTypeGetNumResults(self.0)).map(|index| Type::new(mlirFunctionTypeGetResult(self.0, index)));
                return Some((inputs.collect(), results.collect()));
            }
            let (inputs, result) = self.llvm_signature()?;
            Some((inputs, Vec::from_iter((!result.is_llvm_void()).then_some(result))))
        }
        fn is_f32(self) -> bool { mlirTypeIsAF32(self.0) }
        fn is_f64(self) -> bool { mlirTypeIsAF64(self.0) }
        fn is_f16(self) -> bool { mlirTypeIsAF16(self.0) }
        fn is_bf16(self) -> bool { mlirTypeIsABF16(self.0) }
        fn is_fixed_vector(self) -> bool { mlirTypeIsAVector(self.0) && !mlirVectorTypeIsScalable(self.0) }
        fn to_attribute(self) -> Attr<'c> { Attr::new(mlirTypeAttrGet(self.0)) }
        fn to_melior(self) -> melior::ir::Type<'c> { melior::ir::Type::from_raw(self.0) }
    }

    pub(crate) fn of(ty: melior::ir::Type<'c>) -> Self {
        Self::new(ty.to_raw())
    }
}

impl<'c> Attr<'c> {
    methods! {
        fn context(self) -> Ctx<'c> { Ctx::new(mlirAttributeGetContext(self.0)) }
        fn string_bytes(self) -> Option<&'c [u8]> { mlirAttributeIsAString(self.0).then(|| bytes(mlirStringAttrGetValue(self.0))) }
        fn linkage(self) -> &'c str { str::from_utf8(bytes(shim::beaverAttributeLinkage(self.0))).unwrap_or_default() }
        /// Whether it is a string that has no type.
        fn is_plain_string(self) -> bool { mlirAttributeIsAString(self.0) && mlirTypeIsANone(mlirAttributeGetType(self.0)) }
        /// The last name in a reference such as `@outer::@inner`.
        fn leaf_symbol(self) -> Option<Cow<'c, str>> {
            mlirAttributeIsASymbolRef(self.0).then(|| String::from_utf8_lossy(bytes(mlirSymbolRefAttrGetLeafReference(self.0))))
        }
        fn symbol_bytes(self) -> Option<&'c [u8]> {
            mlirAttributeIsAFlatSymbolRef(self.0).then(|| bytes(mlirFlatSymbolRefAttrGetValue(self.0)))
        }
        /// The type of a number or of dense elements.
        fn ty(self) -> Option<Type<'c>> {
            (mlirAttributeIsAInteger(self.0) || mlirAttributeIsAFloat(self.0) || mlirAttributeIsAElements(self.0)).then(|| Type::new(mlirAttributeGetType(self.0)))
        }
        fn as_bool(self) -> Option<bool> { mlirAttributeIsABool(self.0).then(|| mlirBoolAttrGetValue(self.0)) }
        fn as_float(self) -> Option<f64> { mlirAttributeIsAFloat(self.0).then(|| mlirFloatAttrGetValueDouble(self.0)) }
        fn as_type(self) -> Option<Type<'c>> { mlirAttributeIsAType(self.0).then(|| Type::new(mlirTypeAttrGetValue(self.0))) }
        fn element(self, index: usize) -> Option<Attr<'c>> {
            (mlirAttributeIsAArray(self.0) && index < mlirArrayAttrGetNumElements(self.0) as usize).then(|| Attr::new(mlirArrayAttrGetElement(self.0, index as isize)))
        }
        fn elements(self) -> Option<Vec<Attr<'c>>> {
            mlirAttributeIsAArray(self.0)
                .then(|| (0..mlirArrayAttrGetNumElements(self.0)).map(|index| Attr::new(mlirArrayAttrGetElement(self.0, index))).collect())
        }
        fn is_dense_i32(self) -> bool { mlirAttributeIsADenseI32Array(self.0) }
        /// The elements of a dense `i32` or `i64` array.
        fn dense_integers(self) -> Option<Vec<i64>> {
            let is_narrow = mlirAttributeIsADenseI32Array(self.0);
            let element = |index| if is_narrow { mlirDenseI32ArrayGetElement(self.0, index).into() } else { mlirDenseI64ArrayGetElement(self.0, index) };
            (is_narrow || mlirAttributeIsADenseI64Array(self.0)).then(|| (0..mlirDenseArrayGetNumElements(self.0)).map(element).collect())
        }
        /// The entries of a dictionary, sorted by name.
        fn entries(self) -> Vec<(Cow<'c, str>, Attr<'c>)> {
            let count = if mlirAttributeIsADictionary(self.0) { mlirDictionaryAttrGetNumElements(self.0) } else { 0 };
            let entry = |index| {
                let entry = mlirDictionaryAttrGetElement(self.0, index);
                (String::from_utf8_lossy(bytes(mlirIdentifierStr(entry.name))), Attr::new(entry.attribute))
            };
            (0..count).map(entry).collect()
        }
        /// The symbols that it names, at any depth.
        fn symbols(self) -> Vec<Vec<u8>> {
            let mut names = Vec::new();
            shim::beaverAttributeSymbols(self.0, Sink::new(&mut |name: &[u8]| names.push(name.to_vec())));
            names
        }
        fn to_melior(self) -> melior::ir::Attribute<'c> { melior::ir::Attribute::from_raw(self.0) }
    }

    pub(crate) fn of(attribute: melior::ir::Attribute<'c>) -> Self {
        Self::new(attribute.to_raw())
    }

    /// Equal attributes of one context have one address.
    pub(crate) fn address(self) -> usize {
        self.0.ptr.addr()
    }

    pub(crate) fn as_string(self) -> Option<Cow<'c, str>> {
        self.string_bytes().map(String::from_utf8_lossy)
    }

    pub(crate) fn as_symbol(self) -> Option<Cow<'c, str>> {
        self.symbol_bytes().map(String::from_utf8_lossy)
    }
}

impl<'c> Loc<'c> {
    methods! {
        fn context(self) -> Ctx<'c> { Ctx::new(mlirLocationGetContext(self.0)) }
        /// The first file, line and column inside.
        fn position(self) -> Option<(String, u32, u32)> {
            let mut pending = vec![self.0];
            while let Some(location) = pending.pop() {
                if mlirLocationIsAFileLineColRange(location) {
                    let file = String::from_utf8_lossy(bytes(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location))));
                    let (line, column) = (mlirLocationFileLineColRangeGetStartLine(location), mlirLocationFileLineColRangeGetStartColumn(location));
                    return Some((file.into_owned(), line as u32, column as u32));
                } else if mlirLocationIsAName(location) {
                    pending.push(mlirLocationNameGetChildLoc(location));
                } else if mlirLocationIsACallSite(location) {
                    pending.extend([mlirLocationCallSiteGetCaller(location), mlirLocationCallSiteGetCallee(location)]);
                } else if mlirLocationIsAFused(location) {
                    let mut parts = vec![location; mlirLocationFusedGetNumLocations(location) as usize];
                    mlirLocationFusedGetLocations(location, parts.as_mut_ptr());
                    pending.extend(parts.into_iter().rev());
                }
            }
            None
        }
        fn emit_error(self, message: &str) {
            let message = std::ffi::CString::new(message.replace('\0', "\\0")).unwrap_or_default();
            mlirEmitError(self.0, message.as_ptr());
        }
    }
}

impl<'c> Ctx<'c> {
    methods! {
        /// Parsing loads the dialects that the text names, which is unsafe while passes run on threads.
        fn parse_type(self, text: &str) -> Option<Type<'c>> {
            let text = self.with_safe_sums(text.as_bytes());
            let terminated = [&text[..], b"\0"].concat();
            Type::optional(mlirTypeParseGet(self.0, string_ref(&terminated[..text.len()])))
        }
        fn parse_attribute(self, text: &str) -> Option<Attr<'c>> {
            let text = self.with_safe_sums(text.as_bytes());
            let terminated = [&text[..], b"\0"].concat();
            Attr::optional(mlirAttributeParseGet(self.0, string_ref(&terminated[..text.len()])))
        }
        fn integer_type(self, width: u32) -> Type<'c> { Type::new(mlirIntegerTypeGet(self.0, width)) }
        fn signed_type(self, width: u32) -> Type<'c> { Type::new(mlirIntegerTypeSignedGet(self.0, width)) }
        fn unsigned_type(self, width: u32) -> Type<'c> { Type::new(mlirIntegerTypeUnsignedGet(self.0, width)) }
        fn index_type(self) -> Type<'c> { Type::new(mlirIndexTypeGet(self.0)) }
        fn f16_type(self) -> Type<'c> { Type::new(mlirF16TypeGet(self.0)) }
        fn f32_type(self) -> Type<'c> { Type::new(mlirF32TypeGet(self.0)) }
        fn f64_type(self) -> Type<'c> { Type::new(mlirF64TypeGet(self.0)) }
        fn function_type(self, inputs: &[Type<'c>], results: &[Type<'c>]) -> Type<'c> {
            Type::new(mlirFunctionTypeGet(self.0, inputs.len() as isize, inputs.as_ptr().cast(), results.len() as isize, results.as_ptr().cast()))
        }
        fn i64(self, value: i64) -> Attr<'c> { Attr::new(mlirIntegerAttrGet(mlirIntegerTypeGet(self.0, 64), value)) }
        fn boolean(self, value: bool) -> Attr<'c> { Attr::new(mlirBoolAttrGet(self.0, value.into())) }
        fn unit(self) -> Attr<'c> { Attr::new(mlirUnitAttrGet(self.0)) }
        fn string(self, text: &str) -> Attr<'c> { Attr::new(mlirStringAttrGet(self.0, string_ref(text))) }
        fn symbol(self, name: &str) -> Attr<'c> { Attr::new(mlirFlatSymbolRefAttrGet(self.0, string_ref(name))) }
        fn array(self, elements: &[Attr<'c>]) -> Attr<'c> { Attr::new(mlirArrayAttrGet(self.0, elements.len() as isize, elements.as_ptr().cast())) }
        fn dense_i32(self, values: &[i32]) -> Attr<'c> { Attr::new(mlirDenseI32ArrayGet(self.0, values.len() as isize, values.as_ptr())) }
        fn location(self, file: &str, line: u32, column: u32) -> Loc<'c> {
            Loc::new(mlirLocationFileLineColGet(self.0, string_ref(file), line, column))
        }
        fn unknown_location(self) -> Loc<'c> { Loc::new(mlirLocationUnknownGet(self.0)) }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the type lives as long as its context, and the sink for this call.
        formatter.write_str(&collect_text(|sink| unsafe {
            mlirTypePrint(self.0, sink.callback, sink.data)
        }))
    }
}

impl fmt::Display for Attr<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the attribute lives as long as its context, and the sink for this call.
        formatter.write_str(&collect_text(|sink| unsafe {
            mlirAttributePrint(self.0, sink.callback, sink.data)
        }))
    }
}
