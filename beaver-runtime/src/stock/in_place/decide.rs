//! Joins the buffers of operands and results, from the last op to the first.
//!
//! In that order, a conflict is resolved at the earliest op that can do so. That is usually a slice, which is less to copy
//! than the whole.

use super::buffers::Buffer;
use super::tensors::{Link, RoundTrip, Tensors, carried, is_loop};
use crate::dialects::scf;
use crate::ir::Op;
use crate::stock::channels::{Channel, channels_of, sent};
use crate::support::Result;
use disjoint::DisjointSet;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Decisions<'t, 'a> {
    /// The operands that cannot work in place.
    pub(super) refused: Vec<&'t Link<'a>>,
    /// The tensors of `scf.for` that stay in one buffer, and the others. Later and inner loops come first.
    pub(super) in_place_loops: Vec<Channel<'a>>,
    pub(super) other_loops: Vec<Channel<'a>>,
}

/// The largest buffer that is copied for each side of a choice. Beyond that, a chain of choices would take quadratic time.
const MOST_COPIED: usize = 64;

struct Coalescer<'t, 'a> {
    tensors: &'t Tensors<'a>,
    /// The tensors that may share a buffer, which is at the root of each set in `buffers`.
    sharing: DisjointSet,
    buffers: Vec<Buffer>,
    /// The tensors that are known to have each element at the same address.
    equivalent: DisjointSet,
    /// The sides of each choice that work in place.
    sides: FxHashMap<usize, Vec<usize>>,
    decisions: Decisions<'t, 'a>,
}

pub(super) fn decide<'t, 'a>(tensors: &'t Tensors<'a>) -> Result<Decisions<'t, 'a>> {
    let count = tensors.buffers.len();
    let mut coalescer = Coalescer {
        tensors,
        sharing: DisjointSet::with_len(count),
        buffers: tensors.buffers.clone(),
        equivalent: DisjointSet::with_len(count),
        sides: FxHashMap::default(),
        decisions: Decisions::default(),
    };
    let links_of = |op| tensors.links.get(op).map_or(&[][..], Vec::as_slice);
    for op in &tensors.timeline.ops {
        for (_, inner, result) in if is_loop(*op) { carried(*op) } else { Vec::new() } {
            coalescer.join(tensors.numbers[&inner], tensors.numbers[&result]);
        }
        if links_of(op).iter().any(|link| link.is_forced && !coalescer.try_link(link)) {
            return Err(op.error(
                "its destination is read-only, or is read again afterwards; give it a writable tensor of its own",
            ));
        }
    }
    for op in tensors.timeline.ops.iter().rev() {
        coalescer.finish_regions(*op);
        match tensors.round_trips.get(op) {
            Some(trip) => coalescer.link_slice(&links_of(op)[0], trip),
            None => coalescer.link_all(links_of(op)),
        }
    }
    Ok(coalescer.decisions)
}

impl<'t, 'a> Coalescer<'t, 'a> {
    fn buffer(&mut self, tensor: usize) -> &mut Buffer {
        &mut self.buffers[self.sharing.root_of(tensor)]
    }

    fn join(&mut self, first: usize, second: usize) {
        let mut take = |tensor| std::mem::replace(self.buffer(tensor), Buffer::new(0, false));
        let (mut joined, other) = (take(first), take(second));
        joined.absorb(other);
        self.sharing.join(first, second);
        *self.buffer(first) = joined;
    }

    /// Tensors that already share a buffer have been checked against each other.
    fn try_link(&mut self, link: &Link<'a>) -> bool {
        let [source, result] = [link.source, link.result].map(|end| self.sharing.root_of(end));
        if source != result {
            if self.buffers[source].conflicts_with(&self.buffers[result]) {
                return false;
            }
            self.join(source, result);
        }
        if link.keeps_elements {
            self.equivalent.join(link.source, link.result);
        }
        true
    }

    /// The sides of a choice are never its result together. So where they cannot share a buffer, each is given the result's
    /// reads and writes by itself.
    fn link_all(&mut self, links: &'t [Link<'a>]) {
        let mut chosen = FxHashMap::default();
        for link in links.iter().filter(|link| !link.keeps_elements && links.len() > 1) {
            if self.buffer(link.result).size() <= MOST_COPIED {
                chosen.insert(link.result, self.buffer(link.result).clone());
            }
        }
        for link in links.iter().filter(|link| !link.is_forced) {
            if self.try_link(link) {
                self.sides.entry(link.result).or_default().push(link.source);
            } else if let Some(result) = chosen.get(&link.result)
                && !self.buffer(link.source).conflicts_with(result)
            {
                self.buffer(link.source).absorb(result.clone());
            } else {
                self.decisions.refused.push(link);
            }
        }
    }

    /// What is written to a slice leaves the rest intact, and putting it back where it lies writes nothing.
    fn link_slice(&mut self, link: &'t Link<'a>, trip: &RoundTrip) {
        let is_only_the_slice = self.buffer(link.result).first > *trip.span.start();
        let stays = is_only_the_slice && self.equivalent.is_joined(trip.updated, link.result);
        let put_back = trip.span.end() + 1;
        let whole = self.buffer(link.source);
        let rests = whole.rests.len();
        whole.rests.retain(|rest| *rest != trip.span);
        let rest = (whole.rests.len() < rests).then(|| trip.span.clone());
        if !is_only_the_slice {
            whole.live.extend(rest.clone());
        }
        let write = if stays { whole.writes.take(&put_back) } else { None };
        if !self.try_link(link) {
            self.decisions.refused.push(link);
        }
        self.buffer(link.source).live.extend(rest);
        self.buffer(link.source).writes.extend(write);
    }

    /// Notes which results of `op` are equivalent to a tensor from before it, once all inside it is decided.
    fn finish_regions(&mut self, op: Op<'a>) {
        let numbers = &self.tensors.numbers;
        if op.isa::<scf::ForallOp>() {
            for (_, inner, result) in carried(op) {
                self.equivalent.join(numbers[&inner], numbers[&result]);
            }
        }
        if !op.isa::<scf::ForOp>() && !op.isa::<scf::IfOp>() {
            return;
        }
        for channel in channels_of(op) {
            let Some(result) = numbers.get(&channel.receives[0]).copied() else { continue };
            let sides = match channel.receives[..] {
                [_, inner] => vec![numbers[&inner], numbers[&sent(channel.sends[0])]],
                _ => self.sides.remove(&result).unwrap_or_default(),
            };
            let agree = matches!(sides[..], [a, b] if self.equivalent.is_joined(a, b));
            if agree {
                self.equivalent.join(result, sides[0]);
            }
            match op.isa::<scf::ForOp>() {
                true if agree => self.decisions.in_place_loops.push(channel),
                true => self.decisions.other_loops.push(channel),
                false => {}
            }
        }
    }
}
