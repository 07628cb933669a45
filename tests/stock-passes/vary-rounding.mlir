// The reference lets its host move each float that a plan need not compute exactly.

// CHECK-LABEL: func.func @library
// CHECK: %[[SINE:.*]] = math.sin
// CHECK: %[[WIDE:.*]] = arith.extf %[[SINE]]
// CHECK: %[[MOVED:.*]] = call @beaver_perturb(%[[WIDE]]
// CHECK: %[[RESULT:.*]] = arith.truncf %[[MOVED]]
// CHECK: return %[[RESULT]]
func.func @library(%x: f32) -> f32 {
  %sine = math.sin %x : f32
  return %sine : f32
}

// CHECK-LABEL: func.func @relaxed
// CHECK: %[[MOVED:.*]] = call @beaver_perturb
// CHECK: return %[[MOVED]]
func.func @relaxed(%x: f64) -> f64 {
  %square = arith.mulf %x, %x fastmath<contract> : f64
  return %square : f64
}

// CHECK-LABEL: func.func @exact
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: return
func.func @exact(%x: f64) -> f64 {
  %square = arith.mulf %x, %x : f64
  return %square : f64
}
