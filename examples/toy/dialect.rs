//! The `toy` dialect, with its verifiers and its rewrites.

use beaver_runtime::ir::{self, Builder, Folded, Value};
use beaver_runtime::{Error, defdialect, version};

defdialect! {
    /// Tensors of floats, and structs of them.
    #[version(1)]
    pub(crate) mod toy {
        /// `!toy.tensor<[2, 3]>`, or `!toy.tensor<?>` until its shape is inferred.
        #[verify = verify_tensor]
        type Tensor { shape: Option<[i64]> }
        /// `!toy.struct<[!toy.tensor<?>, !toy.tensor<?>]>`
        type Struct { fields: [Type] }
        enum Operator { Add, Subtract, Multiply, Divide }

        /// A tensor with these elements, in row-major order.
        #[constant, verify = verify_constant]
        #[syntax = "$elements attr-dict `:` type($result)"]
        op constant(#[attribute] elements: [f64]) -> Tensor;

        /// Combines two tensors of one shape, element by element.
        #[pure]
        #[syntax = "$operator $left `,` $right attr-dict `:` functional-type(operands, results)"]
        op binary(#[attribute] operator: Operator, left: Tensor, right: Tensor) -> Tensor;

        /// Reverses the order of the axes.
        #[pure, canonicalize = cancel_transposes]
        op transpose(input: Tensor) -> Tensor;

        /// The same elements in another shape.
        #[pure, fold = fold_reshape, canonicalize = skip_inner_reshape]
        op reshape(input: Tensor) -> Tensor;

        /// Forgets a shape, so that a generic function or a struct can take the tensor.
        #[pure, fold = |cast| (cast.input().ty() == cast.result().ty()).then(|| Folded::value(cast.input()))]
        op cast(input: Tensor) -> Tensor;

        #[pure]
        op pack(fields: [any]) -> Struct;

        #[pure, fold = fold_field, verify = verify_field]
        op field(record: Struct, #[attribute] index: i64) -> any;

        #[effects(write)]
        #[syntax = "$input attr-dict `:` type($input)"]
        op print(input: Tensor);
    }
}

/// The shape of a tensor, once it is known.
pub(crate) fn shape(value: Value<'_>) -> Option<Vec<i64>> {
    toy::TensorType::of(value.ty())?.shape()
}

pub(crate) fn tensor<'a>(b: &Builder<'a>, shape: Option<&[i64]>) -> Result<ir::Type<'a>, Error> {
    toy::TensorType::new(b, shape).map(Into::into)
}

fn count(value: Value<'_>) -> Option<i64> {
    Some(shape(value)?.iter().product())
}

fn verify_tensor(tensor: toy::TensorType<'_>) -> Result<(), Error> {
    let sizes = tensor.shape().unwrap_or_default();
    let count = sizes
        .iter()
        .try_fold(1i64, |count, size| if *size > 0 { count.checked_mul(*size) } else { None });
    count
        .map(drop)
        .ok_or_else(|| tensor.error("each size must be positive, and their product fit in 64 bits"))
}

fn verify_constant(constant: toy::ConstantOp<'_>) -> Result<(), Error> {
    match constant.elements().len() as i64 {
        given if count(constant.result()) == Some(given) => Ok(()),
        given => Err(constant.error(format!("needs a shape that holds its {given} elements"))),
    }
}

fn verify_field(field: toy::FieldOp<'_>) -> Result<(), Error> {
    let fields =
        toy::StructType::of(field.record().ty()).map(toy::StructType::fields).unwrap_or_default();
    match fields.get(field.index() as usize) {
        Some(ty) if *ty == field.result().ty() => Ok(()),
        _ => Err(field.error("must name a field of its result's type")),
    }
}

fn fold_field(field: toy::FieldOp<'_>) -> Option<Folded<'_>> {
    let pack = field.record().defined_by::<toy::PackOp>()?;
    pack.fields().get(field.index() as usize).copied().map(Folded::value)
}

fn fold_reshape(reshape: toy::ReshapeOp<'_>) -> Option<Folded<'_>> {
    if reshape.input().ty() == reshape.result().ty() {
        return Some(Folded::value(reshape.input()));
    }
    let fits = count(reshape.input())? == count(reshape.result())?;
    if fits { reshape.input().constant().map(Folded::constant) } else { None }
}

/// The inner one can go only once it is known to be right.
fn skip_inner_reshape<'a>(b: &Builder<'a>, outer: toy::ReshapeOp<'a>) -> Result<(), Error> {
    match outer.input().defined_by::<toy::ReshapeOp>() {
        Some(inner)
            if count(inner.input()).is_some_and(|given| Some(given) == count(inner.result())) =>
        {
            outer.set_input(b, inner.input())
        }
        _ => Ok(()),
    }
}

fn cancel_transposes<'a>(b: &Builder<'a>, outer: toy::TransposeOp<'a>) -> Result<(), Error> {
    match outer.input().defined_by::<toy::TransposeOp>() {
        Some(inner) => b.replace(*outer, &[toy::cast(b, inner.input(), outer.result().ty())?]),
        None => Ok(()),
    }
}
