//! Which of MLIR's interfaces each op of a dialect has, and how its implementations are called.

use crate::ffi::answers::OpInterfaces;
use crate::ffi::{Constants, Declared, Op as RawOp};
use crate::interfaces::registry::{Cast as Entry, Implementation, Subject};
use crate::interfaces::*;
use crate::ir::{Op, PassResult, Session, guarded, raise_fatal};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::dialect::{
    self as model, Constraint, Count, Definition, Group, Trait, needs_segments,
};

macro_rules! implemented {
    ($($field:ident: $interface:ident,)*) => {
        /// The implementations at one position. An op and a type share it, and only `layout` is the type's.
        #[derive(Default)]
        pub(super) struct Implemented {
            $(pub(super) $field: Option<&'static Entry<dyn $interface<'static>>>,)*
        }

        impl Implemented {
            fn add(&mut self, implementation: &Implementation) {
                $(self.$field = self.$field.or(implementation.of());)*
            }
        }
    };
}

implemented! {
    function: Function, call: Call, inlining: Inlining, exit: Return, branch: Branch, flow: RegionFlow, repeats: Loop,
    cast: Cast, effects: Effects, speculation: Speculation, variable: Variable, load: Load, store: Store, view: ViewLike,
    layout: DataLayout, ranges: IntegerRanges, destinations: DestinationStyle, buffers: Bufferizable, tiling: Tiling,
}

/// The implementations of one dialect, by position.
pub(crate) struct Table(Vec<Implemented>);

fn are_lists(groups: &[Group]) -> bool {
    groups.iter().all(|group| group.count == Count::Variadic) && groups.len() <= 1
}

/// Whether the op stays valid without some of the values that it only passes on.
fn resizes(op: &model::Op, own: &Implemented, dialect: &Definition) -> bool {
    let may_end_it = |exit: &&model::Op| {
        let name = format!("{}.{}", dialect.name, op.name);
        exit.has(Trait::Returns) && (exit.parents.is_empty() || exit.parents.contains(&name))
    };
    let passed = if op.has(Trait::Call) {
        op.operands.get(usize::from(op.callee().is_none())..)
    } else {
        op.marked.carried.and_then(|(start, _)| op.operands.get(start..=start))
    };
    // Only a mark says which operands are passed on. A verifier may count them, too.
    own.call.is_none()
        && own.flow.is_none()
        && own.function.is_none()
        && !needs_segments(&op.operands)
        && are_lists(&op.results)
        && passed.is_none_or(are_lists)
        && (op.regions.is_empty()
            || dialect.ops.iter().filter(may_end_it).all(|exit| are_lists(&exit.operands)))
}

impl Table {
    pub(crate) fn new(
        definition: &Definition,
        digest: u128,
        implementations: &[&Implementation],
    ) -> Self {
        let count = definition.ops.len().max(definition.items.len());
        let mut all = Vec::from_iter(std::iter::repeat_with(Implemented::default).take(count));
        for implementation in implementations {
            if let Some(place) = implementation.place.filter(|place| place.dialect == digest) {
                all[place.position].add(implementation);
            }
        }
        Self(all)
    }

    pub(super) fn at(&self, declared: Declared<'_>) -> &Implemented {
        &self.0[declared.position]
    }

    pub(crate) fn layouts(&self) -> Vec<bool> {
        self.0.iter().map(|own| own.layout.is_some()).collect()
    }

    pub(crate) fn interfaces(&self, dialect: &Definition) -> Vec<OpInterfaces> {
        dialect.ops.iter().zip(&self.0).map(|(op, own)| interfaces_of(op, own, dialect)).collect()
    }
}

fn interfaces_of(op: &model::Op, own: &Implemented, dialect: &Definition) -> OpInterfaces {
    // MLIR adds values of any type to any edge of an op that it takes for a branch.
    let takes_anything = |successor: &Group| {
        successor.forwards.is_some_and(|group| op.operands[group].constraint == Constraint::Any)
    };
    let has_own_effects = op.has_any_effect() || own.effects.is_some();
    OpInterfaces {
        function: op.has(Trait::Function) || own.function.is_some(),
        call: op.has(Trait::Call) || own.call.is_some(),
        returns: op.has(Trait::Returns) || own.exit.is_some(),
        return_like: op.has(Trait::Returns) && own.exit.is_none(),
        branch: own.branch.is_some()
            || (!op.successors.is_empty() && op.successors.iter().all(takes_anything)),
        flow: op.has(Trait::Branches) || op.has(Trait::Loops) || own.flow.is_some(),
        runs_one_region: op.has(Trait::Branches) && own.flow.is_none(),
        is_loop: op.has(Trait::Loops) || own.repeats.is_some(),
        resizes: resizes(op, own, dialect),
        asks_to_inline: own.inlining.is_some(),
        cast: op.has(Trait::Cast) || own.cast.is_some(),
        effects: has_own_effects || op.has(Trait::NoEffects),
        has_own_effects,
        speculates: own.speculation.is_some(),
        variable: op.has(Trait::Variable) || own.variable.is_some(),
        accesses: op.marked.cell.is_some() || own.load.is_some() || own.store.is_some(),
        view: op.has(Trait::Views) || own.view.is_some(),
        destinations: op.has(Trait::Destinations) || own.destinations.is_some(),
        bufferizes: own.buffers.is_some(),
        tiles: own.tiling.is_some(),
        ranges: own.ranges.is_some(),
    }
}

/// Calls an implementation for `op`, in `session`.
pub(super) fn ask_in<I: Interface + ?Sized, T>(
    session: &Session,
    entry: &Entry<I>,
    op: RawOp<'_>,
    question: impl for<'a> FnOnce(&I::At<'a>, Op<'a>) -> PassResult<T>,
) -> Result<T> {
    let handle = session.op(op);
    let answer = guarded(format_args!("`{}` of `{}`", I::NAME, op.name()), || {
        question(
            &*entry.0(Subject::Op(handle)).ok_or("the op does not fit its declaration")?,
            handle,
        )
    })?;
    session.check_mistakes().map(|()| answer)
}

/// Calls an implementation that only reads.
pub(super) fn ask<I: Interface + ?Sized, T>(
    entry: &Entry<I>,
    op: RawOp<'_>,
    question: impl for<'a> FnOnce(&I::At<'a>, Op<'a>) -> PassResult<T>,
) -> Result<T> {
    ask_assuming(entry, op, None, question)
}

/// As `ask`, while the operands have these constants.
pub(super) fn ask_assuming<'c, I: Interface + ?Sized, T>(
    entry: &Entry<I>,
    op: RawOp<'c>,
    constants: Constants<'_, 'c>,
    question: impl for<'a> FnOnce(&I::At<'a>, Op<'a>) -> PassResult<T>,
) -> Result<T> {
    let mut session = Session::for_reading(op.scope());
    let known = op.operands().zip(constants.unwrap_or_default());
    session.assume(known.filter_map(|(operand, constant)| Some((operand, (*constant)?))));
    ask_in(&session, entry, op, question)
}

/// Refuses an answer of the interface `name` unless `holds`. `rule` says what it must be.
pub(super) fn require(holds: bool, op: RawOp<'_>, name: &str, rule: &str) -> Result<()> {
    if holds {
        return Ok(());
    }
    let message = format!("`{name}` of `{}` must give {rule}", op.name());
    Err(Error::new(ErrorKind::Callback, message).with_help("mend that implementation"))
}

/// The answer. An error fails the step, since MLIR's interfaces cannot.
pub(super) fn or_fail<T>(op: RawOp<'_>, answer: Result<T>) -> Option<T> {
    answer.map_err(|error| raise_fatal(op.location(), &error)).ok()
}
