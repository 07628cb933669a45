// Passes a memref wherever a tensor crosses a call or a branch, where bufferization follows no alias.

// CHECK: func.func private @takes(memref<4xf32> {bufferization.access = "write"})
func.func private @takes(tensor<4xf32> {bufferization.access = "write"})

// A borrowed tensor is copied for a callee that may write it.
// CHECK-LABEL: func.func @lends(%arg0: memref<4xf32>)
// CHECK-NEXT: %[[TENSOR:.*]] = bufferization.to_tensor %arg0 restrict :
// CHECK-NEXT: %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[TENSOR]])
// CHECK-NEXT: %[[BUFFER:.*]] = bufferization.to_buffer %[[COPY]] :
// CHECK-NEXT: call @takes(%[[BUFFER]])
func.func @lends(%t: tensor<4xf32>) {
  func.call @takes(%t) : (tensor<4xf32>) -> ()
  return
}

// A tensor that nothing else uses gives its buffer away.
// CHECK-LABEL: func.func @moves
// CHECK-NOT: copy(
// CHECK: cf.br ^bb1(%{{.*}} : memref<4xf32>)
// CHECK: bufferization.to_tensor %{{.*}} restrict writable
// CHECK: bufferization.to_buffer %{{.*}} read_only
func.func @moves(%x: f32) -> tensor<4xf32> {
  %new = tensor.splat %x : tensor<4xf32>
  cf.br ^next(%new : tensor<4xf32>)
^next(%t: tensor<4xf32>):
  return %t : tensor<4xf32>
}
