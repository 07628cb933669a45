// An scf.while passes the same scf.if result to two operands of scf.condition.
// Returns 12.
func.func @main() -> i32 {
  %i0 = arith.constant 0 : i32
  %i4 = arith.constant 4 : i32
  %i10 = arith.constant 10 : i32
  %i500 = arith.constant 500 : i32
  %last:3 = scf.while (%x = %i0) : (i32) -> (i32, i32, i32) {
    %more = arith.cmpi slt, %x, %i10 : i32
    %step = scf.if %more -> i32 {
      %y = arith.addi %x, %i4 : i32
      scf.yield %y : i32
    } else {
      scf.yield %i500 : i32
    }
    scf.condition(%more) %x, %step, %step : i32, i32, i32
  } do {
  ^bb0(%before: i32, %a: i32, %b: i32):
    %larger = arith.maxsi %a, %b : i32
    scf.yield %larger : i32
  }
  return %last#0 : i32
}
