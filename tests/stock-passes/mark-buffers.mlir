// Before bufferization, notes that tensor arguments are only borrowed and that the caller owns tensor results.

// CHECK: module attributes {beaver.buffers_marked}
// CHECK-LABEL: func.func @apply
// CHECK-SAME: tensor<4xf32> {bufferization.writable = false}
// CHECK-SAME: tensor<8xf32> {bufferization.writable = true}
// CHECK-SAME: -> (i32, tensor<4xf32> {beaver.handed_over})
// CHECK-NEXT: call_indirect {{.*}} {beaver.handed_over = array<i64: 1>}
// CHECK-NEXT: return
func.func @apply(%t: tensor<4xf32>, %given: tensor<8xf32> {bufferization.writable = true},
                 %f: (tensor<4xf32>) -> (i32, tensor<4xf32>)) -> (i32, tensor<4xf32>) {
  %n, %r = func.call_indirect %f(%t) : (tensor<4xf32>) -> (i32, tensor<4xf32>)
  bufferization.dealloc_tensor %given : tensor<8xf32>
  return %n, %r : i32, tensor<4xf32>
}
