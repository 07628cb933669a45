// Refuses the ops and types that have no lowering for a CPU, and says what to use instead.

func.func @custom(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{`tosa.custom` cannot be lowered: its meaning is not defined}}
  %y = tosa.custom %x {operator_name = "a", domain_name = "b", implementation_attrs = ""} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @tensor_float(%x: f32) {
  // expected-error @below {{`tf32` has no form in a CPU's memory}}
  %y = arith.truncf %x : f32 to tf32
  return
}
