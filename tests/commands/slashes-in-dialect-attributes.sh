#!/usr/bin/env bash
# Two slashes in the body of a dialect attribute start no comment, so this flat file is not too deeply nested.
source "$(dirname "$0")/prelude.bash"
for i in $(seq 1100); do echo "\"x.op\"() {place = #x.path<root//$i>} : () -> ()"; done > in.mlir
out=$("$beaver" opt in.mlir --allow-unregistered-dialect 2>&1) || fail "the module" "$out"
