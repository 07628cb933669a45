// tensor.gather picks elements 3 and 1 of a tensor.
// Returns 86.
func.func @pair(%tens: i32, %ones: i32) -> i32 {
  %ten = arith.constant 10 : i32
  %shifted = arith.muli %tens, %ten : i32
  %r = arith.addi %shifted, %ones : i32
  return %r : i32
}

func.func @pick(%t: tensor<4xi32>, %at: tensor<2x1xindex>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %g = tensor.gather %t[%at] gather_dims([0]) : (tensor<4xi32>, tensor<2x1xindex>) -> tensor<2x1xi32>
  %a = tensor.extract %g[%c0, %c0] : tensor<2x1xi32>
  %b = tensor.extract %g[%c1, %c0] : tensor<2x1xi32>
  %r = call @pair(%a, %b) : (i32, i32) -> i32
  return %r : i32
}

func.func @main() -> i32 {
  %t = arith.constant dense<[5, 6, 7, 8]> : tensor<4xi32>
  %at = arith.constant dense<[[3], [1]]> : tensor<2x1xindex>
  %r = call @pick(%t, %at) : (tensor<4xi32>, tensor<2x1xindex>) -> i32
  return %r : i32
}
