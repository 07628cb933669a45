// The reference tells its host whether each access lies within its memref.

// CHECK-LABEL: func.func @element
// CHECK: %[[SIZE:.*]] = memref.dim %arg0
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult, %arg1, %[[SIZE]]
// CHECK: call @beaver_require(%[[INSIDE]]
// CHECK-NEXT: memref.load
func.func @element(%buffer: memref<?xf32>, %i: index) -> f32 {
  %x = memref.load %buffer[%i] : memref<?xf32>
  return %x : f32
}

// A lane that the mask leaves out may lie anywhere.
// CHECK-LABEL: func.func @masked
// CHECK: %[[ACCESSED:.*]] = vector.extract %arg2[1]
// CHECK: %[[SKIPPED:.*]] = arith.xori %[[ACCESSED]]
// CHECK: arith.ori %[[SKIPPED]]
// CHECK: call @beaver_require
// CHECK-NEXT: vector.maskedstore
func.func @masked(%buffer: memref<8xf32>, %i: index, %mask: vector<2xi1>, %x: vector<2xf32>) {
  vector.maskedstore %buffer[%i], %mask, %x : memref<8xf32>, vector<2xi1>, vector<2xf32>
  return
}
