// Writes each op on tensors that MLIR cannot bufferize as the formula of its elements.

// CHECK-LABEL: func @gather
// CHECK: tensor.generate
// CHECK: %[[AT:.*]] = tensor.extract %arg1
// CHECK: tensor.extract %arg0[%[[AT]]]
func.func @gather(%x: tensor<8xf32>, %at: tensor<2x1xindex>) -> tensor<2x1xf32> {
  %picked = tensor.gather %x[%at] gather_dims([0]) : (tensor<8xf32>, tensor<2x1xindex>) -> tensor<2x1xf32>
  return %picked : tensor<2x1xf32>
}

// CHECK-LABEL: func @unranked
// CHECK: %[[ROW:.*]] = tensor.reshape %arg0
// CHECK: %[[NEGATED:.*]] = arith.negf %[[ROW]] : tensor<?xf32>
// CHECK: tensor.reshape %[[NEGATED]]{{.*}} -> tensor<*xf32>
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %negated = arith.negf %x : tensor<*xf32>
  return %negated : tensor<*xf32>
}
