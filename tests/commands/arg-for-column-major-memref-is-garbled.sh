#!/usr/bin/env bash
# An array that --arg gives to a memref with the layout strided<[1, ?]> arrives with its own elements.
source "$(dirname "$0")/prelude.bash"
cat > in.mlir <<EOF
func.func @f(%x: memref<?x?xi8, strided<[1, ?]>>) -> memref<?x?xi8, strided<[1, ?]>> {
  return %x : memref<?x?xi8, strided<[1, ?]>>
}
EOF
npy x.npy '|i1' '(2, 3)' '\x01\x02\x03\x04\x05\x06'
out=$("$beaver" run in.mlir -e f --arg x.npy --expect x.npy 2>&1) || fail "1 2 3 4 5 6" "$out"
