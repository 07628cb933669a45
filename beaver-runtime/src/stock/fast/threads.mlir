// How many threads a kernel gets. OpenMP's runtime aborts on some values of OMP_NUM_THREADS, and knows nothing of
// a cgroup's quota, under which more threads only wait for each other.

llvm.func @getenv(!llvm.ptr) -> !llvm.ptr
llvm.func @unsetenv(!llvm.ptr) -> i32
llvm.func @atoi(!llvm.ptr) -> i32
llvm.func @strrchr(!llvm.ptr, i32) -> !llvm.ptr
llvm.func @sprintf(!llvm.ptr, !llvm.ptr, ...) -> i32
llvm.func @fopen(!llvm.ptr, !llvm.ptr) -> !llvm.ptr
llvm.func @fscanf(!llvm.ptr, !llvm.ptr, ...) -> i32
llvm.func @fclose(!llvm.ptr) -> i32
llvm.func @omp_get_max_threads() -> i32
llvm.func @omp_get_num_procs() -> i32

llvm.mlir.global internal constant @beaver_text_variable("OMP_NUM_THREADS\00")
llvm.mlir.global internal constant @beaver_text_mode("re\00")
llvm.mlir.global internal constant @beaver_text_own("/proc/self/cgroup\00")
llvm.mlir.global internal constant @beaver_text_group("0::%255s\00")
llvm.mlir.global internal constant @beaver_text_both("/sys/fs/cgroup%s/cpu.max\00")
llvm.mlir.global internal constant @beaver_text_quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us\00")
llvm.mlir.global internal constant @beaver_text_period("/sys/fs/cgroup/cpu/cpu.cfs_period_us\00")
llvm.mlir.global internal constant @beaver_text_numbers("%d %d\00")
// It is 0 until it has been worked out. Threads that do so at once all get the same.
llvm.mlir.global internal @beaver_thread_limit(0 : i32) : i32

// Scans a file, if there is one. Its path is made from a format and the name of a cgroup.
llvm.func internal @beaver_scan(%where: !llvm.ptr, %group: !llvm.ptr, %format: !llvm.ptr, %first: !llvm.ptr, %second: !llvm.ptr) attributes {no_inline} {
  %room = llvm.mlir.constant(320 : i32) : i32
  %path = llvm.alloca %room x i8 : (i32) -> !llvm.ptr
  %length = llvm.call @sprintf(%path, %where, %group) vararg(!llvm.func<i32 (ptr, ptr, ...)>) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %mode = llvm.mlir.addressof @beaver_text_mode : !llvm.ptr
  %file = llvm.call @fopen(%path, %mode) : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  %is_missing = llvm.icmp "eq" %file, %null : !llvm.ptr
  llvm.cond_br %is_missing, ^done, ^read
^read:
  %count = llvm.call @fscanf(%file, %format, %first, %second) vararg(!llvm.func<i32 (ptr, ptr, ...)>) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %closed = llvm.call @fclose(%file) : (!llvm.ptr) -> i32
  llvm.br ^done
^done:
  llvm.return
}

// The least of %most and the quotas, in CPUs, of this process's cgroup and of those around it.
llvm.func internal @beaver_cpu_quota(%most: i32) -> i32 attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %room = llvm.mlir.constant(256 : i32) : i32
  %end = llvm.mlir.constant(0 : i8) : i8
  %null = llvm.mlir.zero : !llvm.ptr
  %name = llvm.alloca %room x i8 : (i32) -> !llvm.ptr
  %time = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %span = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %end, %name : i8, !llvm.ptr
  llvm.store %zero, %time : i32, !llvm.ptr
  llvm.store %one, %span : i32, !llvm.ptr
  %own = llvm.mlir.addressof @beaver_text_own : !llvm.ptr
  %group = llvm.mlir.addressof @beaver_text_group : !llvm.ptr
  %both = llvm.mlir.addressof @beaver_text_both : !llvm.ptr
  %quota = llvm.mlir.addressof @beaver_text_quota : !llvm.ptr
  %period = llvm.mlir.addressof @beaver_text_period : !llvm.ptr
  %numbers = llvm.mlir.addressof @beaver_text_numbers : !llvm.ptr
  llvm.call @beaver_scan(%own, %name, %group, %name, %name) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  // The first version of cgroups has a file for each number. The second has one file, where "max" is no number.
  llvm.call @beaver_scan(%quota, %name, %numbers, %time, %time) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.call @beaver_scan(%period, %name, %numbers, %span, %span) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.br ^level(%most : i32)
^level(%so_far: i32):
  llvm.call @beaver_scan(%both, %name, %numbers, %time, %span) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  %allowed = llvm.load %time : !llvm.ptr -> i32
  %stated = llvm.load %span : !llvm.ptr -> i32
  %every = llvm.intr.smax(%stated, %one) : (i32, i32) -> i32
  %less = llvm.sub %allowed, %one : i32
  %whole = llvm.sdiv %less, %every : i32
  %cpus = llvm.add %whole, %one : i32
  %has_quota = llvm.icmp "sgt" %allowed, %zero : i32
  %bound = llvm.select %has_quota, %cpus, %so_far : i1, i32
  %least = llvm.intr.smin(%so_far, %bound) : (i32, i32) -> i32
  %slash = llvm.mlir.constant(47 : i32) : i32
  %last = llvm.call @strrchr(%name, %slash) : (!llvm.ptr, i32) -> !llvm.ptr
  %is_root = llvm.icmp "eq" %last, %null : !llvm.ptr
  llvm.cond_br %is_root, ^done, ^parent
^parent:
  llvm.store %end, %last : i8, !llvm.ptr
  llvm.br ^level(%least : i32)
^done:
  llvm.return %least : i32
}

llvm.func internal @beaver_thread_count() -> i32 attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %kept = llvm.mlir.addressof @beaver_thread_limit : !llvm.ptr
  %known = llvm.load %kept atomic monotonic {alignment = 4 : i64} : !llvm.ptr -> i32
  %is_known = llvm.icmp "ne" %known, %zero : i32
  llvm.cond_br %is_known, ^bounded(%known : i32), ^look
^look:
  %variable = llvm.mlir.addressof @beaver_text_variable : !llvm.ptr
  %text = llvm.call @getenv(%variable) : (!llvm.ptr) -> !llvm.ptr
  %is_unset = llvm.icmp "eq" %text, %null : !llvm.ptr
  llvm.cond_br %is_unset, ^default, ^parse
^parse:
  %asked = llvm.call @atoi(%text) : (!llvm.ptr) -> i32
  %is_count = llvm.icmp "sgt" %asked, %zero : i32
  llvm.cond_br %is_count, ^asked, ^forget
^asked:
  // The runtime aborts if the system refuses it a thread.
  %plenty = llvm.mlir.constant(256 : i32) : i32
  %cores = llvm.call @omp_get_num_procs() : () -> i32
  %most = llvm.intr.smax(%plenty, %cores) : (i32, i32) -> i32
  llvm.br ^keep(%most : i32)
^forget:
  %forgotten = llvm.call @unsetenv(%variable) : (!llvm.ptr) -> i32
  llvm.br ^default
^default:
  %any = llvm.mlir.constant(2147483647 : i32) : i32
  %quota = llvm.call @beaver_cpu_quota(%any) : (i32) -> i32
  llvm.br ^keep(%quota : i32)
^keep(%found: i32):
  llvm.store %found, %kept atomic monotonic {alignment = 4 : i64} : i32, !llvm.ptr
  llvm.br ^bounded(%found : i32)
^bounded(%limit: i32):
  %wanted = llvm.call @omp_get_max_threads() : () -> i32
  %count = llvm.intr.smin(%wanted, %limit) : (i32, i32) -> i32
  llvm.return %count : i32
}
