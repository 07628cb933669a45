// The reference tells its host whether an op on numbers has one defined result for its operands.

// CHECK-LABEL: func.func @divide
// CHECK: %[[DEFINED:.*]] = arith.cmpi ne, %arg1
// CHECK: call @beaver_require(%[[DEFINED]]
// CHECK-NEXT: arith.divui
func.func @divide(%x: i32, %y: i32) -> i32 {
  %quotient = arith.divui %x, %y : i32
  return %quotient : i32
}

// CHECK-LABEL: func.func @no_signed_wrap
// CHECK: arith.extsi %arg0 : i8 to i16
// CHECK: arith.addi {{.*}} : i16
// CHECK: call @beaver_require
// CHECK-NEXT: arith.addi %arg0, %arg1 overflow<nsw>
func.func @no_signed_wrap(%x: i8, %y: i8) -> i8 {
  %sum = arith.addi %x, %y overflow<nsw> : i8
  return %sum : i8
}

// CHECK-LABEL: func.func @exact
// CHECK: %[[SHIFTED:.*]] = arith.shrui %arg0, %arg1 : i8
// CHECK: %[[BACK:.*]] = arith.shli %[[SHIFTED]], %arg1
// CHECK: arith.cmpi eq, %[[BACK]], %arg0
// CHECK: call @beaver_require
func.func @exact(%x: i8, %y: i8) -> i8 {
  %shifted = arith.shrui %x, %y exact : i8
  return %shifted : i8
}

// CHECK-LABEL: func.func @wraps
// CHECK-NEXT: arith.addi
// CHECK-NEXT: return
func.func @wraps(%x: i8, %y: i8) -> i8 {
  %sum = arith.addi %x, %y : i8
  return %sum : i8
}
