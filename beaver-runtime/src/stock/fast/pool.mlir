// The pool of temporary buffers. It has 96 slots, and keeps no block of under 16384 bytes.

// What a memref of bytes is in the `llvm` dialect.
!buffer = !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>

// A block starts with its capacity, and its data starts at the next multiple of 64 bytes.
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.mlir.global internal @beaver_pool() : !llvm.array<96 x ptr> {
  %empty = llvm.mlir.zero : !llvm.array<96 x ptr>
  llvm.return %empty : !llvm.array<96 x ptr>
}

llvm.func internal @beaver_swap_block(%slot: i64, %block: !llvm.ptr) -> !llvm.ptr {
  %pool = llvm.mlir.addressof @beaver_pool : !llvm.ptr
  %place = llvm.getelementptr %pool[%slot] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr
  %old = llvm.atomicrmw xchg %place, %block acq_rel : !llvm.ptr, !llvm.ptr
  llvm.return %old : !llvm.ptr
}

func.func private @beaver_take_buffer(%slot: i64, %bytes: i64) -> !buffer attributes {passthrough = ["noinline"]} {
  %null = llvm.mlir.zero : !llvm.ptr
  %smallest = llvm.mlir.constant(16384 : i64) : i64
  %room = llvm.mlir.constant(72 : i64) : i64
  %is_small = llvm.icmp "ult" %bytes, %smallest : i64
  cf.cond_br %is_small, ^allocate, ^take
^take:
  %kept = llvm.call @beaver_swap_block(%slot, %null) : (i64, !llvm.ptr) -> !llvm.ptr
  %is_empty = llvm.icmp "eq" %kept, %null : !llvm.ptr
  cf.cond_br %is_empty, ^allocate, ^measure
^measure:
  %capacity = llvm.load %kept : !llvm.ptr -> i64
  %fits = llvm.icmp "ule" %bytes, %capacity : i64
  cf.cond_br %fits, ^describe(%kept : !llvm.ptr), ^discard
^discard:
  llvm.call @free(%kept) : (!llvm.ptr) -> ()
  cf.br ^allocate
^allocate:
  %whole = llvm.add %bytes, %room : i64
  %fresh = llvm.call @malloc(%whole) : (i64) -> !llvm.ptr
  llvm.store %bytes, %fresh : i64, !llvm.ptr
  cf.br ^describe(%fresh : !llvm.ptr)
^describe(%block: !llvm.ptr):
  %mask = llvm.mlir.constant(-64 : i64) : i64
  %beyond = llvm.getelementptr %block[71] : (!llvm.ptr) -> !llvm.ptr, i8
  %data = llvm.intr.ptrmask %beyond, %mask : (!llvm.ptr, i64) -> !llvm.ptr
  %blank = llvm.mlir.zero : !buffer
  %owned = llvm.insertvalue %block, %blank[0] : !buffer
  %buffer = llvm.insertvalue %data, %owned[1] : !buffer
  return %buffer : !buffer
}

func.func private @beaver_give_buffer(%slot: i64, %buffer: !buffer) attributes {passthrough = ["noinline"]} {
  %smallest = llvm.mlir.constant(16384 : i64) : i64
  %block = llvm.extractvalue %buffer[0] : !buffer
  %capacity = llvm.load %block : !llvm.ptr -> i64
  %is_small = llvm.icmp "ult" %capacity, %smallest : i64
  cf.cond_br %is_small, ^discard(%block : !llvm.ptr), ^keep
^keep:
  %other = llvm.call @beaver_swap_block(%slot, %block) : (i64, !llvm.ptr) -> !llvm.ptr
  cf.br ^discard(%other : !llvm.ptr)
^discard(%spare: !llvm.ptr):
  llvm.call @free(%spare) : (!llvm.ptr) -> ()
  return
}

llvm.func internal @beaver_empty_pool() {
  %null = llvm.mlir.zero : !llvm.ptr
  %first = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %end = llvm.mlir.constant(96 : i64) : i64
  llvm.br ^next(%first : i64)
^next(%slot: i64):
  %block = llvm.call @beaver_swap_block(%slot, %null) : (i64, !llvm.ptr) -> !llvm.ptr
  llvm.call @free(%block) : (!llvm.ptr) -> ()
  %after = llvm.add %slot, %one : i64
  %is_done = llvm.icmp "eq" %after, %end : i64
  llvm.cond_br %is_done, ^done, ^next(%after : i64)
^done:
  llvm.return
}
llvm.mlir.global_dtors dtors = [@beaver_empty_pool], priorities = [101 : i32], data = [#llvm.zero]
