// Sends each marked call through OpenMP's runtime, where every thread calls the kernel for its own part.

llvm.func @kernel(f32, i64, i64)

// CHECK: llvm.func internal @[[FORK:beaver_fork_[0-9a-f]+]]_task(
// CHECK: llvm.call @__kmpc_bound_thread_num
// CHECK: llvm.call %{{.*}} : !llvm.ptr, (f32, i64, i64) -> ()
// CHECK: llvm.func internal @[[FORK]](
// CHECK: llvm.call @__kmpc_fork_call
// CHECK: llvm.func @calls
// CHECK: %[[KERNEL:.*]] = llvm.mlir.addressof @kernel
// CHECK-NEXT: llvm.call @[[FORK]](%[[KERNEL]], %arg0)
// CHECK-NEXT: llvm.call @kernel(
llvm.func @calls(%x: f32, %part: i64, %parts: i64) {
  llvm.call @kernel(%x, %part, %parts) {beaver.large} : (f32, i64, i64) -> ()
  llvm.call @kernel(%x, %part, %parts) : (f32, i64, i64) -> ()
  llvm.return
}
