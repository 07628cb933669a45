// Folds TOSA's shape ops, and writes out the ops that MLIR's lowering refuses or gets wrong.

// CHECK-LABEL: func @reshape
// CHECK: %[[SHAPE:.*]] = tosa.const_shape {values = dense<6> : tensor<1xindex>}
// CHECK: tosa.reshape %arg0, %[[SHAPE]]
func.func @reshape(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %three = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
  %six = tosa.add_shape %three, %three : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %flat = tosa.reshape %x, %six : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>
  return %flat : tensor<6xf32>
}

// CHECK-LABEL: func @widen_unsigned
// CHECK: tensor.generate
// CHECK: arith.extui %{{.*}} : i8 to i32
func.func @widen_unsigned(%x: tensor<4xui8>) -> tensor<4xi32> {
  %wide = tosa.cast %x : (tensor<4xui8>) -> tensor<4xi32>
  return %wide : tensor<4xi32>
}

// CHECK-LABEL: func @reverse_unsigned
// CHECK: %[[PLAIN:.*]] = tensor.bitcast %arg0 : tensor<4xui8> to tensor<4xi8>
// CHECK: %[[REVERSED:.*]] = tosa.reverse %[[PLAIN]]
// CHECK: tensor.bitcast %[[REVERSED]] : tensor<4xi8> to tensor<4xui8>
func.func @reverse_unsigned(%x: tensor<4xui8>) -> tensor<4xui8> {
  %reversed = tosa.reverse %x {axis = 0 : i32} : (tensor<4xui8>) -> tensor<4xui8>
  return %reversed : tensor<4xui8>
}
