//! The `toy` dialect to buffers and affine loops, from where a stock plan takes over.

use crate::dialect::{fields, toy};
use beaver_runtime::dialects::{arith, func, memref};
use beaver_runtime::ir::{Affine, Builder, Lowering, Position, Type, Value};
use beaver_runtime::{Error, lowering, version};

/// A tensor is a buffer. A struct is its fields, which are lowered in turn.
fn lower_type<'a>(b: &Builder<'a>, ty: toy::Type<'a>) -> Result<Vec<Type<'a>>, Error> {
    Ok(match ty {
        toy::Type::Struct(record) => record.fields(),
        toy::Type::Tensor(tensor) => {
            let shape =
                tensor.shape().ok_or_else(|| tensor.error("its shape must be inferred first"))?;
            vec![b.memref(&shape, b.f64())?]
        }
    })
}

#[lowering(types = lower_type, creates = ["affine", "arith", "func", "llvm", "memref"])]
#[version(1)]
pub(crate) fn lower_toy<'a>(cx: &Lowering<'a>, op: toy::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    let b = cx.builder();
    Ok(match op {
        toy::Op::Func(_) | toy::Op::Call(_) | toy::Op::Ret(_) => cx.lower_to_func(*op)?,
        toy::Op::Constant(constant) => {
            let buffer = allocate(cx, constant.result())?;
            for (position, element) in constant.elements().into_iter().enumerate() {
                b.affine_store(
                    b.float(element, b.f64())?,
                    buffer,
                    &unflattened((position as i64).into(), buffer),
                )?;
            }
            vec![buffer]
        }
        toy::Op::Binary(binary) => {
            let (left, right) = (cx.value(binary.left())?, cx.value(binary.right())?);
            let combine = match binary.operator() {
                toy::Operator::Add => arith::addf,
                toy::Operator::Subtract => arith::subf,
                toy::Operator::Multiply => arith::mulf,
                toy::Operator::Divide => arith::divf,
            };
            fill(cx, binary.result(), |at| {
                combine(b, b.affine_load(left, at)?, b.affine_load(right, at)?)
            })?
        }
        toy::Op::Transpose(transpose) => {
            let input = cx.value(transpose.input())?;
            fill(cx, transpose.result(), |at| {
                b.affine_load(input, &Vec::from_iter(at.iter().rev().cloned()))
            })?
        }
        toy::Op::Reshape(reshape) => {
            let input = cx.value(reshape.input())?;
            let sizes = sizes(cx.types(reshape.result().ty())?[0]);
            fill(cx, reshape.result(), |at| {
                let position =
                    at.iter().zip(&sizes).fold(0.into(), |outer: Affine<'a>, (index, size)| {
                        outer * *size + index.clone()
                    });
                b.affine_load(input, &unflattened(position, input))
            })?
        }
        toy::Op::Cast(cast) => cx.values(cast.input())?,
        toy::Op::Pack(pack) => pack
            .fields()
            .into_iter()
            .map(|field| cx.values(field))
            .collect::<Result<Vec<_>, _>>()?
            .concat(),
        toy::Op::Field(field) => {
            let width = |ty: &Type<'a>| cx.types(*ty).map(|types| types.len());
            let widths: Vec<_> =
                fields(field.record()).iter().map(width).collect::<Result<_, _>>()?;
            let index = field.index() as usize;
            let all = cx.values(field.record())?;
            all[widths[..index].iter().sum()..][..widths[index]].to_vec()
        }
        toy::Op::Print(print) => print_rows(b, cx.value(print.input())?).map(|()| vec![])?,
    })
}

fn sizes(buffer: Type<'_>) -> Vec<i64> {
    buffer.shape().unwrap_or_default()
}

/// The indices of the element that is at `position` in row-major order.
fn unflattened<'a>(position: Affine<'a>, buffer: Value<'a>) -> Vec<Affine<'a>> {
    let sizes = sizes(buffer.ty());
    (0..sizes.len())
        .map(|axis| position.clone() / sizes[axis + 1..].iter().product::<i64>() % sizes[axis])
        .collect()
}

/// A buffer for `tensor`, which is freed where the function ends.
fn allocate<'a>(cx: &Lowering<'a>, tensor: Value<'a>) -> Result<Value<'a>, Error> {
    let b = cx.builder();
    let buffer = memref::alloc(b, &[], &[], cx.types(tensor.ty())?[0])?;
    b.at(Position::Exit(b.block()?), |b| memref::dealloc(b, buffer)).map(|_| buffer)
}

type Body<'f, 'a> = &'f dyn Fn(&[Affine<'a>]) -> Result<(), Error>;

/// One loop for each of `sizes`, inside those whose counters are `outer`.
fn loops<'a>(
    b: &Builder<'a>,
    sizes: &[i64],
    outer: &[Affine<'a>],
    body: Body<'_, 'a>,
) -> Result<(), Error> {
    let Some((size, inner)) = sizes.split_first() else { return body(outer) };
    b.affine_for(0.into()..Affine::from(*size), 1, |b, counter| {
        loops(b, inner, &[outer, &[counter.into()]].concat(), body)
    })
    .map(drop)
}

fn fill<'a>(
    cx: &Lowering<'a>,
    tensor: Value<'a>,
    element: impl Fn(&[Affine<'a>]) -> Result<Value<'a>, Error>,
) -> Result<Vec<Value<'a>>, Error> {
    let b = cx.builder();
    let buffer = allocate(cx, tensor)?;
    loops(b, &sizes(buffer.ty()), &[], &|at| b.affine_store(element(at)?, buffer, at).map(drop))
        .map(|()| vec![buffer])
}

const PRINTING: &str = r#"
llvm.mlir.global private constant @format("%g%c\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func private @print(%value: f64, %ending: i32) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %value, %ending) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64, i32) -> i32
  return
}"#;

/// Prints the last axis as a line.
fn print_rows<'a>(b: &Builder<'a>, buffer: Value<'a>) -> Result<(), Error> {
    if b.lookup_symbol("print")?.is_none() {
        b.add_symbol("print", |b, _| b.parse(PRINTING))?;
    }
    let print = |at: &[Affine<'a>], ending: u8| {
        func::call(
            b,
            "print",
            &[b.affine_load(buffer, at)?, b.integer(ending.into(), b.i32())?],
            &[],
        )
        .map(drop)
    };
    let sizes = sizes(buffer.ty());
    let Some((columns, rows)) = sizes.split_last() else { return print(&[], b'\n') };
    loops(b, rows, &[], &|row| {
        loops(b, &[columns - 1], row, &|at| print(at, b' '))?;
        print(&[row, &[(columns - 1).into()]].concat(), b'\n')
    })
}
