#!/usr/bin/env bash
# As in mlir-opt, @FILE stands for the flags in that file.
source "$(dirname "$0")/prelude.bash"
echo 'module {}' > in.mlir
echo '--mlir-print-op-generic' > flags
out=$("$beaver" opt @flags in.mlir 2>&1) || fail "the generic form" "$out"
[[ $out == *'"builtin.module"'* ]] || fail "the generic form" "$out"
