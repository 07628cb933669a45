// A program for each pattern that a stock plan may run. Most were written by `chains --patterns`.
func.func @affine_accesses(%m: memref<8xi32>, %x: i32) -> () {
  affine.for %i = 0 to 3 {
    %j = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)
    %old = affine.load %m[%j + 1] : memref<8xi32>
    affine.store %old, %m[%j] : memref<8xi32>
    %two = affine.vector_load %m[%j + 2] : memref<8xi32>, vector<2xi32>
    affine.vector_store %two, %m[%j + 1] : memref<8xi32>, vector<2xi32>
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      affine.store %x, %m[7] : memref<8xi32>
    } else {
    }
  }
  return
}
// -----
func.func @bits_of_extensions(%a: i8, %b: i8) -> (i32, i32, i32, i1, i32, i32, i32, i1) {
  %a_extui = arith.extui %a : i8 to i32
  %b_extui = arith.extui %b : i8 to i32
  %andi_extui = arith.andi %a_extui, %b_extui : i32
  %ori_extui = arith.ori %a_extui, %b_extui : i32
  %xori_extui = arith.xori %a_extui, %b_extui : i32
  %eq_extui = arith.cmpi eq, %a_extui, %b_extui : i32
  %a_extsi = arith.extsi %a : i8 to i32
  %b_extsi = arith.extsi %b : i8 to i32
  %andi_extsi = arith.andi %a_extsi, %b_extsi : i32
  %ori_extsi = arith.ori %a_extsi, %b_extsi : i32
  %xori_extsi = arith.xori %a_extsi, %b_extsi : i32
  %eq_extsi = arith.cmpi eq, %a_extsi, %b_extsi : i32
  return %andi_extui, %ori_extui, %xori_extui, %eq_extui, %andi_extsi, %ori_extsi, %xori_extsi, %eq_extsi : i32, i32, i32, i1, i32, i32, i32, i1
}
// -----
func.func @buffers_of_tensors(%t: tensor<4xi32>, %m: memref<?xi32>, %x: i32) -> (i32, index, tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %open = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %buffer = bufferization.to_buffer %open read_only : tensor<?xi32> to memref<?xi32>
  %copy = memref.alloc(%c4) : memref<?xi32>
  memref.copy %buffer, %copy : memref<?xi32> to memref<?xi32>
  %clone = bufferization.clone %copy : memref<?xi32> to memref<?xi32>
  memref.dealloc %copy : memref<?xi32>
  %first = memref.load %clone[%c0] : memref<?xi32>
  memref.dealloc %clone : memref<?xi32>
  %seen = bufferization.to_tensor %m restrict : memref<?xi32> to tensor<?xi32>
  %size = tensor.dim %seen, %c0 : tensor<?xi32>
  %fresh = bufferization.alloc_tensor(%c4) : tensor<?xi32>
  %full = linalg.fill ins(%x : i32) outs(%fresh : tensor<?xi32>) -> tensor<?xi32>
  %unread = memref.alloca() : memref<i32>
  memref.store %x, %unread[] : memref<i32>
  return %first, %size, %full : i32, index, tensor<?xi32>
}
// -----
func.func @casts_of_casts(%a: i8, %n: index) -> (i32, index, index, index, f32, i1) {
  %u = arith.extui %a : i8 to i16
  %s = arith.extsi %u : i16 to i32
  %i = arith.index_castui %u : i16 to index
  %w = arith.index_cast %n : index to i64
  %back = arith.index_cast %w : i64 to index
  %wu = arith.index_castui %n : index to i64
  %backu = arith.index_castui %wu : i64 to index
  %f = arith.sitofp %a : i8 to f64
  %t = arith.truncf %f : f64 to f32
  %half = arith.constant 2.5 : f64
  %less = arith.cmpf olt, %f, %half : f64
  return %s, %i, %back, %backu, %t, %less : i32, index, index, index, f32, i1
}
// -----
func.func @chain_20431(%v1 : vector<i64>) -> (vector<i64>) {
  %v2 = arith.constant dense<-1> : vector<i64>
  %v3 = arith.muli %v1, %v2 : vector<i64>
  %v4 = arith.addi %v3, %v3 : vector<i64>
  %v5 = arith.subi %v1, %v4 : vector<i64>
  %v6 = arith.constant dense<4> : vector<i64>
  %v7 = arith.muli %v5, %v6 overflow<nsw> : vector<i64>
  return %v7 : vector<i64>
}
// -----
func.func @chain_20432(%v1 : i32) -> (i32) {
  %v2 = arith.constant 1 : i32
  %v3 = arith.subi %v1, %v2 : i32
  %v4 = arith.constant 0 : i32
  %v5 = arith.addi %v3, %v4 : i32
  %v6 = arith.subi %v2, %v5 : i32
  return %v6 : i32
}
// -----
func.func @chain_20478(%v1 : i1) -> (i8) {
  %v2 = arith.constant true
  %v3, %v4 = arith.mulsi_extended %v1, %v2 : i1
  %v5 = arith.extsi %v3 : i1 to i8
  %v6 = math.absi %v5 : i8
  return %v6 : i8
}
// -----
func.func @chain_20492(%v1 : i1, %v2 : i1, %v5 : i1) -> (i1, i1) {
  %v3, %v4 = arith.addui_extended %v1, %v2 : i1, i1
  %v6 = arith.cmpi ule, %v3, %v5 : i1
  %v7 = math.cttz %v6 : i1
  return %v3, %v7 : i1, i1
}
// -----
func.func @chain_20588(%v1 : tensor<1x1xi8>) -> (tensor<1x1xi32>) {
  %v2 = arith.extsi %v1 : tensor<1x1xi8> to tensor<1x1xi64>
  %v3 = arith.trunci %v2 : tensor<1x1xi64> to tensor<1x1xi32>
  return %v3 : tensor<1x1xi32>
}
// -----
func.func @chain_20705(%v1 : index, %v2 : i1, %v3 : index) -> (index) {
  %v4 = arith.select %v2, %v3, %v1 : i1, index
  %v5 = arith.select %v2, %v4, %v3 : i1, index
  return %v5 : index
}
// -----
func.func @chain_20711(%v1 : index, %v6 : index, %v11 : index) -> (index, index) {
  %v2 = arith.constant 100 : index
  %v3 = index.mins %v1, %v2
  %v4 = arith.constant 1 : index
  %v5 = index.mins %v3, %v4
  %v7 = index.floordivs %v5, %v6
  %v8 = index.floordivs %v7, %v7
  %v9 = arith.constant 4611686018427387904 : index
  %v10 = index.maxu %v9, %v8
  %v12 = index.maxu %v10, %v11
  return %v1, %v12 : index, index
}
// -----
func.func @chain_20738(%v4 : i32) -> (index, i32) {
  %v1 = arith.constant 100 : index
  %v2 = arith.addi %v1, %v1 overflow<nsw> : index
  %v3 = arith.index_castui %v2 : index to i32
  %v5, %v6 = arith.mului_extended %v4, %v3 : i32
  return %v1, %v5 : index, i32
}
// -----
func.func @chain_20783(%v1 : i8) -> (index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = arith.constant -2 : index
  %v4 = affine.apply affine_map<(d0)[s0] -> (((-3 floordiv 1) floordiv 6))>(%v2)[%v3]
  %v5 = affine.min affine_map<(d0)[s0] -> (s0)>(%v4)[%v2]
  return %v5 : index
}
// -----
func.func @chain_20789(%v1 : i8, %v7 : i8) -> (index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = affine.apply affine_map<(d0) -> (d0 mod 4)>(%v2)
  %v4, %v5 = affine.delinearize_index %v3 into (1, 4) : index, index
  %v6 = affine.linearize_index disjoint [%v5, %v4] by (1) : index
  %v8 = arith.index_cast %v7 : i8 to index
  %v9 = affine.max affine_map<(d0)[s0] -> (((d0 ceildiv 1) * 3))>(%v6)[%v8]
  return %v9 : index
}
// -----
func.func @chain_20791(%v1 : i8, %v8 : i8) -> (index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = affine.apply affine_map<(d0) -> (d0 mod 4)>(%v2)
  %v4, %v5, %v6 = affine.delinearize_index %v3 into (1, 4, 1) : index, index, index
  %v7 = affine.linearize_index [%v4, %v5, %v6] by (1, 4, 1) : index
  %v9 = arith.index_cast %v8 : i8 to index
  %v10 = affine.min affine_map<(d0)[s0] -> ((((d0 ceildiv 2) ceildiv 3) + ((4 floordiv 6) mod 2)))>(%v9)[%v7]
  %v11 = affine.apply affine_map<(d0) -> (d0 mod 4)>(%v10)
  %v12 = affine.delinearize_index %v11 into (4) : index
  return %v12 : index
}
// -----
func.func @chain_20819(%v1 : vector<4xi32>, %v2 : vector<4xi32>) -> (vector<8x1xi32>) {
  %v3 = vector.shuffle %v1, %v2 [0, 4, 1, 5, 2, 6, 3, 7] : vector<4xi32>, vector<4xi32>
  %v4 = vector.shape_cast %v3 : vector<8xi32> to vector<1x8xi32>
  %v5 = vector.transpose %v4, [1, 0] : vector<1x8xi32> to vector<8x1xi32>
  return %v5 : vector<8x1xi32>
}
// -----
func.func @chain_20850(%v1 : vector<i1>) -> (vector<3x2xi1>, vector<6xi1>) {
  %v2 = vector.broadcast %v1 : vector<i1> to vector<3x2xi1>
  %v3 = vector.shape_cast %v2 : vector<3x2xi1> to vector<6xi1>
  return %v2, %v3 : vector<3x2xi1>, vector<6xi1>
}
// -----
func.func @chain_20855(%v1 : vector<2x2x2x2xi1>) -> (vector<1x16xi1>, vector<16x1xi1>) {
  %v2 = vector.shape_cast %v1 : vector<2x2x2x2xi1> to vector<1x16xi1>
  %v3 = vector.transpose %v2, [1, 0] : vector<1x16xi1> to vector<16x1xi1>
  return %v2, %v3 : vector<1x16xi1>, vector<16x1xi1>
}
// -----
func.func @chain_20879(%v1 : vector<2xi32>) -> (vector<2xi32>) {
  %v2 = vector.extract %v1[0] : i32 from vector<2xi32>
  %v3 = vector.extract %v1[1] : i32 from vector<2xi32>
  %v4 = vector.from_elements %v2, %v3 : vector<2xi32>
  %v5 = vector.shape_cast %v4 : vector<2xi32> to vector<2xi32>
  return %v5 : vector<2xi32>
}
// -----
func.func @chain_20886(%v1 : vector<i1>) -> (vector<1xi1>) {
  %v2 = vector.extract %v1[] : i1 from vector<i1>
  %v3 = vector.from_elements %v2 : vector<1xi1>
  return %v3 : vector<1xi1>
}
// -----
func.func @chain_20919() -> (vector<i1>, vector<i1>) {
  %v1 = arith.constant 2 : index
  %v2 = vector.create_mask %v1 : vector<1xi1>
  %v3 = arith.constant false
  %v4 = vector.reduction <add>, %v2, %v3 : vector<1xi1> into i1
  %v5 = vector.broadcast %v4 : i1 to vector<i1>
  %v6 = arith.addi %v5, %v5 : vector<i1>
  return %v5, %v6 : vector<i1>, vector<i1>
}
// -----
func.func @chain_20962(%v1 : vector<f32>, %v4 : vector<f32>) -> (vector<f32>) {
  %v2 = arith.constant dense<0x7FC00000> : tensor<f32>
  %v3 = vector.transfer_write %v1, %v2[] {in_bounds = [], permutation_map = affine_map<() -> ()>} : vector<f32>, tensor<f32>
  %v5 = vector.transfer_write %v4, %v3[] {in_bounds = [], permutation_map = affine_map<() -> ()>} : vector<f32>, tensor<f32>
  %v6 = arith.constant -1.0 : f32
  %v7 = vector.transfer_read %v5[], %v6 {in_bounds = [], permutation_map = affine_map<() -> ()>} : tensor<f32>, vector<f32>
  return %v7 : vector<f32>
}
// -----
func.func @chain_20987(%v1 : vector<2xi32>, %v2 : tensor<2xi32>) -> (tensor<2xi32>, tensor<?xi32>) {
  %v3 = arith.constant 0 : index
  %v4 = vector.create_mask %v3 : vector<2xi1>
  %v5 = arith.constant 0 : index
  %v6 = vector.transfer_write %v1, %v2[%v5], %v4 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<2xi32>, tensor<2xi32>
  %v7 = tensor.cast %v6 : tensor<2xi32> to tensor<?xi32>
  return %v6, %v7 : tensor<2xi32>, tensor<?xi32>
}
// -----
func.func @chain_21034(%v1 : memref<1x1xf32>, %v5 : memref<1x1xf32>, %v6 : memref<1x1xf32>) -> () {
  %v2 = memref.cast %v1 : memref<1x1xf32> to memref<?x1xf32, strided<[?, ?], offset: ?>>
  %v3 = arith.constant 1 : index
  %v4 = memref.alloca(%v3) : memref<?x1xf32>
  memref.copy %v2, %v4 : memref<?x1xf32, strided<[?, ?], offset: ?>> to memref<?x1xf32>
  memref.copy %v2, %v5 : memref<?x1xf32, strided<[?, ?], offset: ?>> to memref<1x1xf32>
  memref.copy %v4, %v6 : memref<?x1xf32> to memref<1x1xf32>
  return
}
// -----
func.func @chain_21062(%v1 : tensor<2xi1>, %v3 : tensor<i1>) -> (tensor<2xi1>, tensor<2xi1>, tensor<?xi1>) {
  %v2 = tensor.cast %v1 : tensor<2xi1> to tensor<2xi1>
  %v4 = tensor.insert_slice %v3 into %v2[1] [1] [2] : tensor<i1> into tensor<2xi1>
  %v5 = arith.constant false
  %v6 = arith.constant 0 : index
  %v8 = tensor.pad %v4 low[0] high[%v6] {
  ^bb0(%v7 : index):
  tensor.yield %v5 : i1
  } : tensor<2xi1> to tensor<?xi1>
  return %v1, %v2, %v8 : tensor<2xi1>, tensor<2xi1>, tensor<?xi1>
}
// -----
func.func @chain_21096(%v1 : tensor<1x1x2x2xindex>) -> (tensor<1x2xindex>) {
  %v2 = arith.constant 1 : index
  %v3 = arith.constant 1 : index
  %v4 = tensor.extract_slice %v1[0, 0, 0, 1] [1, %v2, 2, %v3] [2, 1, 1, 2] : tensor<1x1x2x2xindex> to tensor<1x?x2x?xindex>
  %v5 = arith.constant 0 : index
  %v6 = arith.constant 1 : index
  %v7 = tensor.extract_slice %v4[0, 0, %v5, 0] [1, 1, 2, 1] [%v6, 2, 1, 1] : tensor<1x?x2x?xindex> to tensor<1x2xindex>
  return %v7 : tensor<1x2xindex>
}
// -----
func.func @chain_21110(%v1 : memref<0xi8>, %v6 : memref<0x1x1xi8>) -> () {
  %v2 = memref.expand_shape %v1 [[0, 1, 2]] output_shape [0, 1, 1] : memref<0xi8> into memref<0x1x1xi8>
  %v3 = memref.cast %v2 : memref<0x1x1xi8> to memref<0x1x1xi8>
  %v4 = memref.collapse_shape %v3 [[0], [1, 2]] : memref<0x1x1xi8> into memref<0x1xi8>
  %v5 = memref.expand_shape %v4 [[0], [1, 2]] output_shape [0, 1, 1] : memref<0x1xi8> into memref<0x1x1xi8>
  memref.copy %v5, %v6 : memref<0x1x1xi8> to memref<0x1x1xi8>
  return
}
// -----
func.func @chain_21111() -> (tensor<4x3xi32>, tensor<?xi32>, tensor<?xi32>) {
  %v1 = arith.constant 0 : i32
  %v2 = tensor.empty() : tensor<4x3xi32>
  %v3 = linalg.fill ins(%v1 : i32) outs(%v2 : tensor<4x3xi32>) -> tensor<4x3xi32>
  %v4 = tensor.expand_shape %v3 [[0, 1, 2], [3]] output_shape [1, 1, 4, 3] : tensor<4x3xi32> into tensor<1x1x4x3xi32>
  %v9 = arith.constant 12 : index
  %v10 = tensor.from_elements %v9 : tensor<1xindex>
  %v11 = tensor.reshape %v4(%v10) : (tensor<1x1x4x3xi32>, tensor<1xindex>) -> tensor<?xi32>
  %v12 = tensor.collapse_shape %v11 [[0]] : tensor<?xi32> into tensor<?xi32>
  return %v3, %v11, %v12 : tensor<4x3xi32>, tensor<?xi32>, tensor<?xi32>
}
// -----
func.func @chain_21117(%v1 : memref<1x1xi32>, %v4 : memref<1xi32>) -> () {
  %v2 = memref.collapse_shape %v1 [] : memref<1x1xi32> into memref<i32>
  %v3 = memref.expand_shape %v2 [] output_shape [1] : memref<i32> into memref<1xi32>
  memref.copy %v3, %v4 : memref<1xi32> to memref<1xi32>
  return
}
// -----
func.func @chain_21127(%v1 : tensor<1x3x1xf32>) -> (tensor<3xf32>) {
  %v2 = tensor.collapse_shape %v1 [[0, 1], [2]] : tensor<1x3x1xf32> into tensor<3x1xf32>
  %v3 = tensor.collapse_shape %v2 [[0, 1]] : tensor<3x1xf32> into tensor<3xf32>
  return %v3 : tensor<3xf32>
}
// -----
func.func @chain_21137() -> (tensor<3xf32>) {
  %v1 = arith.constant 1.0 : f32
  %v2 = tensor.empty() : tensor<1x1x3xf32>
  %v3 = linalg.fill ins(%v1 : f32) outs(%v2 : tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
  %v5 = tensor.expand_shape %v3 [[0, 1], [2], [3]] output_shape [1, 1, 1, 3] : tensor<1x1x3xf32> into tensor<1x1x1x3xf32>
  %v6 = arith.constant 3 : index
  %v7 = tensor.from_elements %v6 : tensor<1xindex>
  %v8 = tensor.reshape %v5(%v7) : (tensor<1x1x1x3xf32>, tensor<1xindex>) -> tensor<3xf32>
  return %v8 : tensor<3xf32>
}
// -----
func.func @chain_21139() -> (tensor<1x1x1xi32>) {
  %v1 = arith.constant 1073741824 : i32
  %v2 = tensor.empty() : tensor<i32>
  %v3 = linalg.fill ins(%v1 : i32) outs(%v2 : tensor<i32>) -> tensor<i32>
  %v4 = tensor.cast %v3 : tensor<i32> to tensor<i32>
  %v5 = tensor.collapse_shape %v4 [] : tensor<i32> into tensor<i32>
  %v6 = tensor.expand_shape %v5 [] output_shape [1, 1] : tensor<i32> into tensor<1x1xi32>
  %v8 = tensor.expand_shape %v6 [[0], [1, 2]] output_shape [1, 1, 1] : tensor<1x1xi32> into tensor<1x1x1xi32>
  return %v8 : tensor<1x1x1xi32>
}
// -----
func.func @chain_21157(%v1 : index, %v3 : tensor<4x2x1xindex>) -> (tensor<?x2x1xindex>) {
  %v2 = tensor.from_elements %v1, %v1 : tensor<1x2x1xindex>
  %v4 = tensor.cast %v3 : tensor<4x2x1xindex> to tensor<4x2x?xindex>
  %v5 = tensor.concat dim(0) %v4, %v2 : (tensor<4x2x?xindex>, tensor<1x2x1xindex>) -> tensor<?x2x1xindex>
  %v6 = tensor.cast %v5 : tensor<?x2x1xindex> to tensor<5x2x?xindex>
  %v11 = tensor.cast %v6 : tensor<5x2x?xindex> to tensor<?x2x1xindex>
  return %v11 : tensor<?x2x1xindex>
}
// -----
func.func @chain_21182(%v1 : i8) -> (tensor<1x1xi8>) {
  %v2 = tensor.from_elements %v1 : tensor<1xi8>
  %v3 = tensor.expand_shape %v2 [[0, 1, 2]] output_shape [1, 1, 1] : tensor<1xi8> into tensor<1x1x1xi8>
  %v4 = tensor.collapse_shape %v3 [[0], [1, 2]] : tensor<1x1x1xi8> into tensor<1x1xi8>
  %v5 = bufferization.alloc_tensor() copy(%v4) : tensor<1x1xi8>
  return %v5 : tensor<1x1xi8>
}
// -----
func.func @chain_21187() -> (tensor<?x2xf32>, tensor<?x?xf32>) {
  %v1 = arith.constant dense<-0.0> : tensor<3x2xf32>
  %v2 = arith.constant 0 : index
  %v3 = arith.constant 3 : index
  %v4 = tensor.extract_slice %v1[0, %v2] [%v3, 2] [1, 1] : tensor<3x2xf32> to tensor<?x2xf32>
  %v5 = arith.constant 0 : index
  %v6 = arith.constant 1 : index
  %v7 = arith.constant -0.0 : f32
  %v8 = tensor.insert %v7 into %v4[%v5, %v6] : tensor<?x2xf32>
  %v9 = tensor.cast %v8 : tensor<?x2xf32> to tensor<?x?xf32>
  return %v8, %v9 : tensor<?x2xf32>, tensor<?x?xf32>
}
// -----
func.func @chain_21198(%v3 : i1) -> (tensor<1x2x0x1xi1>) {
  %v1 = arith.constant false
  %v2 = arith.constant true
  %v4 = tensor.from_elements %v2, %v1, %v3, %v1 : tensor<1x4xi1>
  %v5 = arith.constant 0 : index
  %v6 = arith.constant 0 : index
  %v7 = arith.constant 1 : index
  %v8 = tensor.extract_slice %v4[%v5, 3] [%v6, 1] [%v7, 1] : tensor<1x4xi1> to tensor<?x1xi1>
  %v9 = arith.constant 1 : index
  %v10 = tensor.expand_shape %v8 [[0, 1, 2], [3]] output_shape [%v9, 2, 0, 1] : tensor<?x1xi1> into tensor<?x2x0x1xi1>
  %v11 = tensor.cast %v10 : tensor<?x2x0x1xi1> to tensor<1x2x0x1xi1>
  return %v11 : tensor<1x2x0x1xi1>
}
// -----
func.func @chain_21210(%v1 : memref<0x4xi32>, %v3 : memref<1x1x0x4xi32>) -> () {
  %v2 = memref.expand_shape %v1 [[0, 1, 2], [3]] output_shape [1, 1, 0, 4] : memref<0x4xi32> into memref<1x1x0x4xi32>
  memref.copy %v2, %v2 : memref<1x1x0x4xi32> to memref<1x1x0x4xi32>
  memref.copy %v2, %v3 : memref<1x1x0x4xi32> to memref<1x1x0x4xi32>
  return
}
// -----
func.func @chain_21212(%v1 : memref<3x2x3xi1>) -> (i1) {
  %v3 = arith.constant 1 : index
  %v4 = memref.reinterpret_cast %v1 to offset: [8], sizes: [10], strides: [%v3] : memref<3x2x3xi1> to memref<10xi1, strided<[?], offset: 8>>
  %v5 = arith.constant 0 : index
  %v6 = memref.load %v4[%v5] : memref<10xi1, strided<[?], offset: 8>>
  return %v6 : i1
}
// -----
func.func @chain_21255(%v1 : tensor<2xf32>) -> (tensor<2xf32>) {
  %v2 = arith.constant 2 : index
  %v3 = tensor.extract_slice %v1[0] [%v2] [1] : tensor<2xf32> to tensor<?xf32>
  %v4 = arith.constant 0.0 : f32
  %v5 = tensor.empty() : tensor<2xf32>
  %v6 = linalg.fill ins(%v4 : f32) outs(%v5 : tensor<2xf32>) -> tensor<2xf32>
  %v7 = linalg.max ins(%v3, %v6 : tensor<?xf32>, tensor<2xf32>) outs(%v5 : tensor<2xf32>)  -> tensor<2xf32>
  return %v7 : tensor<2xf32>
}
// -----
func.func @chain_21266(%v1 : tensor<3x2x2xf32>) -> (tensor<2x2x?xf32>) {
  %v2 = tensor.cast %v1 : tensor<3x2x2xf32> to tensor<3x2x2xf32>
  %v3 = arith.constant 0x00000001 : f32
  %v4 = tensor.splat %v3 : tensor<3x2x4xf32>
  %v5 = tensor.cast %v4 : tensor<3x2x4xf32> to tensor<3x?x4xf32>
  %v6 = linalg.batch_matmul ins(%v2, %v4 : tensor<3x2x2xf32>, tensor<3x2x4xf32>) outs(%v5 : tensor<3x?x4xf32>)  -> tensor<3x?x4xf32>
  %v7 = arith.constant 0 : index
  %v8 = arith.constant 4 : index
  %v9 = tensor.extract_slice %v6[%v7, 0, 0] [2, 2, %v8] [1, 1, 1] : tensor<3x?x4xf32> to tensor<2x2x?xf32>
  return %v9 : tensor<2x2x?xf32>
}
// -----
func.func @chain_21293(%v1 : tensor<i8>) -> (tensor<i8>) {
  %v2 = linalg.copy ins(%v1 : tensor<i8>) outs(%v1 : tensor<i8>)  -> tensor<i8>
  %v3 = arith.constant dense<0> : tensor<i8>
  %v4 = tensor.empty() : tensor<i8>
  %v5 = linalg.max ins(%v2, %v3 : tensor<i8>, tensor<i8>) outs(%v4 : tensor<i8>)  -> tensor<i8>
  return %v5 : tensor<i8>
}
// -----
func.func @chain_21324(%v1 : memref<2x2x2xi1>, %v6 : memref<4x1x1x2xi1>) -> () {
  %v2 = memref.cast %v1 : memref<2x2x2xi1> to memref<2x?x2xi1>
  %v3 = memref.collapse_shape %v2 [[0, 1], [2]] : memref<2x?x2xi1> into memref<?x2xi1>
  %v4 = arith.constant 1 : index
  %v5 = memref.expand_shape %v3 [[0, 1], [2, 3]] output_shape [4, %v4, 1, 2] : memref<?x2xi1> into memref<4x?x1x2xi1>
  memref.copy %v5, %v6 : memref<4x?x1x2xi1> to memref<4x1x1x2xi1>
  return
}
// -----
func.func @chain_21377(%v1 : tensor<2xf32>) -> (tensor<2xf32>, tensor<f32>) {
  %v2 = arith.constant dense<0xFF800000> : tensor<2x1xf32>
  %v3 = linalg.pack %v1  outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [1] into %v2 : tensor<2xf32> -> tensor<2x1xf32>
  %v4 = tensor.empty() : tensor<2xf32>
  %v5 = linalg.unpack %v3 outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [1] into %v4 : tensor<2x1xf32> -> tensor<2xf32>
  %v6 = tensor.extract_slice %v5[1] [1] [1] : tensor<2xf32> to tensor<f32>
  %v7 = tensor.extract_slice %v6[] [] [] : tensor<f32> to tensor<f32>
  return %v1, %v7 : tensor<2xf32>, tensor<f32>
}
// -----
func.func @chain_21381(%v1 : tensor<1x2xf16>, %v2 : f16) -> (tensor<2x2xf16>, tensor<2x2xf16>) {
  %v3 = arith.constant dense<-1.0> : tensor<1x2x2xf16>
  %v4 = linalg.pack %v1 padding_value(%v2 : f16) outer_dims_perm = [0, 1] inner_dims_pos = [0] inner_tiles = [2] into %v3 : tensor<1x2xf16> -> tensor<1x2x2xf16>
  %v5 = arith.constant dense<-3.0> : tensor<2x2xf16>
  %v6 = linalg.unpack %v4 outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %v5 : tensor<1x2x2xf16> -> tensor<2x2xf16>
  %v7 = tensor.empty() : tensor<2x2xf16>
  %v8 = linalg.transpose ins(%v6 : tensor<2x2xf16>) outs(%v7 : tensor<2x2xf16>) permutation = [1, 0]
  %v9 = tensor.empty() : tensor<2x2xf16>
  %v10 = linalg.transpose ins(%v8 : tensor<2x2xf16>) outs(%v9 : tensor<2x2xf16>) permutation = [1, 0]
  return %v6, %v10 : tensor<2x2xf16>, tensor<2x2xf16>
}
// -----
func.func @chain_21383(%v1 : tensor<1x3xf16>) -> (tensor<?x?xf16>, tensor<?x?xf16>) {
  %v2 = arith.constant 2.5 : f16
  %v3 = linalg.fill ins(%v2 : f16) outs(%v1 : tensor<1x3xf16>)  -> tensor<1x3xf16>
  %v4 = arith.constant 2 : index
  %v5 = arith.constant 1 : index
  %v6 = arith.constant 1 : index
  %v9 = tensor.pad %v3 low[0, %v4] high[%v5, %v6] {
  ^bb0(%v7 : index, %v8 : index):
  tensor.yield %v2 : f16
  } : tensor<1x3xf16> to tensor<?x?xf16>
  %v10 = linalg.fill ins(%v2 : f16) outs(%v9 : tensor<?x?xf16>)  -> tensor<?x?xf16>
  %v11 = arith.constant -1.0 : f16
  %v12 = arith.constant 6 : index
  %v13 = arith.constant 2 : index
  %v14 = tensor.splat %v11[%v12, %v13] : tensor<?x?xf16>
  %v15 = linalg.transpose ins(%v10 : tensor<?x?xf16>) outs(%v14 : tensor<?x?xf16>) permutation = [1, 0]
  return %v9, %v15 : tensor<?x?xf16>, tensor<?x?xf16>
}
// -----
func.func @chain_21398() -> (tensor<4x1xf32>, tensor<?x4x1x?xf32>, tensor<1x4x?x?xf32>) {
  %v1 = arith.constant -0.5 : f32
  %v2 = tensor.splat %v1 : tensor<4x1xf32>
  %v3 = tensor.empty() : tensor<1x4x1x1xf32>
  %v4 = linalg.pack %v2  outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [1, 1] into %v3 : tensor<4x1xf32> -> tensor<1x4x1x1xf32>
  %v5 = tensor.cast %v4 : tensor<1x4x1x1xf32> to tensor<?x4x1x?xf32>
  %v6 = arith.constant 1 : index
  %v7 = arith.constant 1 : index
  %v8 = tensor.empty(%v6, %v7) : tensor<1x4x?x?xf32>
  %v9 = linalg.transpose ins(%v5 : tensor<?x4x1x?xf32>) outs(%v8 : tensor<1x4x?x?xf32>) permutation = [2, 1, 0, 3]
  return %v2, %v5, %v9 : tensor<4x1xf32>, tensor<?x4x1x?xf32>, tensor<1x4x?x?xf32>
}
// -----
func.func @chain_21425(%v1 : tensor<i8>) -> (tensor<i8>) {
  %v2 = tosa.clamp %v1 {min_val = -5 : i8, max_val = 0 : i8} : (tensor<i8>) -> tensor<i8>
  %v3 = tosa.clamp %v2 {min_val = -5 : i8, max_val = 0 : i8} : (tensor<i8>) -> tensor<i8>
  return %v3 : tensor<i8>
}
// -----
func.func @chain_21435(%v1 : tensor<2x1xi8>) -> (tensor<2x1xf32>) {
  %v2 = tosa.cast %v1 {} : (tensor<2x1xi8>) -> tensor<2x1xf32>
  %v3 = tosa.clamp %v2 {min_val = 0xFF800000 : f32, max_val = 0x7F800000 : f32} : (tensor<2x1xf32>) -> tensor<2x1xf32>
  return %v3 : tensor<2x1xf32>
}
// -----
func.func @chain_21480(%v1 : f32) -> (tensor<2x1x1x1xf32>) {
  %v2 = tensor.empty() : tensor<2x1x2x1xf32>
  %v3 = linalg.fill ins(%v1 : f32) outs(%v2 : tensor<2x1x2x1xf32>) -> tensor<2x1x2x1xf32>
  %v4 = tosa.max_pool2d %v3 {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<2x1x2x1xf32>) -> tensor<2x1x1x1xf32>
  %v5 = tosa.max_pool2d %v4 {kernel = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>} : (tensor<2x1x1x1xf32>) -> tensor<2x1x1x1xf32>
  return %v5 : tensor<2x1x1x1xf32>
}
// -----
func.func @chain_21488(%v1 : tensor<i32>) -> (tensor<1x1x1xi32>, tensor<1x1x1xi32>) {
  %v2 = tosa.const_shape {values = dense<[1, 1, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %v3 = tosa.reshape %v1, %v2 {} : (tensor<i32>, !tosa.shape<3>) -> tensor<1x1x1xi32>
  %v4 = tosa.transpose %v3 {perms = array<i32: 0, 2, 1>} : (tensor<1x1x1xi32>) -> tensor<1x1x1xi32>
  return %v3, %v4 : tensor<1x1x1xi32>, tensor<1x1x1xi32>
}
// -----
func.func @chain_21515(%v4 : index, %v10 : f32, %v24 : f32) -> (f32) {
  %v1 = arith.constant 0.1 : f32
  %v2 = arith.constant true
  %v3 = arith.select %v2, %v1, %v1 : i1, f32
  %v5 = arith.constant 0.1 : f32
  %v27, %v28 = scf.index_switch %v4 -> f32, f32 case 0 {
  %v9 = affine.for %v6 = -2 to -1 step 1 iter_args(%v7 = %v3) -> (f32) {
  %v8 = arith.constant -0.5 : f32
  affine.yield %v8 : f32
  }
  %v11 = arith.mulf %v5, %v10 : f32
  scf.yield %v9, %v11 : f32, f32
  } case -1 {
  %v14 = affine.for %v12 = 1 to 0 step 2 iter_args(%v13 = %v3) -> (f32) {
  affine.yield %v13 : f32
  }
  scf.yield %v14, %v5 : f32, f32
  } default {
  %v15 = arith.maxnumf %v5, %v3 : f32
  %v19 = arith.constant 2147483647 : i32
  %v26 = scf.execute_region -> f32 {
  cf.cond_br %v2, ^b16(%v5 : f32), ^b16(%v5 : f32)
  ^b16(%v20 : f32):
  cf.cond_br %v2, ^b18(%v15 : f32), ^b17(%v20 : f32)
  ^b17(%v21 : f32):
  %v22 = arith.constant 1.0 : f32
  %v23 = arith.constant 255.5 : f32
  cf.cond_br %v2, ^b18(%v22 : f32), ^b18(%v23 : f32)
  ^b18(%v25 : f32):
  scf.yield %v25 : f32
  }
  scf.yield %v26, %v15 : f32, f32
  }
  return %v28 : f32
}
// -----
func.func @chain_21521(%v1 : index, %v3 : index, %v6 : i1) -> (i1) {
  %v2 = arith.constant 0 : index
  %v10, %v11 = scf.index_switch %v2 -> index, index case 0 {
  %v4 = arith.constant 1 : index
  %v5 = arith.addi %v3, %v3 overflow<nuw> : index
  scf.yield %v4, %v5 : index, index
  } case 4294967296 {
  %v7 = arith.select %v6, %v1, %v1 : i1, index
  scf.yield %v7, %v7 : index, index
  } default {
  %v8 = arith.constant -1 : index
  %v9 = arith.constant -1 : index
  scf.yield %v8, %v9 : index, index
  }
  %v12 = arith.constant -1 : index
  %v13 = arith.cmpi eq, %v11, %v12 : index
  return %v13 : i1
}
// -----
func.func @chain_21629(%v1 : i8) -> (i8, i8) {
  %v2 = arith.addi %v1, %v1 : i8
  %v3 = arith.constant 2 : i8
  %v4 = arith.addi %v3, %v2 : i8
  %v5 = arith.constant -1 : i8
  %v6 = arith.subi %v4, %v5 : i8
  return %v4, %v6 : i8, i8
}
// -----
func.func @chain_21636(%v2 : i64) -> (i64) {
  %v1 = arith.constant 0 : i64
  %v3 = arith.subi %v1, %v2 : i64
  %v4 = arith.subi %v1, %v3 overflow<nsw> : i64
  %v5 = arith.constant 4 : i64
  %v6 = arith.muli %v4, %v5 : i64
  return %v6 : i64
}
// -----
func.func @chain_21748(%v1 : tensor<1x3xi64>) -> (tensor<1x3xi64>) {
  %v2 = arith.minui %v1, %v1 : tensor<1x3xi64>
  %v3 = arith.constant true
  %v4 = arith.select %v3, %v2, %v2 : i1, tensor<1x3xi64>
  return %v4 : tensor<1x3xi64>
}
// -----
func.func @chain_21771(%v1 : tensor<2x2xi32>) -> (tensor<?x2xi32>) {
  %v2 = tensor.cast %v1 : tensor<2x2xi32> to tensor<?x2xi32>
  %v3 = tensor.bitcast %v2 : tensor<?x2xi32> to tensor<?x2xf32>
  %v4 = arith.fptoui %v3 : tensor<?x2xf32> to tensor<?x2xi32>
  return %v4 : tensor<?x2xi32>
}
// -----
func.func @chain_21883(%v3 : f32) -> (f32) {
  %v1 = complex.constant [255.5 : f32, -0.5 : f32] : complex<f32>
  %v2 = complex.re %v1 : complex<f32>
  %v4 = complex.create %v3, %v2 : complex<f32>
  %v5 = complex.neg %v4 : complex<f32>
  %v6 = complex.im %v5 : complex<f32>
  return %v6 : f32
}
// -----
func.func @chain_21961(%v1 : i8, %v4 : i8) -> (index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = affine.apply affine_map<(d0)[s0] -> ((4 - d0))>(%v2)[%v2]
  %v5 = arith.index_cast %v4 : i8 to index
  %v6 = affine.max affine_map<(d0)[s0] -> (((1 * 2) + (d0 * 2)), (-3 + d0))>(%v3)[%v5]
  return %v6 : index
}
// -----
func.func @chain_21966(%v1 : i8) -> (index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = affine.min affine_map<(d0)[s0] -> ((((d0 mod 1) - (d0 ceildiv 6)) + ((1 * -1) floordiv 3)), ((s0 floordiv 1) * -2))>(%v2)[%v2]
  %v4 = affine.apply affine_map<(d0)[s0] -> (((-3 * 3) ceildiv 1))>(%v2)[%v3]
  return %v4 : index
}
// -----
func.func @chain_21970(%v1 : i8) -> (index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = affine.apply affine_map<(d0) -> (d0 mod 12)>(%v2)
  %v4, %v5 = affine.delinearize_index %v3 into (3, 4) : index, index
  %v6 = affine.linearize_index disjoint [%v4, %v5] by (3, 4) : index
  %v7 = arith.constant -5 : index
  %v8 = affine.min affine_map<(d0)[s0] -> ((((d0 floordiv 2) + (s0 - s0)) mod 2))>(%v6)[%v7]
  return %v8 : index
}
// -----
func.func @chain_21972(%v1 : i8, %v4 : i8) -> (index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = affine.max affine_map<(d0)[s0] -> (((-3 + 1) - (d0 * -2)), d0, ((s0 + s0) + (-3 + 4)))>(%v2)[%v2]
  %v5 = arith.index_cast %v4 : i8 to index
  %v6 = affine.apply affine_map<(d0)[s0] -> (((d0 - -3) - (1 + s0)))>(%v3)[%v5]
  return %v6 : index
}
// -----
func.func @chain_21990(%v1 : i8) -> (index, index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = affine.min affine_map<(d0)[s0] -> (d0, (((d0 - s0) * 6) - ((d0 floordiv 1) * 6)), ((1 - s0) * 2))>(%v2)[%v2]
  %v4 = affine.apply affine_map<(d0)[s0] -> ((((s0 mod 4) + (-3 ceildiv 3)) * 6))>(%v3)[%v2]
  %v5 = affine.apply affine_map<(d0) -> (d0 mod 32)>(%v4)
  %v9 = arith.constant 2 : index
  %v6, %v7, %v8 = affine.delinearize_index %v5 into (4, %v9, 4) : index, index, index
  return %v4, %v8 : index, index
}
// -----
func.func @chain_22027(%v1 : i1, %v3 : vector<1xi1>) -> (vector<1x1xi1>) {
  %v2 = vector.broadcast %v1 : i1 to vector<1x1xi1>
  %v4 = vector.insert %v3, %v2[0] : vector<1xi1> into vector<1x1xi1>
  return %v4 : vector<1x1xi1>
}
// -----
func.func @chain_22031(%v1 : vector<2x2xi1>) -> (vector<2x2xi1>, vector<2x2xi1>) {
  %v2 = vector.transpose %v1, [1, 0] : vector<2x2xi1> to vector<2x2xi1>
  %v3 = vector.transpose %v2, [1, 0] : vector<2x2xi1> to vector<2x2xi1>
  return %v1, %v3 : vector<2x2xi1>, vector<2x2xi1>
}
// -----
func.func @chain_22087(%v1 : vector<1x1x2x2xi1>) -> (vector<1x1x2x2xi1>, vector<4x1xi1>, vector<1x4xi1>) {
  %v2, %v3, %v4, %v5 = vector.to_elements %v1 : vector<1x1x2x2xi1>
  %v6 = vector.from_elements %v3, %v3, %v3, %v4 : vector<4x1xi1>
  %v7 = vector.transpose %v6, [1, 0] : vector<4x1xi1> to vector<1x4xi1>
  return %v1, %v6, %v7 : vector<1x1x2x2xi1>, vector<4x1xi1>, vector<1x4xi1>
}
// -----
func.func @chain_22090(%v3 : vector<1xi1>) -> (vector<1xi1>) {
  %v1 = arith.constant dense<false> : vector<2xi1>
  %v2 = vector.extract %v1[1] : i1 from vector<2xi1>
  %v4 = vector.insert %v2, %v3[0] : i1 into vector<1xi1>
  return %v4 : vector<1xi1>
}
// -----
func.func @chain_22099(%v1 : vector<i1>) -> (vector<2xi1>) {
  %v2 = vector.broadcast %v1 : vector<i1> to vector<3x2xi1>
  %v3, %v4, %v5, %v6, %v7, %v8 = vector.to_elements %v2 : vector<3x2xi1>
  %v9 = vector.from_elements %v3, %v4, %v5, %v6, %v7, %v8 : vector<6xi1>
  %v11 = vector.shuffle %v9, %v9 [2, 10] : vector<6xi1>, vector<6xi1>
  return %v11 : vector<2xi1>
}
// -----
func.func @chain_22112(%v1 : vector<f32>) -> (vector<f32>) {
  %v2 = vector.reduction <minimumf>, %v1 : vector<f32> into f32
  %v3 = vector.broadcast %v2 : f32 to vector<f32>
  return %v3 : vector<f32>
}
// -----
func.func @chain_22129(%v2 : vector<2xi32>, %v6 : i32, %v8 : vector<i32>) -> (vector<i32>) {
  %v1 = arith.constant dense<-1> : vector<2xi32>
  %v3 = arith.muli %v1, %v2 overflow<nuw> : vector<2xi32>
  %v4 = arith.constant dense<1> : vector<2xi32>
  %v5 = arith.addi %v4, %v3 : vector<2xi32>
  %v7 = vector.outerproduct %v5, %v6, %v2 {kind = #vector.kind<mul>} : vector<2xi32>, i32
  %v9, %v10 = vector.scan <minui>, %v7, %v8 {inclusive = false, reduction_dim = 0 : i64} : vector<2xi32>, vector<i32>
  return %v10 : vector<i32>
}
// -----
func.func @chain_22223(%v1 : memref<3xi1>) -> (index) {
  memref.copy %v1, %v1 : memref<3xi1> to memref<3xi1>
  %v2 = arith.constant 0 : index
  %v3 = memref.dim %v1, %v2 : memref<3xi1>
  return %v3 : index
}
// -----
func.func @chain_22254(%v1 : tensor<2xi8>, %v3 : tensor<5xi8>) -> (tensor<2xi8>, tensor<?xi8>) {
  %v2 = tensor.extract_slice %v1[0] [2] [1] : tensor<2xi8> to tensor<2xi8>
  %v4 = tensor.cast %v3 : tensor<5xi8> to tensor<?xi8>
  %v5 = tensor.insert_slice %v2 into %v4[1] [2] [2] : tensor<2xi8> into tensor<?xi8>
  return %v2, %v5 : tensor<2xi8>, tensor<?xi8>
}
// -----
func.func @chain_22260() -> (tensor<2xi8>) {
  %v1 = arith.constant dense<-1> : tensor<2xi8>
  %v2 = tensor.cast %v1 : tensor<2xi8> to tensor<?xi8>
  %v3 = tensor.extract_slice %v2[0] [2] [1] : tensor<?xi8> to tensor<2xi8>
  return %v3 : tensor<2xi8>
}
// -----
func.func @chain_22314(%v1 : index) -> (tensor<3x4xindex>) {
  %v2 = tensor.splat %v1 : tensor<3x4xindex>
  %v4 = tensor.collapse_shape %v2 [[0, 1]] : tensor<3x4xindex> into tensor<12xindex>
  %v5 = tensor.expand_shape %v4 [[0, 1]] output_shape [3, 4] : tensor<12xindex> into tensor<3x4xindex>
  return %v5 : tensor<3x4xindex>
}
// -----
func.func @chain_22315(%v1 : tensor<f32>) -> (tensor<1xf32>) {
  %v2 = tensor.expand_shape %v1 [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
  %v3 = tensor.collapse_shape %v2 [[0, 1]] : tensor<1x1xf32> into tensor<1xf32>
  return %v3 : tensor<1xf32>
}
// -----
func.func @chain_22321() -> (tensor<2x2x1x2xi32>, tensor<?xi32>) {
  %v1 = arith.constant -1 : i32
  %v2 = tensor.empty() : tensor<2x2x1x2xi32>
  %v3 = linalg.fill ins(%v1 : i32) outs(%v2 : tensor<2x2x1x2xi32>) -> tensor<2x2x1x2xi32>
  %v5 = tensor.collapse_shape %v3 [[0, 1, 2], [3]] : tensor<2x2x1x2xi32> into tensor<4x2xi32>
  %v6 = tensor.cast %v5 : tensor<4x2xi32> to tensor<?x2xi32>
  %v7 = tensor.collapse_shape %v6 [[0, 1]] : tensor<?x2xi32> into tensor<?xi32>
  return %v3, %v7 : tensor<2x2x1x2xi32>, tensor<?xi32>
}
// -----
func.func @chain_22423(%v1 : memref<2xi32>) -> (i32) {
  %v2 = arith.constant 0 : index
  %v3 = memref.subview %v1[%v2] [2] [1] : memref<2xi32> to memref<2xi32, strided<[1], offset: ?>>
  %v4 = arith.constant 1 : index
  %v5 = memref.load %v3[%v4] : memref<2xi32, strided<[1], offset: ?>>
  return %v5 : i32
}
// -----
func.func @chain_22450() -> (f32) {
  %v1 = arith.constant 127.0 : f32
  %v2 = tensor.empty() : tensor<2x2xf32>
  %v3 = linalg.fill ins(%v1 : f32) outs(%v2 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %v4 = arith.constant 0 : index
  %v5 = arith.constant 1 : index
  %v6 = tensor.extract %v3[%v4, %v5] : tensor<2x2xf32>
  return %v6 : f32
}
// -----
func.func @chain_22453(%v1 : tensor<3x4xi8>, %v2 : tensor<3x4xi8>) -> (tensor<3x4x2x1xi8>) {
  %v3 = linalg.transpose ins(%v1 : tensor<3x4xi8>) outs(%v2 : tensor<3x4xi8>) permutation = [0, 1]
  %v4 = tensor.empty() : tensor<3x4x1xi8>
  %v5 = linalg.broadcast ins(%v3 : tensor<3x4xi8>) outs(%v4 : tensor<3x4x1xi8>) dimensions = [2]
  %v6 = tensor.empty() : tensor<3x4x2x1xi8>
  %v7 = linalg.broadcast ins(%v5 : tensor<3x4x1xi8>) outs(%v6 : tensor<3x4x2x1xi8>) dimensions = [2]
  return %v7 : tensor<3x4x2x1xi8>
}
// -----
func.func @chain_22467(%v1 : tensor<2x2xf16>, %v7 : f16, %v9 : f16, %v14 : tensor<f16>) -> (tensor<?xf16>, tensor<f16>) {
  %v2 = arith.constant 2.5 : f16
  %v3 = arith.constant 2 : index
  %v4 = tensor.empty(%v3) : tensor<?x2xf16>
  %v5 = linalg.fill ins(%v2 : f16) outs(%v4 : tensor<?x2xf16>) -> tensor<?x2xf16>
  %v6 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%v5 : tensor<?x2xf16>) outs(%v1 : tensor<2x2xf16>)  -> tensor<2x2xf16>
  %v8 = tensor.splat %v7 : tensor<2xf16>
  %v10 = arith.constant 2 : index
  %v11 = tensor.splat %v9[%v10] : tensor<?xf16>
  %v12 = linalg.matvec ins(%v6, %v8 : tensor<2x2xf16>, tensor<2xf16>) outs(%v11 : tensor<?xf16>)  -> tensor<?xf16>
  %v13 = arith.constant dense<[-0.0, 0x7C00]> : tensor<2xf16>
  %v19 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%v12, %v13 : tensor<?xf16>, tensor<2xf16>) outs(%v14 : tensor<f16>) {
  ^bb0(%v15 : f16, %v16 : f16, %v17 : f16):
  %v18 = arith.addf %v17, %v15 : f16
  linalg.yield %v18 : f16
  } -> tensor<f16>
  return %v12, %v19 : tensor<?xf16>, tensor<f16>
}
// -----
func.func @chain_22480(%v3 : tensor<3x2xi8>) -> (tensor<?x2xi8>) {
  %v1 = arith.constant 2 : i8
  %v2 = tensor.splat %v1 : tensor<3x2xi8>
  %v4 = tensor.empty() : tensor<3x2xi8>
  %v5 = linalg.max ins(%v2, %v3 : tensor<3x2xi8>, tensor<3x2xi8>) outs(%v4 : tensor<3x2xi8>)  -> tensor<3x2xi8>
  %v6 = tensor.cast %v5 : tensor<3x2xi8> to tensor<3x2xi8>
  %v7 = arith.constant -1 : i8
  %v8 = arith.constant 3 : index
  %v9 = tensor.splat %v7[%v8] : tensor<?x2xi8>
  %v10 = arith.constant 3 : index
  %v11 = tensor.empty(%v10) : tensor<?x2xi8>
  %v12 = linalg.max ins(%v6, %v9 : tensor<3x2xi8>, tensor<?x2xi8>) outs(%v11 : tensor<?x2xi8>)  -> tensor<?x2xi8>
  return %v12 : tensor<?x2xi8>
}
// -----
func.func @chain_22484(%v1 : tensor<1x1xindex>, %v2 : tensor<1x1xindex>) -> (tensor<1xindex>) {
  %v3 = linalg.broadcast ins(%v1 : tensor<1x1xindex>) outs(%v2 : tensor<1x1xindex>) dimensions = []
  %v4 = tensor.extract_slice %v3[0, 0] [1, 1] [1, 2] : tensor<1x1xindex> to tensor<1xindex>
  return %v4 : tensor<1xindex>
}
// -----
func.func @chain_22488(%v1 : tensor<1x2x2xf16>, %v13 : tensor<1x2x2xf16>) -> (tensor<?x2x2xf16>) {
  %v2 = tensor.extract_slice %v1[0, 0, 0] [1, 2, 2] [1, 1, 1] : tensor<1x2x2xf16> to tensor<1x2x2xf16>
  %v3 = arith.constant 0.1 : f16
  %v4 = arith.constant 1 : index
  %v5 = tensor.empty(%v4) : tensor<?x2x2xf16>
  %v6 = linalg.fill ins(%v3 : f16) outs(%v5 : tensor<?x2x2xf16>) -> tensor<?x2x2xf16>
  %v10 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%v2, %v6 : tensor<1x2x2xf16>, tensor<?x2x2xf16>) outs(%v5 : tensor<?x2x2xf16>) {
  ^bb0(%v7 : f16, %v8 : f16, %v9 : f16):
  linalg.yield %v7 : f16
  } -> tensor<?x2x2xf16>
  %v11 = arith.constant dense<[[[-1.0, 0.0], [0x7E00, -0.0]]]> : tensor<1x2x2xf16>
  %v12 = tensor.cast %v11 : tensor<1x2x2xf16> to tensor<?x2x2xf16>
  %v14 = tensor.cast %v13 : tensor<1x2x2xf16> to tensor<?x2x2xf16>
  %v15 = linalg.abs ins(%v10 : tensor<?x2x2xf16>) outs(%v14 : tensor<?x2x2xf16>)  -> tensor<?x2x2xf16>
  return %v15 : tensor<?x2x2xf16>
}
// -----
func.func @chain_22504(%v1 : memref<0xi1>, %v3 : memref<0xi1>, %v4 : memref<0xi1>, %v9 : memref<0x2xi1>, %v10 : memref<i1>, %v11 : memref<i1>) -> () {
  %v2 = memref.cast %v1 : memref<0xi1> to memref<0xi1>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%v2, %v3 : memref<0xi1>, memref<0xi1>) outs(%v4 : memref<0xi1>) {
  ^bb0(%v5 : i1, %v6 : i1, %v7 : i1):
  %v8 = arith.addi %v5, %v6 : i1
  linalg.yield %v8 : i1
  }
  linalg.broadcast ins(%v4 : memref<0xi1>) outs(%v9 : memref<0x2xi1>) dimensions = [1]
  linalg.reduce { arith.addi } ins(%v9 : memref<0x2xi1>) outs(%v10 : memref<i1>) dimensions = [0, 1]
  memref.copy %v10, %v11 : memref<i1> to memref<i1>
  return
}
// -----
func.func @chain_22507(%v1 : memref<2x0xi32>, %v2 : memref<2x0xi32>, %v3 : memref<0xi32>) -> (index) {
  memref.copy %v2, %v1 : memref<2x0xi32> to memref<2x0xi32>
  linalg.reduce { arith.addi } ins(%v1 : memref<2x0xi32>) outs(%v3 : memref<0xi32>) dimensions = [0]
  %v4 = arith.constant 0 : index
  %v5 = memref.dim %v3, %v4 : memref<0xi32>
  return %v5 : index
}
// -----
func.func @chain_22515(%v1 : memref<0x2xf32>, %v2 : memref<2x1xf32>, %v3 : memref<0x1xf32>, %v4 : memref<0x1xf32>, %v5 : memref<0x1xf32>, %v6 : memref<0x1xf32>) -> () {
  linalg.matmul ins(%v1, %v2 : memref<0x2xf32>, memref<2x1xf32>) outs(%v3 : memref<0x1xf32>) 
  linalg.transpose ins(%v3 : memref<0x1xf32>) outs(%v4 : memref<0x1xf32>) permutation = [0, 1]
  memref.copy %v3, %v5 : memref<0x1xf32> to memref<0x1xf32>
  memref.copy %v4, %v6 : memref<0x1xf32> to memref<0x1xf32>
  return
}
// -----
func.func @chain_22524(%v1 : memref<0xf16>, %v2 : memref<0xf16>, %v3 : memref<0xf16>, %v4 : memref<0xf16>, %v9 : memref<0xf16>) -> () {
  linalg.transpose ins(%v1 : memref<0xf16>) outs(%v2 : memref<0xf16>) permutation = [0]
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%v2, %v3 : memref<0xf16>, memref<0xf16>) outs(%v4 : memref<0xf16>) {
  ^bb0(%v5 : f16, %v6 : f16, %v7 : f16):
  %v8 = arith.maximumf %v5, %v6 : f16
  linalg.yield %v8 : f16
  }
  memref.copy %v4, %v9 : memref<0xf16> to memref<0xf16>
  return
}
// -----
func.func @chain_22587(%v1 : tensor<1x1x2x1xi8>, %v2 : i8, %v4 : tensor<2x1x1x1xi8>) -> (tensor<2x1x1x1xi8>) {
  %v3 = linalg.fill ins(%v2 : i8) outs(%v1 : tensor<1x1x2x1xi8>)  -> tensor<1x1x2x1xi8>
  %v5 = linalg.transpose ins(%v3 : tensor<1x1x2x1xi8>) outs(%v4 : tensor<2x1x1x1xi8>) permutation = [2, 3, 0, 1]
  return %v5 : tensor<2x1x1x1xi8>
}
// -----
func.func @chain_22597(%v1 : tensor<1xf16>) -> (tensor<?xf16>) {
  %v2 = arith.constant 0.5 : f16
  %v3 = linalg.fill ins(%v2 : f16) outs(%v1 : tensor<1xf16>)  -> tensor<1xf16>
  %v4 = arith.constant 0 : index
  %v6 = tensor.pad %v3 nofold low[%v4] high[0] {
  ^bb0(%v5 : index):
  tensor.yield %v2 : f16
  } : tensor<1xf16> to tensor<?xf16>
  return %v6 : tensor<?xf16>
}
// -----
func.func @chain_22599() -> (tensor<?x5xf16>) {
  %v1 = arith.constant dense<255.5> : tensor<2x2xf16>
  %v2 = tensor.cast %v1 : tensor<2x2xf16> to tensor<?x2xf16>
  %v3 = arith.constant -0.5 : f16
  %v4 = linalg.fill ins(%v3 : f16) outs(%v2 : tensor<?x2xf16>)  -> tensor<?x2xf16>
  %v7 = tensor.pad %v4 low[0, 2] high[1, 1] {
  ^bb0(%v5 : index, %v6 : index):
  tensor.yield %v3 : f16
  } : tensor<?x2xf16> to tensor<?x5xf16>
  return %v7 : tensor<?x5xf16>
}
// -----
func.func @chain_22612(%v1 : tensor<f32>) -> (tensor<i8>, tensor<i32>) {
  %v2 = tosa.cast %v1 {} : (tensor<f32>) -> tensor<i8>
  %v3 = tosa.cast %v2 {} : (tensor<i8>) -> tensor<i32>
  return %v2, %v3 : tensor<i8>, tensor<i32>
}
// -----
func.func @chain_22615(%v1 : tensor<3x3x1xf16>) -> (tensor<3x3xi1>) {
  %v2 = tosa.argmax %v1 {axis = 2 : i32, nan_mode = IGNORE} : (tensor<3x3x1xf16>) -> tensor<3x3xi32>
  %v3 = tosa.cast %v2 {} : (tensor<3x3xi32>) -> tensor<3x3xi1>
  return %v3 : tensor<3x3xi1>
}
// -----
func.func @chain_22652(%v1 : tensor<1x3xi8>) -> (tensor<1xi32>) {
  %v2 = tosa.concat %v1 {axis = 1 : i32} : (tensor<1x3xi8>) -> tensor<1x3xi8>
  %v3 = tosa.argmax %v2 {axis = 1 : i32} : (tensor<1x3xi8>) -> tensor<1xi32>
  return %v3 : tensor<1xi32>
}
// -----
func.func @chain_22665(%v1 : tensor<4xi32>) -> (tensor<6xi32>) {
  %v2 = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %v3 = "tosa.const"() <{values = dense<-1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v4 = tosa.pad %v1, %v2, %v3 {} : (tensor<4xi32>, !tosa.shape<2>, tensor<1xi32>) -> tensor<7xi32>
  %v5 = tosa.const_shape {values = dense<[7]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %v6 = tosa.reshape %v4, %v5 {} : (tensor<7xi32>, !tosa.shape<1>) -> tensor<7xi32>
  %v7 = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %v8 = tosa.const_shape {values = dense<[6]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %v9 = tosa.slice %v6, %v7, %v8 {} : (tensor<7xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<6xi32>
  return %v9 : tensor<6xi32>
}
// -----
func.func @chain_22679(%v1 : f16) -> (tensor<?x6x3xf16>, tensor<1x6x3xf16>) {
  %v2 = arith.constant 1 : index
  %v3 = tensor.empty(%v2) : tensor<?x3x3xf16>
  %v4 = linalg.fill ins(%v1 : f16) outs(%v3 : tensor<?x3x3xf16>) -> tensor<?x3x3xf16>
  %v5 = tosa.const_shape {values = dense<[1, 2, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %v6 = tosa.tile %v4, %v5 {} : (tensor<?x3x3xf16>, !tosa.shape<3>) -> tensor<?x6x3xf16>
  %v7 = tosa.reduce_min %v6 {axis = 0 : i32} : (tensor<?x6x3xf16>) -> tensor<1x6x3xf16>
  return %v6, %v7 : tensor<?x6x3xf16>, tensor<1x6x3xf16>
}
// -----
func.func @chain_22737(%v2 : vector<1x1xindex>, %v8 : i32, %v12 : vector<1x1xindex>, %v13 : vector<1x1xindex>, %v16 : vector<1x1xindex>, %v17 : vector<1x1xindex>, %v19 : vector<1x1xindex>) -> (vector<1x1xindex>, vector<1x1xindex>) {
  %v1 = arith.constant dense<[[-1]]> : vector<1x1xindex>
  %v3 = arith.minui %v1, %v2 : vector<1x1xindex>
  %v7 = arith.constant false
  %v24 = scf.execute_region -> vector<1x1xindex> {
  %v9 = arith.minsi %v3, %v3 : vector<1x1xindex>
  %v10 = arith.addi %v3, %v3 : vector<1x1xindex>
  cf.cond_br %v7, ^b4(%v9 : vector<1x1xindex>), ^b5(%v3 : vector<1x1xindex>)
  ^b4(%v11 : vector<1x1xindex>):
  cf.switch %v8 : i32, [default: ^b6(%v12 : vector<1x1xindex>), 0: ^b6(%v11 : vector<1x1xindex>), 2: ^b5(%v13 : vector<1x1xindex>)]
  ^b5(%v14 : vector<1x1xindex>):
  %v15 = arith.constant 4 : index
  %v21, %v22 = scf.index_switch %v15 -> vector<1x1xindex>, vector<1x1xindex> case 0 {
  %v18 = arith.constant dense<32> : vector<1x1xindex>
  scf.yield %v17, %v18 : vector<1x1xindex>, vector<1x1xindex>
  } case -1 {
  scf.yield %v19, %v16 : vector<1x1xindex>, vector<1x1xindex>
  } default {
  %v20 = arith.constant dense<[[0]]> : vector<1x1xindex>
  scf.yield %v16, %v20 : vector<1x1xindex>, vector<1x1xindex>
  }
  cf.cond_br %v7, ^b6(%v14 : vector<1x1xindex>), ^b6(%v14 : vector<1x1xindex>)
  ^b6(%v23 : vector<1x1xindex>):
  scf.yield %v23 : vector<1x1xindex>
  }
  return %v1, %v24 : vector<1x1xindex>, vector<1x1xindex>
}
// -----
func.func @chain_22840(%v1 : i1) -> (i1) {
  %v2 = arith.constant true
  %v3 = arith.addi %v2, %v1 overflow<nsw> : i1
  %v4 = arith.subi %v2, %v3 : i1
  %v5 = arith.addi %v2, %v4 : i1
  %v6 = arith.constant true
  %v7 = arith.addi %v5, %v6 : i1
  return %v7 : i1
}
// -----
func.func @chain_22846(%v1 : i64) -> (i64) {
  %v2 = arith.constant 2 : i64
  %v3 = arith.subi %v1, %v2 : i64
  %v4 = arith.constant 4 : i64
  %v5 = arith.subi %v3, %v4 : i64
  %v6 = arith.constant 0 : i64
  %v7 = arith.addi %v5, %v6 : i64
  %v8 = arith.subi %v7, %v5 : i64
  return %v8 : i64
}
// -----
func.func @chain_22854(%v1 : i64) -> (i64, i64) {
  %v2 = arith.constant true
  %v3 = arith.constant 4 : i64
  %v4 = arith.select %v2, %v1, %v3 : i1, i64
  %v5 = arith.subi %v4, %v3 overflow<nsw,nuw> : i64
  %v6 = arith.constant -1 : i64
  %v7 = arith.addi %v5, %v6 : i64
  return %v4, %v7 : i64, i64
}
// -----
func.func @chain_22944(%v1 : i1) -> (i1) {
  %v2 = arith.constant true
  %v3 = arith.cmpi sgt, %v2, %v1 : i1
  %v4 = arith.constant false
  %v5 = arith.constant true
  %v6 = arith.select %v3, %v4, %v5 : i1, i1
  return %v6 : i1
}
// -----
func.func @chain_22951(%v1 : tensor<3x1x1xindex>) -> (tensor<3x1x1xindex>) {
  %v2 = arith.index_cast %v1 : tensor<3x1x1xindex> to tensor<3x1x1xi1>
  %v3 = arith.extsi %v2 : tensor<3x1x1xi1> to tensor<3x1x1xi32>
  %v4 = arith.trunci %v3 : tensor<3x1x1xi32> to tensor<3x1x1xi8>
  %v5 = arith.index_cast %v4 : tensor<3x1x1xi8> to tensor<3x1x1xindex>
  return %v5 : tensor<3x1x1xindex>
}
// -----
func.func @chain_22970(%v1 : f32) -> (f32) {
  %v2 = arith.bitcast %v1 : f32 to i32
  %v3 = arith.bitcast %v2 : i32 to f32
  return %v3 : f32
}
// -----
func.func @chain_22998(%v1 : f32) -> (i1) {
  %v2 = arith.constant 0x7F7FFFFF : f32
  %v3 = arith.cmpf oeq, %v1, %v2 : f32
  %v4 = arith.uitofp %v3 : i1 to f32
  %v5 = arith.truncf %v4 : f32 to bf16
  %v6 = arith.cmpf oeq, %v5, %v5 : bf16
  return %v6 : i1
}
// -----
func.func @chain_23045(%v1 : f64) -> (f64, f32) {
  %v2 = arith.negf %v1 : f64
  %v3 = arith.divf %v2, %v2 : f64
  %v4 = math.cos %v3 : f64
  %v5 = arith.truncf %v4 fastmath<contract> : f64 to f32
  return %v1, %v5 : f64, f32
}
// -----
func.func @chain_23122(%v1 : index, %v8 : index) -> (index, index, index) {
  %v2 = arith.constant 1 : index
  %v3 = index.or %v1, %v2
  %v4 = arith.constant 4 : index
  %v5 = index.or %v3, %v4
  %v6 = arith.constant -7 : index
  %v7 = index.and %v5, %v6
  %v9 = arith.xori %v7, %v8 : index
  return %v1, %v7, %v9 : index, index, index
}
// -----
func.func @chain_23156(%v1 : i8, %v3 : i8) -> (index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v4 = arith.index_cast %v3 : i8 to index
  %v5 = affine.max affine_map<(d0)[s0] -> (d0)>(%v4)[%v2]
  %v6 = arith.constant 7 : index
  %v7 = affine.max affine_map<(d0)[s0] -> (((s0 ceildiv 1) - (1 + d0)))>(%v5)[%v6]
  return %v7 : index
}
// -----
func.func @chain_23205() -> (vector<2x4xi8>) {
  %v1 = arith.constant dense<0> : vector<2x4xi8>
  %v2 = vector.transpose %v1, [0, 1] : vector<2x4xi8> to vector<2x4xi8>
  %v3 = arith.constant dense<0> : vector<1xi8>
  %v4 = vector.insert_strided_slice %v3, %v2 {offsets = [0, 3], strides = [1]} : vector<1xi8> into vector<2x4xi8>
  return %v4 : vector<2x4xi8>
}
// -----
func.func @chain_23249(%v1 : vector<i1>, %v2 : vector<i1>) -> (vector<1xi1>) {
  %v3 = vector.shuffle %v1, %v2 [0] : vector<i1>, vector<i1>
  %v4 = vector.to_elements %v3 : vector<1xi1>
  %v5 = vector.from_elements %v4 : vector<1x1xi1>
  %v6 = vector.extract %v5[0] : vector<1xi1> from vector<1x1xi1>
  return %v6 : vector<1xi1>
}
// -----
func.func @chain_23264(%v1 : vector<4xi1>) -> (vector<2xi1>) {
  %v2 = vector.shape_cast %v1 : vector<4xi1> to vector<2x2xi1>
  %v3 = vector.extract_strided_slice %v2 {offsets = [1], sizes = [1], strides = [1]} : vector<2x2xi1> to vector<1x2xi1>
  %v4 = vector.shape_cast %v3 : vector<1x2xi1> to vector<2xi1>
  return %v4 : vector<2xi1>
}
// -----
func.func @chain_23290(%v1 : vector<1xi32>) -> (vector<2x2x4xi32>) {
  %v2 = vector.broadcast %v1 : vector<1xi32> to vector<4x2x3xi32>
  %v4 = vector.transpose %v2, [2, 1, 0] : vector<4x2x3xi32> to vector<3x2x4xi32>
  %v5 = vector.extract_strided_slice %v4 {offsets = [0], sizes = [2], strides = [1]} : vector<3x2x4xi32> to vector<2x2x4xi32>
  return %v5 : vector<2x2x4xi32>
}
// -----
func.func @chain_23298(%v1 : i32) -> (vector<2xi32>, vector<2x2x2xi32>) {
  %v2 = vector.broadcast %v1 : i32 to vector<4xi32>
  %v3 = vector.extract_strided_slice %v2 {offsets = [2], sizes = [2], strides = [1]} : vector<4xi32> to vector<2xi32>
  %v4 = vector.broadcast %v3 : vector<2xi32> to vector<2x2x2xi32>
  return %v3, %v4 : vector<2xi32>, vector<2x2x2xi32>
}
// -----
func.func @chain_23301(%v1 : vector<i32>) -> (vector<2x2xi32>) {
  %v2 = vector.broadcast %v1 : vector<i32> to vector<2xi32>
  %v3 = vector.multi_reduction <maxui>, %v2, %v2 [] : vector<2xi32> to vector<2xi32>
  %v4 = vector.broadcast %v3 : vector<2xi32> to vector<2x2xi32>
  return %v4 : vector<2x2xi32>
}
// -----
func.func @chain_23382(%v1 : tensor<1xi1>) -> (tensor<?xi1>) {
  %v2 = tensor.cast %v1 : tensor<1xi1> to tensor<1xi1>
  %v3 = arith.constant false
  %v4 = arith.constant 0 : index
  %v6 = tensor.pad %v2 low[%v4] high[1] {
  ^bb0(%v5 : index):
  tensor.yield %v3 : i1
  } : tensor<1xi1> to tensor<?xi1>
  return %v6 : tensor<?xi1>
}
// -----
func.func @chain_23384() -> (tensor<?x?xf16>, tensor<1x?xf16>) {
  %v1 = arith.constant 0x7BFF : f16
  %v2 = tensor.empty() : tensor<1x1xf16>
  %v3 = linalg.fill ins(%v1 : f16) outs(%v2 : tensor<1x1xf16>) -> tensor<1x1xf16>
  %v4 = tensor.cast %v3 : tensor<1x1xf16> to tensor<?x?xf16>
  %v5 = arith.constant dense<-3.0> : vector<2xf16>
  %v6 = arith.constant 0 : index
  %v7 = arith.constant 0 : index
  %v8 = vector.transfer_write %v5, %v4[%v6, %v7] {in_bounds = [false], permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<2xf16>, tensor<?x?xf16>
  %v9 = tensor.cast %v8 : tensor<?x?xf16> to tensor<1x?xf16>
  return %v8, %v9 : tensor<?x?xf16>, tensor<1x?xf16>
}
// -----
func.func @chain_23388() -> (tensor<1xi1>) {
  %v1 = arith.constant dense<false> : tensor<1xi1>
  %v2 = tensor.cast %v1 : tensor<1xi1> to tensor<?xi1>
  %v3 = tensor.cast %v2 : tensor<?xi1> to tensor<1xi1>
  return %v3 : tensor<1xi1>
}
// -----
func.func @chain_23427(%v1 : memref<1xi8>, %v4 : i8, %v6 : tensor<1xi8>) -> (vector<1xi8>, tensor<1xi8>, tensor<i8>) {
  %v2 = arith.constant dense<[false]> : vector<1xi1>
  %v3 = arith.constant 0 : index
  %v5 = vector.transfer_read %v1[%v3], %v4, %v2 {in_bounds = [false], permutation_map = affine_map<(d0) -> (d0)>} : memref<1xi8>, vector<1xi8>
  %v7 = arith.constant 0 : index
  %v8 = vector.transfer_write %v5, %v6[%v7] {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<1xi8>, tensor<1xi8>
  %v9 = tensor.extract_slice %v8[0] [1] [1] : tensor<1xi8> to tensor<i8>
  return %v5, %v8, %v9 : vector<1xi8>, tensor<1xi8>, tensor<i8>
}
// -----
func.func @chain_23450(%v1 : tensor<4xf32>) -> (tensor<4xf32>, tensor<?xf32>) {
  %v2 = arith.constant 1 : index
  %v3 = tensor.extract_slice %v1[3] [%v2] [1] : tensor<4xf32> to tensor<?xf32>
  %v4 = arith.constant 1 : index
  %v5 = tensor.insert_slice %v3 into %v3[0] [%v4] [1] : tensor<?xf32> into tensor<?xf32>
  return %v1, %v5 : tensor<4xf32>, tensor<?xf32>
}
// -----
func.func @chain_23479() -> (tensor<3x?xf32>) {
  %v1 = arith.constant dense<-0.5> : tensor<3x1xf32>
  %v2 = tensor.extract_slice %v1[0, 0] [3, 1] [1, 1] : tensor<3x1xf32> to tensor<3x1xf32>
  %v3 = arith.constant 1 : index
  %v4 = tensor.extract_slice %v2[0, 0] [3, %v3] [1, 1] : tensor<3x1xf32> to tensor<3x?xf32>
  return %v4 : tensor<3x?xf32>
}
// -----
func.func @chain_23526(%v1 : memref<2x2x1xf16>, %v4 : memref<4xf16>) -> () {
  %v2 = memref.expand_shape %v1 [[0, 1], [2], [3]] output_shape [2, 1, 2, 1] : memref<2x2x1xf16> into memref<2x1x2x1xf16>
  %v3 = memref.collapse_shape %v2 [[0, 1, 2, 3]] : memref<2x1x2x1xf16> into memref<4xf16>
  memref.copy %v3, %v4 : memref<4xf16> to memref<4xf16>
  return
}
// -----
func.func @chain_23534() -> (tensor<0x3x?xi1>, tensor<?x3xi1>) {
  %v1 = arith.constant true
  %v2 = arith.constant 3 : index
  %v3 = tensor.splat %v1[%v2] : tensor<0x3x?xi1>
  %v4 = tensor.cast %v3 : tensor<0x3x?xi1> to tensor<0x?x3xi1>
  %v5 = tensor.collapse_shape %v4 [[0], [1], [2]] : tensor<0x?x3xi1> into tensor<0x?x3xi1>
  %v15 = tensor.collapse_shape %v5 [[0, 1], [2]] : tensor<0x?x3xi1> into tensor<?x3xi1>
  return %v3, %v15 : tensor<0x3x?xi1>, tensor<?x3xi1>
}
// -----
func.func @chain_23547(%v1 : tensor<2x4xi1>) -> (tensor<2x4xi1>, tensor<?xi1>) {
  %v2 = tensor.cast %v1 : tensor<2x4xi1> to tensor<2x?xi1>
  %v3 = tensor.collapse_shape %v2 [[0, 1]] : tensor<2x?xi1> into tensor<?xi1>
  return %v1, %v3 : tensor<2x4xi1>, tensor<?xi1>
}
// -----
func.func @chain_23566(%v1 : f16) -> (tensor<?x2x2xf16>, tensor<?x?x?xf16>) {
  %v2 = arith.constant 2 : index
  %v5 = tensor.generate %v2 {
  ^bb0(%v3 : index, %v4 : index):
  tensor.yield %v1 : f16
  } : tensor<?x2xf16>
  %v6 = arith.constant 1 : index
  %v7 = tensor.expand_shape %v5 [[0, 1], [2]] output_shape [%v6, 2, 2] : tensor<?x2xf16> into tensor<?x2x2xf16>
  %v8 = tensor.cast %v7 : tensor<?x2x2xf16> to tensor<?x?x?xf16>
  return %v7, %v8 : tensor<?x2x2xf16>, tensor<?x?x?xf16>
}
// -----
func.func @chain_23568(%v1 : tensor<1x4xi32>, %v2 : i32) -> (tensor<1x6xi32>) {
  %v6 = tensor.pad %v1 low[0, 2] high[0, 0] {
  ^bb0(%v3 : index, %v4 : index):
  %v5 = arith.index_cast %v3 : index to i32
  tensor.yield %v5 : i32
  } : tensor<1x4xi32> to tensor<1x6xi32>
  %v7 = tensor.empty() : tensor<1x6xi32>
  %v8 = bufferization.materialize_in_destination %v6 in %v7 : (tensor<1x6xi32>, tensor<1x6xi32>) -> tensor<1x6xi32>
  return %v8 : tensor<1x6xi32>
}
// -----
func.func @chain_23575(%v1 : i32) -> (tensor<1x?x2xi32>) {
  %v2 = tensor.from_elements %v1, %v1 : tensor<1x1x2xi32>
  %v3 = tensor.concat dim(2) %v2 : (tensor<1x1x2xi32>) -> tensor<1x?x2xi32>
  return %v3 : tensor<1x?x2xi32>
}
// -----
func.func @chain_23582(%v1 : tensor<4xi8>) -> (tensor<?xi8>, tensor<?xi8>) {
  %v2 = tensor.cast %v1 : tensor<4xi8> to tensor<?xi8>
  %v3 = arith.constant 4 : index
  %v4 = tensor.empty(%v3) : tensor<?xi8>
  %v5 = bufferization.materialize_in_destination %v2 in %v4 : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
  %v6 = arith.constant 4 : index
  %v7 = tensor.expand_shape %v5 [[0]] output_shape [%v6] : tensor<?xi8> into tensor<?xi8>
  %v8 = tensor.collapse_shape %v7 [[0]] : tensor<?xi8> into tensor<?xi8>
  return %v7, %v8 : tensor<?xi8>, tensor<?xi8>
}
// -----
func.func @chain_23628(%v1 : memref<1x1xf32>, %v5 : memref<f32>) -> () {
  %v2 = memref.collapse_shape %v1 [] : memref<1x1xf32> into memref<f32>
  %v3 = memref.expand_shape %v2 [] output_shape [1] : memref<f32> into memref<1xf32>
  %v4 = memref.collapse_shape %v3 [] : memref<1xf32> into memref<f32>
  memref.copy %v4, %v5 : memref<f32> to memref<f32>
  return
}
// -----
func.func @chain_23668(%v1 : tensor<2xi32>) -> (tensor<?xi32>, tensor<2xi32>) {
  %v2 = tensor.empty() : tensor<2xi32>
  %v3 = linalg.transpose ins(%v1 : tensor<2xi32>) outs(%v2 : tensor<2xi32>) permutation = [0]
  %v4 = tensor.cast %v1 : tensor<2xi32> to tensor<?xi32>
  %v5 = arith.constant 2 : index
  %v6 = tensor.empty(%v5) : tensor<?xi32>
  %v7 = linalg.mul ins(%v3, %v4 : tensor<2xi32>, tensor<?xi32>) outs(%v6 : tensor<?xi32>)  -> tensor<?xi32>
  %v8 = linalg.max ins(%v7, %v6 : tensor<?xi32>, tensor<?xi32>) outs(%v7 : tensor<?xi32>)  -> tensor<?xi32>
  %v9 = tensor.cast %v8 : tensor<?xi32> to tensor<2xi32>
  return %v8, %v9 : tensor<?xi32>, tensor<2xi32>
}
// -----
func.func @chain_23677(%v1 : i1, %v8 : tensor<7xi1>) -> (tensor<?xi1>) {
  %v2 = tensor.splat %v1 : tensor<4xi1>
  %v3 = arith.constant 1 : index
  %v4 = arith.constant 2 : index
  %v7 = tensor.pad %v2 low[%v3] high[%v4] {
  ^bb0(%v5 : index):
  %v6 = arith.index_cast %v5 : index to i1
  tensor.yield %v6 : i1
  } : tensor<4xi1> to tensor<?xi1>
  %v9 = tensor.cast %v8 : tensor<7xi1> to tensor<?xi1>
  %v10 = linalg.broadcast ins(%v7 : tensor<?xi1>) outs(%v9 : tensor<?xi1>) dimensions = []
  return %v10 : tensor<?xi1>
}
// -----
func.func @chain_23680(%v1 : i32) -> (tensor<?x2x2xi32>, tensor<5x2x2xi32>, tensor<5x2x2xi32>, tensor<5x2xi32>) {
  %v2 = tensor.empty() : tensor<3x1x2xi32>
  %v3 = linalg.fill ins(%v1 : i32) outs(%v2 : tensor<3x1x2xi32>) -> tensor<3x1x2xi32>
  %v4 = tensor.cast %v3 : tensor<3x1x2xi32> to tensor<?x1x2xi32>
  %v8 = tensor.pad %v4 low[2, 0, 0] high[0, 1, 0] {
  ^bb0(%v5 : index, %v6 : index, %v7 : index):
  tensor.yield %v1 : i32
  } : tensor<?x1x2xi32> to tensor<?x2x2xi32>
  %v9 = arith.constant -1 : i32
  %v10 = tensor.splat %v9 : tensor<5x2x2xi32>
  %v11 = tensor.empty() : tensor<5x2x2xi32>
  %v12 = linalg.min ins(%v8, %v10 : tensor<?x2x2xi32>, tensor<5x2x2xi32>) outs(%v11 : tensor<5x2x2xi32>)  -> tensor<5x2x2xi32>
  %v13 = tensor.empty() : tensor<5x2x2xi32>
  %v14 = linalg.fill ins(%v1 : i32) outs(%v13 : tensor<5x2x2xi32>) -> tensor<5x2x2xi32>
  %v15 = tensor.cast %v14 : tensor<5x2x2xi32> to tensor<?x2x2xi32>
  %v16 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%v15 : tensor<?x2x2xi32>) outs(%v12 : tensor<5x2x2xi32>)  -> tensor<5x2x2xi32>
  %v17 = arith.constant dense<[[-7, -1], [1, 0], [-7, 0], [3, -1], [-1, 1]]> : tensor<5x2xi32>
  %v18 = linalg.reduce { arith.addi } ins(%v16 : tensor<5x2x2xi32>) outs(%v17 : tensor<5x2xi32>) dimensions = [2]
  return %v8, %v12, %v16, %v18 : tensor<?x2x2xi32>, tensor<5x2x2xi32>, tensor<5x2x2xi32>, tensor<5x2xi32>
}
// -----
func.func @chain_23689(%v1 : tensor<0xi8>, %v2 : tensor<0xi8>) -> (tensor<0xi8>, tensor<?x0xi8>) {
  %v3 = tensor.cast %v2 : tensor<0xi8> to tensor<?xi8>
  %v4 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%v3 : tensor<?xi8>) outs(%v1 : tensor<0xi8>)  -> tensor<0xi8>
  %v5 = tensor.empty() : tensor<0x2xi8>
  %v6 = linalg.broadcast ins(%v4 : tensor<0xi8>) outs(%v5 : tensor<0x2xi8>) dimensions = [1]
  %v7 = arith.constant 0 : i8
  %v8 = arith.constant 2 : index
  %v9 = tensor.splat %v7[%v8] : tensor<0x?xi8>
  %v10 = arith.constant dense<64> : tensor<2x0xi8>
  %v11 = tensor.cast %v10 : tensor<2x0xi8> to tensor<?x0xi8>
  %v16 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>], iterator_types = ["parallel", "parallel"]} ins(%v6, %v9 : tensor<0x2xi8>, tensor<0x?xi8>) outs(%v11 : tensor<?x0xi8>) {
  ^bb0(%v12 : i8, %v13 : i8, %v14 : i8):
  %v15 = arith.xori %v14, %v12 : i8
  linalg.yield %v15 : i8
  } -> tensor<?x0xi8>
  %v17 = arith.constant 0 : i8
  %v18 = linalg.fill ins(%v17 : i8) outs(%v16 : tensor<?x0xi8>)  -> tensor<?x0xi8>
  return %v4, %v18 : tensor<0xi8>, tensor<?x0xi8>
}
// -----
func.func @chain_23691(%v1 : tensor<4xf32>, %v2 : f32) -> (tensor<?xf32>) {
  %v3 = arith.constant 4 : index
  %v4 = tensor.empty(%v3) : tensor<?xf32>
  %v5 = linalg.fill ins(%v2 : f32) outs(%v4 : tensor<?xf32>) -> tensor<?xf32>
  %v6 = linalg.copy ins(%v1 : tensor<4xf32>) outs(%v5 : tensor<?xf32>)  -> tensor<?xf32>
  %v7 = tensor.cast %v6 : tensor<?xf32> to tensor<?xf32>
  return %v7 : tensor<?xf32>
}
// -----
func.func @chain_23694(%v1 : tensor<2x3x2xi1>, %v7 : i1) -> (tensor<2x3x?xi1>) {
  %v2 = tensor.cast %v1 : tensor<2x3x2xi1> to tensor<?x3x2xi1>
  %v6 = tensor.cast %v2 : tensor<?x3x2xi1> to tensor<2x3x?xi1>
  %v8 = linalg.fill ins(%v7 : i1) outs(%v6 : tensor<2x3x?xi1>)  -> tensor<2x3x?xi1>
  return %v8 : tensor<2x3x?xi1>
}
// -----
func.func @chain_23778(%v1 : tensor<2xi8>, %v2 : i8) -> (tensor<2xi8>) {
  %v3 = arith.constant dense<4> : tensor<1x2xi8>
  %v4 = linalg.pack %v1 padding_value(%v2 : i8) outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [2] into %v3 : tensor<2xi8> -> tensor<1x2xi8>
  %v5 = tensor.extract_slice %v4[0, 0] [1, 2] [1, 1] : tensor<1x2xi8> to tensor<2xi8>
  return %v5 : tensor<2xi8>
}
// -----
func.func @chain_23783() -> (tensor<3xi1>) {
  %v1 = arith.constant dense<true> : tensor<3xi1>
  %v2 = arith.constant false
  %v3 = linalg.fill ins(%v2 : i1) outs(%v1 : tensor<3xi1>)  -> tensor<3xi1>
  %v4 = tensor.empty() : tensor<3x1xi1>
  %v5 = linalg.pack %v3  outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [1] into %v4 : tensor<3xi1> -> tensor<3x1xi1>
  %v6 = tensor.empty() : tensor<3xi1>
  %v7 = linalg.unpack %v5 outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [1] into %v6 : tensor<3x1xi1> -> tensor<3xi1>
  return %v7 : tensor<3xi1>
}
// -----
func.func @chain_23793(%v1 : tensor<1x2x3xi1>, %v2 : tensor<2x1xi1>) -> (tensor<?xi1>) {
  %v3 = linalg.unpack %v1 outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [3] into %v2 : tensor<1x2x3xi1> -> tensor<2x1xi1>
  %v4 = arith.constant 2 : index
  %v5 = tensor.extract_slice %v3[0, 0] [%v4, 1] [1, 2] : tensor<2x1xi1> to tensor<?x1xi1>
  %v6 = arith.constant 2 : index
  %v7 = tensor.empty(%v6) : tensor<?xi1>
  %v8 = linalg.unpack %v5 outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [1] into %v7 : tensor<?x1xi1> -> tensor<?xi1>
  return %v8 : tensor<?xi1>
}
// -----
func.func @chain_23852(%v1 : i32) -> (tensor<1x?x2xi32>) {
  %v2 = arith.constant 3 : index
  %v3 = tensor.splat %v1[%v2] : tensor<1x2x?xi32>
  %v4 = tosa.transpose %v3 {perms = array<i32: 0, 2, 1>} : (tensor<1x2x?xi32>) -> tensor<1x?x2xi32>
  %v5 = tosa.reverse %v4 {axis = 2 : i32} : (tensor<1x?x2xi32>) -> tensor<1x?x2xi32>
  return %v5 : tensor<1x?x2xi32>
}
// -----
func.func @chain_23853(%v1 : tensor<2x1xi8>) -> (tensor<1x1x1xi8>) {
  %v2 = tensor.cast %v1 : tensor<2x1xi8> to tensor<2x?xi8>
  %v3 = tosa.reduce_max %v2 {axis = 0 : i32} : (tensor<2x?xi8>) -> tensor<1x?xi8>
  %v4 = tosa.transpose %v3 {perms = array<i32: 0, 1>} : (tensor<1x?xi8>) -> tensor<1x?xi8>
  %v5 = tosa.const_shape {values = dense<[1, 1, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %v6 = tosa.reshape %v4, %v5 {} : (tensor<1x?xi8>, !tosa.shape<3>) -> tensor<1x1x1xi8>
  return %v6 : tensor<1x1x1xi8>
}
// -----
func.func @chain_23924(%v1 : i1) -> (i1) {
  %v2 = arith.constant true
  %v3 = arith.subi %v1, %v2 : i1
  %v4 = arith.constant false
  %v5 = arith.subi %v3, %v4 : i1
  %v6 = arith.constant 1 : index
  %v7 = arith.constant 2 : index
  %v8 = arith.constant 2 : index
  %v9 = arith.constant -2 : index
  %v10 = arith.constant -1 : index
  %v11 = arith.constant 1 : index
  %v19 = scf.parallel (%v12, %v13) = (%v6, %v9) to (%v7, %v10) step (%v8, %v11) init (%v5) -> i1 {
  %v14 = arith.index_cast %v12 : index to i1
  %v18 = arith.muli %v5, %v14 : i1
  scf.reduce(%v18 : i1) {
  ^bb0(%v15: i1, %v16: i1):
  %v17 = arith.xori %v15, %v16 : i1
  scf.reduce.return %v17 : i1
  }
  }
  return %v19 : i1
}
// -----
func.func @chain_23943(%v1 : i1, %v5 : i8) -> (i1) {
  %v2 = arith.constant true
  %v3 = arith.cmpi uge, %v2, %v1 : i1
  %v4 = arith.constant -5 : index
  %v6 = arith.index_cast %v5 : i8 to index
  %v10 = affine.if affine_set<(d0)[s0] : (((d0 + s0) mod 2) >= 0)>(%v4)[%v6] -> i1 {
  %v7 = scf.if %v3 -> (i1) {
  scf.yield %v3 : i1
  } else {
  scf.yield %v2 : i1
  }
  affine.yield %v7 : i1
  } else {
  %v8 = arith.constant false
  %v9 = arith.subi %v8, %v3 : i1
  affine.yield %v9 : i1
  }
  return %v10 : i1
}
// -----
func.func @chain_23976(%v15 : tensor<2xf32>, %v20 : index) -> (tensor<4x1x1xindex>) {
  %v1 = arith.constant dense<-1.0> : tensor<2xf32>
  %v2 = arith.constant -2 : index
  %v3 = arith.constant 1 : index
  %v4 = arith.constant 1 : index
  %v16, %v17, %v18 = scf.while (%v5 = %v2, %v6 = %v1, %v7 = %v1) : (index, tensor<2xf32>, tensor<2xf32>) -> (index, tensor<2xf32>, tensor<2xf32>) {
  %v11 = arith.cmpi slt, %v5, %v3 : index
  %v12 = arith.constant 0 : index
  %v13 = tensor.extract_slice %v7[%v12] [2] [1] : tensor<2xf32> to tensor<2xf32>
  scf.condition(%v11) %v5, %v7, %v13 : index, tensor<2xf32>, tensor<2xf32>
  } do {
  ^bb0(%v8 : index, %v9 : tensor<2xf32>, %v10 : tensor<2xf32>):
  %v14 = arith.addi %v8, %v4 : index
  scf.yield %v14, %v15, %v10 : index, tensor<2xf32>, tensor<2xf32>
  }
  %v19 = arith.constant -1 : index
  %v21 = tensor.from_elements %v4, %v16, %v19, %v20 : tensor<4x1x1xindex>
  return %v21 : tensor<4x1x1xindex>
}
// -----
func.func @conditional_frees(%p: i1, %x: i32) -> (i32, i32, i1, i1) {
  %true = arith.constant true
  %false = arith.constant false
  %a = memref.alloc() : memref<i32>
  %b = memref.alloc() : memref<2xi32>
  %unused = memref.alloc() : memref<i32>
  memref.store %x, %a[] : memref<i32>
  %c0 = arith.constant 0 : index
  memref.store %x, %b[%c0] : memref<2xi32>
  %kept:2 = bufferization.dealloc (%a, %a : memref<i32>, memref<i32>) if (%p, %false) retain (%a, %a : memref<i32>, memref<i32>)
  %y = memref.load %a[] : memref<i32>
  %z = memref.load %b[%c0] : memref<2xi32>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %b : memref<2xi32> -> memref<i32>, index, index, index
  bufferization.dealloc (%a : memref<i32>) if (%false)
  bufferization.dealloc (%a, %base, %unused : memref<i32>, memref<i32>, memref<i32>) if (%true, %true, %true)
  return %y, %z, %kept#0, %kept#1 : i32, i32, i1, i1
}
// -----
func.func @constants_in_a_row(%a: i32, %b: i32) -> (i32, i32, i32, i16, i32) {
  %c = arith.constant 7 : i32
  %d = arith.constant 16 : i32
  %one = arith.constant 1 : i32
  %m = arith.muli %a, %c : i32
  %mm = arith.muli %m, %d : i32
  %s = arith.subi %c, %a : i32
  %ss = arith.subi %s, %d : i32
  %t = arith.subi %a, %b : i32
  %tt = arith.subi %t, %a : i32
  %high = arith.shrsi %a, %d : i32
  %cut = arith.trunci %high : i32 to i16
  %low, %sign = arith.mulsi_extended %a, %one : i32
  return %mm, %ss, %tt, %cut, %sign : i32, i32, i32, i16, i32
}
// -----
func.func @fills_side_by_side(%x: f32, %t: tensor<2x2xf32>) -> (tensor<3x2xf32>, tensor<4x4xf32>) {
  %e = tensor.empty() : tensor<2x2xf32>
  %a = linalg.fill ins(%x : f32) outs(%e : tensor<2x2xf32>) -> tensor<2x2xf32>
  %e2 = tensor.empty() : tensor<1x2xf32>
  %b = linalg.fill ins(%x : f32) outs(%e2 : tensor<1x2xf32>) -> tensor<1x2xf32>
  %both = tensor.concat dim(0) %a, %b : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  %zero = arith.constant 0.0 : f32
  %e3 = tensor.empty() : tensor<4x4xf32>
  %ground = linalg.fill ins(%zero : f32) outs(%e3 : tensor<4x4xf32>) -> tensor<4x4xf32>
  %padded = tensor.pad %t low[1, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<2x2xf32> to tensor<3x3xf32>
  %placed = tensor.insert_slice %padded into %ground[1, 0] [3, 3] [1, 1] : tensor<3x3xf32> into tensor<4x4xf32>
  return %both, %placed : tensor<3x2xf32>, tensor<4x4xf32>
}
// -----
func.func @indices_in_a_row(%n: index, %m: index) -> (index, index, index, index, index, index, index, i1) {
  %c = index.constant 3
  %d = index.constant 5
  %add1 = index.add %n, %c
  %add2 = index.add %add1, %d
  %and1 = index.and %n, %c
  %and2 = index.and %and1, %d
  %maxs1 = index.maxs %n, %c
  %maxs2 = index.maxs %maxs1, %d
  %maxu1 = index.maxu %n, %c
  %maxu2 = index.maxu %maxu1, %d
  %minu1 = index.minu %n, %c
  %minu2 = index.minu %minu1, %d
  %mul1 = index.mul %n, %c
  %mul2 = index.mul %mul1, %d
  %xor1 = index.xor %n, %c
  %xor2 = index.xor %xor1, %d
  %zero = index.constant 0
  %apart = index.sub %n, %m
  %same = index.cmp eq(%apart, %zero)
  return %add2, %and2, %maxs2, %maxu2, %minu2, %mul2, %xor2, %same : index, index, index, index, index, index, index, i1
}
// -----
func.func @masks_in_pieces(%n: index, %x: i32, %m: memref<4xi32>, %v: vector<4xi32>) -> (vector<4xi1>, vector<4x3xi1>, vector<2x2xi1>, vector<4xi1>, vector<4xi32>, vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %mask = vector.create_mask %c2, %n : vector<3x4xi1>
  %row = vector.extract %mask[1] : vector<4xi1> from vector<3x4xi1>
  %turned = vector.transpose %mask, [1, 0] : vector<3x4xi1> to vector<4x3xi1>
  %fixed = vector.constant_mask [2, 3] : vector<3x4xi1>
  %corner = vector.extract_strided_slice %fixed {offsets = [1, 2], sizes = [2, 2], strides = [1, 1]} : vector<3x4xi1> to vector<2x2xi1>
  %column = vector.create_mask %n, %c1 : vector<4x1xi1>
  %flat = vector.shape_cast %column : vector<4x1xi1> to vector<4xi1>
  %none = arith.constant dense<false> : vector<4xi1>
  %order = arith.constant dense<[3, 1, 0, 2]> : vector<4xi32>
  %kept = vector.gather %m[%c0][%order], %none, %v : memref<4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.scatter %m[%c0][%order], %none, %v : memref<4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32>
  %same = vector.broadcast %x : i32 to vector<4xi32>
  %still = vector.insert %x, %same[1] : i32 into vector<4xi32>
  return %row, %turned, %corner, %flat, %kept, %still : vector<4xi1>, vector<4x3xi1>, vector<2x2xi1>, vector<4xi1>, vector<4xi32>, vector<4xi32>
}
// -----
func.func @nested_control(%p: i1, %q: i1, %m: memref<4x4xi32>, %x: i32) -> (i1, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %true = arith.constant true
  %false = arith.constant false
  cf.assert %true, "never"
  scf.if %p {
    scf.if %q {
      memref.store %x, %m[%c0, %c0] : memref<4x4xi32>
    }
  }
  %old = memref.load %m[%c0, %c0] : memref<4x4xi32>
  %r:3 = scf.if %q -> (i1, i32, i32) {
    memref.store %x, %m[%c1, %c0] : memref<4x4xi32>
    scf.yield %true, %x, %old : i1, i32, i32
  } else {
    scf.yield %false, %x, %x : i1, i32, i32
  }
  %first = memref.load %m[%c1, %c0] : memref<4x4xi32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    scf.parallel (%j) = (%c1) to (%c4) step (%c1) {
      memref.store %old, %m[%i, %j] : memref<4x4xi32>
    }
  }
  return %r#0, %r#1, %r#2, %first : i1, i32, i32, i32
}
// -----
func.func @selects(%p: i1, %a: f32, %b: f32) -> (f32, f32, f32, i32) {
  %true = arith.constant true
  %not = arith.xori %p, %true : i1
  %x = arith.select %not, %a, %b : f32
  %na = arith.negf %a : f32
  %nb = arith.negf %b : f32
  %product = arith.mulf %na, %nb : f32
  %inner = arith.select %p, %a, %b : f32
  %outer = arith.select %p, %na, %inner : f32
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  %number = arith.select %p, %one, %zero : i32
  return %x, %product, %outer, %number : f32, f32, f32, i32
}
// -----
func.func @sum_after_contraction(%a: vector<3xi32>, %b: vector<3xi32>, %x: i32) -> (i32) {
  %zero = arith.constant 0 : i32
  %dot = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %a, %b, %zero : vector<3xi32>, vector<3xi32> into i32
  %sum = arith.addi %dot, %x : i32
  return %sum : i32
}
// -----
func.func @tosa_in_a_row(%a: tensor<2x3x4xf32>, %p: tensor<2x3x4xi1>, %b: tensor<2x3x4xf32>) -> (tensor<3x2x4xf32>, tensor<2x3x4xf32>, tensor<1x2x4xf32>) {
  %t = tosa.transpose %a {perms = array<i32: 1, 2, 0>} : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %tt = tosa.transpose %t {perms = array<i32: 0, 2, 1>} : (tensor<3x4x2xf32>) -> tensor<3x2x4xf32>
  %not = tosa.logical_not %p : (tensor<2x3x4xi1>) -> tensor<2x3x4xi1>
  %chosen = tosa.select %not, %a, %b : (tensor<2x3x4xi1>, tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %both = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2x3x4xf32>, tensor<2x3x4xf32>) -> tensor<4x3x4xf32>
  %start = tosa.const_shape {values = dense<[2, 1, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[1, 2, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %part = tosa.slice %both, %start, %size : (tensor<4x3x4xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x2x4xf32>
  return %tt, %chosen, %part : tensor<3x2x4xf32>, tensor<2x3x4xf32>, tensor<1x2x4xf32>
}
// -----
func.func @unused_output_of_forall(%a: tensor<4xi32>, %b: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %open = tensor.cast %b : tensor<4xi32> to tensor<?xi32>
  %c2 = arith.constant 2 : index
  %r:2 = scf.forall (%i) in (2) shared_outs(%x = %a, %y = %b) -> (tensor<4xi32>, tensor<4xi32>) {
    %at = arith.muli %i, %c2 : index
    %part = tensor.extract_slice %b[%at] [2] [1] : tensor<4xi32> to tensor<2xi32>
    %loose = tensor.cast %part : tensor<2xi32> to tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %loose into %x[%at] [%c2] [1] : tensor<?xi32> into tensor<4xi32>
    }
  }
  return %r#0, %r#1 : tensor<4xi32>, tensor<4xi32>
}
// -----
func.func @views_of_bytes(%bytes: memref<32xi8>) -> (i32, i8, i8) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %view = memref.view %bytes[%c8][%c2] : memref<32xi8> to memref<?xi32>
  %x = memref.load %view[%c0] : memref<?xi32>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %bytes : memref<32xi8> -> memref<i8>, index, index, index
  %again = memref.reinterpret_cast %base to offset: [%offset], sizes: [%size], strides: [%stride] : memref<i8> to memref<?xi8, strided<[?], offset: ?>>
  %y = memref.load %again[%c2] : memref<?xi8, strided<[?], offset: ?>>
  %z = memref.alloca_scope -> i8 {
    %read = memref.load %bytes[%c8] : memref<32xi8>
    memref.alloca_scope.return %read : i8
  }
  return %x, %y, %z : i32, i8, i8
}
// -----
func.func private @chain_20619_3(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }
func.func @chain_20619(%v1 : tensor<1xf32>) -> (tensor<?xf32>) {
  %v2 = tensor.cast %v1 : tensor<1xf32> to tensor<?xf32>
  %v4 = func.call @chain_20619_3(%v2) : (tensor<?xf32>) -> tensor<?xf32>
  %v5 = arith.addf %v4, %v2 : tensor<?xf32>
  %v6 = arith.negf %v5 : tensor<?xf32>
  return %v6 : tensor<?xf32>
}
// -----
func.func private @chain_20834_2(%x: index) -> index { return %x : index }
func.func @chain_20834() -> (vector<1x3x1xi1>) {
  %v1 = arith.constant 2 : index
  %v3 = func.call @chain_20834_2(%v1) : (index) -> index
  %v4 = arith.constant 4 : index
  %v5 = arith.constant -1 : index
  %v6 = vector.create_mask %v3, %v4, %v5 : vector<2x3x2xi1>
  %v7 = vector.extract_strided_slice %v6 {offsets = [0], sizes = [2], strides = [1]} : vector<2x3x2xi1> to vector<2x3x2xi1>
  %v8 = vector.extract_strided_slice %v7 {offsets = [1, 0, 1], sizes = [1, 3, 1], strides = [1, 1, 1]} : vector<2x3x2xi1> to vector<1x3x1xi1>
  %v9 = vector.transpose %v8, [0, 1, 2] : vector<1x3x1xi1> to vector<1x3x1xi1>
  return %v9 : vector<1x3x1xi1>
}
// -----
func.func private @chain_21008_3(%x: memref<?xf16>) -> memref<?xf16> { return %x : memref<?xf16> }
func.func private @chain_21008_7(%x: index) -> index { return %x : index }
func.func @chain_21008(%v1 : memref<2xf16>, %v12 : memref<2xf16>) -> (f16) {
  %v2 = memref.cast %v1 : memref<2xf16> to memref<?xf16>
  %v4 = func.call @chain_21008_3(%v2) : (memref<?xf16>) -> memref<?xf16>
  %v5 = arith.constant dense<[0]> : vector<1xi32>
  %v6 = arith.constant 0 : index
  %v8 = func.call @chain_21008_7(%v6) : (index) -> index
  %v9 = arith.constant dense<[true]> : vector<1xi1>
  %v10 = arith.constant dense<[0.0]> : vector<1xf16>
  %v11 = vector.gather %v4[%v8][%v5], %v9, %v10 : memref<?xf16>, vector<1xi32>, vector<1xi1>, vector<1xf16> into vector<1xf16>
  %v13 = arith.constant -1 : index
  %v14 = vector.create_mask %v13 : vector<1xi1>
  %v15 = arith.constant 0 : index
  vector.transfer_write %v11, %v12[%v15], %v14 {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<1xf16>, memref<2xf16>
  %v16 = arith.constant 0 : index
  %v17 = memref.load %v12[%v16] : memref<2xf16>
  return %v17 : f16
}
// -----
func.func private @chain_21037_5(%x: index) -> index { return %x : index }
func.func @chain_21037(%v1 : memref<4xf16>, %v8 : vector<1xf16>) -> (index) {
  %v2 = memref.subview %v1[0] [4] [1] : memref<4xf16> to memref<4xf16, strided<[1], offset: 0>>
  %v3 = vector.step : vector<1xindex>
  %v4 = arith.constant 0 : index
  %v6 = func.call @chain_21037_5(%v4) : (index) -> index
  %v7 = arith.constant dense<[false]> : vector<1xi1>
  vector.compressstore %v2[%v6], %v7, %v8 : memref<4xf16, strided<[1], offset: 0>>, vector<1xi1>, vector<1xf16>
  %v9 = arith.constant 0 : index
  %v10 = memref.dim %v2, %v9 : memref<4xf16, strided<[1], offset: 0>>
  return %v10 : index
}
// -----
func.func private @chain_21152_6(%x: index) -> index { return %x : index }
func.func @chain_21152(%v1 : i32) -> (tensor<?xi32>) {
  %v4 = tensor.generate  {
  ^bb0(%v2 : index, %v3 : index):
  tensor.yield %v1 : i32
  } : tensor<1x4xi32>
  %v5 = arith.constant 0 : index
  %v7 = func.call @chain_21152_6(%v5) : (index) -> index
  %v11 = tensor.pad %v4 nofold low[%v7, 1] high[2, 2] {
  ^bb0(%v8 : index, %v9 : index):
  %v10 = arith.index_cast %v9 : index to i32
  tensor.yield %v10 : i32
  } : tensor<1x4xi32> to tensor<?x7xi32>
  %v12 = tensor.collapse_shape %v11 [[0, 1]] : tensor<?x7xi32> into tensor<?xi32>
  return %v12 : tensor<?xi32>
}
// -----
func.func private @chain_21184_5(%x: index) -> index { return %x : index }
func.func private @chain_21184_13(%x: index) -> index { return %x : index }
func.func @chain_21184(%v1 : tensor<1x2xf32>) -> (tensor<2x?xf32>, index) {
  %v2 = tensor.empty() : tensor<1x2xf32>
  %v3 = bufferization.materialize_in_destination %v1 in %v2 : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  %v4 = arith.constant 0 : index
  %v6 = func.call @chain_21184_5(%v4) : (index) -> index
  %v7 = tensor.extract_slice %v3[%v6, 0] [1, 2] [2, 1] : tensor<1x2xf32> to tensor<2xf32>
  %v8 = arith.constant 2 : index
  %v9 = arith.constant 1 : index
  %v10 = tensor.from_elements %v8, %v9 : tensor<2xindex>
  %v11 = tensor.reshape %v7(%v10) : (tensor<2xf32>, tensor<2xindex>) -> tensor<2x?xf32>
  %v12 = arith.constant 0 : index
  %v14 = func.call @chain_21184_13(%v12) : (index) -> index
  %v15 = tensor.dim %v11, %v14 : tensor<2x?xf32>
  return %v11, %v15 : tensor<2x?xf32>, index
}
// -----
func.func private @chain_21194_3(%x: index) -> index { return %x : index }
func.func private @chain_21194_9(%x: index) -> index { return %x : index }
func.func @chain_21194(%v1 : index) -> (tensor<?xindex>, tensor<2x?x1xindex>) {
  %v2 = arith.constant 1 : index
  %v4 = func.call @chain_21194_3(%v2) : (index) -> index
  %v6 = tensor.generate %v4 {
  ^bb0(%v5 : index):
  tensor.yield %v1 : index
  } : tensor<?xindex>
  %v7 = bufferization.to_buffer %v6 read_only : tensor<?xindex> to memref<?xindex>
  %v8 = arith.constant 0 : index
  %v10 = func.call @chain_21194_9(%v8) : (index) -> index
  %v11 = memref.dim %v7, %v10 : memref<?xindex>
  %v12 = arith.constant -9223372036854775808 : index
  %v13 = tensor.from_elements %v12, %v11 : tensor<2x1x1xindex>
  %v14 = tensor.cast %v13 : tensor<2x1x1xindex> to tensor<2x?x1xindex>
  return %v6, %v14 : tensor<?xindex>, tensor<2x?x1xindex>
}
// -----
func.func private @chain_21285_8(%x: tensor<2x?x3xi8>) -> tensor<2x?x3xi8> { return %x : tensor<2x?x3xi8> }
func.func private @chain_21285_17(%x: tensor<?x?xi8>) -> tensor<?x?xi8> { return %x : tensor<?x?xi8> }
func.func @chain_21285(%v1 : tensor<2x1x1xi8>, %v2 : i8, %v6 : tensor<2x1x3xi8>, %v15 : tensor<1x3xi8>) -> (tensor<?x?xi8>) {
  %v3 = linalg.fill ins(%v2 : i8) outs(%v1 : tensor<2x1x1xi8>)  -> tensor<2x1x1xi8>
  %v4 = arith.constant dense<[[[2, 3, 4]], [[-1, 0, -128]]]> : tensor<2x1x3xi8>
  %v5 = tensor.cast %v4 : tensor<2x1x3xi8> to tensor<?x1x3xi8>
  %v7 = tensor.cast %v6 : tensor<2x1x3xi8> to tensor<2x?x3xi8>
  %v9 = func.call @chain_21285_8(%v7) : (tensor<2x?x3xi8>) -> tensor<2x?x3xi8>
  %v10 = linalg.batch_matmul ins(%v3, %v5 : tensor<2x1x1xi8>, tensor<?x1x3xi8>) outs(%v9 : tensor<2x?x3xi8>)  -> tensor<2x?x3xi8>
  %v11 = bufferization.alloc_tensor() copy(%v10) : tensor<2x?x3xi8>
  %v12 = arith.constant 0 : i8
  %v13 = arith.constant 2 : index
  %v14 = tensor.splat %v12[%v13] : tensor<1x?x3xi8>
  %v16 = tensor.cast %v15 : tensor<1x3xi8> to tensor<?x?xi8>
  %v18 = func.call @chain_21285_17(%v16) : (tensor<?x?xi8>) -> tensor<?x?xi8>
  %v25 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d1, d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>], iterator_types = ["reduction", "parallel", "parallel"]} ins(%v11, %v14 : tensor<2x?x3xi8>, tensor<1x?x3xi8>) outs(%v18 : tensor<?x?xi8>) {
  ^bb0(%v19 : i8, %v20 : i8, %v21 : i8):
  %v22 = linalg.index 2 : index
  %v23 = arith.index_cast %v22 : index to i8
  %v24 = arith.xori %v21, %v23 : i8
  linalg.yield %v24 : i8
  } -> tensor<?x?xi8>
  return %v25 : tensor<?x?xi8>
}
// -----
func.func private @chain_21287_3(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }
func.func @chain_21287(%v1 : tensor<4xi8>, %v5 : tensor<4xi64>) -> (tensor<4xi8>) {
  %v2 = tensor.cast %v1 : tensor<4xi8> to tensor<?xi8>
  %v4 = func.call @chain_21287_3(%v2) : (tensor<?xi8>) -> tensor<?xi8>
  %v6 = linalg.copy ins(%v5 : tensor<4xi64>) outs(%v4 : tensor<?xi8>)  -> tensor<?xi8>
  %v7 = tensor.cast %v6 : tensor<?xi8> to tensor<4xi8>
  return %v7 : tensor<4xi8>
}
// -----
func.func private @chain_21292_10(%x: index) -> index { return %x : index }
func.func @chain_21292(%v1 : tensor<1x1xi32>, %v14 : tensor<2x1x3xi32>) -> (tensor<2x1x?xi32>, tensor<2x1x3xi32>) {
  %v2 = arith.constant 3 : i32
  %v3 = arith.constant 0 : index
  %v7 = tensor.pad %v1 low[0, %v3] high[1, 2] {
  ^bb0(%v4 : index, %v5 : index):
  %v6 = arith.index_cast %v4 : index to i32
  tensor.yield %v6 : i32
  } : tensor<1x1xi32> to tensor<2x?xi32>
  %v8 = arith.constant 1 : i32
  %v9 = arith.constant 3 : index
  %v11 = func.call @chain_21292_10(%v9) : (index) -> index
  %v12 = tensor.splat %v8[%v11] : tensor<2x1x?xi32>
  %v13 = linalg.broadcast ins(%v7 : tensor<2x?xi32>) outs(%v12 : tensor<2x1x?xi32>) dimensions = [1]
  %v15 = linalg.copy ins(%v13 : tensor<2x1x?xi32>) outs(%v14 : tensor<2x1x3xi32>)  -> tensor<2x1x3xi32>
  return %v13, %v15 : tensor<2x1x?xi32>, tensor<2x1x3xi32>
}
// -----
func.func private @chain_21362_3(%x: index) -> index { return %x : index }
func.func @chain_21362(%v1 : tensor<3x2xindex>, %v11 : index) -> (tensor<?x1x2x1xindex>) {
  %v2 = arith.constant 3 : index
  %v4 = func.call @chain_21362_3(%v2) : (index) -> index
  %v5 = tensor.extract_slice %v1[0, 1] [%v4, 1] [1, 1] : tensor<3x2xindex> to tensor<?x1xindex>
  %v6 = arith.constant 1 : index
  %v7 = linalg.fill ins(%v6 : index) outs(%v5 : tensor<?x1xindex>)  -> tensor<?x1xindex>
  %v8 = arith.constant 2 : index
  %v9 = tensor.empty(%v8) : tensor<?x1x2x1xindex>
  %v10 = linalg.pack %v7 padding_value(%v6 : index) outer_dims_perm = [0, 1] inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %v9 : tensor<?x1xindex> -> tensor<?x1x2x1xindex>
  %v12 = linalg.fill ins(%v11 : index) outs(%v10 : tensor<?x1x2x1xindex>)  -> tensor<?x1x2x1xindex>
  return %v12 : tensor<?x1x2x1xindex>
}
// -----
func.func private @chain_21519_11(%x: index) -> index { return %x : index }
func.func @chain_21519(%v1 : f32, %v6 : i1, %v20 : f32, %v21 : f32) -> (f32) {
  %v2 = arith.divf %v1, %v1 : f32
  %v5 = affine.for %v3 = 0 to 0 step 1 iter_args(%v4 = %v2) -> (f32) {
  affine.yield %v4 : f32
  }
  %v7 = arith.constant 127.0 : f32
  %v24, %v25 = scf.if %v6 -> (f32, f32) {
  %v8 = arith.constant 1 : index
  %v9 = arith.constant 2 : index
  %v10 = arith.constant 2 : index
  %v12 = func.call @chain_21519_11(%v10) : (index) -> index
  %v16 = scf.for %v13 = %v8 to %v9 step %v12 iter_args(%v14 = %v5) -> (f32) : index {
  %v15 = arith.constant 1.0 : f32
  scf.yield %v15 : f32
  }
  %v22, %v23 = affine.for %v17 = 1 to 4 step 2 iter_args(%v18 = %v7, %v19 = %v2) -> (f32, f32) {
  affine.yield %v20, %v21 : f32, f32
  }
  scf.yield %v16, %v22 : f32, f32
  } else {
  scf.yield %v21, %v7 : f32, f32
  }
  return %v25 : f32
}
// -----
func.func private @chain_21532_12(%x: index) -> index { return %x : index }
func.func @chain_21532(%v2 : i8, %v5 : i8, %v7 : i8, %v15 : i8, %v31 : index) -> (index) {
  %v1 = arith.constant 4 : i8
  %v3 = arith.xori %v2, %v1 : i8
  %v4 = arith.constant false
  %v9 = scf.if %v4 -> (i8) {
  %v6 = arith.select %v4, %v3, %v5 : i1, i8
  scf.yield %v6 : i8
  } else {
  %v8 = scf.if %v4 -> (i8) {
  scf.yield %v3 : i8
  } else {
  scf.yield %v7 : i8
  }
  scf.yield %v8 : i8
  }
  %v10 = arith.constant 0 : index
  %v11 = arith.constant 5 : index
  %v13 = func.call @chain_21532_12(%v11) : (index) -> index
  %v14 = arith.constant 1 : index
  %v28, %v29, %v30 = scf.while (%v16 = %v10, %v17 = %v9, %v18 = %v15) : (index, i8, i8) -> (index, i8, i8) {
  %v22 = arith.cmpi slt, %v16, %v13 : index
  scf.condition(%v22) %v16, %v18, %v17 : index, i8, i8
  } do {
  ^bb0(%v19 : index, %v20 : i8, %v21 : i8):
  %v23 = arith.addi %v19, %v14 : index
  %v26 = arith.constant 100 : i8
  %v27 = arith.select %v4, %v21, %v26 : i1, i8
  scf.yield %v23, %v7, %v27 : index, i8, i8
  }
  %v32 = arith.minui %v28, %v31 : index
  return %v32 : index
}
// -----
func.func private @chain_21580_22(%x: index) -> index { return %x : index }
func.func private @chain_21580_29(%x: index) -> index { return %x : index }
func.func private @chain_21580_59(%x: index) -> index { return %x : index }
func.func @chain_21580(%v1 : f16, %v18 : tensor<1x1xf16>, %v43 : index, %v44 : index) -> (index) {
  %v2 = tensor.splat %v1 : tensor<4x1xf16>
  %v20 = scf.forall (%v3) in (4) shared_outs(%v4 = %v2) -> (tensor<4x1xf16>) {
  %v5 = tensor.extract_slice %v4[%v3, 0] [1, 1] [1, 1] : tensor<4x1xf16> to tensor<1x1xf16>
  %v19 = tensor.insert_slice %v18 into %v5[0, 0] [1, 1] [1, 1] : tensor<1x1xf16> into tensor<1x1xf16>
  scf.forall.in_parallel {
  tensor.parallel_insert_slice %v19 into %v4[%v3, 0] [1, 1] [1, 1] : tensor<1x1xf16> into tensor<4x1xf16>
  }
  }
  %v21 = arith.constant 1 : index
  %v23 = func.call @chain_21580_22(%v21) : (index) -> index
  %v24 = tensor.dim %v20, %v23 : tensor<4x1xf16>
  %v25 = arith.constant true
  %v56 = scf.if %v25 -> (index) {
  %v28 = arith.constant -2 : index
  %v30 = func.call @chain_21580_29(%v28) : (index) -> index
  %v31 = arith.constant -2 : index
  %v32 = arith.constant 2 : index
  %v33 = arith.constant 1 : index
  %v45, %v46, %v47 = scf.while (%v34 = %v30, %v35 = %v24, %v36 = %v33) : (index, index, index) -> (index, index, index) {
  %v40 = arith.cmpi slt, %v34, %v31 : index
  %v41 = arith.constant 0 : index
  scf.condition(%v40) %v34, %v35, %v41 : index, index, index
  } do {
  ^bb0(%v37 : index, %v38 : index, %v39 : index):
  %v42 = arith.addi %v37, %v32 : index
  scf.yield %v42, %v43, %v44 : index, index, index
  }
  scf.yield %v45 : index
  } else {
  %v50 = arith.constant 1 : index
  %v51 = arith.constant 4 : index
  %v52 = arith.constant 4 : index
  %v55 = scf.for %v53 = %v50 to %v51 step %v52 iter_args(%v54 = %v24) -> (index) : index {
  scf.yield %v24 : index
  }
  scf.yield %v55 : index
  }
  %v57 = arith.constant 0 : index
  %v58 = arith.constant 5 : index
  %v60 = func.call @chain_21580_59(%v58) : (index) -> index
  %v61 = arith.constant 1 : index
  %v67, %v68 = scf.for %v62 = %v57 to %v60 step %v61 iter_args(%v63 = %v56, %v64 = %v24) -> (index, index) : index {
  %v65 = scf.if %v25 -> (index) {
  scf.yield %v63 : index
  } else {
  scf.yield %v58 : index
  }
  %v66 = arith.constant 0 : index
  scf.yield %v65, %v66 : index, index
  }
  return %v67 : index
}
// -----
func.func private @chain_21586_15(%x: index) -> index { return %x : index }
func.func @chain_21586(%v1 : tensor<2x4xi32>, %v10 : i32) -> (tensor<2x4xi32>, tensor<?x?xi32>) {
  %v2 = tensor.cast %v1 : tensor<2x4xi32> to tensor<2x4xi32>
  %v3 = arith.constant 2 : index
  %v12 = scf.forall (%v4) in (%v3) shared_outs(%v5 = %v2) -> (tensor<2x4xi32>) {
  %v6 = tensor.extract_slice %v5[%v4, 0] [1, 4] [1, 1] : tensor<2x4xi32> to tensor<1x4xi32>
  %v8 = arith.constant 0 : index
  %v9 = arith.constant 0 : index
  %v11 = tensor.insert %v10 into %v6[%v8, %v9] : tensor<1x4xi32>
  scf.forall.in_parallel {
  tensor.parallel_insert_slice %v11 into %v5[%v4, 0] [1, 4] [1, 1] : tensor<1x4xi32> into tensor<2x4xi32>
  }
  }
  %v13 = tensor.cast %v12 : tensor<2x4xi32> to tensor<?x?xi32>
  %v14 = arith.constant 2 : index
  %v16 = func.call @chain_21586_15(%v14) : (index) -> index
  %v19 = tensor.pad %v13 low[0, 1] high[%v16, 2] {
  ^bb0(%v17 : index, %v18 : index):
  tensor.yield %v10 : i32
  } : tensor<?x?xi32> to tensor<?x?xi32>
  return %v1, %v19 : tensor<2x4xi32>, tensor<?x?xi32>
}
// -----
func.func private @chain_21592_4(%x: index) -> index { return %x : index }
func.func private @chain_21592_7(%x: index) -> index { return %x : index }
func.func private @chain_21592_10(%x: index) -> index { return %x : index }
func.func @chain_21592(%v1 : tensor<2xf16>, %v2 : i1, %v20 : tensor<2xf16>, %v45 : tensor<2xf16>) -> (tensor<2xf16>, tensor<2xf16>) {
  %v42 = scf.if %v2 -> (tensor<2xf16>) {
  %v3 = arith.constant 1 : index
  %v5 = func.call @chain_21592_4(%v3) : (index) -> index
  %v6 = arith.constant 4 : index
  %v8 = func.call @chain_21592_7(%v6) : (index) -> index
  %v9 = arith.constant 1 : index
  %v11 = func.call @chain_21592_10(%v9) : (index) -> index
  %v12 = arith.constant dense<0.0> : tensor<2xf16>
  %v25, %v26, %v27 = scf.while (%v13 = %v5, %v14 = %v1, %v15 = %v12) : (index, tensor<2xf16>, tensor<2xf16>) -> (index, tensor<2xf16>, tensor<2xf16>) {
  %v19 = arith.cmpi slt, %v13, %v8 : index
  scf.condition(%v19) %v13, %v20, %v1 : index, tensor<2xf16>, tensor<2xf16>
  } do {
  ^bb0(%v16 : index, %v17 : tensor<2xf16>, %v18 : tensor<2xf16>):
  %v21 = arith.addi %v16, %v11 : index
  %v22 = arith.constant -0.0 : f16
  %v23 = tensor.splat %v22 : tensor<2xf16>
  %v24 = arith.constant dense<[-3.0, 0.0]> : tensor<2xf16>
  scf.yield %v21, %v23, %v24 : index, tensor<2xf16>, tensor<2xf16>
  }
  scf.yield %v27 : tensor<2xf16>
  } else {
  %v34 = arith.constant false
  %v35 = arith.constant dense<[2.0, 2.5]> : tensor<2xf16>
  %v40, %v41 = scf.if %v34 -> (tensor<2xf16>, tensor<2xf16>) {
  %v36 = arith.constant 0.1 : f16
  %v37 = tensor.empty() : tensor<2xf16>
  %v38 = linalg.fill ins(%v36 : f16) outs(%v37 : tensor<2xf16>) -> tensor<2xf16>
  scf.yield %v1, %v38 : tensor<2xf16>, tensor<2xf16>
  } else {
  %v39 = arith.constant dense<[0x7BFF, 2.0]> : tensor<2xf16>
  scf.yield %v1, %v39 : tensor<2xf16>, tensor<2xf16>
  }
  scf.yield %v40 : tensor<2xf16>
  }
  %v51 = affine.for %v43 = 1 to 2 step 4 iter_args(%v44 = %v42) -> (tensor<2xf16>) {
  %v49, %v50 = scf.if %v2 -> (tensor<2xf16>, tensor<2xf16>) {
  scf.yield %v45, %v44 : tensor<2xf16>, tensor<2xf16>
  } else {
  %v46 = arith.constant -0.5 : f16
  %v47 = tensor.splat %v46 : tensor<2xf16>
  %v48 = arith.constant dense<127.0> : tensor<2xf16>
  scf.yield %v47, %v48 : tensor<2xf16>, tensor<2xf16>
  }
  affine.yield %v50 : tensor<2xf16>
  }
  return %v42, %v51 : tensor<2xf16>, tensor<2xf16>
}
// -----
func.func private @chain_22202_4(%x: index) -> index { return %x : index }
func.func @chain_22202(%v1 : memref<4xi32>, %v8 : memref<4xi32>, %v10 : memref<4xi32>) -> (vector<1xi32>) {
  %v2 = arith.constant dense<[0]> : vector<1xi32>
  %v3 = arith.constant 0 : index
  %v5 = func.call @chain_22202_4(%v3) : (index) -> index
  %v6 = arith.constant dense<[false]> : vector<1xi1>
  %v7 = vector.expandload %v1[%v5], %v6, %v2 : memref<4xi32>, vector<1xi1>, vector<1xi32> into vector<1xi32>
  %v9 = arith.constant 0 : index
  vector.transfer_write %v7, %v8[%v9] {in_bounds = [true], permutation_map = affine_map<(d0) -> (d0)>} : vector<1xi32>, memref<4xi32>
  memref.copy %v8, %v10 : memref<4xi32> to memref<4xi32>
  return %v7 : vector<1xi32>
}
// -----
func.func private @chain_22382_6(%x: tensor<2x0x?xi32>) -> tensor<2x0x?xi32> { return %x : tensor<2x0x?xi32> }
func.func private @chain_22382_11(%x: index) -> index { return %x : index }
func.func @chain_22382(%v1 : tensor<2x0x3xi32>, %v4 : tensor<2x0x1xi32>) -> (index) {
  %v2 = tensor.cast %v1 : tensor<2x0x3xi32> to tensor<2x?x3xi32>
  %v3 = tensor.cast %v2 : tensor<2x?x3xi32> to tensor<2x0x3xi32>
  %v5 = tensor.cast %v4 : tensor<2x0x1xi32> to tensor<2x0x?xi32>
  %v7 = func.call @chain_22382_6(%v5) : (tensor<2x0x?xi32>) -> tensor<2x0x?xi32>
  %v8 = arith.constant dense<1073741824> : tensor<2x0x0xi32>
  %v9 = tensor.concat dim(2) %v3, %v7, %v8 : (tensor<2x0x3xi32>, tensor<2x0x?xi32>, tensor<2x0x0xi32>) -> tensor<?x0x4xi32>
  %v10 = arith.constant 1 : index
  %v12 = func.call @chain_22382_11(%v10) : (index) -> index
  %v13 = tensor.dim %v9, %v12 : tensor<?x0x4xi32>
  return %v13 : index
}
// -----
func.func private @chain_22388_3(%x: tensor<?x1x?xindex>) -> tensor<?x1x?xindex> { return %x : tensor<?x1x?xindex> }
func.func private @chain_22388_7(%x: index) -> index { return %x : index }
func.func private @chain_22388_25(%x: index) -> index { return %x : index }
func.func @chain_22388(%v1 : tensor<3x1x2xindex>) -> (tensor<7x3x2xindex>) {
  %v2 = tensor.cast %v1 : tensor<3x1x2xindex> to tensor<?x1x?xindex>
  %v4 = func.call @chain_22388_3(%v2) : (tensor<?x1x?xindex>) -> tensor<?x1x?xindex>
  %v5 = arith.constant 1 : index
  %v6 = arith.constant 0 : index
  %v8 = func.call @chain_22388_7(%v6) : (index) -> index
  %v9 = arith.constant 1 : index
  %v10 = arith.constant 0 : index
  %v14 = tensor.pad %v4 low[0, 1, %v8] high[%v9, %v10, 0] {
  ^bb0(%v11 : index, %v12 : index, %v13 : index):
  tensor.yield %v5 : index
  } : tensor<?x1x?xindex> to tensor<?x?x?xindex>
  %v18 = tensor.pad %v14 low[2, 1, 0] high[1, 0, 0] {
  ^bb0(%v15 : index, %v16 : index, %v17 : index):
  tensor.yield %v9 : index
  } : tensor<?x?x?xindex> to tensor<?x?x?xindex>
  %v23 = arith.constant 7 : index
  %v24 = arith.constant 3 : index
  %v26 = func.call @chain_22388_25(%v24) : (index) -> index
  %v27 = arith.constant 2 : index
  %v28 = tensor.expand_shape %v18 [[0], [1], [2]] output_shape [%v23, %v26, %v27] : tensor<?x?x?xindex> into tensor<?x?x?xindex>
  %v29 = tensor.cast %v28 : tensor<?x?x?xindex> to tensor<7x3x2xindex>
  return %v29 : tensor<7x3x2xindex>
}
// -----
func.func private @chain_22457_5(%x: index) -> index { return %x : index }
func.func @chain_22457(%v1 : i8, %v12 : tensor<2x4x2xi8>) -> (tensor<3xi8>, tensor<2x3x2xi8>) {
  %v2 = tensor.empty() : tensor<3xi8>
  %v3 = linalg.fill ins(%v1 : i8) outs(%v2 : tensor<3xi8>) -> tensor<3xi8>
  %v4 = arith.constant 0 : index
  %v6 = func.call @chain_22457_5(%v4) : (index) -> index
  %v7 = tensor.insert %v1 into %v3[%v6] : tensor<3xi8>
  %v8 = tensor.empty() : tensor<2x4x3xi8>
  %v9 = linalg.broadcast ins(%v7 : tensor<3xi8>) outs(%v8 : tensor<2x4x3xi8>) dimensions = [0, 1]
  %v10 = tensor.empty() : tensor<2x3x4xi8>
  %v11 = linalg.transpose ins(%v9 : tensor<2x4x3xi8>) outs(%v10 : tensor<2x3x4xi8>) permutation = [0, 2, 1]
  %v13 = arith.constant dense<[[[-1, 1], [-128, -1], [1, 0]], [[-7, 4], [-7, 100], [0, 0]]]> : tensor<2x3x2xi8>
  %v14 = linalg.batch_matmul ins(%v11, %v12 : tensor<2x3x4xi8>, tensor<2x4x2xi8>) outs(%v13 : tensor<2x3x2xi8>)  -> tensor<2x3x2xi8>
  return %v7, %v14 : tensor<3xi8>, tensor<2x3x2xi8>
}
// -----
func.func private @chain_22493_13(%x: index) -> index { return %x : index }
func.func @chain_22493(%v1 : tensor<4xf32>, %v4 : tensor<4x0xf32>) -> (tensor<5x1xf32>) {
  %v2 = arith.constant dense<[-3.0, 255.5, 127.0, 2.0]> : tensor<4xf32>
  %v3 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%v1 : tensor<4xf32>) outs(%v2 : tensor<4xf32>)  -> tensor<4xf32>
  %v5 = linalg.broadcast ins(%v3 : tensor<4xf32>) outs(%v4 : tensor<4x0xf32>) dimensions = [1]
  %v6 = arith.constant 0x00000001 : f32
  %v7 = arith.constant 0 : index
  %v8 = tensor.empty(%v7) : tensor<?xf32>
  %v9 = linalg.fill ins(%v6 : f32) outs(%v8 : tensor<?xf32>) -> tensor<?xf32>
  %v10 = linalg.matvec ins(%v5, %v9 : tensor<4x0xf32>, tensor<?xf32>) outs(%v3 : tensor<4xf32>)  -> tensor<4xf32>
  %v11 = arith.constant dense<[[1.0], [2.0], [-0.0], [0.0], [2.0]]> : tensor<5x1xf32>
  %v12 = arith.constant 0 : index
  %v14 = func.call @chain_22493_13(%v12) : (index) -> index
  %v15 = tensor.insert_slice %v10 into %v11[1, %v14] [4, 1] [1, 1] : tensor<4xf32> into tensor<5x1xf32>
  return %v15 : tensor<5x1xf32>
}
// -----
func.func private @chain_22516_3(%x: memref<?x1x2x2xf32>) -> memref<?x1x2x2xf32> { return %x : memref<?x1x2x2xf32> }
func.func @chain_22516(%v1 : memref<2x1x2x2xf32>, %v13 : memref<2x1x0x1xf32>, %v14 : memref<2x1x0x1xf32>, %v17 : memref<2x1x2x2xf32>) -> (index) {
  %v2 = memref.cast %v1 : memref<2x1x2x2xf32> to memref<?x1x2x2xf32>
  %v4 = func.call @chain_22516_3(%v2) : (memref<?x1x2x2xf32>) -> memref<?x1x2x2xf32>
  %v9 = memref.cast %v4 : memref<?x1x2x2xf32> to memref<2x?x?x2xf32>
  %v10 = arith.constant 1 : index
  %v11 = arith.constant 2 : index
  %v12 = memref.subview %v9[0, 0, 0, 1] [2, 1, 0, %v10] [1, 2, 2, %v11] : memref<2x?x?x2xf32> to memref<2x1x0x?xf32, strided<[?, ?, 4, ?], offset: 1>>
  linalg.sub ins(%v12, %v13 : memref<2x1x0x?xf32, strided<[?, ?, 4, ?], offset: 1>>, memref<2x1x0x1xf32>) outs(%v14 : memref<2x1x0x1xf32>) 
  %v15 = arith.constant 3 : index
  %v16 = memref.dim %v14, %v15 : memref<2x1x0x1xf32>
  memref.copy %v9, %v17 : memref<2x?x?x2xf32> to memref<2x1x2x2xf32>
  return %v16 : index
}
// -----
func.func private @chain_22533_5(%x: memref<?x0x2xf32>) -> memref<?x0x2xf32> { return %x : memref<?x0x2xf32> }
func.func private @chain_22533_17(%x: memref<1x0x?xf32>) -> memref<1x0x?xf32> { return %x : memref<1x0x?xf32> }
func.func @chain_22533(%v1 : memref<1x0x2xf32>, %v2 : memref<1x0x2xf32>, %v3 : memref<1x0x2xf32>, %v7 : memref<1x0x2xf32>, %v9 : memref<1x0x2xf32>, %v11 : memref<1x0x2xf32>, %v13 : memref<1x2x0xf32>, %v15 : memref<1x0x0xf32>, %v19 : memref<1x0x2xf32>, %v20 : memref<1x0x0xf32>) -> () {
  linalg.broadcast ins(%v1 : memref<1x0x2xf32>) outs(%v2 : memref<1x0x2xf32>) dimensions = []
  %v4 = memref.cast %v3 : memref<1x0x2xf32> to memref<?x0x2xf32>
  %v6 = func.call @chain_22533_5(%v4) : (memref<?x0x2xf32>) -> memref<?x0x2xf32>
  %v8 = memref.cast %v7 : memref<1x0x2xf32> to memref<?x0x2xf32>
  linalg.min ins(%v2, %v6 : memref<1x0x2xf32>, memref<?x0x2xf32>) outs(%v8 : memref<?x0x2xf32>) 
  %v10 = memref.cast %v9 : memref<1x0x2xf32> to memref<?x0x2xf32>
  %v12 = memref.cast %v11 : memref<1x0x2xf32> to memref<?x0x2xf32>
  linalg.min ins(%v8, %v10 : memref<?x0x2xf32>, memref<?x0x2xf32>) outs(%v12 : memref<?x0x2xf32>) 
  %v14 = memref.cast %v13 : memref<1x2x0xf32> to memref<1x?x0xf32>
  %v16 = memref.cast %v15 : memref<1x0x0xf32> to memref<1x0x?xf32>
  %v18 = func.call @chain_22533_17(%v16) : (memref<1x0x?xf32>) -> memref<1x0x?xf32>
  linalg.batch_matmul ins(%v12, %v14 : memref<?x0x2xf32>, memref<1x?x0xf32>) outs(%v18 : memref<1x0x?xf32>) 
  memref.copy %v2, %v19 : memref<1x0x2xf32> to memref<1x0x2xf32>
  memref.copy %v18, %v20 : memref<1x0x?xf32> to memref<1x0x0xf32>
  return
}
// -----
func.func private @chain_22626_3(%x: tensor<?xf16>) -> tensor<?xf16> { return %x : tensor<?xf16> }
func.func @chain_22626(%v1 : tensor<1xf16>) -> (tensor<?xf32>) {
  %v2 = tensor.cast %v1 : tensor<1xf16> to tensor<?xf16>
  %v4 = func.call @chain_22626_3(%v2) : (tensor<?xf16>) -> tensor<?xf16>
  %v5 = tosa.maximum %v4, %v2 {} : (tensor<?xf16>, tensor<?xf16>) -> tensor<?xf16>
  %v6 = tosa.cast %v5 {} : (tensor<?xf16>) -> tensor<?xf32>
  return %v6 : tensor<?xf32>
}
// -----
func.func private @chain_22701_5(%x: index) -> index { return %x : index }
func.func @chain_22701(%v1 : vector<1xi32>, %v19 : i32, %v20 : vector<1xi1>, %v21 : vector<1xi1>, %v25 : vector<1xi1>, %v28 : vector<1xi1>, %v40 : vector<1xi1>, %v42 : vector<1xi1>) -> (vector<1xi1>, vector<1xi1>) {
  %v2 = arith.cmpi sge, %v1, %v1 : vector<1xi32>
  %v3 = arith.constant -2 : index
  %v4 = arith.constant 1 : index
  %v6 = func.call @chain_22701_5(%v4) : (index) -> index
  %v7 = arith.constant 2 : index
  %v8 = arith.constant dense<false> : vector<1xi1>
  %v37, %v38, %v39 = scf.while (%v9 = %v3, %v10 = %v2, %v11 = %v8) : (index, vector<1xi1>, vector<1xi1>) -> (index, vector<1xi1>, vector<1xi1>) {
  %v15 = arith.cmpi slt, %v9, %v6 : index
  %v27 = scf.execute_region -> vector<1xi1> {
  cf.cond_br %v15, ^b17(%v20 : vector<1xi1>), ^b17(%v21 : vector<1xi1>)
  ^b16(%v22 : vector<1xi1>):
  %v23 = arith.constant dense<false> : vector<1xi1>
  cf.cond_br %v15, ^b17(%v20 : vector<1xi1>), ^b18(%v23 : vector<1xi1>)
  ^b17(%v24 : vector<1xi1>):
  cf.br ^b18(%v25 : vector<1xi1>)
  ^b18(%v26 : vector<1xi1>):
  scf.yield %v26 : vector<1xi1>
  }
  %v30, %v31 = scf.if %v15 -> (vector<1xi1>, vector<1xi1>) {
  scf.yield %v8, %v8 : vector<1xi1>, vector<1xi1>
  } else {
  %v29 = arith.constant dense<[false]> : vector<1xi1>
  scf.yield %v29, %v21 : vector<1xi1>, vector<1xi1>
  }
  scf.condition(%v15) %v9, %v27, %v30 : index, vector<1xi1>, vector<1xi1>
  } do {
  ^bb0(%v12 : index, %v13 : vector<1xi1>, %v14 : vector<1xi1>):
  %v32 = arith.addi %v12, %v7 : index
  %v33 = arith.constant true
  %v35 = scf.if %v33 -> (vector<1xi1>) {
  %v34 = vector.constant_mask [1] : vector<1xi1>
  scf.yield %v34 : vector<1xi1>
  } else {
  scf.yield %v13 : vector<1xi1>
  }
  %v36 = scf.if %v33 -> (vector<1xi1>) {
  scf.yield %v14 : vector<1xi1>
  } else {
  scf.yield %v14 : vector<1xi1>
  }
  scf.yield %v32, %v35, %v36 : index, vector<1xi1>, vector<1xi1>
  }
  %v41 = arith.xori %v39, %v40 : vector<1xi1>
  %v43 = arith.subi %v41, %v42 : vector<1xi1>
  return %v39, %v43 : vector<1xi1>, vector<1xi1>
}
// -----
func.func private @chain_22719_3(%x: index) -> index { return %x : index }
func.func @chain_22719(%v1 : vector<1x1xi32>, %v25 : index, %v30 : index) -> (index) {
  %v2 = arith.constant -2 : index
  %v4 = func.call @chain_22719_3(%v2) : (index) -> index
  %v5 = arith.constant 1 : index
  %v6 = arith.constant 4 : index
  %v16, %v17, %v18 = scf.while (%v7 = %v4, %v8 = %v1, %v9 = %v1) : (index, vector<1x1xi32>, vector<1x1xi32>) -> (index, vector<1x1xi32>, vector<1x1xi32>) {
  %v13 = arith.cmpi slt, %v7, %v5 : index
  scf.condition(%v13) %v7, %v9, %v9 : index, vector<1x1xi32>, vector<1x1xi32>
  } do {
  ^bb0(%v10 : index, %v11 : vector<1x1xi32>, %v12 : vector<1x1xi32>):
  %v14 = arith.addi %v10, %v6 : index
  %v15 = arith.ori %v11, %v11 : vector<1x1xi32>
  scf.yield %v14, %v15, %v12 : index, vector<1x1xi32>, vector<1x1xi32>
  }
  %v19 = arith.constant true
  %v32 = scf.if %v19 -> (index) {
  %v23 = arith.constant 4 : i32
  %v29 = scf.execute_region -> index {
  cf.switch %v23 : i32, [default: ^b22(%v16 : index), 0: ^b20(%v16 : index), 1: ^b22(%v5 : index)]
  ^b20(%v24 : index):
  %v26 = arith.constant -9223372036854775808 : index
  cf.cond_br %v19, ^b21(%v25 : index), ^b22(%v24 : index)
  ^b21(%v27 : index):
  cf.cond_br %v19, ^b22(%v2 : index), ^b22(%v27 : index)
  ^b22(%v28 : index):
  scf.yield %v28 : index
  }
  scf.yield %v29 : index
  } else {
  %v31 = arith.subi %v16, %v30 overflow<nuw> : index
  scf.yield %v31 : index
  }
  return %v32 : index
}
// -----
func.func private @chain_22726_6(%x: index) -> index { return %x : index }
func.func private @chain_22726_35(%x: i8) -> i8 { return %x : i8 }
func.func @chain_22726(%v3 : f32, %v8 : i8, %v18 : f32, %v19 : f32, %v22 : f32, %v29 : f32) -> (f32, f32, f32) {
  %v1 = arith.constant 2.0 : f32
  %v2 = arith.constant false
  %v4 = scf.if %v2 -> (f32) {
  scf.yield %v3 : f32
  } else {
  scf.yield %v1 : f32
  }
  %v5 = arith.constant -5 : index
  %v7 = func.call @chain_22726_6(%v5) : (index) -> index
  %v9 = arith.index_cast %v8 : i8 to index
  %v32 = affine.if affine_set<(d0)[s0] : (((s0 ceildiv 2) ceildiv 3) >= 0, ((d0 * 2) mod 2) >= 0)>(%v7)[%v9] -> f32 {
  %v13 = arith.constant 1 : i32
  %v24 = scf.execute_region -> f32 {
  %v14 = arith.constant 0x7F800000 : f32
  %v15 = arith.constant 1.0 : f32
  %v16 = arith.constant 255.5 : f32
  cf.cond_br %v2, ^b12(%v14 : f32), ^b12(%v15 : f32)
  ^b10(%v17 : f32):
  cf.switch %v13 : i32, [default: ^b11(%v18 : f32), 0: ^b12(%v19 : f32), 2: ^b11(%v4 : f32)]
  ^b11(%v20 : f32):
  %v21 = arith.constant -0.5 : f32
  cf.switch %v13 : i32, [default: ^b12(%v20 : f32), 0: ^b12(%v21 : f32), 2: ^b12(%v22 : f32)]
  ^b12(%v23 : f32):
  scf.yield %v23 : f32
  }
  affine.yield %v24 : f32
  } else {
  %v25 = arith.constant 0.0 : f32
  %v30, %v31 = affine.for %v26 = 0 to 0 step 1 iter_args(%v27 = %v4, %v28 = %v25) -> (f32, f32) {
  affine.yield %v29, %v22 : f32, f32
  }
  affine.yield %v31 : f32
  }
  %v33 = arith.constant 100 : i8
  %v34 = arith.constant 120 : i8
  %v36 = func.call @chain_22726_35(%v34) : (i8) -> i8
  %v37 = arith.constant 7 : i8
  %v40 = scf.for unsigned %v38 = %v33 to %v36 step %v37 iter_args(%v39 = %v32) -> (f32) : i8 {
  scf.yield %v3 : f32
  }
  return %v1, %v32, %v40 : f32, f32, f32
}
// -----
func.func private @chain_22745_5(%x: index) -> index { return %x : index }
func.func @chain_22745(%v18 : index, %v33 : i1) -> (index, index) {
  %v1 = arith.constant 1 : index
  %v2 = arith.constant 1 : index
  %v3 = arith.maxsi %v2, %v1 : index
  %v4 = arith.constant -2 : index
  %v6 = func.call @chain_22745_5(%v4) : (index) -> index
  %v7 = arith.constant -3 : index
  %v8 = arith.constant 1 : index
  %v9 = arith.constant -7 : index
  %v36, %v37, %v38 = scf.while (%v10 = %v6, %v11 = %v3, %v12 = %v9) : (index, index, index) -> (index, index, index) {
  %v16 = arith.cmpi slt, %v10, %v7 : index
  %v17 = arith.constant false
  %v19 = scf.if %v17 -> (index) {
  scf.yield %v18 : index
  } else {
  scf.yield %v11 : index
  }
  scf.condition(%v16) %v10, %v19, %v11 : index, index, index
  } do {
  ^bb0(%v13 : index, %v14 : index, %v15 : index):
  %v20 = arith.addi %v13, %v8 : index
  %v21 = arith.constant 1 : index
  %v22 = arith.constant 3 : i8
  %v23 = arith.constant -120 : i8
  %v24 = arith.constant 50 : i8
  %v29, %v30 = scf.for %v25 = %v22 to %v23 step %v24 iter_args(%v26 = %v14, %v27 = %v21) -> (index, index) : i8 {
  %v28 = arith.constant 0 : index
  scf.yield %v28, %v6 : index, index
  }
  %v34 = arith.constant 63 : index
  %v35 = arith.select %v33, %v15, %v34 : i1, index
  scf.yield %v20, %v30, %v35 : index, index, index
  }
  return %v3, %v36 : index, index
}
// -----
func.func private @chain_22760_4(%x: index) -> index { return %x : index }
func.func @chain_22760(%v1 : tensor<3x1x1xf16>, %v6 : i8) -> (tensor<3x?x1xf16>) {
  %v2 = tensor.cast %v1 : tensor<3x1x1xf16> to tensor<3x?x1xf16>
  %v3 = arith.constant -3 : index
  %v5 = func.call @chain_22760_4(%v3) : (index) -> index
  %v7 = arith.index_cast %v6 : i8 to index
  %v22 = affine.if affine_set<(d0)[s0] : (((-3 ceildiv 6) * 4) == 0)>(%v5)[%v7] -> tensor<3x?x1xf16> {
  %v8 = arith.constant 1 : index
  %v9 = tensor.extract_slice %v2[1, 0, 0] [2, 1, %v8] [1, 1, 1] : tensor<3x?x1xf16> to tensor<2x1x?xf16>
  %v13 = arith.constant 0 : index
  %v14 = arith.constant 0 : index
  %v15 = arith.constant 4 : index
  %v19, %v20 = scf.for %v16 = %v13 to %v14 step %v15 iter_args(%v17 = %v9, %v18 = %v9) -> (tensor<2x1x?xf16>, tensor<2x1x?xf16>) : index {
  scf.yield %v18, %v17 : tensor<2x1x?xf16>, tensor<2x1x?xf16>
  }
  %v21 = tensor.insert_slice %v20 into %v2[1, 0, 0] [2, 1, %v8] [1, 1, 1] : tensor<2x1x?xf16> into tensor<3x?x1xf16>
  affine.yield %v21 : tensor<3x?x1xf16>
  } else {
  affine.yield %v2 : tensor<3x?x1xf16>
  }
  %v23 = tensor.cast %v22 : tensor<3x?x1xf16> to tensor<3x?x1xf16>
  return %v23 : tensor<3x?x1xf16>
}
// -----
func.func private @chain_22996_4(%x: tensor<2x1x1x?xf32>) -> tensor<2x1x1x?xf32> { return %x : tensor<2x1x1x?xf32> }
func.func @chain_22996(%v1 : f32) -> (tensor<2x1x1x?xi1>, tensor<2x1x1x?xi8>) {
  %v2 = tensor.splat %v1 : tensor<2x1x1x1xf32>
  %v3 = tensor.cast %v2 : tensor<2x1x1x1xf32> to tensor<2x1x1x?xf32>
  %v5 = func.call @chain_22996_4(%v3) : (tensor<2x1x1x?xf32>) -> tensor<2x1x1x?xf32>
  %v6 = arith.fptosi %v5 : tensor<2x1x1x?xf32> to tensor<2x1x1x?xi1>
  %v7 = arith.extui %v6 : tensor<2x1x1x?xi1> to tensor<2x1x1x?xi64>
  %v8 = arith.trunci %v7 : tensor<2x1x1x?xi64> to tensor<2x1x1x?xi32>
  %v9 = arith.trunci %v8 overflow<nsw,nuw> : tensor<2x1x1x?xi32> to tensor<2x1x1x?xi8>
  return %v6, %v9 : tensor<2x1x1x?xi1>, tensor<2x1x1x?xi8>
}
// -----
func.func private @chain_23158_2(%x: index) -> index { return %x : index }
func.func @chain_23158(%v11 : i8) -> (index, index) {
  %v1 = arith.constant -1 : index
  %v3 = func.call @chain_23158_2(%v1) : (index) -> index
  %v4 = affine.apply affine_map<(d0)[s0] -> (((s0 mod 3) * 2))>(%v3)[%v3]
  %v5 = affine.apply affine_map<(d0) -> (d0 mod 9)>(%v4)
  %v9 = arith.constant 3 : index
  %v6, %v7, %v8 = affine.delinearize_index %v5 into (1, 3, %v9) : index, index, index
  %v10 = affine.linearize_index [%v7, %v8, %v6] by (3, 1) : index
  %v12 = arith.index_cast %v11 : i8 to index
  %v13 = affine.min affine_map<(d0)[s0] -> (d0, (-3 - d0), d0)>(%v10)[%v12]
  %v14 = affine.apply affine_map<(d0) -> (d0 mod 1)>(%v13)
  %v16 = arith.constant 1 : index
  %v15 = affine.delinearize_index %v14 into (%v16) : index
  %v17 = affine.linearize_index [%v15] by (1) : index
  return %v4, %v17 : index, index
}
// -----
func.func private @chain_23174_4(%x: index) -> index { return %x : index }
func.func private @chain_23174_10(%x: index) -> index { return %x : index }
func.func @chain_23174(%v1 : i8) -> (index, index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = arith.constant 1 : index
  %v5 = func.call @chain_23174_4(%v3) : (index) -> index
  %v6 = affine.min affine_map<(d0)[s0] -> ((4 mod 1), (d0 + s0))>(%v2)[%v5]
  %v7 = arith.constant -1 : index
  %v8 = affine.min affine_map<(d0)[s0] -> ((((1 + d0) * 4) + ((4 mod 1) ceildiv 4)), d0, (s0 + d0))>(%v6)[%v7]
  %v9 = arith.constant -1 : index
  %v11 = func.call @chain_23174_10(%v9) : (index) -> index
  %v12 = affine.max affine_map<(d0)[s0] -> ((((1 * 3) - (d0 - d0)) mod 4), (((d0 * 4) * 2) * 6))>(%v8)[%v11]
  return %v6, %v12 : index, index
}
// -----
func.func private @chain_23178_8(%x: index) -> index { return %x : index }
func.func @chain_23178(%v1 : i8, %v12 : i8) -> (index, index) {
  %v2 = arith.index_cast %v1 : i8 to index
  %v3 = affine.apply affine_map<(d0)[s0] -> ((((d0 - d0) + (4 floordiv 6)) ceildiv 3))>(%v2)[%v2]
  %v4 = affine.apply affine_map<(d0) -> (d0 mod 2)>(%v3)
  %v7 = arith.constant 2 : index
  %v9 = func.call @chain_23178_8(%v7) : (index) -> index
  %v5, %v6 = affine.delinearize_index %v4 into (%v9, 1) : index, index
  %v10 = affine.linearize_index [%v5, %v6] by (1) : index
  %v11 = affine.max affine_map<(d0)[s0] -> (((s0 * 6) floordiv 3), (s0 ceildiv 6))>(%v10)[%v10]
  %v13 = arith.index_cast %v12 : i8 to index
  %v14 = affine.max affine_map<(d0)[s0] -> (((1 - s0) ceildiv 4), (((s0 mod 6) mod 2) - ((d0 floordiv 3) floordiv 3)), ((4 ceildiv 1) mod 3))>(%v13)[%v11]
  return %v2, %v14 : index, index
}
// -----
func.func private @chain_23438_4(%x: index) -> index { return %x : index }
func.func @chain_23438(%v1 : memref<1xi32>, %v6 : vector<1xi1>, %v11 : memref<1xi32>) -> () {
  %v2 = arith.constant dense<[0]> : vector<1xi32>
  %v3 = arith.constant 0 : index
  %v5 = func.call @chain_23438_4(%v3) : (index) -> index
  %v7 = arith.constant dense<[2]> : vector<1xi32>
  vector.scatter %v1[%v5][%v2], %v6, %v7 : memref<1xi32>, vector<1xi32>, vector<1xi1>, vector<1xi32>
  %v8 = arith.constant -7 : i32
  %v9 = vector.broadcast %v8 : i32 to vector<1xi32>
  %v10 = arith.constant 0 : index
  vector.transfer_write %v9, %v1[%v10] {in_bounds = [false], permutation_map = affine_map<(d0) -> (d0)>} : vector<1xi32>, memref<1xi32>
  memref.copy %v1, %v11 : memref<1xi32> to memref<1xi32>
  return
}
// -----
func.func private @chain_23472_4(%x: index) -> index { return %x : index }
func.func @chain_23472(%v1 : tensor<2x2x1x2xi32>) -> (tensor<3x4x1x2xi32>) {
  %v2 = arith.constant 4 : i32
  %v3 = arith.constant 2 : index
  %v5 = func.call @chain_23472_4(%v3) : (index) -> index
  %v10 = tensor.pad %v1 nofold low[1, 0, 0, 0] high[0, %v5, 0, 0] {
  ^bb0(%v6 : index, %v7 : index, %v8 : index, %v9 : index):
  tensor.yield %v2 : i32
  } : tensor<2x2x1x2xi32> to tensor<3x?x1x2xi32>
  %v21 = tensor.cast %v10 : tensor<3x?x1x2xi32> to tensor<3x4x1x2xi32>
  return %v21 : tensor<3x4x1x2xi32>
}
// -----
func.func private @chain_23553_5(%x: index) -> index { return %x : index }
func.func @chain_23553(%v1 : tensor<2x1xf32>) -> (tensor<1xf32>) {
  %v2 = bufferization.to_buffer %v1 read_only : tensor<2x1xf32> to memref<2x1xf32>
  %v3 = arith.constant 0 : index
  %v4 = arith.constant 0 : index
  %v6 = func.call @chain_23553_5(%v4) : (index) -> index
  %v7 = memref.load %v2[%v3, %v6] : memref<2x1xf32>
  %v10 = tensor.generate  {
  ^bb0(%v8 : index, %v9 : index):
  tensor.yield %v7 : f32
  } : tensor<4x1xf32>
  %v11 = tensor.empty() : tensor<4x1xf32>
  %v12 = bufferization.materialize_in_destination %v10 in %v11 : (tensor<4x1xf32>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %v13 = tensor.extract_slice %v12[0, 0] [1, 1] [2, 1] : tensor<4x1xf32> to tensor<1xf32>
  return %v13 : tensor<1xf32>
}
// -----
func.func private @chain_23654_3(%x: index) -> index { return %x : index }
func.func @chain_23654(%v7 : i1) -> (tensor<4xi1>) {
  %v1 = arith.constant dense<false> : tensor<2xi1>
  %v2 = arith.constant 2 : index
  %v4 = func.call @chain_23654_3(%v2) : (index) -> index
  %v5 = tensor.extract_slice %v1[0] [%v4] [1] : tensor<2xi1> to tensor<?xi1>
  %v6 = tensor.cast %v5 : tensor<?xi1> to tensor<2xi1>
  %v8 = tensor.splat %v7 : tensor<4xi1>
  %v9 = tensor.insert_slice %v6 into %v8[0] [2] [2] : tensor<2xi1> into tensor<4xi1>
  return %v9 : tensor<4xi1>
}
// -----
func.func private @chain_23655_3(%x: tensor<1x?x?xf32>) -> tensor<1x?x?xf32> { return %x : tensor<1x?x?xf32> }
func.func @chain_23655() -> (tensor<1x1xf32>) {
  %v1 = arith.constant dense<0.0> : tensor<1x0x2xf32>
  %v2 = tensor.cast %v1 : tensor<1x0x2xf32> to tensor<1x?x?xf32>
  %v4 = func.call @chain_23655_3(%v2) : (tensor<1x?x?xf32>) -> tensor<1x?x?xf32>
  %v5 = tensor.empty() : tensor<1x0x2xf32>
  %v6 = linalg.sub ins(%v4, %v1 : tensor<1x?x?xf32>, tensor<1x0x2xf32>) outs(%v5 : tensor<1x0x2xf32>)  -> tensor<1x0x2xf32>
  %v7 = arith.constant 0x00000001 : f32
  %v8 = tensor.splat %v7 : tensor<1xf32>
  %v9 = linalg.reduce { arith.maximumf } ins(%v6 : tensor<1x0x2xf32>) outs(%v8 : tensor<1xf32>) dimensions = [1, 2]
  %v10 = arith.constant -3.0 : f32
  %v11 = arith.constant 1 : index
  %v12 = tensor.splat %v10[%v11] : tensor<?xf32>
  %v17 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%v9, %v12 : tensor<1xf32>, tensor<?xf32>) outs(%v9 : tensor<1xf32>) {
  ^bb0(%v13 : f32, %v14 : f32, %v15 : f32):
  %v16 = arith.addf %v13, %v14 : f32
  linalg.yield %v16 : f32
  } -> tensor<1xf32>
  %v18 = tensor.empty() : tensor<1x1xf32>
  %v19 = linalg.broadcast ins(%v17 : tensor<1xf32>) outs(%v18 : tensor<1x1xf32>) dimensions = [1]
  return %v19 : tensor<1x1xf32>
}
// -----
func.func private @chain_23656_6(%x: index) -> index { return %x : index }
func.func @chain_23656() -> (tensor<5x4xf16>) {
  %v1 = arith.constant 0x7BFF : f16
  %v2 = tensor.empty() : tensor<4x4xf16>
  %v3 = linalg.fill ins(%v1 : f16) outs(%v2 : tensor<4x4xf16>) -> tensor<4x4xf16>
  %v4 = arith.constant 0 : index
  %v5 = arith.constant 0 : index
  %v7 = func.call @chain_23656_6(%v5) : (index) -> index
  %v10 = tensor.pad %v3 low[1, %v4] high[%v7, 0] {
  ^bb0(%v8 : index, %v9 : index):
  tensor.yield %v1 : f16
  } : tensor<4x4xf16> to tensor<?x?xf16>
  %v11 = tensor.cast %v10 : tensor<?x?xf16> to tensor<5x4xf16>
  return %v11 : tensor<5x4xf16>
}
// -----
func.func private @chain_23659_6(%x: tensor<3x2x?xi8>) -> tensor<3x2x?xi8> { return %x : tensor<3x2x?xi8> }
func.func private @chain_23659_16(%x: tensor<?x?x?xi8>) -> tensor<?x?x?xi8> { return %x : tensor<?x?x?xi8> }
func.func private @chain_23659_20(%x: tensor<?x?x?xi8>) -> tensor<?x?x?xi8> { return %x : tensor<?x?x?xi8> }
func.func @chain_23659(%v1 : tensor<2x1x2xi8>, %v18 : tensor<3x2x4xi8>) -> (tensor<2x1x2xi8>, tensor<?x?x?xi8>) {
  %v2 = arith.constant 1 : i8
  %v3 = linalg.fill ins(%v2 : i8) outs(%v1 : tensor<2x1x2xi8>)  -> tensor<2x1x2xi8>
  %v4 = arith.constant dense<[[[127, -128, 4, -1], [4, 3, 4, 4]], [[1, 1, 1, 127], [4, -1, 0, -1]], [[64, 1, -1, 0], [-1, 4, 0, 0]]]> : tensor<3x2x4xi8>
  %v5 = tensor.cast %v4 : tensor<3x2x4xi8> to tensor<3x2x?xi8>
  %v7 = func.call @chain_23659_6(%v5) : (tensor<3x2x?xi8>) -> tensor<3x2x?xi8>
  %v8 = arith.constant 1 : index
  %v9 = arith.constant 0 : index
  %v10 = tensor.insert_slice %v3 into %v7[%v8, 1, %v9] [2, 1, 2] [1, 1, 2] : tensor<2x1x2xi8> into tensor<3x2x?xi8>
  %v11 = arith.constant 7 : i8
  %v12 = tensor.empty() : tensor<3x2x4xi8>
  %v13 = linalg.fill ins(%v11 : i8) outs(%v12 : tensor<3x2x4xi8>) -> tensor<3x2x4xi8>
  %v14 = linalg.copy ins(%v10 : tensor<3x2x?xi8>) outs(%v13 : tensor<3x2x4xi8>)  -> tensor<3x2x4xi8>
  %v15 = tensor.cast %v13 : tensor<3x2x4xi8> to tensor<?x?x?xi8>
  %v17 = func.call @chain_23659_16(%v15) : (tensor<?x?x?xi8>) -> tensor<?x?x?xi8>
  %v19 = tensor.cast %v18 : tensor<3x2x4xi8> to tensor<?x?x?xi8>
  %v21 = func.call @chain_23659_20(%v19) : (tensor<?x?x?xi8>) -> tensor<?x?x?xi8>
  %v22 = linalg.mul ins(%v14, %v17 : tensor<3x2x4xi8>, tensor<?x?x?xi8>) outs(%v21 : tensor<?x?x?xi8>)  -> tensor<?x?x?xi8>
  return %v3, %v22 : tensor<2x1x2xi8>, tensor<?x?x?xi8>
}
// -----
func.func private @chain_23666_3(%x: index) -> index { return %x : index }
func.func @chain_23666(%v7 : f32) -> (tensor<f32>) {
  %v1 = arith.constant 0.0 : f32
  %v2 = arith.constant 1 : index
  %v4 = func.call @chain_23666_3(%v2) : (index) -> index
  %v5 = tensor.splat %v1[%v4] : tensor<?xf32>
  %v6 = arith.constant dense<-1.0> : tensor<1xf32>
  %v8 = tensor.splat %v7 : tensor<f32>
  %v9 = linalg.dot ins(%v5, %v6 : tensor<?xf32>, tensor<1xf32>) outs(%v8 : tensor<f32>)  -> tensor<f32>
  %v10 = tensor.cast %v9 : tensor<f32> to tensor<f32>
  return %v10 : tensor<f32>
}
// -----
func.func private @chain_23667_8(%x: tensor<?xindex>) -> tensor<?xindex> { return %x : tensor<?xindex> }
func.func @chain_23667(%v6 : tensor<3xindex>) -> (tensor<?xindex>) {
  %v1 = arith.constant dense<[[[-1], [-1], [1]]]> : tensor<1x3x1xindex>
  %v2 = arith.constant dense<[[[0, 1], [9223372036854775807, -1], [3, 2]]]> : tensor<1x3x2xindex>
  %v3 = tensor.concat dim(2) %v1, %v2 : (tensor<1x3x1xindex>, tensor<1x3x2xindex>) -> tensor<1x3x3xindex>
  %v4 = tensor.cast %v3 : tensor<1x3x3xindex> to tensor<1x3x?xindex>
  %v5 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%v3 : tensor<1x3x3xindex>) outs(%v4 : tensor<1x3x?xindex>)  -> tensor<1x3x?xindex>
  %v7 = tensor.cast %v6 : tensor<3xindex> to tensor<?xindex>
  %v9 = func.call @chain_23667_8(%v7) : (tensor<?xindex>) -> tensor<?xindex>
  %v10 = linalg.reduce { arith.addi } ins(%v5 : tensor<1x3x?xindex>) outs(%v9 : tensor<?xindex>) dimensions = [0, 1]
  return %v10 : tensor<?xindex>
}
// -----
func.func private @chain_23686_3(%x: tensor<1x1x?xf16>) -> tensor<1x1x?xf16> { return %x : tensor<1x1x?xf16> }
func.func @chain_23686() -> (tensor<?x1x3xf16>) {
  %v1 = arith.constant dense<[[[127.0]]]> : tensor<1x1x1xf16>
  %v2 = tensor.cast %v1 : tensor<1x1x1xf16> to tensor<1x1x?xf16>
  %v4 = func.call @chain_23686_3(%v2) : (tensor<1x1x?xf16>) -> tensor<1x1x?xf16>
  %v5 = tensor.cast %v1 : tensor<1x1x1xf16> to tensor<1x?x?xf16>
  %v6 = arith.constant 1 : index
  %v7 = arith.constant 1 : index
  %v8 = tensor.empty(%v6, %v7) : tensor<1x?x?xf16>
  %v9 = linalg.square ins(%v4 : tensor<1x1x?xf16>) outs(%v8 : tensor<1x?x?xf16>)  -> tensor<1x?x?xf16>
  %v10 = arith.constant dense<[[[0x0001]]]> : tensor<1x1x1xf16>
  %v11 = linalg.copy ins(%v9 : tensor<1x?x?xf16>) outs(%v10 : tensor<1x1x1xf16>)  -> tensor<1x1x1xf16>
  %v12 = arith.constant -3.0 : f16
  %v13 = arith.constant 1 : index
  %v14 = tensor.splat %v12[%v13] : tensor<?x1x1xf16>
  %v15 = tensor.concat dim(2) %v11, %v10, %v14 : (tensor<1x1x1xf16>, tensor<1x1x1xf16>, tensor<?x1x1xf16>) -> tensor<?x1x3xf16>
  return %v15 : tensor<?x1x3xf16>
}
// -----
func.func private @chain_23687_9(%x: index) -> index { return %x : index }
func.func @chain_23687(%v1 : tensor<1x3xi32>, %v2 : i32, %v14 : tensor<1x2xi32>) -> (tensor<?x1xi32>, tensor<2x2xi32>) {
  %v3 = tensor.empty() : tensor<3x2xi32>
  %v4 = linalg.fill ins(%v2 : i32) outs(%v3 : tensor<3x2xi32>) -> tensor<3x2xi32>
  %v5 = arith.constant dense<[[0, 2]]> : tensor<1x2xi32>
  %v6 = tensor.cast %v5 : tensor<1x2xi32> to tensor<1x?xi32>
  %v7 = linalg.matmul ins(%v1, %v4 : tensor<1x3xi32>, tensor<3x2xi32>) outs(%v6 : tensor<1x?xi32>)  -> tensor<1x?xi32>
  %v8 = arith.constant 2 : index
  %v10 = func.call @chain_23687_9(%v8) : (index) -> index
  %v11 = tensor.empty(%v10) : tensor<?x1xi32>
  %v12 = linalg.transpose ins(%v7 : tensor<1x?xi32>) outs(%v11 : tensor<?x1xi32>) permutation = [1, 0]
  %v13 = tensor.cast %v12 : tensor<?x1xi32> to tensor<2x?xi32>
  %v15 = arith.constant dense<1> : tensor<2x2xi32>
  %v16 = linalg.matmul ins(%v13, %v14 : tensor<2x?xi32>, tensor<1x2xi32>) outs(%v15 : tensor<2x2xi32>)  -> tensor<2x2xi32>
  return %v12, %v16 : tensor<?x1xi32>, tensor<2x2xi32>
}
// -----
func.func private @chain_23698_5(%x: index) -> index { return %x : index }
func.func @chain_23698(%v1 : tensor<2x0x2xi32>, %v2 : i32) -> (tensor<?x0x?xi32>) {
  %v3 = linalg.fill ins(%v2 : i32) outs(%v1 : tensor<2x0x2xi32>)  -> tensor<2x0x2xi32>
  %v4 = arith.constant 0 : index
  %v6 = func.call @chain_23698_5(%v4) : (index) -> index
  %v7 = arith.constant 0 : index
  %v8 = arith.constant 2 : index
  %v9 = arith.constant 1 : index
  %v10 = arith.constant 1 : index
  %v11 = tensor.extract_slice %v3[%v6, %v7, 0] [%v8, 0, %v9] [%v10, 2, 1] : tensor<2x0x2xi32> to tensor<?x0x?xi32>
  return %v11 : tensor<?x0x?xi32>
}
// -----
func.func private @chain_23699_8(%x: index) -> index { return %x : index }
func.func @chain_23699(%v1 : i8) -> (tensor<3x?xi8>, tensor<?x?xi8>) {
  %v2 = arith.constant 4 : index
  %v3 = tensor.empty(%v2) : tensor<3x?xi8>
  %v4 = linalg.fill ins(%v1 : i8) outs(%v3 : tensor<3x?xi8>) -> tensor<3x?xi8>
  %v5 = arith.constant dense<[[4, 0, 3, 1], [0, -1, 4, -1], [-7, -128, 64, 0]]> : tensor<3x4xi8>
  %v6 = linalg.copy ins(%v4 : tensor<3x?xi8>) outs(%v5 : tensor<3x4xi8>)  -> tensor<3x4xi8>
  %v7 = arith.constant 4 : index
  %v9 = func.call @chain_23699_8(%v7) : (index) -> index
  %v10 = tensor.empty(%v9) : tensor<4x?xi8>
  %v11 = linalg.fill ins(%v1 : i8) outs(%v10 : tensor<4x?xi8>) -> tensor<4x?xi8>
  %v12 = arith.constant -1 : i8
  %v13 = tensor.empty() : tensor<3x4xi8>
  %v14 = linalg.fill ins(%v12 : i8) outs(%v13 : tensor<3x4xi8>) -> tensor<3x4xi8>
  %v15 = linalg.matmul ins(%v6, %v11 : tensor<3x4xi8>, tensor<4x?xi8>) outs(%v14 : tensor<3x4xi8>)  -> tensor<3x4xi8>
  %v16 = tensor.cast %v15 : tensor<3x4xi8> to tensor<?x?xi8>
  return %v4, %v16 : tensor<3x?xi8>, tensor<?x?xi8>
}
// -----
func.func private @chain_23902_11(%x: index) -> index { return %x : index }
func.func private @chain_23902_14(%x: index) -> index { return %x : index }
func.func private @chain_23902_21(%x: i8) -> i8 { return %x : i8 }
func.func private @chain_23902_24(%x: i8) -> i8 { return %x : i8 }
func.func private @chain_23902_33(%x: i8) -> i8 { return %x : i8 }
func.func @chain_23902(%v2 : i1, %v3 : vector<2x2x2x2xi8>, %v18 : vector<2x2x2x2xi8>, %v40 : vector<2x2x2x2xi8>, %v43 : vector<2x2x2x2xi8>) -> (vector<2x2x2x2xi8>) {
  %v1 = arith.constant dense<3> : vector<2x2x2x2xi8>
  %v4 = arith.select %v2, %v1, %v3 : i1, vector<2x2x2x2xi8>
  %v8 = arith.constant -1 : i32
  %v47 = scf.execute_region -> vector<2x2x2x2xi8> {
  %v9 = arith.constant 0 : index
  %v10 = arith.constant 1 : index
  %v12 = func.call @chain_23902_11(%v10) : (index) -> index
  %v13 = arith.constant 4 : index
  %v15 = func.call @chain_23902_14(%v13) : (index) -> index
  %v19 = scf.for %v16 = %v9 to %v12 step %v15 iter_args(%v17 = %v4) -> (vector<2x2x2x2xi8>) : index {
  scf.yield %v18 : vector<2x2x2x2xi8>
  }
  %v20 = arith.constant 3 : i8
  %v22 = func.call @chain_23902_21(%v20) : (i8) -> i8
  %v23 = arith.constant -120 : i8
  %v25 = func.call @chain_23902_24(%v23) : (i8) -> i8
  %v26 = arith.constant 50 : i8
  %v29 = scf.for %v27 = %v22 to %v25 step %v26 iter_args(%v28 = %v4) -> (vector<2x2x2x2xi8>) : i8 {
  scf.yield %v3 : vector<2x2x2x2xi8>
  }
  %v30 = arith.subi %v4, %v1 : vector<2x2x2x2xi8>
  cf.cond_br %v2, ^b5(%v19 : vector<2x2x2x2xi8>), ^b5(%v29 : vector<2x2x2x2xi8>)
  ^b5(%v31 : vector<2x2x2x2xi8>):
  %v32 = arith.constant 0 : i8
  %v34 = func.call @chain_23902_33(%v32) : (i8) -> i8
  %v35 = arith.constant 1 : i8
  %v36 = arith.constant 1 : i8
  %v41, %v42 = scf.for unsigned %v37 = %v34 to %v35 step %v36 iter_args(%v38 = %v31, %v39 = %v3) -> (vector<2x2x2x2xi8>, vector<2x2x2x2xi8>) : i8 {
  scf.yield %v40, %v39 : vector<2x2x2x2xi8>, vector<2x2x2x2xi8>
  }
  cf.cond_br %v2, ^b6(%v31 : vector<2x2x2x2xi8>), ^b7(%v42 : vector<2x2x2x2xi8>)
  ^b6(%v44 : vector<2x2x2x2xi8>):
  %v45 = arith.constant dense<[[[[-1, -1], [3, 3]], [[127, 100], [4, -1]]], [[[0, 1], [64, -128]], [[0, 0], [4, 64]]]]> : vector<2x2x2x2xi8>
  cf.cond_br %v2, ^b7(%v45 : vector<2x2x2x2xi8>), ^b7(%v43 : vector<2x2x2x2xi8>)
  ^b7(%v46 : vector<2x2x2x2xi8>):
  scf.yield %v46 : vector<2x2x2x2xi8>
  }
  return %v47 : vector<2x2x2x2xi8>
}
// -----
func.func private @chain_23918_5(%x: index) -> index { return %x : index }
func.func private @chain_23918_23(%x: index) -> index { return %x : index }
func.func @chain_23918(%v1 : index, %v17 : index, %v26 : index, %v37 : index, %v47 : i1) -> (index) {
  %v2 = arith.constant 1 : index
  %v3 = arith.constant 1 : index
  %v4 = arith.constant 2 : index
  %v6 = func.call @chain_23918_5(%v4) : (index) -> index
  %v7 = arith.constant 1 : index
  %v42, %v43, %v44 = scf.while (%v8 = %v2, %v9 = %v1, %v10 = %v7) : (index, index, index) -> (index, index, index) {
  %v14 = arith.cmpi slt, %v8, %v3 : index
  %v15 = arith.constant 1 : index
  %v18, %v19 = scf.if %v14 -> (index, index) {
  %v16 = arith.constant -1 : index
  scf.yield %v16, %v9 : index, index
  } else {
  scf.yield %v17, %v15 : index, index
  }
  scf.condition(%v14) %v8, %v18, %v17 : index, index, index
  } do {
  ^bb0(%v11 : index, %v12 : index, %v13 : index):
  %v20 = arith.addi %v11, %v6 : index
  %v21 = arith.constant -2 : index
  %v22 = arith.constant 3 : index
  %v24 = func.call @chain_23918_23(%v22) : (index) -> index
  %v25 = arith.constant 1 : index
  %v38, %v39, %v40 = scf.while (%v27 = %v21, %v28 = %v12, %v29 = %v26) : (index, index, index) -> (index, index, index) {
  %v33 = arith.cmpi slt, %v27, %v24 : index
  %v34 = arith.constant 1 : index
  scf.condition(%v33) %v27, %v34, %v34 : index, index, index
  } do {
  ^bb0(%v30 : index, %v31 : index, %v32 : index):
  %v35 = arith.addi %v30, %v25 : index
  %v36 = arith.constant 4 : index
  scf.yield %v35, %v36, %v37 : index, index, index
  }
  %v41 = arith.minsi %v4, %v13 : index
  scf.yield %v20, %v40, %v41 : index, index, index
  }
  %v50 = affine.for %v45 = 0 to 1 step 2 iter_args(%v46 = %v42) -> (index) {
  %v49 = scf.if %v47 -> (index) {
  scf.yield %v46 : index
  } else {
  %v48 = arith.constant 0 : index
  scf.yield %v48 : index
  }
  affine.yield %v49 : index
  }
  return %v50 : index
}
// -----
func.func private @chain_23922_23(%x: index) -> index { return %x : index }
func.func @chain_23922(%v1 : i32, %v2 : i8, %v4 : i8, %v6 : i32, %v18 : i1) -> (i32, i32) {
  %v3 = arith.index_cast %v2 : i8 to index
  %v5 = arith.index_cast %v4 : i8 to index
  %v8 = affine.if affine_set<(d0)[s0] : (((s0 floordiv 6) ceildiv 2) >= 0)>(%v3)[%v5] -> i32 {
  affine.yield %v1 : i32
  } else {
  %v7 = arith.maxsi %v6, %v1 : i32
  affine.yield %v7 : i32
  }
  %v9 = arith.constant 0 : index
  %v10 = arith.constant 1 : index
  %v11 = arith.constant 4 : index
  %v17 = scf.for %v12 = %v9 to %v10 step %v11 iter_args(%v13 = %v8) -> (i32) : index {
  %v14 = arith.constant -1 : i32
  %v15, %v16 = scf.index_switch %v5 -> i32, i32 case 0 {
  scf.yield %v13, %v14 : i32, i32
  } case -1 {
  scf.yield %v13, %v14 : i32, i32
  } default {
  scf.yield %v13, %v14 : i32, i32
  }
  scf.yield %v15 : i32
  }
  %v19 = arith.constant 4 : i32
  %v30, %v31 = scf.if %v18 -> (i32, i32) {
  %v20 = arith.constant -2 : index
  %v21 = arith.constant 3 : index
  %v22 = arith.constant 1 : index
  %v24 = func.call @chain_23922_23(%v22) : (index) -> index
  %v28 = scf.for %v25 = %v20 to %v21 step %v24 iter_args(%v26 = %v17) -> (i32) : index {
  %v27 = arith.constant -2147483648 : i32
  scf.yield %v27 : i32
  }
  scf.yield %v28, %v19 : i32, i32
  } else {
  %v29 = arith.maxsi %v19, %v6 : i32
  scf.yield %v19, %v29 : i32, i32
  }
  return %v17, %v30 : i32, i32
}
// -----
func.func private @chain_23964_3(%x: tensor<1x?x?xf32>) -> tensor<1x?x?xf32> { return %x : tensor<1x?x?xf32> }
func.func private @chain_23964_11(%x: index) -> index { return %x : index }
func.func private @chain_23964_29(%x: tensor<1x?x?xf32>) -> tensor<1x?x?xf32> { return %x : tensor<1x?x?xf32> }
func.func private @chain_23964_74(%x: index) -> index { return %x : index }
func.func private @chain_23964_77(%x: index) -> index { return %x : index }
func.func @chain_23964(%v8 : f32, %v22 : f32, %v27 : tensor<1x1x3xf32>) -> (tensor<1x?x?xf32>, index) {
  %v1 = arith.constant dense<0.0> : tensor<1x1x3xf32>
  %v2 = tensor.cast %v1 : tensor<1x1x3xf32> to tensor<1x?x?xf32>
  %v4 = func.call @chain_23964_3(%v2) : (tensor<1x?x?xf32>) -> tensor<1x?x?xf32>
  %v5 = arith.constant 0 : index
  %v6 = arith.constant 0 : index
  %v7 = arith.constant 0 : index
  %v9 = tensor.insert %v8 into %v4[%v5, %v6, %v7] : tensor<1x?x?xf32>
  %v10 = arith.constant 6 : index
  %v12 = func.call @chain_23964_11(%v10) : (index) -> index
  %v13 = arith.constant 2 : index
  %v81 = affine.if affine_set<(d0)[s0] : (((-3 mod 4) ceildiv 3) >= 0)>(%v12)[%v13] -> tensor<1x?x?xf32> {
  %v31 = scf.index_switch %v12 -> tensor<1x?x?xf32> case 0 {
  scf.yield %v9 : tensor<1x?x?xf32>
  } case 1 {
  %v23 = arith.constant 1 : index
  %v24 = arith.constant 3 : index
  %v25 = tensor.empty(%v23, %v24) : tensor<1x?x?xf32>
  %v26 = linalg.fill ins(%v22 : f32) outs(%v25 : tensor<1x?x?xf32>) -> tensor<1x?x?xf32>
  scf.yield %v26 : tensor<1x?x?xf32>
  } default {
  %v28 = tensor.cast %v27 : tensor<1x1x3xf32> to tensor<1x?x?xf32>
  %v30 = func.call @chain_23964_29(%v28) : (tensor<1x?x?xf32>) -> tensor<1x?x?xf32>
  scf.yield %v30 : tensor<1x?x?xf32>
  }
  affine.yield %v31 : tensor<1x?x?xf32>
  } else {
  %v73 = arith.constant 1 : index
  %v75 = func.call @chain_23964_74(%v73) : (index) -> index
  %v76 = arith.constant 3 : index
  %v78 = func.call @chain_23964_77(%v76) : (index) -> index
  %v80 = scf.forall (%v71) in (1) shared_outs(%v72 = %v9) -> (tensor<1x?x?xf32>) {
  %v79 = tensor.extract_slice %v72[%v71, 0, 0] [1, %v75, %v78] [1, 1, 1] : tensor<1x?x?xf32> to tensor<1x?x?xf32>
  scf.forall.in_parallel {
  tensor.parallel_insert_slice %v9 into %v72[%v71, 0, 0] [1, %v75, %v78] [1, 1, 1] : tensor<1x?x?xf32> into tensor<1x?x?xf32>
  }
  }
  affine.yield %v80 : tensor<1x?x?xf32>
  }
  %v82 = bufferization.alloc_tensor() copy(%v81) : tensor<1x?x?xf32>
  %v83 = arith.constant 2 : index
  %v84 = tensor.dim %v82, %v83 : tensor<1x?x?xf32>
  return %v4, %v84 : tensor<1x?x?xf32>, index
}
// -----
func.func private @chain_23969_12(%x: index) -> index { return %x : index }
func.func @chain_23969(%v1 : tensor<1xindex>, %v8 : tensor<1xindex>) -> (tensor<1xindex>, index) {
  %v10 = scf.forall (%v2) in (1) shared_outs(%v3 = %v1) -> (tensor<1xindex>) {
  %v4 = tensor.extract_slice %v3[%v2] [1] [1] : tensor<1xindex> to tensor<1xindex>
  %v9 = scf.forall (%v5) in (1) shared_outs(%v6 = %v4) -> (tensor<1xindex>) {
  %v7 = tensor.extract_slice %v6[%v5] [1] [1] : tensor<1xindex> to tensor<1xindex>
  scf.forall.in_parallel {
  tensor.parallel_insert_slice %v8 into %v6[%v5] [1] [1] : tensor<1xindex> into tensor<1xindex>
  }
  }
  scf.forall.in_parallel {
  tensor.parallel_insert_slice %v9 into %v3[%v2] [1] [1] : tensor<1xindex> into tensor<1xindex>
  }
  }
  %v11 = arith.constant 0 : index
  %v13 = func.call @chain_23969_12(%v11) : (index) -> index
  %v14 = tensor.extract %v10[%v13] : tensor<1xindex>
  return %v10, %v14 : tensor<1xindex>, index
}
// -----
func.func private @chain_23988_23(%x: index) -> index { return %x : index }
func.func @chain_23988(%v10 : tensor<1xindex>, %v32 : tensor<1xindex>, %v34 : tensor<1xindex>) -> (tensor<?xindex>) {
  %v1 = arith.constant dense<4> : tensor<1xindex>
  %v2 = tensor.cast %v1 : tensor<1xindex> to tensor<?xindex>
  %v6, %v7 = affine.for %v3 = 0 to 1 step 1 iter_args(%v4 = %v2, %v5 = %v2) -> (tensor<?xindex>, tensor<?xindex>) {
  affine.yield %v4, %v5 : tensor<?xindex>, tensor<?xindex>
  }
  %v38 = scf.forall (%v8) in (1) shared_outs(%v9 = %v7) -> (tensor<?xindex>) {
  %v11 = tensor.cast %v10 : tensor<1xindex> to tensor<?xindex>
  %v12 = tensor.extract_slice %v11[%v8] [1] [1] : tensor<?xindex> to tensor<1xindex>
  %v20 = arith.constant 0 : index
  %v21 = arith.constant 2 : index
  %v22 = arith.constant 4 : index
  %v24 = func.call @chain_23988_23(%v22) : (index) -> index
  %v35, %v36, %v37 = scf.while (%v25 = %v20, %v26 = %v12, %v27 = %v10) : (index, tensor<1xindex>, tensor<1xindex>) -> (index, tensor<1xindex>, tensor<1xindex>) {
  %v31 = arith.cmpi slt, %v25, %v21 : index
  scf.condition(%v31) %v25, %v32, %v26 : index, tensor<1xindex>, tensor<1xindex>
  } do {
  ^bb0(%v28 : index, %v29 : tensor<1xindex>, %v30 : tensor<1xindex>):
  %v33 = arith.addi %v28, %v24 : index
  scf.yield %v33, %v34, %v1 : index, tensor<1xindex>, tensor<1xindex>
  }
  scf.forall.in_parallel {
  tensor.parallel_insert_slice %v37 into %v9[%v8] [1] [1] : tensor<1xindex> into tensor<?xindex>
  }
  }
  return %v38 : tensor<?xindex>
}
