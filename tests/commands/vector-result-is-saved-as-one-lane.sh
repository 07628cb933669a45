#!/usr/bin/env bash
# --result of a vector holds all of its lanes, as --arg does, or is refused.
source "$(dirname "$0")/prelude.bash"
cat > in.mlir <<EOF
func.func @f(%x: vector<4xi8>) -> vector<4xi8> {
  return %x : vector<4xi8>
}
EOF
npy x.npy '|i1' '(4,)' '\x01\x02\x03\x04'
"$beaver" run in.mlir -e f --arg x.npy --result y.npy > /dev/null 2>&1 || exit 0
lanes=$(tail -c 4 y.npy | od -An -tu1 | xargs)
[[ $lanes == "1 2 3 4" ]] || fail "the lanes 1 2 3 4" "$(grep -ao "'shape': ([^)]*)" y.npy)"
