//! A set of rules as a value, and the ways to try one of them on an op.

use super::attempt::{Attempt, Mode, Stop};
use super::shape::{OpShape, Samples};
use crate::ffi::catch;
use crate::ir::{Builder, Few, Op, Position, Value};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::{Callback, Step};
use std::fmt;

#[doc(hidden)]
pub struct Rule {
    /// Its name after that of its set, as in `simplify::cancel`.
    pub name: &'static str,
    /// The dialect of its root.
    pub dialect: &'static str,
    pub left: OpShape,
    pub samples: Samples,
    pub run: for<'t, 'a> fn(&Attempt<'t, 'a>, Op<'a>) -> Result<(), Stop>,
}

/// What the module of a `defrules!` holds.
#[doc(hidden)]
pub trait OfRules {
    const RULES: &'static [Rule];
    const PASS: Callback;
}

/// A set of rewrite rules, which [`defrules!`](crate::defrules) declares and its module's `rules()` gives.
///
/// It is a step for [`Plan::add_pass`](crate::Plan::add_pass), and [`PassContext::apply_rules`](crate::PassContext::apply_rules)
/// runs it in a Rust pass. [`check_rules`](crate::testing::check_rules) tests it. The reference is the page on
/// [rules](crate::manual::rules).
#[derive(Clone, Copy)]
pub struct Rules {
    pub(crate) pass: Callback,
    pub(crate) list: &'static [Rule],
}

#[doc(hidden)]
pub const fn rules_of<Set: OfRules>() -> Rules {
    Rules { pass: Set::PASS, list: Set::RULES }
}

/// Whether each rule's root is an op of `dialect`.
#[doc(hidden)]
pub const fn has_roots_in(rules: Rules, dialect: &str) -> bool {
    let mut list = rules.list;
    while let [rule, rest @ ..] = list {
        if !beaver_plan::__private::is_same_text(rule.dialect, dialect) {
            return false;
        }
        list = rest;
    }
    true
}

impl Rule {
    /// Tries it on `op`, before which `builder` must stand. If it applies, this gives what stands for the op's results.
    #[inline]
    pub(crate) fn try_on<'a>(
        &self,
        builder: &Builder<'a>,
        op: Op<'a>,
        mode: Mode,
    ) -> Result<Option<Few<Value<'a>>>> {
        let attempt = Attempt::new(self.name, builder, op, mode);
        match catch(|| (self.run)(&attempt, op)) {
            Ok(Err(Stop::Blamed(error))) => Err(error),
            Ok(Err(Stop::Failed(error))) => Err(attempt.blame("fails in its guard", &error)),
            Ok(_) => Ok(attempt.finish()),
            Err(panic) => {
                let message = format!("the rule `{}` panicked: {panic}", self.name);
                Err(Error::new(ErrorKind::Panic, message).located(op.raw.location()))
            }
        }
    }
}

/// A builder that stands before `op`, and gives what it makes the location of `op`.
pub(crate) fn builder_before(op: Op<'_>) -> Result<Builder<'_>> {
    let builder = Builder::new(op.session);
    builder.move_to(Position::Before(op))?;
    builder.locate_like(op)?;
    Ok(builder)
}

impl Rules {
    /// Applies the first rule that fits `op`, and returns whether there was one. Nothing is folded, erased or verified.
    pub(crate) fn apply_to(self, op: Op<'_>) -> Result<bool> {
        let name = op.raw.name_bytes();
        for rule in self.list.iter().filter(|rule| rule.left.name.as_bytes() == name) {
            if rule.try_on(&builder_before(op)?, op, Mode::Direct)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl From<Rules> for Step {
    fn from(rules: Rules) -> Self {
        rules.pass.into()
    }
}

impl From<&Rules> for Step {
    fn from(rules: &Rules) -> Self {
        rules.pass.into()
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.list.iter().map(|rule| rule.name)).finish()
    }
}

#[cfg(test)]
mod tests {
    use crate::dialects::arith;
    use crate::ir::Context;
    use beaver_macros::defrules;

    defrules! {
        mod doubling {
            rule spell_out: arith::addi(x, y) => arith::addi(arith::addi(x, constant(0)), y);
        }
    }

    #[test]
    fn one_application_folds_nothing_and_leaves_its_own_output_alone() {
        let context = Context(crate::ffi::Context::new(None));
        let module = context.module(|b| {
            let function = b.function("f", &[b.i64()], &[b.i64()], |b, given| {
                Ok(vec![arith::addi(b, given[0], given[0])?])
            })?;
            assert!(doubling::rules().apply_to(function.body()?.ops()[0])?);
            Ok(())
        });
        let text = module.unwrap().as_operation().to_string();
        assert_eq!(text.matches("arith.addi").count(), 2, "{text}");
        assert!(text.contains("arith.addi %arg0, %c0_i64"), "{text}");
    }
}
