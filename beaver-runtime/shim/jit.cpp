// What ORC's C API lacks.
#include "shim.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"

using namespace llvm;
using namespace llvm::orc;

namespace {

using Placed = void (*)(void *data, MlirStringRef section, uint64_t address);

struct Watcher : ObjectLinkingLayer::Plugin {
  Watcher(StringRef object, Placed placed, void *data)
      : object(object), placed(placed), data(data) {}

  void modifyPassConfig(MaterializationResponsibility &, jitlink::LinkGraph &graph,
                        jitlink::PassConfiguration &passes) override {
    if (graph.getName() != object)
      return;
    passes.PostAllocationPasses.push_back([this](jitlink::LinkGraph &graph) {
      for (jitlink::Section &section : graph.sections())
        placed(data, wrap(section.getName()), jitlink::SectionRange(section).getStart().getValue());
      return Error::success();
    });
  }

  Error notifyFailed(MaterializationResponsibility &) override { return Error::success(); }
  Error notifyRemovingResources(JITDylib &, ResourceKey) override { return Error::success(); }
  void notifyTransferringResources(JITDylib &, ResourceKey, ResourceKey) override {}

  std::string object;
  Placed placed;
  void *data;
};

} // namespace

extern "C" {

// Reports where each section of the object of this name is loaded.
void beaverJitWatch(LLJIT *jit, MlirStringRef object, Placed placed, void *data) {
  if (auto *layer = dyn_cast<ObjectLinkingLayer>(&jit->getObjLinkingLayer()))
    layer->addPlugin(std::make_shared<Watcher>(unwrap(object), placed, data));
}

LLVMErrorRef beaverJitLookup(LLJIT *jit, JITDylib *library, MlirStringRef name, uint64_t *address) {
  auto found = jit->lookup(*library, unwrap(name));
  if (!found)
    return wrap(found.takeError());
  *address = found->getValue();
  return nullptr;
}
}
