use beaver_runtime::ir::{Builder, Lowering, Op, Type, Value};
use beaver_runtime::{Error, defdialect, lowering, version};

defdialect! {
    mod shop {
        type Price;
        type Basket;
        op buy() -> Price;
        op sell(price: Price);
    }
}

fn lower_type<'a>(b: &Builder<'a>, ty: shop::Type<'a>) -> Result<Vec<Type<'a>>, Error> {
    match ty {
        shop::Type::Price(_) => Ok(vec![b.i64()]),
    }
}

#[lowering(types = lower_type)]
#[version(1)]
fn misses_an_op<'a>(_: &Lowering<'a>, op: shop::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    match op {
        shop::Op::Buy(_) => Ok(vec![]),
    }
}

#[lowering]
#[version(1)]
fn misses_the_types<'a>(_: &Lowering<'a>, _: shop::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    Ok(vec![])
}

#[lowering(types = lower_type)]
fn has_no_version<'a>(_: &Lowering<'a>, _: shop::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    Ok(vec![])
}

#[lowering]
#[version(1)]
fn takes_any_op<'a>(_: &Lowering<'a>, _: &Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    Ok(vec![])
}

fn main() {}
