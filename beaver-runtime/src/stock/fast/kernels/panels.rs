//! Lays a constant operand of a contraction out at compile time, in the order in which its kernel reads it.

use super::super::generic::{Generic, Operand};
use super::super::outline::Symbols;
use super::super::queries::{Result, bytes_of, is_any, walk};
use super::super::rearrange::{gather, offsets};
use super::nest::{global_behind, root, step, views};
use beaver_runtime::dialects::memref;
use beaver_runtime::ir::{Builder, DYNAMIC, Op, Value};
use std::collections::{BTreeMap, BTreeSet};

/// For each matrix and each panel of `width` columns, the rows along the depth. The last column fills the last panel.
pub(super) struct Form<'l> {
    /// Those of the batch, the columns, the depth before its last run, and that run.
    pub(super) loops: [&'l [usize]; 4],
    pub(super) width: usize,
    pub(super) lanes: usize,
    /// How many neighbours along the last run lie together in each column. Zeros fill the last of these groups.
    pub(super) group: usize,
    /// If two vectors are to share their bytes, what the nibbles count from.
    pub(super) nibbles: Option<i64>,
}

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

    /// The bytes of an operand that is wholly known, and the position in them of its first element.
    fn contents(&self, nest: &Generic<'a>, operand: &Operand<'a>) -> Option<(&'a [u8], i64)> {
        let bytes = self.behind(operand.value)?;
        let size = bytes_of(operand.value.ty().scalar())?;
        let (strides, offset) = operand
            .value
            .ty()
            .strides_and_offset()
            .filter(|(strides, offset)| *offset != DYNAMIC && !strides.contains(&DYNAMIC))?;
        let loops = Vec::from_iter(nest.moving().into_iter().filter(|index| operand.uses(*index)));
        let axes = operand.axes.iter().zip(strides);
        // An operand that is read through a window would be stored many times over.
        (nest.extent(&loops)? <= bytes.len() as i64 / size)
            .then(|| (bytes, offset + axes.map(|(axis, stride)| axis.offset * stride).sum::<i64>()))
    }

    pub(super) fn can_pack(
        &self,
        nest: &Generic<'a>,
        operand: &Operand<'a>,
        depth: &[usize],
    ) -> bool {
        self.contents(nest, operand).is_some() && depth.iter().all(|index| operand.uses(*index))
    }

    /// The least of zero and an operand's bytes, if each of those is less than 16 above it.
    pub(super) fn least_of_nibbles(&self, operand: &Operand<'a>, is_unsigned: bool) -> Option<i64> {
        let bytes = self
            .behind(operand.value)
            .filter(|_| operand.value.ty().scalar().integer_width() == Some(8))?;
        let number =
            |byte: &u8| if is_unsigned { i64::from(*byte) } else { i64::from(*byte as i8) };
        let widen = |(least, most): (i64, i64), number: i64| {
            Some((least.min(number), most.max(number))).filter(|(least, most)| most - least < 16)
        };
        bytes.iter().map(number).try_fold((0, 0), widen).map(|(least, _)| least)
    }

    fn packed(
        &self,
        nest: &Generic<'a>,
        operand: &Operand<'a>,
        form: &Form<'_>,
    ) -> Option<Vec<u8>> {
        let (bytes, start) = self.contents(nest, operand)?;
        let size = bytes_of(operand.value.ty().scalar())?;
        let course = |index: &usize| Some([nest.size(*index)?, step(operand, *index)?]);
        let [batch, columns, outer, last] = form
            .loops
            .map(|loops| loops.iter().map(course).collect::<Option<Vec<_>>>().map(offsets));
        let (batch, columns, outer, last) = (batch?, columns?, outer?, last?);
        let mut packed = Vec::with_capacity(bytes.len());
        for (matrix, panel) in batch
            .iter()
            .flat_map(|matrix| columns.chunks(form.width).map(move |panel| (matrix, panel)))
        {
            let panel =
                Vec::from_iter((0..form.width).map(|column| panel[column.min(panel.len() - 1)]));
            for first in outer.iter().map(|outer| start + matrix + outer) {
                if form.group == 1 {
                    gather((bytes, size), last.iter().map(|row| first + row), &panel, &mut packed)?;
                    continue;
                }
                for group in last.chunks(form.group) {
                    let columns = panel.iter().map(|column| first + column);
                    if group.len() == form.group {
                        gather((bytes, size), columns, group, &mut packed)?;
                        continue;
                    }
                    for column in columns {
                        gather((bytes, size), std::iter::once(column), group, &mut packed)?;
                        packed.resize(packed.len() + (form.group - group.len()) * size as usize, 0);
                    }
                }
            }
        }
        let Some(least) = form.nibbles else { return Some(packed) };
        let length = form.lanes * form.group;
        let nibble = |byte: &u8| byte.wrapping_sub(least as u8);
        let pairs =
            packed.chunks(2 * length).flat_map(|pair| pair[..length].iter().zip(&pair[length..]));
        Some(pairs.map(|(low, high)| nibble(low) | nibble(high) << 4).collect())
    }

    /// A memref with the panels of an operand that `can_pack` has accepted.
    pub(super) fn pack(
        &mut self,
        (b, symbols): (&Builder<'a>, &mut Symbols<'a>),
        (nest, operand): (&Generic<'a>, &Operand<'a>),
        form: &Form<'_>,
    ) -> Result<Value<'a>> {
        let element = operand.value.ty().scalar();
        let Some((packed, size)) = self.packed(nest, operand, form).zip(bytes_of(element)) else {
            return Err(nest
                .op
                .error("this op reads past the end of a constant")
                .with_help("check the offset and the strides of its view"));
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
        memref::get_global(b, &name, ty)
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
