// Dialects, types and attributes whose definitions and behaviour are in Rust.
#include "dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

using namespace mlir;

namespace {

template <typename Base> struct ItemStorage : Base {
  using KeyTy = std::pair<const Item *, Attribute>;
  explicit ItemStorage(KeyTy key) : item(key.first), parameters(key.second) {}
  bool operator==(const KeyTy &key) const { return key == KeyTy(item, parameters); }
  static ItemStorage *construct(StorageUniquer::StorageAllocator &allocator, KeyTy key) {
    return new (allocator.allocate<ItemStorage>()) ItemStorage(key);
  }
  const Item *item;
  Attribute parameters;
};

struct RustType : Type::TypeBase<RustType, Type, ItemStorage<TypeStorage>, DataLayoutTypeInterface::Trait> {
  using Base::Base;

  Layout layout(const DataLayout &others) const {
    return static_cast<RustDialect &>(getDialect()).interfaces.layout(getImpl()->item->declared, wrap(Type(*this)), &others);
  }
  llvm::TypeSize getTypeSizeInBits(const DataLayout &others, DataLayoutEntryListRef) const {
    return llvm::TypeSize::getFixed(layout(others).bits);
  }
  uint64_t getABIAlignment(const DataLayout &others, DataLayoutEntryListRef) const { return layout(others).alignment; }
  uint64_t getPreferredAlignment(const DataLayout &others, DataLayoutEntryListRef) const {
    return layout(others).alignment;
  }
};

struct RustAttr : Attribute::AttrBase<RustAttr, Attribute, ItemStorage<AttributeStorage>> {
  using Base::Base;
  Type getType() const {
    return cast<TypeAttr>(cast<ArrayAttr>(getImpl()->parameters)[getImpl()->item->selfType]).getValue();
  }
};

auto &storage(Type type) { return *static_cast<RustType::ImplType *>(type.getImpl()); }
auto &storage(Attribute attr) { return *static_cast<RustAttr::ImplType *>(attr.getImpl()); }

Type makeType(const Item *item, Attribute parameters) {
  return detail::TypeUniquer::getWithTypeID<RustType>(parameters.getContext(), item->id, item,
                                                      parameters);
}

Attribute makeAttribute(const Item *item, Attribute parameters) {
  return detail::AttributeUniquer::getWithTypeID<RustAttr>(parameters.getContext(), item->id, item,
                                                           parameters);
}

// An `Abstract` type or attribute only borrows these, so they are functions and not closures.
template <typename T>
void walkItem(T item, function_ref<void(Attribute)> visit, function_ref<void(Type)>) {
  visit(storage(item).parameters);
}

Type replaceInType(Type type, ArrayRef<Attribute> replaced, ArrayRef<Type>) {
  return makeType(storage(type).item, replaced.front());
}

Attribute replaceInAttribute(Attribute attr, ArrayRef<Attribute> replaced, ArrayRef<Type>) {
  return makeAttribute(storage(attr).item, replaced.front());
}

struct IsRust : DialectInterface::Base<IsRust> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(IsRust)
  IsRust(Dialect *dialect) : Base(dialect) {}
};

struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult find(Declared declared, Attribute item, raw_ostream &stream) const {
    Attribute name = unwrap(static_cast<RustDialect *>(getDialect())->functions.alias(declared, wrap(item)));
    if (!name)
      return AliasResult::NoAlias;
    stream << cast<StringAttr>(name).getValue();
    return AliasResult::FinalAlias;
  }
  // MLIR asks every dialect about every type and attribute.
  AliasResult getAlias(Type type, raw_ostream &stream) const override {
    return &type.getDialect() == getDialect() ? find(storage(type).item->declared, TypeAttr::get(type), stream)
                                              : AliasResult::NoAlias;
  }
  AliasResult getAlias(Attribute attr, raw_ostream &stream) const override {
    return &attr.getDialect() == getDialect() ? find(storage(attr).item->declared, attr, stream)
                                              : AliasResult::NoAlias;
  }
};

} // namespace

RustDialect *RustDialect::find(MlirContext context, MlirStringRef name) {
  Dialect *dialect = unwrap(context)->getLoadedDialect(unwrap(name));
  return dialect && dialect->getRegisteredInterface<IsRust>() ? static_cast<RustDialect *>(dialect)
                                                              : nullptr;
}

TypeID RustDialect::marker() {
  static SelfOwningTypeID id;
  return id;
}

Type RustDialect::parseType(DialectAsmParser &parser) const {
  Attribute parsed = unwrap(functions.parseItem(whole, &parser, parser.getFullSymbolSpec().end(), true, {}));
  return parsed ? cast<TypeAttr>(parsed).getValue() : nullptr;
}

Attribute RustDialect::parseAttribute(DialectAsmParser &parser, Type own) const {
  return unwrap(functions.parseItem(whole, &parser, parser.getFullSymbolSpec().end(), false, wrap(own)));
}

void RustDialect::printType(Type type, DialectAsmPrinter &printer) const {
  functions.printItem(storage(type).item->declared, wrap(TypeAttr::get(type)), &printer);
}

void RustDialect::printAttribute(Attribute attr, DialectAsmPrinter &printer) const {
  functions.printItem(storage(attr).item->declared, wrap(attr), &printer);
}

Operation *RustDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type, Location at) {
  Operation *op = unwrap(functions.constant(whole, wrap(value), wrap(type), wrap(at)));
  return op ? builder.insert(op) : nullptr;
}

extern "C" {

// `name` must be new, and lives in `data`, which the dialect releases when its context goes.
void beaverDialectCreate(MlirContext context, MlirStringRef name, const DialectFunctions *functions,
                         const InterfaceFunctions *interfaces, void *data, void (*release)(void *),
                         bool hasAliases) {
  auto dialect =
      std::make_unique<RustDialect>(unwrap(name), unwrap(context), *functions, *interfaces, data, release);
  dialect->addInterfaces<IsRust>();
  dialect->addInliner();
  if (hasAliases)
    dialect->addInterfaces<Aliases>();
  unwrap(context)->getOrLoadDialect(unwrap(name), dialect->Dialect::getTypeID(),
                                    [&] { return std::move(dialect); });
}

void beaverDialectAddItem(MlirContext context, MlirStringRef owner, MlirStringRef name,
                          size_t position, bool isType, int selfType, bool hasLayout) {
  RustDialect &dialect = *RustDialect::find(context, owner);
  Item &item = dialect.items[position];
  item.declared = {dialect.whole.data, position};
  item.name = unwrap(name).str();
  item.isType = isType;
  item.selfType = selfType;
  auto hasTrait = [](TypeID id) { return id == RustDialect::marker(); };
  detail::InterfaceMap interfaces;
  if (!isType) {
    if (selfType >= 0)
      interfaces.insertModels<TypedAttr::Model<RustAttr>>();
    dialect.addAttribute(item.id,
                         AbstractAttribute::get(dialect, std::move(interfaces), hasTrait,
                                                walkItem<Attribute>, replaceInAttribute, item.id, item.name));
    return detail::AttributeUniquer::registerAttribute<RustAttr>(unwrap(context), item.id);
  }
  interfaces.insertModels<MemRefElementTypeInterface::Model<RustType>>();
  if (hasLayout)
    interfaces.insertModels<DataLayoutTypeInterface::Model<RustType>>();
  dialect.addType(item.id, AbstractType::get(dialect, std::move(interfaces), hasTrait,
                                             walkItem<Type>, replaceInType, item.id, item.name));
  detail::TypeUniquer::registerType<RustType>(unwrap(context), item.id);
}

// No pass may be running.
void beaverContextFreeAbandoned(MlirContext context) {
  for (Dialect *dialect : unwrap(context)->getLoadedDialects())
    if (dialect->getRegisteredInterface<IsRust>())
      static_cast<RustDialect *>(dialect)->abandoned.clear();
}

Declared beaverContextDeclared(MlirContext context, MlirStringRef name) {
  RustDialect *dialect = RustDialect::find(context, name);
  return dialect ? dialect->whole : Declared{};
}

// The type at `position` among those directly inside `type`, which may be inside its attributes.
MlirType beaverTypeInside(MlirType type, size_t position) {
  SmallVector<Type> inside;
  auto add = [&](Type each) { inside.push_back(each); };
  auto search = [&](auto &search, Attribute each) -> void {
    if (isa<ArrayAttr, TypeAttr>(each))
      each.walkImmediateSubElements([&](Attribute inner) { search(search, inner); }, add);
  };
  unwrap(type).walkImmediateSubElements([&](Attribute each) { search(search, each); }, add);
  return wrap(position < inside.size() ? inside[position] : Type());
}

Declared beaverTypeDeclared(MlirType type, MlirAttribute *parameters) {
  if (!unwrap(type).getAbstractType().hasTrait(RustDialect::marker()))
    return {};
  *parameters = wrap(storage(unwrap(type)).parameters);
  return storage(unwrap(type)).item->declared;
}

Declared beaverAttributeDeclared(MlirAttribute attr, MlirAttribute *parameters) {
  if (!unwrap(attr).getAbstractAttribute().hasTrait(RustDialect::marker()))
    return {};
  *parameters = wrap(storage(unwrap(attr)).parameters);
  return storage(unwrap(attr)).item->declared;
}

MlirAttribute beaverItemMake(MlirStringRef owner, size_t position, MlirAttribute wrapped) {
  Attribute parameters = unwrap(wrapped);
  const Item *item = &RustDialect::find(wrap(parameters.getContext()), owner)->items.at(position);
  return wrap(item->isType ? TypeAttr::get(makeType(item, parameters))
                           : makeAttribute(item, parameters));
}
}
