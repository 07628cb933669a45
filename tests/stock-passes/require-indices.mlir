// The reference tells its host whether the indices that `affine` splits or joins lie within their basis.

// CHECK-LABEL: func.func @split
// CHECK: arith.cmpi sgt, %arg1
// CHECK: call @beaver_require
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %arg0
// CHECK: call @beaver_require(%[[INSIDE]]
// CHECK-NEXT: affine.delinearize_index
func.func @split(%i: index, %rows: index) -> index {
  %row, %column = affine.delinearize_index %i into (%rows, 4) : index, index
  return %row : index
}

// CHECK-LABEL: func.func @disjoint
// CHECK: arith.cmpi ult, %arg1
// CHECK: arith.cmpi ult, %arg0
// CHECK: call @beaver_require
// CHECK-NEXT: affine.linearize_index disjoint
func.func @disjoint(%row: index, %column: index) -> index {
  %i = affine.linearize_index disjoint [%row, %column] by (3, 4) : index
  return %i : index
}

// Without `disjoint`, any index is allowed.
// CHECK-LABEL: func.func @overlapping
// CHECK-NOT: arith.cmpi ult
// CHECK: affine.linearize_index
func.func @overlapping(%row: index, %column: index) -> index {
  %i = affine.linearize_index [%row, %column] by (3, 4) : index
  return %i : index
}
