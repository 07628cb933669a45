//! The steps behind the stock plans, beyond those that they spell out.
//!
//! A named pipeline is one step of a plan, and stands for a list of [`Stage`]s that may change in
//! any release. `tensors_to_llvm` spells out its steps, so its faults are mended around them.

use crate::lowering::BuiltIn;
use crate::native::ir::Op;
use crate::native::types::Type;
use beaver_plan::__private::{Action, Node, TO_LLVM, contents, node_declaration};
use beaver_plan::Plan;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

/// What a module must hold for a stage to have any work. Every step costs a walk of the module and
/// may load dialects, so one that has none is skipped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Needs {
    Nothing,
    /// An op whose name starts with one of these.
    Ops(&'static [&'static str]),
    Tensors,
    SparseTensors,
    Vectors,
    NarrowFloats,
    /// A memref whose layout no strides describe.
    AffineLayouts,
    /// A region of several blocks.
    Branches,
}

use Needs::{AffineLayouts, Branches, NarrowFloats, Nothing, Ops, SparseTensors, Tensors, Vectors};

/// One pass in pipeline text, in a scope or not.
type Stage = (Needs, &'static str);

const ASYNC: Needs = Ops(&["async."]);
const TOSA: Needs = Ops(&["tosa."]);
const VECTOR: Needs = Ops(&["vector."]);
const AFFINE: Needs = Ops(&["affine."]);
const SCHEDULE: Needs = Ops(&["transform."]);

pub(super) const REPORT_SCHEDULE: &str = "beaver::report-schedule";

const TO_LLVM_STAGES: &[Stage] = &[
    (SCHEDULE, REPORT_SCHEDULE),
    (SCHEDULE, "erase-schedule"),
    (Nothing, "beaver::check-ops"),
    (Nothing, "beaver::mend-ops"),
    (AffineLayouts, "normalize-memrefs"),
    (AFFINE, "lower-affine"),
    (ASYNC, "beaver::serialise-async"),
    (ASYNC, "async-func-to-async-runtime"),
    (ASYNC, "async-to-async-runtime"),
    (ASYNC, "async-runtime-ref-counting"),
    // No conversion touches a block that cannot be reached, so such blocks must go.
    (Branches, "canonicalize{enable-patterns=none}"),
    (TOSA, "func.func(tosa-infer-shapes)"),
    (TOSA, "beaver::expand-tosa"),
    (TOSA, "func.func(tosa-optional-decompositions)"),
    (TOSA, "tosa-to-scf"),
    (TOSA, "func.func(tosa-to-linalg-named)"),
    (TOSA, "func.func(tosa-to-linalg)"),
    (TOSA, "tosa-to-tensor"),
    (TOSA, "tosa-to-arith{include-apply-rescale=true}"),
    (Tensors, "beaver::expand-tensor-ops"),
    (Ops(&["sparse_tensor.extract_iteration_space"]), "func.func(lower-sparse-iteration-to-scf)"),
    (Ops(&["sparse_tensor.push_back"]), "sparse-buffer-rewrite"),
    (Ops(&["vector.mask"]), "func.func(lower-vector-mask)"),
    (Tensors, "convert-elementwise-to-linalg"),
    (Tensors, "canonicalize"),
    (Ops(&["tensor.pad"]), "convert-tensor-to-linalg"),
    (Ops(&["memref.realloc"]), "expand-realloc"),
    (Ops(&["memref.alloca_scope"]), "beaver::expand-memory-ops"),
    (Nothing, "beaver::mark-buffers"),
    (Tensors, "beaver::isolate-tensors"),
    (SparseTensors, "func.func(linalg-generalize-named-ops)"),
    (SparseTensors, "sparsification-and-bufferization"),
    (Ops(&["sparse_tensor."]), "beaver::inline-sparse-helpers"),
    (Ops(&["sparse_tensor."]), "sparse-storage-specifier-to-llvm"),
    (Ops(&["memref.realloc"]), "expand-realloc{emit-deallocs=false}"),
    (Tensors, "one-shot-bufferize{allow-return-allocs-from-loops=true}"),
    (Ops(&["memref.subview"]), "cse"),
    (Ops(&["memref.subview", "memref.cast", "vector.", "bufferization."]), "canonicalize"),
    (Nothing, "free-tensor-buffers"),
    (Ops(&["bufferization.dealloc"]), "bufferization-lower-deallocations"),
    (Ops(&["bufferization."]), "convert-bufferization-to-memref"),
    (Ops(&["linalg."]), "func.func(convert-linalg-to-loops)"),
    // The step above uses every core, and this one reaches what is not in a `func.func`.
    (Ops(&["linalg."]), "convert-linalg-to-loops"),
    (Ops(&["vector.multi_reduction"]), "func.func(lower-vector-multi-reduction)"),
    (VECTOR, "func.func(convert-vector-to-scf{full-unroll=true})"),
    (Ops(&["memref.", "vector.type_cast"]), "beaver::expand-memory-ops"),
    (Vectors, "func.func(lower-vectors)"),
    (Ops(&["complex."]), "func.func(convert-complex-to-standard)"),
    (NarrowFloats, "beaver::emulate-narrow-floats"),
    (Ops(&["math.", "arith.remf", "complex.bitcast"]), "beaver::expand-math"),
    (Ops(&["math.ipowi", "math.fpowi"]), "convert-math-to-funcs"),
    (Ops(&["vector.from_elements"]), "func.func(lower-vectors)"),
    (Ops(&["memref.reshape"]), "memref-expand"),
    (
        Ops(&[
            "memref.subview",
            "memref.expand_shape",
            "memref.collapse_shape",
            "memref.extract_strided",
        ]),
        "expand-strided-metadata",
    ),
    (AFFINE, "lower-affine"),
    (Ops(&["scf."]), "convert-scf-to-cf"),
    (ASYNC, "convert-async-to-llvm"),
    // Only the dynamic conversion gives `index` the width of the module's data layout.
    (Nothing, "convert-to-llvm{dynamic=true}"),
    // Folding during the conversion can make a constant that the conversion never sees.
    (Ops(&["arith."]), "convert-to-llvm{dynamic=true}"),
    (Nothing, "reconcile-unrealized-casts"),
];

/// What runs around a step that may bufferize, if a named pipeline follows it.
const BEFORE_BUFFERIZING: Stage = (Tensors, "beaver::mark-buffers");
const AFTER_BUFFERIZING: Stage = (Nothing, "beaver::claim-buffers");

/// What runs in place of each of these steps of `tensors_to_llvm`.
const MENDED: [(&str, &[Stage]); 2] = [
    (
        "erase-schedule",
        &[(SCHEDULE, REPORT_SCHEDULE), (Nothing, "erase-schedule"), (Nothing, "beaver::mend-ops")],
    ),
    (
        "mark-own-buffers",
        &[(Nothing, "mark-own-buffers"), (Tensors, "beaver::isolate-inner-tensors")],
    ),
];

/// A stage, checked as any step is.
pub(super) struct Expanded {
    pub(super) needs: Needs,
    pub(super) node: Node,
}

fn expand(stages: &[Stage]) -> Vec<Expanded> {
    let node = |text| match BuiltIn::private(text) {
        Some(pass) => {
            Node { action: Action::Pass(pass.name), options: Default::default(), origin: None }
        }
        None => {
            contents(&Plan::new().add_pipeline(text).expect("a stage is valid")).steps[0].clone()
        }
    };
    stages.iter().map(|&(needs, text)| Expanded { needs, node: node(text) }).collect()
}

/// The stages of a named pipeline.
pub(super) fn named(node: &Node) -> Option<&'static [Expanded]> {
    static STAGES: LazyLock<Vec<Expanded>> = LazyLock::new(|| expand(TO_LLVM_STAGES));
    matches!(node.action, Action::Pass(TO_LLVM)).then(|| &STAGES[..])
}

#[cfg(feature = "cli")]
pub(crate) fn stages_of(node: &Node) -> Vec<Node> {
    let mut nodes: Vec<_> =
        named(node).into_iter().flatten().map(|stage| stage.node.clone()).collect();
    nodes.iter_mut().for_each(super::faulty_patterns::disable);
    nodes
}

/// The stages before and after `node`, if it is a step that may bufferize.
pub(super) fn around_bufferizing(node: &Node) -> Option<&'static [Expanded]> {
    static STAGES: LazyLock<Vec<Expanded>> =
        LazyLock::new(|| expand(&[BEFORE_BUFFERIZING, AFTER_BUFFERIZING]));
    let may_bufferize = |node: &&Node| {
        matches!(
            node.action,
            Action::Schedule(_)
                | Action::Pass(
                    "one-shot-bufferize"
                        | "transform-interpreter"
                        | "sparsification-and-bufferization"
                )
        )
    };
    Node::all(std::slice::from_ref(node)).iter().any(may_bufferize).then(|| &STAGES[..])
}

/// The stages that run in place of a step of `tensors_to_llvm`, if it needs mending.
pub(super) fn mended(node: &Node) -> Option<&'static [Expanded]> {
    static STAGES: LazyLock<[Vec<Expanded>; 2]> =
        LazyLock::new(|| MENDED.map(|(_, stages)| expand(stages)));
    let position = MENDED
        .iter()
        .position(|(pass, _)| matches!(node.action, Action::Pass(name) if name == *pass))?;
    Some(&STAGES[position])
}

/// How many steps `tensors_to_llvm` has, if `steps` starts with them. Plans of one identity must
/// behave alike, so it is known by its steps, and not by where they were declared.
pub(super) fn released_prefix(steps: &[Node]) -> Option<usize> {
    static DECLARED: LazyLock<Vec<String>> = LazyLock::new(|| {
        contents(&crate::stock::tensors_to_llvm()).steps.iter().map(node_declaration).collect()
    });
    let may_match = matches!(steps.first()?.action, Action::Pass("erase-schedule"));
    (may_match
        && steps
            .iter()
            .take(DECLARED.len())
            .map(node_declaration)
            .eq(DECLARED.iter().map(String::as_str)))
    .then(|| DECLARED.len())
}

/// Stands for all the stages in a cache key.
pub(super) fn description() -> &'static str {
    static TEXT: LazyLock<String> = LazyLock::new(|| {
        format!("{:?}", (TO_LLVM_STAGES, BEFORE_BUFFERIZING, AFTER_BUFFERIZING, MENDED))
    });
    &TEXT
}

/// What a module holds, as far as [`Needs`] asks.
#[derive(Default)]
pub(super) struct Census<'c> {
    names: FxHashSet<&'c [u8]>,
    types: FxHashSet<Type<'c>>,
    has_branches: bool,
}

impl<'c> Census<'c> {
    pub(super) fn of(module: Op<'c>) -> Self {
        let mut census = Self::default();
        for op in module.walk() {
            census.has_branches |= op.regions().any(|region| region.blocks().nth(1).is_some());
            census.names.insert(op.name_bytes());
            census.types.extend(op.defined_values().map(|value| value.kind()));
        }
        let signatures = module.children().filter_map(|op| {
            op.attribute("function_type")?.as_type().filter(|kind| kind.is_function())?.signature()
        });
        census
            .types
            .extend(signatures.flat_map(|(inputs, results)| inputs.into_iter().chain(results)));
        census
    }

    pub(super) fn meets(&self, needs: Needs) -> bool {
        let has = |start: &str| self.names.iter().any(|name| name.starts_with(start.as_bytes()));
        let any = |test: fn(Type<'c>) -> bool| self.types.iter().copied().any(test);
        match needs {
            Nothing => true,
            Ops(starts) => starts.iter().copied().any(has),
            // On memrefs too, it is expanded along with the ops on tensors.
            Tensors => has("linalg.softmax") || any(Type::is_tensor),
            SparseTensors => has("sparse_tensor.") || any(Type::is_sparse),
            Vectors => any(Type::is_vector),
            NarrowFloats => {
                has("arith.truncf")
                    || has("arith.scaling_")
                    || any(|kind| kind.scalar().is_float() && kind.scalar().bits() <= Some(16))
            }
            AffineLayouts => any(|kind| {
                kind.is_memref() && kind.shape().is_some() && kind.strides_and_offset().is_none()
            }),
            Branches => self.has_branches,
        }
    }
}
