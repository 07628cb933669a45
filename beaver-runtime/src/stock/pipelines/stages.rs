//! The stages of each stock plan, in order. Each runs only if the module meets its precondition.

use super::module_summary::Precondition;
use crate::dialects::{
    arith, bufferization, builtin, cf, complex, linalg, llvm, math, memref, scf, sparse_tensor,
    tensor, tosa, vector,
};
use Precondition::{
    AffineLayouts, Always, Branches, DeclaredFunctions, LongBlocks, NarrowFloats, Ops,
    SparseTensors, Tensors, Vectors,
};
use beaver_plan::__internal::{FAST_CPU, FUSE_ELEMENTWISE, MAKE_KERNELS, PARALLEL_CPU, TO_LLVM};

/// One pass in pipeline text, in a scope or not, or else the name of one of `fast::STAGES`.
pub(super) type Stage = (Precondition, &'static str);

const ASYNC: Precondition = Ops(&["async."]);
const TOSA: Precondition = Ops(&["tosa."]);
const VECTOR: Precondition = Ops(&["vector."]);
const AFFINE: Precondition = Ops(&["affine."]);
const SCHEDULE: Precondition = Ops(&["transform."]);

pub(crate) const REPORT_SCHEDULE: &str = "beaver::report-schedule";

pub(super) const TO_LLVM_STAGES: &[Stage] = &[
    (SCHEDULE, REPORT_SCHEDULE),
    (SCHEDULE, "erase-schedule"),
    (DeclaredFunctions, "beaver::lower-functions"),
    (Ops(&["tm_tensor."]), "beaver::lower-imported-ops"),
    (Always, "beaver::check-ops"),
    (Always, "beaver::legalize-ops"),
    (AffineLayouts, "normalize-memrefs"),
    (AFFINE, "beaver::lower-affine"),
    (ASYNC, "beaver::serialise-async"),
    (ASYNC, "async-func-to-async-runtime"),
    (ASYNC, "async-to-async-runtime"),
    (ASYNC, "async-runtime-ref-counting"),
    // No conversion touches a block that cannot be reached, so such blocks must go.
    (Branches, "canonicalize{enable-patterns=none}"),
    (TOSA, "func.func(tosa-infer-shapes)"),
    (TOSA, "beaver::expand-tosa"),
    (TOSA, "tosa-to-scf"),
    // The other convolutions are lowered first, since MLIR's decomposition of a depthwise one mixes up its types.
    (TOSA, "func.func(tosa-to-linalg-named)"),
    (Ops(&[tosa::TransposeConv2dOp::NAME]), "func.func(tosa-optional-decompositions)"),
    (Ops(&[tosa::Conv2dOp::NAME]), "func.func(tosa-to-linalg-named)"),
    (TOSA, "func.func(tosa-to-linalg)"),
    (TOSA, "tosa-to-tensor"),
    (TOSA, "tosa-to-arith{include-apply-rescale=true}"),
    (Tensors, "beaver::expand-tensor-ops"),
    (
        Ops(&[sparse_tensor::ExtractIterationSpaceOp::NAME]),
        "func.func(lower-sparse-iteration-to-scf)",
    ),
    (Ops(&[sparse_tensor::PushBackOp::NAME]), "sparse-buffer-rewrite"),
    (Ops(&[vector::MaskOp::NAME]), "func.func(lower-vector-mask)"),
    (Tensors, "convert-elementwise-to-linalg"),
    (SparseTensors, GENERALISE),
    (SparseTensors, "beaver::densify"),
    (Tensors, "canonicalize"),
    (Ops(&[tensor::PadOp::NAME]), "beaver::pad-nothing"),
    (Ops(&[tensor::PadOp::NAME]), "convert-tensor-to-linalg"),
    (Ops(&[memref::ReallocOp::NAME]), "expand-realloc"),
    (Ops(&[memref::AllocaScopeOp::NAME]), "beaver::expand-memory-ops"),
    (Always, "beaver::mark-buffers"),
    (Tensors, "beaver::isolate-tensors"),
    (SparseTensors, GENERALISE),
    (SparseTensors, "beaver::shield-dense-tensors"),
    (SparseTensors, "sparsification-and-bufferization"),
    (Ops(&["sparse_tensor."]), "beaver::inline-sparse-helpers"),
    (Ops(&["sparse_tensor."]), "sparse-storage-specifier-to-llvm"),
    (Ops(&[memref::ReallocOp::NAME]), "expand-realloc{emit-deallocs=false}"),
    (Tensors, "beaver::bufferize"),
    (Ops(&[memref::SubviewOp::NAME]), "cse"),
    (
        Ops(&[memref::SubviewOp::NAME, memref::CastOp::NAME, "vector.", "bufferization."]),
        "canonicalize",
    ),
    (Always, "free-tensor-buffers"),
    (Ops(&[bufferization::DeallocOp::NAME]), "bufferization-lower-deallocations"),
    (Ops(&["bufferization."]), "convert-bufferization-to-memref"),
    (Ops(&["linalg."]), "func.func(convert-linalg-to-loops)"),
    // The step above uses every core, and this one reaches what is not in a `func.func`.
    (Ops(&["linalg."]), "convert-linalg-to-loops"),
    (
        Ops(&[vector::TransferReadOp::NAME, vector::TransferWriteOp::NAME]),
        "beaver::unroll-transfers",
    ),
    (Ops(&[vector::MultiReductionOp::NAME]), "func.func(lower-vector-multi-reduction)"),
    (VECTOR, "func.func(convert-vector-to-scf{full-unroll=true})"),
    (Ops(&["memref.", vector::TypeCastOp::NAME]), "beaver::expand-memory-ops"),
    (Vectors, "func.func(lower-vectors)"),
    (Ops(&["complex."]), "func.func(convert-complex-to-standard)"),
    (NarrowFloats, "beaver::emulate-narrow-floats"),
    (Ops(&["math.", arith::RemfOp::NAME, complex::BitcastOp::NAME]), "beaver::expand-math"),
    (Ops(&[math::IpowiOp::NAME, math::FpowiOp::NAME]), "convert-math-to-funcs"),
    (Ops(&[vector::FromElementsOp::NAME]), "func.func(lower-vectors)"),
    (Ops(&[memref::ReshapeOp::NAME]), "memref-expand"),
    (
        Ops(&[
            memref::SubviewOp::NAME,
            memref::ExpandShapeOp::NAME,
            memref::CollapseShapeOp::NAME,
            memref::ExtractStridedMetadataOp::NAME,
        ]),
        "expand-strided-metadata",
    ),
    (AFFINE, "lower-affine"),
    (LongBlocks, "beaver::split-long-blocks"),
    (Ops(&["scf."]), "convert-scf-to-cf"),
    (ASYNC, "convert-async-to-llvm"),
    (Ops(&[cf::AssertOp::NAME, vector::PrintOp::NAME]), "beaver::lower-messages"),
    // Only the dynamic conversion gives `index` the width of the module's data layout.
    (Always, "convert-to-llvm{dynamic=true}"),
    // Folding during the conversion can make a constant that the conversion never sees.
    (Ops(&["arith."]), "convert-to-llvm{dynamic=true}"),
    (Ops(&[builtin::UnrealizedConversionCastOp::NAME]), "reconcile-unrealized-casts"),
];

const TO_LOOPS: &str = "func.func(convert-linalg-to-loops)";
const LOOPS: Precondition =
    Ops(&["linalg.", "memref.", scf::ForallOp::NAME, scf::ParallelOp::NAME]);
const ON_TENSORS: Stage = (Tensors, "fast::on_tensors");
const ON_MEMREFS: Stage = (LOOPS, "fast::on_memrefs");
const ONE_THREAD: Stage = (LOOPS, "fast::one_thread");

/// Stages to add, each before the stage that is named.
pub(super) type Additions = &'static [(&'static str, Stage)];

const GENERALISE: &str = "func.func(linalg-generalize-named-ops)";

const IN_ORDER: Additions = &[
    ("beaver::mark-buffers", (Ops(&["linalg."]), GENERALISE)),
    (
        "beaver::mark-buffers",
        (Ops(&["linalg.", tensor::SplatOp::NAME]), "beaver::drop-redundant-tensors"),
    ),
    // Bufferization makes these of ops such as `tensor.splat`.
    (TO_LOOPS, (Ops(&[linalg::MapOp::NAME, linalg::FillOp::NAME]), GENERALISE)),
    (TO_LOOPS, (Ops(&["linalg.", memref::CopyOp::NAME]), "beaver::vectorise-in-order")),
];

const FAST: Additions = &[
    ("beaver::expand-tensor-ops", (Ops(&[linalg::SoftmaxOp::NAME]), "fast::softmax")),
    ("beaver::mark-buffers", ON_TENSORS),
    (TO_LOOPS, ON_MEMREFS),
    (TO_LOOPS, (Ops(&[memref::DeallocOp::NAME]), "fast::buffers")),
];

/// Loops are outlined before any stage that may give a function scratch memory, which threads must not share.
const PARALLEL: Additions = &[
    (TO_LOOPS, (LOOPS, "fast::all_threads")),
    ("reconcile-unrealized-casts", (Ops(&[llvm::CallOp::NAME]), "fast::once_lowered")),
];

pub(super) const REQUIRE_SIZES: Additions =
    &[("beaver::expand-tensor-ops", (Always, "beaver::require-sizes"))];

/// What makes the stages of `stock::to_llvm` literal. A call would not be a valid index of an `affine` op, so those go first.
pub(super) const LITERAL: Additions = &[
    ("beaver::legalize-ops", (AffineLayouts, "normalize-memrefs")),
    ("beaver::legalize-ops", (AFFINE, "beaver::require-indices")),
    ("beaver::legalize-ops", (AFFINE, "beaver::lower-affine")),
    // The body of a named op must stay as its verifier knows it.
    ("beaver::legalize-ops", (Ops(&["linalg."]), "func.func(linalg-generalize-named-ops)")),
    ("beaver::legalize-ops", (Always, "beaver::keep-ops-apart")),
    ("beaver::densify", (SparseTensors, "beaver::densify-integers")),
    ("convert-tensor-to-linalg", (Always, "beaver::require-values")),
    ("convert-tensor-to-linalg", (Always, "beaver::vary-rounding")),
    ("beaver::unroll-transfers", (Always, "beaver::require-bounds")),
];

/// The pipelines that lower a whole program.
pub(super) const NAMED: [(&str, &[Additions]); 3] = [
    (TO_LLVM, &[IN_ORDER]),
    (FAST_CPU, &[FAST, &[(TO_LOOPS, ONE_THREAD)]]),
    (PARALLEL_CPU, &[FAST, PARALLEL]),
];

/// The parts of them that a plan may include.
pub(super) const INCLUDED: [(&str, &[Stage]); 2] =
    [(FUSE_ELEMENTWISE, &[ON_TENSORS]), (MAKE_KERNELS, &[ON_MEMREFS, ONE_THREAD])];

/// What runs around a step that may bufferize, if a named pipeline follows it.
pub(super) const BEFORE_BUFFERIZING: Stage = (Tensors, "beaver::mark-buffers");
pub(super) const AFTER_BUFFERIZING: Stage = (Always, "beaver::claim-buffers");
