//! The `imp` dialect to `func`, `scf` and `memref`, from where a stock plan takes over.

use super::dialect::imp;
use beaver_runtime::dialects::memref;
use beaver_runtime::ir::{Builder, Lowering, Type, Value};
use beaver_runtime::{Error, lowering, version};

fn lower_type<'a>(b: &Builder<'a>, ty: imp::Type<'a>) -> Result<Vec<Type<'a>>, Error> {
    let imp::Type::Cell(cell) = ty;
    Ok(vec![b.memref(&[], cell.element())?])
}

#[lowering(types = lower_type, creates = ["arith", "func", "memref", "scf"])]
#[version(1)]
pub(crate) fn lower_imp<'a>(cx: &Lowering<'a>, op: imp::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    let b = cx.builder();
    match op {
        imp::Op::Func(_) | imp::Op::Call(_) | imp::Op::Ret(_) => cx.lower_to_func(*op),
        imp::Op::When(when) => {
            let types = Vec::from_iter(when.outputs().into_iter().map(Value::ty));
            b.scf_if(
                when.condition(),
                &types,
                |_| cx.inline(when.then(), &[]),
                |_| cx.inline(when.otherwise(), &[]),
            )
        }
        imp::Op::Repeat(repeat) => {
            let counters = b.integer(0, b.i64())?..repeat.count();
            b.scf_for(counters, b.integer(1, b.i64())?, &repeat.start(), |_, counter, carried| {
                cx.inline(repeat.body(), &[&[counter], carried].concat())
            })
        }
        imp::Op::Give(give) => Err(give.error("goes with the op around it")),
        imp::Op::Var(var) => Ok(vec![memref::alloca(b, &[], &[], cx.types(var.cell().ty())?[0])?]),
        imp::Op::Get(get) => Ok(vec![memref::load(b, cx.value(get.cell())?, &[])?]),
        imp::Op::Set(set) => {
            memref::store(b, set.value(), cx.value(set.cell())?, &[]).map(|_| vec![])
        }
    }
}
