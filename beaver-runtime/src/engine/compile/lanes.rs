//! Shares a scope's pieces out among threads.
//!
//! Each thread has a context of its own, so that a pass on a module may load dialects as it always can. All take
//! each step together, so that a timing, a crash or a timeout belongs to one step.

use super::lane::{Lane, Outcome, Stop};
use super::leaves::{Leaf, Separate, preloads};
use super::step::{Compile, Instrument};
use crate::base::error::{Error, ErrorKind};
use crate::engine::pieces::cut::{Cut, Piece};
use crate::engine::pieces::stored::Finished;
use crate::extend::context::context_for;
use crate::extend::registry::Declaration;
use crate::lowered::body::unreadable;
use crate::lowered::constants::{Detached, Found, attach, detach};
use crate::lowered::signature::log::SignatureLog;
use crate::native::stack::native_stack_size;
use crate::observe::events::Phase;
use crate::stock::pipelines::with_stock_callbacks;
use beaver_plan::__internal::Node;
use std::cmp::Reverse;
use std::sync::mpsc::{Receiver, Sender, channel};

/// What a helping thread is told.
enum Order<'c> {
    /// Take this piece, from its bytecode and its constants.
    Add(usize, Vec<u8>, Found<'c>),
    Report,
    Run(usize),
    Finish,
}

enum Reply {
    /// The first step that it needs.
    Next(usize),
    Finished(Vec<(usize, Finished)>),
}

struct Helper<'c> {
    orders: Sender<Order<'c>>,
    replies: Receiver<Outcome<Reply>>,
}

/// Gives every lane an order, and returns all the replies, or else the failure of the first piece that has one.
fn together<'c>(
    helpers: &[Helper<'c>],
    order: impl Fn() -> Order<'c>,
    own: impl FnOnce() -> Outcome<Reply>,
) -> Result<Vec<Reply>, Stop> {
    helpers.iter().for_each(|helper| _ = helper.orders.send(order()));
    // Such a thread's panic is passed on as it is joined.
    let gone = || Err((0, Error::new(ErrorKind::Panic, "a thread has panicked").into()));
    let others = helpers.iter().map(|helper| helper.replies.recv().unwrap_or_else(|_| gone()));
    let mut replies: Vec<_> = std::iter::once(own()).chain(others).collect();
    replies.sort_by_key(|reply| reply.as_ref().err().map(|(piece, _)| *piece));
    replies.into_iter().map(|reply| reply.map_err(|(_, stop)| stop)).collect()
}

/// The pieces of each of `count` lanes, in order and of about equal weight.
fn share_out(pieces: &[Piece], missing: &[usize], count: usize) -> Vec<Vec<usize>> {
    /// Setting up the passes for a piece takes about as long as this many ops do.
    const OVERHEAD: usize = 20;
    let (mut lanes, mut heaviest_first) = (vec![(0, Vec::new()); count], missing.to_vec());
    heaviest_first.sort_by_key(|piece| Reverse(pieces[*piece].weight));
    for piece in heaviest_first {
        if let Some((weight, lane)) = lanes.iter_mut().min_by_key(|(weight, _)| *weight) {
            *weight += pieces[piece].weight + OVERHEAD;
            lane.push(piece);
        }
    }
    lanes.iter_mut().for_each(|(_, lane)| lane.sort_unstable());
    lanes.into_iter().map(|(_, lane)| lane).collect()
}

impl<'a> Compile<'a> {
    fn lane_count(&self, pieces: &[Piece], missing: &[usize], scope: Separate) -> usize {
        let is_watched = self.options.observes()
            || self.options.manner().is_some_and(|manner| manner.expects_diagnostics);
        if is_watched
            || !self.context.handle().has_threads()
            || Node::all(&self.parts.steps).into_iter().any(preloads)
        {
            return 1;
        }
        // A stock plan is done with a few small pieces before another context is ready.
        let weight: usize = missing.iter().map(|piece| pieces[*piece].weight).sum();
        let worthwhile =
            if scope.is_asked_for { usize::MAX } else { (missing.len() / 4).max(weight / 500) };
        self.executor.threads().min(missing.len()).min(worthwhile).max(1)
    }

    /// Takes the `missing` pieces of `cut` through the steps.
    pub(super) fn run_lanes(
        &self,
        cut: &Cut<'a>,
        missing: &[usize],
        log: &SignatureLog<'a>,
        leaves: &[Leaf<'_>],
        scope: Separate,
        instrument: Instrument<'_>,
    ) -> Result<Vec<(usize, Finished)>, Stop> {
        if missing.is_empty() {
            return Ok(Vec::new());
        }
        let (pieces, dialects) = (&cut.pieces[..], &self.context.handle().dialects(true));
        let Compile {
            shelf,
            surroundings,
            executor,
            parts,
            options,
            report,
            actions,
            uncacheable,
            own_passes,
            ..
        } = *self;
        let help = |orders: Receiver<Order<'a>>, replies: &Sender<Outcome<Reply>>| {
            let context = context_for(&with_stock_callbacks(parts), None, &executor.limits, false)
                .map_err(|error| (0, error.into()))?;
            let _declaration = Declaration::new(context.handle(), parts);
            dialects.iter().for_each(|dialect| _ = context.handle().load_dialect(dialect));
            let compile = Compile {
                context: &context,
                shelf,
                surroundings,
                executor,
                parts,
                options,
                report,
                actions,
                uncacheable,
                own_passes,
            };
            let finished = compile.obey(pieces, leaves, orders, replies);
            if executor.isolated {
                std::mem::forget(context);
            }
            finished
        };
        std::thread::scope(|threads| {
            let spawn = |_| {
                let ((orders, inbox), (outbox, replies)) = (channel(), channel());
                let thread = std::thread::Builder::new()
                    .name("beaver-pieces".to_owned())
                    .stack_size(native_stack_size(&executor.limits));
                let work = move || _ = outbox.send(help(inbox, &outbox).map(Reply::Finished));
                thread.spawn_scoped(threads, work).ok().map(|_| Helper { orders, replies })
            };
            let helpers: Vec<_> =
                (1..self.lane_count(pieces, missing, scope)).filter_map(spawn).collect();
            let shares = share_out(pieces, missing, helpers.len() + 1);
            for (helper, number) in helpers
                .iter()
                .zip(&shares[1..])
                .flat_map(|(helper, share)| share.iter().map(move |number| (helper, *number)))
            {
                let module = cut.module_of(&pieces[number], log);
                // Their bytes belong to the context, and outlive this copy.
                let constants = detach(module.op(), Detached::LargeAndResources);
                let _ = helper.orders.send(Order::Add(
                    number,
                    module.op().bytecode(None).unwrap_or_default(),
                    constants,
                ));
            }
            let mut lane = Lane::new(*self, leaves, instrument);
            let mut replies = together(
                &helpers,
                || Order::Report,
                || {
                    shares[0].iter().try_for_each(|&number| {
                        lane.add(number, &pieces[number], cut.module_of(&pieces[number], log))
                    })?;
                    Ok(Reply::Next(lane.next()))
                },
            )?;
            let next =
                |reply: &Reply| if let Reply::Next(step) = reply { Some(*step) } else { None };
            while let Some(step) =
                replies.iter().filter_map(next).min().filter(|step| *step < leaves.len())
            {
                let own = || lane.run(step).map(|()| Reply::Next(lane.next()));
                replies = report
                    .step(&leaves[step].path, || together(&helpers, || Order::Run(step), own))?;
            }
            let finish =
                || together(&helpers, || Order::Finish, || lane.finish().map(Reply::Finished));
            let replies = report.span(Phase::Serialise, "write the pieces", finish)?;
            Ok(replies
                .into_iter()
                .flat_map(
                    |reply| if let Reply::Finished(pieces) = reply { pieces } else { Vec::new() },
                )
                .collect())
        })
    }

    /// The life of a helping thread's lane. It ends early if the orders do.
    fn obey(
        &self,
        pieces: &[Piece],
        leaves: &[Leaf<'_>],
        orders: Receiver<Order<'_>>,
        replies: &Sender<Outcome<Reply>>,
    ) -> Outcome<Vec<(usize, Finished)>> {
        let mut lane = Lane::new(*self, leaves, &|_| Ok(()));
        for order in orders {
            match order {
                Order::Add(number, bytecode, constants) => {
                    let module = self
                        .context
                        .handle()
                        .parse_unverified(&bytecode, "<piece>")
                        .ok_or_else(|| unreadable(self.context));
                    let module = module.and_then(|module| {
                        attach(module.op(), |digest| *constants.get(&digest)?).map(|()| module)
                    });
                    lane.add(
                        number,
                        &pieces[number],
                        module.map_err(|error| (number, error.into()))?,
                    )?;
                    continue;
                }
                Order::Report => {}
                Order::Run(step) => lane.run(step)?,
                Order::Finish => return lane.finish(),
            }
            let _ = replies.send(Ok(Reply::Next(lane.next())));
        }
        Ok(Vec::new())
    }
}
