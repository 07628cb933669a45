#!/usr/bin/env bash
# --expect fails when a result has 99 for 0.25, although another element is a mask of -1e9.
source "$(dirname "$0")/prelude.bash"
cat > in.mlir <<EOF
func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> {
  return %x : tensor<3xf32>
}
EOF
npy got.npy '<f4' '(3,)' '\x28\x6b\x6e\xce\x00\x00\xc6\x42\x00\x40\x9c\x45'
npy wanted.npy '<f4' '(3,)' '\x28\x6b\x6e\xce\x00\x00\x80\x3e\x00\x00\x40\x3f'
"$beaver" run in.mlir -e f --arg wanted.npy --expect wanted.npy > /dev/null || fail "equal arrays to agree" "a failure"
if out=$("$beaver" run in.mlir -e f --arg got.npy --expect wanted.npy 2>&1); then fail "a failure" "exit 0 and $out"; fi
