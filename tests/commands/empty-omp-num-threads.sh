#!/usr/bin/env bash
# An empty OMP_NUM_THREADS counts as unset, and does not abort a program of parallel_cpu.
source "$(dirname "$0")/prelude.bash"
cat > in.mlir <<'END'
func.func @sum(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    scf.reduce(%one : i32) {
    ^bb0(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  return %r : i32
}
func.func @main() -> i32 {
  %n = arith.constant 1000 : index
  %r = call @sum(%n) : (index) -> i32
  return %r : i32
}
END
out=$(OMP_NUM_THREADS="" timeout 60 "$beaver" run in.mlir --plan parallel_cpu 2>err) || fail 1000 "$(head -1 err)"
[ "$out" = 1000 ] || fail 1000 "$out"
