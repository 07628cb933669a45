//! Makes a contraction of complex numbers four of their parts.

use super::super::generic::{Generic, Operand};
use super::super::queries::{Result, Unary};
use super::formula::{Formula, Scope, Space};
use super::shapes::{loop_sizes, replace, sizes};
use beaver_runtime::dialects::complex;
use beaver_runtime::ir::{Builder, ComplexType, Value};

pub(super) fn multiply_parts<'a>(b: &'a Builder<'a>, generic: &Generic<'a>) -> Result {
    let (Some(factors), Some(output)) = (generic.factors(), generic.sole_output()) else {
        return Ok(());
    };
    let factors = factors.map(|factor| Scope::of(generic).formula(factor));
    let (Some(ty), [Formula::Read(left), Formula::Read(right)]) =
        (ComplexType::of(output.value.ty().scalar()), factors)
    else {
        return Ok(());
    };
    // Taking the parts apart pays only where each element is multiplied many times.
    let is_reread =
        |operand: &Operand<'a>| generic.moving().into_iter().any(|index| !operand.uses(index));
    if ![&left, &right, output]
        .into_iter()
        .all(|operand| operand.value.ty().is_tensor() && is_reread(operand))
    {
        return Ok(());
    }
    let map = |operands: &[Value<'a>],
               element,
               body: &dyn Fn(&[Value<'a>]) -> Result<Value<'a>>| {
        let own = Space { b, sizes: sizes(b, operands[0])? };
        let formulas =
            Vec::from_iter(operands.iter().map(|operand| Formula::Read(Operand::whole(*operand))));
        let blank = own.empty(&Vec::from_iter(0..own.sizes.len()), element)?;
        own.write(&formulas, blank, |values, _| body(values)).map(|written| written.value)
    };
    let part = |operand: &Operand<'a>, take: Unary<'a>| {
        map(&[operand.value], ty.part(), &|values| take(b, values[0]))
            .map(|value| Operand { value, axes: operand.axes.clone() })
    };
    let parts = |operand| Result::Ok([part(operand, complex::re)?, part(operand, complex::im)?]);
    let [[left_real, left_imaginary], [right_real, right_imaginary], [real, imaginary]] =
        [parts(&left)?, parts(&right)?, parts(output)?];
    let negated = part(&right, |b, number| b.negf(complex::im(b, number)?))?;
    let space = Space { b, sizes: loop_sizes(b, generic)? };
    let add = |sum, factors: [&Operand<'a>; 2]| {
        space.write(&factors.map(|factor| Formula::Read(factor.clone())), sum, |values, sum| {
            b.addf(sum, b.mulf(values[0], values[1])?)
        })
    };
    let real = add(add(real, [&left_real, &right_real])?, [&left_imaginary, &negated])?;
    let imaginary =
        add(add(imaginary, [&left_real, &right_imaginary])?, [&left_imaginary, &right_real])?;
    let joined = map(&[real.value, imaginary.value], *ty, &|parts| {
        complex::create(b, parts[0], parts[1], *ty)
    })?;
    replace(b, *generic.op, &[joined])
}
