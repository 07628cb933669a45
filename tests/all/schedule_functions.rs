//! Every function of a Rust schedule, against MLIR.

use crate::support::*;
use beaver_plan::__internal::schedule::FUNCTIONS;
use beaver_plan::__internal::{Action, parts};
use beaver_runtime::{ErrorKind, Plan, Schedule, defcompiler};

const SOURCE: &str = "
!t = tensor<16x16xf32>
func.func @f(%a: !t, %b: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %c = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %r = linalg.matmul {hot} ins(%a, %b : !t, !t) outs(%c : !t) -> !t
  return %r : !t
}";

defcompiler! {
    fn matching() {
        transform |root| {
            let is_contraction = |candidate| {
                match_operation_name(candidate, ["linalg.matmul", "linalg.fill"]);
                match_structured(candidate, |op| {
                    match_structured_dim(op, except([-1]), parallel: true);
                    match_structured_dim(op, [-1], reduction: true);
                    match_structured_input(op, all, projected_permutation: true);
                    match_structured_init(op, [0], projected_permutation: true);
                    match_structured_body(op, contraction: ["arith.mulf", "arith.addf"]);
                    match_param_cmpi(match_structured_rank(op), "eq", 3);
                    match_param_cmpi(match_structured_num_inputs(op), "gt", match_structured_num_inits(op));
                    op
                })
            };
            let matmul = collect_matching(root, is_contraction);
            annotate(get_parent_op(matmul, op_name: "func.func"), "parent");
            let fill = get_producer_of_operand(matmul, 2);
            annotate(get_consumers_of_result(fill, 0), "consumer");
            let both = merge_handles([match_attributes(root, { hot: attribute("unit") }), match_interface(root, "LinalgOp")], deduplicate: true);
            annotate(root, "test.count", num_associations(both));
            let (first, second) = split_handle(both);
            annotate(second, "second", param_constant("yes"));
            emit_remark_at(first, "first");
            emit_param_as_remark(param_constant(7), message: "seven");
            print(second, name: "printed");
            verify(root);
        };
    }

    fn tiling() {
        transform |root| {
            let (tiled, forall) = tile_using_forall(match_ops(root, ["linalg.matmul"]), num_threads: [2, 4], mapping: [attribute("#gpu.block<y>"), attribute("#gpu.block<x>")]);
            fuse_into_containing_op(match_ops(root, ["linalg.fill"]), forall);
            let (inner, _) = tile_using_forall(tiled, tile_sizes: [4]);
            let (step, depth) = tile_using_for(interchange(generalize(inner), iterator_interchange: [2, 0, 1]), tile_sizes: [5]);
            let (main, _) = peel(depth);
            unroll(main, factor: 3);
        };
    }

    fn fusing() {
        transform |root| {
            let (fused, [i, j]) = fuse(match_ops(root, ["linalg.matmul"]), tile_sizes: [4, 8], interchange: [1, 0]);
            vectorize(fused, vector_sizes: [4, 8, 16]);
            apply_licm(j);
            hoist_loop_invariant_subsets(i);
            apply_cse(root);
            apply_dce(root);
        };
    }

    fn padding() {
        transform |root| {
            let zero = attribute("0.0 : f32");
            let (tiled, _) = tile_using_for(match_ops(root, ["linalg.matmul"]), tile_sizes: [5]);
            let (padded, _, _) = pad(tiled, padding_values: [zero, zero, zero], padding_dimensions: [0, 1, 2], nofold_flags: [1, 1, 0], copy_back_op: "none");
            hoist_pad(get_producer_of_operand(padded, 1), num_loops: 1);
            rewrite_in_destination_passing_style(match_ops(root, ["tensor.pad"]));
        };
    }

    fn packing() {
        transform |root| {
            let packed = pack(match_ops(root, ["linalg.matmul"]), packed_sizes: [2, 4, 8]);
            pack_transpose(get_producer_of_operand(packed, 1), packed, outer_perm: [1, 0], inner_perm: [1, 0]);
            lower_pack(match_ops(root, ["linalg.pack"]));
            lower_unpack(match_ops(root, ["linalg.unpack"]));
        };
    }

    fn bufferizing() {
        transform |root| {
            tile_using_for(match_ops(root, ["linalg.matmul"]), tile_sizes: [4, 4, 4]);
            let module = one_shot_bufferize(root, bufferize_function_boundaries: true, function_boundary_type_conversion: "identity-layout-map");
            promote(match_ops(module, ["linalg.matmul"]), operands_to_promote: [1], use_full_tiles_by_default: true);
            let function = apply_registered_pass(match_ops(module, ["func.func"]), "canonicalize", options: { max_iterations: 3 });
            buffer_loop_hoisting(function);
            let vectorized = hoist_redundant_vector_transfers(vectorize_children_and_apply_patterns(function));
            apply_patterns(vectorized, [vector::lower_contraction(lowering_strategy: "outerproduct"), canonicalization], apply_cse: true);
        };
    }

    fn control() {
        transform |root, depth: Parameter| {
            foreach(match_interface(root, "TilingInterface"), |each| { annotate(each, "visited", depth); });
            alternatives(
                match_ops(root, ["func.func"]),
                |function| { annotate(function, "abandoned"); match_operation_name(function, ["scf.for"]); },
                |function| { annotate(function, "fallback"); },
            );
            let size = alternatives("shape", default: 1, || { param_constant(2) }, || { knob("size", [4, 8], default: 8) });
            let (tiled, _) = tile_using_for(match_ops(root, ["linalg.matmul"]), tile_sizes: [size]);
            let generic = op("transform.structured.generalize", [tiled], consumes: [0]);
            include("mark", [generic]);
        } {
            arguments: [9],
            libraries: [text("module attributes {transform.with_named_sequence} {
              transform.named_sequence @mark(%op: !transform.any_op {transform.readonly}) {
                transform.annotate %op \"marked\" : !transform.any_op
                transform.yield
              }
            }")],
        };
    }
}

fn cases() -> [(Plan, &'static [&'static str]); 7] {
    [
        (
            matching(),
            &["test.count = 2", "{parent}", "{consumer, hot}", "linalg.fill {second = \"yes\"}"],
        ),
        (
            tiling(),
            &[
                "mapping = [#gpu.block<y>, #gpu.block<x>]",
                "[\"reduction\", \"parallel\", \"parallel\"]",
                "tensor<8x4xf32>",
            ],
        ),
        (fusing(), &["vector<4x8x16xf32>", "-> tensor<4x8xf32>"]),
        (padding(), &["tensor<5x16xf32>", "bufferization.alloc_tensor"]),
        (packing(), &["tensor<4x2x8x4xf32>", "linalg.transpose", "tensor.collapse_shape"]),
        (bufferizing(), &["%arg0: memref<16x16xf32>", "vector.outerproduct", "memref.view"]),
        (control(), &["visited = 9", "{fallback}", "marked", "tensor<8x16xf32>"]),
    ]
}

fn text(plan: &Plan) -> String {
    let Action::Schedule(schedule) = &parts(plan).steps[0].action else { unreachable!() };
    schedule.to_text().unwrap()
}

#[test]
fn each_function_does_what_its_op_does() {
    for (plan, expected) in cases() {
        let text = optimised(&plan, SOURCE);
        assert_has(&text, expected);
        assert!(!text.contains("abandoned"));
        assert_eq!(Plan::from_json(plan.to_json()).unwrap(), plan);
    }
}

/// After each op in turn, its handle is used again. MLIR must object exactly if the table says so.
#[test]
fn the_table_has_mlirs_effects_on_handles() {
    let texts = cases().map(|(plan, _)| text(&plan));
    let mut consumed = 0;
    for function in
        FUNCTIONS.iter().filter(|function| !matches!(function.name, "op" | "named_sequence"))
    {
        let call = format!("\"transform.{}\"(", function.op);
        let found = texts
            .iter()
            .find_map(|text| Some((text, text.lines().find(|line| line.contains(&call))?)));
        let (text, line) = found.unwrap_or_else(|| panic!("no case uses `{}`", function.name));
        let operands = line.split(&call).nth(1).unwrap().split(')').next().unwrap().split(", ");
        // An op with a region goes on over several lines, and these only read their handles.
        let Some((_, types)) = line.rsplit_once("} : (") else { continue };
        let types = types.split(") ->").next().unwrap().split(", ");
        for ((operand, kind), consumes) in operands
            .zip(types)
            .zip(function.consumes())
            .filter(|((operand, _), _)| !operand.is_empty())
        {
            let reuse = format!(
                "{line}\n%reused = transform.num_associations {operand} : ({kind}) -> !transform.param<i64>"
            );
            if function.name.starts_with("match_structured_") {
                assert!(!consumes);
                continue;
            }
            let outcome =
                runtime().compile(&plan(Schedule::text(text.replacen(line, &reuse, 1))), SOURCE);
            let is_refused = outcome.as_ref().is_err_and(|error| {
                error.kind() == ErrorKind::DefiniteFailure
                    && error.to_string().contains("invalidated")
            });
            assert_eq!(is_refused, consumes, "{}: {outcome:?}", function.name);
            consumed += usize::from(is_refused);
        }
    }
    assert!(consumed > 10, "{consumed}");
}
