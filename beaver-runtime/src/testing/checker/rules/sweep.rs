//! Calls both functions of a case on each of its rows, in one worker process, and picks out the rows that look wrong.
//!
//! Code cannot go on after undefined behaviour, and a new process for each division by zero would take minutes. So the
//! calls are made on a thread, which stays behind for good at such a row while a new one takes the next.

use super::cases::Case;
use super::rows::{Rows, mask, scalars};
use crate::artifact::Number;
use crate::ffi::{Worker, redirect_output};
use crate::jit::{Array, Entry};
use crate::support::{Unpoisoned, encode};
use crate::testing::checker::host;
use crate::testing::checker::program::Program;
use serde::{Deserialize, Serialize};
use std::io::{BufReader, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

/// The oracle excuses floats that are close, so it is shown the rows that differ the most.
const MOST_SUSPECTS: usize = 6;
const MOST_THREADS: usize = 512;
const STACK: usize = 1 << 20;
const LIMIT: Duration = Duration::from_secs(60);

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    /// The first row that has not been tried.
    next: usize,
    dropped: usize,
    /// How far the sides are apart, and at which row, with the farthest first.
    suspects: Vec<(u64, usize)>,
}

pub(super) struct Swept {
    pub(super) compared: usize,
    pub(super) dropped: usize,
    pub(super) suspects: Vec<Vec<Array>>,
}

/// What the threads of a worker share.
struct Sweep {
    rows: Rows,
    entries: [Entry; 2],
    results: Vec<Number>,
    row: AtomicUsize,
    is_on_the_right: AtomicBool,
    tally: Mutex<Tally>,
}

/// How many floats lie between two, or the most for any other difference.
fn distance(number: Number, left: u64, right: u64) -> u64 {
    let [left, right] = [left, right].map(|bits| bits & mask(number));
    match number {
        _ if left == right => 0,
        Number::Float(format) => match [left, right].map(|bits| format.decode(bits).is_nan()) {
            [true, true] => 0,
            [false, false] => left.abs_diff(right),
            _ => u64::MAX,
        },
        _ => u64::MAX,
    }
}

impl Tally {
    fn suspect(&mut self, distance: u64, row: usize) {
        let rank = self.suspects.partition_point(|(other, _)| *other >= distance);
        self.suspects.insert(rank, (distance, row));
        self.suspects.truncate(MOST_SUSPECTS);
    }
}

impl Sweep {
    /// Notes that the side which is running has no defined result.
    fn note_breach(&self, row: usize) {
        let mut tally = self.tally.lock().unpoisoned();
        if self.is_on_the_right.load(Relaxed) {
            // No oracle excuses this, so the other rows do not matter.
            tally.suspects = vec![(u64::MAX, row)];
            self.row.store(self.rows.count(), Relaxed);
        } else {
            tally.dropped += 1;
            self.row.store(row + 1, Relaxed);
        }
    }

    /// Returns whether the result is defined.
    fn call(&self, side: usize, arguments: &[u64], results: &mut [u64]) -> bool {
        self.is_on_the_right.store(side == 1, Relaxed);
        // SAFETY: `sweep` has checked that all parameters and results are numbers of one slot each, and has counted them.
        unsafe { self.entries[side].invoke_on_slots(arguments, results) };
        host::take_breach().is_none()
    }

    fn run_rows(&self) {
        let count = self.rows.count();
        let mut arguments = vec![0; self.rows.width()];
        let mut left = vec![0; self.results.len()];
        let mut right = left.clone();
        while let row = self.row.load(Relaxed)
            && row < count
        {
            self.rows.fill(row, &mut arguments);
            if !self.call(0, &arguments, &mut left) || !self.call(1, &arguments, &mut right) {
                self.note_breach(row);
                continue;
            }
            if left != right {
                let pairs = self.results.iter().zip(left.iter().zip(&right));
                let farthest =
                    pairs.map(|(number, (left, right))| distance(*number, *left, *right)).max();
                if let Some(distance @ 1..) = farthest {
                    self.tally.lock().unpoisoned().suspect(distance, row);
                }
            }
            self.row.store(row + 1, Relaxed);
        }
    }

    /// Goes through as many rows as one process has threads for.
    fn serve(self: &Arc<Self>) -> Tally {
        let (sender, ended) = mpsc::channel();
        let breached = sender.clone();
        host::end_with(move |_| {
            let _ = breached.send(true);
            loop {
                std::thread::park();
            }
        });
        for _ in 0..MOST_THREADS {
            let sweep = Arc::clone(self);
            let finished = sender.clone();
            let thread = std::thread::Builder::new().stack_size(STACK).spawn(move || {
                sweep.run_rows();
                let _ = finished.send(false);
            });
            if thread.is_err() || ended.recv() != Ok(true) {
                break;
            }
            host::take_breach();
            self.note_breach(self.row.load(Relaxed));
        }
        Tally {
            next: self.row.load(Relaxed),
            ..std::mem::take(&mut self.tally.lock().unpoisoned())
        }
    }
}

/// It is `None` if the case takes or gives more than plain numbers, or if its code crashes or hangs.
pub(super) fn sweep(program: &Program, case: &Case) -> Option<Swept> {
    let [left, right] = case.functions.each_ref().map(|name| program.entry(name).ok());
    let entries = [left?, right?];
    let signature = &entries[0].signature;
    let results = signature.result_ports();
    if results.iter().any(|port| port.buffer.is_some()) || results.is_empty() || program.has_state {
        return None;
    }
    let results = scalars(&Vec::from_iter(results.iter().map(|port| port.zeroed(&[]))))?;
    let rows = Rows::new(case, signature)?;
    if entries
        .iter()
        .any(|entry| entry.result_slots != results.len() || entry.signature.text != signature.text)
    {
        return None;
    }
    let sweep = Arc::new(Sweep {
        rows,
        entries,
        results,
        row: AtomicUsize::new(0),
        is_on_the_right: AtomicBool::new(false),
        tally: Mutex::default(),
    });
    let mut tally = Tally::default();
    while tally.next < sweep.rows.count() {
        let start = tally.next;
        sweep.row.store(start, Relaxed);
        *sweep.tally.lock().unpoisoned() = tally;
        let worker = Worker::spawn(|mut parent| {
            let is_quiet = tempfile::tempfile().and_then(|output| redirect_output(&output)).is_ok();
            if is_quiet && program.start().is_ok() {
                let _ = parent.write_all(&encode(&sweep.serve()));
            }
        });
        let worker = worker.ok()?;
        tally = rmp_serde::from_read(BufReader::new(worker.output(Some(Instant::now() + LIMIT))))
            .ok()?;
        if tally.next == start {
            return None;
        }
    }
    let suspects = tally.suspects.iter().map(|(_, row)| sweep.rows.arrays(*row)).collect();
    Some(Swept { compared: tally.next - tally.dropped, dropped: tally.dropped, suspects })
}
