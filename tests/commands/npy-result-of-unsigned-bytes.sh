#!/usr/bin/env bash
# A result of ui8 is written as uint8, so that NumPy reads 200 and not -56.
source "$(dirname "$0")/prelude.bash"
echo 'func.func @main(%a: tensor<2xui8>) -> tensor<2xui8> { return %a : tensor<2xui8> }' > in.mlir
npy a.npy '|u1' '(2,)' '\xc8\x01'
out=$("$beaver" run in.mlir --arg a.npy --result r.npy 2>&1) || fail "a result" "$out"
grep -aq "u1'" r.npy || fail "the type u1" "$(grep -ao "'descr': '[^']*'" r.npy), printed as $out"
