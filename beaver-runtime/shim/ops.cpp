// Makes ops, and reaches the parts of them that the C API does not: enums and native properties.
#include "shim.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

struct NamedPart {
  MlirStringRef name;
  MlirAttribute value;
};

template <typename T> struct List {
  const T *data;
  size_t size;

  ArrayRef<T> all() const { return {data, size}; }
};

struct OpParts {
  List<Value> operands;
  List<Type> results;
  List<NamedPart> attributes;
  List<Block *> successors;
  size_t regions;
};

namespace {

// TableGen gives the attribute of every enum this storage, with the enum in place of its number. So one
// template serves them all, and no dialect's header is needed. A test holds each against the parser.
template <typename Number> struct EnumStorage : AttributeStorage {
  using KeyTy = Number;

  explicit EnumStorage(Number value) : value(value) {}
  bool operator==(Number other) const { return value == other; }
  static llvm::hash_code hashKey(Number key) { return llvm::hash_combine(key); }
  static EnumStorage *construct(AttributeStorageAllocator &allocator, Number key) {
    return new (allocator.allocate<EnumStorage>()) EnumStorage(key);
  }

  Number value;
};

template <typename Use> auto withNumberOf(unsigned width, Use use) {
  return width <= 8    ? use(uint8_t())
         : width <= 16 ? use(uint16_t())
         : width <= 32 ? use(uint32_t())
                       : use(uint64_t());
}

// An op's own names are already in the context, which spares a lock and a lookup.
StringAttr attributeName(OperationName op, StringRef name) {
  for (StringAttr known : op.getAttributeNames())
    if (known.getValue() == name)
      return known;
  return StringAttr::get(op.getContext(), name);
}

// MLIR's verifier refuses a block with no terminator before it asks the op about its regions.
bool hasWholeBlocks(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (!block.mightHaveTerminator() && !op->hasTrait<OpTrait::NoTerminator>())
        return false;
  return true;
}

} // namespace

extern "C" {

const void *beaverOperationName(MlirContext context, MlirStringRef text) {
  return OperationName(unwrap(text), unwrap(context)).getAsOpaquePointer();
}

// Returns null, after a diagnostic or none, if the op is to infer its result types and cannot.
MlirOperation beaverOperationCreate(const void *known, MlirLocation at, const OpParts *parts,
                                    bool infers) {
  Location location = unwrap(at);
  auto name = OperationName::getFromOpaquePointer(known);
  MLIRContext *context = location.getContext();
  auto create = [&](TypeRange results, NamedAttrList attributes, OpaqueProperties properties) {
    return Operation::create(location, name, results, parts->operands.all(), std::move(attributes),
                             properties, parts->successors.all(), parts->regions);
  };
  auto dictionary = [&] {
    NamedAttrList all;
    for (const NamedPart &part : parts->attributes.all())
      all.append(attributeName(name, unwrap(part.name)), unwrap(part.value));
    return all;
  };
  bool hasProperties = parts->attributes.size && name.getOpPropertyByteSize();
  // Properties are set one by one, which spares the context a dictionary.
  auto createWhole = [&](TypeRange results) {
    if (!hasProperties)
      return create(results, dictionary(), nullptr);
    Operation *op = create(results, {}, nullptr);
    for (const NamedPart &part : parts->attributes.all())
      op->setAttr(attributeName(name, unwrap(part.name)), unwrap(part.value));
    return op;
  };
  if (!infers)
    return wrap(createWhole(parts->results.all()));

  auto *inference = name.getInterface<InferTypeOpInterface>();
  if (!inference)
    return {nullptr};
  // Inference reads the op's own attributes from where the op will hold them, or from a dictionary.
  SmallVector<uint64_t, 16> storage(llvm::divideCeil(name.getOpPropertyByteSize(), 8));
  OpaqueProperties properties(storage.empty() ? nullptr : storage.data());
  DictionaryAttr given = parts->attributes.size ? dictionary().getDictionary(context) : nullptr;
  bool isInferred = true;
  if (properties) {
    name.initOpProperties(properties, nullptr);
    isInferred = !given || succeeded(name.setOpPropertiesFromAttribute(
                               name, properties, given, [&] { return emitError(location); }));
  }
  SmallVector<Type, 2> results;
  isInferred = isInferred && succeeded(inference->inferReturnTypes(
                                 context, location, parts->operands.all(), given, properties, {}, results));
  if (properties)
    name.destroyOpProperties(properties);
  return wrap(isInferred && !llvm::is_contained(results, Type()) ? createWhole(results) : nullptr);
}

// An op with the name, the attributes, the result types and the number of regions of `model`.
MlirOperation beaverOperationCreateLike(MlirOperation wrapped, MlirLocation at, size_t count,
                                        const Value *operands) {
  Operation *model = unwrap(wrapped);
  return wrap(Operation::create(unwrap(at), model->getName(), model->getResultTypes(), ArrayRef(operands, count),
                                model->getRawDictionaryAttrs(), model->getPropertiesStorage(), {},
                                model->getNumRegions()));
}

// Runs the op's own verifiers, and not those of the ops inside it.
bool beaverOperationVerifyAlone(MlirOperation wrapped) {
  Operation *op = unwrap(wrapped);
  return succeeded(op->getName().verifyInvariants(op)) && hasWholeBlocks(op) &&
         succeeded(op->getName().verifyRegionInvariants(op));
}

bool beaverOperationAccesses(MlirOperation op, MlirValue value, bool write) {
  return write ? hasEffect<MemoryEffects::Write>(unwrap(op), unwrap(value))
               : hasEffect<MemoryEffects::Read>(unwrap(op), unwrap(value));
}

bool beaverBlockMayBeTerminated(MlirBlock block) { return unwrap(block)->mightHaveTerminator(); }

MlirAttribute beaverOperationProperty(MlirOperation op, MlirStringRef name) {
  auto all = dyn_cast_if_present<DictionaryAttr>(unwrap(op)->getPropertiesAsAttribute());
  return wrap(all ? all.get(unwrap(name)) : Attribute());
}

bool beaverOperationSetProperty(MlirOperation wrapped, MlirStringRef name, MlirAttribute value) {
  Operation *op = unwrap(wrapped);
  NamedAttrList all(dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute()));
  all.set(unwrap(name), unwrap(value));
  return succeeded(op->setPropertiesFromAttribute(all.getDictionary(op->getContext()),
                                                  [] { return InFlightDiagnostic(); }));
}

MlirStringRef beaverTypeKind(MlirType type) { return wrap(unwrap(type).getAbstractType().getName()); }

MlirStringRef beaverAttributeKind(MlirAttribute attribute) {
  return wrap(unwrap(attribute).getAbstractAttribute().getName());
}

// Returns null unless the dialect of the attribute is loaded.
MlirAttribute beaverEnumAttribute(MlirContext wrapped, MlirStringRef kind, unsigned width,
                                  uint64_t value) {
  MLIRContext *context = unwrap(wrapped);
  auto found = AbstractAttribute::lookup(unwrap(kind), context);
  if (!found)
    return {nullptr};
  return withNumberOf(width, [&](auto number) {
    using Storage = EnumStorage<decltype(number)>;
    auto describe = [&](Storage *storage) { storage->initializeAbstractAttribute(*found); };
    return wrap(Attribute(context->getAttributeUniquer().get<Storage>(
        describe, found->get().getTypeID(), decltype(number)(value))));
  });
}

uint64_t beaverEnumValue(MlirAttribute attribute, unsigned width) {
  return withNumberOf(width, [&](auto number) -> uint64_t {
    return static_cast<EnumStorage<decltype(number)> *>(unwrap(attribute).getImpl())->value;
  });
}
}
