// Rewrites the ops on memrefs and on the stack that MLIR's lowering refuses or gets wrong.

// CHECK-LABEL: func @multiply
// CHECK: memref.generic_atomic_rmw %{{.*}}[] : memref<i32>
// CHECK: arith.mulf %{{.*}}, %arg1 : f32
func.func @multiply(%total: memref<f32>, %factor: f32) -> f32 {
  %old = memref.atomic_rmw mulf %factor, %total[] : (f32, memref<f32>) -> f32
  return %old : f32
}

// CHECK-LABEL: func @scratch
// CHECK: scf.for
// CHECK-NEXT: %[[SAVED:.*]] = llvm.intr.stacksave
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: llvm.intr.stackrestore %[[SAVED]]
func.func @scratch(%start: index, %end: index, %step: index) {
  scf.for %trip = %start to %end step %step {
    %scratch = memref.alloca() : memref<4xf32>
  }
  return
}

// CHECK-LABEL: func @strided
// CHECK: %[[FLAT:.*]] = memref.alloc({{.*}}) : memref<?xf32>
// CHECK: memref.reinterpret_cast %[[FLAT]] to offset: [0], sizes: [4], strides: [2]
func.func @strided() -> memref<4xf32, strided<[2]>> {
  %buffer = memref.alloc() : memref<4xf32, strided<[2]>>
  return %buffer : memref<4xf32, strided<[2]>>
}
