//! Divides a very long function into parts that it calls in turn.
//!
//! LLVM's schedulers, its register allocator and several of its loop passes take quadratic time in the size of a block or
//! of a function. Parts of a bounded size keep the whole linear, and each is long enough to hide the cost of its call.

use crate::ffi::{BlockSummary, Definition, Machine, Module};
use std::ops::Range;

/// A function of fewer instructions stays whole, and so does such a loop in a longer function.
const LONG: usize = 4000;
/// A part ends at its first chance after so many instructions.
const PART: usize = 500;
const SHORTEST: usize = PART / 4;

pub(super) fn divide_long_functions(module: &Module, machine: &Machine) -> Result<(), String> {
    let long_functions = || {
        let size = |function: &Definition<'_>| -> usize {
            function.blocks().iter().map(|block| block.size).sum()
        };
        module.divisible_functions().into_iter().filter(move |function| size(function) > LONG)
    };
    if long_functions().next().is_none() {
        return Ok(());
    }
    // Variables and memref descriptors would otherwise cross into each part in memory.
    module.optimise(machine, Some("function(sroa,early-cse,adce)"))?;
    for function in long_functions() {
        function.split_blocks(PART);
        function.extract(&Flow::of(function.blocks()).parts());
    }
    Ok(())
}

struct Flow {
    blocks: Vec<BlockSummary>,
    predecessors: Vec<Vec<usize>>,
}

impl Flow {
    fn of(blocks: Vec<BlockSummary>) -> Self {
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (position, block) in blocks.iter().enumerate() {
            for successor in &block.successors {
                predecessors[*successor].push(position);
            }
        }
        Self { blocks, predecessors }
    }

    /// Whether it only reports a failed check. It goes with the block that has the check, wherever it lies.
    fn is_dead_end(&self, position: usize) -> bool {
        let block = &self.blocks[position];
        block.successors.is_empty()
            && !block.needs_frame
            && self.predecessors[position].len() == 1
            && block.size < SHORTEST
    }

    fn parts(&self) -> Vec<Vec<usize>> {
        let mut parts = Vec::new();
        let mut start = 0;
        while start < self.blocks.len() {
            let Some(range) = self.part_from(start) else {
                start += 1;
                continue;
            };
            start = range.end;
            let own = range.filter(|position| !self.is_dead_end(*position));
            let with_dead_ends = |position: usize| {
                let successors = self.blocks[position].successors.iter().copied();
                [position].into_iter().chain(successors.filter(|next| self.is_dead_end(*next)))
            };
            parts.push(own.flat_map(with_dead_ends).collect());
        }
        parts
    }

    /// Neighbouring blocks that are entered only through the first, and that have all of any loop which starts among them.
    fn part_from(&self, start: usize) -> Option<Range<usize>> {
        let (mut size, mut last_predecessor) = (0, start);
        let mut best = None;
        for (position, block) in self.blocks.iter().enumerate().skip(start) {
            if self.is_dead_end(position) && position != start {
                continue;
            }
            let predecessors = &self.predecessors[position];
            let is_side_entrance =
                position != start && predecessors.iter().any(|from| *from < start);
            size += block.size;
            if block.needs_frame || is_side_entrance || self.is_dead_end(position) || size > LONG {
                break;
            }
            last_predecessor = predecessors.iter().copied().fold(last_predecessor, usize::max);
            if last_predecessor <= position && size >= SHORTEST {
                best = Some(start..position + 1);
                if size >= PART {
                    break;
                }
            }
        }
        best
    }
}
