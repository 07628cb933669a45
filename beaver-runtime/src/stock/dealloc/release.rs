//! Frees each tensor's buffer when the last root that refers to it dies.
//!
//! Most roots are a new buffer that nothing else can be, and get a plain `memref.dealloc`. Any
//! other has an [`Owner`] at run time, and is freed unless a root that lives on has the same one.
//! Two live roots are the same buffer exactly if their addresses are equal, so no count is needed.

use super::copy::copy_buffer;
use super::flow::{Flow, Summaries, operand_roots, root};
use super::liveness::{Deaths, Liveness, Place};
use crate::dialects::arith::{self, CmpIPredicate};
use crate::dialects::memref::{self, extract_aligned_pointer_as_index};
use crate::dialects::scf;
use crate::ir::{Builder, Op, Position, Type, Value};
use crate::stock::channels::{Channel, is_sequential, sent};
use crate::stock::inspect::outwards;
use crate::stock::shorthand::unrealized_cast;
use crate::stock::types::memref_beside;
use crate::support::Result;
use rustc_hash::FxHashMap;

/// The allocation behind a root. The address is 0 if it is not this function's to free.
#[derive(Clone, Copy)]
struct Owner<'a> {
    allocation: Value<'a>,
    address: Value<'a>,
}

struct Releaser<'r, 'a> {
    b: &'r Builder<'a>,
    flow: &'r Flow<'a>,
    /// Those of the roots that are not fresh.
    owners: FxHashMap<Value<'a>, Owner<'a>>,
}

pub(super) fn release<'a>(
    b: &Builder<'a>,
    flow: &Flow<'a>,
    summaries: &Summaries<'a>,
) -> Result<()> {
    let Liveness { roots, deaths, .. } = Liveness::of(flow);
    // Each place is fixed first, so that what is made there comes in the order of the steps below.
    let positions = Vec::from_iter(deaths.iter().map(|deaths| deaths.place.fixed()));
    let mut releaser = Releaser { b, flow, owners: FxHashMap::default() };
    let mut slots = Vec::new();
    for channel in &flow.channels {
        if flow.classes.contains_key(&channel.receives[0]) {
            slots.push((channel, releaser.receive(channel)?));
        }
    }
    for chosen in roots {
        releaser.find_owner(chosen)?;
    }
    for (deaths, position) in deaths.iter().zip(positions) {
        b.move_to(position)?;
        b.locate_like(deaths.place.op())?;
        match deaths.place {
            Place::Return(end) => releaser.hand_over(end, summaries)?,
            _ => releaser.free(deaths)?,
        }
    }
    for (channel, slots) in slots {
        releaser.send(channel, slots)?;
    }
    Ok(())
}

/// One type for the allocations of all elements, since a view may change the element.
fn allocation_type<'a>(b: &Builder<'a>, memref: Value<'a>) -> Type<'a> {
    memref_beside(Some(&[]), b.i8(), memref.ty())
}

/// Goes to the first block of the region around `op` that has a stack frame to itself.
fn start_in_frame<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let owner = outwards(op).find(|around| !is_sequential(*around));
    let owner = owner.expect("a function is around every channel");
    b.move_to(Position::Entry(owner.body()?))?;
    b.locate_like(owner)
}

impl<'a> Releaser<'_, 'a> {
    /// Makes two stack slots that carry an owner beside a channel, so that no op changes its type.
    fn receive(&mut self, channel: &Channel<'a>) -> Result<Owner<'a>> {
        let b = self.b;
        start_in_frame(b, channel.op)?;
        let slot = |ty| memref::alloca(b, &[], &[], b.memref(&[], ty)?);
        let slots = Owner {
            allocation: slot(allocation_type(b, channel.receives[0]))?,
            address: slot(b.index())?,
        };
        for receiver in &channel.receives {
            b.start_after(*receiver)?;
            let allocation = memref::load(b, slots.allocation, &[])?;
            let address = memref::load(b, slots.address, &[])?;
            self.owners.insert(*receiver, Owner { allocation, address });
        }
        Ok(slots)
    }

    fn send(&self, channel: &Channel<'a>, slots: Owner<'a>) -> Result<()> {
        let b = self.b;
        for send in &channel.sends {
            b.start_at(send.0)?;
            let address = match self.owner(root(sent(*send)))? {
                Some(owner) => {
                    memref::store(b, owner.allocation, slots.allocation, &[])?;
                    owner.address
                }
                None => b.index_of(0)?,
            };
            memref::store(b, address, slots.address, &[])?;
        }
        Ok(())
    }

    /// A result of `arith.select` or of a call belongs to whichever operand has its address.
    fn find_owner(&mut self, chosen: Value<'a>) -> Result<()> {
        let b = self.b;
        let is_known = self.flow.fresh.contains(&chosen) || self.owners.contains_key(&chosen);
        let (false, Some(op)) = (is_known, chosen.defining_op()) else { return Ok(()) };
        for from in operand_roots(op).filter(|from| self.flow.classes.contains_key(from)) {
            self.find_owner(from)?;
        }
        b.start_after(chosen)?;
        let own = extract_aligned_pointer_as_index(b, chosen)?;
        let mut found = None;
        for from in operand_roots(op) {
            let Some(candidate) = self.owner(from)? else { continue };
            let is_it = arith::cmpi(b, CmpIPredicate::Eq, own, candidate.address)?;
            let other = match found {
                Some(other) => other,
                None => Owner { address: b.index_of(0)?, ..candidate },
            };
            found = Some(Owner {
                allocation: arith::select(b, is_it, candidate.allocation, other.allocation)?,
                address: arith::select(b, is_it, candidate.address, other.address)?,
            });
        }
        self.owners.extend(found.map(|owner| (chosen, owner)));
        Ok(())
    }

    fn owner(&self, root: Value<'a>) -> Result<Option<Owner<'a>>> {
        let b = self.b;
        if !self.flow.fresh.contains(&root) {
            return Ok(self.owners.get(&root).copied());
        }
        let base = if root.ty().shape().is_some() {
            memref::extract_strided_metadata(b, root)?.base_buffer()
        } else {
            let ty = memref_beside(Some(&[]), root.ty().scalar(), root.ty());
            memref::reinterpret_cast(b, root, &[0.into()], &[], &[], ty)?
        };
        let allocation = unrealized_cast(b, base, allocation_type(b, root))?;
        Ok(Some(Owner { allocation, address: extract_aligned_pointer_as_index(b, root)? }))
    }

    /// The owner of `root`, and whether it is owned and is none of `others`. `None` if that is certain.
    fn sole_owner(
        &self,
        root: Value<'a>,
        others: &[Value<'a>],
    ) -> Result<Option<(Owner<'a>, Value<'a>)>> {
        let b = self.b;
        let Flow { classes, fresh, .. } = self.flow;
        let may_be_equal = |other: &Value<'a>| {
            classes[other] == classes[&root]
                && (*other == root || !(fresh.contains(other) && fresh.contains(&root)))
        };
        let rivals = Vec::from_iter(others.iter().copied().filter(may_be_equal));
        if rivals.is_empty() && fresh.contains(&root) {
            return Ok(None);
        }
        let Some(owner) = self.owner(root)? else { return Ok(None) };
        let mut is_sole = b.is(owner.address, CmpIPredicate::Ne, 0)?;
        for rival in rivals {
            if let Some(rival) = self.owner(rival)? {
                let differs = arith::cmpi(b, CmpIPredicate::Ne, owner.address, rival.address)?;
                is_sole = arith::andi(b, is_sole, differs)?;
            }
        }
        Ok(Some((owner, is_sole)))
    }

    fn free(&self, deaths: &Deaths<'a>) -> Result<()> {
        for (position, dying) in deaths.dying.iter().enumerate() {
            let others = [&deaths.dying[position + 1..], &deaths.surviving].concat();
            if let Some((owner, is_sole)) = self.sole_owner(*dying, &others)? {
                let free = |b: &Builder<'a>| memref::dealloc(b, owner.allocation).map(|_| vec![]);
                scf::r#if(self.b, is_sole, &[], free, |_| Ok(vec![]))?;
            } else {
                memref::dealloc(self.b, *dying)?;
            }
        }
        Ok(())
    }

    /// Each result that the caller will free must be a buffer of its own, or else is copied to one.
    fn hand_over(&self, end: Op<'a>, summaries: &Summaries<'a>) -> Result<()> {
        let b = self.b;
        let mut handed = Vec::new();
        for (position, value) in end.operands().into_iter().enumerate() {
            let root = root(value);
            if !value.ty().is_memref() || !summaries.hands_over(self.flow.function, position) {
                continue;
            }
            let copy = || copy_buffer(b, value);
            if self.flow.classes.contains_key(&root) {
                if let Some((_, is_sole)) = self.sole_owner(root, &handed)? {
                    let result = b.choose(is_sole, value.ty(), || Ok(value), copy)?;
                    b.set_operand(end, position, result)?;
                }
                handed.push(root);
            } else if !self.flow.managed.contains(&root) {
                b.set_operand(end, position, copy()?)?;
            }
        }
        Ok(())
    }
}
