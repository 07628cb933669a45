// Edits of whole LLVM modules that the C API cannot make, most for linking a runtime's bitcode into many units.
#include "shim.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/FunctionImport.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace {

// The type with an `i1` in place of each `<1 x i1>`.
Type *withoutLoneMasks(Type *type) {
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return vector->getNumElements() == 1 && type->isIntOrIntVectorTy(1) ? type->getScalarType() : type;
  if (auto *array = dyn_cast<ArrayType>(type))
    return ArrayType::get(withoutLoneMasks(array->getElementType()), array->getNumElements());
  auto *record = dyn_cast<StructType>(type);
  if (!record)
    return type;
  auto fields = to_vector(map_range(record->elements(), withoutLoneMasks));
  return record->elements() == ArrayRef(fields)
             ? type
             : StructType::get(type->getContext(), fields, record->isPacked());
}

Value *unwrapLoneMasks(IRBuilder<> &builder, Value *value) {
  Type *type = withoutLoneMasks(value->getType());
  if (type == value->getType())
    return value;
  if (type->isIntegerTy())
    return builder.CreateExtractElement(value, uint64_t{0});
  Value *whole = PoisonValue::get(type);
  unsigned count = type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
  for (unsigned index = 0; index < count; ++index)
    whole = builder.CreateInsertValue(
        whole, unwrapLoneMasks(builder, builder.CreateExtractValue(value, index)), index);
  return whole;
}

} // namespace

extern "C" {

// Has each call pass an `i1` for a `<1 x i1>`. A call whose type is not its callee's no longer
// sees that function's attributes, so it gets them too.
void beaverModulePassLoneMasksAsBits(Module *module) {
  for (Function &function : *module)
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      if (!call || call->isInlineAsm() || call->isMustTailCall() || call->getIntrinsicID())
        continue;
      FunctionType *old = call->getFunctionType();
      auto types = to_vector(map_range(old->params(), withoutLoneMasks));
      if (old->params() == ArrayRef(types))
        continue;
      if (Function *callee = call->getCalledFunction())
        call->setAttributes(AttributeList::get(module->getContext(),
                                               {callee->getAttributes(), call->getAttributes()}));
      IRBuilder<> builder(call);
      for (Use &argument : call->args())
        argument.set(unwrapLoneMasks(builder, argument));
      call->mutateFunctionType(FunctionType::get(old->getReturnType(), types, old->isVarArg()));
    }
}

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
