// RUN: toy opt %s --plan generic --lower-toy \
// RUN:   | FileCheck %s

!wide = !toy.tensor<[2, 3]>
!pair = !toy.struct<[!toy.tensor<[]>, !wide]>

// CHECK-LABEL: @second_transposed(%arg0: memref<f64>, %arg1: memref<2x3xf64>)
// CHECK-NEXT: %[[OUT:.*]] = memref.alloc() : memref<3x2xf64>
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 3
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to 2
// CHECK-NEXT: affine.load %arg1[%[[J]], %[[I]]]
// CHECK: memref.dealloc %[[OUT]]
toy.func @second_transposed(%pair: !pair) {
  %0 = toy.field %pair {index = 1} : (!pair) -> !wide
  %1 = toy.transpose %0 : (!wide) -> !toy.tensor<[3, 2]>
  toy.return
}
