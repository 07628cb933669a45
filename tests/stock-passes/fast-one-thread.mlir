// Makes each launch a call in which the kernel does part 0 of 1, which is all of its work.

func.func private @kernel(memref<8xf32>, index, index)

// CHECK-LABEL: func.func @launches
// CHECK: %[[PART:.*]] = arith.constant 0 : index
// CHECK: %[[PARTS:.*]] = arith.constant 1 : index
// CHECK: call @kernel(%arg0, %[[PART]], %[[PARTS]]) :
func.func @launches(%x: memref<8xf32>, %is_large: i1) {
  "stock_kernel.launch"(%is_large, %x) {kernel = @kernel} : (i1, memref<8xf32>) -> ()
  return
}
