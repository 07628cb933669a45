//! The answers about functions, calls, branches, loops and casts.

use super::table::{Table, ask, ask_assuming, ask_in, or_fail, require};
use crate::ffi::answers::{Edge, Operands, Run};
use crate::ffi::{
    Constants, ControlFlow, Declared, Fold, Loaded, Loc, Op, OwnedOp, Parts, Type, Value,
};
use crate::interfaces::{Callee, Point};
use crate::ir::{Builder, FunctionType, MixedSize, Role, Session};
use crate::support::Result;
use beaver_plan::__internal::dialect::{FUNCTION_TYPE, Trait, needs_segments};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

fn point(region: Option<usize>) -> Point {
    region.map_or(Point::Outside, Point::Region)
}

/// The positions of one group of operands.
pub(super) fn group(declared: Declared<'_>, op: Op<'_>, group: usize) -> Range<usize> {
    let runs = Role::Operand.runs_of(op, &declared.op().operands, op.operands().len());
    runs.map_or(0..0, |runs| runs[group].clone())
}

/// How many arguments a region has, or how many results. It is `None` if control cannot go there.
fn input_count(op: Op<'_>, region: Option<usize>) -> Option<usize> {
    let Some(region) = region else { return Some(op.results().len()) };
    Some(op.regions().nth(region)?.blocks().next()?.arguments().len())
}

fn marked_flow(declared: Declared<'_>, op: Op<'_>, from: Option<usize>) -> SmallVec<[Edge; 2]> {
    let past = Edge { region: None, inputs: 0..op.results().len() };
    let wanted = declared.op();
    if wanted.has(Trait::Loops) {
        let Some(count) = input_count(op, Some(0)) else { return smallvec![past] };
        let carried = wanted.marked.carried.and_then(|(_, carried)| {
            Some(
                Role::Argument.runs_of(op, &wanted.regions[0].arguments, count).ok()?[carried]
                    .clone(),
            )
        });
        return smallvec![Edge { region: Some(0), inputs: carried.unwrap_or(0..0) }, past];
    }
    if from.is_some() {
        return smallvec![past];
    }
    let entered = (0..op.regions().len()).filter(|region| input_count(op, Some(*region)).is_some());
    let mut edges =
        SmallVec::from_iter(entered.map(|region| Edge { region: Some(region), inputs: 0..0 }));
    // A region with no block does nothing.
    if edges.len() < op.regions().len().max(1) {
        edges.push(past);
    }
    edges
}

impl Table {
    pub(super) fn positions(
        &self,
        declared: Declared<'_>,
        op: Op<'_>,
        which: Operands,
    ) -> Result<Run> {
        let (own, wanted) = (self.at(declared), declared.op());
        let all = op.operands().len();
        let marked = |found: Option<usize>| found.map_or(0..0, |found| group(declared, op, found));
        let (name, positions) = match which {
            Operands::Successor(index) if let Some(entry) = own.branch => {
                ("Branch", ask(entry, op, |it, _| it.forwarded(index))?)
            }
            Operands::Entry(to) if let Some(entry) = own.flow => {
                ("RegionFlow", ask(entry, op, |it, _| it.entry_operands(point(to)))?)
            }
            Operands::Passed(to) if let Some(entry) = own.exit => {
                ("Return", ask(entry, op, |it, _| it.passed(point(to)))?)
            }
            Operands::Arguments if let Some(entry) = own.call => {
                ("Call", ask(entry, op, |it, _| it.passed())?)
            }
            Operands::Destinations if let Some(entry) = own.destinations => {
                ("DestinationStyle", ask(entry, op, |it, _| it.written())?)
            }
            Operands::Successor(index) => {
                let found = wanted.successors.get(index).and_then(|successor| successor.forwards);
                // Empty groups share their positions, so only the mark tells them apart.
                return Ok(Run {
                    positions: marked(found),
                    segment: found.filter(|_| needs_segments(&wanted.operands)),
                });
            }
            Operands::Entry(_) => ("loops", marked(wanted.marked.carried.map(|(start, _)| start))),
            Operands::Passed(_) => ("returns", 0..all),
            Operands::Arguments => ("call", usize::from(wanted.callee().is_none()).min(all)..all),
            Operands::Destinations => ("destinations", marked(wanted.marked.destinations)),
        };
        require(
            positions.start <= positions.end && positions.end <= all,
            op,
            name,
            "positions of its operands",
        )?;
        let is_it = |found: &usize| group(declared, op, *found) == positions;
        let segment =
            (0..wanted.operands.len()).filter(|_| needs_segments(&wanted.operands)).find(is_it);
        Ok(Run { positions, segment })
    }

    pub(super) fn edges<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        from: Option<usize>,
        constants: Constants<'_, 'c>,
    ) -> Result<SmallVec<[Edge; 2]>> {
        let Some(entry) = self.at(declared).flow else {
            return Ok(marked_flow(declared, op, from));
        };
        let edges = ask_assuming(entry, op, constants, |it, _| {
            let mut edges = SmallVec::<[Edge; 2]>::new();
            for to in if constants.is_some() { it.first()? } else { it.next(point(from))? } {
                let region = if let Point::Region(region) = to { Some(region) } else { None };
                if edges.iter().all(|edge| edge.region != region) {
                    edges.push(Edge { region, inputs: it.inputs(to)? });
                }
            }
            Ok(edges)
        })?;
        require(!edges.is_empty(), op, "RegionFlow", "somewhere to go next")?;
        for Edge { region, inputs } in &edges {
            let count = input_count(op, *region);
            require(count.is_some(), op, "RegionFlow", "only regions that have a block")?;
            require(
                inputs.start <= inputs.end && Some(inputs.end) <= count,
                op,
                "RegionFlow",
                "positions of the arguments or the results",
            )?;
        }
        Ok(edges)
    }

    pub(super) fn successor<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        constants: Constants<'_, 'c>,
    ) -> Result<Option<usize>> {
        let Some(entry) = self.at(declared).branch else { return Ok(None) };
        let taken = ask_assuming(entry, op, constants, |it, _| it.taken())?;
        require(
            taken.is_none_or(|taken| taken < op.successors().len()),
            op,
            "Branch",
            "one of its successors",
        )
        .map(|()| taken)
    }

    pub(super) fn bounds<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
    ) -> Result<Option<(Value<'c>, [Fold<'c>; 3])>> {
        let Some(entry) = self.at(declared).repeats else { return Ok(None) };
        let found = ask(entry, op, |it, _| {
            Ok(it.counted_by()?.map(|counter| {
                let ty = counter.value.raw.ty();
                let bounds = counter.bounds.map(|bound| match bound {
                    MixedSize::Static(number) if ty.holds_integer(number) => {
                        ty.integer(number).map(Fold::Constant)
                    }
                    MixedSize::Dynamic(value) if value.raw.ty() == ty => {
                        Some(Fold::Value(value.raw))
                    }
                    _ => None,
                });
                (counter.value.raw, bounds)
            }))
        })?;
        let Some((value, bounds)) = found else { return Ok(None) };
        let is_argument = value.owner_block().and_then(|block| block.parent()) == Some(op);
        let is_integer = value.ty().is_index() || value.ty().integer_width().is_some();
        require(is_argument && is_integer, op, "Loop", "an integer argument of its region")?;
        let [Some(lower), Some(upper), Some(step)] = bounds else {
            return require(false, op, "Loop", "bounds of its counter's type").map(|()| None);
        };
        Ok(Some((value, [lower, upper, step])))
    }

    pub(super) fn target<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
    ) -> Result<Option<Fold<'c>>> {
        let Some(entry) = self.at(declared).call else {
            return Ok(match declared.op().callee() {
                Some(field) => op
                    .attribute(&field.name)
                    .filter(|name| name.symbol_path().is_some())
                    .map(Fold::Constant),
                None => op.operand_at(0).map(Fold::Value),
            });
        };
        let context = op.context();
        let found = ask(entry, op, |it, _| {
            Ok(match it.called()? {
                Callee::Value(value) => {
                    op.operands().find(|own| *own == value.raw).map(Fold::Value)
                }
                Callee::Symbol(name) => Some(Fold::Constant(context.symbol(&name))),
                Callee::NestedSymbol(names) => names.split_first().map(|(root, inner)| {
                    Fold::Constant(
                        context
                            .nested_symbol(root, &Vec::from_iter(inner.iter().map(String::as_str))),
                    )
                }),
            })
        })?;
        require(found.is_some(), op, "Call", "a symbol or one of its operands").map(|()| found)
    }

    pub(super) fn function_type<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
    ) -> Result<Option<Type<'c>>> {
        match self.at(declared).function {
            Some(entry) => {
                ask(entry, op, |it, op| Ok(Some(it.signature(&Builder::new(op.session))?.raw)))
            }
            None => Ok(op
                .attribute(FUNCTION_TYPE)
                .and_then(|ty| ty.as_type())
                .filter(|ty| ty.is_function())),
        }
    }
}

impl ControlFlow for Table {
    fn operands(&self, declared: Declared<'_>, op: Op<'_>, which: Operands) -> Run {
        or_fail(op, self.positions(declared, op, which)).unwrap_or_default()
    }

    fn flow<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        from: Option<usize>,
        constants: Constants<'_, 'c>,
    ) -> SmallVec<[Edge; 2]> {
        or_fail(op, self.edges(declared, op, from, constants)).unwrap_or_default()
    }

    fn taken<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        constants: Constants<'_, 'c>,
    ) -> Option<usize> {
        or_fail(op, self.successor(declared, op, constants))?
    }

    fn counter<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
    ) -> Option<(Value<'c>, [Fold<'c>; 3])> {
        or_fail(op, self.bounds(declared, op))?
    }

    fn callee<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Fold<'c> {
        or_fail(op, self.target(declared, op))
            .flatten()
            .unwrap_or_else(|| Fold::Constant(op.context().symbol("?")))
    }

    fn signature<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Type<'c> {
        or_fail(op, self.function_type(declared, op))
            .flatten()
            .unwrap_or_else(|| op.context().function_type(&[], &[]))
    }

    fn set_signature<'c>(&self, declared: Declared<'c>, op: Op<'c>, signature: Type<'c>) {
        let Some(entry) = self.at(declared).function else {
            return op.set_attribute(FUNCTION_TYPE, signature.to_attribute());
        };
        let session = Session::new(op, None);
        let outcome = ask_in(&session, entry, op, |it, op| {
            let signature =
                FunctionType::of(op.session.ty(signature)).ok_or("the type is no function's")?;
            it.set_signature(&Builder::new(op.session), signature)
        });
        or_fail(op, outcome);
    }

    fn may_inline<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        call: Op<'c>,
        callee: Op<'c>,
    ) -> bool {
        let Some(entry) = self.at(declared).inlining else { return true };
        or_fail(
            op,
            ask(entry, op, |it, op| it.may_inline(op.session.op(call), op.session.op(callee))),
        ) == Some(true)
    }

    fn cast<'c>(
        &self,
        dialect: &'c Loaded,
        value: Value<'c>,
        ty: Type<'c>,
        at: Loc<'c>,
    ) -> Option<OwnedOp<'c>> {
        let casts = dialect.op_names.iter().zip(&dialect.interfaces).filter(|(_, has)| has.cast);
        let parts = Parts { operands: &[value], results: &[ty], ..Parts::default() };
        casts
            .map(|(name, _)| OwnedOp::create(name, at, parts))
            .find(|made| ty.context().capturing(|| made.op().verify_alone()).0)
    }
}
