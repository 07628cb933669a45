// A loop of branches updates a tensor from outside it inside an scf.if, and its last trip takes the original.
// Returns 1.
func.func @last(%x: i32, %trips: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %ones = tensor.splat %x : tensor<3xi32>
  cf.br ^head(%c0 : index)
^head(%i: index):
  %more = arith.cmpi ult, %i, %trips : index
  %t = scf.if %more -> tensor<3xi32> {
    %u = tensor.insert %nine into %ones[%i] : tensor<3xi32>
    scf.yield %u : tensor<3xi32>
  } else {
    scf.yield %ones : tensor<3xi32>
  }
  %next = arith.addi %i, %c1 : index
  cf.cond_br %more, ^head(%next : index), ^exit
^exit:
  %first = arith.subi %trips, %c1 : index
  %r = tensor.extract %t[%first] : tensor<3xi32>
  return %r : i32
}

func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %c2 = arith.constant 2 : index
  %r = call @last(%one, %c2) : (i32, index) -> i32
  return %r : i32
}
