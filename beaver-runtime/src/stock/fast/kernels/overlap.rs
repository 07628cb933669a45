//! Finds out whether a kernel's result shares memory with anything else that it touches.
//!
//! A kernel reorders its reads and writes, so it is right only if none does. Where the origins of two memrefs do not settle
//! that, their addresses are compared at run time, and the ops' plain loops run if they overlap.

use super::super::index::{Condition, Index};
use super::super::queries::{Result, is_any};
use super::nest::{global_behind, is_strided, root};
use beaver_runtime::dialects::arith::{self, CmpIPredicate};
use beaver_runtime::dialects::memref;
use beaver_runtime::ir::{Builder, ComplexType, Op, Type, Value};

/// Marks an op whose memrefs have been compared already.
pub(crate) const APART: &str = "beaver.apart";

fn allocation(root: Value<'_>) -> Option<Op<'_>> {
    root.defining_op().filter(|op| is_any!(op, memref::AllocOp, memref::AllocaOp))
}

/// Whether their origins show that two memrefs have no memory in common.
fn are_apart(left: Value<'_>, right: Value<'_>) -> bool {
    let (left, right) = (root(left), root(right));
    // What was there before an allocation cannot be a view of it.
    let is_later =
        |fresh, other: Value<'_>| allocation(fresh).is_some_and(|op| other.dominates(op));
    let is_known = |root| allocation(root).is_some() || global_behind(root).is_some();
    let is_same =
        left == right || global_behind(left).is_some_and(|name| Some(name) == global_behind(right));
    !is_same
        && ((is_known(left) && is_known(right)) || is_later(left, right) || is_later(right, left))
}

/// The bytes that an element takes, unless that depends on the target.
fn size_of(element: Type<'_>) -> Option<i64> {
    if let Some(complex) = ComplexType::of(element) {
        return Some(2 * size_of(complex.part())?);
    }
    let bits = element.integer_width().or(element.float_width()).filter(|bits| *bits <= 128)?;
    Some(i64::from(bits.next_power_of_two().max(8) / 8))
}

/// The address of its first byte, and the one past its last. Strides may be negative.
fn span<'a>(b: &'a Builder<'a>, view: Value<'a>, size: i64) -> Result<[Value<'a>; 2]> {
    let metadata = memref::extract_strided_metadata(b, view)?;
    let offset = Index::new(b, metadata.offset());
    let mut ends = [offset, offset + 1];
    for (length, stride) in metadata.sizes().into_iter().zip(metadata.strides()) {
        let reach = (Index::new(b, length) - 1).max(0) * stride;
        ends = [ends[0] + reach.min(0), ends[1] + reach.max(0)];
    }
    let base = memref::extract_aligned_pointer_as_index(b, view)?;
    Ok(ends.map(|end| (end * size + base).value()))
}

/// Whether no memref of `written` overlaps another of `touched`.
pub(crate) fn is_clear<'a>(
    b: &'a Builder<'a>,
    written: &[Value<'a>],
    touched: &[Value<'a>],
) -> Result<Condition<'a>> {
    let mut clear = None;
    for output in written {
        for other in touched.iter().filter(|other| is_rival(*output, **other)) {
            let sizes = [*output, *other].map(|memref| size_of(memref.ty().scalar()));
            let (true, [Some(first), Some(second)]) = (is_strided(b, other.ty()), sizes) else {
                return Ok(Condition::fixed(b, false));
            };
            let [first, second] = [span(b, *output, first)?, span(b, *other, second)?];
            // Differences do not care where in the address space the two are.
            let ends_before = |end, start| {
                arith::cmpi(b, CmpIPredicate::Sge, b.subi(start, end)?, b.integer(0, b.index())?)
            };
            let is_apart =
                b.ori(ends_before(first[1], second[0])?, ends_before(second[1], first[0])?)?;
            clear = Some(clear.map_or(Ok(is_apart), |so_far| b.andi(so_far, is_apart))?);
        }
    }
    Ok(clear.map_or(Condition::fixed(b, true), |clear| Condition::computed(b, clear)))
}

/// Whether that is so, as their origins alone show.
pub(super) fn is_known_clear<'a>(written: &[Value<'a>], touched: &[Value<'a>]) -> bool {
    written.iter().all(|output| !touched.iter().any(|other| is_rival(*output, *other)))
}

fn is_rival<'a>(output: Value<'a>, other: Value<'a>) -> bool {
    other.ty().is_memref() && other != output && !are_apart(output, other)
}
