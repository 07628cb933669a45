// LLVM's targets and its archive writer.
#include "shim.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {

std::unique_ptr<MCSubtargetInfo> subtarget(MlirStringRef name, StringRef cpu, StringRef features) {
  Triple triple(unwrap(name));
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  return std::unique_ptr<MCSubtargetInfo>(
      target ? target->createMCSubtargetInfo(triple, cpu, features) : nullptr);
}

} // namespace

extern "C" {

void beaverTargetsInitialize() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
}

// The C API leaves constructors in `.ctors`, which only GNU's linker still runs.
void beaverMachineUseInitArray(TargetMachine *machine) { machine->Options.UseInitArray = true; }

// Reports the triple in normal form, then LLVM's names for its architecture, system and environment.
void beaverTripleParts(MlirStringRef name, Sink sink) {
  Triple triple(Triple::normalize(unwrap(name)));
  sink(triple.str());
  sink(Triple::getArchTypeName(triple.getArch()));
  sink(Triple::getOSTypeName(triple.getOS()));
  sink(Triple::getEnvironmentTypeName(triple.getEnvironment()));
}

// Returns whether LLVM has a code generator for the triple.
bool beaverTargetNames(MlirStringRef triple, Sink cpus, Sink features) {
  auto info = subtarget(triple, "", "");
  if (!info)
    return false;
  for (const auto &cpu : info->getAllProcessorDescriptions())
    cpus(cpu.Key);
  for (const auto &feature : info->getAllProcessorFeatures())
    features(feature.Key);
  return true;
}

void beaverTargetEnabledFeatures(MlirStringRef triple, MlirStringRef cpu, MlirStringRef features,
                                 Sink sink) {
  if (auto info = subtarget(triple, unwrap(cpu), unwrap(features)))
    for (const auto &feature : info->getEnabledProcessorFeatures())
      sink(feature.Key);
}

// Reports an archive of the objects, with a symbol table and no timestamps.
bool beaverArchive(size_t count, const MlirStringRef *names, const MlirStringRef *objects,
                   Sink sink) {
  std::vector<NewArchiveMember> members;
  for (size_t index = 0; index < count; ++index)
    members.emplace_back(MemoryBufferRef(unwrap(objects[index]), unwrap(names[index])));
  auto kind = members.empty() ? object::Archive::K_GNU : members.front().detectKindFromObject();
  auto archive = writeArchiveToBuffer(members, SymtabWritingMode::NormalSymtab, kind,
                                      /*Deterministic=*/true, /*Thin=*/false);
  if (!archive) {
    sink(toString(archive.takeError()));
    return false;
  }
  sink((*archive)->getBuffer());
  return true;
}
}
