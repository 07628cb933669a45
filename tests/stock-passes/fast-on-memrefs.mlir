// Makes each `linalg` op a function on vectors, in which `exp` and its like are plain arithmetic.

// CHECK: func.func private @[[KERNEL:map_exp_4096_[0-9a-f]+]](
// CHECK: vector.load
// CHECK-NOT: math.exp
// CHECK: llvm.intr.fmuladd
// CHECK: vector.store
// CHECK: func.func @powers
// CHECK-NOT: linalg
// CHECK: stock_kernel.launch{{.*}}@[[KERNEL]]
func.func @powers(%x: memref<4096xf32>) -> memref<4096xf32> {
  %y = memref.alloc() : memref<4096xf32>
  linalg.exp ins(%x : memref<4096xf32>) outs(%y : memref<4096xf32>)
  return %y : memref<4096xf32>
}
