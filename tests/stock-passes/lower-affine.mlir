// Lowers `affine` as MLIR does, but divides magnitudes as unsigned numbers, so that the lowest index is right too.

// CHECK-LABEL: func @third
// CHECK-NOT: affine.apply
// CHECK: arith.divui
// The program's own division stays signed.
// CHECK: arith.divsi %{{.*}}, %arg0
func.func @third(%x: index) -> index {
  %third = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%x)
  %ratio = arith.divsi %third, %x : index
  return %ratio : index
}
