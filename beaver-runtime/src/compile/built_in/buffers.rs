//! Frees the buffers that bufferization makes, and leaves a program's own memory management alone.
//!
//! MLIR's ownership analysis refuses `memref.dealloc` and `cf` loops, and takes every memref that
//! crosses a call for its own. So the program's buffers are marked before bufferization, and hidden
//! from the analysis afterwards.

use crate::native::ir::{Block, Op, OwnedOp, Parts, Value};
use crate::native::pass::PassManager;
use crate::native::types::Type;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

const CAST: &str = "builtin.unrealized_conversion_cast";
const MANUAL: &str = "bufferization.manual_deallocation";
/// On the module, between marking and freeing.
const MARKED: &str = "beaver.buffers_marked";
/// On a function: the positions of the results that were memrefs before bufferization.
const OWN_RESULTS: &str = "beaver.own_results";

fn functions(module: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    module.children().filter(|op| op.is("func.func"))
}

fn callee(op: Op<'_>) -> Option<&[u8]> {
    op.is("func.call").then(|| op.attribute("callee")?.symbol_bytes())?
}

fn name(function: Op<'_>) -> &[u8] {
    function.symbol_name_bytes().unwrap_or_default()
}

fn memref_results(function: Op<'_>) -> Vec<i32> {
    let signature =
        function.attribute("function_type").and_then(|kind| kind.as_type()?.signature());
    let results = signature.map(|(_, results)| results).unwrap_or_default();
    (0..).zip(results).filter(|(_, kind)| kind.is_memref()).map(|(position, _)| position).collect()
}

/// Only the first marking counts, so a plan can mark before a schedule that bufferizes.
pub(super) fn mark_own(module: Op<'_>) -> bool {
    let context = module.context();
    // The analysis frees a tensor's buffer anyway, and refuses to share the job.
    let redundant: Vec<_> =
        module.walk().filter(|op| op.is("bufferization.dealloc_tensor")).collect();
    redundant.into_iter().for_each(Op::erase);
    if module.attribute(MARKED).is_some() {
        return true;
    }
    module.set_attribute(MARKED, context.unit());
    module
        .walk()
        .filter(|op| op.is("memref.alloc") || op.frees())
        .for_each(|op| op.set_attribute(MANUAL, context.unit()));
    for function in functions(module) {
        let results = memref_results(function);
        if !results.is_empty() {
            function.set_attribute(OWN_RESULTS, context.dense_i32(&results));
        }
    }
    true
}

fn is_made_by_bufferization(op: Op<'_>) -> bool {
    (op.is("memref.alloc") && op.attribute(MANUAL).is_none()) || op.is("bufferization.clone")
}

/// The results that were memrefs in the source, except those that may be a tensor's buffer, which
/// must stay with the analysis.
fn own_results(module: Op<'_>) -> OwnResults<'_> {
    let marked = |function: Op<'_>| function.attribute(OWN_RESULTS)?.dense_integers();
    let mut own: OwnResults<'_> = functions(module)
        .filter_map(|function| Some((name(function), marked(function)?)))
        .collect();
    // Each result that is given up may give up one of a caller's.
    loop {
        let before = own.clone();
        for function in functions(module) {
            let Some(positions) = own.get_mut(name(function)) else { continue };
            let returns: Vec<_> = function.children().filter(|op| op.is("func.return")).collect();
            positions.retain(|position| {
                let returned =
                    returns.iter().filter_map(|op| op.operands().nth(*position as usize));
                !may_be_a_tensors(returned.collect(), &before)
            });
        }
        if own == before {
            return own;
        }
    }
}

/// Follows memrefs back through every op that could have passed them on.
fn may_be_a_tensors<'c>(mut pending: Vec<Value<'c>>, own: &OwnResults<'c>) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if !value.kind().is_memref() || !seen.insert(value) {
            continue;
        }
        let Some(source) = value.owner() else {
            continue;
        };
        let position = source.results().position(|result| result == value).unwrap_or(0) as i64;
        let is_handed_over = |callee| own.get(callee).is_none_or(|own| !own.contains(&position));
        if is_made_by_bufferization(source) || callee(source).is_some_and(is_handed_over) {
            return true;
        }
        let is_parameter = source.is("func.func") && value.owner_block() == source.blocks().next();
        if !is_parameter {
            let terminators =
                source.blocks().filter_map(Block::terminator).filter(|op| !op.is("func.return"));
            pending.extend(terminators.chain([source]).flat_map(Op::operands));
        }
    }
    false
}

type OwnResults<'c> = BTreeMap<&'c [u8], Vec<i64>>;

/// The memrefs that `op` returns or receives from a call, each with whether it is the program's own.
fn crossing<'c>(op: Op<'c>, function: Op<'c>, own: &OwnResults<'c>) -> Vec<(usize, bool)> {
    let (values, owner): (Vec<_>, _) = match callee(op) {
        Some(callee) => (op.results().collect(), Some(callee)),
        None if op.is("func.call_indirect") => (op.results().collect(), None),
        None if op.is("func.return") => (op.operands().collect(), Some(name(function))),
        None => return Vec::new(),
    };
    let is_own = |position: usize| {
        owner.is_none_or(|owner| own.get(owner).is_some_and(|own| own.contains(&(position as i64))))
    };
    (0..values.len())
        .filter(|&position| values[position].kind().is_memref())
        .map(|position| (position, is_own(position)))
        .collect()
}

pub(super) fn free_the_rest(module: Op<'_>) -> bool {
    let context = module.context();
    let own = own_results(module);
    module.remove_attribute(MARKED);
    let manager = |pipeline| {
        let manager = PassManager::new(context, "func.func");
        // While buffers are hidden, calls and returns disagree with their functions' types.
        manager.set_verify_each(false);
        manager.scope().add_text(pipeline).ok().map(|()| manager)
    };
    let (Some(lift), Some(deallocate)) =
        (manager("lift-cf-to-scf"), manager("ownership-based-buffer-deallocation"))
    else {
        return false;
    };
    for function in functions(module) {
        function.remove_attribute(OWN_RESULTS);
        if !function.walk().any(|op| {
            is_made_by_bufferization(op)
                || crossing(op, function, &own).iter().any(|(_, is_own)| !is_own)
        }) {
            continue;
        }
        let has_branches = function.walk().any(|op| op.successors().len() > 0);
        if has_branches && !lift.run(function) {
            return false;
        }
        let casts: Vec<_> = function
            .walk()
            .collect::<Vec<_>>()
            .into_iter()
            .flat_map(|op| hide(op, function, &own))
            .collect();
        let opaque: Vec<_> = function.walk().filter(|op| is_opaque(*op)).collect();
        let stand_ins: Vec<_> = opaque.into_iter().filter_map(StandIn::replace).collect();
        let kind = function.attribute("function_type");
        let succeeded = deallocate.run(function);
        kind.into_iter().for_each(|kind| function.set_attribute("function_type", kind));
        stand_ins.into_iter().for_each(StandIn::restore);
        if !succeeded {
            return false;
        }
        casts.into_iter().for_each(reveal);
    }
    true
}

/// The analysis refuses any op that does not declare its effects, as many of the LLVM dialect's
/// and all of a dynamic dialect's do not. One that touches no memref cannot matter to it.
fn is_opaque(op: Op<'_>) -> bool {
    const DECLARING: [&str; 9] =
        ["affine", "arith", "builtin", "func", "index", "linalg", "math", "memref", "vector"];
    let is_plain = op.regions().len() == 0 && !op.is_terminator() && op.next().is_some();
    is_plain
        && !op.name().split_once('.').is_some_and(|(dialect, _)| DECLARING.contains(&dialect))
        && !op.operands().chain(op.results()).any(|value| value.kind().is_memref())
}

/// A cast that holds an op's place, operands and results.
struct StandIn<'c> {
    cast: Op<'c>,
    original: OwnedOp<'c>,
}

impl<'c> StandIn<'c> {
    fn replace(op: Op<'c>) -> Option<Self> {
        let (operands, results): (Vec<_>, Vec<_>) =
            (op.operands().collect(), op.results().map(Value::kind).collect());
        let parts = Parts { operands: &operands, results: &results, ..Parts::default() };
        let cast = op.block()?.insert(Some(op), OwnedOp::create(CAST, op.location(), parts));
        op.results().zip(cast.results()).for_each(|(result, held)| result.replace_uses(held));
        // The analysis looks for the block of every user.
        op.set_operands(&[]);
        Some(Self { cast, original: op.take() })
    }

    fn restore(self) {
        let Some(block) = self.cast.block() else { return };
        let op = block.insert(Some(self.cast), self.original);
        op.set_operands(&self.cast.operands().collect::<Vec<_>>());
        self.cast.results().zip(op.results()).for_each(|(held, result)| held.replace_uses(result));
        self.cast.erase();
    }
}

fn cast<'c>(
    value: Value<'c>,
    to: Type<'c>,
    beside: Op<'c>,
    before: Option<Op<'c>>,
) -> Option<(Op<'c>, Value<'c>)> {
    let parts = Parts { operands: &[value], results: &[to], ..Parts::default() };
    let cast = beside.block()?.insert(before, OwnedOp::create(CAST, beside.location(), parts));
    Some((cast, cast.results().next()?))
}

/// Makes the program's own memrefs cross `op` as values of no type, and returns the casts.
fn hide<'c>(op: Op<'c>, function: Op<'c>, own: &OwnResults<'c>) -> Vec<Op<'c>> {
    let none = op.context().none_type();
    let hide_one = |position: usize| {
        if op.is("func.return") {
            let (cast, hidden) = cast(op.operands().nth(position)?, none, op, Some(op))?;
            op.set_operand(position, hidden);
            return Some(cast);
        }
        let result = op.results().nth(position)?;
        let (cast, restored) = cast(result, result.kind(), op, op.next())?;
        result.replace_uses(restored);
        cast.set_operand(0, result);
        result.set_kind(none);
        Some(cast)
    };
    crossing(op, function, own)
        .into_iter()
        .filter(|(_, is_own)| *is_own)
        .filter_map(|(position, _)| hide_one(position))
        .collect()
}

fn reveal(cast: Op<'_>) {
    if let Some((input, output)) = cast.operands().next().zip(cast.results().next()) {
        if output.kind().is_memref() {
            input.set_kind(output.kind());
        }
        output.replace_uses(input);
        cast.erase();
    }
}
