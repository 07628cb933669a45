llvm.func internal @{name}_task(%thread: !llvm.ptr, %member: !llvm.ptr, %shared: !llvm.ptr) {{
  %place = llvm.mlir.addressof @beaver_fork_place : !llvm.ptr
  %number = llvm.call @__kmpc_bound_thread_num(%place) : (!llvm.ptr) -> i32
  %team = llvm.call @__kmpc_bound_num_threads(%place) : (!llvm.ptr) -> i32
  %part = llvm.{resize} %number : i32 to {index}
  %parts = llvm.{resize} %team : i32 to {index}
  %record = llvm.load %shared : !llvm.ptr -> {record}
  {unpacking}
  llvm.call %in0({arguments}%part, %parts) : !llvm.ptr, ({types}) -> ()
  llvm.return
}}

llvm.func internal @{name}({parameters}) attributes {{no_inline}} {{
  %one = llvm.mlir.constant(1 : i32) : i32
  %shared = llvm.alloca %one x {record} : (i32) -> !llvm.ptr
  %record0 = llvm.mlir.poison : {record}
  {packing}
  llvm.store %record{count}, %shared : {record}, !llvm.ptr
  %place = llvm.mlir.addressof @beaver_fork_place : !llvm.ptr
  %task = llvm.mlir.addressof @{name}_task : !llvm.ptr
  %threads = llvm.call @beaver_thread_count() : () -> i32
  %self = llvm.call @__kmpc_global_thread_num(%place) : (!llvm.ptr) -> i32
  llvm.call @__kmpc_push_num_threads(%place, %self, %threads) : (!llvm.ptr, i32, i32) -> ()
  llvm.call @__kmpc_fork_call(%place, %one, %task, %shared) vararg(!llvm.func<void (ptr, i32, ptr, ...)>) : (!llvm.ptr, i32, !llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}}
