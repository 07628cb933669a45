// MLIR pads by inserting the source as a slice, which is not valid for an empty source. Then all is padding.

// CHECK-LABEL: func.func @empty
// CHECK-NOT: tensor.pad
// CHECK: %[[PADDING:.*]] = tensor.generate
// CHECK: tensor.yield %arg1
// CHECK: return %[[PADDING]]
func.func @empty(%source: tensor<0xf32>, %x: f32) -> tensor<3xf32> {
  %padded = tensor.pad %source low[3] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<0xf32> to tensor<3xf32>
  return %padded : tensor<3xf32>
}

// CHECK-LABEL: func.func @not_empty
// CHECK-NEXT: tensor.pad
func.func @not_empty(%source: tensor<1xf32>, %x: f32) -> tensor<4xf32> {
  %padded = tensor.pad %source low[3] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<1xf32> to tensor<4xf32>
  return %padded : tensor<4xf32>
}
