// What an op's definition says of it: whether it is valid, its traits and effects, and its folds.
#include "shim.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

enum class Trait : int {
  Terminator,
  ReturnLike,
  NoTerminator,
  ConstantLike,
  Commutative,
  Elementwise,
  SameOperandsAndResultType,
  IsolatedFromAbove,
  SymbolTable,
  AffineScope,
  AutomaticAllocationScope,
  RecursiveMemoryEffects,
};

// One of the two is null.
struct FlatFold {
  MlirValue value;
  MlirAttribute constant;
};

enum class FoldOutcome : int { None, InPlace, Replaced };

extern "C" {

// The next three are the parts of MLIR's verifier that do not look at a whole region.
bool beaverOperationVerifyBeforeRegions(MlirOperation wrapped) {
  Operation *op = unwrap(wrapped);
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (Dialect *dialect = attribute.getNameDialect())
      if (failed(dialect->verifyOperationAttribute(op, attribute)))
        return false;
  return succeeded(op->getName().verifyInvariants(op));
}

bool beaverOperationVerifyAfterRegions(MlirOperation op) {
  return succeeded(unwrap(op)->getName().verifyRegionInvariants(unwrap(op)));
}

bool beaverBlockIsWhole(MlirBlock wrapped) {
  Block *block = unwrap(wrapped);
  bool needsNoEnd = block->getParent()->hasOneBlock() &&
                    block->getParentOp()->mightHaveTrait<OpTrait::NoTerminator>();
  return (needsNoEnd || block->mightHaveTerminator()) &&
         (!block->isEntryBlock() || block->hasNoPredecessors());
}

bool beaverOperationHasTrait(MlirOperation wrapped, Trait trait) {
  Operation *op = unwrap(wrapped);
  switch (trait) {
  case Trait::Terminator:
    return op->hasTrait<OpTrait::IsTerminator>();
  case Trait::ReturnLike:
    return op->hasTrait<OpTrait::ReturnLike>();
  case Trait::NoTerminator:
    return op->hasTrait<OpTrait::NoTerminator>();
  case Trait::ConstantLike:
    return op->hasTrait<OpTrait::ConstantLike>();
  case Trait::Commutative:
    return op->hasTrait<OpTrait::IsCommutative>();
  case Trait::Elementwise:
    return op->hasTrait<OpTrait::Elementwise>();
  case Trait::SameOperandsAndResultType:
    return op->hasTrait<OpTrait::SameOperandsAndResultType>();
  case Trait::IsolatedFromAbove:
    return op->hasTrait<OpTrait::IsIsolatedFromAbove>();
  case Trait::SymbolTable:
    return op->hasTrait<OpTrait::SymbolTable>();
  case Trait::AffineScope:
    return op->hasTrait<OpTrait::AffineScope>();
  case Trait::AutomaticAllocationScope:
    return op->hasTrait<OpTrait::AutomaticAllocationScope>();
  case Trait::RecursiveMemoryEffects:
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  }
  return false;
}

bool beaverOperationIsPure(MlirOperation op) { return isPure(unwrap(op)); }

// Returns false if some op does not say what its effects are.
bool beaverOperationEffects(MlirOperation op, void (*report)(void *, EffectKind, MlirValue, MlirStringRef),
                            void *data) {
  auto effects = getEffectsRecursively(unwrap(op));
  if (!effects)
    return false;
  for (const MemoryEffects::EffectInstance &instance : *effects) {
    MemoryEffects::Effect *effect = instance.getEffect();
    EffectKind kind = isa<MemoryEffects::Read>(effect)       ? EffectKind::Read
                      : isa<MemoryEffects::Allocate>(effect) ? EffectKind::Allocate
                      : isa<MemoryEffects::Free>(effect)     ? EffectKind::Free
                                                             : EffectKind::Write;
    bool isAnywhere = isa<SideEffects::DefaultResource>(instance.getResource());
    report(data, kind, wrap(instance.getValue()), wrap(isAnywhere ? "" : instance.getResource()->getName()));
  }
  return true;
}

// `results` has room for each of the op's.
FoldOutcome beaverOperationFold(MlirOperation op, FlatFold *results) {
  SmallVector<OpFoldResult> folds;
  if (failed(unwrap(op)->fold(folds)))
    return FoldOutcome::None;
  if (folds.empty())
    return FoldOutcome::InPlace;
  if (folds.size() != unwrap(op)->getNumResults())
    return FoldOutcome::None;
  for (OpFoldResult fold : folds)
    *results++ = {wrap(dyn_cast_if_present<Value>(fold)), wrap(dyn_cast_if_present<Attribute>(fold))};
  return FoldOutcome::Replaced;
}

// The op is in no block.
MlirOperation beaverDialectConstant(MlirStringRef name, MlirAttribute value, MlirType type, MlirLocation at) {
  OpBuilder builder(unwrap(at).getContext());
  Dialect *dialect = builder.getContext()->getLoadedDialect(unwrap(name));
  return wrap(dialect ? dialect->materializeConstant(builder, unwrap(value), unwrap(type), unwrap(at)) : nullptr);
}
}
