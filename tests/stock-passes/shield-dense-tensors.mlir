// Keeps the sparsifier from writing a dense tensor in place, or from making its producer sparse.

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>

// CHECK-LABEL: func @read
// CHECK: bufferization.to_tensor %arg0 restrict :
func.func @read(%buffer: memref<4xf32>) -> tensor<4xf32> {
  %tensor = bufferization.to_tensor %buffer restrict writable : memref<4xf32> to tensor<4xf32>
  return %tensor : tensor<4xf32>
}

// CHECK-LABEL: func @compress
// CHECK: %[[DENSE:.*]] = linalg.exp
// CHECK: %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[DENSE]])
// CHECK: sparse_tensor.convert %[[COPY]]
func.func @compress(%x: tensor<4xf32>) -> tensor<4xf32, #sparse> {
  %dense = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %sparse = sparse_tensor.convert %dense : tensor<4xf32> to tensor<4xf32, #sparse>
  return %sparse : tensor<4xf32, #sparse>
}
