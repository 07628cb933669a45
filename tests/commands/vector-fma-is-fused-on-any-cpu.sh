#!/usr/bin/env bash
# vector.fma rounds once, as its description guarantees and as math.fma does, also for a CPU with no such instruction.
source "$(dirname "$0")/prelude.bash"
[ "$(uname -m)" = x86_64 ] || exit 0
cat > in.mlir <<'END'
func.func @rest(%a: vector<4xf32>, %c: vector<4xf32>) -> i32 {
  %v = vector.fma %a, %a, %c : vector<4xf32>
  %x = vector.extract %v[0] : f32 from vector<4xf32>
  %scale = arith.constant 16777216.0 : f32
  %y = arith.mulf %x, %scale : f32
  %r = arith.fptosi %y : f32 to i32
  return %r : i32
}
// (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24.
func.func @main() -> i32 {
  %a = arith.constant dense<1.000244140625> : vector<4xf32>
  %c = arith.constant dense<-1.00048828125> : vector<4xf32>
  %r = call @rest(%a, %c) : (vector<4xf32>, vector<4xf32>) -> i32
  return %r : i32
}
END
out=$("$beaver" run in.mlir -O0 --cpu x86-64 2>&1) || fail 1 "$out"
[ "$out" = 1 ] || fail 1 "$out"
