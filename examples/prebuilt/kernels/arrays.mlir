func.func @scale(%factor: f32, %values: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %length = memref.dim %values, %c0 : memref<?xf32>
  affine.for %i = 0 to %length {
    %value = affine.load %values[%i] : memref<?xf32>
    %scaled = arith.mulf %value, %factor : f32
    affine.store %scaled, %values[%i] : memref<?xf32>
  }
  return
}

func.func @transpose(%matrix: tensor<?x3xf32>) -> tensor<3x?xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %matrix, %c0 : tensor<?x3xf32>
  %empty = tensor.empty(%rows) : tensor<3x?xf32>
  %result = linalg.transpose ins(%matrix : tensor<?x3xf32>) outs(%empty : tensor<3x?xf32>) permutation = [1, 0]
  return %result : tensor<3x?xf32>
}
