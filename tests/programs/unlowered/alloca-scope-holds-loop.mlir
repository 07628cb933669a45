// A memref.alloca_scope holds a loop that sums into a stack buffer, and a call follows it.
// Returns 103.
func.func @pair(%tens: i32, %ones: i32) -> i32 {
  %ten = arith.constant 10 : i32
  %shifted = arith.muli %tens, %ten : i32
  %r = arith.addi %shifted, %ones : i32
  return %r : i32
}

func.func @sum_below(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %i0 = arith.constant 0 : i32
  %i3 = arith.constant 3 : i32
  %total = memref.alloca_scope -> i32 {
    %cell = memref.alloca(%n) : memref<?xi32>
    memref.store %i0, %cell[%c0] : memref<?xi32>
    scf.for %i = %c0 to %n step %c1 {
      %k = arith.index_cast %i : index to i32
      %old = memref.load %cell[%c0] : memref<?xi32>
      %new = arith.addi %old, %k : i32
      memref.store %new, %cell[%c0] : memref<?xi32>
    }
    %sum = memref.load %cell[%c0] : memref<?xi32>
    memref.alloca_scope.return %sum : i32
  }
  %r = call @pair(%total, %i3) : (i32, i32) -> i32
  return %r : i32
}

func.func @main() -> i32 {
  %c5 = arith.constant 5 : index
  %r = call @sum_below(%c5) : (index) -> i32
  return %r : i32
}
