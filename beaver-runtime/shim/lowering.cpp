// What lowering needs beyond MLIR's own passes.
#include "shim.h"

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/IR/Module.h"

using namespace mlir;

extern "C" {

// The C API would abort on operands that the op cannot take, and ignore its attributes.
bool beaverFillNamedLinalgOp(MlirOperation wrapped, MlirBlock block) {
  Operation *op = unwrap(wrapped);
  auto fill = cast<linalg::LinalgDialect>(op->getDialect())->getRegionBuilder(op->getName().getStringRef());
  bool hasFailed = !fill;
  auto fail = [&] { return hasFailed = true, op->emitOpError(); };
  size_t count = cast<linalg::LinalgOp>(op).getIndexingMaps().size();
  if (count != op->getNumOperands())
    fail() << "takes " << count - 1 << " inputs, and was given " << op->getNumOperands() - 1;
  if (!hasFailed) {
    auto builder = ImplicitLocOpBuilder::atBlockEnd(op->getLoc(), unwrap(block));
    fill(builder, *unwrap(block), op->getAttrDictionary().getValue(), fail);
  }
  // The parser leaves no such note of the maps, and it would be wrong once the strides change.
  op->removeAttr(linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
  return !hasFailed;
}

MlirOperation beaverOperationShell(MlirOperation op) {
  return wrap(unwrap(op)->cloneWithoutRegions());
}

bool beaverOperationTranslates(MlirOperation op) {
  Dialect *dialect = unwrap(op)->getDialect();
  return dialect && dialect->getRegisteredInterface<LLVMTranslationDialectInterface>();
}

// The C API also verifies the result, and writes what it finds to standard error.
llvm::Module *beaverTranslateUnverified(MlirOperation op, llvm::LLVMContext *context) {
  return translateModuleToLLVMIR(unwrap(op), *context, "LLVMDialectModule", true).release();
}

// The name is static, and is empty for any other attribute.
MlirStringRef beaverAttributeLinkage(MlirAttribute attribute) {
  auto linkage = dyn_cast<LLVM::LinkageAttr>(unwrap(attribute));
  return wrap(linkage ? LLVM::linkage::stringifyLinkage(linkage.getLinkage()) : "");
}

// A named op keeps no attribute for them. It returns null for an op that is not structured.
MlirAttribute beaverOperationIndexingMaps(MlirOperation op) {
  auto structured = dyn_cast<linalg::LinalgOp>(unwrap(op));
  return wrap(structured ? Attribute(structured.getIndexingMaps()) : Attribute());
}

// MLIR offers these patterns to schedules alone.
void beaverDecomposeWinograd(MlirOperation root) {
  RewritePatternSet patterns(unwrap(root)->getContext());
  linalg::populateDecomposeWinogradOpsPatterns(patterns);
  (void)applyPatternsGreedily(unwrap(root), std::move(patterns));
}

// Leaves only the vector ops that `convert-to-llvm` knows. MLIR does this solely as part of
// `convert-vector-to-llvm`, which also fixes `index` at 64 bits.
void beaverLowerVectors(MlirOperation root) {
  using namespace vector;
  RewritePatternSet patterns(unwrap(root)->getContext());
  populateVectorContractLoweringPatterns(patterns, VectorContractLowering::OuterProduct);
  populateVectorTransposeLoweringPatterns(patterns, VectorTransposeLowering::EltWise);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorMaskMaterializationPatterns(patterns, /*force32BitVectorIndices=*/false);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorGatherLoweringPatterns(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorToVectorCanonicalizationPatterns(patterns);
  (void)applyPatternsGreedily(unwrap(root), std::move(patterns));
}
}
