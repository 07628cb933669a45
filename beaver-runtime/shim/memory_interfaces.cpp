// The interfaces through which MLIR learns what declared ops do to memory.
#include "dialect_op.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Interfaces/MemorySlotInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

namespace {

struct NamedResource : SelfOwningTypeID, SideEffects::Resource {
  explicit NamedResource(StringRef name) : Resource(SelfOwningTypeID::getTypeID()), name(name) {}
  StringRef getName() override { return name; }
  std::string name;
};

// MLIR compares resources by address, and takes them to last as long as the process.
SideEffects::Resource *resourceNamed(StringRef name) {
  if (name.empty())
    return SideEffects::DefaultResource::get();
  static std::mutex mutex;
  static auto &known = *new llvm::StringMap<NamedResource>;
  std::lock_guard lock(mutex);
  return &known.try_emplace(name, name).first->second;
}

struct Memory : RustView<Memory, MemoryEffectOpInterface::Trait, ConditionallySpeculatable::Trait,
                         ViewLikeOpInterface::Trait> {
  using RustView::RustView;

  void getEffects(Effects &effects) {
    // CSE takes this list for the whole op, so it includes what the regions do.
    bool isUnknown = false;
    for (Region &region : (*this)->getRegions())
      for (Operation &inner : region.getOps()) {
        auto found = getEffectsRecursively(&inner);
        isUnknown |= !found;
        if (found)
          effects.append(*found);
      }
    if (isUnknown)
      effects.append({MemoryEffects::Read::get(), MemoryEffects::Write::get(), MemoryEffects::Free::get()});
    if (rust().traits.has.hasOwnEffects)
      ask(&InterfaceFunctions::effects, &effects);
  }

  Speculation::Speculatability getSpeculatability() {
    if (rust().traits.has.speculates && !ask(&InterfaceFunctions::speculates))
      return Speculation::NotSpeculatable;
    return (*this)->getNumRegions() ? Speculation::RecursivelySpeculatable : Speculation::Speculatable;
  }

  Value getViewSource() { return unwrap(ask(&InterfaceFunctions::source)); }
};

struct Variable : RustView<Variable, PromotableAllocationOpInterface::Trait> {
  using RustView::RustView;

  SmallVector<MemorySlot> getPromotableSlots() {
    Slot slot = ask(&InterfaceFunctions::slot);
    if (!slot.element.ptr)
      return {};
    return {MemorySlot{unwrap(slot.cell), unwrap(slot.element)}};
  }
  Value getDefaultValue(const MemorySlot &slot, OpBuilder &builder) {
    return ub::PoisonOp::create(builder, getLoc(), slot.elemType);
  }
  void handleBlockArgument(const MemorySlot &, BlockArgument, OpBuilder &) {}
  std::optional<PromotableAllocationOpInterface> handlePromotionComplete(const MemorySlot &, Value unset, OpBuilder &) {
    if (unset && unset.use_empty())
      unset.getDefiningOp()->erase();
    erase();
    return std::nullopt;
  }
};

struct LoadOrStore : RustView<LoadOrStore, PromotableMemOpInterface::Trait> {
  using RustView::RustView;
  using Uses = SmallPtrSetImpl<OpOperand *>;

  Value cell() { return unwrap(ask(&InterfaceFunctions::slot).cell); }
  Value stored() { return unwrap(ask(&InterfaceFunctions::slot).stored); }
  bool loadsFrom(const MemorySlot &slot) { return cell() == slot.ptr && !stored(); }
  bool storesTo(const MemorySlot &slot) { return cell() == slot.ptr && stored(); }
  Value getStored(const MemorySlot &, OpBuilder &, Value, const DataLayout &) { return stored(); }

  bool canUsesBeRemoved(const MemorySlot &slot, const Uses &uses, SmallVectorImpl<OpOperand *> &, const DataLayout &) {
    if (uses.size() != 1 || (*uses.begin())->get() != slot.ptr || cell() != slot.ptr)
      return false;
    Value value = stored() ? stored() : (*this)->getResult(0);
    return value != slot.ptr && value.getType() == slot.elemType;
  }
  DeletionKind removeBlockingUses(const MemorySlot &, const Uses &, OpBuilder &, Value latest, const DataLayout &) {
    if ((*this)->getNumResults())
      (*this)->getResult(0).replaceAllUsesWith(latest);
    return DeletionKind::Delete;
  }
};

} // namespace

void RustOp::addMemoryInterfaces() {
  const OpInterfaces &has = traits.has;
  detail::InterfaceMap &all = getInterfaceMap();
  addTrait<OpTrait::HasRecursiveMemoryEffects>(traits.pure && traits.hasRegions && !has.effects);
  if (has.effects || (traits.pure && !traits.hasRegions))
    all.insertModels<MemoryEffectOpInterface::Model<Memory>>();
  if (traits.pure || has.speculates)
    all.insertModels<ConditionallySpeculatable::Model<Memory>>();
  if (has.view)
    all.insertModels<ViewLikeOpInterface::Model<Memory>>();
  if (has.variable)
    all.insertModels<PromotableAllocationOpInterface::Model<Variable>>();
  if (has.accesses)
    all.insertModels<PromotableMemOpInterface::Model<LoadOrStore>>();
}

// An effect on a value that the op neither uses nor defines is one on any memory.
extern "C" void beaverEffectsAdd(Effects *effects, MlirOperation wrapped, EffectKind kind, MlirValue on,
                                 MlirStringRef resource) {
  MemoryEffects::Effect *const all[] = {MemoryEffects::Read::get(), MemoryEffects::Write::get(),
                                        MemoryEffects::Allocate::get(), MemoryEffects::Free::get()};
  auto add = [&](auto... value) { effects->emplace_back(all[int(kind)], value..., resourceNamed(unwrap(resource))); };
  Operation *op = unwrap(wrapped);
  Value value = unwrap(on);
  for (OpOperand &operand : op->getOpOperands())
    if (operand.get() == value)
      return add(&operand);
  if (value && value.getDefiningOp() == op)
    return add(cast<OpResult>(value));
  auto argument = dyn_cast_if_present<BlockArgument>(value);
  argument && argument.getOwner()->getParentOp() == op ? add(argument) : add();
}
