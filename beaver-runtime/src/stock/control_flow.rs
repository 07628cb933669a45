//! How values travel through `scf` ops and branches.

use crate::ffi::{Block, Op, Value};
use rustc_hash::FxHashMap;

/// An op, and the position of one of its operands.
pub(super) type Use<'c> = (Op<'c>, usize);

/// Operands that control flow passes on, and the block arguments and results that they become.
pub(super) struct Channel<'c> {
    /// The `scf` op, or else the op around the branches.
    pub(super) op: Op<'c>,
    pub(super) sends: Vec<Use<'c>>,
    pub(super) receives: Vec<Value<'c>>,
}

/// The ops whose regions run on the thread that meets them, one at a time.
pub(super) const SEQUENTIAL: [&str; 5] =
    ["scf.for", "scf.while", "scf.if", "scf.index_switch", "scf.execute_region"];

/// The channels of `op` itself, and of the branches directly inside it.
pub(super) fn channels_of(op: Op<'_>) -> Vec<Channel<'_>> {
    let ends = |name| op.blocks().filter_map(Block::terminator).filter(move |end| end.is(name));
    let argument =
        |region, position| op.regions().nth(region)?.blocks().next()?.arguments().nth(position);
    let mut channels = Vec::new();
    if op.is_any(&SEQUENTIAL) {
        for (position, result) in op.results().enumerate() {
            let yields = || ends("scf.yield").map(|end| (end, position));
            let (sends, inner) = match op.name_bytes() {
                b"scf.for" => {
                    (yields().chain([(op, position + 3)]).collect(), argument(0, position + 1))
                }
                b"scf.while" => (
                    ends("scf.condition").map(|end| (end, position + 1)).collect(),
                    argument(1, position),
                ),
                _ => (yields().collect(), None),
            };
            channels.push(Channel {
                op,
                sends,
                receives: [result].into_iter().chain(inner).collect(),
            });
        }
    }
    if op.is("scf.while") {
        for position in 0..op.operands().len() {
            let sends = ends("scf.yield").chain([op]).map(|sender| (sender, position)).collect();
            channels.push(Channel { op, sends, receives: Vec::from_iter(argument(0, position)) });
        }
    }
    let mut jumps = FxHashMap::<_, Vec<_>>::default();
    for jump in ends("cf.br") {
        for target in jump.successors() {
            jumps.entry(target).or_default().push(jump);
        }
    }
    for block in op.regions().flat_map(|region| region.blocks().skip(1)) {
        for (position, argument) in block.arguments().enumerate() {
            let sends = jumps.get(&block).into_iter().flatten().map(|jump| (*jump, position));
            channels.push(Channel { op, sends: sends.collect(), receives: vec![argument] });
        }
    }
    channels
}
