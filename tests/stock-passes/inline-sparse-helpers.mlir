// Inlines the functions that the sparsifier makes to insert an element, whose results would each be copied.

// CHECK-NOT: _insert_
// CHECK-LABEL: func @append
// CHECK-NEXT: memref.store %arg2, %arg0[%arg1]
// CHECK-NEXT: return %arg0
func.func private @_insert_dense_4_f32(%values: memref<?xf32>, %at: index, %x: f32) -> memref<?xf32> {
  memref.store %x, %values[%at] : memref<?xf32>
  return %values : memref<?xf32>
}

func.func @append(%values: memref<?xf32>, %at: index, %x: f32) -> memref<?xf32> {
  %grown = call @_insert_dense_4_f32(%values, %at, %x) : (memref<?xf32>, index, f32) -> memref<?xf32>
  return %grown : memref<?xf32>
}
