// The host is told whether the sizes that an op needs agree, and whether each slice lies within its whole.

// CHECK-LABEL: func.func @elementwise
// CHECK: %[[LEFT:.*]] = tensor.dim %arg0
// CHECK: %[[RIGHT:.*]] = tensor.dim %arg1
// CHECK: %[[AGREE:.*]] = arith.cmpi eq, %[[LEFT]], %[[RIGHT]]
// CHECK: call @beaver_require(%[[AGREE]]
// CHECK-NEXT: arith.addf
func.func @elementwise(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %x, %y : tensor<?xf32>
  return %sum : tensor<?xf32>
}

// CHECK-LABEL: func.func @slice
// CHECK: arith.cmpi ult, %arg1
// CHECK: call @beaver_require
// CHECK-NEXT: tensor.extract_slice
func.func @slice(%x: tensor<8xf32>, %start: index) -> tensor<2xf32> {
  %part = tensor.extract_slice %x[%start] [2] [1] : tensor<8xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}

// The verifier has checked static sizes.
// CHECK-LABEL: func.func @static
// CHECK-NEXT: arith.addf
func.func @static(%x: tensor<4xf32>) -> tensor<4xf32> {
  %sum = arith.addf %x, %x : tensor<4xf32>
  return %sum : tensor<4xf32>
}
