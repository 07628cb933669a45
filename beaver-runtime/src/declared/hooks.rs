//! Answers MLIR's calls about a declared dialect, and runs the user's folders, verifiers and patterns.

use super::folded::Folded;
use super::views::Key;
use super::{constants, parse_item, parse_op, print_item, print_op};
use crate::ffi::{
    Attr, Behaviour, Declared, Fold, Loaded, Loc, Op, OpParser, OpPrinter, OwnedOp, Parsed, Parser,
    Parts, Printer, Rewriter, Type, Verdict,
};
use crate::ir::{
    Builder, PassError, PassResult, Pattern, Role, Session, details_of, guarded, handles as ir,
    op_definition, raise_fatal,
};
use crate::pass::rules::driver::canonicalise;
use crate::pass::rules::set::{Rule, Rules};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::dialect::{ItemForm, Trait, needs_segments};
use std::ops::Range;

/// One of the user's callbacks, behind a function that gives it its view.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Hook {
    Fold(for<'a> fn(ir::Op<'a>) -> Option<Folded<'a>>),
    Canonicalise(for<'a> fn(&Builder<'a>, ir::Op<'a>) -> PassResult),
    VerifyOp(fn(ir::Op<'_>) -> PassResult),
    VerifyType(fn(ir::Type<'_>) -> PassResult),
    VerifyAttribute(fn(ir::Attribute<'_>) -> PassResult),
}

/// A dialect's callbacks, each with the position of its op, type or attribute.
#[doc(hidden)]
pub struct DialectCode {
    pub key: Key,
    pub hooks: &'static [(usize, Hook)],
    /// The rule sets that are its canonicalisations.
    pub rules: &'static [Rules],
}

/// What a callback returned, if it ran.
#[doc(hidden)]
pub fn outcome<E: Into<PassError>>(returned: Option<Result<(), E>>) -> PassResult {
    returned.unwrap_or(Ok(())).map_err(Into::into)
}

pub(super) struct Hooks {
    /// The callbacks at each position. An op and an item share one, and the kind of hook tells them apart.
    callbacks: Vec<Vec<Hook>>,
    /// The rules of the op at each position.
    rules: Vec<Vec<&'static Rule>>,
}

impl Hooks {
    pub(super) fn new(code: &DialectCode, rules: Vec<Vec<&'static Rule>>) -> Self {
        let mut all = vec![
            Vec::new();
            code.hooks.iter().map(|(position, _)| position + 1).max().unwrap_or(0)
        ];
        for (position, hook) in code.hooks {
            all[*position].push(*hook);
        }
        Self { callbacks: all, rules }
    }

    fn of(&self, declared: Declared<'_>) -> impl Iterator<Item = Hook> {
        self.callbacks.get(declared.position).into_iter().flatten().copied()
    }
}

/// Checks what a folder gave against the results of `op`.
fn checked_folds<'c>(op: Op<'c>, folds: Vec<Fold<'c>>) -> Result<Vec<Fold<'c>>, String> {
    if folds.len() != op.results().len() {
        return Err(format!(
            "it gave {} results, and the op has {}",
            folds.len(),
            op.results().len()
        ));
    }
    let check = |(fold, result): (Fold<'c>, crate::ffi::handles::Value<'c>)| match fold {
        Fold::Constant(constant) => constants::retyped(constant, result.ty()).map(Fold::Constant),
        Fold::Value(value) if value.ty() != result.ty() => {
            Err(format!("it gave a `{}` for a result of the type `{}`", value.ty(), result.ty()))
        }
        Fold::Value(value)
            if value.owner().is_some_and(|owner| owner.ancestors().any(|around| around == op)) =>
        {
            Err("it gave a value that the op defines itself".to_owned())
        }
        value => Ok(value),
    };
    folds.into_iter().zip(op.results()).map(check).collect()
}

impl Behaviour for Hooks {
    fn verify(&self, declared: Declared<'_>, op: Op<'_>, after_regions: bool) -> bool {
        let name = declared.op_name();
        if !after_regions {
            let checked = op_definition::check_whole(declared, op).and_then(|()| {
                match declared.op().has(Trait::Constant) {
                    true => constants::value_of(declared, op).map(drop),
                    false => Ok(()),
                }
            });
            return checked
                .map_err(|fault| op.location().emit_error(&format!("'{name}' op {fault}")))
                .is_ok();
        }
        self.of(declared).all(|hook| {
            let Hook::VerifyOp(verify) = hook else { return true };
            let session = Session::for_reading(op.scope());
            let Err(error) =
                guarded(format_args!("the verifier of `{name}`"), || verify(session.op(op)))
            else {
                return true;
            };
            let location = crate::ir::failure::location_of(&error, op);
            location.raise(&format!("'{name}' op {}", error.summary()), details_of(&error));
            false
        })
    }

    fn fold<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        constants: &mut dyn Iterator<Item = Option<Attr<'c>>>,
    ) -> Option<Vec<Fold<'c>>> {
        if declared.op().has(Trait::Constant) {
            // MLIR relies on a constant to fold, even one that is not valid.
            let value = Some(op)
                .filter(|op| op.results().len() == 1)
                .and_then(|op| constants::value_of(declared, op).ok());
            return Some(vec![Fold::Constant(value.unwrap_or_else(|| op.context().unit()))]);
        }
        let fold = self
            .of(declared)
            .find_map(|hook| if let Hook::Fold(fold) = hook { Some(fold) } else { None })?;
        let mut session = Session::for_reading(op.scope());
        session.assume(
            op.operands()
                .zip(constants)
                .filter_map(|(operand, constant)| Some((operand, constant?))),
        );
        let name = declared.op_name();
        let run = || Ok(fold(session.op(op)).map(|folded| folded.finish(&session)).transpose()?);
        let folded = guarded(format_args!("the folder of `{name}`"), run).and_then(|folds| {
            folds.map(|folds| checked_folds(op, folds)).transpose().map_err(|fault| {
                Error::new(ErrorKind::Callback, format!("the folder of `{name}` is wrong: {fault}"))
                    .with_help("give each result a constant or an earlier value of its type, or return `None`")
            })
        });
        folded.map_err(|error| raise_fatal(op.location(), &error)).ok()?
    }

    fn canonicalise<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        rewriter: Rewriter<'c>,
    ) -> Verdict {
        let Some(parent) = op.parent() else { return Verdict::Unchanged };
        let session = Session::for_pattern(parent.scope(), rewriter);
        let location = op.location();
        let name = declared.op_name();
        let by_rules = || canonicalise(&self.rules[declared.position], session.op(op));
        let by_functions = self.of(declared).filter_map(|hook| {
            let Hook::Canonicalise(rewrite) = hook else { return None };
            op.as_pattern(name, || Pattern::attempt(name, &rewrite, &session, op))
        });
        for outcome in std::iter::once_with(by_rules).chain(by_functions) {
            match outcome.map_err(|error| raise_fatal(location, &error)) {
                Ok(()) if session.has_changed() => return Verdict::Changed,
                Err(()) if session.has_changed() => return Verdict::Stop,
                Ok(()) => {}
                Err(()) => break,
            }
        }
        Verdict::Unchanged
    }

    fn forwarded(
        &self,
        declared: Declared<'_>,
        op: Op<'_>,
        successor: usize,
    ) -> (Range<usize>, Option<usize>) {
        let wanted = declared.op();
        let runs = Role::Operand.runs_of(op, &wanted.operands, op.operands().len()).ok();
        let found =
            wanted.successors.get(successor).and_then(|successor| successor.forwards).zip(runs);
        found.map_or((0..0, None), |(group, runs)| {
            (runs[group].clone(), needs_segments(&wanted.operands).then_some(group))
        })
    }

    fn parse_op<'c>(&self, declared: Declared<'c>, parser: &OpParser<'c>) -> Parsed<()> {
        parse_op::parse_op(declared, parser)
    }

    fn print_op<'c>(&self, declared: Declared<'c>, op: Op<'c>, printer: &OpPrinter) {
        print_op::print_op(declared, op, printer);
    }

    fn parse_item<'c>(
        &self,
        dialect: &'c Loaded,
        parser: &Parser<'c>,
        is_type: bool,
    ) -> Parsed<Attr<'c>> {
        parse_item::parse_item(dialect, parser, is_type)
    }

    fn print_item<'c>(&self, declared: Declared<'c>, parameters: Attr<'c>, printer: &Printer) {
        print_item::print_item(declared, parameters, printer);
    }

    fn verify_item(&self, declared: Declared<'_>, item: Attr<'_>) -> Result<()> {
        if !declared.item().has_verifier {
            return Ok(());
        }
        // Handles need a session, and a session needs an op.
        let root =
            OwnedOp::create("builtin.module", item.context().unknown_location(), Parts::default());
        let session = Session::for_reading(root.op());
        let item = session.attribute(item);
        let is_type = declared.item().form == ItemForm::Type;
        let verify = |hook| match (hook, item.as_type()) {
            (Hook::VerifyType(verify), Some(ty)) => verify(ty),
            (Hook::VerifyAttribute(verify), _) if !is_type => verify(item),
            _ => Ok(()),
        };
        guarded(format_args!("the verifier of `{item}`"), || self.of(declared).try_for_each(verify))
    }

    fn constant<'c>(
        &self,
        dialect: &'c Loaded,
        value: Attr<'c>,
        ty: Type<'c>,
        at: Loc<'c>,
    ) -> Option<OwnedOp<'c>> {
        constants::materialise(dialect, value, ty, at)
    }
}
