// The ranges of integers and the sizes of types, which interfaces give and analyses report.
#pragma once

#include "shim.h"

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace mlir {
class DataLayout;
}

// Bounds that their type cannot hold say nothing.
struct Bounds {
  __int128 signedLeast, signedMost, unsignedLeast, unsignedMost;
};

struct Layout {
  uint64_t bits, alignment;
};

constexpr Bounds UNBOUNDED = {1, 0, 1, 0};

inline Bounds boundsOf(const mlir::ConstantIntRanges &range) {
  unsigned width = range.smin().getBitWidth();
  if (width == 0 || width > 127)
    return UNBOUNDED;
  auto number = [](const llvm::APInt &whole) {
    return __int128((unsigned __int128)whole.getRawData()[1] << 64 | whole.getRawData()[0]);
  };
  return {number(range.smin().sext(128)), number(range.smax().sext(128)), number(range.umin().zext(128)),
          number(range.umax().zext(128))};
}

inline mlir::ConstantIntRanges rangeOf(const Bounds &bounds, unsigned width) {
  auto range = mlir::ConstantIntRanges::maxRange(width);
  Bounds all = boundsOf(range);
  auto number = [&](__int128 whole) { return llvm::APInt(128, {uint64_t(whole), uint64_t(whole >> 64)}).trunc(width); };
  if (all.signedLeast <= bounds.signedLeast && bounds.signedLeast <= bounds.signedMost &&
      bounds.signedMost <= all.signedMost)
    range = range.intersection(range.fromSigned(number(bounds.signedLeast), number(bounds.signedMost)));
  if (all.unsignedLeast <= bounds.unsignedLeast && bounds.unsignedLeast <= bounds.unsignedMost &&
      bounds.unsignedMost <= all.unsignedMost)
    range = range.intersection(range.fromUnsigned(number(bounds.unsignedLeast), number(bounds.unsignedMost)));
  return range;
}
