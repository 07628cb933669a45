//! Finds the places where a root that may be a tensor's buffer is no longer needed.

use super::flow::{Flow, operand_roots, root};
use crate::dialects::builtin::UnrealizedConversionCastOp;
use crate::dialects::func::ReturnOp;
use crate::dialects::memref::ExtractAlignedPointerAsIndexOp;
use crate::ir::{Block, Op, Position, Region, Value};
use crate::stock::channels::Use;
use crate::stock::inspect::{block_of, defined_values, first_op, has_regions, operands, results};
use crate::stock::shorthand::walk;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Roots by their order in the function, so that no address decides the order of the output.
type Roots = BTreeSet<usize>;

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Start(Block<'a>),
    After(Op<'a>),
    Return(Op<'a>),
}

impl<'a> Place<'a> {
    /// A position that stays behind whatever is put at this place afterwards.
    pub(super) fn fixed(self) -> Position<'a> {
        match self {
            Self::Start(block) => first_op(block).map_or(Position::Exit(block), Position::Before),
            Self::After(op) => op.next().map_or(Position::After(op), Position::Before),
            Self::Return(op) => Position::Before(op),
        }
    }

    /// The op whose location suits what is made here.
    pub(super) fn op(self) -> Op<'a> {
        match self {
            Self::Start(block) => block.parent().expect("the block is in a function"),
            Self::After(op) | Self::Return(op) => op,
        }
    }
}

pub(super) struct Deaths<'a> {
    pub(super) place: Place<'a>,
    pub(super) dying: Vec<Value<'a>>,
    /// The roots that live on, and may be the same buffer as a dying one.
    pub(super) surviving: Vec<Value<'a>>,
}

pub(super) struct Liveness<'r, 'a> {
    flow: &'r Flow<'a>,
    /// Every root that may be a tensor's buffer, in order.
    pub(super) roots: Vec<Value<'a>>,
    numbers: FxHashMap<Value<'a>, usize>,
    /// The operands that pass their buffer on to a channel.
    sends: FxHashSet<Use<'a>>,
    /// The ops that may reach a buffer through its address.
    indirect: FxHashMap<Op<'a>, Roots>,
    pub(super) deaths: Vec<Deaths<'a>>,
}

impl<'r, 'a> Liveness<'r, 'a> {
    pub(super) fn of(flow: &'r Flow<'a>) -> Self {
        let values = walk(flow.function).flat_map(defined_values);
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

    fn numbered(&self, values: impl Iterator<Item = Value<'a>>) -> Roots {
        values.filter_map(|value| self.numbers.get(&value).copied()).collect()
    }

    /// A buffer whose address is taken lives to the end of each block that uses the address.
    fn follow_addresses(&mut self) {
        let takes_address = |op: &Op<'a>| {
            op.isa::<ExtractAlignedPointerAsIndexOp>() || op.isa::<UnrealizedConversionCastOp>()
        };
        for taker in walk(self.flow.function).filter(takes_address) {
            let roots = self.numbered(operand_roots(taker));
            let mut pending = vec![taker];
            let mut seen = FxHashSet::default();
            while !roots.is_empty()
                && let Some(op) = pending.pop()
            {
                if seen.insert(op) {
                    if let Some(last) = op.block().and_then(last_before_terminator) {
                        self.indirect.entry(last).or_default().extend(&roots);
                    }
                    pending.extend(results(op).flat_map(Value::users));
                }
            }
        }
    }

    /// The roots of `region` itself that `op` uses. With `kept_only`, those that it only passes on
    /// to one of its own channels are left out.
    fn uses(&self, op: Op<'a>, region: Region<'a>, kept_only: bool) -> Roots {
        let mut used = Roots::new();
        for inner in walk(op) {
            let is_kept =
                |position| !(kept_only && inner == op && self.sends.contains(&(op, position)));
            let operands = operands(inner).enumerate().filter(|(position, _)| is_kept(*position));
            used.extend(self.numbered(
                operands.filter(|(_, value)| value.ty().is_memref()).map(|(_, value)| root(value)),
            ));
            used.extend(self.indirect.get(&inner).into_iter().flatten());
        }
        used.retain(|number| block_of(self.roots[*number]).and_then(Block::region) == Some(region));
        used
    }

    /// The roots that each block needs from before it.
    fn live_in(&self, region: Region<'a>) -> FxHashMap<Block<'a>, Roots> {
        let blocks = region.blocks();
        let mut live: FxHashMap<_, _> = blocks.iter().map(|block| (*block, Roots::new())).collect();
        let used = |block: &Block<'a>| -> Roots {
            block.ops().into_iter().flat_map(|op| self.uses(op, region, false)).collect()
        };
        let used: Vec<_> = blocks.iter().skip(1).map(used).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            // Nothing branches to the first block.
            for (block, used) in blocks.iter().skip(1).zip(&used).rev() {
                let mut needed = &live_out(*block, &live) | used;
                needed.retain(|number| block_of(self.roots[*number]) != Some(*block));
                has_changed |= live.insert(*block, needed.clone()) != Some(needed);
            }
        }
        live
    }

    /// `outer` are the roots from around the region that outlive it.
    fn region(&mut self, region: Region<'a>, outer: &Roots) {
        let live_in = self.live_in(region);
        for block in region.blocks() {
            let mut live = live_out(block, &live_in);
            for op in block.ops().into_iter().rev() {
                let used = self.uses(op, region, false);
                if op.isa::<ReturnOp>() {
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
                } else if !op.raw.is_terminator() {
                    self.step_back(op, region, &mut live, outer);
                }
                live.extend(used);
            }
            self.record(
                Place::Start(block),
                &self.numbered(block.arguments().into_iter()) - &live,
                [&live, outer],
            );
        }
    }

    /// Takes `live` from after `op` to before it, but for what the op uses.
    fn step_back(&mut self, op: Op<'a>, region: Region<'a>, live: &mut Roots, outer: &Roots) {
        let defined = self.numbered(results(op));
        let kept = self.uses(op, region, true);
        self.record(Place::After(op), &(&defined | &kept) - live, [live, outer]);
        live.retain(|number| !defined.contains(number));
        let defines_roots =
            |inner: Op<'a>| defined_values(inner).any(|value| self.numbers.contains_key(&value));
        if has_regions(op) && walk(op).any(defines_roots) {
            let around = &(&*live | &kept) | outer;
            for inner in op.regions() {
                self.region(inner, &around);
            }
        }
    }

    fn record(&mut self, place: Place<'a>, dying: Roots, surviving: [&Roots; 2]) {
        let dying: Vec<_> = dying.iter().map(|number| self.roots[*number]).collect();
        if !dying.is_empty() {
            let all = surviving[0].union(surviving[1]).map(|number| self.roots[*number]);
            let is_related = |other: &Value<'a>| {
                dying.iter().any(|root| self.flow.classes[root] == self.flow.classes[other])
            };
            let surviving = all.filter(is_related).collect();
            self.deaths.push(Deaths { place, dying, surviving });
        }
    }
}

fn last_before_terminator(block: Block<'_>) -> Option<Op<'_>> {
    block.terminator().map_or_else(|| block.ops().pop(), Op::previous)
}

fn live_out<'a>(block: Block<'a>, live_in: &FxHashMap<Block<'a>, Roots>) -> Roots {
    let successors = block.terminator().into_iter().flat_map(Op::successors);
    successors.flat_map(|successor| &live_in[&successor]).copied().collect()
}
