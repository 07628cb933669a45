// What a fork needs of LLVM's OpenMP runtime.

llvm.func @__kmpc_fork_call(!llvm.ptr, i32, !llvm.ptr, ...)
llvm.func @__kmpc_global_thread_num(!llvm.ptr) -> i32
llvm.func @__kmpc_push_num_threads(!llvm.ptr, i32, i32)
llvm.func @__kmpc_bound_thread_num(!llvm.ptr) -> i32
llvm.func @__kmpc_bound_num_threads(!llvm.ptr) -> i32
// The runtime's description of a place in the source, which it may write to.
llvm.mlir.global internal @beaver_fork_place(dense<0> : tensor<4xi64>) : !llvm.array<4 x i64>
