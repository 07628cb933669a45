//! One try of one rule on one op.
//!
//! Whether a constant fits may show only when part of the right side has been built. So an attempt lists the ops that it
//! makes, and takes them back if the rule turns out not to apply.

use crate::ir::{Builder, Few, Op, Type, Value, View};
use crate::support::{Error, ErrorKind};
use std::cell::{Cell, RefCell};

/// Why a right side was not finished.
#[doc(hidden)]
pub enum Stop {
    /// The rule does not apply here.
    Unfit,
    /// Nothing has said yet which type this is to have.
    Untyped(&'static str),
    /// The rule's own code gave this error.
    Failed(Error),
    /// This error already names the rule.
    Blamed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(crate) type Step<T = ()> = Result<T, Stop>;

/// What becomes of a rule that matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// It is an action, which may be watched or skipped, and what it makes is verified.
    Driven,
    /// It replaces the op, and nothing else is done.
    Direct,
    /// Its right side is built, and the op stays.
    Beside,
}

#[doc(hidden)]
pub struct Attempt<'t, 'a> {
    /// The rule's name, after that of its set.
    pub(super) rule: &'static str,
    pub(super) builder: &'t Builder<'a>,
    pub(super) root: Op<'a>,
    mode: Mode,
    made: RefCell<Few<Op<'a>>>,
    replacement: RefCell<Few<Value<'a>>>,
    has_applied: Cell<bool>,
}

/// What a name on the right can give in place of results.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot replace an op's result",
    label = "expected a value",
    note = "write a number as `constant(..)`, and an op as `dialect::op(..)`"
)]
pub trait Values<'a> {
    fn values(&self) -> Few<Value<'a>>;
}

impl<'a> Values<'a> for Value<'a> {
    fn values(&self) -> Few<Value<'a>> {
        Few::from_elem(*self, 1)
    }
}

impl<'a> Values<'a> for Vec<Value<'a>> {
    fn values(&self) -> Few<Value<'a>> {
        Few::from_slice(self)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, V: View<'a>> Values<'a> for V {
    fn values(&self) -> Few<Value<'a>> {
        self.raw.results().map(|raw| self.session.value(raw)).collect()
    }
}

impl<'t, 'a> Attempt<'t, 'a> {
    #[inline]
    pub(super) fn new(
        rule: &'static str,
        builder: &'t Builder<'a>,
        root: Op<'a>,
        mode: Mode,
    ) -> Self {
        Self {
            rule,
            builder,
            root,
            mode,
            made: RefCell::default(),
            replacement: RefCell::default(),
            has_applied: Cell::new(false),
        }
    }

    /// What replaces the root's results, if the rule has applied.
    #[inline]
    pub(super) fn finish(self) -> Option<Few<Value<'a>>> {
        self.has_applied.get().then(|| self.replacement.into_inner())
    }

    pub fn builder(&self) -> &'t Builder<'a> {
        self.builder
    }

    pub(super) fn note_made(&self, op: Op<'a>) {
        self.made.borrow_mut().push(op);
    }

    /// Runs `build`, and takes back what it made unless it succeeds.
    pub(super) fn tentatively<T>(&self, build: impl FnOnce() -> Step<T>) -> Step<T> {
        let session = self.builder.session;
        let had_changed = session.has_changed();
        let count = self.made.borrow().len();
        let outcome = build();
        if matches!(outcome, Err(Stop::Unfit | Stop::Untyped(_))) {
            for op in self.made.borrow_mut().drain(count..).rev() {
                self.builder.erase(op)?;
                // Otherwise the driver would try the ops that define the operands once more.
                op.raw.set_operands(&[]);
            }
            session.has_changed.set(had_changed);
        }
        outcome
    }

    /// The type of the first of the root's results that has no replacement yet.
    pub fn next_type(&self) -> Option<Type<'a>> {
        let next = self.root.raw.results().nth(self.replacement.borrow().len())?;
        Some(self.builder.session.ty(next.ty()))
    }

    /// Replaces the next results by values that are already there, if those have the right types.
    pub fn reuse(&self, values: &impl Values<'a>) -> Step {
        for value in values.values() {
            if self.next_type().is_some_and(|wanted| wanted != value.ty()) {
                return Err(Stop::Unfit);
            }
            self.add_result(value);
        }
        Ok(())
    }

    pub fn add_result(&self, value: Value<'a>) {
        self.replacement.borrow_mut().push(value);
    }

    pub fn add_results(&self, op: Op<'a>) {
        self.replacement.borrow_mut().extend(op.raw.results().map(|raw| op.session.value(raw)));
    }

    pub(super) fn mistake(&self, what: std::fmt::Arguments<'_>, help: &str) -> Error {
        let message = format!("the rule `{}` {what}", self.rule);
        Error::new(ErrorKind::Callback, message).with_help(help).located(self.root.raw.location())
    }

    /// `error` as one of this rule's.
    pub(super) fn blame(&self, what: &str, error: &Error) -> Error {
        let help = error.help().unwrap_or("mend it, or give it a guard that leaves this case out");
        self.mistake(format_args!("{what}: {}", error.summary()), help)
    }

    fn check_replacement(&self, values: &[Value<'a>]) -> Result<(), Error> {
        let results = self.root.raw.results();
        if results.len() != values.len() {
            let (count, given) = (results.len(), values.len());
            let root = self.root.name();
            return Err(self.mistake(
                format_args!("gives {given} value(s) for the {count} result(s) of `{root}`"),
                "write one for each result, as `(first, second)`, or `()` for none",
            ));
        }
        match results.zip(values).find(|(result, value)| result.ty() != value.raw.ty()) {
            Some((result, value)) => Err(self.mistake(
                format_args!("replaces a `{}` by a `{}`", result.ty(), value.ty()),
                "convert the value, or give the rule a guard on the types",
            )),
            None => Ok(()),
        }
    }

    fn replace(&self, right: &dyn Fn() -> Step) -> Result<(), Error> {
        self.replacement.borrow_mut().clear();
        match self.tentatively(right) {
            Ok(()) => {}
            Err(Stop::Unfit) => return Ok(()),
            Err(Stop::Blamed(error)) => return Err(error),
            Err(Stop::Untyped(what)) => {
                return Err(self.mistake(
                    format_args!("makes `{what}` where nothing says which type that has"),
                    "give the type as its last argument, such as `x.ty()` or `\"i32\"`",
                ));
            }
            Err(Stop::Failed(error)) => {
                return Err(self.blame("cannot build its right side", &error));
            }
        }
        let values = self.replacement.borrow();
        self.check_replacement(&values)?;
        if self.mode != Mode::Beside {
            let replaced = self.builder.replace(self.root, &values);
            replaced.map_err(|error| self.blame("cannot replace its root", &error))?;
        }
        if self.mode == Mode::Driven {
            let verified = self.builder.session.verify_rewrite();
            verified.map_err(|error| self.blame("makes IR that is not valid", &error))?;
        }
        self.has_applied.set(true);
        Ok(())
    }

    /// Applies a rule that has matched, unless its action is skipped. Returns false if it does not fit, so that another
    /// way to match may be tried.
    pub fn rewrite(&self, right: &dyn Fn() -> Step) -> Step<bool> {
        let replaced = match self.mode {
            Mode::Driven => self.root.raw.as_pattern(self.rule, || self.replace(right)),
            _ => Some(self.replace(right)),
        };
        replaced
            .map_or(Ok(true), |outcome| outcome.map(|()| self.has_applied.get()))
            .map_err(Stop::Blamed)
    }
}
