// Writes a softmax out as reductions and elementwise ops, which can become kernels. One of narrow floats stays, since
// it must add up in a wider type.

// CHECK-LABEL: @wide
// CHECK-NOT: linalg.softmax
// CHECK: math.exp
// CHECK: arith.divf
func.func @wide(%x: tensor<4x8xf32>, %out: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<4x8xf32>) outs(%out : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// CHECK-LABEL: @narrow
// CHECK: linalg.softmax
func.func @narrow(%x: tensor<4x8xf16>, %out: tensor<4x8xf16>) -> tensor<4x8xf16> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<4x8xf16>) outs(%out : tensor<4x8xf16>) -> tensor<4x8xf16>
  return %y : tensor<4x8xf16>
}
