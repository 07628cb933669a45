// Rewrites the ops that MLIR would fold or lower to something with another meaning.

// CHECK-LABEL: func @divide
// CHECK: arith.ceildivsi %arg0, %arg1 : index
func.func @divide(%x: index, %y: index) -> index {
  %quotient = index.ceildivs %x, %y
  return %quotient : index
}

// CHECK-LABEL: func @select_tensor
// CHECK: scf.if %arg0 -> (tensor<?xf32>)
// CHECK-NEXT: scf.yield %arg1
func.func @select_tensor(%first: i1, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %chosen = arith.select %first, %x, %y : tensor<?xf32>
  return %chosen : tensor<?xf32>
}

// CHECK-LABEL: func @row
// CHECK: %[[FIRST:.*]] = vector.extract %arg0[0]
// CHECK: %[[SECOND:.*]] = vector.extract %arg0[1]
// CHECK: arith.select %{{.*}}, %[[SECOND]], %[[FIRST]]
func.func @row(%rows: vector<2x4xf32>, %at: index) -> vector<4xf32> {
  %row = vector.extract %rows[%at] : vector<4xf32> from vector<2x4xf32>
  return %row : vector<4xf32>
}

// CHECK-LABEL: func @snapshot
// CHECK: memref.copy %arg0, %[[COPY:.*]] :
// CHECK: bufferization.to_tensor %[[COPY]] restrict writable
func.func @snapshot(%buffer: memref<4xf32>) -> tensor<4xf32> {
  %tensor = bufferization.to_tensor %buffer : memref<4xf32> to tensor<4xf32>
  return %tensor : tensor<4xf32>
}
