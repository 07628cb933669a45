//! A value in the body of an op on tensors, as a function of some loops. It can be followed into the ops that make that
//! op's inputs, and computed again in a new op.

use super::super::generic::{Axis, Generic, Operand, has_bounds};
use super::super::queries::{Result, distinct};
use super::shapes::empty_of;
use super::views::{elementwise_source, on_tensors, origin};
use beaver_runtime::dialects::linalg;
use beaver_runtime::ir::{Attribute, Builder, MixedSize, Op, Type, Value};
use std::rc::Rc;

/// A body, with what each of its loops is in those of a formula.
pub(super) struct Scope<'a> {
    generic: Generic<'a>,
    loops: Vec<Axis>,
}

#[derive(Clone)]
pub(super) enum Formula<'a> {
    /// An element of a tensor, or a scalar.
    Read(Operand<'a>),
    Computed(Rc<Scope<'a>>, Value<'a>),
}

impl<'a> Scope<'a> {
    pub(super) fn new(generic: &Generic<'a>, loops: Vec<Axis>) -> Rc<Self> {
        Rc::new(Self { generic: generic.clone(), loops })
    }

    /// The body in its own loops.
    pub(super) fn of(generic: &Generic<'a>) -> Rc<Self> {
        Self::new(generic, Axis::identity(generic.loop_count))
    }

    pub(super) fn formula(self: &Rc<Self>, value: Value<'a>) -> Formula<'a> {
        match value.defining_op() {
            _ if !self.generic.defines(value) => Formula::Read(Operand { value, axes: Vec::new() }),
            None => Formula::Read(self.generic.operands[value.position()].through(&self.loops)),
            Some(_) => Formula::Computed(self.clone(), value),
        }
    }

    /// The arguments that `value` needs, each with its operand.
    fn arguments(&self, value: Value<'a>) -> Vec<(Value<'a>, Operand<'a>)> {
        let Generic { body, operands, .. } = &self.generic;
        let arguments = body.arguments();
        let read = self.generic.operands_for(&[value]).into_iter();
        read.map(|at| (arguments[at], operands[at].through(&self.loops))).collect()
    }
}

impl<'a> Formula<'a> {
    pub(super) fn ty(&self) -> Type<'a> {
        match self {
            Self::Read(Operand { value, .. }) | Self::Computed(_, value) => value.ty().scalar(),
        }
    }

    pub(super) fn reads(&self) -> Vec<Operand<'a>> {
        match self {
            Self::Read(operand) => vec![operand.clone()],
            Self::Computed(scope, value) => {
                scope.arguments(*value).into_iter().map(|(_, operand)| operand).collect()
            }
        }
    }

    /// Whether it may change with a loop.
    pub(super) fn uses(&self, index: usize) -> bool {
        let asks_for_indices = match self {
            Self::Read(_) => false,
            Self::Computed(scope, value) => {
                let is_index =
                    |op: &Op<'a>| op.isa::<linalg::IndexOp>() || !op.regions().is_empty();
                scope.generic.needed_for(&[*value]).1.iter().any(is_index)
            }
        };
        asks_for_indices || self.reads().iter().any(|operand| operand.uses(index))
    }

    /// The same, read from where its elements first were.
    pub(super) fn at_origin(&self) -> Self {
        if let Self::Read(operand) = self {
            Self::Read(origin(operand.clone()))
        } else {
            self.clone()
        }
    }

    /// The same in the body that computes it, if an elementwise op does.
    pub(super) fn resolved(&self) -> Self {
        let mut formula = self.at_origin();
        while let Self::Read(operand) = &formula
            && let Some(source) = elementwise_source(operand.value)
            && let Some(loops) = source.loops_for(&operand.axes)
        {
            formula = Scope::new(&source, loops).formula(source.yielded()[0]).at_origin();
        }
        formula
    }

    /// The op that computes it, and that op's operands.
    pub(super) fn opened(&self) -> Option<(Op<'a>, Vec<Self>)> {
        let Self::Computed(scope, value) = self.resolved() else { return None };
        let op = value.defining_op()?;
        Some((op, op.operands().into_iter().map(|operand| scope.formula(operand)).collect()))
    }

    /// The operands of the op that computes it, if that passes `test`.
    pub(super) fn operands<const COUNT: usize>(
        &self,
        test: impl Fn(Op<'a>) -> bool,
    ) -> Option<[Self; COUNT]> {
        self.opened().filter(|(op, _)| test(*op))?.1.try_into().ok()
    }

    /// Its one value, if it has just one.
    pub(super) fn constant(&self) -> Option<Attribute<'a>> {
        let value = match self.resolved() {
            Self::Read(Operand { value, .. }) | Self::Computed(_, value) => value,
        };
        if let Some(constant) = value.constant() {
            return if value.ty().is_tensor() { constant.splat() } else { Some(constant) };
        }
        // An op with several results may fill one of them.
        let source = on_tensors(value.defining_op()?)?;
        source.loops_for_result(value.position(), &Operand::whole(value).axes)?;
        source.yielded()[value.position()].constant()
    }

    fn compute(
        &self,
        b: &Builder<'a>,
        element: &dyn Fn(&Operand<'a>) -> Value<'a>,
    ) -> Result<Value<'a>> {
        match self {
            Self::Read(operand) => Ok(element(operand)),
            Self::Computed(scope, value) => {
                let map = scope
                    .arguments(*value)
                    .into_iter()
                    .map(|(argument, operand)| (argument, element(&operand)));
                let no_index =
                    |_| Err(scope.generic.op.error("a formula cannot ask for the index of a loop"));
                Ok(scope.generic.compute(b, &[*value], map.collect(), &no_index)?[0])
            }
        }
    }
}

/// The loops in which some formulas are, by their sizes.
pub(super) struct Space<'a> {
    pub(super) b: &'a Builder<'a>,
    pub(super) sizes: Vec<MixedSize<'a>>,
}

impl<'a> Space<'a> {
    /// How many iterations these loops have together, if that is known.
    pub(super) fn extent(&self, loops: &[usize]) -> Option<i64> {
        loops
            .iter()
            .try_fold(1i64, |count, index| count.checked_mul(self.sizes[*index].constant()?))
    }

    /// The loops that may run more than once, and that pass `test`.
    pub(super) fn moving(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.sizes.len())
            .filter(|index| self.extent(&[*index]) != Some(1) && test(*index))
            .collect()
    }

    /// A new tensor with one axis for each of `loops`.
    pub(super) fn empty(&self, loops: &[usize], element: Type<'a>) -> Result<Operand<'a>> {
        let sizes = Vec::from_iter(loops.iter().map(|index| self.sizes[*index]));
        Ok(Operand {
            value: empty_of(self.b, &sizes, element)?,
            axes: loops.iter().copied().map(Axis::of_loop).collect(),
        })
    }

    /// The same, with one number in each element.
    pub(super) fn filled(&self, loops: &[usize], number: Value<'a>) -> Result<Operand<'a>> {
        let source = Formula::Read(Operand { value: number, axes: Vec::new() });
        self.write(&[source], self.empty(loops, number.ty())?, |values, _| Ok(values[0]))
    }

    /// Makes an op that writes `output`, and reduces along each other loop of `formulas`. `body` gets their values, and
    /// that of the output so far.
    pub(super) fn write(
        &self,
        formulas: &[Formula<'a>],
        output: Operand<'a>,
        body: impl FnOnce(&[Value<'a>], Value<'a>) -> Result<Value<'a>>,
    ) -> Result<Operand<'a>> {
        let mut inputs = Vec::new();
        for operand in formulas.iter().flat_map(Formula::reads) {
            if !inputs.contains(&operand) {
                inputs.push(operand);
            }
        }
        let terms = inputs
            .iter()
            .chain([&output])
            .flat_map(|operand| &operand.axes)
            .flat_map(|axis| &axis.terms);
        let mut kept = distinct(terms.map(|(index, _)| *index));
        kept.sort_by_key(|index| (!output.uses(*index), *index));
        let renumbered = Vec::from_iter((0..self.sizes.len()).map(|old| {
            kept.iter().position(|index| *index == old).map(Axis::of_loop).unwrap_or_default()
        }));
        let mut operands = Vec::from_iter(inputs.iter().map(|input| input.through(&renumbered)));
        let written = [output.through(&renumbered)];
        // The loops of a window take their sizes from a tensor that is not read.
        if !has_bounds(&[&operands[..], &written].concat(), kept.len()) {
            let reducing =
                Vec::from_iter(kept.iter().copied().filter(|index| !output.uses(*index)));
            operands.push(self.empty(&reducing, self.b.i8())?.through(&renumbered));
        }
        let made = Generic::build(self.b, (&operands, &written), kept.len(), |elements| {
            let element = |operand: &Operand<'a>| {
                elements[inputs.iter().position(|input| input == operand).unwrap_or(0)]
            };
            let values = formulas
                .iter()
                .map(|formula| formula.compute(self.b, &element))
                .collect::<Result<Vec<_>>>()?;
            Ok(vec![body(&values, elements[operands.len()])?])
        })?;
        Ok(Operand { value: made.op.result(0)?, axes: output.axes })
    }
}
