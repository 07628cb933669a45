// Float types by their kind, the bits of numbers, and LLVM's arithmetic on floats of any format.
#include "shim.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace {

template <typename... Kinds> struct FloatTypes {
  static size_t find(Type type) {
    const bool matches[] = {isa<Kinds>(type)...};
    return llvm::find(matches, true) - matches;
  }

  static Type get(MLIRContext *context, size_t kind) {
    Type (*const makers[])(MLIRContext *) = {[](MLIRContext *in) -> Type { return Kinds::get(in); }...};
    return makers[kind](context);
  }
};

// In the order of `FloatKind`.
using Floats = FloatTypes<Float4E2M1FNType, Float6E2M3FNType, Float6E3M2FNType, Float8E3M4Type,
                          Float8E4M3Type, Float8E4M3FNType, Float8E4M3FNUZType, Float8E4M3B11FNUZType,
                          Float8E5M2Type, Float8E5M2FNUZType, Float8E8M0FNUType, BFloat16Type, Float16Type,
                          FloatTF32Type, Float32Type, Float64Type, Float80Type, Float128Type>;

constexpr auto nearest = APFloat::rmNearestTiesToEven;

const llvm::fltSemantics &formatOf(MlirType type) {
  return cast<FloatType>(unwrap(type)).getFloatSemantics();
}

APFloat valueOf(MlirAttribute number) { return cast<FloatAttr>(unwrap(number)).getValue(); }

// A quad holds every other format exactly.
APFloat widened(APFloat value) {
  bool isInexact;
  value.convert(APFloat::IEEEquad(), nearest, &isInexact);
  return value;
}

// APFloat's behaviour is undefined for a value that the format has nothing like, so that gives null.
MlirAttribute rounded(APFloat value, MlirType type) {
  const llvm::fltSemantics &format = formatOf(type);
  if (!value.isFinite() && !APFloat::semanticsHasNaN(format))
    return {nullptr};
  if (!APFloat::semanticsHasSignedRepr(format)) {
    if (value.isNegative() && !value.isNaN() && !value.isZero())
      return {nullptr};
    value.clearSign();
  }
  bool isInexact;
  if (value.isNaN() && !APFloat::semanticsHasInf(format))
    value = APFloat::getNaN(format);
  value.convert(format, nearest, &isInexact);
  // Through its bits, so that equal numbers are one attribute.
  return wrap(FloatAttr::get(unwrap(type), APFloat(format, value.bitcastToAPInt())));
}

} // namespace

enum class Arithmetic : int { Add, Subtract, Multiply, Divide };

extern "C" {

// Returns the number of kinds for any other type.
size_t beaverTypeFloatKind(MlirType type) { return Floats::find(unwrap(type)); }

MlirType beaverFloatType(MlirContext context, size_t kind) {
  return wrap(Floats::get(unwrap(context), kind));
}

bool beaverAttributeIsLayout(MlirAttribute attribute) {
  return isa<MemRefLayoutAttrInterface>(unwrap(attribute));
}

MlirAttribute beaverNumberFromWords(MlirType type, unsigned width, size_t count, const uint64_t *words) {
  APInt bits = width ? APInt(width, ArrayRef(words, count)) : APInt::getZeroWidth();
  if (isa<FloatType>(unwrap(type)))
    return wrap(FloatAttr::get(unwrap(type), APFloat(formatOf(type), bits)));
  return wrap(IntegerAttr::get(unwrap(type), bits));
}

void beaverNumberWords(MlirAttribute number, size_t count, uint64_t *words) {
  auto integer = dyn_cast<IntegerAttr>(unwrap(number));
  APInt bits = integer ? integer.getValue() : valueOf(number).bitcastToAPInt();
  std::copy_n(bits.getRawData(), std::min<size_t>(count, bits.getNumWords()), words);
}

MlirAttribute beaverFloatFromDouble(MlirType type, double value) { return rounded(APFloat(value), type); }

MlirAttribute beaverFloatConvert(MlirAttribute number, MlirType type) {
  return rounded(widened(valueOf(number)), type);
}

// The formats without an infinity are so narrow that rounding to a quad first changes no result.
MlirAttribute beaverFloatArithmetic(Arithmetic operation, MlirAttribute left, MlirAttribute right) {
  APFloat result = valueOf(left), other = valueOf(right);
  if (!APFloat::semanticsHasInf(result.getSemantics())) {
    result = widened(result);
    other = widened(other);
  }
  switch (operation) {
  case Arithmetic::Add: result.add(other, nearest); break;
  case Arithmetic::Subtract: result.subtract(other, nearest); break;
  case Arithmetic::Multiply: result.multiply(other, nearest); break;
  case Arithmetic::Divide: result.divide(other, nearest); break;
  }
  return rounded(result, wrap(cast<FloatAttr>(unwrap(left)).getType()));
}

// Returns 0 for less, 1 for equal, 2 for greater and 3 for unordered.
int beaverFloatCompare(MlirAttribute left, MlirAttribute right) {
  return widened(valueOf(left)).compare(widened(valueOf(right)));
}

// Returns 0 for a NaN, 1 for an infinity, 2 for zero, 3 for a subnormal and 4 for a normal number.
int beaverFloatClassify(MlirAttribute number) {
  APFloat value = valueOf(number);
  return value.isNaN() ? 0 : value.isInfinity() ? 1 : value.isZero() ? 2 : value.isDenormal() ? 3 : 4;
}

bool beaverFloatIsNegative(MlirAttribute number) { return valueOf(number).isNegative(); }

// The C API has this only for an index along each axis.
MlirAttribute beaverDenseElement(MlirAttribute dense, size_t position) {
  return wrap(cast<DenseElementsAttr>(unwrap(dense)).getValues<Attribute>()[position]);
}
}
