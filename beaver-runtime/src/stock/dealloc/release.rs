//! Frees each tensor's buffer when the last root that refers to it dies.
//!
//! Most roots are a new buffer that nothing else can be, and get a plain `memref.dealloc`. Any
//! other has an [`Owner`] at run time, and is freed unless a root that lives on has the same one.
//! Two live roots are the same buffer exactly if their addresses are equal, so no count is needed.

use super::copy::{copy_of, metadata};
use super::flow::{Flow, Summaries, operand_roots, root};
use super::liveness::{Deaths, Liveness, Place};
use crate::ffi::{Block, Op, Type, Value};
use crate::stock::control_flow::{Channel, SEQUENTIAL, sent};
use crate::stock::emit::{CAST, CmpI, Emitter};
use rustc_hash::FxHashMap;

/// The allocation behind a root. The address is 0 if it is not this function's to free.
#[derive(Clone, Copy)]
struct Owner<'c> {
    allocation: Value<'c>,
    address: Value<'c>,
}

struct Releaser<'a, 'c> {
    flow: &'a Flow<'c>,
    /// Those of the roots that are not fresh.
    owners: FxHashMap<Value<'c>, Owner<'c>>,
}

pub(super) fn release<'c>(flow: &Flow<'c>, summaries: &Summaries<'c>) {
    let Liveness { roots, deaths, .. } = Liveness::of(flow);
    // Each place is fixed first, so that what is made there comes in the order of the steps below.
    let places: Vec<_> = deaths.iter().map(|deaths| deaths.place.emitter()).collect();
    let mut releaser = Releaser { flow, owners: FxHashMap::default() };
    let is_tracked = |channel: &&Channel<'c>| flow.classes.contains_key(&channel.receives[0]);
    let slots: Vec<_> = flow
        .channels
        .iter()
        .filter(is_tracked)
        .map(|channel| (channel, releaser.receive(channel)))
        .collect();
    for chosen in &roots {
        releaser.find_owner(*chosen);
    }
    for (deaths, emit) in deaths.iter().zip(places) {
        match deaths.place {
            Place::Return(end) => releaser.hand_over(end, summaries),
            _ => releaser.free(emit, deaths),
        }
    }
    for (channel, slots) in slots {
        releaser.send(channel, slots);
    }
}

/// One type for the allocations of all elements, since a view may change the element.
fn allocation_type(memref: Type<'_>) -> Type<'_> {
    memref.context().integer_type(8).buffer(Some(&[]), memref)
}

/// The first block of the region around `op` that has a stack frame to itself.
fn frame(op: Op<'_>) -> Block<'_> {
    let owner = op.ancestors().find(|around| !around.is_any(&SEQUENTIAL));
    owner.and_then(|owner| owner.blocks().next()).expect("a function is around every channel")
}

fn address<'c>(emit: Emitter<'c>, memref: Value<'c>) -> Value<'c> {
    emit.value("memref.extract_aligned_pointer_as_index", &[memref], emit.context().index_type())
}

impl<'c> Releaser<'_, 'c> {
    /// Makes two stack slots that carry an owner beside a channel, so that no op changes its type.
    fn receive(&mut self, channel: &Channel<'c>) -> Owner<'c> {
        let emit = Emitter::at_start(frame(channel.op));
        let index = channel.op.context().index_type();
        let slot = |ty: Type<'c>| emit.allocate("memref.alloca", ty.buffer(Some(&[]), index), &[]);
        let slots = Owner {
            allocation: slot(allocation_type(channel.receives[0].ty())),
            address: slot(index),
        };
        for receiver in &channel.receives {
            let emit = Emitter::after_definition(*receiver);
            let (allocation, address) =
                (emit.read(slots.allocation, &[]), emit.read(slots.address, &[]));
            self.owners.insert(*receiver, Owner { allocation, address });
        }
        slots
    }

    fn send(&self, channel: &Channel<'c>, slots: Owner<'c>) {
        for send in &channel.sends {
            let emit = Emitter::before(send.0);
            let owner = self.owner(emit, root(sent(*send)));
            if let Some(owner) = &owner {
                emit.write(owner.allocation, slots.allocation, &[]);
            }
            emit.write(
                owner.map_or_else(|| emit.index(0), |owner| owner.address),
                slots.address,
                &[],
            );
        }
    }

    /// A result of `arith.select` or of a call belongs to whichever operand has its address.
    fn find_owner(&mut self, chosen: Value<'c>) {
        let is_known = self.flow.fresh.contains(&chosen) || self.owners.contains_key(&chosen);
        let (false, Some(op)) = (is_known, chosen.defining_op()) else { return };
        for from in operand_roots(op).filter(|from| self.flow.classes.contains_key(from)) {
            self.find_owner(from);
        }
        let emit = Emitter::after(op);
        let own = address(emit, chosen);
        let mut found = None::<Owner<'c>>;
        for candidate in operand_roots(op).filter_map(|from| self.owner(emit, from)) {
            let is_it = emit.compare(own, CmpI::Eq, candidate.address);
            let other = found.unwrap_or_else(|| Owner { address: emit.index(0), ..candidate });
            found = Some(Owner {
                allocation: emit.select(is_it, candidate.allocation, other.allocation),
                address: emit.select(is_it, candidate.address, other.address),
            });
        }
        self.owners.extend(found.map(|owner| (chosen, owner)));
    }

    fn owner(&self, emit: Emitter<'c>, root: Value<'c>) -> Option<Owner<'c>> {
        if !self.flow.fresh.contains(&root) {
            return self.owners.get(&root).copied();
        }
        let base = match root.ty().shape() {
            Some(_) => metadata(emit, root).result(),
            None => {
                let none = emit.context().dense_i64(&[]);
                let start = emit.context().dense_i64(&[0]);
                let attributes = [
                    ("static_offsets", start),
                    ("static_sizes", none),
                    ("static_strides", none),
                    emit.segments(&[1, 0, 0, 0]),
                ];
                let ty = root.ty().scalar().buffer(Some(&[]), root.ty());
                emit.op("memref.reinterpret_cast", &[root], &[ty], &attributes).result()
            }
        };
        let allocation = emit.value(CAST, &[base], allocation_type(root.ty()));
        Some(Owner { allocation, address: address(emit, root) })
    }

    /// The owner of `root`, and whether it is owned and is none of `others`. `None` if that is certain.
    fn sole_owner(
        &self,
        emit: Emitter<'c>,
        root: Value<'c>,
        others: &[Value<'c>],
    ) -> Option<(Owner<'c>, Value<'c>)> {
        let Flow { classes, fresh, .. } = self.flow;
        let may_be_equal = |other: &&Value<'c>| {
            classes[*other] == classes[&root]
                && (**other == root || !(fresh.contains(*other) && fresh.contains(&root)))
        };
        let rivals: Vec<_> = others.iter().filter(may_be_equal).collect();
        if rivals.is_empty() && fresh.contains(&root) {
            return None;
        }
        let owner = self.owner(emit, root)?;
        let rivals = rivals.into_iter().filter_map(|rival| self.owner(emit, *rival));
        let is_sole = rivals.fold(emit.is(owner.address, CmpI::Ne, 0), |so_far, rival| {
            emit.same("arith.andi", &[so_far, emit.compare(owner.address, CmpI::Ne, rival.address)])
        });
        Some((owner, is_sole))
    }

    fn free(&self, emit: Emitter<'c>, deaths: &Deaths<'c>) {
        for (position, dying) in deaths.dying.iter().enumerate() {
            let others = [&deaths.dying[position + 1..], &deaths.surviving].concat();
            match self.sole_owner(emit, *dying, &others) {
                None => emit.effect("memref.dealloc", &[*dying]),
                Some((owner, is_sole)) => {
                    emit.if_then(is_sole, |emit| {
                        emit.effect("memref.dealloc", &[owner.allocation])
                    });
                }
            }
        }
    }

    /// Each result that the caller will free must be a buffer of its own, or else is copied to one.
    fn hand_over(&self, end: Op<'c>, summaries: &Summaries<'c>) {
        let emit = Emitter::before(end);
        let mut handed = Vec::new();
        for (position, value) in end.operands().enumerate().collect::<Vec<_>>() {
            let root = root(value);
            if !value.ty().is_memref() || !summaries.hands_over(self.flow.function, position) {
                continue;
            }
            if self.flow.classes.contains_key(&root) {
                if let Some((_, is_sole)) = self.sole_owner(emit, root, &handed) {
                    let result =
                        emit.choose(is_sole, value.ty(), |_| value, |emit| copy_of(emit, value));
                    end.set_operand(position, result);
                }
                handed.push(root);
            } else if !self.flow.managed.contains(&root) {
                end.set_operand(position, copy_of(emit, value));
            }
        }
    }
}
