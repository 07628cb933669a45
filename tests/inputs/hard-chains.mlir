// MLIR changes the result of each of these, crashes on it or cannot lower it. Most were written by `chains`.
func.func @chain_427(%v1 : index) -> (vector<2x2xindex>) {
  %v2 = arith.constant dense<[[4, 3, 4, 100], [63, 1, -7, 1]]> : vector<2x4xindex>
  %v3 = vector.insert %v1, %v2[1, 2] : index into vector<2x4xindex>
  %v4, %v5 = vector.deinterleave %v3 : vector<2x4xindex> -> vector<2x2xindex>
  return %v4 : vector<2x2xindex>
}
// -----
func.func @chain_502(%v1 : vector<1xi1>) -> (vector<1x1xi1>) {
  %v2 = vector.transpose %v1, [0] : vector<1xi1> to vector<1xi1>
  %v3 = arith.constant dense<[false]> : vector<1xi1>
  %v4 = arith.constant 2 : index
  %v5 = arith.constant 2 : index
  %v6 = vector.create_mask %v4, %v5 : vector<1x1xi1>
  %v7 = vector.outerproduct %v2, %v3, %v6 {kind = #vector.kind<or>} : vector<1xi1>, vector<1xi1>
  %v8 = vector.constant_mask [1, 1] : vector<1x1xi1>
  %v9 = vector.mask %v8 { vector.multi_reduction <or>, %v7, %v7 [] : vector<1x1xi1> to vector<1x1xi1> } : vector<1x1xi1> -> vector<1x1xi1>
  %v10 = arith.constant dense<[true]> : vector<1xi1>
  %v11, %v12 = vector.scan <mul>, %v9, %v10 {inclusive = true, reduction_dim = 0 : i64} : vector<1x1xi1>, vector<1xi1>
  return %v11 : vector<1x1xi1>
}
// -----
func.func @chain_530(%v1 : vector<1x3x1xf16>, %v8 : vector<1xi1>) -> (vector<3x1xf16>, vector<1xf16>) {
  %v2 = arith.constant dense<[[1.0], [2.5], [1.0]]> : vector<3x1xf16>
  %v3, %v4 = vector.scan <maximumf>, %v1, %v2 {inclusive = true, reduction_dim = 0 : i64} : vector<1x3x1xf16>, vector<3x1xf16>
  %v5 = vector.transpose %v4, [0, 1] : vector<3x1xf16> to vector<3x1xf16>
  %v6 = arith.constant dense<0x7BFF> : vector<1xf16>
  %v7 = vector.multi_reduction <minimumf>, %v5, %v6 [0] : vector<3x1xf16> to vector<1xf16>
  %v9 = vector.mask %v8 { vector.multi_reduction <minimumf>, %v7, %v6 [] : vector<1xf16> to vector<1xf16> } : vector<1xi1> -> vector<1xf16>
  return %v5, %v9 : vector<3x1xf16>, vector<1xf16>
}
// -----
func.func @chain_572(%v1 : vector<1x1xindex>) -> (tensor<1x2xindex>, tensor<4x2x1xindex>) {
  %v2 = arith.constant dense<[[-9223372036854775808, -1]]> : tensor<1x2xindex>
  %v3 = arith.constant 0 : index
  %v4 = arith.constant 1 : index
  %v6 = func.call @chain_572_5(%v4) : (index) -> index
  %v7 = vector.transfer_write %v1, %v2[%v3, %v6] {in_bounds = [true, true], permutation_map = affine_map<(d0, d1) -> (d0, d1)>} : vector<1x1xindex>, tensor<1x2xindex>
  %v8 = arith.constant dense<[[[-1], [-9223372036854775808]], [[9223372036854775807], [4]]]> : tensor<2x2x1xindex>
  %v9 = arith.constant 1 : index
  %v10 = arith.constant 0 : index
  %v11 = tensor.insert_slice %v7 into %v8[%v9, 0, %v10] [1, 2, 1] [1, 1, 1] : tensor<1x2xindex> into tensor<2x2x1xindex>
  %v12 = arith.constant 0 : index
  %v13 = arith.constant 1 : index
  %v14 = arith.constant 0 : index
  %v16 = func.call @chain_572_15(%v14) : (index) -> index
  %v17 = arith.constant 1 : index
  %v18 = tensor.extract_slice %v11[%v12, %v13, %v16] [2, 0, 1] [1, %v17, 2] : tensor<2x2x1xindex> to tensor<2x0x1xindex>
  %v22 = tensor.pad %v18 low[1, 2, 0] high[1, 0, 0] {
  ^bb0(%v19 : index, %v20 : index, %v21 : index):
  tensor.yield %v14 : index
  } : tensor<2x0x1xindex> to tensor<4x2x1xindex>
  return %v7, %v22 : tensor<1x2xindex>, tensor<4x2x1xindex>
}
func.func private @chain_572_5(%x: index) -> index { return %x : index }
func.func private @chain_572_15(%x: index) -> index { return %x : index }
// -----
func.func @chain_595(%v1 : tensor<4x2xf32>, %v3 : vector<2xf32>, %v4 : vector<2xi1>, %v8 : f32, %v12 : vector<2xi1>) -> (tensor<?x?xf32>) {
  %v2 = tensor.cast %v1 : tensor<4x2xf32> to tensor<?x?xf32>
  %v5 = arith.constant 0 : index
  %v6 = arith.constant 0 : index
  %v7 = vector.mask %v4 { vector.transfer_write %v3, %v2[%v5, %v6] {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d1)>} : vector<2xf32>, tensor<?x?xf32> } : vector<2xi1> -> tensor<?x?xf32>
  %v11 = tensor.pad %v7 nofold low[1, 0] high[0, 0] {
  ^bb0(%v9 : index, %v10 : index):
  tensor.yield %v8 : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %v13 = arith.constant 0 : index
  %v15 = func.call @chain_595_14(%v13) : (index) -> index
  %v16 = arith.constant 0 : index
  %v17 = vector.transfer_write %v3, %v11[%v15, %v16], %v12 {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d1)>} : vector<2xf32>, tensor<?x?xf32>
  %v18 = arith.constant 2 : index
  %v19 = arith.constant 0 : index
  %v21 = func.call @chain_595_20(%v19) : (index) -> index
  %v24 = tensor.pad %v17 low[2, 0] high[%v18, %v21] {
  ^bb0(%v22 : index, %v23 : index):
  tensor.yield %v8 : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  return %v24 : tensor<?x?xf32>
}
func.func private @chain_595_14(%x: index) -> index { return %x : index }
func.func private @chain_595_20(%x: index) -> index { return %x : index }
// -----
func.func @chain_652(%v1 : tensor<2x0x2x2xf32>) -> (tensor<2x?x2x2xf32>, tensor<1x?x2x?xf32>, tensor<1x0x?x?xf32>) {
  %v2 = tensor.cast %v1 : tensor<2x0x2x2xf32> to tensor<2x?x2x2xf32>
  %v3 = arith.constant 0 : index
  %v4 = arith.constant 0 : index
  %v6 = func.call @chain_652_5(%v4) : (index) -> index
  %v7 = arith.constant 1 : index
  %v9 = func.call @chain_652_8(%v7) : (index) -> index
  %v10 = tensor.extract_slice %v2[1, %v3, 0, 1] [1, %v6, 2, %v9] [1, 1, 1, 1] : tensor<2x?x2x2xf32> to tensor<1x?x2x?xf32>
  %v11 = tensor.cast %v10 : tensor<1x?x2x?xf32> to tensor<1x0x?x?xf32>
  return %v2, %v10, %v11 : tensor<2x?x2x2xf32>, tensor<1x?x2x?xf32>, tensor<1x0x?x?xf32>
}
func.func private @chain_652_5(%x: index) -> index { return %x : index }
func.func private @chain_652_8(%x: index) -> index { return %x : index }
// -----
func.func @chain_653(%v1 : tensor<0x2xi1>) -> (tensor<0x4xi1>) {
  %v2 = arith.constant 0 : index
  %v3 = arith.constant dense<true> : tensor<0x2xi1>
  %v4 = tensor.insert_slice %v3 into %v1[%v2, 0] [0, 2] [1, 1] : tensor<0x2xi1> into tensor<0x2xi1>
  %v5 = arith.constant false
  %v8 = tensor.pad %v4 low[0, 0] high[0, 2] {
  ^bb0(%v6 : index, %v7 : index):
  tensor.yield %v5 : i1
  } : tensor<0x2xi1> to tensor<0x4xi1>
  return %v8 : tensor<0x4xi1>
}
// -----
func.func @chain_731(%v1 : tensor<2x0x2x2xi32>) -> (tensor<?xi32>) {
  %v2 = tensor.cast %v1 : tensor<2x0x2x2xi32> to tensor<2x0x2x?xi32>
  %v4 = func.call @chain_731_3(%v2) : (tensor<2x0x2x?xi32>) -> tensor<2x0x2x?xi32>
  %v5 = arith.constant 2 : index
  %v7 = func.call @chain_731_6(%v5) : (index) -> index
  %v8 = tensor.expand_shape %v4 [[0], [1], [2], [3]] output_shape [2, 0, 2, %v7] : tensor<2x0x2x?xi32> into tensor<2x0x2x?xi32>
  %v11 = tensor.collapse_shape %v8 [[0], [1, 2, 3]] : tensor<2x0x2x?xi32> into tensor<2x?xi32>
  %v12 = arith.constant 0 : index
  %v14 = func.call @chain_731_13(%v12) : (index) -> index
  %v15 = tensor.from_elements %v14 : tensor<1xindex>
  %v16 = tensor.reshape %v11(%v15) : (tensor<2x?xi32>, tensor<1xindex>) -> tensor<?xi32>
  %v17 = arith.constant 0 : index
  %v18 = tensor.expand_shape %v16 [[0]] output_shape [%v17] : tensor<?xi32> into tensor<?xi32>
  return %v18 : tensor<?xi32>
}
func.func private @chain_731_3(%x: tensor<2x0x2x?xi32>) -> tensor<2x0x2x?xi32> { return %x : tensor<2x0x2x?xi32> }
func.func private @chain_731_6(%x: index) -> index { return %x : index }
func.func private @chain_731_13(%x: index) -> index { return %x : index }
// -----
func.func @chain_810(%v1 : memref<2x2x1x1xindex>, %v12 : memref<2x1xindex>) -> () {
  %v2 = memref.cast %v1 : memref<2x2x1x1xindex> to memref<?x?x?x1xindex>
  %v4 = func.call @chain_810_3(%v2) : (memref<?x?x?x1xindex>) -> memref<?x?x?x1xindex>
  %v5 = arith.constant 0 : index
  %v6 = memref.subview %v4[0, %v5, 0, 0] [2, 1, 1, 1] [1, 2, 1, 2] : memref<?x?x?x1xindex> to memref<2x1xindex, strided<[?, 2], offset: ?>>
  %v7 = memref.cast %v6 : memref<2x1xindex, strided<[?, 2], offset: ?>> to memref<2x1xindex, strided<[2, ?], offset: 0>>
  %v8 = arith.constant 0 : index
  %v10 = func.call @chain_810_9(%v8) : (index) -> index
  %v11 = memref.subview %v7[0, %v10] [2, 1] [1, 1] : memref<2x1xindex, strided<[2, ?], offset: 0>> to memref<2x1xindex, strided<[2, ?], offset: ?>>
  memref.copy %v11, %v12 : memref<2x1xindex, strided<[2, ?], offset: ?>> to memref<2x1xindex>
  return
}
func.func private @chain_810_3(%x: memref<?x?x?x1xindex>) -> memref<?x?x?x1xindex> { return %x : memref<?x?x?x1xindex> }
func.func private @chain_810_9(%x: index) -> index { return %x : index }
// -----
func.func @chain_835(%v1 : memref<2x2x1x2xi32>, %v13 : memref<2x2x1x2xi32>, %v14 : memref<1x1x2xi32>) -> () {
  %v2 = arith.constant 0 : index
  %v4 = func.call @chain_835_3(%v2) : (index) -> index
  %v5 = arith.constant 0 : index
  %v6 = arith.constant 0 : index
  %v7 = arith.constant 0 : index
  %v8 = arith.constant 1 : i32
  memref.store %v8, %v1[%v4, %v5, %v6, %v7] : memref<2x2x1x2xi32>
  %v10 = arith.constant 1 : index
  %v11 = arith.constant 1 : index
  %v12 = memref.subview %v1[0, 0, 0, 0] [1, 1, 1, 2] [%v10, 1, %v11, 1] : memref<2x2x1x2xi32> to memref<1x1x2xi32, strided<[?, ?, 1], offset: 0>>
  memref.copy %v1, %v13 : memref<2x2x1x2xi32> to memref<2x2x1x2xi32>
  memref.copy %v12, %v14 : memref<1x1x2xi32, strided<[?, ?, 1], offset: 0>> to memref<1x1x2xi32>
  return
}
func.func private @chain_835_3(%x: index) -> index { return %x : index }
// -----
func.func @chain_841(%v1 : memref<3x2x1xf32>, %v4 : memref<3x2x1xf32>, %v5 : memref<2xf32>) -> () {
  %v2 = memref.subview %v1[1, 1, 0] [2, 1, 1] [1, 1, 2] : memref<3x2x1xf32> to memref<2x1xf32, strided<[2, 1], offset: 3>>
  %v3 = memref.subview %v2[0, 0] [2, 1] [1, 1] : memref<2x1xf32, strided<[2, 1], offset: 3>> to memref<2xf32, strided<[2], offset: 3>>
  memref.copy %v1, %v4 : memref<3x2x1xf32> to memref<3x2x1xf32>
  memref.copy %v3, %v5 : memref<2xf32, strided<[2], offset: 3>> to memref<2xf32>
  return
}
// -----
func.func @chain_857(%v1 : tensor<1xi8>, %v5 : i8, %v11 : tensor<i8>) -> (tensor<1xi8>, tensor<i8>) {
  %v2 = tensor.cast %v1 : tensor<1xi8> to tensor<?xi8>
  %v4 = func.call @chain_857_3(%v2) : (tensor<?xi8>) -> tensor<?xi8>
  %v6 = tensor.splat %v5 : tensor<1xi8>
  %v10 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%v1, %v4 : tensor<1xi8>, tensor<?xi8>) outs(%v6 : tensor<1xi8>) {
  ^bb0(%v7 : i8, %v8 : i8, %v9 : i8):
  linalg.yield %v7 : i8
  } -> tensor<1xi8>
  %v12 = linalg.dot ins(%v10, %v4 : tensor<1xi8>, tensor<?xi8>) outs(%v11 : tensor<i8>)  -> tensor<i8>
  %v13 = linalg.fill ins(%v5 : i8) outs(%v12 : tensor<i8>)  -> tensor<i8>
  %v14 = tensor.extract_slice %v13[] [] [] : tensor<i8> to tensor<i8>
  return %v1, %v14 : tensor<1xi8>, tensor<i8>
}
func.func private @chain_857_3(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }
// -----
func.func @chain_914(%v1 : memref<1x1x2xi32>) -> (i32) {
  %v2 = arith.constant 1 : index
  %v3 = memref.subview %v1[0, 0, 0] [1, %v2, 2] [1, 2, 1] : memref<1x1x2xi32> to memref<?x2xi32, strided<[4, 1], offset: 0>>
  %v4 = arith.constant 0 : index
  %v6 = func.call @chain_914_5(%v4) : (index) -> index
  %v7 = arith.constant 0 : index
  %v8 = memref.load %v3[%v6, %v7] : memref<?x2xi32, strided<[4, 1], offset: 0>>
  return %v8 : i32
}
func.func private @chain_914_5(%x: index) -> index { return %x : index }
// -----
func.func @chain_1007(%v1 : tensor<1xf32>) -> (tensor<1xf32>) {
  %v2 = tosa.reduce_sum %v1 {axis = 0 : i32} : (tensor<1xf32>) -> tensor<1xf32>
  %v3 = tosa.cast %v2 {} : (tensor<1xf32>) -> tensor<1xf32>
  return %v3 : tensor<1xf32>
}
// -----
func.func @chain_1393(%v1 : i8, %v2 : i8) -> (f16, i1) {
  %v3 = arith.cmpi eq, %v1, %v2 : i8
  %v4 = arith.uitofp %v3 : i1 to f16
  %v5 = arith.bitcast %v4 : f16 to f16
  %v6 = arith.constant 1.0 : f16
  %v7 = arith.cmpf true, %v5, %v6 : f16
  return %v5, %v7 : f16, i1
}
// -----
func.func @chain_2110(%v1 : memref<4xf32>, %v2 : memref<4x1x4xf32>, %v3 : memref<4x4x1xf32>, %v7 : memref<4x1x1xf32>, %v9 : memref<4xf32>, %v10 : memref<4x1x1xf32>) -> () {
  linalg.broadcast ins(%v1 : memref<4xf32>) outs(%v2 : memref<4x1x4xf32>) dimensions = [1, 2]
  %v4 = memref.cast %v3 : memref<4x4x1xf32> to memref<?x?x1xf32>
  %v6 = func.call @chain_2110_5(%v4) : (memref<?x?x1xf32>) -> memref<?x?x1xf32>
  %v8 = memref.cast %v7 : memref<4x1x1xf32> to memref<?x1x1xf32>
  linalg.batch_matmul ins(%v2, %v6 : memref<4x1x4xf32>, memref<?x?x1xf32>) outs(%v8 : memref<?x1x1xf32>) 
  memref.copy %v1, %v9 : memref<4xf32> to memref<4xf32>
  memref.copy %v8, %v10 : memref<?x1x1xf32> to memref<4x1x1xf32>
  return
}
func.func private @chain_2110_5(%x: memref<?x?x1xf32>) -> memref<?x?x1xf32> { return %x : memref<?x?x1xf32> }
// -----
func.func @chain_2249(%v1 : tensor<2x1x3xf32>) -> (tensor<2x1x3xf32>, tensor<2x1x3xf32>) {
  %v2 = tosa.clamp %v1 {min_val = 1.0 : f32, max_val = 0x7F800000 : f32} : (tensor<2x1x3xf32>) -> tensor<2x1x3xf32>
  %v3 = "tosa.const"() <{values = dense<true> : tensor<1x1x1xi1>}> : () -> tensor<1x1x1xi1>
  %v4 = tosa.select %v3, %v2, %v2 {} : (tensor<1x1x1xi1>, tensor<2x1x3xf32>, tensor<2x1x3xf32>) -> tensor<2x1x3xf32>
  %v5 = tosa.clamp %v4 {min_val = 0xFF800000 : f32, max_val = 0xFF800000 : f32} : (tensor<2x1x3xf32>) -> tensor<2x1x3xf32>
  return %v1, %v5 : tensor<2x1x3xf32>, tensor<2x1x3xf32>
}
// -----
func.func @chain_3253(%v1 : tensor<2x2xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>) {
  %v2 = arith.constant 3 : i32
  %v3 = arith.constant 1 : index
  %v4 = arith.constant 2 : index
  %v8 = tensor.pad %v1 low[%v3, %v4] high[2, 0] {
  ^bb0(%v5 : index, %v6 : index):
  %v7 = arith.index_cast %v5 : index to i32
  tensor.yield %v7 : i32
  } : tensor<2x2xi32> to tensor<?x?xi32>
  %v9 = arith.constant 127 : i8
  %v10 = tensor.empty() : tensor<5x4xi8>
  %v11 = linalg.fill ins(%v9 : i8) outs(%v10 : tensor<5x4xi8>) -> tensor<5x4xi8>
  %v12 = linalg.copy ins(%v11 : tensor<5x4xi8>) outs(%v8 : tensor<?x?xi32>)  -> tensor<?x?xi32>
  return %v8, %v12 : tensor<?x?xi32>, tensor<?x?xi32>
}
// -----
func.func @chain_3384(%v1 : tensor<2x1x2xindex>) -> (tensor<?x1x2xindex>, tensor<?x1x2xindex>, tensor<1x?xindex>) {
  %v2 = tensor.cast %v1 : tensor<2x1x2xindex> to tensor<?x1x2xindex>
  %v4 = func.call @chain_3384_3(%v2) : (tensor<?x1x2xindex>) -> tensor<?x1x2xindex>
  %v5 = arith.constant 0 : index
  %v6 = arith.constant 0 : index
  %v7 = arith.constant 1 : index
  %v8 = arith.constant dense<1> : tensor<1xindex>
  %v9 = tensor.cast %v8 : tensor<1xindex> to tensor<?xindex>
  %v11 = func.call @chain_3384_10(%v9) : (tensor<?xindex>) -> tensor<?xindex>
  %v18 = tensor.cast %v8 : tensor<1xindex> to tensor<?xindex>
  %v19 = linalg.transpose ins(%v11 : tensor<?xindex>) outs(%v18 : tensor<?xindex>) permutation = [0]
  %v20 = tensor.insert_slice %v19 into %v4[%v5, 0, %v6] [1, 1, %v7] [2, 2, 2] : tensor<?xindex> into tensor<?x1x2xindex>
  %v21 = arith.constant 1 : index
  %v22 = arith.constant 2 : index
  %v23 = tensor.extract_slice %v20[0, 0, 0] [1, %v21, %v22] [1, 2, 1] : tensor<?x1x2xindex> to tensor<1x?x?xindex>
  %v34 = arith.constant 0 : index
  %v35 = linalg.fill ins(%v34 : index) outs(%v23 : tensor<1x?x?xindex>)  -> tensor<1x?x?xindex>
  %v36 = tensor.insert_slice %v35 into %v20[0, 0, 0] [1, %v21, %v22] [1, 2, 1] : tensor<1x?x?xindex> into tensor<?x1x2xindex>
  %v37 = arith.constant 4 : index
  %v38 = tensor.empty(%v37) : tensor<1x?xindex>
  %v39 = linalg.unpack %v36 outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %v38 : tensor<?x1x2xindex> -> tensor<1x?xindex>
  return %v20, %v36, %v39 : tensor<?x1x2xindex>, tensor<?x1x2xindex>, tensor<1x?xindex>
}
func.func private @chain_3384_3(%x: tensor<?x1x2xindex>) -> tensor<?x1x2xindex> { return %x : tensor<?x1x2xindex> }
func.func private @chain_3384_10(%x: tensor<?xindex>) -> tensor<?xindex> { return %x : tensor<?xindex> }
// -----
func.func @chain_4678(%v1 : tensor<3x2xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %v2 = tensor.cast %v1 : tensor<3x2xf32> to tensor<?x?xf32>
  %v4 = func.call @chain_4678_3(%v2) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %v5 = tosa.concat %v4 {axis = 1 : i32} : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %v6 = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v7 = tosa.tile %v5, %v6 {} : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  %v8 = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v9 = tosa.tile %v7, %v8 {} : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %v7, %v9 : tensor<?x?xf32>, tensor<?x?xf32>
}
func.func private @chain_4678_3(%x: tensor<?x?xf32>) -> tensor<?x?xf32> { return %x : tensor<?x?xf32> }
// -----
func.func @chain_5198(%v1 : i8) -> (index, index, index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = arith.constant 1 : index
  %v4 = affine.apply affine_map<(d0)[s0] -> ((1 floordiv 1))>(%v2)[%v3]
  %v5 = affine.apply affine_map<(d0) -> (d0 mod 4)>(%v4)
  %v8 = arith.constant 2 : index
  %v10 = func.call @chain_5198_9(%v8) : (index) -> index
  %v6, %v7 = affine.delinearize_index %v5 into (%v10, 2) : index, index
  %v11 = affine.linearize_index [%v6, %v7] by (2) : index
  %v12 = arith.constant 10 : index
  %v13 = affine.max affine_map<(d0)[s0] -> ((d0 * 4))>(%v11)[%v12]
  %v14 = affine.apply affine_map<(d0) -> (d0 mod 48)>(%v13)
  %v18 = arith.constant 4 : index
  %v20 = func.call @chain_5198_19(%v18) : (index) -> index
  %v15, %v16, %v17 = affine.delinearize_index %v14 into (4, 3, %v20) : index, index, index
  %v21 = arith.constant 4 : index
  %v23 = func.call @chain_5198_22(%v21) : (index) -> index
  %v24 = affine.linearize_index [%v15, %v16, %v17] by (%v23, 3, 4) : index
  return %v2, %v4, %v24 : index, index, index
}
func.func private @chain_5198_9(%x: index) -> index { return %x : index }
func.func private @chain_5198_19(%x: index) -> index { return %x : index }
func.func private @chain_5198_22(%x: index) -> index { return %x : index }
// -----
func.func @chain_5254(%v1 : vector<i1>, %v2 : vector<i1>) -> (vector<3xi1>, i1) {
  %v3 = vector.shuffle %v1, %v2 [1, 0, 0] : vector<i1>, vector<i1>
  %v4 = vector.extract_strided_slice %v3 {offsets = [1], sizes = [2], strides = [1]} : vector<3xi1> to vector<2xi1>
  %v5 = vector.shape_cast %v4 : vector<2xi1> to vector<2xi1>
  %v6 = vector.extract %v5[0] : i1 from vector<2xi1>
  return %v3, %v6 : vector<3xi1>, i1
}
// -----
func.func @chain_5497(%v9 : i32) -> (tensor<1x2x0xi32>, tensor<?x?x?xi32>, tensor<?x?x?xi32>) {
  %v1 = arith.constant 1 : i32
  %v2 = tensor.splat %v1 : tensor<1x2x0xi32>
  %v3 = tensor.cast %v2 : tensor<1x2x0xi32> to tensor<?x?x?xi32>
  %v4 = arith.constant 0 : index
  %v5 = arith.constant 1 : index
  %v6 = arith.constant 0 : index
  %v8 = func.call @chain_5497_7(%v6) : (index) -> index
  %v10 = arith.constant 1 : index
  %v11 = arith.constant 0 : index
  %v12 = tensor.empty(%v10, %v11) : tensor<?x2x?xi32>
  %v13 = linalg.fill ins(%v9 : i32) outs(%v12 : tensor<?x2x?xi32>) -> tensor<?x2x?xi32>
  %v22 = arith.constant 0 : index
  %v23 = arith.constant 1 : index
  %v24 = tensor.extract_slice %v13[0, 0, %v22] [1, 2, 0] [1, 1, %v23] : tensor<?x2x?xi32> to tensor<2x0xi32>
  %v25 = tensor.insert_slice %v24 into %v13[0, 0, %v22] [1, 2, 0] [1, 1, %v23] : tensor<2x0xi32> into tensor<?x2x?xi32>
  %v26 = tensor.insert_slice %v25 into %v3[0, 0, %v4] [%v5, 2, %v8] [1, 1, 2] : tensor<?x2x?xi32> into tensor<?x?x?xi32>
  %v31 = tensor.pad %v26 low[0, 2, 0] high[2, 2, 1] {
  ^bb0(%v27 : index, %v28 : index, %v29 : index):
  %v30 = arith.index_cast %v27 : index to i32
  tensor.yield %v30 : i32
  } : tensor<?x?x?xi32> to tensor<?x?x?xi32>
  return %v2, %v3, %v31 : tensor<1x2x0xi32>, tensor<?x?x?xi32>, tensor<?x?x?xi32>
}
func.func private @chain_5497_7(%x: index) -> index { return %x : index }
// -----
func.func @chain_6081(%v1 : vector<i32>, %v2 : vector<i32>) -> (vector<i32>) {
  %v3, %v4 = arith.addui_extended %v2, %v1 : vector<i32>, vector<i1>
  %v5 = arith.extsi %v4 : vector<i1> to vector<i32>
  return %v5 : vector<i32>
}
// -----
func.func @chain_7187(%v44 : tensor<2x0x2xindex>, %v75 : tensor<2x0x2xindex>, %v76 : tensor<2x0x2xindex>) -> (tensor<2x0x2xindex>) {
  %v1 = arith.constant dense<100> : tensor<2x0x2xindex>
  %v2 = arith.constant dense<3> : tensor<2x0x2xindex>
  %v15, %v16 = affine.for %v3 = 1 to 2 step 1 iter_args(%v4 = %v1, %v5 = %v2) -> (tensor<2x0x2xindex>, tensor<2x0x2xindex>) {
  %v6 = arith.constant 0 : index
  %v7 = arith.constant 1 : index
  %v8 = arith.constant 0 : index
  %v10 = func.call @chain_7187_9(%v8) : (index) -> index
  %v11 = arith.constant 1 : index
  %v12 = tensor.extract_slice %v5[0, %v6, 1] [%v7, %v10, 1] [2, 2, %v11] : tensor<2x0x2xindex> to tensor<?x?x1xindex>
  %v13 = bufferization.alloc_tensor() copy(%v12) : tensor<?x?x1xindex>
  %v14 = tensor.insert_slice %v13 into %v5[0, %v6, 1] [%v7, %v10, 1] [2, 2, %v11] : tensor<?x?x1xindex> into tensor<2x0x2xindex>
  affine.yield %v4, %v14 : tensor<2x0x2xindex>, tensor<2x0x2xindex>
  }
  %v17 = arith.constant 0 : index
  %v18 = arith.constant 0 : index
  %v19 = arith.constant 4 : index
  %v69, %v70, %v71 = scf.while (%v20 = %v17, %v21 = %v15, %v22 = %v1) : (index, tensor<2x0x2xindex>, tensor<2x0x2xindex>) -> (index, tensor<2x0x2xindex>, tensor<2x0x2xindex>) {
  %v26 = arith.cmpi slt, %v20, %v18 : index
  %v27 = arith.constant 0 : index
  %v29 = func.call @chain_7187_28(%v27) : (index) -> index
  %v30 = arith.constant 0 : index
  %v31 = arith.constant 0 : index
  %v32 = arith.constant dense<100> : tensor<2x0x2xindex>
  %v33 = tensor.cast %v32 : tensor<2x0x2xindex> to tensor<2x?x2xindex>
  %v35 = func.call @chain_7187_34(%v33) : (tensor<2x?x2xindex>) -> tensor<2x?x2xindex>
  %v36 = tensor.insert_slice %v35 into %v22[0, %v29, %v30] [2, %v31, 2] [1, 2, 1] : tensor<2x?x2xindex> into tensor<2x0x2xindex>
  %v37 = tensor.splat %v27 : tensor<2x0x2xindex>
  %v38 = arith.constant 0 : index
  %v39 = arith.constant -1 : index
  %v40 = arith.constant 4 : index
  %v45, %v46 = scf.for %v41 = %v38 to %v39 step %v40 iter_args(%v42 = %v22, %v43 = %v37) -> (tensor<2x0x2xindex>, tensor<2x0x2xindex>) : index {
  scf.yield %v44, %v36 : tensor<2x0x2xindex>, tensor<2x0x2xindex>
  }
  scf.condition(%v26) %v20, %v36, %v45 : index, tensor<2x0x2xindex>, tensor<2x0x2xindex>
  } do {
  ^bb0(%v23 : index, %v24 : tensor<2x0x2xindex>, %v25 : tensor<2x0x2xindex>):
  %v47 = arith.addi %v23, %v19 : index
  %v68 = tensor.cast %v25 : tensor<2x0x2xindex> to tensor<2x0x2xindex>
  scf.yield %v47, %v24, %v68 : index, tensor<2x0x2xindex>, tensor<2x0x2xindex>
  }
  %v79 = affine.for %v72 = 1 to 0 step 1 iter_args(%v73 = %v70) -> (tensor<2x0x2xindex>) {
  %v74 = arith.constant false
  %v77, %v78 = scf.if %v74 -> (tensor<2x0x2xindex>, tensor<2x0x2xindex>) {
  scf.yield %v1, %v75 : tensor<2x0x2xindex>, tensor<2x0x2xindex>
  } else {
  scf.yield %v73, %v76 : tensor<2x0x2xindex>, tensor<2x0x2xindex>
  }
  affine.yield %v78 : tensor<2x0x2xindex>
  }
  return %v79 : tensor<2x0x2xindex>
}
func.func private @chain_7187_9(%x: index) -> index { return %x : index }
func.func private @chain_7187_28(%x: index) -> index { return %x : index }
func.func private @chain_7187_34(%x: tensor<2x?x2xindex>) -> tensor<2x?x2xindex> { return %x : tensor<2x?x2xindex> }
// -----
func.func @chain_8355(%v1 : tensor<2xf32>, %v10 : tensor<1xf32>) -> (tensor<1xf32>) {
  %v12 = scf.forall (%v2) in (2) shared_outs(%v3 = %v1) -> (tensor<2xf32>) {
  %v4 = tensor.extract_slice %v3[%v2] [1] [1] : tensor<2xf32> to tensor<1xf32>
  %v5 = arith.constant -128 : i8
  %v6 = arith.constant 0 : i8
  %v7 = arith.constant 127 : i8
  %v11 = scf.for %v8 = %v5 to %v6 step %v7 iter_args(%v9 = %v4) -> (tensor<1xf32>) : i8 {
  scf.yield %v10 : tensor<1xf32>
  }
  scf.forall.in_parallel {
  tensor.parallel_insert_slice %v11 into %v3[%v2] [1] [1] : tensor<1xf32> into tensor<2xf32>
  }
  }
  %v13 = tensor.extract_slice %v12[1] [1] [1] : tensor<2xf32> to tensor<1xf32>
  return %v13 : tensor<1xf32>
}
// -----
func.func @chain_31826(%v1 : memref<2x1xindex>, %v9 : index, %v11 : memref<2xindex>, %v19 : memref<1xindex>, %v20 : memref<2xindex>) -> () {
  %v2 = arith.constant 1 : index
  %v3 = memref.reinterpret_cast %v1 to offset: [%v2], sizes: [1], strides: [1] : memref<2x1xindex> to memref<1xindex, strided<[1], offset: ?>>
  %v4 = arith.constant 2 : index
  %v6 = func.call @chain_31826_5(%v4) : (index) -> index
  %v7 = memref.subview %v3[0] [1] [%v6] : memref<1xindex, strided<[1], offset: ?>> to memref<1xindex, strided<[?], offset: ?>>
  %v8 = arith.constant 0 : index
  %v10 = vector.transfer_read %v7[%v8], %v9 {in_bounds = [true], permutation_map = affine_map<(d0) -> (0)>} : memref<1xindex, strided<[?], offset: ?>>, vector<1xindex>
  %v12 = arith.constant 0 : index
  %v14 = func.call @chain_31826_13(%v12) : (index) -> index
  %v15 = vector.create_mask %v14 : vector<1xi1>
  %v16 = arith.constant 0 : index
  %v18 = func.call @chain_31826_17(%v16) : (index) -> index
  vector.transfer_write %v10, %v11[%v18], %v15 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<1xindex>, memref<2xindex>
  memref.copy %v7, %v19 : memref<1xindex, strided<[?], offset: ?>> to memref<1xindex>
  memref.copy %v11, %v20 : memref<2xindex> to memref<2xindex>
  return
}
func.func private @chain_31826_5(%x: index) -> index { return %x : index }
func.func private @chain_31826_13(%x: index) -> index { return %x : index }
func.func private @chain_31826_17(%x: index) -> index { return %x : index }
// -----
func.func @carry_of_poison(%x: i8) -> i8 {
  %poison = ub.poison : i8
  %one = arith.constant 1 : i8
  %sum, %carry = arith.addui_extended %one, %poison : i8, i1
  %bit = arith.extui %carry : i1 to i8
  %both = arith.addi %sum, %bit : i8
  return %both : i8
}
// -----
func.func @difference_of_dynamic_tensors(%x: tensor<?xi16>, %y: tensor<?xi16>) -> tensor<?xi16> {
  %apart = arith.subi %x, %y : tensor<?xi16>
  %negated = arith.subi %apart, %x : tensor<?xi16>
  return %negated : tensor<?xi16>
}
// -----
func.func @chain_34462(%v6 : index) -> (tensor<1x1xindex>) {
  %v1 = arith.constant 3 : index
  %v2 = tensor.splat %v1 : tensor<1x1xindex>
  %v3 = tensor.cast %v2 : tensor<1x1xindex> to tensor<1x?xindex>
  %v5 = func.call @chain_34462_4(%v3) : (tensor<1x?xindex>) -> tensor<1x?xindex>
  %v7 = linalg.fill ins(%v6 : index) outs(%v5 : tensor<1x?xindex>)  -> tensor<1x?xindex>
  %v8 = tensor.concat dim(0) %v7 : (tensor<1x?xindex>) -> tensor<1x1xindex>
  return %v8 : tensor<1x1xindex>
}
func.func private @chain_34462_4(%x: tensor<1x?xindex>) -> tensor<1x?xindex> { return %x : tensor<1x?xindex> }
// -----
func.func @chain_1251(%v1 : i8, %v13 : i8) -> (tensor<?xi8>) {
  %v2 = arith.constant 2 : index
  %v3 = tensor.empty(%v2) : tensor<?x1xi8>
  %v4 = linalg.fill ins(%v1 : i8) outs(%v3 : tensor<?x1xi8>) -> tensor<?x1xi8>
  %v5 = arith.constant 1 : i8
  %v6 = arith.constant 2 : index
  %v8 = func.call @chain_1251_7(%v6) : (index) -> index
  %v9 = tensor.empty(%v8) : tensor<?x1xi8>
  %v10 = linalg.fill ins(%v5 : i8) outs(%v9 : tensor<?x1xi8>) -> tensor<?x1xi8>
  %v11 = arith.subi %v10, %v4 overflow<nsw> : tensor<?x1xi8>
  %v12 = sparse_tensor.convert %v11 : tensor<?x1xi8> to tensor<?x1xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : compressed)}>>
  %v14 = arith.constant 2 : index
  %v15 = tensor.empty(%v14) : tensor<?x1xi8>
  %v16 = linalg.fill ins(%v13 : i8) outs(%v15 : tensor<?x1xi8>) -> tensor<?x1xi8>
  %v17 = arith.constant dense<7> : tensor<2xi8>
  %v18 = tensor.cast %v17 : tensor<2xi8> to tensor<?xi8>
  %v24 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%v12, %v16 : tensor<?x1xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : compressed)}>>, tensor<?x1xi8>) outs(%v18 : tensor<?xi8>) {
  ^bb0(%v19 : i8, %v20 : i8, %v21 : i8):
  %v22 = arith.ori %v20, %v19 : i8
  %v23 = arith.maxsi %v21, %v22 : i8
  linalg.yield %v23 : i8
  } -> tensor<?xi8>
  %v25 = arith.constant dense<[4, 127]> : tensor<2xi8>
  %v26 = tensor.cast %v25 : tensor<2xi8> to tensor<?xi8>
  %v27 = arith.subi %v26, %v24 overflow<nsw> : tensor<?xi8>
  return %v27 : tensor<?xi8>
}
func.func private @chain_1251_7(%x: index) -> index { return %x : index }
// -----
func.func @chain_1278(%v1 : i8, %v9 : i8) -> (tensor<?xi8>) {
  %v2 = arith.constant 1 : index
  %v3 = tensor.splat %v1[%v2] : tensor<?x1xi8>
  %v4 = sparse_tensor.convert %v3 : tensor<?x1xi8> to tensor<?x1xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
  %v5 = arith.constant dense<[[1]]> : tensor<1x1xi8>
  %v6 = tensor.cast %v5 : tensor<1x1xi8> to tensor<?x1xi8>
  %v8 = func.call @chain_1278_7(%v6) : (tensor<?x1xi8>) -> tensor<?x1xi8>
  %v10 = tensor.empty() : tensor<1xi8>
  %v11 = linalg.fill ins(%v9 : i8) outs(%v10 : tensor<1xi8>) -> tensor<1xi8>
  %v12 = tensor.cast %v11 : tensor<1xi8> to tensor<?xi8>
  %v18 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%v4, %v8 : tensor<?x1xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>, tensor<?x1xi8>) outs(%v12 : tensor<?xi8>) {
  ^bb0(%v13 : i8, %v14 : i8, %v15 : i8):
  %v16 = arith.muli %v13, %v14 : i8
  %v17 = arith.subi %v15, %v16 : i8
  linalg.yield %v17 : i8
  } -> tensor<?xi8>
  %v19 = tensor.collapse_shape %v18 [[0]] : tensor<?xi8> into tensor<?xi8>
  return %v19 : tensor<?xi8>
}
func.func private @chain_1278_7(%x: tensor<?x1xi8>) -> tensor<?x1xi8> { return %x : tensor<?x1xi8> }
// -----
func.func @chain_1286() -> (tensor<?x4xi8>, tensor<?xi8>, tensor<?xi8>) {
  %v1 = arith.constant 2 : i8
  %v2 = tensor.empty() : tensor<3x4xi8>
  %v3 = linalg.fill ins(%v1 : i8) outs(%v2 : tensor<3x4xi8>) -> tensor<3x4xi8>
  %v4 = tensor.cast %v3 : tensor<3x4xi8> to tensor<?x4xi8>
  %v6 = func.call @chain_1286_5(%v4) : (tensor<?x4xi8>) -> tensor<?x4xi8>
  %v7 = sparse_tensor.convert %v6 : tensor<?x4xi8> to tensor<?x4xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
  %v8 = sparse_tensor.convert %v7 : tensor<?x4xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>> to tensor<?x4xi8>
  %v9 = tensor.collapse_shape %v8 [[0, 1]] : tensor<?x4xi8> into tensor<?xi8>
  %v10 = arith.constant dense<[-128, 0, -1, -7, 4, 0, 2, -1, -1, -1, 3, 7]> : tensor<12xi8>
  %v11 = tensor.cast %v10 : tensor<12xi8> to tensor<?xi8>
  %v13 = func.call @chain_1286_12(%v11) : (tensor<?xi8>) -> tensor<?xi8>
  %v14 = arith.subi %v9, %v13 : tensor<?xi8>
  return %v8, %v9, %v14 : tensor<?x4xi8>, tensor<?xi8>, tensor<?xi8>
}
func.func private @chain_1286_5(%x: tensor<?x4xi8>) -> tensor<?x4xi8> { return %x : tensor<?x4xi8> }
func.func private @chain_1286_12(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }
// -----
func.func @chain_52156() -> (i32) {
  %v1 = arith.constant 255.5 : f32
  %v2 = arith.bitcast %v1 : f32 to f32
  %v3 = arith.truncf %v2 to_nearest_even : f32 to bf16
  %v4 = arith.fptosi %v3 : bf16 to i16
  %v5 = arith.extui %v4 : i16 to i32
  return %v5 : i32
}
// -----
func.func @chain_54553(%v1 : tensor<4x4xi8>, %v3 : tensor<4x4xi8>, %v4 : i8, %v14 : tensor<4x4xi8>) -> (tensor<4xi8>, tensor<4xi8>) {
  %v2 = sparse_tensor.convert %v1 : tensor<4x4xi8> to tensor<4x4xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : compressed)}>>
  %v5 = tensor.empty() : tensor<4x4xi8>
  %v6 = linalg.fill ins(%v4 : i8) outs(%v5 : tensor<4x4xi8>) -> tensor<4x4xi8>
  %v12 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%v2, %v3 : tensor<4x4xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : compressed)}>>, tensor<4x4xi8>) outs(%v6 : tensor<4x4xi8>) {
  ^bb0(%v7 : i8, %v8 : i8, %v9 : i8):
  %v10 = arith.muli %v7, %v8 : i8
  %v11 = arith.muli %v9, %v10 : i8
  linalg.yield %v11 : i8
  } -> tensor<4x4xi8>
  %v13 = sparse_tensor.convert %v12 : tensor<4x4xi8> to tensor<4x4xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
  %v15 = arith.constant dense<[0, -7, -7, 0]> : tensor<4xi8>
  %v21 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%v13, %v14 : tensor<4x4xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>, tensor<4x4xi8>) outs(%v15 : tensor<4xi8>) {
  ^bb0(%v16 : i8, %v17 : i8, %v18 : i8):
  %v19 = arith.muli %v17, %v16 : i8
  %v20 = arith.addi %v18, %v19 : i8
  linalg.yield %v20 : i8
  } -> tensor<4xi8>
  %v22 = arith.constant dense<-7> : tensor<4xi8>
  %v23 = arith.muli %v22, %v21 : tensor<4xi8>
  return %v21, %v23 : tensor<4xi8>, tensor<4xi8>
}
// -----
func.func @chain_54570(%v8 : i8, %v26 : i8) -> (tensor<?xi8>) {
  %v1 = arith.constant 2 : i8
  %v2 = arith.constant 2 : index
  %v4 = func.call @chain_54570_3(%v2) : (index) -> index
  %v5 = tensor.empty(%v4) : tensor<?x3xi8>
  %v6 = linalg.fill ins(%v1 : i8) outs(%v5 : tensor<?x3xi8>) -> tensor<?x3xi8>
  %v7 = sparse_tensor.convert %v6 : tensor<?x3xi8> to tensor<?x3xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
  %v9 = tensor.empty() : tensor<2x3xi8>
  %v10 = linalg.fill ins(%v8 : i8) outs(%v9 : tensor<2x3xi8>) -> tensor<2x3xi8>
  %v11 = tensor.cast %v10 : tensor<2x3xi8> to tensor<?x3xi8>
  %v13 = func.call @chain_54570_12(%v11) : (tensor<?x3xi8>) -> tensor<?x3xi8>
  %v14 = arith.constant -1 : i8
  %v15 = tensor.empty() : tensor<2xi8>
  %v16 = linalg.fill ins(%v14 : i8) outs(%v15 : tensor<2xi8>) -> tensor<2xi8>
  %v17 = tensor.cast %v16 : tensor<2xi8> to tensor<?xi8>
  %v23 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%v7, %v13 : tensor<?x3xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>, tensor<?x3xi8>) outs(%v17 : tensor<?xi8>) {
  ^bb0(%v18 : i8, %v19 : i8, %v20 : i8):
  %v21 = arith.subi %v19, %v18 : i8
  %v22 = arith.muli %v20, %v21 : i8
  linalg.yield %v22 : i8
  } -> tensor<?xi8>
  %v24 = sparse_tensor.convert %v23 : tensor<?xi8> to tensor<?xi8, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
  %v25 = tensor.cast %v16 : tensor<2xi8> to tensor<?xi8>
  %v27 = arith.constant 2 : index
  %v28 = tensor.empty(%v27) : tensor<?xi8>
  %v29 = linalg.fill ins(%v26 : i8) outs(%v28 : tensor<?xi8>) -> tensor<?xi8>
  %v34 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%v24, %v25 : tensor<?xi8, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>, tensor<?xi8>) outs(%v29 : tensor<?xi8>) {
  ^bb0(%v30 : i8, %v31 : i8, %v32 : i8):
  %v33 = arith.addi %v30, %v31 : i8
  linalg.yield %v33 : i8
  } -> tensor<?xi8>
  %v35 = arith.constant 2 : index
  %v36 = tensor.expand_shape %v34 [[0]] output_shape [%v35] : tensor<?xi8> into tensor<?xi8>
  return %v36 : tensor<?xi8>
}
func.func private @chain_54570_3(%x: index) -> index { return %x : index }
func.func private @chain_54570_12(%x: tensor<?x3xi8>) -> tensor<?x3xi8> { return %x : tensor<?x3xi8> }
// -----
func.func @chain_55772(%v33 : tensor<2x1x1x2xf32>) -> (tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>) {
  %v1 = arith.constant dense<[[[[-0.0, 0x7F7FFFFF]]], [[[255.5, 0x7F7FFFFF]]]]> : tensor<2x1x1x2xf32>
  %v2 = tensor.cast %v1 : tensor<2x1x1x2xf32> to tensor<2x1x?x2xf32>
  %v3 = arith.constant 2 : index
  %v5 = func.call @chain_55772_4(%v3) : (index) -> index
  %v6 = arith.constant 2 : index
  %v7 = tensor.extract_slice %v2[0, 0, 0, 0] [%v5, 1, 1, %v6] [1, 1, 2, 1] : tensor<2x1x?x2xf32> to tensor<?x1x1x?xf32>
  %v8 = arith.constant -2 : index
  %v9 = arith.constant 3 : index
  %v10 = arith.constant 1 : index
  %v12 = func.call @chain_55772_11(%v10) : (index) -> index
  %v49, %v50, %v51 = scf.while (%v13 = %v8, %v14 = %v7, %v15 = %v7) : (index, tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>) -> (index, tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>) {
  %v19 = arith.cmpi slt, %v13, %v9 : index
  %v21 = scf.if %v19 -> (tensor<?x1x1x?xf32>) {
  scf.yield %v14 : tensor<?x1x1x?xf32>
  } else {
  scf.yield %v15 : tensor<?x1x1x?xf32>
  }
  scf.condition(%v19) %v13, %v21, %v14 : index, tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>
  } do {
  ^bb0(%v16 : index, %v17 : tensor<?x1x1x?xf32>, %v18 : tensor<?x1x1x?xf32>):
  %v22 = arith.addi %v16, %v12 : index
  %v24 = arith.constant 0 : index
  %v25 = arith.constant 0 : index
  %v26 = arith.constant 0 : index
  %v27 = arith.constant 1 : index
  %v28 = arith.constant 1.0 : f32
  %v29 = tensor.insert %v28 into %v17[%v24, %v25, %v26, %v27] : tensor<?x1x1x?xf32>
  %v47, %v48 = scf.index_switch %v6 -> tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32> case 0 {
  %v30 = tensor.cast %v1 : tensor<2x1x1x2xf32> to tensor<?x1x1x?xf32>
  %v32 = func.call @chain_55772_31(%v30) : (tensor<?x1x1x?xf32>) -> tensor<?x1x1x?xf32>
  scf.yield %v32, %v29 : tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>
  } case 1 {
  %v34 = tensor.cast %v33 : tensor<2x1x1x2xf32> to tensor<?x1x1x?xf32>
  %v35 = arith.constant -0.0 : f32
  %v36 = arith.constant 2 : index
  %v38 = func.call @chain_55772_37(%v36) : (index) -> index
  %v39 = arith.constant 2 : index
  %v40 = tensor.splat %v35[%v38, %v39] : tensor<?x1x1x?xf32>
  scf.yield %v34, %v40 : tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>
  } default {
  %v41 = tensor.cast %v33 : tensor<2x1x1x2xf32> to tensor<?x1x1x?xf32>
  %v43 = func.call @chain_55772_42(%v41) : (tensor<?x1x1x?xf32>) -> tensor<?x1x1x?xf32>
  %v44 = arith.constant 2 : index
  %v45 = arith.constant 2 : index
  %v46 = tensor.splat %v28[%v44, %v45] : tensor<?x1x1x?xf32>
  scf.yield %v43, %v46 : tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>
  }
  scf.yield %v22, %v29, %v47 : index, tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>
  }
  return %v7, %v51 : tensor<?x1x1x?xf32>, tensor<?x1x1x?xf32>
}
func.func private @chain_55772_4(%x: index) -> index { return %x : index }
func.func private @chain_55772_11(%x: index) -> index { return %x : index }
func.func private @chain_55772_31(%x: tensor<?x1x1x?xf32>) -> tensor<?x1x1x?xf32> { return %x : tensor<?x1x1x?xf32> }
func.func private @chain_55772_37(%x: index) -> index { return %x : index }
func.func private @chain_55772_42(%x: tensor<?x1x1x?xf32>) -> tensor<?x1x1x?xf32> { return %x : tensor<?x1x1x?xf32> }
// -----
func.func @chain_55850(%v1 : tensor<2xi32>, %v15 : i32, %v17 : tensor<2xi32>) -> (tensor<2xi32>, tensor<2x1xi32>, tensor<2x1xi32>, tensor<2xi32>) {
  %v2 = arith.constant 2 : index
  %v4 = func.call @chain_55850_3(%v2) : (index) -> index
  %v5 = arith.constant 1 : index
  %v6 = tensor.from_elements %v4, %v5 : tensor<2xindex>
  %v7 = tensor.reshape %v1(%v6) : (tensor<2xi32>, tensor<2xindex>) -> tensor<2x1xi32>
  %v8 = tensor.expand_shape %v7 [[0], [1]] output_shape [2, 1] : tensor<2x1xi32> into tensor<2x1xi32>
  %v10 = arith.constant dense<4> : tensor<2x1xi32>
  %v11 = arith.muli %v10, %v8 : tensor<2x1xi32>
  %v14 = sparse_tensor.convert %v11 : tensor<2x1xi32> to tensor<2x1xi32, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
  %v16 = tensor.splat %v15 : tensor<2x1xi32>
  %v23 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%v14, %v16 : tensor<2x1xi32, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>, tensor<2x1xi32>) outs(%v17 : tensor<2xi32>) {
  ^bb0(%v18 : i32, %v19 : i32, %v20 : i32):
  %v21 = arith.minsi %v19, %v18 : i32
  %v22 = arith.muli %v20, %v21 : i32
  linalg.yield %v22 : i32
  } -> tensor<2xi32>
  return %v1, %v8, %v11, %v23 : tensor<2xi32>, tensor<2x1xi32>, tensor<2x1xi32>, tensor<2xi32>
}
func.func private @chain_55850_3(%x: index) -> index { return %x : index }
// -----
func.func @chain_55871(%v1 : i8) -> (tensor<1x2xi8>, tensor<1x2xi8>, tensor<1x2xi8>) {
  %v2 = tensor.splat %v1 : tensor<1x2xi8>
  %v3 = tensor.cast %v2 : tensor<1x2xi8> to tensor<1x?xi8>
  %v4 = tensor.cast %v3 : tensor<1x?xi8> to tensor<1x2xi8>
  %v5 = sparse_tensor.convert %v4 : tensor<1x2xi8> to tensor<1x2xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
  %v6 = sparse_tensor.convert %v5 : tensor<1x2xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>> to tensor<1x2xi8>
  %v7 = sparse_tensor.convert %v6 : tensor<1x2xi8> to tensor<1x2xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : compressed)}>>
  %v8 = sparse_tensor.convert %v7 : tensor<1x2xi8, #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : compressed)}>> to tensor<1x2xi8>
  %v9 = arith.subi %v4, %v8 : tensor<1x2xi8>
  return %v4, %v6, %v9 : tensor<1x2xi8>, tensor<1x2xi8>, tensor<1x2xi8>
}
// -----
func.func @constants_that_crash_their_folds(%x: i32) -> (i32, vector<2xi64>) {
  %poison = ub.poison : i32
  %alone = tensor.from_elements %poison : tensor<1xi32>
  %c0 = arith.constant 0 : index
  %filled = tensor.insert %x into %alone[%c0] : tensor<1xi32>
  %back = tensor.extract %filled[%c0] : tensor<1xi32>
  %indices = arith.constant dense<3> : vector<2xindex>
  %words = vector.bitcast %indices : vector<2xindex> to vector<2xi64>
  return %back, %words : i32, vector<2xi64>
}
// -----
func.func @chain_58234() -> (tensor<1xi32>) {
  %v1 = arith.constant dense<[1.0]> : tensor<1xf32>
  %v2 = tosa.cast %v1 {} : (tensor<1xf32>) -> tensor<1xi1>
  %v3 = arith.constant dense<-3.0> : tensor<1xf32>
  %v4 = tosa.select %v2, %v1, %v3 {} : (tensor<1xi1>, tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
  %v5 = tosa.cast %v4 {} : (tensor<1xf32>) -> tensor<1xi32>
  %v6 = tosa.reduce_max %v5 {axis = 0 : i32} : (tensor<1xi32>) -> tensor<1xi32>
  return %v6 : tensor<1xi32>
}

// -----
func.func @chain_310676(%v3 : tensor<2xi32>, %v11 : tensor<2xi32>, %v12 : tensor<2xi32>) -> (tensor<2xi32>, tensor<?xi32>) {
  %v1 = arith.constant dense<-7> : tensor<2xi32>
  %v2 = sparse_tensor.convert %v1 : tensor<2xi32> to tensor<2xi32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
  %v9 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%v2, %v3 : tensor<2xi32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>, tensor<2xi32>) outs(%v1 : tensor<2xi32>) {
  ^bb0(%v4 : i32, %v5 : i32, %v6 : i32):
  %v7 = arith.andi %v4, %v5 : i32
  %v8 = arith.subi %v6, %v7 : i32
  linalg.yield %v8 : i32
  } -> tensor<2xi32>
  %v10 = sparse_tensor.convert %v9 : tensor<2xi32> to tensor<2xi32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
  %v17 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%v10, %v11 : tensor<2xi32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>, tensor<2xi32>) outs(%v12 : tensor<2xi32>) {
  ^bb0(%v13 : i32, %v14 : i32, %v15 : i32):
  %v16 = arith.andi %v13, %v14 : i32
  linalg.yield %v16 : i32
  } -> tensor<2xi32>
  %v18 = tensor.cast %v17 : tensor<2xi32> to tensor<?xi32>
  return %v1, %v18 : tensor<2xi32>, tensor<?xi32>
}
// -----
func.func @reshape_of_no_axes(%source : tensor<i32>, %size : index) -> tensor<?x1xi32> {
  %one = arith.constant 1 : index
  %shape = tensor.from_elements %one, %one : tensor<2xindex>
  %reshaped = tensor.reshape %source(%shape) : (tensor<i32>, tensor<2xindex>) -> tensor<?x1xi32>
  return %reshaped : tensor<?x1xi32>
}

// -----
func.func @chain_329430(%v5 : vector<4x4xi1>) -> (f32, vector<2xf32>) {
  %v1 = arith.constant dense<-3.0> : vector<4xf32>
  %v2 = vector.broadcast %v1 : vector<4xf32> to vector<4xf32>
  %v3 = vector.broadcast %v2 : vector<4xf32> to vector<4x4xf32>
  %v4 = arith.constant 0.0 : f32
  %v6 = vector.mask %v5 { vector.multi_reduction <maximumf>, %v3, %v4 [0, 1] : vector<4x4xf32> to f32 } : vector<4x4xi1> -> f32
  %v7 = vector.broadcast %v6 : f32 to vector<2xf32>
  return %v6, %v7 : f32, vector<2xf32>
}

// -----
func.func @chain_331397(%v1 : tensor<2x2x1x2xi8>) -> (tensor<2x2x1x6xi8>) {
  %v2 = bufferization.alloc_tensor() copy(%v1) : tensor<2x2x1x2xi8>
  %v3 = arith.constant dense<7> : tensor<2x2x1x0xi8>
  %v4 = tensor.cast %v3 : tensor<2x2x1x0xi8> to tensor<2x2x?x?xi8>
  %v6 = func.call @chain_331397_5(%v4) : (tensor<2x2x?x?xi8>) -> tensor<2x2x?x?xi8>
  %v7 = arith.constant 1 : i8
  %v8 = arith.constant 2 : index
  %v9 = arith.constant 2 : index
  %v10 = arith.constant 1 : index
  %v11 = tensor.empty(%v8, %v9, %v10) : tensor<?x?x?x4xi8>
  %v12 = linalg.fill ins(%v7 : i8) outs(%v11 : tensor<?x?x?x4xi8>) -> tensor<?x?x?x4xi8>
  %v13 = tensor.concat dim(3) %v12, %v2, %v6 : (tensor<?x?x?x4xi8>, tensor<2x2x1x2xi8>, tensor<2x2x?x?xi8>) -> tensor<2x2x1x6xi8>
  return %v13 : tensor<2x2x1x6xi8>
}
func.func private @chain_331397_5(%x: tensor<2x2x?x?xi8>) -> tensor<2x2x?x?xi8> { return %x : tensor<2x2x?x?xi8> }

// -----
func.func @chain_1008400(%v1 : memref<3x1x1xf32>, %v5 : memref<3x1x1xf32>, %v6 : memref<1x0xf32>) -> () {
  %v2 = arith.constant 1 : index
  %v3 = memref.reinterpret_cast %v1 to offset: [2], sizes: [%v2, 1, 1], strides: [1, 1, 1] : memref<3x1x1xf32> to memref<?x1x1xf32, strided<[1, 1, 1], offset: 2>>
  %v4 = memref.subview %v3[0, 0, 0] [1, 0, 1] [1, 1, 1] : memref<?x1x1xf32, strided<[1, 1, 1], offset: 2>> to memref<1x0xf32, strided<[1, 1], offset: 2>>
  memref.copy %v1, %v5 : memref<3x1x1xf32> to memref<3x1x1xf32>
  memref.copy %v4, %v6 : memref<1x0xf32, strided<[1, 1], offset: 2>> to memref<1x0xf32>
  return
}

// -----
func.func @chain_537142(%v4 : i1) -> (vector<4x2xf32>, vector<4x2xf32>, vector<4x2xf32>, vector<4x2xf32>) {
  %v1 = arith.constant dense<0.0> : vector<4x2xf32>
  %v2 = arith.mulf %v1, %v1 : vector<4x2xf32>
  %v3 = math.atan2 %v1, %v2 : vector<4x2xf32>
  %v5 = arith.constant dense<2.5> : vector<4x2xf32>
  %v6 = arith.select %v4, %v5, %v3 : i1, vector<4x2xf32>
  %v7 = arith.constant dense<true> : vector<4x2xi1>
  %v8 = arith.constant 0.0 : f32
  %v9 = vector.broadcast %v8 : f32 to vector<4x2xf32>
  %v10 = arith.select %v7, %v6, %v9 : vector<4x2xi1>, vector<4x2xf32>
  return %v1, %v2, %v6, %v10 : vector<4x2xf32>, vector<4x2xf32>, vector<4x2xf32>, vector<4x2xf32>
}

// -----
func.func @chain_2011746(%v1 : memref<index>, %v4 : memref<index>) -> (vector<index>) {
  %v2 = arith.constant 4 : index
  %v3 = vector.transfer_read %v1[], %v2 {in_bounds = [], permutation_map = affine_map<() -> ()>} : memref<index>, vector<index>
  vector.transfer_write %v3, %v4[] {in_bounds = [], permutation_map = affine_map<() -> ()>} : vector<index>, memref<index>
  %v5 = arith.constant 1 : index
  %v7 = func.call @chain_2011746_6(%v5) : (index) -> index
  %v8 = arith.constant 1 : index
  %v9 = memref.reinterpret_cast %v4 to offset: [0], sizes: [1, 1], strides: [%v7, %v8] : memref<index> to memref<1x1xindex, strided<[?, ?], offset: 0>>
  %v10 = arith.constant 0 : index
  %v11 = arith.constant 0 : index
  %v12 = arith.constant 4 : index
  %v13 = vector.transfer_read %v9[%v10, %v11], %v12 {in_bounds = [], permutation_map = affine_map<(d0, d1) -> ()>} : memref<1x1xindex, strided<[?, ?], offset: 0>>, vector<index>
  return %v13 : vector<index>
}
func.func private @chain_2011746_6(%x: index) -> index { return %x : index }
// -----
func.func @scalar_transfer_with_gaps(%whole : memref<4x6xi32>, %value : vector<i32>) {
  %c1 = arith.constant 1 : index
  %view = memref.subview %whole[0, 0] [2, 3] [1, 2] : memref<4x6xi32> to memref<2x3xi32, strided<[6, 2]>>
  vector.transfer_write %value, %view[%c1, %c1] : vector<i32>, memref<2x3xi32, strided<[6, 2]>>
  return
}

// -----
func.func @flag_on_a_second_truncation(%x : tensor<4x4xf32>) -> tensor<?x?xi8> {
  %open = tensor.cast %x : tensor<4x4xf32> to tensor<?x?xf32>
  %bits = arith.bitcast %open : tensor<?x?xf32> to tensor<?x?xi32>
  %half = arith.trunci %bits : tensor<?x?xi32> to tensor<?x?xi16>
  %byte = arith.trunci %half overflow<nsw> : tensor<?x?xi16> to tensor<?x?xi8>
  return %byte : tensor<?x?xi8>
}

// -----

func.func @chain_7000957(%v1 : vector<2x2x2x2xi1>, %v3 : vector<2x2x2x2xi1>) -> (vector<2x2x2x2xi1>, vector<24xi1>) {
  %v2 = vector.shape_cast %v1 : vector<2x2x2x2xi1> to vector<2x2x2x2xi1>
  %v4 = vector.shuffle %v3, %v2 [1, 0, 1] : vector<2x2x2x2xi1>, vector<2x2x2x2xi1>
  %v5 = vector.shape_cast %v4 : vector<3x2x2x2xi1> to vector<24xi1>
  return %v2, %v5 : vector<2x2x2x2xi1>, vector<24xi1>
}

// -----

func.func @chain_7073798(%v1 : vector<3x3x2xi1>) -> (vector<18xi1>, vector<9xi1>) {
  %v2 = vector.shape_cast %v1 : vector<3x3x2xi1> to vector<18xi1>
  %v3 = vector.transpose %v2, [0] : vector<18xi1> to vector<18xi1>
  %v4, %v5 = vector.deinterleave %v3 : vector<18xi1> -> vector<9xi1>
  %v6 = arith.constant true
  %v7 = vector.insert %v6, %v5[8] : i1 into vector<9xi1>
  return %v3, %v7 : vector<18xi1>, vector<9xi1>
}

// -----

func.func @chain_7002842() -> (tensor<1xf32>) {
  %v1 = arith.constant dense<0.0> : tensor<1xf16>
  %v2 = "tosa.const"() <{values = dense<255.5> : tensor<1xf16>}> : () -> tensor<1xf16>
  %v3 = tosa.greater_equal %v2, %v1 {} : (tensor<1xf16>, tensor<1xf16>) -> tensor<1xi1>
  %v4 = tosa.cast %v3 {} : (tensor<1xi1>) -> tensor<1xf32>
  return %v4 : tensor<1xf32>
}

// -----

func.func @chain_7035566(%v7 : tensor<2xi8>) -> (tensor<?xi8>, tensor<?x2xi8>) {
  %v1 = arith.constant 7 : i8
  %v2 = tensor.splat %v1 : tensor<1x2xi8>
  %v3 = tensor.cast %v2 : tensor<1x2xi8> to tensor<?x2xi8>
  %v5 = func.call @chain_7035566_4(%v3) : (tensor<?x2xi8>) -> tensor<?x2xi8>
  %v6 = tensor.collapse_shape %v5 [[0, 1]] : tensor<?x2xi8> into tensor<?xi8>
  %v8 = tensor.cast %v7 : tensor<2xi8> to tensor<?xi8>
  %v9 = arith.muli %v6, %v8 overflow<nsw> : tensor<?xi8>
  %v10 = arith.constant 1 : index
  %v11 = tensor.expand_shape %v9 [[0, 1, 2]] output_shape [%v10, 2, 1] : tensor<?xi8> into tensor<?x2x1xi8>
  %v12 = tensor.collapse_shape %v11 [[0], [1, 2]] : tensor<?x2x1xi8> into tensor<?x2xi8>
  return %v6, %v12 : tensor<?xi8>, tensor<?x2xi8>
}
func.func private @chain_7035566_4(%x: tensor<?x2xi8>) -> tensor<?x2xi8> { return %x : tensor<?x2xi8> }

// -----

func.func @chain_7006824(%v1 : vector<i1>, %v2 : i1, %v3 : vector<i1>, %v6 : vector<i1>, %v8 : i1, %v12 : vector<i1>) -> (vector<i1>, vector<i1>) {
  %v4 = arith.select %v2, %v1, %v3 : i1, vector<i1>
  %v5 = arith.maxsi %v4, %v1 : vector<i1>
  %v7 = arith.addi %v5, %v6 : vector<i1>
  %v15 = scf.if %v8 -> (vector<i1>) {
  scf.yield %v7 : vector<i1>
  } else {
  %v11 = arith.constant 0 : index
  %v14 = scf.index_switch %v11 -> vector<i1> case 0 {
  scf.yield %v12 : vector<i1>
  } case -1 {
  %v13 = arith.constant dense<false> : vector<i1>
  scf.yield %v13 : vector<i1>
  } default {
  scf.yield %v5 : vector<i1>
  }
  scf.yield %v14 : vector<i1>
  }
  return %v4, %v15 : vector<i1>, vector<i1>
}

// -----

func.func @chain_7089345(%v1 : vector<4x1xf16>) -> (vector<16x4xi1>) {
  %v2 = vector.bitcast %v1 : vector<4x1xf16> to vector<4x16xi1>
  %v3 = vector.transpose %v2, [1, 0] : vector<4x16xi1> to vector<16x4xi1>
  return %v3 : vector<16x4xi1>
}

// -----

func.func @chain_7049124(%v1 : vector<4x1xi1>, %v2 : vector<1xi1>) -> (vector<1xi1>, i1) {
  %v3 = vector.multi_reduction <maxui>, %v1, %v2 [0] : vector<4x1xi1> to vector<1xi1>
  %v4 = vector.reduction <maxui>, %v3 : vector<1xi1> into i1
  return %v3, %v4 : vector<1xi1>, i1
}

// -----

func.func @chain_7055341(%v1 : tensor<1x3x3xbf16>) -> (tensor<1x3x3xbf16>) {
  %v2 = arith.minimumf %v1, %v1 : tensor<1x3x3xbf16>
  %v3 = math.trunc %v2 : tensor<1x3x3xbf16>
  return %v3 : tensor<1x3x3xbf16>
}

// -----

func.func @chain_7069948(%v1 : vector<1x4xi1>, %v2 : vector<4xi1>, %v10 : vector<i1>) -> (vector<1xi1>, vector<1xi1>) {
  %v3, %v4 = vector.scan <add>, %v1, %v2 {inclusive = true, reduction_dim = 0 : i64} : vector<1x4xi1>, vector<4xi1>
  %v5 = arith.constant dense<true> : vector<1xi1>
  %v6 = vector.constant_mask [1, 2] : vector<1x4xi1>
  %v7 = vector.mask %v6 { vector.multi_reduction <add>, %v3, %v5 [1] : vector<1x4xi1> to vector<1xi1> } : vector<1x4xi1> -> vector<1xi1>
  %v8 = vector.constant_mask [1] : vector<1xi1>
  %v9 = arith.subi %v7, %v8 : vector<1xi1>
  %v11, %v12 = vector.scan <maxsi>, %v9, %v10 {inclusive = true, reduction_dim = 0 : i64} : vector<1xi1>, vector<i1>
  return %v7, %v11 : vector<1xi1>, vector<1xi1>
}

// -----

func.func @chain_7009769(%v1 : f16) -> (bf16, bf16) {
  %v2 = arith.bitcast %v1 : f16 to bf16
  %v3 = arith.bitcast %v2 : bf16 to f16
  %v4 = arith.bitcast %v3 : f16 to i16
  %v5 = arith.sitofp %v4 : i16 to bf16
  return %v2, %v5 : bf16, bf16
}

// -----

func.func @chain_7059233(%v1 : bf16) -> (bf16, f32) {
  %v2 = arith.constant 0.0 : bf16
  %v3 = arith.divf %v2, %v1 : bf16
  %v4 = arith.addf %v3, %v2 : bf16
  %v5 = arith.extf %v4 : bf16 to f32
  return %v4, %v5 : bf16, f32
}

// -----

func.func @chain_8035549(%v1 : bf16) -> (bf16, f64, f16) {
  %v2 = arith.constant true
  %v3 = arith.constant 255.5 : bf16
  %v4 = arith.select %v2, %v1, %v3 : i1, bf16
  %v5 = arith.extf %v4 : bf16 to f64
  %v6 = arith.constant -3.0 : f64
  %v7 = arith.remf %v5, %v6 : f64
  %v8 = arith.truncf %v7 : f64 to f16
  return %v4, %v5, %v8 : bf16, f64, f16
}

// -----

func.func @chain_8035921(%v1 : memref<2x1x3xf32>, %v28 : vector<3xi1>, %v29 : vector<3xf32>, %v30 : memref<2x1x3xf32>) -> () {
  %v2 = arith.constant 0 : index
  %v4 = func.call @chain_8035921_3(%v2) : (index) -> index
  %v5 = arith.constant 1 : index
  %v7 = func.call @chain_8035921_6(%v5) : (index) -> index
  %v8 = arith.constant 3 : index
  %v9 = arith.constant 1 : index
  %v11 = func.call @chain_8035921_10(%v9) : (index) -> index
  %v12 = memref.subview %v1[0, %v4, 0] [2, %v7, %v8] [1, 1, %v11] : memref<2x1x3xf32> to memref<2x?x?xf32, strided<[3, 3, ?], offset: ?>>
  %v13 = memref.cast %v12 : memref<2x?x?xf32, strided<[3, 3, ?], offset: ?>> to memref<2x1x3xf32, strided<[3, 3, 1], offset: 0>>
  %v14 = arith.constant dense<[0]> : vector<1xi32>
  %v15 = arith.constant 0 : index
  %v16 = arith.constant 0 : index
  %v18 = func.call @chain_8035921_17(%v16) : (index) -> index
  %v19 = arith.constant 0 : index
  %v20 = arith.constant dense<[true]> : vector<1xi1>
  %v21 = arith.constant dense<[0.1]> : vector<1xf32>
  vector.maskedstore %v13[%v15, %v18, %v19], %v20, %v21 : memref<2x1x3xf32, strided<[3, 3, 1], offset: 0>>, vector<1xi1>, vector<1xf32>
  %v22 = vector.step : vector<3xindex>
  %v23 = arith.constant 0 : index
  %v24 = arith.constant 0 : index
  %v26 = func.call @chain_8035921_25(%v24) : (index) -> index
  %v27 = arith.constant 0 : index
  vector.store %v29, %v13[%v23, %v26, %v27] : memref<2x1x3xf32, strided<[3, 3, 1], offset: 0>>, vector<3xf32>
  memref.copy %v13, %v30 : memref<2x1x3xf32, strided<[3, 3, 1], offset: 0>> to memref<2x1x3xf32>
  return
}
func.func private @chain_8035921_3(%x: index) -> index { return %x : index }
func.func private @chain_8035921_6(%x: index) -> index { return %x : index }
func.func private @chain_8035921_10(%x: index) -> index { return %x : index }
func.func private @chain_8035921_17(%x: index) -> index { return %x : index }
func.func private @chain_8035921_25(%x: index) -> index { return %x : index }

// -----

func.func @chain_8058335(%v1 : memref<1x2x3xi32>, %v9 : i32, %v25 : memref<1x2x3xi32>, %v26 : memref<1x2x3xi32>, %v27 : memref<1x2xi32>) -> () {
  %v2 = arith.constant 0 : index
  %v4 = func.call @chain_8058335_3(%v2) : (index) -> index
  %v5 = arith.constant 0 : index
  %v6 = arith.constant 1 : index
  %v8 = func.call @chain_8058335_7(%v6) : (index) -> index
  memref.store %v9, %v1[%v4, %v5, %v8] : memref<1x2x3xi32>
  %v10 = arith.constant 0 : index
  %v11 = arith.constant 0 : index
  %v12 = arith.constant 0 : index
  %v13 = arith.constant 2 : index
  %v14 = arith.constant 2 : index
  %v16 = func.call @chain_8058335_15(%v14) : (index) -> index
  %v17 = arith.constant 1 : index
  %v19 = func.call @chain_8058335_18(%v17) : (index) -> index
  %v20 = arith.constant 2 : index
  %v21 = memref.subview %v1[%v10, %v11, %v12] [1, %v13, %v16] [%v19, 1, %v20] : memref<1x2x3xi32> to memref<1x?x?xi32, strided<[?, 3, ?], offset: ?>>
  %v22 = arith.constant 1 : index
  %v23 = arith.constant 2 : index
  %v24 = memref.subview %v21[0, 0, 0] [%v22, %v23, 1] [1, 1, 1] : memref<1x?x?xi32, strided<[?, 3, ?], offset: ?>> to memref<?x?xi32, strided<[?, 3], offset: ?>>
  memref.copy %v1, %v25 : memref<1x2x3xi32> to memref<1x2x3xi32>
  memref.copy %v1, %v26 : memref<1x2x3xi32> to memref<1x2x3xi32>
  memref.copy %v24, %v27 : memref<?x?xi32, strided<[?, 3], offset: ?>> to memref<1x2xi32>
  return
}
func.func private @chain_8058335_3(%x: index) -> index { return %x : index }
func.func private @chain_8058335_7(%x: index) -> index { return %x : index }
func.func private @chain_8058335_15(%x: index) -> index { return %x : index }
func.func private @chain_8058335_18(%x: index) -> index { return %x : index }

// -----

func.func @ratio_of_wide_numbers(%x: bf16) -> f16 {
  %wide = arith.extf %x : bf16 to f32
  %ratio = arith.divf %wide, %wide : f32
  %half = arith.truncf %ratio : f32 to f16
  return %half : f16
}

// -----

func.func @remainder_by_a_tiny_number(%x: f16) -> bf16 {
  %tiny = arith.constant 0x0DC00000 : f32
  %wide = arith.extf %x : f16 to f32
  %rest = arith.remf %wide, %tiny : f32
  %short = arith.truncf %rest : f32 to bf16
  return %short : bf16
}

// -----

func.func @chain_8055271(%v5 : vector<2x3x1xi1>) -> (vector<2x4x5x1xi1>, vector<1x40xi1>) {
  %v1 = arith.constant 1 : index
  %v3 = func.call @chain_8055271_2(%v1) : (index) -> index
  %v4 = vector.create_mask %v3 : vector<1xi1>
  %v6 = vector.insert %v4, %v5[0, 0] : vector<1xi1> into vector<2x3x1xi1>
  %v7 = arith.constant 3 : index
  %v9 = func.call @chain_8055271_8(%v7) : (index) -> index
  %v10 = arith.constant 3 : index
  %v11 = arith.constant -1 : index
  %v13 = func.call @chain_8055271_12(%v11) : (index) -> index
  %v14 = arith.constant -1 : index
  %v16 = func.call @chain_8055271_15(%v14) : (index) -> index
  %v17 = vector.create_mask %v9, %v10, %v13, %v16 : vector<2x4x5x1xi1>
  %v18 = vector.insert_strided_slice %v6, %v17 {offsets = [1, 2, 2, 0], strides = [1, 1, 1]} : vector<2x3x1xi1> into vector<2x4x5x1xi1>
  %v19 = vector.shape_cast %v18 : vector<2x4x5x1xi1> to vector<1x40xi1>
  return %v18, %v19 : vector<2x4x5x1xi1>, vector<1x40xi1>
}
func.func private @chain_8055271_2(%x: index) -> index { return %x : index }
func.func private @chain_8055271_8(%x: index) -> index { return %x : index }
func.func private @chain_8055271_12(%x: index) -> index { return %x : index }
func.func private @chain_8055271_15(%x: index) -> index { return %x : index }

// -----


func.func @chain_7007272(%v1 : complex<f32>) -> (complex<f32>) {
  %v2 = complex.conj %v1 : complex<f32>
  %v3 = complex.constant [255.5 : f32, 1.0 : f32] : complex<f32>
  %v4 = complex.sub %v2, %v3 : complex<f32>
  %v5 = complex.sqrt %v4 : complex<f32>
  return %v5 : complex<f32>
}

// -----


func.func @chain_7070986(%v1 : complex<f64>) -> (complex<f64>, complex<f64>) {
  %v2 = complex.conj %v1 : complex<f64>
  %v3 = complex.add %v2, %v1 : complex<f64>
  %v4 = complex.sqrt %v3 : complex<f64>
  %v5 = complex.neg %v4 : complex<f64>
  return %v1, %v5 : complex<f64>, complex<f64>
}

// -----

func.func @chain_9002678(%v1 : tensor<2x2x2x2xi32>) -> (tensor<2x2x2x2xi32>, tensor<2x2x2x2xf32>) {
  %v2 = arith.sitofp %v1 : tensor<2x2x2x2xi32> to tensor<2x2x2x2xbf16>
  %v3 = arith.extf %v2 : tensor<2x2x2x2xbf16> to tensor<2x2x2x2xf32>
  return %v1, %v3 : tensor<2x2x2x2xi32>, tensor<2x2x2x2xf32>
}
// -----
func.func @chain_10035852(%v1 : tensor<0xindex>) -> (tensor<1xindex>, tensor<1xindex>) {
  %v2 = tensor.cast %v1 : tensor<0xindex> to tensor<?xindex>
  %v4 = func.call @chain_10035852_3(%v2) : (tensor<?xindex>) -> tensor<?xindex>
  %v5 = arith.constant dense<1> : tensor<1xindex>
  %v6 = tensor.cast %v5 : tensor<1xindex> to tensor<?xindex>
  %v7 = tensor.concat dim(0) %v6, %v4 : (tensor<?xindex>, tensor<?xindex>) -> tensor<1xindex>
  %v8 = arith.constant dense<[32]> : tensor<1xindex>
  %v14, %v15 = affine.for %v9 = -2 to -1 step 1 iter_args(%v10 = %v7, %v11 = %v8) -> (tensor<1xindex>, tensor<1xindex>) {
  %v12 = tensor.empty() : tensor<1xindex>
  %v13 = bufferization.materialize_in_destination %v10 in %v12 : (tensor<1xindex>, tensor<1xindex>) -> tensor<1xindex>
  affine.yield %v13, %v11 : tensor<1xindex>, tensor<1xindex>
  }
  return %v7, %v14 : tensor<1xindex>, tensor<1xindex>
}
func.func private @chain_10035852_3(%x: tensor<?xindex>) -> tensor<?xindex> { return %x : tensor<?xindex> }
// -----
func.func @chain_10057518(%v1 : tensor<1x0xi32>) -> (tensor<?x0xi32>) {
  %v2 = tensor.cast %v1 : tensor<1x0xi32> to tensor<?x0xi32>
  %v3 = arith.constant 1 : index
  %v5 = func.call @chain_10057518_4(%v3) : (index) -> index
  %v6 = tensor.expand_shape %v2 [[0], [1, 2]] output_shape [%v5, 2, 0] : tensor<?x0xi32> into tensor<?x2x0xi32>
  %v7 = tensor.collapse_shape %v6 [[0, 1], [2]] : tensor<?x2x0xi32> into tensor<?x0xi32>
  return %v7 : tensor<?x0xi32>
}
func.func private @chain_10057518_4(%x: index) -> index { return %x : index }
// -----
func.func @chain_20005985(%v4 : complex<f64>) -> (complex<f64>) {
  %v1 = complex.constant [-3.0 : f64, 0.0 : f64] : complex<f64>
  %v2 = complex.sub %v1, %v1 : complex<f64>
  %v3 = complex.div %v1, %v2 : complex<f64>
  %v5 = complex.div %v4, %v3 : complex<f64>
  return %v5 : complex<f64>
}
// -----
func.func @unpacks_less(%whole : tensor<4xf32>, %less : tensor<2xf32>) -> tensor<?xf32> {
  %source = tensor.cast %whole : tensor<4xf32> to tensor<?xf32>
  %target = tensor.cast %less : tensor<2xf32> to tensor<?xf32>
  %hidden:2 = func.call @unpacks_less_hide(%source, %target) : (tensor<?xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
  %empty = tensor.empty() : tensor<1x4xf32>
  %packed = linalg.pack %hidden#0 inner_dims_pos = [0] inner_tiles = [4] into %empty : tensor<?xf32> -> tensor<1x4xf32>
  %plain = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [4] into %hidden#1 : tensor<1x4xf32> -> tensor<?xf32>
  return %plain : tensor<?xf32>
}
func.func private @unpacks_less_hide(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  return %x, %y : tensor<?xf32>, tensor<?xf32>
}
// -----
func.func @packs_less(%whole : tensor<2x4xf32>, %less : tensor<1x4xf32>, %row : tensor<4xf32>) -> tensor<?x4xf32> {
  %source = tensor.cast %whole : tensor<2x4xf32> to tensor<?x4xf32>
  %target = tensor.cast %less : tensor<1x4xf32> to tensor<?x4xf32>
  %between = tensor.cast %row : tensor<4xf32> to tensor<?xf32>
  %hidden:3 = func.call @packs_less_hide(%source, %target, %between)
    : (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?xf32>)
  %plain = linalg.unpack %hidden#0 inner_dims_pos = [0] inner_tiles = [4] into %hidden#2 : tensor<?x4xf32> -> tensor<?xf32>
  %packed = linalg.pack %plain inner_dims_pos = [0] inner_tiles = [4] into %hidden#1 : tensor<?xf32> -> tensor<?x4xf32>
  return %packed : tensor<?x4xf32>
}
func.func private @packs_less_hide(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>, %z: tensor<?xf32>)
    -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?xf32>) {
  return %x, %y, %z : tensor<?x4xf32>, tensor<?x4xf32>, tensor<?xf32>
}
// -----
func.func @chain_50007564(%v1 : vector<4x1xi1>) -> (vector<4x4x1xi1>, vector<1x64xi1>) {
  %v2 = vector.broadcast %v1 : vector<4x1xi1> to vector<4x4x1xi1>
  %v3 = vector.broadcast %v2 : vector<4x4x1xi1> to vector<2x4x4x1xi1>
  %v4 = vector.shuffle %v3, %v3 [0, 2, 1, 3] : vector<2x4x4x1xi1>, vector<2x4x4x1xi1>
  %v5 = vector.shape_cast %v4 : vector<4x4x4x1xi1> to vector<1x64xi1>
  return %v2, %v5 : vector<4x4x1xi1>, vector<1x64xi1>
}
// -----
func.func @chain_50043694(%v1 : f32, %v3 : f16) -> (i16, f16) {
  %v2 = arith.truncf %v1 : f32 to f16
  %v4 = arith.cmpf une, %v2, %v3 : f16
  %v5 = arith.extui %v4 : i1 to i16
  %v6 = arith.bitcast %v5 : i16 to f16
  return %v5, %v6 : i16, f16
}
