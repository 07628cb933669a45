#!/usr/bin/env bash
# beaver build refuses to write an object over its own source, as cc does.
source "$(dirname "$0")/prelude.bash"
echo 'func.func @f() { return }' > in.mlir
"$beaver" build in.mlir --emit obj -o in.mlir 2> /dev/null || true
grep -q '^func.func @f' in.mlir || fail "the source to be kept" "an object in its place"
