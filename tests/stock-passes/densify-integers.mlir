// For the reference lowering: gives every op on sparse integers dense copies, and leaves floats sparse.

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
#elementwise = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// CHECK-LABEL: func @integers
// CHECK: %[[DENSE:.*]] = sparse_tensor.convert %{{.*}} to tensor<4xi32>
// CHECK: linalg.generic {{.*}} ins(%[[DENSE]] :
func.func @integers(%x: tensor<4xi32, #sparse>, %out: tensor<4xi32>) -> tensor<4xi32> {
  %result = linalg.generic #elementwise ins(%x : tensor<4xi32, #sparse>) outs(%out : tensor<4xi32>) {
  ^bb0(%element: i32, %old: i32):
    %new = math.absi %element : i32
    linalg.yield %new : i32
  } -> tensor<4xi32>
  return %result : tensor<4xi32>
}

// CHECK-LABEL: func @floats
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0 :
func.func @floats(%x: tensor<4xf32, #sparse>, %out: tensor<4xf32>) -> tensor<4xf32> {
  %result = linalg.generic #elementwise ins(%x : tensor<4xf32, #sparse>) outs(%out : tensor<4xf32>) {
  ^bb0(%element: f32, %old: f32):
    %new = math.absf %element : f32
    linalg.yield %new : f32
  } -> tensor<4xf32>
  return %result : tensor<4xf32>
}
