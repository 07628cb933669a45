// Frees each tensor's buffer after its last use, and makes sure that a caller owns each result that was a tensor.

// CHECK-LABEL: func.func @last_use
// CHECK: %[[TENSOR:.*]] = memref.alloc()
// CHECK-NEXT: memref.alloc()
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.dealloc %[[TENSOR]]
// CHECK-NEXT: return
func.func @last_use() {
  %tensor = memref.alloc() : memref<4xf32>
  %own = memref.alloc() : memref<4xf32> loc("beaver.own_buffer")
  memref.copy %tensor, %own : memref<4xf32> to memref<4xf32>
  return
}

// CHECK-LABEL: func.func @returns_argument(%arg0: memref<4xf32>) -> memref<4xf32> {
// CHECK: %[[COPY:.*]] = memref.alloc()
// CHECK-NEXT: memref.copy %arg0, %[[COPY]]
// CHECK-NEXT: return %[[COPY]]
func.func @returns_argument(%borrowed: memref<4xf32>) -> (memref<4xf32> {beaver.handed_over}) {
  return %borrowed : memref<4xf32>
}

// Only the running program knows whether this buffer is the function's to free.
// CHECK-LABEL: func.func @either
// CHECK: memref.copy
// CHECK: %[[IS_OWNED:.*]] = arith.cmpi ne
// CHECK-NEXT: scf.if %[[IS_OWNED]]
// CHECK-NEXT: memref.dealloc
func.func @either(%is_new: i1, %borrowed: memref<4xf32>, %out: memref<4xf32>) {
  %chosen = scf.if %is_new -> memref<4xf32> {
    %new = memref.alloc() : memref<4xf32>
    scf.yield %new : memref<4xf32>
  } else {
    scf.yield %borrowed : memref<4xf32>
  }
  memref.copy %chosen, %out : memref<4xf32> to memref<4xf32>
  return
}

// Both ways give the same buffer, so nothing is left to decide at run time.
// CHECK-LABEL: func.func @same_both_ways
// CHECK: %[[NEW:.*]] = memref.alloc()
// CHECK-NOT: scf.if
// CHECK: memref.copy %[[NEW]]
// CHECK-NEXT: memref.dealloc %[[NEW]]
func.func @same_both_ways(%is_set: i1, %x: f32, %i: index, %out: memref<4xf32>) {
  %new = memref.alloc() : memref<4xf32>
  cf.cond_br %is_set, ^set, ^join(%new : memref<4xf32>)
^set:
  memref.store %x, %new[%i] : memref<4xf32>
  cf.br ^join(%new : memref<4xf32>)
^join(%joined: memref<4xf32>):
  memref.copy %joined, %out : memref<4xf32> to memref<4xf32>
  return
}
