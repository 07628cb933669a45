// The Transform interpreter, and ops, handle types and PDL constraints that call Rust.
#include "shim.h"

#include "mlir/CAPI/Rewrite.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/Utils.h"
#include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/Dialect/Transform/PDLExtension/PDLExtensionOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OwningOpRef.h"

using namespace mlir;
using namespace mlir::transform;

enum class Outcome : int { Success, Silenceable, Definite };

// One application of an op written in Rust.
struct Frame {
  Operation *op;
  TransformResults &results;
  TransformState &state;
  std::string message;
};

struct OpFunctions {
  bool (*verify)(void *, MlirOperation);
  bool (*consumes)(void *, size_t operand);
  Outcome (*apply)(void *, MlirOperation, Frame *, MlirRewriterBase, MlirOperation root);
  bool modifiesPayload;
};

using Predicate = bool (*)(void *, const MlirOperation *, size_t);

// A handle or a parameter, for an argument of the entry point.
struct Binding {
  const MlirOperation *ops;
  size_t opCount;
  const MlirAttribute *attributes;
  size_t attributeCount;
};

namespace beaver {

class RustOp : public Op<RustOp, OpTrait::ZeroRegions, OpTrait::VariadicResults,
                         OpTrait::ZeroSuccessors, OpTrait::VariadicOperands,
                         TransformOpInterface::Trait, MatchOpInterface::Trait,
                         MemoryEffectOpInterface::Trait> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RustOp)
  using Op::Op;

  static constexpr StringLiteral getOperationName() { return "transform.rust"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  static ParseResult parse(OpAsmParser &parser, OperationState &state) {
    SmallVector<OpAsmParser::UnresolvedOperand> operands;
    FunctionType type;
    if (parser.parseOperandList(operands) || parser.parseOptionalAttrDict(state.attributes) ||
        parser.parseColonType(type))
      return failure();
    state.addTypes(type.getResults());
    return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(), state.operands);
  }

  void print(OpAsmPrinter &printer) {
    printer << ' ' << getOperands();
    printer.printOptionalAttrDict((*this)->getAttrs());
    printer << " : ";
    printer.printFunctionalType(*this);
  }

  LogicalResult verify();
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
  DiagnosedSilenceableFailure apply(TransformRewriter &, TransformResults &, TransformState &);
};

// One C++ class serves every Rust op: each registration has its own name and type ID.
struct RustOpModel : RegisteredOperationName::Model<RustOp> {
  RustOpModel(Dialect *dialect, StringRef opName, OpFunctions functions, void *data)
      : Model(dialect), functions(functions), data(data) {
    name = StringAttr::get(dialect->getContext(), opName);
    typeID = ownID;
  }

  static RustOpModel &of(Operation *op) {
    return *static_cast<RustOpModel *>(op->getName().getImpl());
  }

  SelfOwningTypeID ownID;
  OpFunctions functions;
  void *data;
};

LogicalResult RustOp::verify() {
  RustOpModel &model = RustOpModel::of(*this);
  return success(model.functions.verify(model.data, wrap(getOperation())));
}

void RustOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  RustOpModel &model = RustOpModel::of(*this);
  for (OpOperand &operand : (*this)->getOpOperands()) {
    bool consumed = model.functions.consumes(model.data, operand.getOperandNumber());
    (consumed ? consumesHandle : onlyReadsHandle)(operand, effects);
  }
  producesHandle((*this)->getOpResults(), effects);
  (model.functions.modifiesPayload ? modifiesPayload : onlyReadsPayload)(effects);
}

DiagnosedSilenceableFailure RustOp::apply(TransformRewriter &rewriter, TransformResults &results,
                                          TransformState &state) {
  RustOpModel &model = RustOpModel::of(*this);
  Frame frame{*this, results, state, ""};
  switch (model.functions.apply(model.data, wrap(getOperation()), &frame,
                                wrap(static_cast<RewriterBase *>(&rewriter)),
                                wrap(state.getTopLevel()))) {
  case Outcome::Success:
    return DiagnosedSilenceableFailure::success();
  case Outcome::Silenceable:
    return emitSilenceableFailure(getLoc(), frame.message);
  default:
    // Rust has reported it already.
    return DiagnosedSilenceableFailure::definiteFailure();
  }
}

struct HandlePredicates : TransformDialectData<HandlePredicates> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HandlePredicates)
  explicit HandlePredicates(MLIRContext *context) : TransformDialectData(context) {}

  llvm::StringMap<std::pair<Predicate, void *>> byName;
};

TransformDialect *transformDialect(MLIRContext *context) {
  return context->getOrLoadDialect<TransformDialect>();
}

struct NameStorage : TypeStorage {
  using KeyTy = StringAttr;
  explicit NameStorage(StringAttr name) : name(name) {}
  bool operator==(const KeyTy &key) const { return key == name; }
  static NameStorage *construct(TypeStorageAllocator &allocator, const KeyTy &key) {
    return new (allocator.allocate<NameStorage>()) NameStorage(key);
  }

  StringAttr name;
};

// `!transform.rust<"name">`.
class RustHandleType : public Type::TypeBase<RustHandleType, Type, NameStorage,
                                             TransformHandleTypeInterface::Trait> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RustHandleType)
  using Base::Base;

  static constexpr StringLiteral name = "transform.rust";
  static constexpr StringLiteral getMnemonic() { return "rust"; }

  static auto &predicates(MLIRContext *context) {
    return transformDialect(context)->getExtraData<HandlePredicates>().byName;
  }

  static Type parse(AsmParser &parser) {
    std::string key;
    if (parser.parseLess() || parser.parseString(&key) || parser.parseGreater())
      return {};
    if (!predicates(parser.getContext()).contains(key)) {
      parser.emitError(parser.getNameLoc()) << "the plan declares no handle type `" << key << "`";
      return {};
    }
    return Base::get(parser.getContext(), StringAttr::get(parser.getContext(), key));
  }

  void print(AsmPrinter &printer) const { printer << '<' << getImpl()->name << '>'; }

  DiagnosedSilenceableFailure checkPayload(Location location, ArrayRef<Operation *> payload) const {
    auto [accepts, data] = predicates(getContext()).lookup(getImpl()->name);
    for (Operation *op : payload) {
      MlirOperation wrapped = wrap(op);
      if (!accepts(data, &wrapped, 1))
        return emitSilenceableFailure(location) << "`" << op->getName() << "` is not a " << *this;
    }
    return DiagnosedSilenceableFailure::success();
  }
};

} // namespace beaver

using namespace beaver;

void addDescribedPatterns(Operation *op, RewritePatternSet &patterns) {
  if (auto descriptor = dyn_cast<PatternDescriptorOpInterface>(op))
    descriptor.populatePatterns(patterns);
}

extern "C" {

void beaverTransformAddOp(MlirContext context, MlirStringRef name, OpFunctions functions,
                          void *data) {
  Dialect *dialect = transformDialect(unwrap(context));
  RegisteredOperationName::insert(
      std::make_unique<RustOpModel>(dialect, unwrap(name), functions, data), {});
}

void beaverTransformAddHandleType(MlirContext context, MlirStringRef name, Predicate accepts,
                                  void *data) {
  TransformDialect *dialect = transformDialect(unwrap(context));
  auto &predicates = dialect->getOrCreateExtraData<HandlePredicates>().byName;
  if (predicates.empty())
    dialect->addTypesChecked<RustHandleType>();
  predicates[unwrap(name)] = {accepts, data};
}

void beaverTransformAddConstraint(MlirContext context, MlirStringRef name, Predicate holds,
                                  void *data) {
  llvm::StringMap<PDLConstraintFunction> hooks;
  hooks[unwrap(name)] = [=](PatternRewriter &, PDLResultList &, ArrayRef<PDLValue> values) {
    SmallVector<MlirOperation> ops;
    for (PDLValue value : values)
      if (auto *op = value.dyn_cast<Operation *>())
        ops.push_back(wrap(op));
    return success(holds(data, ops.data(), ops.size()));
  };
  auto &known = transformDialect(unwrap(context))->getOrCreateExtraData<PDLMatchHooks>();
  known.mergeInPDLMatchHooks(std::move(hooks));
}

bool beaverTypeIsHandle(MlirType type) { return isa<TransformHandleTypeInterface>(unwrap(type)); }
bool beaverTypeIsParameter(MlirType type) { return isa<TransformParamTypeInterface>(unwrap(type)); }

// Reports a handle's ops or a parameter's attributes, as opaque pointers.
void beaverFrameOperand(Frame *frame, size_t index, void (*report)(void *, const void *),
                        void *data) {
  Value operand = frame->op->getOperand(index);
  if (isa<TransformHandleTypeInterface>(operand.getType()))
    for (Operation *op : frame->state.getPayloadOps(operand))
      report(data, op);
  else
    for (Attribute attribute : frame->state.getParams(operand))
      report(data, attribute.getAsOpaquePointer());
}

void beaverFrameSetResult(Frame *frame, size_t index, Binding value) {
  OpResult result = frame->op->getResult(index);
  SmallVector<Operation *> ops;
  SmallVector<Attribute> attributes;
  if (isa<TransformHandleTypeInterface>(result.getType()))
    frame->results.set(result, unwrapList(value.opCount, value.ops, ops));
  else
    frame->results.setParams(result,
                             unwrapList(value.attributeCount, value.attributes, attributes));
}

void beaverFrameSetMessage(Frame *frame, MlirStringRef message) {
  frame->message = unwrap(message).str();
}

// Takes `library`.
bool beaverTransformMerge(MlirOperation target, MlirOperation library) {
  return succeeded(LogicalResult(transform::detail::mergeSymbolsInto(
      unwrap(target), OwningOpRef<Operation *>(unwrap(library)))));
}

// `applyTransforms` would fold the two kinds of failure into one.
Outcome beaverTransformApply(MlirOperation payload, MlirOperation entry, const Binding *bindings,
                             size_t count, bool expensiveChecks) {
  RaggedArray<MappedValue> extra;
  for (const Binding &binding : ArrayRef(bindings, count)) {
    SmallVector<MappedValue> values;
    for (MlirOperation op : ArrayRef(binding.ops, binding.opCount))
      values.push_back(unwrap(op));
    for (MlirAttribute attribute : ArrayRef(binding.attributes, binding.attributeCount))
      values.push_back(unwrap(attribute));
    extra.push_back(values);
  }
  TransformOptions options;
  options.enableExpensiveChecks(expensiveChecks);
  auto transform = cast<TransformOpInterface>(unwrap(entry));
  TransformState state(transform->getParentRegion(), unwrap(payload), extra, options);
  DiagnosedSilenceableFailure result = state.applyTransform(transform);
  Outcome outcome = result.succeeded()              ? Outcome::Success
                    : result.isSilenceableFailure() ? Outcome::Silenceable
                                                    : Outcome::Definite;
  (void)result.checkAndReport();
  return outcome;
}
}
