// Leaves only the vector ops that `convert-to-llvm` lowers correctly.

// CHECK-LABEL: func @packed
// CHECK-COUNT-2: memref.load %arg0
// CHECK-NOT: vector.load
func.func @packed(%flags: memref<8xi1>, %at: index) -> vector<2xi1> {
  %pair = vector.load %flags[%at] : memref<8xi1>, vector<2xi1>
  return %pair : vector<2xi1>
}

// CHECK-LABEL: func @fused
// CHECK: math.fma %arg0, %arg0, %arg0
func.func @fused(%x: vector<4xf32>) -> vector<4xf32> {
  %result = vector.fma %x, %x, %x : vector<4xf32>
  return %result : vector<4xf32>
}

// CHECK-LABEL: func @sum
// CHECK: %[[ZERO:.*]] = arith.constant -0.0
// CHECK: vector.reduction <add>, %arg0, %[[ZERO]]
func.func @sum(%x: vector<4xf32>) -> f32 {
  %sum = vector.reduction <add>, %x : vector<4xf32> into f32
  return %sum : f32
}

// This float has no NaN to start a maximum at.
// CHECK-LABEL: func @narrow_maximum
// CHECK-COUNT-2: arith.maxnumf
func.func @narrow_maximum(%x: vector<2xf4E2M1FN>) -> f4E2M1FN {
  %maximum = vector.reduction <maxnumf>, %x : vector<2xf4E2M1FN> into f4E2M1FN
  return %maximum : f4E2M1FN
}
