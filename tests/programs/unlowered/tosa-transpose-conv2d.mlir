// tosa.transpose_conv2d spreads a 2x2 image over 3x3, and the centre is 1*8 + 2*7 + 3*6 + 4*5.
// Returns 60.
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %image = arith.constant dense<[[[[1.0], [2.0]], [[3.0], [4.0]]]]> : tensor<1x2x2x1xf32>
  %kernel = arith.constant dense<[[[[5.0], [6.0]], [[7.0], [8.0]]]]> : tensor<1x2x2x1xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %out = tosa.transpose_conv2d %image, %kernel, %zero, %zero, %zero
      {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x3x3x1xf32>
  %centre = tensor.extract %out[%c0, %c1, %c1, %c0] : tensor<1x3x3x1xf32>
  %r = arith.fptosi %centre : f32 to i32
  return %r : i32
}
