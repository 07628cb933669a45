//! Divides a very long or deep function into parts that it calls.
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

/// A nest that is more than twice as deep is cut at each multiple of this depth.
const DEEP: usize = 12;

pub(super) fn divide_long_functions(module: &Module, machine: &Machine) -> Result<(), String> {
    let flows =
        || module.divisible_functions().into_iter().map(|function| (function, Flow::of(function)));
    if !flows().any(|(_, flow)| flow.is_long() || !flow.deep_loops().is_empty()) {
        return Ok(());
    }
    // Variables and memref descriptors would otherwise cross into each part in memory.
    module.optimise(machine, Some("function(sroa,early-cse,adce)"))?;
    // A loop that has moved may have deeper ones, for the next round.
    while flows().map(|(function, flow)| function.extract(&flow.deep_loops())).sum::<usize>() > 0 {}
    for (function, _) in flows().filter(|(_, flow)| flow.is_long()) {
        function.split_blocks(PART);
        let parts = Flow::of(function).parts();
        function.repeat_addresses(&parts);
        function.extract(&parts);
    }
    Ok(())
}

struct Flow {
    blocks: Vec<BlockSummary>,
    predecessors: Vec<Vec<usize>>,
}

impl Flow {
    fn of(function: Definition<'_>) -> Self {
        let blocks = function.blocks();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (position, block) in blocks.iter().enumerate() {
            for successor in &block.successors {
                predecessors[*successor].push(position);
            }
        }
        Self { blocks, predecessors }
    }

    fn is_long(&self) -> bool {
        self.blocks.iter().map(|block| block.size).sum::<usize>() > LONG
    }

    /// The loops that are inside `DEEP` others, in a nest that is twice as deep. A loop lies between the ends of an edge
    /// that leads back.
    fn deep_loops(&self) -> Vec<Vec<usize>> {
        let mut open = Vec::<Range<usize>>::new();
        let mut found = Vec::<Range<usize>>::new();
        for (position, predecessors) in self.predecessors.iter().enumerate() {
            while open.pop_if(|around| around.end <= position).is_some() {}
            let latch = predecessors.iter().copied().filter(|from| *from >= position).max();
            open.extend(latch.map(|latch| position..latch + 1));
            let is_new =
                |deep: &Range<usize>| found.last().is_none_or(|last| last.end <= deep.start);
            if open.len() > 2 * DEEP && is_new(&open[DEEP]) {
                found.push(open[DEEP].clone());
            }
        }
        found.retain(|range| !self.blocks[range.clone()].iter().any(|block| block.needs_frame));
        found.into_iter().map(|range| self.with_dead_ends(range)).collect()
    }

    fn with_dead_ends(&self, range: Range<usize>) -> Vec<usize> {
        let with_own = |position: usize| {
            let successors = self.blocks[position].successors.iter().copied();
            [position].into_iter().chain(successors.filter(|next| self.is_dead_end(*next)))
        };
        range.filter(|position| !self.is_dead_end(*position)).flat_map(with_own).collect()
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
            parts.push(self.with_dead_ends(range));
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
