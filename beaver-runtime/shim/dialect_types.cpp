// The types of the `llvm` and `async` dialects, and a few attributes. To make one, its dialect must be loaded.
#include "shim.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Async/IR/AsyncTypes.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

using namespace mlir;

namespace {

auto errorsOf(Type type) {
  return [type] { return emitError(UnknownLoc::get(type.getContext())); };
}

} // namespace

extern "C" {

bool beaverTypeIsLlvmVoid(MlirType type) { return isa<LLVM::LLVMVoidType>(unwrap(type)); }
bool beaverTypeIsLlvmArray(MlirType type) { return isa<LLVM::LLVMArrayType>(unwrap(type)); }
bool beaverTypeIsLlvmFunction(MlirType type) { return isa<LLVM::LLVMFunctionType>(unwrap(type)); }

bool beaverTypeIsLlvmVariadic(MlirType type) {
  auto function = dyn_cast<LLVM::LLVMFunctionType>(unwrap(type));
  return function && function.isVarArg();
}

uint64_t beaverLlvmArrayLength(MlirType array) {
  return cast<LLVM::LLVMArrayType>(unwrap(array)).getNumElements();
}

// The C API checks neither this nor a function type.
MlirType beaverLlvmArrayType(MlirType element, uint64_t length) {
  return wrap(LLVM::LLVMArrayType::getChecked(errorsOf(unwrap(element)), unwrap(element), length));
}

MlirType beaverLlvmFunctionType(MlirType result, size_t count, const MlirType *inputs, bool isVariadic) {
  auto types = llvm::map_to_vector(ArrayRef(inputs, count), [](MlirType input) { return unwrap(input); });
  return wrap(LLVM::LLVMFunctionType::getChecked(errorsOf(unwrap(result)), unwrap(result), types, isVariadic));
}

MlirType beaverTypeConvertToLlvm(MlirType type) {
  LLVMTypeConverter converter(unwrap(type).getContext());
  // For a complex number whose parts it cannot convert, MLIR would make a struct of null types.
  WalkResult parts = unwrap(type).walk([&](ComplexType complex) {
    return converter.convertType(complex.getElementType()) ? WalkResult::advance() : WalkResult::interrupt();
  });
  return wrap(parts.wasInterrupted() ? Type() : converter.convertType(unwrap(type)));
}

bool beaverTypeIsPointer(MlirType type) {
  return isa<LLVM::LLVMPointerType, PtrLikeTypeInterface>(unwrap(type));
}

// The name is static, and is empty for any other attribute.
MlirStringRef beaverAttributeCallingConvention(MlirAttribute attribute) {
  auto convention = dyn_cast<LLVM::CConvAttr>(unwrap(attribute));
  return wrap(convention ? LLVM::cconv::stringifyCConv(convention.getCallingConv()) : "");
}

MlirAttribute beaverDataLayout(MlirContext context, size_t count, const MlirType *keys,
                               const MlirAttribute *values) {
  SmallVector<DataLayoutEntryInterface> entries;
  for (size_t index = 0; index < count; ++index)
    entries.push_back(DataLayoutEntryAttr::get(unwrap(keys[index]), unwrap(values[index])));
  return wrap(DataLayoutSpecAttr::get(unwrap(context), entries));
}

bool beaverTypeIsAsyncToken(MlirType type) { return isa<async::TokenType>(unwrap(type)); }
bool beaverTypeIsAsyncGroup(MlirType type) { return isa<async::GroupType>(unwrap(type)); }
MlirType beaverAsyncTokenType(MlirContext context) { return wrap(async::TokenType::get(unwrap(context))); }
MlirType beaverAsyncGroupType(MlirContext context) { return wrap(async::GroupType::get(unwrap(context))); }
MlirType beaverAsyncValueType(MlirType held) { return wrap(async::ValueType::get(unwrap(held))); }

// Returns null for any other type.
MlirType beaverAsyncHeldType(MlirType type) {
  auto value = dyn_cast<async::ValueType>(unwrap(type));
  return wrap(value ? value.getValueType() : Type());
}
}
