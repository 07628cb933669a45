//! Every pattern and fold of MLIR's that is known to change a result, and when it does. `docs/guards.md` shows the table.

use super::guard::{Guard, fold, patterns};
use super::{affine, arith, complex, linalg, memref, scf, tensor, tosa, vector};
use crate::ffi::UNNAMED;

#[rustfmt::skip]
pub(super) static GUARDS: &[Guard] = &[
    patterns(
        "arith",
        &["arith.index_cast", "arith.index_castui"],
        &["IndexCastOfIndexCast", "IndexCastUIOfIndexCastUI"],
    )
        .when("The first cast drops bits.", arith::cast_drops_bits)
        .reported(90296),
    patterns(
        "arith",
        &["arith.addi", "arith.subi", "arith.muli"],
        &[
            "AddIAddConstant", "AddISubConstantRHS", "AddISubConstantLHS", "MulIMulIConstant", "SubIRHSAddConstant",
            "SubILHSAddConstant", "SubIRHSSubConstantRHS", "SubIRHSSubConstantLHS", "SubILHSSubConstantRHS",
            "SubILHSSubConstantLHS",
        ],
    )
        .when("Both ops have `nsw` or `nuw`, and the merged constant overflows.", arith::merged_constant_overflows)
        .reported(140328),
    fold("arith", &["arith.trunci"])
        .when("It has `nsw` or `nuw`, and truncates a truncation that does not.", arith::flag_would_cover_more_bits),
    patterns("arith", &["arith.truncf"], &["TruncFSIToFPToSIToFP", "TruncFUIToFPToUIToFP"])
        .when("The conversion from the integer may round too.", arith::integer_rounds_twice),
    patterns("arith", &["arith.mulsi_extended"], &["MulSIExtendedRHSOne"])
        .when("It is on `index`.", arith::is_on_index)
        .reported(85973),
    fold("arith", &["arith.subi", "arith.xori", "arith.cmpi"])
        .when("Both operands are one tensor with a dynamic size.", arith::folds_to_dynamic_constant),
    patterns("arith", &["arith.cmpf"], &["CmpFIntToFPConst"])
        .when("The predicate is `true` or `false`, on which it crashes.", arith::has_a_fixed_answer),
    fold("arith", &["arith.addui_extended"])
        .when("An operand is poison, on which it crashes.", arith::takes_poison),
    fold("math", &["math.atan2"])
        .when("Each operand is a constant that has a zero. Two zeros would give NaN.", arith::may_take_two_zeros),
    patterns("arith", &["arith.subi"], &["SubISubILHSRHSLHS"])
        .when("It is on tensors with a dynamic size.", arith::has_dynamic_sizes),
    patterns("index", &["index.cmp"], &[UNNAMED])
        .when("It orders a difference and zero, and the difference may wrap.", arith::orders_a_difference)
        .reported(216042),
    fold("complex", &["complex.add", "complex.sub"])
        .when(
            "It cancels a term without `reassoc`, or drops a zero that changes a sign without `nsz`.",
            complex::sum_is_not_exact,
        )
        .reported(212751),
    fold("complex", &["complex.mul", "complex.div"])
        .when("It drops a factor of one without `nsz`, `nnan` and `ninf`.", complex::scales_by_one),
    fold("complex", &["complex.log", "complex.exp"])
        .when("It cancels one against the other without `afn`.", complex::is_not_approximate)
        .reported(212781),
    patterns("scf", &["scf.while"], &["WhileMoveIfDown"])
        .when("One result of the `scf.if` is forwarded twice.", scf::forwards_a_result_twice),
    patterns("scf", &["scf.for"], &["ForOpTensorCastFolder"])
        .when("A carried tensor may change its size.", scf::carried_tensor_may_change_size),
    patterns("scf", &["scf.forall"], &["FoldTensorCastOfOutputIntoForallOp"])
        .when("The outputs are not each written once, in their order.", scf::writes_outputs_out_of_order)
        .reported(172981),
    patterns("scf", &["scf.for"], &["SimplifyTrivialLoops"])
        .when("The distance between the bounds does not fit the counter's type.", scf::range_overflows),
    patterns("scf", &["scf.while"], &["WhileMoveIfDown"])
        .when("The `scf.if` passes on a value of the region around it.", scf::forwards_a_value_from_before),
    patterns(
        "tensor",
        &["tensor.extract_slice", "tensor.insert_slice", "tensor.parallel_insert_slice"],
        &["OpWithOffsetSizesAndStridesConstantArgumentFolder", "InsertSliceOpConstantArgumentFolder"],
    )
        .when("The new op would drop other axes of size 1.", tensor::drops_other_axes)
        .reported(217361),
    patterns("tensor", &["tensor.extract"], &["ExtractFromTensorGenerate"])
        .when("The body reads memory.", tensor::generator_reads_memory),
    patterns(
        "tensor",
        &["tensor.extract_slice", "tensor.insert_slice", "tensor.parallel_insert_slice", "any"],
        &[
            "OpWithOffsetSizesAndStridesConstantArgumentFolder", "ExtractSliceOpCastFolder",
            "InsertSliceOpConstantArgumentFolder", "InsertSliceOpSourceCastInserter", "InsertSliceOpCastFolder",
            "FoldTensorCastProducerOp",
        ],
    )
        .when(
            "An empty slice would be seen to start at the end of its axis, which is not valid.",
            tensor::starts_at_the_end,
        ),
    patterns("tensor", &["any"], &["FoldTensorCastProducerOp"])
        .when("The op is in a `vector.mask`, which has no room for a cast.", vector::is_masked),
    fold("tensor", &["tensor.from_elements"])
        .when("An operand is poison, on which it may crash.", arith::takes_poison),
    patterns("tensor", &["tensor.cast"], &["FoldEmptyTensorWithCastOp"])
        .when("The tensor has an encoding, which would be lost.", tensor::has_encoding),
    fold("tensor", &["tensor.from_elements"])
        .when("The elements are vectors, of which it makes a constant with random bits.", tensor::holds_vectors),
    patterns("bufferization", &["memref.load"], &["LoadOfToBuffer"])
        .when("The buffer may be written.", tensor::buffer_may_be_written),
    patterns("linalg", &["linalg.copy"], &["FoldFillWithCopy"])
        .when("The copy converts a fill's elements, or converts them as unsigned.", linalg::copy_converts),
    patterns("linalg", &["tensor.insert_slice"], &["FoldInsertPadIntoFill"])
        .when("A stride is not 1.", linalg::insertion_has_gaps),
    fold("linalg", &["linalg.pack"])
        .when("A splat is padded with another value.", linalg::splat_is_padded),
    patterns("linalg", &["linalg.unpack"], &[UNNAMED])
        .when("A slice of the result shortens an axis that has no tiles.", linalg::slice_shortens_an_untiled_axis)
        .reported(181840),
    fold("linalg", &["linalg.transpose"])
        .when("It moves no axis, and its result has another type than its input.", linalg::changes_type),
    patterns("linalg", &["tensor.concat"], &["FoldConcatsOfFill"])
        .when("The result's type says more or less than its parts do.", linalg::concatenation_changes_type),
    patterns("linalg", &["any"], &["InferStaticShapeOfOperands"])
        .when("An operand is sparse, since the sparsifier cannot lower its cast.", linalg::has_sparse_operand),
    patterns("vector", &["vector.shape_cast"], &["ShapeCastBroadcastFolder"])
        .when("The new broadcast would stretch other lanes.", vector::broadcast_moves_lanes)
        .reported(190614),
    patterns("vector", &["arith.addi", "arith.addf"], &["CanonicalizeContractAdd"])
        .when(
            "The contraction is no sum, or floats would be added in another order without `reassoc`.",
            vector::addend_is_no_accumulator,
        ),
    patterns("vector", &["vector.gather", "vector.scatter"], &["FoldContiguousGather", "FoldContiguousScatter"])
        .when("The last stride of the memref is not 1.", vector::base_has_gaps)
        .reported(189178),
    patterns("vector", &["vector.multi_reduction"], &["ElideUnitDimsInMultiDimReduction"])
        .when("It is masked.", vector::is_masked),
    fold("vector", &["vector.multi_reduction"])
        .when("It reduces no axis, and has an accumulator all the same.", vector::reduces_no_axis),
    patterns("vector", &["vector.reduction"], &["ElideSingleElementReduction"])
        .when("It is masked, and has no accumulator.", vector::is_masked_without_accumulator),
    fold("vector", &["vector.transfer_write"])
        .when("It writes what a read gave, and a mask makes that differ from a copy.", vector::copy_is_masked)
        .reported(192966),
    patterns("vector", &["vector.transfer_write"], &["FoldWaw"])
        .when("It is in a `vector.mask`.", vector::is_masked),
    fold("vector", &["vector.transfer_read"])
        .when("It is in a `vector.mask`, and reads what was just written.", vector::masked_read_follows_write),
    patterns("vector", &["vector.transfer_read"], &["TransferReadAfterWriteToBroadcast"])
        .when("It is in a `vector.mask`.", vector::is_masked),
    fold("vector", &["vector.extract_strided_slice"])
        .when("An insertion covers only a part of the slice.", vector::slice_is_partly_inserted),
    fold("vector", &["vector.extract"])
        .when(
            "It follows a shuffle of vectors with no axes, on which it crashes.",
            vector::follows_a_shuffle_of_no_axes,
        ),
    fold("vector", &["vector.bitcast"])
        .when("It casts a constant to or from `index`, on which it crashes.", vector::casts_constant_indices),
    fold("tosa", &["tosa.add", "tosa.sub", "tosa.mul", "tosa.intdiv", "tosa.select"])
        .when("An operand may be broadcast along a dynamic axis.", tosa::may_broadcast),
    fold("tosa", &["tosa.add", "tosa.sub"])
        .when("It drops a zero that changes the sign of another.", tosa::changes_a_zero),
    fold("tosa", &["tosa.mul"])
        .when("It multiplies floats by zero.", tosa::multiplies_floats_by_zero),
    fold("tosa", &["tosa.mul"])
        .when("It multiplies constants into a wider type.", tosa::widens_constants),
    fold("tosa", &["tosa.negate"])
        .when("It negates integers twice, and the first may saturate.", tosa::negation_saturates),
    patterns("tosa", &["tosa.clamp"], &["ClampIsNoOp"])
        .when("It ignores NaN, and so replaces one.", tosa::ignores_nan),
    fold("tosa", &["tosa.reduce_sum"])
        .when("It sums one float, which may be a negative zero.", tosa::is_on_floats),
    patterns("tosa", &["tosa.clamp"], &["ClampIsNoOp"])
        .when("Both bounds are the same infinity.", tosa::clamps_to_an_infinity),
    fold("tosa", &["tosa.cast"])
        .when("It casts a float to `i1`.", tosa::makes_a_float_boolean),
    patterns(
        "memref",
        &["memref.subview"],
        &["OpWithOffsetSizesAndStridesConstantArgumentFolder", "SubViewOpMemRefCastFolder"],
    )
        .when(
            "An empty slice would be seen to start at the end of its axis, which is not valid.",
            tensor::starts_at_the_end,
        ),
    patterns(
        "memref",
        &["memref.subview"],
        &["OpWithOffsetSizesAndStridesConstantArgumentFolder", "SubViewOpMemRefCastFolder"],
    )
        .when(
            "It drops one axis of size 1 and keeps another, and its steps or strides hide which.",
            memref::hides_dropped_axes,
        ),
    fold("memref", &["memref.dim"])
        .when("It asks such a view.", memref::source_hides_dropped_axes),
    patterns("memref", &["memref.reinterpret_cast"], &["ReinterpretCastOpConstantFolder"])
        .when("An offset or a size is negative, which is not valid once it is static.", memref::has_negative_constant),
    patterns("affine", &["affine.linearize_index"], &["CancelLinearizeOfDelinearizePortion"])
        .when("A size of its basis is computed after the `affine.delinearize_index`.", affine::basis_comes_too_late),
];
