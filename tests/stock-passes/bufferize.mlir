// Turns tensors into memrefs, and copies one only where an update would change what is read later.

// A chain of updates, also through a choice and a loop, stays in one buffer.
// CHECK-LABEL: func.func @chain
// CHECK-NOT: memref.alloc
// CHECK-NOT: memref.copy
// CHECK: return
func.func @chain(%m: memref<4xf32>, %x: f32, %i: index, %c: i1) -> f32 {
  %t = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  %first = tensor.insert %x into %t[%i] : tensor<4xf32>
  %chosen = scf.if %c -> tensor<4xf32> {
    %second = tensor.insert %x into %first[%i] : tensor<4xf32>
    scf.yield %second : tensor<4xf32>
  } else {
    scf.yield %first : tensor<4xf32>
  }
  %last = scf.for %k = %i to %i step %i iter_args(%old = %chosen) -> tensor<4xf32> {
    %new = tensor.insert %x into %old[%k] : tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  }
  %e = tensor.extract %last[%i] : tensor<4xf32>
  return %e : f32
}

// A slice is updated where it lies.
// CHECK-LABEL: func.func @tile
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @tile(%m: memref<8xf32>, %x: f32, %i: index) -> f32 {
  %t = bufferization.to_tensor %m restrict writable : memref<8xf32> to tensor<8xf32>
  %part = tensor.extract_slice %t[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %new = tensor.insert %x into %part[%i] : tensor<2xf32>
  %whole = tensor.insert_slice %new into %t[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %e = tensor.extract %whole[%i] : tensor<8xf32>
  return %e : f32
}

// Where a slice is read after the whole is written, it is the slice that is copied.
// CHECK-LABEL: func.func @saved
// CHECK: memref.alloc() {{.*}} : memref<2xf32>
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @saved(%m: memref<8xf32>, %x: f32, %i: index) -> (f32, f32) {
  %t = bufferization.to_tensor %m restrict writable : memref<8xf32> to tensor<8xf32>
  %part = tensor.extract_slice %t[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %new = tensor.insert %x into %t[%i] : tensor<8xf32>
  %old = tensor.extract %part[%i] : tensor<2xf32>
  %e = tensor.extract %new[%i] : tensor<8xf32>
  return %old, %e : f32, f32
}

// The sides of a choice that nobody writes need no copy, though they could not share a buffer.
// CHECK-LABEL: func.func @either
// CHECK-NOT: memref.copy
// CHECK: return
func.func @either(%m: memref<4xf32>, %x: f32, %i: index, %c: i1) -> f32 {
  %t = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  %chosen = scf.if %c -> tensor<4xf32> {
    %empty = tensor.empty() : tensor<4xf32>
    %filled = linalg.fill ins(%x : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %filled : tensor<4xf32>
  } else {
    scf.yield %t : tensor<4xf32>
  }
  %e = tensor.extract %chosen[%i] : tensor<4xf32>
  return %e : f32
}
