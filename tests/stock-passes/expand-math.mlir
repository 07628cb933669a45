// Calls C's library for the functions that MLIR would compute imprecisely, and writes out those that it cannot lower.

// CHECK: func.func private @expm1f(f32) -> f32 attributes {llvm.readnone}

// The program's own function makes way for C's.
// CHECK: func.func private @expm1f.1(
func.func private @expm1f(%x: f32) -> f32 {
  return %x : f32
}

// CHECK-LABEL: func @small
// CHECK: %[[WIDE:.*]] = arith.extf %arg0 : f16 to f32
// CHECK: call @expm1f(%[[WIDE]])
func.func @small(%x: f16) -> f16 {
  %y = math.expm1 %x : f16
  return %y : f16
}

// CHECK-LABEL: func @clamp
// CHECK: %[[CAPPED:.*]] = arith.minimumf %arg0, %arg2
// CHECK: arith.maximumf %[[CAPPED]], %arg1
func.func @clamp(%x: f32, %low: f32, %high: f32) -> f32 {
  %y = math.clampf %x to [%low, %high] : f32
  return %y : f32
}
