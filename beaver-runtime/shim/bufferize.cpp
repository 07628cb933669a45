// What `BufferizableOpInterface` says of an op, and MLIR's bufferization without its analysis.
#include "shim.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/Transforms/Bufferize.h"

using namespace mlir;
using namespace mlir::bufferization;

struct BufferAccess {
  bool reads, writes, mustBeInPlace, keepsElements;
  // The result that would share the buffer.
  MlirValue result;
};

namespace {

const AnalysisState &state() {
  static const BufferizationOptions options;
  static const AnalysisState noAnalysis(options);
  return noAnalysis;
}

} // namespace

extern "C" {

BufferAccess beaverBufferAccess(MlirOperation wrapped, size_t position) {
  OpOperand &operand = unwrap(wrapped)->getOpOperand(position);
  auto op = dyn_cast<BufferizableOpInterface>(operand.getOwner());
  if (!op)
    return {true, false, false, false, {}};
  BufferAccess access = {op.bufferizesToMemoryRead(operand, state()), op.bufferizesToMemoryWrite(operand, state()),
                         op.mustBufferizeInPlace(operand, state()), false, {}};
  for (const AliasingValue &alias : op.getAliasingValues(operand, state())) {
    access.result = wrap(alias.value);
    access.keepsElements = alias.relation == BufferRelation::Equivalent && alias.isDefinite;
  }
  return access;
}

bool beaverBufferIsElementwise(MlirOperation wrapped, size_t first, size_t second) {
  auto op = dyn_cast<BufferizableOpInterface>(unwrap(wrapped));
  return op && op.bufferizesToElementwiseAccess(state(), {&op->getOpOperand(first), &op->getOpOperand(second)});
}

bool beaverBufferIsWritable(MlirValue result) {
  auto op = unwrap(result).getDefiningOp<BufferizableOpInterface>();
  return op && op.isWritable(unwrap(result), state());
}

bool beaverBufferizeInPlace(MlirOperation op) {
  BufferizationState symbols;
  return succeeded(bufferizeOp(unwrap(op), state().getOptions(), symbols));
}
}
