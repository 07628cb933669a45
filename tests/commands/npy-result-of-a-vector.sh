#!/usr/bin/env bash
# A vector result is one array, as a vector argument is, so the identity meets its own argument.
source "$(dirname "$0")/prelude.bash"
echo 'func.func @main(%a: vector<2xi8>) -> vector<2xi8> { return %a : vector<2xi8> }' > in.mlir
npy a.npy '|i1' '(2,)' '\x05\x06'
out=$("$beaver" run in.mlir --arg a.npy --expect a.npy 2>&1) || fail "a match" "$out"
