// What MLIR's patterns would make of an affine map and its operands.
#include "shim.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;

// Reports the operands of the new map, and leaves the IR as it is.
extern "C" MlirAttribute beaverAffineMapCompose(MlirAttribute attribute, size_t count, const MlirValue *given,
                                                void (*report)(void *, const void *), void *data) {
  AffineMap map = cast<AffineMapAttr>(unwrap(attribute)).getValue();
  auto operands = llvm::map_to_vector(ArrayRef(given, count), [](MlirValue value) { return unwrap(value); });
  if (llvm::any_of(operands, [](Value value) { return value.getDefiningOp<affine::AffineApplyOp>(); })) {
    affine::fullyComposeAffineMapAndOperands(&map, &operands);
  } else {
    affine::canonicalizeMapAndOperands(&map, &operands);
    map = simplifyAffineMap(map);
  }
  affine::canonicalizeMapAndOperands(&map, &operands);
  for (Value operand : operands)
    report(data, operand.getAsOpaquePointer());
  return wrap(AffineMapAttr::get(map));
}
