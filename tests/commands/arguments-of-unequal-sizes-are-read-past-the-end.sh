#!/usr/bin/env bash
# beaver run refuses arrays of 8 and 1 elements for an op that needs them equal, and reads nothing past the end.
source "$(dirname "$0")/prelude.bash"
cat > in.mlir <<EOF
func.func @f(%x: tensor<?xi8>, %y: tensor<?xi8>) -> tensor<?xi8> {
  %sum = arith.addi %x, %y : tensor<?xi8>
  return %sum : tensor<?xi8>
}
EOF
npy x.npy '|i1' '(8,)' '\x01\x02\x03\x04\x05\x06\x07\x08'
npy y.npy '|i1' '(1,)' '\x01'
if out=$("$beaver" run in.mlir -e f --arg x.npy --arg y.npy 2>&1); then fail "an error" "exit 0 and $out"; fi
