// Returns 2
// The shape has two `i32`s, and the result has no rank.
func.func @first_size(%data: memref<6xi32>, %shape: memref<?xi32>) -> i32 {
  %view = memref.reshape %data(%shape) : (memref<6xi32>, memref<?xi32>) -> memref<*xi32>
  %ranked = memref.cast %view : memref<*xi32> to memref<?x?xi32>
  %c1 = arith.constant 1 : index
  %size = memref.dim %ranked, %c1 : memref<?x?xi32>
  %r = arith.index_cast %size : index to i32
  return %r : i32
}
memref.global "private" constant @sizes : memref<2xi32> = dense<[3, 2]>
func.func @main() -> i32 {
  %data = memref.alloca() : memref<6xi32>
  %sizes = memref.get_global @sizes : memref<2xi32>
  %shape = memref.cast %sizes : memref<2xi32> to memref<?xi32>
  %r = call @first_size(%data, %shape) : (memref<6xi32>, memref<?xi32>) -> i32
  return %r : i32
}
