// Computes in `f64` what LLVM cannot do on small floats, and rounds the result once.

// CHECK-LABEL: func @add
// CHECK: arith.bitcast %arg0 : f8E4M3FN to i8
// CHECK: arith.addf %{{.*}} : f64
// CHECK: math.roundeven
// CHECK: %[[SUM:.*]] = arith.bitcast %{{.*}} : i8 to f8E4M3FN
// CHECK: return %[[SUM]]
func.func @add(%x: f8E4M3FN, %y: f8E4M3FN) -> f8E4M3FN {
  %sum = arith.addf %x, %y : f8E4M3FN
  return %sum : f8E4M3FN
}

// CHECK-LABEL: func @round_down
// CHECK: math.floor
// CHECK: arith.bitcast %{{.*}} : i16 to f16
func.func @round_down(%x: f32) -> f16 {
  %half = arith.truncf %x downward : f32 to f16
  return %half : f16
}
