// Eight i4 elements are stored one by one and then read as a vector and summed.
// Returns 28.
func.func @sum(%m: memref<8xi4>) -> i32 {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i4
  %v = vector.transfer_read %m[%c0], %pad {in_bounds = [true]} : memref<8xi4>, vector<8xi4>
  %wide = arith.extui %v : vector<8xi4> to vector<8xi32>
  %r = vector.reduction <add>, %wide : vector<8xi32> into i32
  return %r : i32
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %m = memref.alloca() : memref<8xi4>
  scf.for %i = %c0 to %c8 step %c1 {
    %v = arith.index_cast %i : index to i4
    memref.store %v, %m[%i] : memref<8xi4>
  }
  %r = call @sum(%m) : (memref<8xi4>) -> i32
  return %r : i32
}
