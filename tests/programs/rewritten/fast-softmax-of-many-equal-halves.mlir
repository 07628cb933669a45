// Plan: fast_cpu
// Returns 4096
// Each of 4,096 equal values gets 2^-12, though a sum in `f16` would stop growing at 2,048.
func.func @main() -> i32 {
  %x = arith.constant dense<1.0> : tensor<4096xf16>
  %empty = tensor.empty() : tensor<4096xf16>
  %y = linalg.softmax dimension(0) ins(%x : tensor<4096xf16>) outs(%empty : tensor<4096xf16>) -> tensor<4096xf16>
  %last = arith.constant 4095 : index
  %share = tensor.extract %y[%last] : tensor<4096xf16>
  %wide = arith.extf %share : f16 to f32
  %one = arith.constant 1.0 : f32
  %count = arith.divf %one, %wide : f32
  %r = arith.fptosi %count : f32 to i32
  return %r : i32
}
