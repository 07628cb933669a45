// Returns 1
// The sine of 1e-20 i is 1e-20 i.
func.func @main() -> i32 {
  %zero = arith.constant 0.0 : f64
  %tiny = arith.constant 1.0e-20 : f64
  %z = complex.create %zero, %tiny : complex<f64>
  %sine = complex.sin %z : complex<f64>
  %im = complex.im %sine : complex<f64>
  %same = arith.cmpf oeq, %im, %tiny : f64
  %r = arith.extui %same : i1 to i32
  return %r : i32
}
