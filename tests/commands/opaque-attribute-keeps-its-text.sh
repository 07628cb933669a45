#!/usr/bin/env bash
# The body of an unregistered attribute is printed as it was read, as mlir-opt does.
source "$(dirname "$0")/prelude.bash"
echo '"x.op"() {a = #x.raw<dense<"0x00010001"> : tensor<4xi1>>} : () -> ()' > in.mlir
out=$("$beaver" opt in.mlir --allow-unregistered-dialect 2>&1) || fail "the module" "$out"
[[ $out == *'dense<"0x00010001">'* ]] || fail "the same literal" "$out"
