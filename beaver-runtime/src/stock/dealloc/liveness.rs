//! Finds the places where a root that may be a tensor's buffer is no longer needed.

use super::flow::{Flow, operand_roots, root};
use crate::ffi::{Block, Op, Region, Value};
use crate::stock::control_flow::Use;
use crate::stock::emit::{CAST, Emitter};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Roots by their order in the function, so that no address decides the order of the output.
type Roots = BTreeSet<usize>;

#[derive(Clone, Copy)]
pub(super) enum Place<'c> {
    Start(Block<'c>),
    After(Op<'c>),
    Return(Op<'c>),
}

impl<'c> Place<'c> {
    pub(super) fn emitter(self) -> Emitter<'c> {
        match self {
            Self::Start(block) => Emitter::at_start(block),
            Self::After(op) => Emitter::after(op),
            Self::Return(op) => Emitter::before(op),
        }
    }
}

pub(super) struct Deaths<'c> {
    pub(super) place: Place<'c>,
    pub(super) dying: Vec<Value<'c>>,
    /// The roots that live on, and may be the same buffer as a dying one.
    pub(super) surviving: Vec<Value<'c>>,
}

pub(super) struct Liveness<'a, 'c> {
    flow: &'a Flow<'c>,
    /// Every root that may be a tensor's buffer, in order.
    pub(super) roots: Vec<Value<'c>>,
    numbers: FxHashMap<Value<'c>, usize>,
    /// The operands that pass their buffer on to a channel.
    sends: FxHashSet<Use<'c>>,
    /// The ops that may reach a buffer through its address.
    indirect: FxHashMap<Op<'c>, Roots>,
    pub(super) deaths: Vec<Deaths<'c>>,
}

impl<'a, 'c> Liveness<'a, 'c> {
    pub(super) fn of(flow: &'a Flow<'c>) -> Self {
        let values = flow.function.walk().flat_map(Op::defined_values);
        let roots: Vec<_> = values.filter(|value| flow.classes.contains_key(value)).collect();
        let mut liveness = Self {
            flow,
            numbers: roots.iter().copied().zip(0..).collect(),
            roots,
            sends: flow.channels.iter().flat_map(|channel| &channel.sends).copied().collect(),
            indirect: FxHashMap::default(),
            deaths: Vec::new(),
        };
        liveness.follow_addresses();
        for region in flow.function.regions() {
            liveness.region(region, &Roots::new());
        }
        liveness
    }

    fn numbered(&self, values: impl Iterator<Item = Value<'c>>) -> Roots {
        values.filter_map(|value| self.numbers.get(&value).copied()).collect()
    }

    /// A buffer whose address is taken lives to the end of each block that uses the address.
    fn follow_addresses(&mut self) {
        let takes_address =
            |op: &Op<'c>| op.is("memref.extract_aligned_pointer_as_index") || op.is(CAST);
        for taker in self.flow.function.walk().filter(takes_address) {
            let roots = self.numbered(operand_roots(taker));
            let mut pending = vec![taker];
            let mut seen = FxHashSet::default();
            while !roots.is_empty()
                && let Some(op) = pending.pop()
            {
                if seen.insert(op) {
                    let last = op
                        .block()
                        .and_then(|block| block.ops().filter(|op| !op.is_terminator()).last());
                    if let Some(last) = last {
                        self.indirect.entry(last).or_default().extend(&roots);
                    }
                    pending.extend(op.results().flat_map(Value::uses).map(|(user, _)| user));
                }
            }
        }
    }

    /// The roots of `region` itself that `op` uses. With `kept_only`, those that it only passes on
    /// to one of its own channels are left out.
    fn uses(&self, op: Op<'c>, region: Region<'c>, kept_only: bool) -> Roots {
        let mut used = Roots::new();
        for inner in op.walk() {
            let is_kept =
                |position| !(kept_only && inner == op && self.sends.contains(&(op, position)));
            let operands = inner.operands().enumerate().filter(|(position, _)| is_kept(*position));
            used.extend(self.numbered(
                operands.filter(|(_, value)| value.ty().is_memref()).map(|(_, value)| root(value)),
            ));
            used.extend(self.indirect.get(&inner).into_iter().flatten());
        }
        used.retain(|number| self.roots[*number].block().and_then(Block::region) == Some(region));
        used
    }

    /// The roots that each block needs from before it.
    fn live_in(&self, region: Region<'c>) -> FxHashMap<Block<'c>, Roots> {
        let blocks: Vec<_> = region.blocks().collect();
        let mut live: FxHashMap<_, _> = blocks.iter().map(|block| (*block, Roots::new())).collect();
        let used = |block: &Block<'c>| -> Roots {
            block.ops().flat_map(|op| self.uses(op, region, false)).collect()
        };
        let used: Vec<_> = blocks.iter().skip(1).map(used).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            // Nothing branches to the first block.
            for (block, used) in blocks.iter().skip(1).zip(&used).rev() {
                let mut needed = &live_out(*block, &live) | used;
                needed.retain(|number| self.roots[*number].block() != Some(*block));
                has_changed |= live.insert(*block, needed.clone()) != Some(needed);
            }
        }
        live
    }

    /// `outer` are the roots from around the region that outlive it.
    fn region(&mut self, region: Region<'c>, outer: &Roots) {
        let live_in = self.live_in(region);
        for block in region.blocks() {
            let mut live = live_out(block, &live_in);
            for op in block.ops().collect::<Vec<_>>().into_iter().rev() {
                let used = self.uses(op, region, false);
                if op.is("func.return") {
                    let dying = used.iter().map(|number| self.roots[*number]).collect();
                    self.deaths.push(Deaths {
                        place: Place::Return(op),
                        dying,
                        surviving: Vec::new(),
                    });
                } else if op.successors().len() > 1 {
                    for target in op.successors() {
                        let needed = &live_in[&target];
                        self.record(
                            Place::Start(target),
                            &(&live | &used) - needed,
                            [needed, outer],
                        );
                    }
                } else if !op.is_terminator() {
                    self.step_back(op, region, &mut live, outer);
                }
                live.extend(used);
            }
            self.record(
                Place::Start(block),
                &self.numbered(block.arguments()) - &live,
                [&live, outer],
            );
        }
    }

    /// Takes `live` from after `op` to before it, but for what the op uses.
    fn step_back(&mut self, op: Op<'c>, region: Region<'c>, live: &mut Roots, outer: &Roots) {
        let defined = self.numbered(op.results());
        let kept = self.uses(op, region, true);
        self.record(Place::After(op), &(&defined | &kept) - live, [live, outer]);
        live.retain(|number| !defined.contains(number));
        let defines_roots =
            |inner: Op<'c>| inner.defined_values().any(|value| self.numbers.contains_key(&value));
        if op.regions().len() > 0 && op.walk().any(defines_roots) {
            let around = &(&*live | &kept) | outer;
            for inner in op.regions() {
                self.region(inner, &around);
            }
        }
    }

    fn record(&mut self, place: Place<'c>, dying: Roots, surviving: [&Roots; 2]) {
        let dying: Vec<_> = dying.iter().map(|number| self.roots[*number]).collect();
        if !dying.is_empty() {
            let all = surviving[0].union(surviving[1]).map(|number| self.roots[*number]);
            let is_related = |other: &Value<'c>| {
                dying.iter().any(|root| self.flow.classes[root] == self.flow.classes[other])
            };
            let surviving = all.filter(is_related).collect();
            self.deaths.push(Deaths { place, dying, surviving });
        }
    }
}

fn live_out<'c>(block: Block<'c>, live_in: &FxHashMap<Block<'c>, Roots>) -> Roots {
    let successors = block.terminator().into_iter().flat_map(Op::successors);
    successors.flat_map(|successor| &live_in[&successor]).copied().collect()
}
