//! The `toy` dialect, with its verifiers and its rewrites.

use beaver_runtime::ir::{self, Builder, Value};
use beaver_runtime::{Error, defdialect, defrules, version};

defdialect! {
    /// Tensors of floats, and structs of them.
    #[version(1)]
    #[canonicalize = simplify]
    #[implements = crate::infer::shapes]
    pub(crate) mod toy {
        /// `!toy.tensor<[2, 3]>`, or `!toy.tensor<?>` until its shape is inferred.
        #[verify = verify_tensor]
        type Tensor { shape: Option<[i64]> }
        /// `!toy.struct<[!toy.tensor<?>, !toy.tensor<?>]>`
        type Struct { fields: [Type] }
        enum Operator { Add, Subtract, Multiply, Divide }

        /// It may take tensors of any shape, which inlining and inference then settle.
        #[function]
        op func() { body(arguments: [any]) }

        #[call]
        #[syntax = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)"]
        op call(#[attribute] callee: Symbol, arguments: [any]) -> (outputs: [any]);

        #[name = "return", pure, returns, parent = func]
        #[syntax = "attr-dict ($values^ `:` type($values))?"]
        op ret(values: [any]);

        /// A tensor with these elements, in row-major order.
        #[constant, verify = verify_constant]
        #[syntax = "$elements attr-dict `:` type($result)"]
        op constant(#[attribute] elements: [f64]) -> Tensor;

        /// Combines two tensors of one shape, element by element.
        #[pure]
        #[syntax = "$operator $left `,` $right attr-dict `:` functional-type(operands, results)"]
        op binary(#[attribute] operator: Operator, left: Tensor, right: Tensor) -> Tensor;

        /// Reverses the order of the axes.
        #[pure]
        op transpose(input: Tensor) -> Tensor;

        /// The same elements in another shape.
        #[pure, verify = verify_reshape]
        op reshape(input: Tensor) -> Tensor;

        /// Forgets a shape. `inline` makes one for each tensor that a call passes.
        #[pure, cast]
        op cast(input: Tensor) -> Tensor;

        #[pure]
        op pack(fields: [any]) -> Struct;

        #[pure, infer = field_type]
        op field(record: Struct, #[attribute] index: i64) -> any;

        #[effects(write)]
        #[syntax = "$input attr-dict `:` type($input)"]
        op print(input: Tensor);
    }
}

defrules! {
    #[version(1)]
    mod simplify {
        rule transposed_twice: toy::transpose(toy::transpose(x)) => toy::cast(x);
        /// The inner one can go only once it is known to be right.
        rule reshaped_twice: toy::reshape(toy::reshape(x)) if shape(x).is_some() => toy::reshape(x);
        rule reshaped_constant: toy::reshape(toy::constant(elements)) => toy::constant(elements);
        rule same_shape: toy::reshape(x) => x;
        rule field_of_pack: toy::field(toy::pack(fields), index) => { fields[index as usize] };
    }
}

/// The shape of a tensor, once it is known.
pub(crate) fn shape(value: Value<'_>) -> Option<Vec<i64>> {
    toy::TensorType::of(value.ty())?.shape()
}

pub(crate) fn fields(record: Value<'_>) -> Vec<ir::Type<'_>> {
    toy::StructType::of(record.ty()).map(toy::StructType::fields).unwrap_or_default()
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

fn verify_reshape(reshape: toy::ReshapeOp<'_>) -> Result<(), Error> {
    match (shape(reshape.input()), shape(reshape.result())) {
        (Some(from), Some(to)) if count(reshape.input()) != count(reshape.result()) => {
            Err(reshape.error(format!("with the shape {from:?} cannot fill the shape {to:?}")))
        }
        _ => Ok(()),
    }
}

fn field_type<'a>(_: &Builder<'a>, field: toy::FieldOp<'a>) -> Result<Vec<ir::Type<'a>>, Error> {
    let found = fields(field.record()).get(field.index() as usize).copied();
    Ok(vec![found.ok_or_else(|| field.error("must name a field of its struct"))?])
}
