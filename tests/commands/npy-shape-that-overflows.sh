#!/usr/bin/env bash
# A header whose sizes multiply to 2^64 is refused as damaged, before any memory is taken for it.
source "$(dirname "$0")/prelude.bash"
echo 'func.func @main(%a: tensor<?x?xf32>) { return }' > in.mlir
npy a.npy '<f4' '(4294967296, 4294967296)' ''
ulimit -v 4000000
out=$(timeout 60 "$beaver" run in.mlir --arg a.npy 2>&1) && fail "an error" "$out"
[[ $out == *a.npy* ]] || fail "an error that names the file" "${out:0:100}"
