// Leaves out a tensor that is computed twice, and one that is only overwritten.

#all = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>
#map = {indexing_maps = [#all, #all], iterator_types = ["parallel"]}
#fill = {indexing_maps = [#none, #all], iterator_types = ["parallel"]}
func.func private @read(tensor<8xf32>, tensor<8xf32>, tensor<8xf32>)

// CHECK-LABEL: func.func @twice
// CHECK: %[[FIRST:.*]] = linalg.generic
// CHECK: %[[OTHER:.*]] = linalg.generic
// CHECK-NOT: linalg.generic
// CHECK: call @read(%[[FIRST]], %[[FIRST]], %[[OTHER]])
func.func @twice(%t: tensor<8xf32>, %x: f32) {
  %e = tensor.empty() : tensor<8xf32>
  %f = tensor.empty() : tensor<8xf32>
  %a = linalg.generic #map ins(%t : tensor<8xf32>) outs(%e : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %r = arith.subf %in, %x : f32
    linalg.yield %r : f32
  } -> tensor<8xf32>
  %b = linalg.generic #map ins(%t : tensor<8xf32>) outs(%f : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %r = arith.subf %in, %x : f32
    linalg.yield %r : f32
  } -> tensor<8xf32>
  %c = linalg.generic #map ins(%t : tensor<8xf32>) outs(%f : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %r = arith.subf %x, %in : f32
    linalg.yield %r : f32
  } -> tensor<8xf32>
  call @read(%a, %b, %c) : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> ()
  return
}

// One of these is updated, which would then need a copy.
// CHECK-LABEL: func.func @updated
// CHECK-COUNT-2: tensor.splat
func.func @updated(%x: f32, %y: f32, %i: index) {
  %a = tensor.splat %x : tensor<8xf32>
  %b = tensor.splat %x : tensor<8xf32>
  %c = tensor.insert %y into %b[%i] : tensor<8xf32>
  call @read(%a, %a, %c) : (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> ()
  return
}

// CHECK-LABEL: func.func @overwritten
// CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0 {{.*}} outs(%[[EMPTY]]
func.func @overwritten(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
  %e = tensor.empty() : tensor<8xf32>
  %filled = linalg.generic #fill ins(%x : f32) outs(%e : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<8xf32>
  %a = linalg.generic #map ins(%t : tensor<8xf32>) outs(%filled : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %r = arith.negf %in : f32
    linalg.yield %r : f32
  } -> tensor<8xf32>
  return %a : tensor<8xf32>
}

// Only the diagonal is written.
// CHECK-LABEL: func.func @partly
// CHECK-COUNT-2: linalg.generic
func.func @partly(%t: tensor<8xf32>, %x: f32) -> tensor<8x8xf32> {
  %e = tensor.empty() : tensor<8x8xf32>
  %filled = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%e : tensor<8x8xf32>) {
  ^bb0(%out: f32):
    linalg.yield %x : f32
  } -> tensor<8x8xf32>
  %a = linalg.generic {indexing_maps = [#all, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]} ins(%t : tensor<8xf32>) outs(%filled : tensor<8x8xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<8x8xf32>
  return %a : tensor<8x8xf32>
}
