// Fuses elementwise ops, and has the op that makes a part of a larger tensor write it there.

// CHECK-LABEL: @fused
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
// CHECK: arith.addf
// CHECK-NEXT: math.exp
// CHECK-NOT: linalg.generic
func.func @fused(%x: tensor<8xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %sum = linalg.add ins(%x, %y : tensor<8xf32>, tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %power = linalg.exp ins(%sum : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  return %power : tensor<8xf32>
}

// CHECK-LABEL: @concatenated
// CHECK: %[[PART:.*]] = tensor.extract_slice %{{.*}}[8] [8] [1]
// CHECK: linalg.generic {{.*}} outs(%[[PART]] :
func.func @concatenated(%x: tensor<8xf32>) -> tensor<16xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %power = linalg.exp ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %both = tensor.concat dim(0) %x, %power : (tensor<8xf32>, tensor<8xf32>) -> tensor<16xf32>
  return %both : tensor<16xf32>
}
