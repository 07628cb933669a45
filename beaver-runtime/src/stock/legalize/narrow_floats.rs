//! Arithmetic on the floats that LLVM lacks: those of 4, 6 and 8 bits.
//!
//! Each op is done in `f64`, which holds all their values and is wide enough that rounding its
//! result once more gives the correctly rounded one. The conversions are plain arithmetic, so the
//! code needs no library and works on vectors as they are.

use super::rounding::round_once;
use crate::ffi::{Op, Type, Value};
use crate::stock::emit::{CmpF, CmpI, Emitter, rewrite_each};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::{FloatFormat as Format, Result, Specials};

impl Format {
    /// The format of a type that LLVM lacks.
    fn of(ty: Type<'_>) -> Option<Self> {
        let element = ty.scalar();
        if element.is_float() && element.bits() <= Some(8) {
            Self::named(&element.to_string())
        } else {
            None
        }
    }

    fn widen<'c>(self, emit: Emitter<'c>, value: Value<'c>) -> Value<'c> {
        let context = emit.context();
        let width = value.ty().scalar().bits().unwrap_or(8);
        let bits = emit.convert("arith.bitcast", value, context.integer_type(width));
        let bits = emit.convert("arith.extui", bits, context.integer_type(64));
        let magnitude = emit.by("arith.andi", bits, self.sign_bit() - 1);
        let field = emit.by(
            "arith.maxsi",
            emit.by("arith.shrui", magnitude, self.mantissa_bits),
            self.lowest_field(),
        );
        let below = emit.by("arith.shli", emit.by("arith.subi", field, 1), self.mantissa_bits);
        let units = emit.convert(
            "arith.sitofp",
            emit.same("arith.subi", &[magnitude, below]),
            context.f64_type(),
        );
        let unit = power_of_two(emit, emit.by("arith.subi", field, self.bias + self.mantissa_bits));
        let mut wide = emit.same("arith.mulf", &[units, unit]);
        let special =
            |when, number, wide: Value<'c>| emit.select(when, emit.float(wide.ty(), number), wide);
        wide = special(emit.is(magnitude, CmpI::Sgt, self.largest()), f64::NAN, wide);
        wide = match self.specials {
            Specials::Ieee => {
                special(emit.is(magnitude, CmpI::Eq, self.largest() + 1), f64::INFINITY, wide)
            }
            Specials::NanAtZero => {
                special(emit.is(bits, CmpI::Eq, self.sign_bit()), f64::NAN, wide)
            }
            Specials::NanAtTop | Specials::None => wide,
        };
        emit.select(emit.compare(bits, CmpI::Eq, magnitude), wide, emit.same("arith.negf", &[wide]))
    }

    fn narrow<'c>(
        self,
        emit: Emitter<'c>,
        wide: Value<'c>,
        element: Type<'c>,
        rounding: Rounding,
    ) -> Value<'c> {
        let context = emit.context();
        let long = emit.context().integer_type(64);
        let raw = emit.convert("arith.bitcast", wide, long);
        let is_negative = emit.is(raw, CmpI::Slt, 0);
        let size = emit.same("math.absf", &[wide]);
        let exponent = emit.by("arith.andi", emit.by("arith.shrui", raw, 52), 0x7ff);
        let field = emit.by(
            "arith.maxsi",
            emit.by("arith.addi", exponent, self.bias - 1023),
            self.lowest_field(),
        );
        // The value in units of its last place, which a carry may take into the next exponent.
        let places = emit
            .same("arith.subi", &[emit.integer(field.ty(), self.bias + self.mantissa_bits), field]);
        let scaled = emit
            .same("arith.mulf", &[wide, power_of_two(emit, emit.by("arith.maxsi", places, -1022))]);
        let units = emit.same("math.absf", &[emit.same(rounding.op(), &[scaled])]);
        let units = emit.same(
            "arith.minnumf",
            &[units, emit.float(wide.ty(), f64::from(4 << self.mantissa_bits))],
        );
        let below = emit.by("arith.shli", emit.by("arith.subi", field, 1), self.mantissa_bits);
        let magnitude =
            emit.same("arith.addi", &[below, emit.convert("arith.fptosi", units, long)]);
        let magnitude = emit.by("arith.maxsi", magnitude, 0);
        let constant = |bits| emit.integer(raw.ty(), bits);
        let beyond = constant(self.largest() + i64::from(self.specials != Specials::None));
        let toward_zero = match rounding {
            Rounding::NearestEven | Rounding::NearestAway => emit.integer(is_negative.ty(), 0),
            Rounding::TowardZero => emit.integer(is_negative.ty(), 1),
            Rounding::Up => is_negative,
            Rounding::Down => emit.by("arith.xori", is_negative, 1),
        };
        let is_finite = emit.compare_floats(size, CmpF::Olt, emit.float(wide.ty(), f64::INFINITY));
        let limit = emit.select(
            emit.same("arith.andi", &[toward_zero, is_finite]),
            constant(self.largest()),
            beyond,
        );
        let magnitude = emit.same("arith.minsi", &[magnitude, limit]);
        let mut signed = emit.by("arith.ori", magnitude, self.sign_bit());
        let nan = match self.specials {
            Specials::NanAtZero => {
                signed = emit.select(emit.is(magnitude, CmpI::Eq, 0), magnitude, signed);
                self.sign_bit()
            }
            Specials::Ieee | Specials::NanAtTop => self.sign_bit() - 1,
            Specials::None => 0,
        };
        let bits = emit.select(is_negative, signed, magnitude);
        let bits = emit.select(emit.compare_floats(wide, CmpF::Uno, wide), constant(nan), bits);
        let bits =
            emit.convert("arith.trunci", bits, context.integer_type(element.bits().unwrap_or(8)));
        emit.convert("arith.bitcast", bits, element)
    }
}

fn power_of_two<'c>(emit: Emitter<'c>, exponent: Value<'c>) -> Value<'c> {
    let bits = emit.by("arith.shli", emit.by("arith.addi", exponent, 1023), 52);
    emit.convert("arith.bitcast", bits, emit.context().f64_type())
}

#[derive(Clone, Copy)]
enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
    NearestAway,
}

impl Rounding {
    fn of(op: Op<'_>) -> Self {
        match op.integer("roundingmode") {
            Some(1) => Self::Down,
            Some(2) => Self::Up,
            Some(3) => Self::TowardZero,
            Some(4) => Self::NearestAway,
            _ => Self::NearestEven,
        }
    }

    fn op(self) -> &'static str {
        match self {
            Self::NearestEven => "math.roundeven",
            Self::Down => "math.floor",
            Self::Up => "math.ceil",
            Self::TowardZero => "math.trunc",
            Self::NearestAway => "math.round",
        }
    }
}

/// Any float as an `f64`.
fn to_f64<'c>(emit: Emitter<'c>, value: Value<'c>) -> Value<'c> {
    let name = if value.ty().scalar().bits() > Some(64) { "arith.truncf" } else { "arith.extf" };
    Format::of(value.ty()).map_or_else(
        || emit.convert(name, value, emit.context().f64_type()),
        |format| format.widen(emit, value),
    )
}

fn from_f64<'c>(
    emit: Emitter<'c>,
    wide: Value<'c>,
    element: Type<'c>,
    rounding: Rounding,
) -> Value<'c> {
    let name = if element.bits() > Some(64) { "arith.extf" } else { "arith.truncf" };
    Format::of(element).map_or_else(
        || emit.convert(name, wide, element),
        |format| format.narrow(emit, wide, element, rounding),
    )
}

/// Scales by the second operand, once that is rounded to a power of two.
fn scale<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let given = to_f64(emit, op.operand(1));
    let byte = emit.context().integer_type(8);
    let power = Format::SCALE.narrow(emit, given, byte, Rounding::NearestEven);
    let name = if op.is("arith.scaling_extf") { "arith.mulf" } else { "arith.divf" };
    emit.same(name, &[to_f64(emit, op.operand(0)), Format::SCALE.widen(emit, power)])
}

/// LLVM ignores a rounding mode, and goes to `bf16` by way of `f32`, which rounds twice.
fn convert_exactly(op: Op<'_>) {
    let emit = Emitter::before(op);
    let source = op.operand(0);
    let element = op.result().ty().scalar();
    let rounds_twice = element.to_string() == "bf16"
        && source.ty().scalar().bits() > Some(if op.is("arith.truncf") { 32 } else { 24 });
    let has_mode = !matches!(Rounding::of(op), Rounding::NearestEven);
    if (rounds_twice || has_mode)
        && let Some(format) = Format::named(&element.to_string())
    {
        let wide = if op.is("arith.truncf") {
            to_f64(emit, source)
        } else {
            emit.convert(&op.name(), source, emit.context().f64_type())
        };
        op.replace(&[format.narrow(emit, wide, element, Rounding::of(op))]);
    }
}

fn split_constant(op: Op<'_>) {
    let emit = Emitter::before(op);
    let ty = op.result().ty();
    let values = op.attribute("value").and_then(|pair| pair.elements()).unwrap_or_default();
    let part = |value| {
        emit.op("arith.constant", &[], ty.complex_part().as_slice(), &[("value", value)]).result()
    };
    op.replace(&[emit.value(
        "complex.create",
        &values.into_iter().map(part).collect::<Vec<_>>(),
        ty,
    )]);
}

stock_pass!("beaver::emulate-narrow-floats", emulate);

fn emulate(module: Op<'_>) -> Result<()> {
    with_builder(module, round_once)?;
    let is_narrow = |value: Value<'_>| Format::of(value.ty()).is_some();
    rewrite_each(module, |op| {
        if op.is("complex.constant")
            && op.result().ty().complex_part().is_some_and(|part| Format::of(part).is_some())
        {
            return split_constant(op);
        }
        let is_scaling = op.is_any(&["arith.scaling_extf", "arith.scaling_truncf"]);
        let computes = (matches!(op.dialect(), b"arith" | b"math") || op.is("vector.print"))
            && !op.is_any(&["arith.constant", "arith.select", "arith.bitcast"]);
        let is_emulated =
            is_scaling || (computes && op.operands().chain(op.results()).any(is_narrow));
        if !is_emulated {
            if op.is_any(&["arith.truncf", "arith.sitofp", "arith.uitofp"]) {
                convert_exactly(op);
            }
            return;
        }
        let emit = Emitter::before(op);
        let double = op.context().f64_type();
        let is_float = |value: &Value<'_>| value.ty().scalar().is_float();
        let operands = || -> Vec<_> {
            op.operands()
                .map(|value| if is_float(&value) { to_f64(emit, value) } else { value })
                .collect()
        };
        let results = match (
            op.name_bytes(),
            op.operands().next().and_then(|value| Format::of(value.ty())),
        ) {
            _ if is_scaling => vec![scale(emit, op)],
            (b"arith.extf" | b"arith.truncf", _) => operands(),
            (b"math.isnormal", Some(format)) => {
                let size = emit.same("math.absf", &operands());
                let bound =
                    |order, bound| emit.compare_floats(size, order, emit.float(size.ty(), bound));
                let smallest = 2f64.powi((format.lowest_field() - format.bias) as i32);
                vec![emit.same(
                    "arith.andi",
                    &[bound(CmpF::Oge, smallest), bound(CmpF::Olt, f64::INFINITY)],
                )]
            }
            _ => {
                let types: Vec<_> = op
                    .results()
                    .map(|value| {
                        if is_float(&value) { value.ty().with_element(double) } else { value.ty() }
                    })
                    .collect();
                emit.like(op, &operands(), &types).results().collect()
            }
        };
        let narrowed = op.results().zip(results).map(|(old, new)| {
            if is_float(&old) {
                from_f64(emit, new, old.ty().scalar(), Rounding::of(op))
            } else {
                new
            }
        });
        op.replace(&narrowed.collect::<Vec<_>>());
    });
    Ok(())
}
