//! Folds one op on request, and makes the constants that folding gives.

use super::builder::{Builder, Position};
use super::handles::{Attribute, Op, Type, Value};
use crate::ffi::{
    Attr, Fold, FoldOutcome, Loc, Op as RawOp, OwnedOp, Parts, Type as RawType, Value as RawValue,
};
use crate::support::Result;

/// A folder that changes its op in place is asked again, but one that always does must not hang the pass.
const MOST_FOLDS_IN_PLACE: usize = 64;

/// What stands for one result of a folded op.
enum Replacement {
    Existing(RawValue<'static>),
    Constant(OwnedOp<'static>),
}

/// Folding.
impl<'a> Builder<'a> {
    /// Folds the op that defines `value`, and returns what stands for `value` afterwards.
    ///
    /// So `b.fold(b.addi(x, y)?)?` makes a sum only if it is not a constant or one of its operands.
    ///
    /// # Errors
    ///
    /// As for [`fold_op`](Self::fold_op).
    pub fn fold(&self, value: Value<'a>) -> Result<Value<'a>> {
        self.raw_values(&[value])?;
        match value.defining_op() {
            Some(op) => Ok(self.fold_op(op)?[value.position()]),
            None => Ok(value),
        }
    }

    /// Folds `op`, and returns what stands for each of its results afterwards.
    ///
    /// If it folds to other values, it is replaced by them and erased. New constants are made where it stood.
    ///
    /// # Errors
    ///
    /// If it, or an op that it is computed from, is not valid.
    pub fn fold_op(&self, op: Op<'a>) -> Result<Vec<Value<'a>>> {
        self.check_inside(op)?;
        self.session.check_askable(op.raw)?;
        let folds = if op.raw.is_constant() { None } else { self.run_folder(op.raw) };
        let Some(replacements) = folds.and_then(|folds| self.replacements(op.raw, folds)) else {
            return Ok(op.results());
        };
        let place = |replacement| match replacement {
            Replacement::Existing(raw) => Ok(self.session.value(raw)),
            Replacement::Constant(constant) => self.insert_owned(constant, true)?.result(0),
        };
        let values: Vec<_> =
            self.at(Position::Before(op), |_| replacements.into_iter().map(place).collect())?;
        self.replace(op, &values)?;
        Ok(values)
    }

    fn run_folder(&self, op: RawOp<'static>) -> Option<Vec<Fold<'static>>> {
        for _ in 0..MOST_FOLDS_IN_PLACE {
            match op.fold() {
                FoldOutcome::None => break,
                FoldOutcome::InPlace => self.modify(op, || ()),
                FoldOutcome::Replaced(folds) => return Some(folds),
            }
        }
        None
    }

    /// Gives nothing unless each result can be replaced.
    fn replacements(
        &self,
        op: RawOp<'static>,
        folds: Vec<Fold<'static>>,
    ) -> Option<Vec<Replacement>> {
        let dialect = self.session.op(op).dialect();
        let replacement = |(fold, result): (Fold<'static>, RawValue<'static>)| match fold {
            Fold::Constant(value) => self
                .constant_op(dialect, value, result.ty(), op.location())
                .map(Replacement::Constant),
            Fold::Value(value) => {
                let fits = value.ty() == result.ty()
                    && self.check_outside(self.session.op(op), &[value]).is_ok();
                fits.then_some(Replacement::Existing(value))
            }
        };
        folds.into_iter().zip(op.results()).map(replacement).collect()
    }

    /// Makes the constant `value` of `ty` as `dialect` would after a fold, or else as an `arith.constant`. It gives
    /// nothing if neither can, or neither is loaded. The value must be of a kind that the dialect's folders could give.
    #[track_caller]
    pub(crate) fn materialise_constant(
        &self,
        dialect: &str,
        value: Attribute<'a>,
        ty: Type<'a>,
    ) -> Result<Option<Value<'a>>> {
        self.session.check_own(value.session)?;
        let ty = self.raw_types(&[ty])?[0];
        let constant = self.constant_op(dialect, value.raw, ty, self.location());
        constant.map(|constant| self.insert_owned(constant, true)?.result(0)).transpose()
    }

    fn constant_op(
        &self,
        dialect: &str,
        value: Attr<'static>,
        ty: RawType<'static>,
        at: Loc<'static>,
    ) -> Option<OwnedOp<'static>> {
        let fits = |made: &OwnedOp<'static>| {
            made.op().results().map(RawValue::ty).eq([ty])
                && self.session.check_alone(made.op()).is_ok()
        };
        if let Some(own) = OwnedOp::constant_of(dialect, value, ty, at).filter(fits) {
            return Some(own);
        }
        if value.ty() != Some(ty) || !self.session.context.has_loaded("arith") {
            return None;
        }
        let parts = Parts { results: &[ty], attributes: &[("value", value)], ..Parts::default() };
        Some(OwnedOp::create("arith.constant", at, parts)).filter(fits)
    }
}
