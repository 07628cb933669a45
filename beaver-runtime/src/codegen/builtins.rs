//! The helpers that LLVM calls and that a system's libgcc may lack. Each object that needs one gets its own copy.

use crate::ffi::llvm_builder::{Cast, Compare, Float, Ir, Position, Type, Value};
use crate::ffi::{Machine, Module};

/// A floating-point format, with its part in libgcc's names.
#[derive(Clone, Copy)]
struct Format {
    suffix: &'static str,
    float: Float,
    bits: u32,
    exponent: u128,
    /// The bits after the point. x87's format has one more before it.
    fraction: u128,
}

const fn format(
    suffix: &'static str,
    float: Float,
    bits: u32,
    exponent: u128,
    fraction: u128,
) -> Format {
    Format { suffix, float, bits, exponent, fraction }
}

const HALF: Format = format("hf", Float::Half, 16, 5, 10);
const BRAIN: Format = format("bf", Float::Brain, 16, 8, 7);
const SINGLE: Format = format("sf", Float::Single, 32, 8, 23);
const DOUBLE: Format = format("df", Float::Double, 64, 11, 52);
const WIDE: [Format; 4] =
    [SINGLE, DOUBLE, format("xf", Float::X87, 80, 15, 63), format("tf", Float::Quad, 128, 15, 112)];
const INTEGERS: [(&str, u32); 3] = [("si", 32), ("di", 64), ("ti", 128)];

/// ARM's own helpers pass floats in the integer registers, whatever the float ABI.
const ARM_HELPER: &str = "__aeabi_d2h";
const ARM_AAPCS: u32 = 67;

/// What a helper computes.
#[derive(Clone, Copy)]
enum Helper {
    Truncate { from: Format, to: Format },
    Extend { from: Format, to: Format },
    FromInteger { bits: u32, is_signed: bool, to: Format },
    ToInteger { from: Format, bits: u32, is_signed: bool },
    CheckedProduct { bits: u32 },
}

/// What `write` makes of the module, with the helpers that it needs. `is_ir` says that this is not machine code.
pub(crate) fn emit_with(
    make: impl Fn() -> Result<Module, String>,
    machine: &Machine,
    write: impl Fn(&Module) -> Result<Vec<u8>, String>,
    is_ir: bool,
) -> Result<Vec<u8>, String> {
    let module = make()?;
    let written = write(&module)?;
    let may_need_any =
        || module.computes_with_16_bit_floats() || module.has_intrinsic("llvm.smul.with.overflow");
    let mut missing = match is_ir {
        false => named_in(&written),
        true if may_need_any() => named_in(&module.emit(machine, false)?),
        true => Vec::new(),
    };
    missing.retain(|(name, _)| !module.defines(name));
    if missing.is_empty() {
        return Ok(written);
    }
    // Only the code generator knows which it calls, and that has used up the module.
    let module = make()?;
    for (name, helper) in missing {
        module.link_built(|ir| helper.define(ir, &name))?;
        module.keep_locally(&name);
    }
    write(&module)
}

/// Each helper that an object or its assembly names.
fn named_in(code: &[u8]) -> Vec<(String, Helper)> {
    let has = |name: &str| memchr::memmem::find(code, name.as_bytes()).is_some();
    if !["__trunc", "__extend", "__float", "__fix", "__mulo", ARM_HELPER].into_iter().any(has) {
        return Vec::new();
    }
    let mut all = Vec::new();
    for narrow in [HALF, BRAIN] {
        let short = narrow.suffix;
        for wide in WIDE {
            let long = wide.suffix;
            all.push((
                format!("__trunc{long}{short}2"),
                Helper::Truncate { from: wide, to: narrow },
            ));
            all.push((
                format!("__extend{short}{long}2"),
                Helper::Extend { from: narrow, to: wide },
            ));
        }
        for (size, bits) in INTEGERS {
            for (from, to, is_signed) in [("", "", true), ("un", "uns", false)] {
                all.extend([
                    (
                        format!("__float{from}{size}{short}"),
                        Helper::FromInteger { bits, is_signed, to: narrow },
                    ),
                    (
                        format!("__fix{to}{short}{size}"),
                        Helper::ToInteger { from: narrow, bits, is_signed },
                    ),
                ]);
            }
        }
    }
    all.push((ARM_HELPER.to_owned(), Helper::Truncate { from: DOUBLE, to: HALF }));
    all.extend(
        INTEGERS.map(|(size, bits)| (format!("__mulo{size}4"), Helper::CheckedProduct { bits })),
    );
    all.retain(|(name, _)| has(name));
    all
}

impl Helper {
    fn define<'i>(self, ir: &'i Ir, name: &str) {
        let start = |result: Type<'i>, parameters: &[Type<'i>]| {
            let function = ir.function(name, result.function_of(parameters));
            function.add_attribute(Position::Function, "nounwind", None, 0);
            if name == ARM_HELPER {
                function.set_convention(ARM_AAPCS);
            }
            function.define()
        };
        let float = |format: Format| ir.float(format.float);
        let result = match self {
            Self::Truncate { from, to } => {
                rounded(ir, start(float(to), &[float(from)])[0], from, to)
            }
            Self::Extend { from, to } => {
                let single = widened(ir, start(float(to), &[float(from)])[0], from);
                if to.bits == 32 { single } else { single.cast(Cast::FloatExtend, float(to)) }
            }
            Self::FromInteger { bits, is_signed, to } => {
                let integer = start(float(to), &[ir.integer(bits)])[0];
                rounded(ir, rounded_to_odd(ir, integer, is_signed), SINGLE, to)
            }
            Self::ToInteger { from, bits, is_signed } => {
                let single = widened(ir, start(ir.integer(bits), &[float(from)])[0], from);
                let cast = if is_signed { Cast::FloatToSigned } else { Cast::FloatToUnsigned };
                single.cast(cast, ir.integer(bits))
            }
            Self::CheckedProduct { bits } => {
                let integer = ir.integer(bits);
                let given = start(integer, &[integer, integer, ir.pointer()]);
                let doubled = |value: Value<'i>| value.cast(Cast::SignExtend, ir.integer(2 * bits));
                let exact = doubled(given[0]) * doubled(given[1]);
                let product = exact.cast(Cast::Truncate, integer);
                let overflows = doubled(product).is(Compare::Unequal, exact);
                given[2].store(overflows.cast(Cast::ZeroExtend, ir.integer(32)), 4);
                product
            }
        };
        ir.finish(Some(result));
    }
}

/// `value` rounded to the nearest, and to even on a tie.
fn rounded<'i>(ir: &'i Ir, value: Value<'i>, from: Format, to: Format) -> Value<'i> {
    let number = |value| ir.number(from.bits, value);
    let at_most = |value, bound| ir.intrinsic("llvm.umin", &[value, number(bound)]);
    let width = u128::from(from.bits);
    let dropped = from.fraction - to.fraction;
    let rebias = (1 << (from.exponent - 1)) - (1 << (to.exponent - 1));
    let highest = (1 << from.exponent) - 1;
    let infinity = ((1 << to.exponent) - 1) << to.fraction;

    let bits = value.cast(Cast::Bits, ir.integer(from.bits));
    let sign = (bits >> (width - 16)) & 0x8000;
    let exponent = (bits >> (width - 1 - from.exponent)) & highest;
    let fraction = bits & ((1 << from.fraction) - 1);
    let is_normal = exponent.is(Compare::UnsignedGreater, rebias);
    let is_tiny = exponent.is(Compare::Equal, 0);
    let field = is_normal.select(exponent - rebias, is_tiny.select(number(0), 1));
    let whole = (field << from.fraction) | fraction;

    // A subnormal result loses more bits, the smaller it is.
    let further = number(dropped + rebias + 1) - is_tiny.select(number(1), exponent);
    let shift = is_normal.select(number(dropped), at_most(further, from.fraction + 2));
    let is_odd = (whole >> shift) & 1;
    let nearly_half = ((number(1) << shift) - 1) >> 1;
    let finite = at_most((whole + (nearly_half + is_odd)) >> shift, infinity);

    let is_nan = exponent.is(Compare::Equal, highest) & fraction.is(Compare::Unequal, 0);
    let nan = (fraction >> dropped) | (infinity | 1 << (to.fraction - 1));
    let signed = is_nan.select(nan, finite) | sign;
    signed.cast(Cast::Truncate, ir.integer(16)).cast(Cast::Bits, ir.float(to.float))
}

/// A float of 16 bits as a `float`.
fn widened<'i>(ir: &'i Ir, value: Value<'i>, from: Format) -> Value<'i> {
    let word = ir.integer(32);
    let single = ir.float(Float::Single);
    let bits = value.cast(Cast::Bits, ir.integer(16)).cast(Cast::ZeroExtend, word);
    let unsigned = bits & 0x7fff;
    let magnitude = if from.exponent == SINGLE.exponent {
        unsigned << 16
    } else {
        let is_finite = unsigned.is(Compare::UnsignedLess, 0x7c00);
        let rebias = is_finite.select(ir.number(32, (127 - 15) << 23), (255 - 31) << 23);
        let smallest = ir.real(Float::Single, 1.0 / f64::from(1 << 24));
        let subnormal = unsigned.cast(Cast::UnsignedToFloat, single).float_times(smallest);
        let is_subnormal = unsigned.is(Compare::UnsignedLess, 0x400);
        is_subnormal.select(subnormal.cast(Cast::Bits, word), (unsigned << 13) + rebias)
    };
    (magnitude | ((bits & 0x8000) << 16)).cast(Cast::Bits, single)
}

/// `integer` as a `float`. Bits that this cannot hold count only as being there, so that the number is rounded once.
fn rounded_to_odd<'i>(ir: &'i Ir, integer: Value<'i>, is_signed: bool) -> Value<'i> {
    let bits = integer.width();
    let is_negative = integer.is(Compare::SignedLess, 0) & u128::from(is_signed);
    let size = is_negative.select(ir.number(bits, 0) - integer, integer);
    let length = ir.number(bits, bits.into()) - ir.intrinsic("llvm.ctlz", &[size, ir.number(1, 0)]);
    let excess = ir.intrinsic("llvm.usub.sat", &[length, ir.number(bits, 24)]);
    let head = size >> excess;
    let sticky = (head << excess).is(Compare::Unequal, size).cast(Cast::ZeroExtend, integer.ty());
    let positive = ((head | sticky) << excess).cast(Cast::UnsignedToFloat, ir.float(Float::Single));
    is_negative.select(positive.float_negated(), positive)
}
