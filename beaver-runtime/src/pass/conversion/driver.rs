//! Runs a conversion, removes its casts, and reports what is left over.
//!
//! MLIR's driver only orders the ops and hears of each edit. It runs without rollback, and would abort on an op that it
//! cannot convert. So `Run` decides which ops are wanted, tries their patterns, and itself names each op that is still
//! illegal at the end.

use super::lowering::{Lowering, listed};
use super::rules::{Conversion, Legality, Line, Replace, Rule};
use super::structural::can_follow;
use super::types::TypeRules;
use crate::ffi::{CAST, Converter, Listener, Loc, Op, Rewriter, Value, convert, reconcile};
use crate::ir::{Builder, Few, Indexes, Position, Session, check_verifiable, guarded, refuse};
use crate::pass::names::check_name;
use crate::support::{Error, ErrorKind, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// How often an op may be replaced by one that must be replaced too.
const GENERATIONS: usize = 100;

struct Run<'r> {
    conversion: &'r Conversion<'r>,
    root: Op<'static>,
    types: TypeRules<'r>,
    reader: Session,
    indexes: Rc<Indexes>,
    /// The ops around the one that was converted last. MLIR asks again about each of them that a pattern changes, and
    /// the answer takes a look at all its blocks. So they wait for the next round.
    enclosing: RefCell<Few<Op<'static>>>,
    legalities: FxHashMap<&'r [u8], &'r Rule<Legality<'r>>>,
    patterns: FxHashMap<&'r [u8], Vec<&'r Rule<Replace<'r>>>>,
    /// The ops that nothing would convert.
    settled: RefCell<FxHashSet<Op<'static>>>,
    /// For each op that a pattern made and that needs converting, how many ops came before it.
    generations: RefCell<FxHashMap<Op<'static>, usize>>,
    unchecked: RefCell<FxHashSet<Op<'static>>>,
    /// Whether MLIR has asked for an op to be converted, in this round.
    has_tried: Cell<bool>,
    failure: OnceCell<Error>,
}

/// Points `error` at an op, unless it has a location, and at the Rust code that is to blame.
fn blame(error: Error, at: Loc<'_>, line: Line) -> Error {
    let help = error.help().map_or_else(
        || format!("see the conversion at {line}"),
        |help| format!("{help}; see the conversion at {line}"),
    );
    error.or_located(at).with_help(help)
}

fn left_over(op: Op<'_>, why: &str, help: &str, line: Line) -> Error {
    let message = format!("`{}` is left over, {why}", op.name());
    blame(Error::new(ErrorKind::Callback, message).with_help(help), op.location(), line)
}

impl<'r> Run<'r> {
    fn fail(&self, error: Error) {
        self.failure.get_or_init(|| error);
    }

    /// Whether `op` is legal, if the conversion says, and the line where it does.
    fn legality(&self, op: Op<'static>) -> Option<(bool, Line)> {
        let rule =
            self.legalities.get(op.name_bytes()).or_else(|| self.legalities.get(op.dialect()))?;
        let answer = guarded("a test of legality", || Ok((rule.code)(self.reader.op(op))));
        Some((
            answer
                .map_err(|error| self.fail(blame(error, op.location(), rule.line)))
                .unwrap_or(true),
            rule.line,
        ))
    }

    fn patterns_for(&self, op: Op<'static>) -> impl Iterator<Item = &'r Rule<Replace<'r>>> {
        let is_legal = self.legality(op).is_some_and(|(is_legal, _)| is_legal);
        let names = [op.name_bytes(), op.dialect()].into_iter().filter(move |_| !is_legal);
        names.filter_map(|name| self.patterns.get(name)).flatten().copied()
    }

    fn follows(&self, op: Op<'static>) -> bool {
        self.conversion.follows_types && can_follow(op) && self.types.old_type_in(op).is_some()
    }

    /// The values for the results of `op`, unless it stays or a pattern has erased it.
    fn replacement(
        &self,
        session: &Session,
        op: Op<'static>,
    ) -> Result<Option<Few<Value<'static>>>> {
        let handle = session.op(op);
        let types = Few::from_iter(op.results().map(Value::ty));
        let start = || {
            let builder = Builder::new(session);
            builder.move_to(Position::Before(handle)).and_then(|()| builder.locate_like(handle))?;
            Ok::<_, Error>(Lowering { builder, rules: &self.types })
        };
        for Rule { code, line, .. } in self.patterns_for(op) {
            let attempt = || {
                let cx = start()?;
                let users = Few::from_iter(op.results().map(Value::newest_user));
                let given =
                    guarded(format_args!("converting `{}`", op.name()), || Ok(code(&cx, handle)?))?;
                let (Some(given), false) = (given, handle.is_erased()) else { return Ok(None) };
                let values = cx.builder.raw_values(&given)?;
                cx.builder.check_erasable(handle, true)?;
                cx.builder.check_outside(handle, &values)?;
                let is_early = |(result, before): (Value<'static>, _)| {
                    result.newest_user().is_some_and(|user| {
                        Some(user) != before
                            && !session.is_erased(user)
                            && !session.value_dominates(result, user)
                    })
                };
                if op.results().zip(users).any(is_early) {
                    let message = format!("what replaces `{}` cannot use its results", op.name());
                    return refuse(message, "compute them from its operands");
                }
                cx.builder.move_to(Position::Before(handle))?;
                // A value that still has an old type comes from an op that is converted in turn.
                let mut converted = Few::new();
                for value in values {
                    converted.extend(cx.lowered(value)?);
                }
                cx.restored(&converted, &types, format_args!("the results for `{}`", op.name()))
                    .map(Some)
            };
            match attempt()
                .and_then(|done| session.check_mistakes().map(|()| done))
                .map_err(|error| blame(error, op.location(), line))?
            {
                None if !handle.is_erased() => {}
                done => return Ok(done),
            }
        }
        if !self.follows(op) {
            return Ok(None);
        }
        let followed = start().and_then(|cx| cx.restored(&cx.follow(op)?, &types, "the results"));
        followed.map(Some).map_err(|error| blame(error, op.location(), self.conversion.line))
    }

    fn forget(&self, op: &Op<'static>) {
        self.settled.borrow_mut().remove(op);
        self.generations.borrow_mut().remove(op);
        self.unchecked.borrow_mut().remove(op);
        self.enclosing.borrow_mut().retain(|around| around != op);
    }

    /// The driver passes over blocks that cannot be reached, so it is run on whatever it has not seen.
    fn convert_all(&self) -> Vec<Op<'static>> {
        let mut roots = vec![self.root];
        loop {
            convert(&roots, self);
            self.enclosing.take();
            let mut casts = Vec::new();
            let mut inside = usize::MAX;
            roots.clear();
            for (op, depth) in self.root.walk_with_depth().skip(1) {
                inside = if depth <= inside { usize::MAX } else { continue };
                if self.is_own_cast(op) {
                    casts.push(op);
                } else if self.is_wanted(op) {
                    inside = depth;
                    roots.push(op);
                }
            }
            // `Actions` may skip every try, and then the ops are left over.
            if roots.is_empty() || !self.has_tried.take() {
                return casts;
            }
        }
    }

    fn is_pending(&self, op: Op<'static>) -> bool {
        let is_open = self.failure.get().is_none()
            && op != self.root
            && !op.is(CAST)
            && !self.settled.borrow().contains(&op);
        is_open && (self.patterns_for(op).next().is_some() || self.follows(op))
    }

    fn is_own_cast(&self, op: Op<'static>) -> bool {
        op.is(CAST) && self.types.old_type_in(op).is_some()
    }

    fn check_remaining(&self, op: Op<'static>) -> Result<()> {
        let Conversion { is_full, removes_types, line, .. } = *self.conversion;
        match self.legality(op) {
            Some((false, line)) => {
                Err(left_over(op, "and is illegal", "add a pattern that takes it", line))
            }
            None if is_full => Err(left_over(
                op,
                "and is not legal",
                "mark it `legal`, or add a pattern that takes it",
                line,
            )),
            _ if removes_types && let Some(ty) = self.types.old_type_in(op) => Err(left_over(
                op,
                &format!("and still has the type `{ty}`"),
                "lower that op's dialect first",
                line,
            )),
            _ => Ok(()),
        }
    }

    fn materialise(&self, session: &Session, cast: Op<'static>) -> Result<()> {
        let builder = Builder::new(session);
        let handle = session.op(cast);
        builder.move_to(Position::Before(handle)).and_then(|()| builder.locate_like(handle))?;
        let inputs = handle.operands();
        let types = Vec::from_iter(handle.results().iter().map(|result| result.ty()));
        let mut makers = self.conversion.materialisations.iter();
        let first = || {
            Ok(makers.find_map(|make| make(&builder, &inputs, &types).transpose()).transpose()?)
        };
        let (from, to) =
            (listed(cast.operands().map(Value::ty)), listed(cast.results().map(Value::ty)));
        match guarded("a materialisation", first)? {
            Some(made) if made.iter().map(|value| value.ty()).eq(types.iter().copied()) => {
                builder.replace(handle, &made)
            }
            Some(made) => Err(Error::new(
                ErrorKind::Callback,
                format!(
                    "a materialisation must give {to}, and gave {}",
                    listed(made.iter().map(|value| value.raw.ty()))
                ),
            )),
            None => {
                let is_for_user = cast.results().any(|result| !self.types.keeps(result.ty()));
                let user = cast.results().flat_map(Value::uses).map(|(user, _)| user).next();
                let stays = if is_for_user { user } else { cast.operands().find_map(Value::owner) }
                    .unwrap_or(cast);
                let message = format!(
                    "`{}` is left over, and nothing makes {to} from {from} for it",
                    stays.name()
                );
                Err(Error::new(ErrorKind::Callback, message)
                    .with_help("convert that op too, or add a way with `materialise`")
                    .located(stays.location()))
            }
        }
    }

    fn finish(&self, casts: &[Op<'static>]) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)?;

        reconcile(casts);
        self.indexes.clear();
        let mut casts = Vec::new();
        for op in self.root.walk().skip(1) {
            if self.is_own_cast(op) {
                casts.push(op)
            } else {
                self.check_remaining(op)?
            }
            if self.unchecked.borrow().contains(&op) {
                check_verifiable(op)?
            }
        }

        let session = Session::new(self.root, None).sharing(&self.indexes);
        for cast in casts {
            self.materialise(&session, cast)
                .map_err(|error| blame(error, cast.location(), self.conversion.line))?;
        }
        self.failure.get().cloned().map_or_else(|| session.check_well_formed(), Err)
    }
}

impl Converter for Run<'_> {
    fn is_wanted(&self, op: Op<'static>) -> bool {
        // MLIR goes through moved ops from the inside out, but the pattern of an op may take its terminators along.
        let waits =
            || op.is_terminator() && op.parent().is_some_and(|parent| self.is_pending(parent));
        !self.enclosing.borrow().contains(&op) && self.is_pending(op) && !waits()
    }

    fn convert(&self, op: Op<'static>, rewriter: Rewriter<'static>) {
        self.has_tried.set(true);
        let generation = self.generations.borrow().get(&op).map_or(1, |earlier| earlier + 1);
        if generation > GENERATIONS {
            let line = self.patterns_for(op).next().map_or(self.conversion.line, |rule| rule.line);
            let message = format!("after being replaced {GENERATIONS} times");
            return self.fail(left_over(
                op,
                &message,
                "check that it is not replaced by an op like itself",
                line,
            ));
        }
        self.enclosing.replace(op.ancestors().skip(1).collect());
        let session = Session::new(self.root, Some(rewriter)).sharing(&self.indexes);
        let values =
            self.replacement(&session, op).map_err(|error| self.fail(error)).ok().flatten();
        if values.is_none() {
            self.settled.borrow_mut().insert(op);
        }
        self.unchecked.borrow_mut().extend(session.take_unchecked());
        for made in session.take_touched() {
            let is_enclosing = self.enclosing.borrow().contains(&made);
            if made != op && (is_enclosing || self.is_wanted(made)) {
                self.generations.borrow_mut().insert(made, generation);
            }
        }
        for erased in session.erased().iter() {
            self.forget(erased);
        }
        drop(session);
        if let Some(values) = values {
            let forget = |inner| {
                self.forget(&inner);
                self.indexes.op_erased(inner);
            };
            if op.regions().len() == 0 {
                forget(op)
            } else {
                op.walk().for_each(forget)
            }
            rewriter.replace(op, &values);
        }
    }

    fn panicked(&self, message: String) {
        self.fail(Error::new(ErrorKind::Panic, format!("the conversion panicked: {message}")));
    }
}

pub(crate) fn run(outer: &mut Session, conversion: &Conversion<'_>) -> Result<()> {
    outer.hand_over()?;
    let root = outer.root;
    for Rule { name, line, .. } in &conversion.legalities {
        check_name(root.context(), name, format_args!("the conversion at {line}"))?;
    }
    for Rule { name, line, .. } in &conversion.patterns {
        check_name(root.context(), name, format_args!("the conversion at {line}"))?;
    }
    let mut patterns = FxHashMap::<_, Vec<_>>::default();
    for rule in &conversion.patterns {
        patterns.entry(rule.name.as_bytes()).or_default().push(rule);
    }
    let indexes = Rc::default();
    let run = Run {
        conversion,
        root,
        types: TypeRules::new(&conversion.type_rules, root),
        reader: Session::for_reading(root).sharing(&indexes),
        indexes,
        enclosing: RefCell::default(),
        legalities: conversion.legalities.iter().map(|rule| (rule.name.as_bytes(), rule)).collect(),
        patterns,
        settled: RefCell::default(),
        has_tried: Cell::new(false),
        generations: RefCell::default(),
        unchecked: RefCell::default(),
        failure: OnceCell::new(),
    };
    if conversion.follows_types {
        // The root keeps its signature, so what it returns stays too. Its other blocks follow the branches to them.
        run.settled.borrow_mut().extend(
            root.blocks()
                .filter_map(|block| block.terminator())
                .filter(|last| last.successors().len() == 0 && can_follow(*last)),
        );
        let session = Session::new(root, None).sharing(&run.indexes);
        let cx = Lowering { builder: Builder::new(&session), rules: &run.types };
        for block in root.regions().flat_map(|region| region.blocks().skip(1)) {
            cx.convert_arguments(block)?;
        }
    }
    run.finish(&run.convert_all())
}
