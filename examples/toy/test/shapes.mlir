// RUN: toy opt %s --plan shaped --split-input-file --verify-diagnostics | FileCheck %s

!any = !toy.tensor<?>

// CHECK-NOT: @flip
func.func private @flip(%x: !any) -> !any {
  %0 = toy.transpose %x : (!any) -> !any
  return %0 : !any
}

// CHECK: toy.transpose %arg0 : (!toy.tensor<[2, 3]>) -> !toy.tensor<[3, 2]>
func.func @main(%x: !toy.tensor<[2, 3]>) {
  %0 = toy.cast %x : (!toy.tensor<[2, 3]>) -> !any
  %1 = call @flip(%0) : (!any) -> !any
  toy.print %1 : !any
  return
}

// -----

func.func @main(%x: !toy.tensor<[2]>, %y: !toy.tensor<[3]>) {
  // expected-error @below {{the shapes [2] and [3] differ}}
  %0 = toy.binary add %x, %y : (!toy.tensor<[2]>, !toy.tensor<[3]>) -> !toy.tensor<?>
  toy.print %0 : !toy.tensor<?>
  return
}
