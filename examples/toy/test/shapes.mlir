// RUN: toy opt %s --shaped --split-input-file --verify-diagnostics | FileCheck %s

!any = !toy.tensor<?>

// CHECK-NOT: @flip
toy.func private @flip(%x: !any) -> !any {
  %0 = toy.transpose %x : (!any) -> !any
  toy.return %0 : !any
}

// CHECK: toy.transpose %arg0 : (!toy.tensor<[2, 3]>) -> !toy.tensor<[3, 2]>
toy.func @main(%x: !toy.tensor<[2, 3]>) {
  %0 = toy.call @flip(%x) : (!toy.tensor<[2, 3]>) -> !any
  toy.print %0 : !any
  toy.return
}

// -----

toy.func @main(%x: !toy.tensor<[2]>, %y: !toy.tensor<[3]>) {
  // expected-error @below {{the shapes [2] and [3] differ}}
  %0 = toy.binary add %x, %y : (!toy.tensor<[2]>, !toy.tensor<[3]>) -> !toy.tensor<?>
  toy.print %0 : !toy.tensor<?>
  toy.return
}
