// Gives a call that has no location line 0 of its function's file, since LLVM refuses such a call beside debug information.
// Locations are not printed, so this shows only that nothing else changes. `language_runtimes.rs` reads the line tables.

// CHECK-LABEL: llvm.func @caller
// CHECK-NEXT: llvm.call @callee() : () -> ()
// CHECK-NEXT: llvm.return
llvm.func @callee()
llvm.func @caller() {
  llvm.call @callee() : () -> () loc(unknown)
  llvm.return
}
