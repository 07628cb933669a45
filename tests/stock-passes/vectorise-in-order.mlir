// Writes each `linalg` op as loops over vectors of its results, which meet the terms of a sum in their own order.

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

// CHECK-LABEL: func.func @sums
// CHECK: scf.for {{.*}} -> (vector<12xf32>)
// CHECK: arith.addf %{{[^ ]*}}, %{{[^ ]*}} : vector<12xf32>
// CHECK: vector.store
func.func @sums(%rows: memref<9x12xf32>) -> memref<12xf32> {
  %sums = memref.alloc() : memref<12xf32>
  linalg.generic {indexing_maps = [#all, #column], iterator_types = ["reduction", "parallel"]}
      ins(%rows : memref<9x12xf32>) outs(%sums : memref<12xf32>) {
  ^body(%element: f32, %so_far: f32):
    %next = arith.addf %so_far, %element : f32
    linalg.yield %next : f32
  }
  return %sums : memref<12xf32>
}

// These may overlap.
// CHECK-LABEL: func.func @unknown
// CHECK-NEXT: linalg.generic
func.func @unknown(%from: memref<9x12xf32>, %to: memref<9x12xf32>) {
  linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%from : memref<9x12xf32>) outs(%to : memref<9x12xf32>) {
  ^body(%element: f32, %old: f32):
    linalg.yield %element : f32
  }
  return
}
