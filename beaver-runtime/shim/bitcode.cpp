// Edits of whole LLVM modules, for linking a runtime's bitcode into many units.
#include "shim.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/FunctionImport.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

extern "C" {

// Lets other objects use every definition, and leaves it to the target how each symbol is reached.
void beaverModuleShareDefinitions(Module *module, MlirStringRef prefix) {
  for (GlobalValue &value : module->global_values()) {
    if (value.hasLocalLinkage()) {
      value.setName(unwrap(prefix) + value.getName());
      value.setLinkage(GlobalValue::ExternalLinkage);
      value.setVisibility(GlobalValue::HiddenVisibility);
    } else if (value.hasLinkOnceLinkage()) {
      value.setLinkage(GlobalValue::getWeakLinkage(value.hasLinkOnceODRLinkage()));
    }
    value.setDSOLocal(value.isImplicitDSOLocal());
  }
  if (module->getPIELevel() != PIELevel::Default)
    module->setModuleFlag(Module::Max, "PIE Level", uint32_t{0});
}

// Leaves a module that emits nothing, with the bodies of small functions and the values of constants.
void beaverModuleKeepInlinable(Module *module, unsigned largest) {
  StripDebugInfo(*module);
  module->setModuleInlineAsm("");
  while (!module->named_metadata_empty())
    module->eraseNamedMetadata(&*module->named_metadata_begin());
  for (GlobalAlias &alias : make_early_inc_range(module->aliases()))
    if (!convertToDeclaration(alias))
      alias.eraseFromParent();
  for (GlobalIFunc &indirect : make_early_inc_range(module->ifuncs()))
    if (!convertToDeclaration(indirect))
      indirect.eraseFromParent();
  for (GlobalVariable &global : make_early_inc_range(module->globals()))
    if (global.hasAppendingLinkage())
      global.eraseFromParent();
  for (GlobalObject &object : module->global_objects()) {
    if (object.isDeclaration())
      continue;
    bool isKept = !object.isInterposable();
    if (auto *function = dyn_cast<Function>(&object)) {
      function->addFnAttr("beaver.defined");
      isKept &= function->hasFnAttribute(Attribute::AlwaysInline) ||
                (!function->hasFnAttribute(Attribute::NoInline) &&
                 function->getInstructionCount() <= largest);
    } else {
      isKept &= cast<GlobalVariable>(object).isConstant();
    }
    object.setComdat(nullptr);
    if (isKept)
      object.setLinkage(GlobalValue::AvailableExternallyLinkage);
    else
      convertToDeclaration(object);
  }
}

// Gives the functions that `module` only declares the attributes that they have in `other`. For each whose type or
// calling convention differs there, it reports the name and both types.
void beaverModuleAdoptAttributes(Module *module, Module *other, Sink sink) {
  for (Function &own : *module) {
    Function *theirs = other->getFunction(own.getName());
    if (!theirs || !own.isDeclaration() || own.use_empty() || own.isIntrinsic())
      continue;
    if (own.getFunctionType() == theirs->getFunctionType() &&
        own.getCallingConv() == theirs->getCallingConv()) {
      own.setAttributes(theirs->getAttributes());
      continue;
    }
    if (theirs->isDeclaration() && !theirs->hasFnAttribute("beaver.defined"))
      continue;
    sink(own.getName());
    for (Function *function : {&own, theirs}) {
      std::string text;
      raw_string_ostream stream(text);
      if (function->getCallingConv() != CallingConv::C)
        stream << "cc" << function->getCallingConv() << ' ';
      stream << *function->getFunctionType();
      sink(text);
    }
  }
}

// Keeps a definition that only the code generator calls.
void beaverModuleKeepLocally(Module *module, GlobalValue *value) {
  value->setLinkage(GlobalValue::InternalLinkage);
  appendToCompilerUsed(*module, {value});
}
}
