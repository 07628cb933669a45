// Gives an op dense copies of its sparse operands, unless it may skip their absent elements.

#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
#elementwise = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// CHECK-LABEL: func @exponential
// CHECK: %[[DENSE:.*]] = sparse_tensor.convert %{{.*}} to tensor<4xf32>
// CHECK: linalg.generic {{.*}} ins(%[[DENSE]] :
func.func @exponential(%x: tensor<4xf32, #sparse>, %out: tensor<4xf32>) -> tensor<4xf32> {
  %result = linalg.generic #elementwise ins(%x : tensor<4xf32, #sparse>) outs(%out : tensor<4xf32>) {
  ^bb0(%element: f32, %old: f32):
    %new = math.exp %element : f32
    linalg.yield %new : f32
  } -> tensor<4xf32>
  return %result : tensor<4xf32>
}

// CHECK-LABEL: func @root
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0 :
func.func @root(%x: tensor<4xf32, #sparse>, %out: tensor<4xf32>) -> tensor<4xf32> {
  %result = linalg.generic #elementwise ins(%x : tensor<4xf32, #sparse>) outs(%out : tensor<4xf32>) {
  ^bb0(%element: f32, %old: f32):
    %new = math.sqrt %element : f32
    linalg.yield %new : f32
  } -> tensor<4xf32>
  return %result : tensor<4xf32>
}
