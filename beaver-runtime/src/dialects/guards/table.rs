//! Every pattern and fold of MLIR's that is known to change a result, and when it does. `docs/guards.md` shows the table.

use super::guard::{Guard, fold, patterns};
use crate::dialects::{
    affine, arith, complex, index, linalg, math, memref, scf, tensor, tosa, vector,
};
use crate::ffi::UNNAMED;

#[rustfmt::skip]
pub(super) static GUARDS: &[Guard] = &[
    patterns(
        "arith",
        &[arith::IndexCastOp::NAME, arith::IndexCastuiOp::NAME],
        &["IndexCastOfIndexCast", "IndexCastUIOfIndexCastUI"],
    )
        .when("The first cast drops bits.", super::arith::cast_drops_bits)
        .reported(90296),
    patterns(
        "arith",
        &[arith::AddiOp::NAME, arith::SubiOp::NAME, arith::MuliOp::NAME],
        &[
            "AddIAddConstant", "AddISubConstantRHS", "AddISubConstantLHS", "MulIMulIConstant", "SubIRHSAddConstant",
            "SubILHSAddConstant", "SubIRHSSubConstantRHS", "SubIRHSSubConstantLHS", "SubILHSSubConstantRHS",
            "SubILHSSubConstantLHS",
        ],
    )
        .when(
            "Both ops have `nsw` or `nuw`, and the merged constant overflows.",
            super::arith::merged_constant_overflows,
        )
        .reported(140328),
    fold("arith", &[arith::TrunciOp::NAME])
        .when(
            "It has `nsw` or `nuw`, and truncates a truncation that does not.",
            super::arith::flag_would_cover_more_bits,
        ),
    patterns("arith", &[arith::TruncfOp::NAME], &["TruncFSIToFPToSIToFP", "TruncFUIToFPToUIToFP"])
        .when("The conversion from the integer may round too.", super::arith::integer_rounds_twice),
    patterns("arith", &[arith::MulsiExtendedOp::NAME], &["MulSIExtendedRHSOne"])
        .when("It is on `index`.", super::arith::is_on_index)
        .reported(85973),
    fold("arith", &[arith::SubiOp::NAME, arith::XoriOp::NAME, arith::CmpiOp::NAME])
        .when("Both operands are one tensor with a dynamic size.", super::arith::folds_to_dynamic_constant),
    patterns("arith", &[arith::CmpfOp::NAME], &["CmpFIntToFPConst"])
        .when("The predicate is `true` or `false`, on which it crashes.", super::arith::has_a_fixed_answer),
    fold("arith", &[arith::AdduiExtendedOp::NAME])
        .when("An operand is poison, on which it crashes.", super::arith::takes_poison),
    fold("math", &[math::Atan2Op::NAME])
        .when(
            "Each operand is a constant that has a zero. Two zeros would give NaN.",
            super::arith::may_take_two_zeros,
        ),
    patterns("arith", &[arith::SubiOp::NAME], &["SubISubILHSRHSLHS"])
        .when("It is on tensors with a dynamic size.", super::arith::has_dynamic_sizes),
    patterns("index", &[index::CmpOp::NAME], &[UNNAMED])
        .when("It orders a difference and zero, and the difference may wrap.", super::arith::orders_a_difference)
        .reported(216042),
    fold("complex", &[complex::AddOp::NAME, complex::SubOp::NAME])
        .when(
            "It cancels a term without `reassoc`, or drops a zero that changes a sign without `nsz`.",
            super::complex::sum_is_not_exact,
        )
        .reported(212751),
    fold("complex", &[complex::MulOp::NAME, complex::DivOp::NAME])
        .when("It drops a factor of one without `nsz`, `nnan` and `ninf`.", super::complex::scales_by_one),
    fold("complex", &[complex::LogOp::NAME, complex::ExpOp::NAME])
        .when("It cancels one against the other without `afn`.", super::complex::is_not_approximate)
        .reported(212781),
    patterns("scf", &[scf::WhileOp::NAME], &["WhileMoveIfDown"])
        .when("One result of the `scf.if` is forwarded twice.", super::scf::forwards_a_result_twice),
    patterns("scf", &[scf::ForOp::NAME], &["ForOpTensorCastFolder"])
        .when("A carried tensor may change its size.", super::scf::carried_tensor_may_change_size),
    patterns("scf", &[scf::ForallOp::NAME], &["FoldTensorCastOfOutputIntoForallOp"])
        .when("The outputs are not each written once, in their order.", super::scf::writes_outputs_out_of_order)
        .reported(172981),
    patterns("scf", &[scf::ForOp::NAME], &["SimplifyTrivialLoops"])
        .when("The distance between the bounds does not fit the counter's type.", super::scf::range_overflows),
    patterns("scf", &[scf::WhileOp::NAME], &["WhileMoveIfDown"])
        .when("The `scf.if` passes on a value of the region around it.", super::scf::forwards_a_value_from_before),
    patterns(
        "tensor",
        &[tensor::ExtractSliceOp::NAME, tensor::InsertSliceOp::NAME, tensor::ParallelInsertSliceOp::NAME],
        &["OpWithOffsetSizesAndStridesConstantArgumentFolder", "InsertSliceOpConstantArgumentFolder"],
    )
        .when("The new op would drop other axes of size 1.", super::tensor::drops_other_axes)
        .reported(217361),
    patterns("tensor", &[tensor::ExtractOp::NAME], &["ExtractFromTensorGenerate"])
        .when("The body reads memory.", super::tensor::generator_reads_memory),
    patterns(
        "tensor",
        &[tensor::ExtractSliceOp::NAME, tensor::InsertSliceOp::NAME, tensor::ParallelInsertSliceOp::NAME, "any"],
        &[
            "OpWithOffsetSizesAndStridesConstantArgumentFolder", "ExtractSliceOpCastFolder",
            "InsertSliceOpConstantArgumentFolder", "InsertSliceOpSourceCastInserter", "InsertSliceOpCastFolder",
            "FoldTensorCastProducerOp",
        ],
    )
        .when(
            "An empty slice would be seen to start at the end of its axis, which is not valid.",
            super::tensor::starts_at_the_end,
        ),
    patterns("tensor", &["any"], &["FoldTensorCastProducerOp"])
        .when("The op is in a `vector.mask`, which has no room for a cast.", super::vector::is_masked),
    fold("tensor", &[tensor::FromElementsOp::NAME])
        .when("An operand is poison, on which it may crash.", super::arith::takes_poison),
    patterns("tensor", &[tensor::CastOp::NAME], &["FoldEmptyTensorWithCastOp"])
        .when("The tensor has an encoding, which would be lost.", super::tensor::has_encoding),
    fold("tensor", &[tensor::FromElementsOp::NAME])
        .when("The elements are vectors, of which it makes a constant with random bits.", super::tensor::holds_vectors),
    patterns("bufferization", &[memref::LoadOp::NAME], &["LoadOfToBuffer"])
        .when("The buffer may be written.", super::tensor::buffer_may_be_written),
    patterns("linalg", &[linalg::CopyOp::NAME], &["FoldFillWithCopy"])
        .when("The copy converts a fill's elements, or converts them as unsigned.", super::linalg::copy_converts),
    patterns("linalg", &[tensor::InsertSliceOp::NAME], &["FoldInsertPadIntoFill"])
        .when("A stride is not 1.", super::linalg::insertion_has_gaps),
    fold("linalg", &[linalg::PackOp::NAME])
        .when("A splat is padded with another value.", super::linalg::splat_is_padded),
    patterns("linalg", &[linalg::UnpackOp::NAME], &[UNNAMED])
        .when(
            "A slice of the result shortens an axis that has no tiles.",
            super::linalg::slice_shortens_an_untiled_axis,
        )
        .reported(181840),
    patterns("linalg", &[linalg::PackOp::NAME, linalg::UnpackOp::NAME], &[UNNAMED])
        .when("One undoes the other, and a tiled axis has a dynamic size.", super::linalg::inverse_may_crop),
    fold("linalg", &[linalg::TransposeOp::NAME])
        .when("It moves no axis, and its result has another type than its input.", super::linalg::changes_type),
    patterns("linalg", &[tensor::ConcatOp::NAME], &["FoldConcatsOfFill"])
        .when("The result's type says more or less than its parts do.", super::linalg::concatenation_changes_type),
    patterns("linalg", &["any"], &["InferStaticShapeOfOperands"])
        .when("An operand is sparse, since the sparsifier cannot lower its cast.", super::linalg::has_sparse_operand),
    patterns("vector", &[vector::ShapeCastOp::NAME], &["ShapeCastBroadcastFolder"])
        .when("The new broadcast would stretch other lanes.", super::vector::broadcast_moves_lanes)
        .reported(190614),
    patterns("vector", &[arith::AddiOp::NAME, arith::AddfOp::NAME], &["CanonicalizeContractAdd"])
        .when(
            "The contraction is no sum, or floats would be added in another order without `reassoc`.",
            super::vector::addend_is_no_accumulator,
        ),
    patterns(
        "vector",
        &[vector::GatherOp::NAME, vector::ScatterOp::NAME],
        &["FoldContiguousGather", "FoldContiguousScatter"],
    )
        .when("The last stride of the memref is not 1.", super::vector::base_has_gaps)
        .reported(189178),
    patterns("vector", &[vector::MultiReductionOp::NAME], &["ElideUnitDimsInMultiDimReduction"])
        .when("It is masked.", super::vector::is_masked),
    fold("vector", &[vector::MultiReductionOp::NAME])
        .when("It reduces no axis, and has an accumulator all the same.", super::vector::reduces_no_axis),
    patterns("vector", &[vector::ReductionOp::NAME], &["ElideSingleElementReduction"])
        .when("It is masked, and has no accumulator.", super::vector::is_masked_without_accumulator),
    fold("vector", &[vector::TransferWriteOp::NAME])
        .when("It writes what a read gave, and a mask makes that differ from a copy.", super::vector::copy_is_masked)
        .reported(192966),
    patterns("vector", &[vector::TransferWriteOp::NAME], &["FoldWaw"])
        .when("It is in a `vector.mask`.", super::vector::is_masked),
    fold("vector", &[vector::TransferReadOp::NAME])
        .when("It is in a `vector.mask`, and reads what was just written.", super::vector::masked_read_follows_write),
    patterns("vector", &[vector::TransferReadOp::NAME], &["TransferReadAfterWriteToBroadcast"])
        .when("It is in a `vector.mask`.", super::vector::is_masked),
    fold("vector", &[vector::ExtractStridedSliceOp::NAME])
        .when("An insertion covers only a part of the slice.", super::vector::slice_is_partly_inserted),
    fold("vector", &[vector::ExtractOp::NAME])
        .when(
            "It follows a shuffle of vectors with no axes, on which it crashes.",
            super::vector::follows_a_shuffle_of_no_axes,
        ),
    fold(
        "vector",
        &[vector::LoadOp::NAME, vector::StoreOp::NAME, vector::MaskedloadOp::NAME, vector::MaskedstoreOp::NAME],
    )
        .when("Only a `memref.cast` says that the last stride is 1.", super::vector::cast_closes_gaps),
    fold("vector", &[vector::BitcastOp::NAME])
        .when("It casts a constant to or from `index`, on which it crashes.", super::vector::casts_constant_indices),
    fold("tosa", &[tosa::AddOp::NAME, tosa::SubOp::NAME, tosa::MulOp::NAME, tosa::IntdivOp::NAME, tosa::SelectOp::NAME])
        .when("An operand may be broadcast along a dynamic axis.", super::tosa::may_broadcast),
    fold("tosa", &[tosa::AddOp::NAME, tosa::SubOp::NAME])
        .when("It drops a zero that changes the sign of another.", super::tosa::changes_a_zero),
    fold("tosa", &[tosa::MulOp::NAME])
        .when("It multiplies floats by zero.", super::tosa::multiplies_floats_by_zero),
    fold("tosa", &[tosa::MulOp::NAME])
        .when("It multiplies constants into a wider type.", super::tosa::widens_constants),
    fold("tosa", &[tosa::NegateOp::NAME])
        .when("It negates integers twice, and the first may saturate.", super::tosa::negation_saturates),
    patterns("tosa", &[tosa::ClampOp::NAME], &["ClampIsNoOp"])
        .when("It ignores NaN, and so replaces one.", super::tosa::ignores_nan),
    fold("tosa", &[tosa::ReduceSumOp::NAME])
        .when("It sums one float, which may be a negative zero.", super::tosa::is_on_floats),
    patterns("tosa", &[tosa::ClampOp::NAME], &["ClampIsNoOp"])
        .when("Both bounds are the same infinity.", super::tosa::clamps_to_an_infinity),
    fold("tosa", &[tosa::CastOp::NAME])
        .when("It casts between a float and `i1`.", super::tosa::casts_between_float_and_boolean),
    fold("tensor", &[tensor::CollapseShapeOp::NAME, tensor::ExpandShapeOp::NAME])
        .when("The result has an open size and a size of zero, so its number of elements does not give its shape.", super::tensor::reshapes_nothing),
    fold("memref", &[memref::CollapseShapeOp::NAME, memref::ExpandShapeOp::NAME])
        .when("The result has an open size and a size of zero, so its number of elements does not give its shape.", super::tensor::reshapes_nothing),
    patterns("tensor", &[tensor::CollapseShapeOp::NAME, tensor::ExpandShapeOp::NAME], &["ComposeCollapseOfExpandOp", "ComposeExpandOfCollapseOp"])
        .when("The result has an open size and a size of zero, so its number of elements does not give its shape.", super::tensor::reshapes_nothing),
    patterns("memref", &[memref::CollapseShapeOp::NAME, memref::ExpandShapeOp::NAME], &["ComposeCollapseOfExpandOp", "ComposeExpandOfCollapseOp"])
        .when("The result has an open size and a size of zero, so its number of elements does not give its shape.", super::tensor::reshapes_nothing),
    patterns("tensor", &[tensor::ExpandShapeOp::NAME], &["ConvertToStaticExpandShape"])
        .when("The op knows a size that its result's type leaves open.", super::tensor::knows_an_open_size),
    patterns(
        "memref",
        &[memref::SubviewOp::NAME],
        &["OpWithOffsetSizesAndStridesConstantArgumentFolder", "SubViewOpMemRefCastFolder"],
    )
        .when(
            "An empty slice would be seen to start at the end of its axis, which is not valid.",
            super::tensor::starts_at_the_end,
        ),
    patterns(
        "memref",
        &[memref::SubviewOp::NAME],
        &["OpWithOffsetSizesAndStridesConstantArgumentFolder", "SubViewOpMemRefCastFolder"],
    )
        .when(
            "It drops one axis of size 1 and keeps another, and its steps or strides hide which.",
            super::memref::hides_dropped_axes,
        ),
    fold("memref", &[memref::DimOp::NAME])
        .when("It asks such a view.", super::memref::source_hides_dropped_axes),
    patterns("memref", &[memref::ReinterpretCastOp::NAME], &["ReinterpretCastOpConstantFolder"])
        .when(
            "An offset or a size is negative, which is not valid once it is static.",
            super::memref::has_negative_constant,
        ),
    patterns("affine", &[affine::LinearizeIndexOp::NAME], &["CancelLinearizeOfDelinearizePortion"])
        .when(
            "A size of its basis is computed after the `affine.delinearize_index`.",
            super::affine::basis_comes_too_late,
        ),
    patterns(
        "affine",
        &[
            affine::ApplyOp::NAME, affine::MinOp::NAME, affine::MaxOp::NAME, affine::LoadOp::NAME, affine::StoreOp::NAME,
            affine::VectorLoadOp::NAME, affine::VectorStoreOp::NAME,
        ],
        &["SimplifyAffineOp"],
    )
        .when(
            "The composed and simplified map has other values at some sample points, or cancels a symbol and then divides by one.",
            super::affine::composes_wrongly,
        )
        .reported(181613),
    fold("affine", &[affine::ForOp::NAME, affine::ParallelOp::NAME, affine::IfOp::NAME])
        .when("That holds for its bounds or its condition.", super::affine::composes_wrongly)
        .reported(181613),
];
