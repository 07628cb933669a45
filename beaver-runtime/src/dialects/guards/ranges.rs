//! Keeps the passes that use integer ranges from merging blocks.
//!
//! They keep each range by the address of its value, and do not hear when a block's argument is erased. A merge makes new
//! arguments, one of which may get such an address, and so a range that is not its own.

use crate::ffi::Action;

const PASSES: [&[u8]; 2] = [b"int-range-optimizations", b"arith-int-range-narrowing"];
/// Blocks whose terminators differ in it are not alike.
const NUMBER: &str = "beaver.block";

pub(super) fn keep_blocks_apart<'a>(pass: &'a Action) -> Option<Box<dyn FnOnce() + 'a>> {
    let root = pass.op().filter(|_| PASSES.contains(&pass.name()))?;
    let later_blocks =
        root.walk().flat_map(|op| op.regions()).flat_map(|region| region.blocks().skip(1));
    for (last, number) in later_blocks.filter_map(|block| block.terminator()).zip(0..) {
        last.set_attribute(NUMBER, root.context().i64(number));
    }
    Some(Box::new(move || {
        for last in root.walk().filter(|op| op.is_terminator()) {
            last.remove_attribute(NUMBER);
        }
    }))
}
