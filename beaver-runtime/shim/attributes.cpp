// Numbers of any width, dense elements, and the types inside a type.
#include "shim.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

// A signed integer of 128 bits.
struct Wide {
  uint64_t low, high;
};

namespace {

APInt sized(Wide value, Type type) {
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  // An integer of more than 64 bits is on the heap.
  return width <= 64 ? APInt(64, value.low).trunc(width) : APInt(128, {value.low, value.high}).sextOrTrunc(width);
}

APFloat rounded(APFloat value, const llvm::fltSemantics &semantics) {
  bool isInexact;
  value.convert(semantics, APFloat::rmNearestTiesToEven, &isInexact);
  return value;
}

// Returns whether 128 bits can hold it. A single bit is 0 or 1.
bool widen(const APInt &value, Type type, Wide *result) {
  bool isUnsigned = type.isUnsignedInteger() || type.isSignlessInteger(1);
  if (value.getBitWidth() && value.getBitWidth() <= 64) {
    *result = {isUnsigned ? value.getZExtValue() : value.getSExtValue(), !isUnsigned && value.isNegative() ? ~0ull : 0};
    return true;
  }
  if ((isUnsigned ? value.getActiveBits() + 1 : value.getSignificantBits()) > 128)
    return false;
  APInt whole = isUnsigned ? value.zextOrTrunc(128) : value.sextOrTrunc(128);
  *result = {whole.getRawData()[0], whole.getRawData()[1]};
  return true;
}

} // namespace

extern "C" {

// The C API would fill the high bits of a wide integer with zeros.
MlirAttribute beaverIntegerAttribute(MlirType type, Wide value) {
  return wrap(IntegerAttr::get(unwrap(type), sized(value, unwrap(type))));
}

bool beaverAttributeInteger(MlirAttribute wrapped, Wide *result) {
  auto attr = dyn_cast<IntegerAttr>(unwrap(wrapped));
  return attr && widen(attr.getValue(), attr.getType(), result);
}

// There is one value for each element, or one for all.
MlirAttribute beaverDenseIntegers(MlirType wrapped, size_t count, const int64_t *values) {
  auto type = cast<ShapedType>(unwrap(wrapped));
  auto elements = llvm::map_to_vector(ArrayRef(values, count), [&](int64_t value) {
    return sized({uint64_t(value), value < 0 ? ~0ull : 0}, type.getElementType());
  });
  return wrap(DenseElementsAttr::get(type, elements));
}

MlirAttribute beaverDenseFloats(MlirType wrapped, size_t count, const double *values) {
  auto type = cast<ShapedType>(unwrap(wrapped));
  auto elements = llvm::map_to_vector(ArrayRef(values, count), [&](double value) {
    return rounded(APFloat(value), cast<FloatType>(type.getElementType()).getFloatSemantics());
  });
  return wrap(DenseElementsAttr::get(type, elements));
}

// Reports each element of dense elements or of a dense array, if they are all integers.
bool beaverAttributeIntegers(MlirAttribute wrapped, void (*report)(void *, Wide), void *data) {
  auto each = [&](auto values, Type type) {
    Wide wide;
    return llvm::all_of(values, [&](const APInt &value) {
      return widen(value, type, &wide) && (report(data, wide), true);
    });
  };
  if (auto dense = dyn_cast<DenseIntElementsAttr>(unwrap(wrapped)))
    return each(dense.getValues<APInt>(), dense.getElementType());
  auto array = dyn_cast<DenseArrayAttr>(unwrap(wrapped));
  if (!array || !isa<IntegerType>(array.getElementType()))
    return false;
  unsigned width = array.getElementType().getIntOrFloatBitWidth(), size = (width + 7) / 8;
  auto load = [&](int64_t index) {
    APInt value(size * 8, 0);
    llvm::LoadIntFromMemory(value, (const uint8_t *)array.getRawData().data() + index * size, size);
    return value.trunc(width);
  };
  return each(llvm::map_range(llvm::seq(array.getSize()), load), array.getElementType());
}

bool beaverAttributeFloats(MlirAttribute wrapped, void (*report)(void *, double), void *data) {
  auto each = [&](auto values) {
    for (auto value : values)
      report(data, rounded(APFloat(value), APFloat::IEEEdouble()).convertToDouble());
    return true;
  };
  if (auto dense = dyn_cast<DenseFPElementsAttr>(unwrap(wrapped)))
    return each(dense.getValues<APFloat>());
  if (auto array = dyn_cast<DenseF32ArrayAttr>(unwrap(wrapped)))
    return each(array.asArrayRef());
  auto array = dyn_cast<DenseF64ArrayAttr>(unwrap(wrapped));
  return array && each(array.asArrayRef());
}

// Changes each outermost type inside `root`. It returns null if `change` does, or if a shaped type
// cannot have its new element.
MlirType beaverTypeMapInner(MlirType root, MlirType (*change)(void *, MlirType), void *data) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type inner) -> std::optional<std::pair<Type, WalkResult>> {
    if (inner == unwrap(root))
      return std::nullopt;
    Type changed = unwrap(change(data, wrap(inner)));
    return {{changed, changed ? WalkResult::skip() : WalkResult::interrupt()}};
  });
  // The type of a number says how wide it is stored, and is not that of any value.
  replacer.addReplacement([](TypedAttr typed) { return std::pair(Attribute(typed), WalkResult::skip()); });
  Type result = replacer.replace(unwrap(root));
  auto shaped = dyn_cast_if_present<ShapedType>(result);
  bool isValid = !shaped || (isa<BaseMemRefType>(shaped) ? BaseMemRefType::isValidElementType
                             : isa<VectorType>(shaped)   ? VectorType::isValidElementType
                                                         : TensorType::isValidElementType)(
                                shaped.getElementType());
  return wrap(isValid ? result : nullptr);
}
}
