//! The functions of a Rust schedule: the MLIR op behind each, its arguments and its effect on handles.
//!
//! Checking and printing are both driven from here, and a test holds each row against MLIR.

use super::tree::{Argument, Node};

/// What an argument must be, and how it reaches the op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Takes {
    /// A handle that stays usable.
    Reads,
    /// A handle that is unusable afterwards.
    Consumes,
    /// As `Consumes`, cast to a handle of this op.
    ConsumesOp(&'static str),
    /// A parameter, or an integer to make one of.
    Parameter,
    /// Integers and parameters: a dense array attribute, with parameters as operands.
    Sizes,
    Integer,
    /// `true` for a unit attribute.
    Flag,
    Bool,
    Text,
    Texts,
    /// Integers as a dense array.
    Dense,
    /// Any constant, with lists as array attributes.
    Constant,
    /// A list of constants.
    Constants,
    Dictionary,
    /// One of these names, which MLIR numbers from 0.
    Enum(&'static [&'static str]),
    /// `all`, `except([..])` or a list of positions.
    Positions,
    /// A named sequence.
    Sequence,
    /// Checked and printed by the function's own code.
    Special,
}

#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Parameter {
    pub name: &'static str,
    /// The op's attribute, where there is one.
    pub attribute: &'static str,
    pub takes: Takes,
    pub positional: bool,
    pub required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Gives {
    Handles(usize),
    /// Handles that MLIR types by their op.
    Typed(&'static [&'static str]),
    Parameter,
    /// The tiled op, and a loop for each tile size that is not zero.
    TiledAndLoops,
    /// Worked out by the function's own code.
    Special,
}

#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Function {
    pub name: &'static str,
    /// The op's name after `transform.`.
    pub op: &'static str,
    pub parameters: &'static [Parameter],
    pub gives: Gives,
}

const fn positional(name: &'static str, takes: Takes) -> Parameter {
    Parameter { name, attribute: name, takes, positional: true, required: true }
}

const fn named(name: &'static str, takes: Takes) -> Parameter {
    Parameter { positional: false, required: false, ..positional(name, takes) }
}

impl Parameter {
    const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    const fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    const fn attribute(self, attribute: &'static str) -> Self {
        Self { attribute, ..self }
    }
}

impl Function {
    /// What `node` gives for each parameter.
    pub(super) fn given<'a>(
        &self,
        node: &'a Node,
    ) -> impl Iterator<Item = (&'static Parameter, Option<&'a Argument>)> {
        let mut positional = node.arguments.iter();
        self.parameters.iter().map(move |parameter| {
            (
                parameter,
                if parameter.positional {
                    positional.next()
                } else {
                    node.options.get(parameter.name)
                },
            )
        })
    }

    /// Whether the op consumes each of its handle parameters, in order.
    pub fn consumes(&self) -> Vec<bool> {
        let effect = |parameter: &Parameter| match parameter.takes {
            Reads => Some(false),
            Consumes | ConsumesOp(_) => Some(true),
            _ => None,
        };
        self.parameters.iter().filter_map(effect).collect()
    }
}

#[doc(hidden)]
pub fn function(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| function.name == name)
}

use Gives::{Handles, TiledAndLoops, Typed};
use Takes::*;

const READ: Parameter = positional("target", Reads);
const CONSUMED: Parameter = positional("target", Consumes);
const ATTRIBUTES: Parameter = named("attributes", Dictionary).attribute("op_attrs");
const INTERFACES: Takes = Enum(&["LinalgOp", "TilingInterface", "LoopLikeInterface"]);
const LAYOUTS: Takes =
    Enum(&["infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"]);
const OPERAND_MATCHER: &[Parameter] = &[
    READ,
    positional("positions", Positions).attribute("raw_position_list"),
    named("permutation", Flag),
    named("projected_permutation", Flag),
];

macro_rules! functions {
    ($($name:ident = $op:literal $parameters:tt -> $gives:expr;)*) => {
        &[$(Function { name: stringify!($name), op: $op, parameters: functions!(@list $parameters), gives: $gives }),*]
    };
    (@list [$($parameter:expr),* $(,)?]) => { &[$($parameter),*] };
    (@list $shared:ident) => { $shared };
}

#[doc(hidden)]
pub static FUNCTIONS: &[Function] = functions! {
    match_ops = "structured.match" [READ, positional("ops", Texts), ATTRIBUTES] -> Handles(1);
    match_interface = "structured.match" [READ, positional("interface", INTERFACES), ATTRIBUTES] -> Handles(1);
    match_attributes = "structured.match" [READ, positional("attributes", Dictionary).attribute("op_attrs")] -> Handles(1);
    match_operation_name = "match.operation_name" [READ, positional("op_names", Texts)] -> Handles(0);
    match_param_cmpi = "match.param.cmpi" [
        positional("param", Takes::Parameter),
        positional("predicate", Enum(&["eq", "ne", "lt", "le", "gt", "ge"])),
        positional("reference", Takes::Parameter),
    ] -> Handles(0);
    match_structured = "match.structured" [READ] -> Gives::Special;
    match_structured_dim = "match.structured.dim" [
        READ, positional("dimensions", Positions).attribute("raw_dim_list"),
        named("parallel", Flag), named("reduction", Flag),
    ] -> Gives::Parameter;
    match_structured_input = "match.structured.input" OPERAND_MATCHER -> Handles(0);
    match_structured_init = "match.structured.init" OPERAND_MATCHER -> Handles(0);
    match_structured_body = "match.structured.body" [
        READ, named("reduction_position", Integer), named("passthrough", Flag),
        named("elementwise", Flag), named("contraction", Texts),
    ] -> Handles(0);
    match_structured_rank = "match.structured.rank" [READ] -> Gives::Parameter;
    match_structured_num_inputs = "match.structured.num_inputs" [READ] -> Gives::Parameter;
    match_structured_num_inits = "match.structured.num_inits" [READ] -> Gives::Parameter;
    collect_matching = "collect_matching" [READ, positional("matcher", Sequence)] -> Gives::Special;

    get_parent_op = "get_parent_op" [
        READ, named("op_name", Text), named("isolated_from_above", Flag), named("deduplicate", Flag),
        named("allow_empty_results", Flag), named("nth_parent", Integer),
    ] -> Handles(1);
    get_producer_of_operand = "get_producer_of_operand" [READ, positional("operand_number", Integer)] -> Handles(1);
    get_consumers_of_result = "get_consumers_of_result" [READ, positional("result_number", Integer)] -> Handles(1);
    split_handle = "split_handle" [
        READ, named("results", Special).required(), named("overflow_result", Integer),
        named("pass_through_empty_handle", Bool), named("fail_on_payload_too_small", Bool),
    ] -> Gives::Special;
    merge_handles = "merge_handles" [positional("handles", Special), named("deduplicate", Flag)] -> Handles(1);
    num_associations = "num_associations" [READ] -> Gives::Parameter;

    tile_using_for = "structured.tile_using_for" [
        CONSUMED, named("tile_sizes", Sizes).attribute("static_sizes").required(), named("interchange", Dense),
    ] -> TiledAndLoops;
    tile_using_forall = "structured.tile_using_forall" [
        CONSUMED, named("num_threads", Sizes).attribute("static_num_threads"),
        named("tile_sizes", Sizes).attribute("static_tile_sizes"), named("mapping", Constants),
    ] -> Handles(2);
    fuse = "structured.fuse" [
        CONSUMED, named("tile_sizes", Sizes).attribute("static_tile_sizes").required(),
        named("interchange", Sizes).attribute("static_tile_interchange"), named("apply_cleanup", Flag),
    ] -> TiledAndLoops;
    fuse_into_containing_op = "structured.fuse_into_containing_op" [
        positional("producer", Consumes), positional("containing_op", Reads),
    ] -> Handles(2);
    interchange = "structured.interchange" [CONSUMED, named("iterator_interchange", Dense).required()] -> Handles(1);
    pad = "structured.pad" [
        CONSUMED, named("padding_values", Constants), named("padding_dimensions", Constants),
        named("pad_to_multiple_of", Sizes).attribute("static_pad_to_multiple_of"),
        named("nofold_flags", Constants), named("transpose_paddings", Constants), named("copy_back_op", Text),
    ] -> Handles(3);
    hoist_pad = "structured.hoist_pad" [CONSUMED, named("num_loops", Integer).required(), named("transpose", Dense)] -> Handles(1);
    pack = "structured.pack" [CONSUMED, named("packed_sizes", Dense).attribute("static_packed_sizes").required()] -> Handles(1);
    pack_transpose = "structured.pack_transpose" [
        positional("pack", Consumes), positional("compute_op", Consumes),
        named("outer_perm", Dense), named("inner_perm", Dense),
    ] -> Handles(3);
    lower_pack = "structured.lower_pack" [positional("target", ConsumesOp("linalg.pack"))]
        -> Typed(&["tensor.pad", "tensor.expand_shape", "linalg.transpose"]);
    lower_unpack = "structured.lower_unpack" [positional("target", ConsumesOp("linalg.unpack"))]
        -> Typed(&["tensor.empty", "linalg.transpose", "tensor.collapse_shape", "tensor.extract_slice"]);
    promote = "structured.promote" [
        CONSUMED, named("operands_to_promote", Constants), named("use_full_tiles_by_default", Flag),
        named("use_alloca", Flag), named("alignment", Integer),
    ] -> Handles(1);
    generalize = "structured.generalize" [CONSUMED] -> Handles(1);
    rewrite_in_destination_passing_style = "structured.rewrite_in_destination_passing_style" [CONSUMED] -> Handles(1);
    vectorize = "structured.vectorize" [
        CONSUMED, named("vector_sizes", Sizes).attribute("static_vector_sizes"),
        named("vectorize_nd_extract", Flag), named("create_named_contraction", Flag),
    ] -> Handles(0);
    vectorize_children_and_apply_patterns = "structured.vectorize_children_and_apply_patterns" [
        CONSUMED, named("vectorize_padding", Flag), named("vectorize_nd_extract", Flag),
    ] -> Handles(1);
    hoist_redundant_vector_transfers = "structured.hoist_redundant_vector_transfers" [CONSUMED] -> Handles(1);

    unroll = "loop.unroll" [CONSUMED, named("factor", Integer).required()] -> Handles(0);
    peel = "loop.peel" [
        positional("target", ConsumesOp("scf.for")), named("peel_front", Bool), named("fail_if_already_divisible", Bool),
    ] -> Handles(2);
    hoist_loop_invariant_subsets = "loop.hoist_loop_invariant_subsets" [READ] -> Handles(0);

    apply_patterns = "apply_patterns" [
        READ, positional("patterns", Special), named("apply_cse", Flag),
        named("max_iterations", Integer), named("max_num_rewrites", Integer),
    ] -> Handles(0);
    apply_cse = "apply_cse" [READ] -> Handles(0);
    apply_dce = "apply_dce" [READ] -> Handles(0);
    apply_licm = "apply_licm" [READ] -> Handles(0);
    apply_registered_pass = "apply_registered_pass" [
        CONSUMED, positional("pass_name", Text), named("options", Dictionary),
    ] -> Handles(1);
    one_shot_bufferize = "bufferization.one_shot_bufferize" [
        CONSUMED, named("bufferize_function_boundaries", Bool), named("function_boundary_type_conversion", LAYOUTS),
        named("allow_return_allocs_from_loops", Bool), named("allow_unknown_ops", Bool), named("memcpy_op", Text),
    ] -> Handles(1);
    buffer_loop_hoisting = "bufferization.buffer_loop_hoisting" [READ] -> Handles(0);

    annotate = "annotate" [READ, positional("name", Text), positional("value", Takes::Parameter).optional()] -> Handles(0);
    verify = "verify" [READ] -> Handles(0);
    print = "print" [READ.optional(), named("name", Text)] -> Handles(0);
    emit_remark_at = "debug.emit_remark_at" [READ, positional("message", Text)] -> Handles(0);
    emit_param_as_remark = "debug.emit_param_as_remark" [positional("param", Takes::Parameter), named("message", Text)] -> Handles(0);

    param_constant = "param.constant" [positional("value", Constant)] -> Gives::Special;
    knob = "tune.knob" [
        positional("name", Text), positional("options", Constants), named("default", Constant).attribute("selected"),
    ] -> Gives::Special;
    alternatives = "alternatives" [positional("scope or name", Special), named("default", Special)] -> Gives::Special;
    foreach = "foreach" [positional("targets", Special), named("with_zip_shortest", Flag)] -> Gives::Special;
    named_sequence = "named_sequence" [] -> Gives::Special;
    include = "include" [
        positional("sequence", Special), positional("operands", Special).optional(),
        named("suppress_failures", Special), named("consumes", Special), named("results", Special),
    ] -> Gives::Special;
    op = "" [
        positional("name", Special), positional("operands", Special).optional(),
        named("attributes", Special), named("consumes", Special), named("results", Special),
    ] -> Gives::Special;
};
