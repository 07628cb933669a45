// Makes a long parallel loop a function that does a part of it, and marks the call as one to share among threads. A
// reduction first becomes a loop that stores partial results, and one that combines them.

// CHECK: func.func private @[[LOOP:parallel_[0-9a-f]+]](
// CHECK: scf.parallel
// CHECK: memref.store
// CHECK: func.func @sum
// CHECK: call @[[LOOP]]({{.*}}) {beaver.large}
// CHECK: scf.for
// CHECK: arith.addf
func.func @sum(%x: memref<?xf32>, %count: index) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %start = arith.constant 0.0 : f32
  %sum = scf.parallel (%i) = (%zero) to (%count) step (%one) init (%start) -> f32 {
    %element = memref.load %x[%i] : memref<?xf32>
    scf.reduce(%element : f32) {
    ^bb0(%left: f32, %right: f32):
      %both = arith.addf %left, %right : f32
      scf.reduce.return %both : f32
    }
  }
  return %sum : f32
}
