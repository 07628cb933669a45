// Tells a deallocation that runs later which buffers the program manages itself, and which results were tensors.

// CHECK: module attributes {beaver.buffers_marked}
// CHECK-LABEL: func.func @scratch
// CHECK-SAME: -> (tensor<4xf32> {beaver.handed_over})
// CHECK: memref.alloc() {bufferization.manual_deallocation}
// CHECK: memref.dealloc %{{.*}} {bufferization.manual_deallocation}
func.func @scratch(%t: tensor<4xf32>) -> tensor<4xf32> {
  %own = memref.alloc() : memref<4xf32>
  memref.dealloc %own : memref<4xf32>
  return %t : tensor<4xf32>
}
