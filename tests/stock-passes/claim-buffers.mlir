// After a user's own step has bufferized, takes the allocations that it made for those of tensors, and ends the marking.
// Each gets a label on its location, which is not printed.

// CHECK: module {
// CHECK: memref.alloc()
module attributes {beaver.buffers_marked} {
  func.func @made() -> memref<4xf32> {
    %buffer = memref.alloc() : memref<4xf32>
    return %buffer : memref<4xf32>
  }
}
