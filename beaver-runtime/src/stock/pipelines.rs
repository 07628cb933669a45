//! The steps behind the stock plans.
//!
//! A named pipeline is one step of a plan, and stands for a list of [`Stage`]s that may change in
//! any release.

use super::census::Needs;
use super::fast;
use crate::extend::lowering::BuiltIn;
use Needs::{AffineLayouts, Branches, NarrowFloats, Nothing, Ops, SparseTensors, Tensors, Vectors};
use beaver_plan::__internal::{
    Action, FAST_CPU, FUSE_ELEMENTWISE, MAKE_KERNELS, Node, PARALLEL_CPU, PlanParts, TO_LLVM,
    built_in_steps, parts,
};
use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

/// One pass in pipeline text, in a scope or not, or else the name of one of [`fast::STAGES`].
type Stage = (Needs, &'static str);

const ASYNC: Needs = Ops(&["async."]);
const TOSA: Needs = Ops(&["tosa."]);
const VECTOR: Needs = Ops(&["vector."]);
const AFFINE: Needs = Ops(&["affine."]);
const SCHEDULE: Needs = Ops(&["transform."]);

pub(crate) const REPORT_SCHEDULE: &str = "beaver::report-schedule";

const TO_LLVM_STAGES: &[Stage] = &[
    (SCHEDULE, REPORT_SCHEDULE),
    (SCHEDULE, "erase-schedule"),
    (Nothing, "beaver::check-ops"),
    (Nothing, "beaver::mend-ops"),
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
    (Ops(&["tosa.transpose_conv2d"]), "func.func(tosa-optional-decompositions)"),
    (Ops(&["tosa.conv2d"]), "func.func(tosa-to-linalg-named)"),
    (TOSA, "func.func(tosa-to-linalg)"),
    (TOSA, "tosa-to-tensor"),
    (TOSA, "tosa-to-arith{include-apply-rescale=true}"),
    (Tensors, "beaver::expand-tensor-ops"),
    (Ops(&["sparse_tensor.extract_iteration_space"]), "func.func(lower-sparse-iteration-to-scf)"),
    (Ops(&["sparse_tensor.push_back"]), "sparse-buffer-rewrite"),
    (Ops(&["vector.mask"]), "func.func(lower-vector-mask)"),
    (Tensors, "convert-elementwise-to-linalg"),
    (SparseTensors, "func.func(linalg-generalize-named-ops)"),
    (SparseTensors, "beaver::densify"),
    (Tensors, "canonicalize"),
    (Ops(&["tensor.pad"]), "beaver::pad-nothing"),
    (Ops(&["tensor.pad"]), "convert-tensor-to-linalg"),
    (Ops(&["memref.realloc"]), "expand-realloc"),
    (Ops(&["memref.alloca_scope"]), "beaver::expand-memory-ops"),
    (Nothing, "beaver::mark-buffers"),
    (Tensors, "beaver::isolate-tensors"),
    (SparseTensors, "func.func(linalg-generalize-named-ops)"),
    (SparseTensors, "beaver::shield-dense-tensors"),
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
    (Ops(&["vector.transfer_"]), "beaver::unroll-transfers"),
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

const TO_LOOPS: &str = "func.func(convert-linalg-to-loops)";
const LOOPS: Needs = Ops(&["linalg.", "memref.", "scf.forall", "scf.parallel"]);
const ON_TENSORS: Stage = (Tensors, "fast::on_tensors");
const ON_MEMREFS: Stage = (LOOPS, "fast::on_memrefs");
const ONE_THREAD: Stage = (LOOPS, "fast::one_thread");

/// Stages to add, each before the stage that is named.
type Additions = &'static [(&'static str, Stage)];

const FAST: Additions = &[
    ("beaver::expand-tensor-ops", (Ops(&["linalg.softmax"]), "fast::softmax")),
    ("beaver::mark-buffers", ON_TENSORS),
    (TO_LOOPS, ON_MEMREFS),
    (TO_LOOPS, (Ops(&["memref.dealloc"]), "fast::buffers")),
];

/// Loops are outlined before any stage that may give a function scratch memory, which threads must not share.
const PARALLEL: Additions = &[
    (TO_LOOPS, (LOOPS, "fast::all_threads")),
    ("reconcile-unrealized-casts", (Ops(&["llvm.call"]), "fast::once_lowered")),
];

const REQUIRE_SIZES: Additions =
    &[("beaver::expand-tensor-ops", (Nothing, "beaver::require-sizes"))];

/// What makes the stages of `stock::to_llvm` literal. A call would not be a valid index of an `affine` op, so those go first.
const LITERAL: Additions = &[
    ("beaver::mend-ops", (AffineLayouts, "normalize-memrefs")),
    ("beaver::mend-ops", (AFFINE, "beaver::require-indices")),
    ("beaver::mend-ops", (AFFINE, "beaver::lower-affine")),
    // The body of a named op must stay as its verifier knows it.
    ("beaver::mend-ops", (Ops(&["linalg."]), "func.func(linalg-generalize-named-ops)")),
    ("beaver::mend-ops", (Nothing, "beaver::keep-ops-apart")),
    ("beaver::densify", (SparseTensors, "beaver::densify-integers")),
    ("convert-tensor-to-linalg", (Nothing, "beaver::require-values")),
    ("convert-tensor-to-linalg", (Nothing, "beaver::vary-rounding")),
    ("beaver::unroll-transfers", (Nothing, "beaver::require-bounds")),
];

/// No plan can name it, since it needs a host that `beaver check` gives it.
const REFERENCE: &str = "beaver::reference";
/// An option that no plan can give a named pipeline, for the same reason.
const CHECKS_SIZES: &str = "require-sizes";

/// The pipelines that lower a whole program.
const NAMED: [(&str, &[Additions]); 3] = [
    (TO_LLVM, &[]),
    (FAST_CPU, &[FAST, &[(TO_LOOPS, ONE_THREAD)]]),
    (PARALLEL_CPU, &[FAST, PARALLEL]),
];

/// The parts of them that a plan may include.
const INCLUDED: [(&str, &[Stage]); 2] =
    [(FUSE_ELEMENTWISE, &[ON_TENSORS]), (MAKE_KERNELS, &[ON_MEMREFS, ONE_THREAD])];

/// What runs around a step that may bufferize, if a named pipeline follows it.
const BEFORE_BUFFERIZING: Stage = (Tensors, "beaver::mark-buffers");
const AFTER_BUFFERIZING: Stage = (Nothing, "beaver::claim-buffers");

/// A stage, checked as any step is.
pub(crate) struct Expanded {
    pub(crate) needs: Needs,
    pub(crate) node: Node,
}

fn expand(stages: &[Stage]) -> Vec<Expanded> {
    let nodes = |text| {
        if let Some((_, declared)) = fast::STAGES.iter().find(|(name, _)| *name == text) {
            return parts(&declared()).steps.clone();
        }
        match BuiltIn::private(text) {
            Some(pass) => vec![Node {
                action: Action::Pass(pass.name),
                options: Default::default(),
                origin: None,
            }],
            None => built_in_steps(text).expect("a stage is valid"),
        }
    };
    let steps = |&(needs, text)| nodes(text).into_iter().map(move |node| Expanded { needs, node });
    stages.iter().flat_map(steps).collect()
}

fn position_of<T>(node: &Node, table: &[(&str, T)]) -> Option<usize> {
    table.iter().position(|(pass, _)| matches!(node.action, Action::Pass(name) if name == *pass))
}

fn to_llvm_with(additions: &[Additions]) -> Vec<Expanded> {
    let mut stages = Vec::new();
    for stage in TO_LLVM_STAGES {
        let added = additions.iter().copied().flatten().filter(|(before, _)| *before == stage.1);
        stages.extend(added.map(|(_, added)| *added));
        stages.push(*stage);
    }
    expand(&stages)
}

/// The stages of a named pipeline that lowers a whole program.
pub(crate) fn named(node: &Node) -> Option<&'static [Expanded]> {
    static STAGES: [[OnceLock<Vec<Expanded>>; 2]; 3] =
        [const { [const { OnceLock::new() }; 2] }; 3];
    let position = position_of(node, &NAMED)?;
    let checks_sizes = node.options.values.contains_key(CHECKS_SIZES);
    let checks: &[Additions] = if checks_sizes { &[REQUIRE_SIZES] } else { &[] };
    Some(
        STAGES[position][usize::from(checks_sizes)]
            .get_or_init(|| to_llvm_with(&[checks, NAMED[position].1].concat())),
    )
}

/// Has each named pipeline among `steps` make a program tell its host of sizes that do not agree.
#[cfg(feature = "cli")]
pub(crate) fn require_sizes(steps: &mut [Node]) {
    for step in steps {
        if position_of(step, &NAMED).is_some() {
            step.options.values.insert(CHECKS_SIZES.to_owned(), true.into());
        } else if let Action::Nested { steps, .. } = &mut step.action {
            require_sizes(steps);
        }
    }
}

/// The step that lowers a program literally.
pub(crate) fn reference_step() -> Node {
    Node { action: Action::Pass(REFERENCE), options: Default::default(), origin: None }
}

/// The stages of that step, if `node` is it.
pub(crate) fn reference(node: &Node) -> Option<&'static [Expanded]> {
    static STAGES: LazyLock<Vec<Expanded>> =
        LazyLock::new(|| to_llvm_with(&[REQUIRE_SIZES, LITERAL]));
    matches!(node.action, Action::Pass(REFERENCE)).then(|| &STAGES[..])
}

/// Whether the step may reorder sums and approximate functions.
pub(crate) fn is_fast(node: &Node) -> bool {
    matches!(node.action, Action::Pass(FAST_CPU | PARALLEL_CPU | FUSE_ELEMENTWISE | MAKE_KERNELS))
}

/// The stages of a named pipeline that is a part of one of those.
pub(crate) fn included(node: &Node) -> Option<&'static [Expanded]> {
    static STAGES: LazyLock<[Vec<Expanded>; 2]> =
        LazyLock::new(|| INCLUDED.map(|(_, stages)| expand(stages)));
    position_of(node, &INCLUDED).map(|position| &STAGES[position][..])
}

/// The plan as a context must know it: with the callbacks of the fast stages, if it has any of those.
pub(crate) fn with_stock_callbacks(own: &PlanParts) -> Cow<'_, PlanParts> {
    let mut all = Cow::Borrowed(own);
    if Node::all(&own.steps).into_iter().any(is_fast) {
        for (stage, declared) in fast::STAGES {
            let callbacks = parts(&declared()).callbacks().into_iter();
            all.to_mut().uses.extend(
                callbacks.map(|callback| (format!("{stage}::{}", callback.name), callback)),
            );
        }
    }
    all
}

#[cfg(feature = "cli")]
pub(crate) fn stages_of(node: &Node) -> Vec<Node> {
    let stages = named(node).or_else(|| included(node)).unwrap_or_default();
    stages.iter().map(|stage| stage.node.clone()).collect()
}

/// The stages before and after `node`, if it is a step that may bufferize.
pub(crate) fn around_bufferizing(node: &Node) -> Option<&'static [Expanded]> {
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

/// Stands for all the stages in a cache key.
pub(crate) fn description() -> &'static str {
    static TEXT: LazyLock<String> = LazyLock::new(|| {
        format!(
            "{:?}",
            (TO_LLVM_STAGES, NAMED, LITERAL, INCLUDED, BEFORE_BUFFERIZING, AFTER_BUFFERIZING)
        )
    });
    &TEXT
}
