// What cutting a module into pieces needs: the contents of attributes, locations, names and constants.
#include "shim.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

// The bytes of a constant. A dense one has no name, and no alignment of its own.
struct ConstantBytes {
  MlirStringRef bytes;
  MlirStringRef name;
  size_t alignment;
};

namespace {

auto &resources(MLIRContext *context) {
  return DenseResourceElementsHandle::getManagerInterface(context).getBlobManager();
}

void leaveDistincts(AttrTypeReplacer &replacer) {
  // Rebuilding one would make another.
  replacer.addReplacement(
      [](DistinctAttr distinct) { return std::pair(distinct, WalkResult::skip()); });
}

} // namespace

extern "C" {

MlirAttribute beaverOperationProperties(MlirOperation op) {
  return wrap(unwrap(op)->getPropertiesAsAttribute());
}

MlirAttribute beaverOperationDiscardables(MlirOperation op) {
  return wrap(unwrap(op)->getRawDictionaryAttrs());
}

MlirAttribute beaverLocationAttribute(MlirLocation location) {
  return wrap(Attribute(LocationAttr(unwrap(location))));
}

// Prints without eliding anything, whatever flags are set.
void beaverAttributePrintWhole(MlirAttribute attribute, Sink sink) {
  OpPrintingFlags flags;
  flags.elementsAttrElementLimit.reset();
  flags.enableDebugInfo(true).useLocalScope(true);
  AsmState state(unwrap(attribute).getContext(), flags);
  std::string text;
  llvm::raw_string_ostream stream(text);
  unwrap(attribute).print(stream, state);
  sink(text);
}

// Reports what the attribute's text only names: symbols, distinct attributes and resources.
void beaverAttributeMentions(MlirAttribute root, void (*report)(void *, const void *), void *data) {
  AttrTypeWalker walker;
  walker.addWalk([&](Attribute inner) {
    if (!isa<SymbolRefAttr, DistinctAttr, DenseResourceElementsAttr>(inner))
      return WalkResult::advance();
    report(data, inner.getAsOpaquePointer());
    return isa<SymbolRefAttr>(inner) ? WalkResult::skip() : WalkResult::advance();
  });
  walker.walk<WalkOrder::PreOrder>(unwrap(root));
}

bool beaverAttributeIsDistinct(MlirAttribute attribute) {
  return isa<DistinctAttr>(unwrap(attribute));
}

// Replaces each location in a file, in the locations of everything inside `root`.
void beaverOperationMapLocations(MlirOperation root, MlirLocation (*map)(void *, MlirLocation),
                              void *data) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FileLineColRange location) {
    return std::pair(LocationAttr(unwrap(map(data, wrap(Location(location))))), WalkResult::skip());
  });
  leaveDistincts(replacer);
  auto mapped = [&](Location old) { return cast<LocationAttr>(replacer.replace(LocationAttr(old))); };
  unwrap(root)->walk([&](Operation *op) {
    op->setLoc(mapped(op->getLoc()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(mapped(argument.getLoc()));
  });
}

// Changes all the names at once, wherever `root` uses them. `pairs` has each old one before its new one.
void beaverOperationRenameUses(MlirOperation root, size_t count, const MlirStringRef *pairs) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](SymbolRefAttr symbol) {
    StringAttr name = symbol.getRootReference();
    for (size_t index = 0; index < count; index += 2)
      if (symbol.getRootReference() == unwrap(pairs[index]))
        name = StringAttr::get(symbol.getContext(), unwrap(pairs[index + 1]));
    return std::pair(SymbolRefAttr::get(name, symbol.getNestedReferences()), WalkResult::skip());
  });
  leaveDistincts(replacer);
  replacer.recursivelyReplaceElementsIn(unwrap(root));
}

// Returns false for anything but a resource that has its bytes, or dense numbers that are not all equal.
bool beaverAttributeConstant(MlirAttribute attribute, ConstantBytes *result) {
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(attribute))) {
    *result = {{dense.getRawData().data(), dense.getRawData().size()}, {}, 0};
    return !dense.isSplat();
  }
  auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute));
  AsmResourceBlob *blob = resource ? resource.getRawHandle().getBlob() : nullptr;
  if (!blob)
    return false;
  *result = {{blob->getData().data(), blob->getData().size()},
             wrap(resource.getRawHandle().getKey()),
             std::max<size_t>(blob->getDataAlignment(), 1)};
  return true;
}

// Copies the bytes, unless the context has a resource of the same name and contents.
MlirAttribute beaverConstantAttribute(MlirType kind, ConstantBytes constant) {
  auto shaped = dyn_cast<ShapedType>(unwrap(kind));
  ArrayRef<char> bytes(constant.bytes.data, constant.bytes.length);
  if (!shaped || (constant.alignment & (constant.alignment - 1)))
    return {nullptr};
  if (constant.alignment == 0) {
    bool isSplat;
    bool fits = isa<IntegerType, IndexType, FloatType, ComplexType>(shaped.getElementType()) &&
                DenseElementsAttr::isValidRawBuffer(shaped, bytes, isSplat);
    return wrap(fits ? Attribute(DenseElementsAttr::getFromRawBuffer(shaped, bytes)) : Attribute());
  }
  MLIRContext *context = shaped.getContext();
  auto *entry = resources(context).lookup(unwrap(constant.name));
  if (!entry || !entry->getBlob() || entry->getBlob()->getData() != bytes)
    entry = &resources(context).insert(
        unwrap(constant.name), HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, constant.alignment));
  DenseResourceElementsHandle handle(entry, context->getLoadedDialect<BuiltinDialect>());
  return wrap(DenseResourceElementsAttr::get(shaped, handle));
}

void beaverResourceNames(MlirContext context, Sink sink) {
  for (auto &entry : resources(unwrap(context)).blobMap)
    sink(entry.getKey());
}

// Frees its bytes and its name. The entry itself stays allocated, since attributes point at it.
void beaverResourceForget(MlirContext context, MlirStringRef name) {
  auto &all = resources(unwrap(context)).blobMap;
  if (auto found = all.find(unwrap(name)); found != all.end()) {
    found->getValue().setBlob({});
    all.remove(&*found);
  }
}

// Gives a resource so many zeros in place of its bytes, and returns them.
char *beaverResourceReset(MlirAttribute attribute, size_t length) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute));
  AsmResourceBlob *blob = resource ? resource.getRawHandle().getBlob() : nullptr;
  if (!blob)
    return nullptr;
  *blob = HeapAsmResourceBlob::allocate(length, blob->getDataAlignment());
  return static_cast<char *>(memset(blob->getMutableData().data(), 0, length));
}

// A value of the same shaped type that holds only `text`.
MlirAttribute beaverStandInAttribute(MlirType kind, MlirStringRef text) {
  return wrap(DenseStringElementsAttr::get(cast<ShapedType>(unwrap(kind)), {unwrap(text)}));
}

MlirStringRef beaverAttributeStandIn(MlirAttribute attribute) {
  auto strings = dyn_cast<DenseStringElementsAttr>(unwrap(attribute));
  return wrap(strings && strings.isSplat() ? strings.getRawStringData().front() : StringRef());
}
}
