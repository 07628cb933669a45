// Takes each large temporary buffer from a pool that lasts from call to call. A small one is left to the allocator.

module attributes {beaver.machine = {pointer_bits = 64}} {
  func.func private @use(memref<8192xf32>, memref<8xf32>)

  // CHECK: llvm.mlir.global internal @beaver_pool
  // CHECK-LABEL: func.func @temporaries
  // CHECK: %[[TAKEN:.*]] = call @beaver_take_buffer(%[[SLOT:[^,]*]],
  // CHECK: memref.view {{.*}} to memref<8192xf32>
  // CHECK: memref.alloc() : memref<8xf32>
  // CHECK: call @beaver_give_buffer(%[[SLOT]], %[[TAKEN]])
  // CHECK-NEXT: memref.dealloc {{.*}} : memref<8xf32>
  func.func @temporaries() {
    %large = memref.alloc() : memref<8192xf32>
    %small = memref.alloc() : memref<8xf32>
    call @use(%large, %small) : (memref<8192xf32>, memref<8xf32>) -> ()
    memref.dealloc %large : memref<8192xf32>
    memref.dealloc %small : memref<8xf32>
    return
  }
}
