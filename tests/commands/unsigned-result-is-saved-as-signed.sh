#!/usr/bin/env bash
# A result of ui8 is saved as uint8, so that 200 does not become -56.
source "$(dirname "$0")/prelude.bash"
cat > in.mlir <<EOF
func.func @f(%x: tensor<2xui8>) -> tensor<2xui8> {
  return %x : tensor<2xui8>
}
EOF
npy x.npy '|u1' '(2,)' '\xc8\x03'
out=$("$beaver" run in.mlir -e f --arg x.npy --result y.npy 2>&1) || fail "a result" "$out"
grep -aq "u1'" y.npy || fail "uint8" "$(grep -ao "'descr': '[^']*'" y.npy) and $out"
