//! Loads and stores of vectors, split into rows or lanes where MLIR's lowering of the whole is wrong.
//!
//! LLVM packs the lanes of a vector, whereas each element of a memref takes a power of two of bytes.
//! So a vector of `i1`, `i4` or `i24` must go to and from memory one lane at a time.

use crate::dialects::{arith, scf, ub, vector};
use crate::ir::{Builder, Op, Type, Value, VectorType};
use crate::stock::shorthand::{positions, shape};
use crate::stock::types::{has_layout, is_scalable};
use crate::support::Result;

/// What an op does with memory.
#[derive(Clone, Copy)]
enum Access<'a> {
    Load(Type<'a>),
    /// The mask, and what it gives for the other lanes.
    MaskedLoad(Value<'a>, Value<'a>),
    Store(Value<'a>),
    /// The mask, and what it stores.
    MaskedStore(Value<'a>, Value<'a>),
}

use Access::{Load, MaskedLoad, MaskedStore, Store};

impl<'a> Access<'a> {
    fn ty(self) -> Type<'a> {
        match self {
            Load(ty) => ty,
            MaskedLoad(_, data) | Store(data) | MaskedStore(_, data) => data.ty(),
        }
    }

    /// The access of the lane or the row at `position`.
    fn part(self, b: &Builder<'a>, position: &[i64]) -> Result<Self> {
        let part = |vector| b.lane(vector, position);
        Ok(match self {
            Load(ty) => match &ty.shape().unwrap_or_default()[position.len()..] {
                [] => Load(ty.scalar()),
                row => Load(*VectorType::new(b, row, ty.scalar())?),
            },
            MaskedLoad(mask, other) => MaskedLoad(part(mask)?, part(other)?),
            Store(data) => Store(part(data)?),
            MaskedStore(mask, data) => MaskedStore(part(mask)?, part(data)?),
        })
    }

    /// Makes it for one lane or one row, and returns what a load gives.
    fn make(self, b: &Builder<'a>, base: Value<'a>, at: &[Value<'a>]) -> Result<Option<Value<'a>>> {
        let ty = self.ty();
        match (self, ty.is_vector()) {
            (Load(_), true) => vector::load(b, base, at, ty).map(Some),
            (Load(_), false) => b.read(base, at).map(Some),
            (MaskedLoad(mask, other), true) => {
                vector::maskedload(b, base, at, mask, other, ty).map(Some)
            }
            (MaskedLoad(mask, other), false) => {
                b.choose(mask, ty, || b.read(base, at), || Ok(other)).map(Some)
            }
            (Store(data), true) => vector::store(b, data, base, at).map(|_| None),
            (Store(data), false) => b.write(data, base, at).map(|_| None),
            (MaskedStore(mask, data), true) => {
                vector::maskedstore(b, base, at, mask, data).map(|_| None)
            }
            (MaskedStore(mask, data), false) => {
                scf::if_then(b, mask, |b| b.write(data, base, at).map(drop)).map(|_| None)
            }
        }
    }
}

/// A gather or a scatter counts elements in row-major order, and lowering takes that count for an
/// address. So it is right only on a contiguous memref.
pub(super) fn index_by_lane<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let (base, start, offsets, access, mut gathered) = match vector::Op::of(op) {
        Some(vector::Op::Gather(op)) => {
            let access = MaskedLoad(op.mask(), op.pass_thru());
            (op.base(), op.offsets(), op.indices(), access, Some(op.pass_thru()))
        }
        Some(vector::Op::Scatter(op)) => {
            let access = MaskedStore(op.mask(), op.value_to_store());
            (op.base(), op.offsets(), op.indices(), access, None)
        }
        _ => return Ok(()),
    };
    if !has_layout(base.ty()) || is_scalable(access.ty()) {
        return Ok(());
    }
    let sizes = b.sizes(base)?;
    for at in positions(&shape(offsets)) {
        let mut carry = b.convert(arith::index_cast, b.lane(offsets, &at)?, b.index())?;
        let mut index = start.clone();
        for axis in (0..index.len()).rev() {
            index[axis] = b.addi(index[axis], carry)?;
            if axis > 0 {
                let size = b.by(arith::maxsi, sizes[axis], 1)?;
                carry = arith::floordivsi(b, index[axis], size)?;
                index[axis] = b.subi(index[axis], b.muli(carry, size)?)?;
            }
        }
        if let Some((so_far, lane)) = gathered.zip(access.part(b, &at)?.make(b, base, &index)?) {
            gathered = Some(b.with_lane(so_far, &at, lane)?);
        }
    }
    b.replace(op, gathered.as_slice())
}

pub(super) fn split_access<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let (base, start, access) = match vector::Op::of(op) {
        Some(vector::Op::Load(op)) => (op.base(), op.indices(), Load(op.result().ty())),
        Some(vector::Op::Store(op)) => (op.base(), op.indices(), Store(op.value_to_store())),
        Some(vector::Op::Maskedload(op)) => {
            (op.base(), op.indices(), MaskedLoad(op.mask(), op.pass_thru()))
        }
        Some(vector::Op::Expandload(op)) => {
            (op.base(), op.indices(), MaskedLoad(op.mask(), op.pass_thru()))
        }
        Some(vector::Op::Maskedstore(op)) => {
            (op.base(), op.indices(), MaskedStore(op.mask(), op.value_to_store()))
        }
        Some(vector::Op::Compressstore(op)) => {
            (op.base(), op.indices(), MaskedStore(op.mask(), op.value_to_store()))
        }
        _ => return Ok(()),
    };
    let ty = access.ty();
    let sizes = ty.shape().unwrap_or_default();
    let is_packed = ty.scalar().raw.has_padding();
    let is_dense = op.isa::<vector::ExpandloadOp>() || op.isa::<vector::CompressstoreOp>();
    let (strides, _) = base.ty().strides_and_offset().unwrap_or_default();
    let is_strided = strides.last().is_some_and(|last| *last != 1);
    let by_lane = is_packed || is_strided || (is_dense && sizes.len() > 1);
    if base.ty().scalar().is_vector() || is_scalable(ty) || !(by_lane || sizes.len() > 1) {
        return Ok(());
    }
    let mut loaded = if op.results().is_empty() { None } else { Some(ub::poison(b, ty)?) };
    let mut taken = b.index_of(0)?;
    for position in positions(&sizes[..sizes.len() - usize::from(!by_lane)]) {
        let mut index = start.clone();
        let part = access.part(b, &position)?;
        if is_dense
            && let MaskedLoad(mask, _) | MaskedStore(mask, _) = part
            && let Some(last) = index.last_mut()
        {
            *last = b.addi(*last, taken)?;
            taken = b.select(mask, b.by(arith::addi, taken, 1)?, taken)?;
        } else {
            // The vector's axes are the memref's last ones. Any more than those have one lane.
            let offsets = position.iter().copied().chain((!by_lane).then_some(0));
            for (start, offset) in index.iter_mut().rev().zip(offsets.rev()) {
                *start = b.by(arith::addi, *start, offset)?;
            }
        }
        if let Some((so_far, part)) = loaded.zip(part.make(b, base, &index)?) {
            loaded = Some(b.with_lane(so_far, &position, part)?);
        }
    }
    b.replace(op, loaded.as_slice())
}
