// MLIR misplaces the mask of a transfer that is not along the last axes, so each of its lanes is moved by itself.

// CHECK-LABEL: func.func @read_column
// CHECK: %[[FIRST:.*]] = vector.extract %arg2[0]
// CHECK: scf.if %[[FIRST]]
// CHECK-NEXT: memref.load
// CHECK: scf.yield %arg3
// CHECK: vector.extract %arg2[1]
// CHECK: vector.from_elements
// CHECK-NOT: vector.transfer_read
func.func @read_column(%buffer: memref<4x4xf32>, %i: index, %mask: vector<2xi1>, %padding: f32) -> vector<2xf32> {
  %column = vector.transfer_read %buffer[%i, %i], %padding, %mask
      {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>} : memref<4x4xf32>, vector<2xf32>
  return %column : vector<2xf32>
}

// CHECK-LABEL: func.func @write_column
// CHECK-COUNT-2: memref.store
// CHECK-NOT: vector.transfer_write
func.func @write_column(%buffer: memref<4x4xf32>, %i: index, %mask: vector<2xi1>, %column: vector<2xf32>) {
  vector.transfer_write %column, %buffer[%i, %i], %mask
      {permutation_map = affine_map<(i, j) -> (i)>} : vector<2xf32>, memref<4x4xf32>
  return
}

// CHECK-LABEL: func.func @write_row
// CHECK-NEXT: vector.transfer_write
func.func @write_row(%buffer: memref<4x4xf32>, %i: index, %mask: vector<2xi1>, %row: vector<2xf32>) {
  vector.transfer_write %row, %buffer[%i, %i], %mask : vector<2xf32>, memref<4x4xf32>
  return
}
