// The ops that importers leave in `tm_tensor` become loops on tensors.

// CHECK-LABEL: func.func @totals
// CHECK-NOT: tm_tensor
// CHECK: scf.for
// CHECK: %[[NEXT:.*]] = arith.addf
// CHECK: tensor.insert %[[NEXT]]
// CHECK-NOT: tm_tensor
func.func @totals(%x: tensor<9xf32>, %start: tensor<f32>) -> tensor<9xf32> {
  %all, %last = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<9xf32>) outs(%x, %start : tensor<9xf32>, tensor<f32>) {
  ^bb0(%total: f32, %element: f32):
    %next = arith.addf %total, %element : f32
    tm_tensor.yield %next : f32
  } -> tensor<9xf32>, tensor<f32>
  return %all : tensor<9xf32>
}
