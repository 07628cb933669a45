#!/usr/bin/env bash
# Every function has unwind tables, as a C compiler gives it, so a backtrace from a fault inside it reaches its caller.
source "$(dirname "$0")/prelude.bash"
cat > in.mlir <<'END'
func.func @poke(%p: !llvm.ptr, %i: index) {
  %m = memref.alloca() : memref<64xi32>
  %one = arith.constant 1 : i32
  memref.store %one, %m[%i] : memref<64xi32>
  %c3 = arith.constant 3 : index
  %x = memref.load %m[%c3] : memref<64xi32>
  llvm.store volatile %x, %p : i32, !llvm.ptr
  return
}
END
cat > use.c <<'END'
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>
void poke(void *, long);
static void report(int signal) {
  void *frames[16];
  backtrace_symbols_fd(frames, backtrace(frames, 16), 1);
  _exit(0);
}
void the_caller(void) { poke(0, 3); }
int main(void) { signal(SIGSEGV, report); the_caller(); return 1; }
END
out=$("$beaver" build in.mlir -O2 --emit obj -o in.o 2>&1) || fail "an object" "$out"
cc -O0 -rdynamic use.c in.o -o use
out=$(./use | grep -o '([a-z_]*+' | tr -d '(+')
[[ $out == *the_caller* ]] || fail "the_caller among the frames" "$out"
