// RUN: toy opt %s --plan generic --canonicalize | FileCheck %s

!wide = !toy.tensor<[2, 3]>
!tall = !toy.tensor<[3, 2]>
!flat = !toy.tensor<[6]>

// CHECK-LABEL: @transposed_twice
// CHECK-NEXT: toy.return %arg0
toy.func @transposed_twice(%x: !wide) -> !wide {
  %0 = toy.transpose %x : (!wide) -> !tall
  %1 = toy.transpose %0 : (!tall) -> !wide
  toy.return %1 : !wide
}

// CHECK-LABEL: @reshaped_twice
// CHECK-NEXT: toy.reshape %arg0 : (!toy.tensor<[2, 3]>) -> !toy.tensor<[3, 2]>
// CHECK-NEXT: toy.return
toy.func @reshaped_twice(%x: !wide) -> !tall {
  %0 = toy.reshape %x : (!wide) -> !flat
  %1 = toy.reshape %0 : (!flat) -> !tall
  toy.return %1 : !tall
}

// CHECK-LABEL: @reshaped_constant
// CHECK-NEXT: toy.constant [{{.*}}] : !toy.tensor<[2, 3]>
// CHECK-NEXT: toy.return
toy.func @reshaped_constant() -> !wide {
  %0 = toy.constant [1.0, 2.0, 3.0, 4.0, 5.0, 6.0] : !flat
  %1 = toy.reshape %0 : (!flat) -> !wide
  toy.return %1 : !wide
}
