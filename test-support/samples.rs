//! Types and attributes from which each of MLIR's ops can be made.

use beaver_plan::__internal::dialect::Constraint;
use beaver_runtime::__private::probes::accepts;
use beaver_runtime::ir::{Attribute, Builder, Type};

const ENCODING: &str = "#sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>";

const TYPES: &str = "i32; f32; i1; i64; index; i8; i16; i4; f16; bf16; f64; si32; ui32; ui64; f8E4M3FN; complex<f32>
vector<4xf32>; vector<4xi32>; vector<4xi1>; vector<2x4xf32>; vector<2x4xi1>; vector<f32>; vector<4xindex>; vector<[4]xf32>
vector<4xf16>; vector<4xbf16>; vector<4xi8>; vector<4xi16>; vector<4xi64>; vector<4xf64>; vector<4xf8E4M3FN>
vector<[4]x[4]xi32>; vector<[4]x[4]xf32>; vector<[2]x[2]xi64>; vector<4x4xf32>; vector<4x4xi32>; vector<4x4xi1>
vector<4xf8E8M0FNU>; vector<4x!llvm.ptr>; vector<4x!llvm.ptr<0>>; vector<4x!ptr.ptr<#ptr.generic_space>>
tensor<4xf32>; tensor<4x4xf32>; tensor<?x4xi32>; tensor<f32>; tensor<*xf32>; tensor<4xi32>; tensor<4xi1>; tensor<2xindex>
tensor<1xf32>; tensor<1xi32>; tensor<1xi8>; tensor<1xi16>; tensor<i1>; tensor<4x4xi32>; tensor<4x4x4xf32>
tensor<4x4x4x4xf32>; tensor<4x4x4x4x4xf32>; tensor<1x1x32xf8E4M3FN>; tensor<1x1x1xf8E8M0FNU>; tensor<4x4xf32, SPARSE>
memref<4xf32>; memref<?x4xi32>; memref<f32>; memref<*xf32>; memref<4x4xf32>; memref<4xi8>; memref<2xindex>; memref<4xi32>
i14; i128; tensor<4x4x4x4x4x4xf32>; memref<4xi1>; memref<4xi64>; memref<4xbf16>; memref<4xf16>; memref<4xf32, affine_map<(i) -> (i floordiv 2)>>; () -> i32
!llvm.ptr; !llvm.ptr<3>; !llvm.struct<(i32, f32)>; !llvm.array<2 x i32>; !llvm.token
!async.token; !async.value<f32>; !async.group; !async.coro.handle; !async.coro.id; !async.coro.state
!sparse_tensor.storage_specifier<SPARSE>; !sparse_tensor.iter_space<SPARSE, lvls = 0>; !sparse_tensor.iterator<SPARSE, lvls = 0>
!tosa.shape<1>; !tosa.shape<2>; !tosa.shape<4>; !quant.uniform<i8:f32, 1.0>
!acc.data_bounds_ty; !acc.declare_token; !amdgpu.tdm_base<i32>; !amdgpu.tdm_descriptor; !amdgpu.tdm_gather_base<i32, i32>
!amx.tile<16x16xf32>; !amx.tile<16x16xi32>; !amx.tile<16x32xbf16>; !amx.tile<16x64xi8>
!emitc.array<4xi32>; !emitc.lvalue<i32>; !emitc.opaque<\"T\">; !emitc.ptr<i32>; !emitc.lvalue<!emitc.opaque<\"T\">>
!gpu.async.token; !gpu.mma_matrix<16x16xf16, \"AOp\">; !irdl.attribute; !irdl.region; !ml_program.token
!mpi.comm; !mpi.request; !mpi.retval; !nvgpu.device.async.token; !nvgpu.mbarrier.token
!nvgpu.mbarrier.group<memorySpace = 3>; !nvgpu.tensormap.descriptor<tensor = memref<4xf32>, swizzle = none, l2promo = none, oob = zero, interleave = none>
!nvgpu.warpgroup.accumulator<fragmented = vector<64x64xf32>>; !nvgpu.warpgroup.descriptor<tensor = memref<4xf16, 3>>
!omp.cli; !omp.map_bounds_ty; !pdl.attribute; !pdl.operation; !pdl.range<value>; !pdl.range<type>; !pdl.type; !pdl.value
!ptr.ptr<#ptr.generic_space>; !ptr.ptr_metadata<memref<f32, #ptr.generic_space>>; memref<f32, #ptr.generic_space>
!shape.shape; !shape.size; !shape.value_shape; !shape.witness; !shard.sharding
!smt.array<[!smt.int -> !smt.int]>; !smt.bool; !smt.bv<8>; !smt.func<(!smt.int) !smt.int>; !smt.int
!spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>>
!spirv.ptr<f32, Function>; !spirv.ptr<i32, Function>; !spirv.struct<(i32, i32)>; !spirv.matrix<4 x vector<4xf32>>
!transform.any_op; !transform.any_value; !transform.op<\"func.func\">; !transform.param<i64>
!wasmssa.externref; !wasmssa.funcref; !wasmssa<local ref to i32>
!xegpu.mem_desc<4x4xf32>; !xegpu.nbarrier; !xegpu.tensor_desc<4x4xf32>";

const ATTRIBUTES: &str = "1 : i32; @name; @outer::@inner; {}; dense<1.0> : tensor<4xf32>; affine_set<(i) : (i >= 0)>; SPARSE
#irdl<variadicity_array [single]>; #llvm.blockaddress<function = @f, tag = <id = 1>>; #llvm.blocktag<id = 1>
#llvm.di_local_variable<scope = #llvm.di_file<\"a\" in \"b\">>; #llvm.di_label<scope = #llvm.di_file<\"a\" in \"b\">>
#llvm.alias_scope<id = \"a\", domain = <id = \"b\">>; #nvvm.ld_st_matrix_shape<m = 8, n = 8>; #nvvm.shape<m = 16, n = 8, k = 8>
#shard<axisarray [[0]]>; #smt.bv<1> : !smt.bv<8>; #xegpu.layout<lane_layout = [1], lane_data = [1]>
#xevm.mma_shape<m = 8, n = 16, k = 16>; #xevm.mma_types<d = f32, a = f16, b = f16>";

fn each_of(list: &str) -> Vec<String> {
    list.split([';', '\n']).map(|text| text.trim().replace("SPARSE", ENCODING)).collect()
}

/// A type of each kind that some op asks for, the commonest first.
pub fn types<'a>(b: &Builder<'a>) -> Vec<Type<'a>> {
    each_of(TYPES).iter().map(|text| b.parse_type(text).unwrap()).collect()
}

/// An attribute of each class that some op requires, and that has no Rust type of its own.
pub fn attributes<'a>(b: &Builder<'a>) -> Vec<Attribute<'a>> {
    each_of(ATTRIBUTES).iter().map(|text| b.parse_attribute(text).unwrap()).collect()
}

/// The positions of those of `types` that a constraint of the op at `position` in the table allows.
pub fn fitting(types: &[Type<'_>], position: usize, constraint: &Constraint) -> Vec<usize> {
    (0..types.len()).filter(|at| accepts(position, constraint, types[*at])).collect()
}
