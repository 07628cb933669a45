#!/usr/bin/env bash
# Compiled code may call C++'s library, whether ORC loads it or, for a thread-local global, the system does.
source "$(dirname "$0")/prelude.bash"
for kind in "" thread_local; do
  cat > in.mlir <<EOF
llvm.mlir.global external $kind @answer(42 : i32) : i32
llvm.func @_Znwm(i64) -> !llvm.ptr
llvm.func @main() -> i32 {
  %size = llvm.mlir.constant(4 : i64) : i64
  %new = llvm.call @_Znwm(%size) : (i64) -> !llvm.ptr
  %global = llvm.mlir.addressof @answer : !llvm.ptr
  %answer = llvm.load %global : !llvm.ptr -> i32
  llvm.store %answer, %new : i32, !llvm.ptr
  %copy = llvm.load %new : !llvm.ptr -> i32
  llvm.return %copy : i32
}
EOF
  printed=$("$beaver" run in.mlir -O0)
  [[ $printed == 42 ]] || fail 42 "$printed"
done
