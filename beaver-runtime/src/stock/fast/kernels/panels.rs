//! Lays a constant operand of a contraction out at compile time, in the order in which its kernel reads it.

use super::super::generic::{Generic, Operand};
use super::super::outline::Symbols;
use super::super::queries::{Result, bytes_of, is_any, walk};
use super::super::rearrange::{gather, offsets};
use super::nest::{global_behind, root, step, views};
use beaver_runtime::dialects::memref;
use beaver_runtime::ir::{Builder, DYNAMIC, Op, Value};
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Constants<'a> {
    globals: BTreeMap<String, memref::GlobalOp<'a>>,
    /// Those of which there is a packed copy.
    replaced: BTreeSet<String>,
    /// The private matrices that only `memref.get_global` names. Each takes a walk to find out, so that is done while the
    /// module is still small.
    removable: BTreeSet<String>,
}

impl<'a> Constants<'a> {
    pub(super) fn of(b: &Builder<'a>, module: Op<'a>) -> Result<Self> {
        let globals = module.body()?.ops().into_iter().filter_map(memref::GlobalOp::of);
        let globals =
            BTreeMap::from_iter(globals.filter(|op| op.constant()).map(|op| (op.sym_name(), op)));
        let is_removable = |global: memref::GlobalOp<'a>| {
            global.sym_visibility().as_deref() == Some("private")
                && global.r#type().shape().is_some_and(|shape| shape.len() > 1)
                && b.symbol_users(*global)
                    .is_ok_and(|users| users.iter().all(|user| user.isa::<memref::GetGlobalOp>()))
        };
        let removable = globals
            .iter()
            .filter(|(_, global)| is_removable(**global))
            .map(|(name, _)| name.clone())
            .collect();
        Ok(Self { globals, replaced: BTreeSet::new(), removable })
    }

    /// The bytes of the constant global that `view` is a view of.
    pub(super) fn behind(&self, view: Value<'a>) -> Option<&'a [u8]> {
        // These start counting afresh, so the offset in the view's type does not say where in the global it starts.
        let restarts = |view: Value<'a>| {
            view.defining_op().is_some_and(|op| is_any!(op, memref::ViewOp, memref::ReshapeOp))
        };
        if views(view).any(restarts) {
            return None;
        }
        if root(view).ty().scalar() != view.ty().scalar() {
            return None;
        }
        self.globals.get(&global_behind(view)?)?.initial_value()?.bytes()
    }

    /// For each of `batch` and each panel of `width` of `columns`, the rows along `depth`. The last column fills the last
    /// panel. It is none unless the operand is wholly known.
    fn packed(
        &self,
        nest: &Generic<'a>,
        operand: &Operand<'a>,
        loops: [&[usize]; 3],
        width: usize,
    ) -> Option<Vec<u8>> {
        let bytes = self.behind(operand.value)?;
        let size = bytes_of(operand.value.ty().scalar())?;
        let (strides, offset) = operand
            .value
            .ty()
            .strides_and_offset()
            .filter(|(strides, offset)| *offset != DYNAMIC && !strides.contains(&DYNAMIC))?;
        let axes = operand.axes.iter().zip(strides);
        let start = offset + axes.map(|(axis, stride)| axis.offset * stride).sum::<i64>();
        // An operand that is read through a window would be stored many times over.
        if nest.extent(&loops.concat())? > bytes.len() as i64 / size {
            return None;
        }
        let course = |index: &usize| Some([nest.size(*index)?, step(operand, *index)?]);
        let [batch, columns, depth] =
            loops.map(|loops| loops.iter().map(course).collect::<Option<Vec<_>>>().map(offsets));
        let columns = columns?;
        let depth = depth?;
        let mut packed = Vec::with_capacity(bytes.len());
        for (matrix, panel) in
            batch?.iter().flat_map(|matrix| columns.chunks(width).map(move |panel| (matrix, panel)))
        {
            let rows = depth.iter().map(|row| start + matrix + row);
            let panel = Vec::from_iter((0..width).map(|column| panel[column.min(panel.len() - 1)]));
            gather((bytes, size), rows, &panel, &mut packed)?;
        }
        Some(packed)
    }

    /// A memref with the panels of an operand, if it is a constant.
    pub(super) fn pack(
        &mut self,
        (b, symbols): (&Builder<'a>, &mut Symbols<'a>),
        (nest, operand): (&Generic<'a>, &Operand<'a>),
        loops: [&[usize]; 3],
        width: i64,
    ) -> Result<Option<Value<'a>>> {
        let element = operand.value.ty().scalar();
        let Some((packed, size)) =
            self.packed(nest, operand, loops, width as usize).zip(bytes_of(element))
        else {
            return Ok(None);
        };
        let name = format!("panels_{element}_{:.32}", blake3::hash(&packed).to_hex());
        let shape = [packed.len() as i64 / size];
        let ty = b.memref(&shape, element)?;
        symbols.add(*nest.op, &name, |b| {
            let global = memref::global(b, &name, ty)?;
            global.set_sym_visibility(b, Some("private"))?;
            global
                .set_initial_value(b, Some(b.dense_bytes(&packed, b.tensor(&shape, element)?)?))?;
            global.set_constant(b, true)?;
            global.set_alignment(b, Some(64))
        })?;
        self.replaced.extend(global_behind(operand.value));
        memref::get_global(b, &name, ty).map(Some)
    }

    /// Removes the globals that have been packed, if they are private and only views without a use still name them.
    pub(super) fn erase_replaced(&self, b: &Builder<'a>, module: Op<'a>) -> Result {
        let is_idle = |op: &Op<'a>| {
            let is_replaced = |view: Value<'a>| {
                global_behind(view).is_some_and(|name| self.replaced.contains(&name))
            };
            matches!(op.results()[..], [view] if view.ty().is_memref() && view.uses().is_empty() && is_replaced(view))
        };
        if self.replaced.is_empty() {
            return Ok(());
        }
        for op in Vec::from_iter(walk(module)).into_iter().rev().filter(is_idle) {
            b.erase(op)?;
        }
        let named =
            BTreeSet::from_iter(module.find_all::<memref::GetGlobalOp>().map(|op| op.name()));
        for name in
            self.replaced.intersection(&self.removable).filter(|name| !named.contains(*name))
        {
            b.erase(*self.globals[name])?;
        }
        Ok(())
    }
}
