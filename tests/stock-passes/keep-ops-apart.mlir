// The reference passes each result through a call, so that no rewrite sees two ops at once. Memory that is not
// initialised is filled by the host, which is also told of a loop that would never end.

// CHECK: func.func private @[[OPAQUE:beaver_opaque_[0-9a-f]+]](%[[ARGUMENT:.*]]: i32) -> i32
// CHECK-NEXT: return %[[ARGUMENT]]
// CHECK-LABEL: func.func @chain
// CHECK: %[[SUM:.*]] = arith.addi
// CHECK-NEXT: %[[HIDDEN:.*]] = call @[[OPAQUE]](%[[SUM]])
// CHECK-NEXT: arith.subi %[[HIDDEN]]
func.func @chain(%x: i32, %y: i32) -> i32 {
  %sum = arith.addi %x, %y : i32
  %back = arith.subi %sum, %y : i32
  return %back : i32
}

// -----

// CHECK-LABEL: func.func @fresh
// CHECK: %[[JUNK:.*]] = call @beaver_junk()
// CHECK: %[[FLOAT:.*]] = arith.bitcast %[[JUNK]] : i64 to f64
// CHECK: tensor.yield %[[FLOAT]]
func.func @fresh() -> tensor<4xf64> {
  %empty = tensor.empty() : tensor<4xf64>
  return %empty : tensor<4xf64>
}

// CHECK-LABEL: func.func @stalls
// CHECK: %[[ADVANCES:.*]] = arith.cmpi sgt, %arg2
// CHECK: call @beaver_require(%[[ADVANCES]]
// CHECK-NEXT: scf.for
func.func @stalls(%start: index, %end: index, %step: index) {
  scf.for %i = %start to %end step %step {
  }
  return
}
