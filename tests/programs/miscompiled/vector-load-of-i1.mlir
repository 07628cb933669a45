// A vector.load reads eight i1 elements of a memref, five of which are true.
// Returns 5.
func.func @count(%m: memref<8xi1>) -> i32 {
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0] : memref<8xi1>, vector<8xi1>
  %wide = arith.extui %v : vector<8xi1> to vector<8xi32>
  %r = vector.reduction <add>, %wide : vector<8xi32> into i32
  return %r : i32
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %m = memref.alloca() : memref<8xi1>
  scf.for %i = %c0 to %c8 step %c1 {
    %v = arith.cmpi ult, %i, %c5 : index
    memref.store %v, %m[%i] : memref<8xi1>
  }
  %r = call @count(%m) : (memref<8xi1>) -> i32
  return %r : i32
}
