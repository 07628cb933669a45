//! Expands each stock plan into the steps behind it.
//!
//! A stock plan is one step of a plan, so its identity never changes. It stands for a list of `stages` that may change
//! in any release. A stage is skipped if the `module_summary` shows that it would have nothing to do. The stages run on
//! one function at a time, unless there is a dependency that is listed in `cross_function`.

pub(super) mod cross_function;
pub(super) mod module_summary;
pub(super) mod stages;

use super::fast;
use super::passes::StockPass;
use beaver_plan::__internal::{
    Action, FAST_CPU, FUSE_ELEMENTWISE, MAKE_KERNELS, Node, PARALLEL_CPU, PlanParts,
    built_in_steps, parts, with_steps,
};
use beaver_plan::Plan;
use module_summary::Precondition;
use stages::{
    AFTER_BUFFERIZING, Additions, BEFORE_BUFFERIZING, INCLUDED, LITERAL, NAMED, REQUIRE_SIZES,
    Stage, TO_LLVM_STAGES,
};
use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

/// No plan can name it, since it needs a host that `beaver check` gives it.
const REFERENCE: &str = "beaver::reference";
/// An option that no plan can give a named pipeline, for the same reason.
const CHECKS_SIZES: &str = "require-sizes";

/// A stage, checked as any step is.
pub(crate) struct Expanded {
    pub(crate) precondition: Precondition,
    pub(crate) node: Node,
}

fn expand(stages: &[Stage]) -> Vec<Expanded> {
    let nodes = |text| {
        if let Some((_, declared)) = fast::STAGES.iter().find(|(name, _)| *name == text) {
            return parts(&declared()).steps.clone();
        }
        match StockPass::named(text).filter(StockPass::is_internal) {
            Some(pass) => vec![Node {
                action: Action::Pass(pass.name),
                options: Default::default(),
                origin: None,
            }],
            None => built_in_steps(text).expect("a stage is valid"),
        }
    };
    let steps = |&(precondition, text)| {
        nodes(text).into_iter().map(move |node| Expanded { precondition, node })
    };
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
    if matches!(node.action, Action::Pass(REFERENCE)) { Some(&STAGES) } else { None }
}

/// Whether the stage does nothing but apply patterns, and fails if they do not settle.
pub(crate) fn is_greedy(node: &Node) -> bool {
    const GREEDY: [&str; 5] = [
        "convert-vector-to-scf",
        "expand-strided-metadata",
        "lower-vector-mask",
        "lower-vector-multi-reduction",
        "tosa-optional-decompositions",
    ];
    matches!(node.action, Action::Pass(name) if GREEDY.contains(&name))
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

pub(crate) fn stages_of(node: &Node) -> Vec<Node> {
    let stages = named(node).or_else(|| included(node)).unwrap_or_default();
    stages.iter().map(|stage| stage.node.clone()).collect()
}

/// The stages before and after `node`, if it is a step that may bufferize.
pub(crate) fn around_bufferizing(node: &Node) -> Option<&'static [Expanded]> {
    static STAGES: LazyLock<Vec<Expanded>> =
        LazyLock::new(|| expand(&[BEFORE_BUFFERIZING, AFTER_BUFFERIZING]));
    const PASSES: [&str; 3] =
        ["one-shot-bufferize", "transform-interpreter", "sparsification-and-bufferization"];
    let may_bufferize = |node: &&Node| match node.action {
        Action::Schedule(_) => true,
        Action::Pass(name) => PASSES.contains(&name),
        _ => false,
    };
    if Node::all(std::slice::from_ref(node)).iter().any(may_bufferize) {
        Some(&STAGES)
    } else {
        None
    }
}

/// Each of Beaver's own passes and fast stages by its name, as a plan that runs it alone.
#[doc(hidden)]
pub fn stock_passes() -> Vec<(&'static str, Plan)> {
    let alone = |pass: StockPass| {
        let step =
            Node { action: Action::Pass(pass.name), options: Default::default(), origin: None };
        (pass.name, with_steps(&Plan::new(), vec![step]))
    };
    StockPass::all().map(alone).chain(fast::STAGES.map(|(name, plan)| (name, plan()))).collect()
}
