//! Reads a factor of a contraction as stored bytes, plus zero points, times scales, however a program spells that.

use super::super::generic::{Axis, Operand};
use super::super::queries::{Result, bits_of, convert, shape, widened_by};
use super::formula::{Formula, Space};
use super::ranges::Range;
use super::shapes::{groups, sizes};
use super::views::{gathered, long_axes, origin};
use beaver_runtime::dialects::{arith, tensor};
use beaver_runtime::ir::{Builder, Op, Value, ValueMap};

/// `scales * (stored + offset)`. An integer of 32 bits or more may have wrapped around on the way.
#[derive(Clone)]
pub(super) struct Quantised<'a> {
    pub(super) stored: Operand<'a>,
    pub(super) is_unsigned: bool,
    pub(super) stored_range: Range,
    pub(super) offset: Offset<'a>,
    /// That of the sum.
    pub(super) range: Range,
    pub(super) scales: Vec<Formula<'a>>,
}

#[derive(Clone, Default)]
pub(super) struct Offset<'a> {
    pub(super) constant: i64,
    /// Each is a signed integer, with whether it is subtracted.
    pub(super) terms: Vec<(Formula<'a>, bool)>,
}

impl<'a> Offset<'a> {
    pub(super) fn is_zero(&self) -> bool {
        self.constant as i32 == 0 && self.terms.is_empty()
    }

    pub(super) fn formulas(&self) -> Vec<Formula<'a>> {
        self.terms.iter().map(|(formula, _)| formula.clone()).collect()
    }

    /// Its lowest 32 bits. It takes the value of each of its formulas from `values`.
    pub(super) fn compute(
        &self,
        b: &Builder<'a>,
        values: &mut impl Iterator<Item = Value<'a>>,
    ) -> Result<Value<'a>> {
        let first = b.integer((self.constant as i32).into(), b.i32())?;
        self.terms.iter().zip(values).try_fold(first, |sum, ((_, is_subtracted), value)| {
            let combine = if *is_subtracted { arith::subi } else { arith::addi };
            combine(b, sum, convert(b, value, b.i32(), false)?)
        })
    }
}

impl Quantised<'_> {
    /// Whether a scale or a zero point changes with a loop.
    pub(super) fn varies_with(&self, index: usize) -> bool {
        self.scales
            .iter()
            .chain(self.offset.terms.iter().map(|(term, _)| term))
            .any(|term| term.uses(index))
    }
}

pub(super) struct Reader<'a, 'r> {
    pub(super) space: &'r Space<'a>,
    /// A scale or a zero point stays the same along at least one of these loops.
    pub(super) depth: &'r [usize],
}

impl<'a> Reader<'a, '_> {
    /// The same elements before their axes were joined, if each of those axes has a loop to itself.
    fn unjoined(&self, operand: &Operand<'a>) -> Option<Operand<'a>> {
        let collapse = operand.value.defined_by::<tensor::CollapseShapeOp>()?;
        let sizes = shape(collapse.src());
        let mut axes = vec![Axis::default(); sizes.len()];
        for (group, joined) in groups(collapse.reassociation()).iter().zip(&operand.axes) {
            let long = Vec::from_iter(group.iter().copied().filter(|axis| sizes[*axis] != 1));
            if let [only] = long[..] {
                axes[only] = joined.clone();
                continue;
            }
            let mut stride = 1;
            for axis in long.iter().rev() {
                let fits = |(index, factor): &&(usize, i64)| {
                    *factor == stride && self.space.extent(&[*index]) == Some(sizes[*axis])
                };
                axes[*axis] = Axis::of_loop(joined.terms.iter().find(fits)?.0);
                stride *= sizes[*axis];
            }
            (long.is_empty() || joined.terms.len() == long.len() && joined.offset == 0)
                .then_some(())?;
        }
        Some(origin(Operand { value: collapse.src(), axes }))
    }

    pub(super) fn read(&self, formula: &Formula<'a>) -> Result<Option<Quantised<'a>>> {
        let formula = formula.resolved();
        if let Formula::Read(operand) = &formula {
            return match self.unjoined(operand) {
                Some(operand) => self.read(&Formula::Read(operand)),
                None => self.read_view(operand),
            };
        }
        let Some((op, operands)) = formula.opened() else { return Ok(None) };
        if let Some((_, is_unsigned)) =
            widened_by(op).filter(|(from, _)| from.ty().integer_width().is_some())
        {
            return self.read_extension(&operands[0], is_unsigned, &formula);
        }
        let is_term = |at: &usize| {
            operands.len() == 2
                && self.depth.iter().any(|index| !operands[*at].at_origin().uses(*index))
        };
        let Some(at) = [1, 0].into_iter().find(is_term) else { return Ok(None) };
        let is_subtracted = match arith::Op::of(op) {
            Some(arith::Op::Subi(_)) if at == 1 => true,
            Some(arith::Op::Addi(_) | arith::Op::Mulf(_)) => false,
            _ => return Ok(None),
        };
        let Some(mut found) = self.read(&operands[1 - at])? else { return Ok(None) };
        let term = operands[at].at_origin();
        let Some(width) = term.ty().integer_width() else {
            found.scales.push(term);
            return Ok(Some(found));
        };
        let range = Range::of(&term, false);
        let range = if is_subtracted { range.negated() } else { range };
        found.range = found.range.plus(range);
        match range.span() {
            0 => found.offset.constant = found.offset.constant.wrapping_add(range.least as i64),
            _ => found.offset.terms.push((term, is_subtracted)),
        }
        Ok(wrapped(found, width, false))
    }

    fn read_extension(
        &self,
        narrow: &Formula<'a>,
        is_unsigned: bool,
        wide: &Formula<'a>,
    ) -> Result<Option<Quantised<'a>>> {
        let width = bits_of(narrow.ty()).unwrap_or(0);
        let found = match narrow.at_origin() {
            Formula::Read(stored) if width <= 8 && stored.value.ty().is_tensor() => {
                let stored_range = Range::of(narrow, is_unsigned);
                let (offset, scales) = Default::default();
                Some(Quantised {
                    stored,
                    is_unsigned,
                    stored_range,
                    offset,
                    range: stored_range,
                    scales,
                })
            }
            _ if width <= 8 => None,
            _ => self.read(narrow)?.and_then(|found| wrapped(found, width, is_unsigned)),
        };
        // A float must hold each of the integers, and its products too are to be rounded no more than a sum is.
        let is_exact = |found: &Quantised<'a>| {
            bits_of(wide.ty()) >= Some(32) && Range::of_type(16, false).contains(found.range)
        };
        Ok(found.filter(|found| !wide.ty().is_float() || is_exact(found)))
    }

    /// Reshapes, slices or pads the stored bytes as the program does their values. One scale must serve all of them.
    fn read_view(&self, operand: &Operand<'a>) -> Result<Option<Quantised<'a>>> {
        let b = self.space.b;
        let Some(op) = operand.value.defining_op() else { return Ok(None) };
        let padded = match tensor::Op::of(op) {
            Some(
                tensor::Op::CollapseShape(_)
                | tensor::Op::ExpandShape(_)
                | tensor::Op::ExtractSlice(_),
            ) => None,
            Some(tensor::Op::InsertSlice(insertion)) if is_zero(insertion.dest()) => {
                Some(insertion.dest())
            }
            _ => return Ok(None),
        };
        let source = op.operand(0)?;
        let space = Space { b, sizes: sizes(b, source)? };
        let depth = long_axes(source);
        let found =
            Reader { space: &space, depth: &depth }.read(&Formula::Read(Operand::whole(source)))?;
        let Some(mut found) =
            found.filter(|found| !(0..space.sizes.len()).any(|index| found.varies_with(index)))
        else {
            return Ok(None);
        };
        let element = found.stored.value.ty().scalar();
        let mut map = ValueMap::new();
        if let Some(padded) = padded {
            // The margin is the zero point, which the stored type must hold.
            let terms = found.offset.terms.iter().map(|(term, is_subtracted)| {
                let range = Range::of(term, false);
                if *is_subtracted { range } else { range.negated() }
            });
            let point = -i128::from(found.offset.constant);
            let points = terms.fold(Range { least: point, most: point }, Range::plus);
            if !Range::of_type(bits_of(element).unwrap_or(8), found.is_unsigned).contains(points) {
                return Ok(None);
            }
            found.stored_range = found.stored_range.or(points);
            found.range = found.range.or(Range { least: 0, most: 0 });
            let margin = match found.offset.terms[..] {
                [] => {
                    Operand { value: b.integer(-found.offset.constant, element)?, axes: Vec::new() }
                }
                _ => space.write(
                    &found.offset.formulas(),
                    space.empty(&[], element)?,
                    |values, _| {
                        let offset = found.offset.compute(b, &mut values.iter().copied())?;
                        convert(b, b.subi(b.integer(0, b.i32())?, offset)?, element, false)
                    },
                )?,
            };
            map.insert(padded, gathered(b, margin, &sizes(b, padded)?)?);
        }
        map.insert(source, gathered(b, found.stored.clone(), &space.sizes)?);
        let view = b.clone_op(op, &mut map).and_then(|view: Op<'a>| view.result(0))?;
        b.set_type(view, view.ty().with_element(element)?)?;
        found.stored = Operand { value: view, axes: operand.axes.clone() };
        Ok(Some(found))
    }
}

/// Whether each of its elements is zero.
pub(super) fn is_zero(tensor: Value<'_>) -> bool {
    let number = Formula::Read(Operand::whole(tensor)).constant();
    number.is_some_and(|number| number.as_integer() == Some(0) || number.as_float() == Some(0.0))
}

/// The same as an integer of this width. If it may wrap around, only its lowest 32 bits must stay right.
fn wrapped(found: Quantised<'_>, width: u32, is_unsigned: bool) -> Option<Quantised<'_>> {
    let any = Range::of_type(width, is_unsigned);
    if any.contains(found.range) {
        Some(found)
    } else {
        (width >= 32).then_some(Quantised { range: any, ..found })
    }
}
