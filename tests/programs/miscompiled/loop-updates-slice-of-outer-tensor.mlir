// Each trip fills one element of a tensor from outside the loop, and must not see the earlier ones.
// Returns 21.
func.func @sums(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %five = arith.constant 5 : i32
  %ones = tensor.splat %x : tensor<3xi32>
  %total = scf.for %i = %c0 to %c3 step %c1 iter_args(%outer = %zero) -> i32 {
    %part = tensor.extract_slice %ones[%i] [1] [1] : tensor<3xi32> to tensor<1xi32>
    %filled = linalg.fill ins(%five : i32) outs(%part : tensor<1xi32>) -> tensor<1xi32>
    %whole = tensor.insert_slice %filled into %ones[%i] [1] [1] : tensor<1xi32> into tensor<3xi32>
    %sum = scf.for %j = %c0 to %c3 step %c1 iter_args(%inner = %outer) -> i32 {
      %element = tensor.extract %whole[%j] : tensor<3xi32>
      %next = arith.addi %inner, %element : i32
      scf.yield %next : i32
    }
    scf.yield %sum : i32
  }
  return %total : i32
}

func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %r = call @sums(%one) : (i32) -> i32
  return %r : i32
}
