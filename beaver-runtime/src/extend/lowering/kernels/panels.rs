//! Lays a constant operand of a contraction out at compile time, in the order in which its kernel reads it.

use super::nest::{Nest, Operand, root};
use super::outline::Kernels;
use crate::base::digest::Digest;
use crate::extend::lowering::emit::Emitter;
use crate::native::handles::{Op, Value};
use crate::native::pieces::Constant;
use crate::native::types::DYNAMIC;
use rustc_hash::FxHashSet;

/// The constant global that `view` is a view of, and its bytes.
pub(super) fn constant_behind<'c>(view: Value<'c>) -> Option<(Op<'c>, &'c [u8])> {
    let access = root(view).defining_op().filter(|op| {
        op.is("memref.get_global") && op.result().kind().scalar() == view.kind().scalar()
    })?;
    let (name, module) = (
        access.attribute("name")?.symbol_bytes()?,
        access.ancestors().find(|around| around.is_symbol_table())?,
    );
    let global = module
        .children()
        .find(|op| op.symbol_name_bytes() == Some(name) && op.attribute("constant").is_some())?;
    Some((global, global.attribute("initial_value")?.constant()?.bytes))
}

/// The offset of each iteration of `loops` in `operand`, in order.
fn offsets(nest: &Nest<'_>, operand: &Operand<'_>, loops: &[usize]) -> Option<Vec<i64>> {
    loops.iter().try_fold(vec![0], |outer, index| {
        let (size, step) = (nest.loops[*index].size?, operand.step(*index)?);
        Some(
            outer
                .iter()
                .flat_map(|start| (0..size).map(move |position| start + position * step))
                .collect(),
        )
    })
}

/// For each of `batch` and each panel of `width` of `columns`, the rows along `depth`. The last column fills the last
/// panel. It returns the new buffer and the global that it stands for, unless the operand is not wholly known.
pub(super) fn pack<'c>(
    nest: &Nest<'c>,
    operand: &Operand<'c>,
    loops: [&[usize]; 3],
    width: usize,
    kernels: &mut Kernels<'c>,
) -> Option<(Value<'c>, Op<'c>)> {
    let (kind, context) = (operand.value.kind(), nest.op.context());
    let ((original, bytes), size) =
        (constant_behind(operand.value)?, kind.scalar().bits()? as usize / 8);
    let start = Some(kind.strides_and_offset()?.1).filter(|offset| *offset != DYNAMIC)?
        + operand.step(nest.loops.len())?;
    // An operand that is read through a window would be stored many times over.
    if nest.extent(&loops.concat())? as usize * size > bytes.len() {
        return None;
    }
    let [batch, columns, depth] = loops.map(|loops| offsets(nest, operand, loops));
    let (batch, columns, depth, mut packed) =
        (batch?, columns?, depth?, Vec::with_capacity(bytes.len()));
    for (matrix, panel) in
        batch.iter().flat_map(|matrix| columns.chunks(width).map(move |panel| (matrix, panel)))
    {
        for row in &depth {
            for column in 0..width {
                let element =
                    usize::try_from(start + matrix + row + panel[column.min(panel.len() - 1)])
                        .ok()?;
                packed.extend_from_slice(bytes.get(element * size..(element + 1) * size)?);
            }
        }
    }
    let shape = [(packed.len() / size) as i64];
    let (name, buffer) = (
        format!("panels_{}_{:.32}", kind.scalar(), Digest::of_bulk(&packed).to_string()),
        kind.scalar().buffer(Some(&shape), kind),
    );
    let value = kind
        .scalar()
        .tensor(&shape, nest.op.location())?
        .constant(&Constant { bytes: &packed, resource: None })?;
    if kernels.claim(&name) {
        let attributes = [
            ("sym_name", context.string(&name)),
            ("sym_visibility", context.string("private")),
            ("type", buffer.to_attribute()),
            ("initial_value", value),
            ("constant", context.unit()),
            ("alignment", context.i64(64)),
        ];
        kernels.beside(nest.op).op("memref.global", &[], &[], &attributes);
    }
    Some((
        Emitter::before(nest.op)
            .op("memref.get_global", &[], &[buffer], &[("name", context.symbol(&name))])
            .result(),
        original,
    ))
}

/// Removes those of `globals` that are private, and that only views without a use still name.
pub(super) fn erase_unused<'c>(module: Op<'c>, globals: &FxHashSet<Op<'c>>) {
    let names: FxHashSet<_> =
        globals.iter().filter_map(|global| global.symbol_name_bytes()).collect();
    let is_idle = |op: &Op<'c>| {
        let source = op
            .results()
            .next()
            .filter(|view| op.results().len() == 1 && view.newest_user().is_none())
            .and_then(|view| root(view).defining_op());
        source
            .filter(|source| source.is("memref.get_global"))
            .and_then(|source| source.attribute("name")?.symbol_bytes())
            .is_some_and(|name| names.contains(name))
    };
    Vec::from_iter(module.walk()).into_iter().rev().filter(is_idle).for_each(Op::erase);
    let is_private = |global: &&Op<'c>| {
        global.attribute("sym_visibility").and_then(|word| word.string_bytes()) == Some(b"private")
    };
    globals
        .iter()
        .filter(is_private)
        .filter(|global| global.symbol_users(module).is_some_and(|users| users.is_empty()))
        .for_each(|global| global.erase());
}
