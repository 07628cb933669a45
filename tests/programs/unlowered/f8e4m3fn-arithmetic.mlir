// Two f8E4M3FN values, 1.5 and 4, are multiplied.
// Returns 6.
func.func @product(%a: f8E4M3FN, %b: f8E4M3FN) -> i32 {
  %p = arith.mulf %a, %b : f8E4M3FN
  %wide = arith.extf %p : f8E4M3FN to f32
  %r = arith.fptosi %wide : f32 to i32
  return %r : i32
}

func.func @main() -> i32 {
  %a = arith.constant 1.5 : f8E4M3FN
  %b = arith.constant 4.0 : f8E4M3FN
  %r = call @product(%a, %b) : (f8E4M3FN, f8E4M3FN) -> i32
  return %r : i32
}
