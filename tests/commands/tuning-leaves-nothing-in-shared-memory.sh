#!/usr/bin/env bash
# Tuning with parallel_cpu leaves no file of the OpenMP runtime in /dev/shm. It needs strace.
source "$(dirname "$0")/prelude.bash"
cat > in.mlir <<'END'
func.func @square(%a: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<64x64xf32>, tensor<64x64xf32>) outs(%a : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %r : tensor<64x64xf32>
}
END
cat > schedule.mlir <<'END'
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %n = transform.tune.knob<"n"> options = [1, 2] -> !transform.any_param
    transform.yield
  }
}
END
out=$(timeout 120 strace -f -qq -o calls -e trace=openat \
  "$beaver" tune in.mlir --plan parallel_cpu --schedule schedule.mlir -e square -o choices.json 2>&1) || fail "choices" "$out"
left=0
mapfile -t made < <(grep O_CREAT calls | grep -o '/dev/shm/[A-Za-z0-9_]*' | sort -u)
((${#made[@]})) || fail "OpenMP's runtime to make a file" none
for file in "${made[@]}"; do
  if [ -e "$file" ]; then left=$((left + 1)); rm "$file"; fi
done
[ "$left" = 0 ] || fail "no file left" "$left"
