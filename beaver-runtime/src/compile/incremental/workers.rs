//! Shares the pieces that must be compiled out among threads, one shard for each.
//!
//! Each thread has a context of its own, so that a pass on a module may load dialects as it always can. The calling
//! thread works on the first shard and tells the others what to do. All take each step together, so that a timing, a
//! crash or a timeout belongs to one step.

use super::shard::{Outcome, Shard, Stop};
use super::split::{Piece, Split};
use super::stored::EncodedPiece;
use crate::artifact::{Detached, Found, SignatureLog, attach, detach, unreadable};
use crate::compile::flatten::{FlatStep, preloads};
use crate::compile::step::{Compile, Instrument, with_compile};
use crate::ffi::native_stack_size;
use crate::observe::Phase;
use crate::support::{Error, ErrorKind};
use beaver_plan::__internal::Node;
use std::cmp::Reverse;
use std::sync::mpsc::{Receiver, Sender, channel};

enum Command<'c> {
    /// Take this piece, from its bytecode and its constants. It alone gets no reply.
    Add(usize, Vec<u8>, Found<'c>),
    Report,
    Run(usize),
    Finish,
}

enum Reply {
    /// The first step that the shard still needs.
    Next(usize),
    Finished(Vec<(usize, EncodedPiece)>),
}

struct Worker<'c> {
    commands: Sender<Command<'c>>,
    replies: Receiver<Outcome<Reply>>,
}

/// The pieces that the cache lacks, and the steps to take them through.
pub(super) struct Workload<'s, 'a> {
    pub(super) compile: Compile<'a>,
    pub(super) steps: &'s [FlatStep<'s>],
    pub(super) instrument: Instrument<'s>,
    pub(super) is_explicit: bool,
    pub(super) split: &'s Split<'a>,
    pub(super) missing: &'s [usize],
}

impl<'a> Workload<'_, 'a> {
    pub(super) fn run(&self, log: &SignatureLog<'a>) -> Result<Vec<(usize, EncodedPiece)>, Stop> {
        let Self { compile, steps, split, .. } = *self;
        if self.missing.is_empty() {
            return Ok(Vec::new());
        }
        let job = compile.job;
        let pieces = &split.pieces[..];
        let dialects = &compile.context.handle().dialects(true);
        std::thread::scope(|threads| {
            let mut workers = Vec::new();
            for _ in 1..self.shard_count() {
                let (commands, inbox) = channel();
                let (outbox, replies) = channel();
                let work = move || {
                    let served = with_compile(job, None, |compile| {
                        for dialect in dialects {
                            compile.context.handle().load_dialect(dialect);
                        }
                        serve(compile, pieces, steps, inbox, &outbox)
                    });
                    let finished = served.unwrap_or_else(|error| Err((0, error.into())));
                    let _ = outbox.send(finished.map(Reply::Finished));
                };
                let thread = std::thread::Builder::new()
                    .name("beaver-pieces".to_owned())
                    .stack_size(native_stack_size(&job.executor.limits));
                if thread.spawn_scoped(threads, work).is_ok() {
                    workers.push(Worker { commands, replies });
                }
            }
            let shares = self.share_out(workers.len() + 1);
            for (worker, share) in workers.iter().zip(&shares[1..]) {
                for &number in share {
                    let module = split.module_of(&pieces[number], log);
                    // Their bytes belong to the context, and outlive this copy.
                    let constants = detach(module.op(), Detached::LargeAndResources);
                    let bytecode = module.op().bytecode(None).unwrap_or_default();
                    let _ = worker.commands.send(Command::Add(number, bytecode, constants));
                }
            }
            let mut shard = Shard::new(compile, steps, self.instrument);
            let add_own = || {
                for &number in &shares[0] {
                    shard.add(number, &pieces[number], split.module_of(&pieces[number], log))?;
                }
                Ok(Reply::Next(shard.next()))
            };
            let mut replies = broadcast(&workers, || Command::Report, add_own)?;
            let next = |reply: &Reply| match reply {
                Reply::Next(step) if *step < steps.len() => Some(*step),
                _ => None,
            };
            while let Some(step) = replies.iter().filter_map(next).min() {
                let own = || shard.run(step).map(|()| Reply::Next(shard.next()));
                let run = || broadcast(&workers, || Command::Run(step), own);
                replies = job.report.step(&steps[step].path, run)?;
            }
            let own = || shard.finish().map(Reply::Finished);
            let finish = || broadcast(&workers, || Command::Finish, own);
            let mut finished = Vec::new();
            for reply in job.report.span(Phase::Serialise, "write the pieces", finish)? {
                if let Reply::Finished(pieces) = reply {
                    finished.extend(pieces);
                }
            }
            Ok(finished)
        })
    }

    fn shard_count(&self) -> usize {
        let Self { compile, missing, .. } = *self;
        if compile.step_options.is_observed
            || compile.step_options.logs_diagnostics
            || !compile.context.handle().has_threads()
            || Node::all(&compile.parts.steps).into_iter().any(preloads)
        {
            return 1;
        }
        // A stock plan is done with a few small pieces before another context is ready.
        let weight: usize = missing.iter().map(|piece| self.split.pieces[*piece].weight).sum();
        let worthwhile =
            if self.is_explicit { usize::MAX } else { (missing.len() / 4).max(weight / 500) };
        compile.executor.threads().min(missing.len()).min(worthwhile).max(1)
    }

    /// The pieces of each of `count` shards, in order and of about equal weight.
    fn share_out(&self, count: usize) -> Vec<Vec<usize>> {
        /// Setting up the passes for a piece takes about as long as this many ops do.
        const OVERHEAD: usize = 20;
        let mut heaviest_first = self.missing.to_vec();
        heaviest_first.sort_by_key(|piece| Reverse(self.split.pieces[*piece].weight));
        let mut shares = vec![Vec::new(); count];
        let mut weights = vec![0; count];
        for piece in heaviest_first {
            let lightest = (0..count).min_by_key(|shard| weights[*shard]).unwrap_or(0);
            weights[lightest] += self.split.pieces[piece].weight + OVERHEAD;
            shares[lightest].push(piece);
        }
        for share in &mut shares {
            share.sort_unstable();
        }
        shares
    }
}

/// Gives every worker a command while this thread does its `own` part. It returns all the replies, or else the failure
/// of the first piece that has one.
fn broadcast<'c>(
    workers: &[Worker<'c>],
    command: impl Fn() -> Command<'c>,
    own: impl FnOnce() -> Outcome<Reply>,
) -> Result<Vec<Reply>, Stop> {
    for worker in workers {
        let _ = worker.commands.send(command());
    }
    // Such a thread's panic is passed on as it is joined.
    let gone = |_| Err((0, Error::new(ErrorKind::Panic, "a thread has panicked").into()));
    let mut replies = vec![own()];
    replies.extend(workers.iter().map(|worker| worker.replies.recv().unwrap_or_else(gone)));
    replies.sort_by_key(|reply| reply.as_ref().err().map(|(piece, _)| *piece));
    replies.into_iter().map(|reply| reply.map_err(|(_, stop)| stop)).collect()
}

/// A worker's main loop. It ends early if the commands do.
fn serve(
    compile: Compile<'_>,
    pieces: &[Piece],
    steps: &[FlatStep<'_>],
    commands: Receiver<Command<'_>>,
    replies: &Sender<Outcome<Reply>>,
) -> Outcome<Vec<(usize, EncodedPiece)>> {
    let mut shard = Shard::new(compile, steps, &|_| Ok(()));
    for command in commands {
        match command {
            Command::Add(number, bytecode, constants) => {
                let failed = |error: Error| (number, error.into());
                let module = compile.context.handle().parse_unverified(&bytecode, "<piece>");
                let module = module.ok_or_else(|| failed(unreadable(compile.context)))?;
                attach(module.op(), |digest| *constants.get(&digest)?).map_err(failed)?;
                shard.add(number, &pieces[number], module)?;
                continue;
            }
            Command::Report => {}
            Command::Run(step) => shard.run(step)?,
            Command::Finish => return shard.finish(),
        }
        let _ = replies.send(Ok(Reply::Next(shard.next())));
    }
    Ok(Vec::new())
}
