//! The helpers that LLVM calls and that a system's libgcc may lack. Each object that needs one gets its own copy.

use crate::ffi::{Machine, Module};

/// A floating-point format, as libgcc's names and LLVM spell it.
#[derive(Clone, Copy)]
struct Format {
    suffix: &'static str,
    name: &'static str,
    bits: u32,
    exponent: u32,
    /// The bits after the point. x87's format has one more before it.
    fraction: u32,
}

const HALF: Format = Format { suffix: "hf", name: "half", bits: 16, exponent: 5, fraction: 10 };
const BRAIN: Format = Format { suffix: "bf", name: "bfloat", bits: 16, exponent: 8, fraction: 7 };
const WIDE: [Format; 4] = [
    Format { suffix: "sf", name: "float", bits: 32, exponent: 8, fraction: 23 },
    Format { suffix: "df", name: "double", bits: 64, exponent: 11, fraction: 52 },
    Format { suffix: "xf", name: "x86_fp80", bits: 80, exponent: 15, fraction: 63 },
    Format { suffix: "tf", name: "fp128", bits: 128, exponent: 15, fraction: 112 },
];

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
        |ir: String| ["half", "bfloat", "smul.with.overflow"].iter().any(|word| ir.contains(word));
    let mut missing = match is_ir {
        false => named_in(&written),
        true if may_need_any(module.print()) => named_in(&module.emit(machine, false)?),
        true => Vec::new(),
    };
    missing.retain(|(name, _)| !module.defines(name));
    if missing.is_empty() {
        return Ok(written);
    }
    // Only the code generator knows which it calls, and that has used up the module.
    let module = make()?;
    for (name, definition) in missing {
        module.link(definition)?;
        module.keep_locally(&name);
    }
    write(&module)
}

/// The name and the LLVM IR of each helper that an object or its assembly names.
fn named_in(code: &[u8]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    if ["__trunc", "__extend", "__float", "__fix", "__mulo", "__aeabi_d2h"]
        .iter()
        .all(|start| memchr::memmem::find(code, start.as_bytes()).is_none())
    {
        return found;
    }
    let mut offer = |name: String, result: &str, parameters: &str, body: &dyn Fn() -> String| {
        if memchr::memmem::find(code, name.as_bytes()).is_some() {
            let definition =
                format!("define {result} @{name}({parameters}) nounwind {{\n{}}}\n", body());
            found.push((name, definition));
        }
    };
    for narrow in [HALF, BRAIN] {
        let short = narrow.suffix;
        let parameter = format!("{} %x", narrow.name);
        for wide in WIDE {
            offer(
                format!("__trunc{}{short}2", wide.suffix),
                narrow.name,
                &format!("{} %x", wide.name),
                &|| rounded("%x", wide, narrow),
            );
            let last = if wide.bits == 32 { "bitcast" } else { "fpext" };
            offer(format!("__extend{short}{}2", wide.suffix), wide.name, &parameter, &|| {
                widened(narrow, last, wide.name)
            });
        }
        for (size, integer) in [("si", "i32"), ("di", "i64"), ("ti", "i128")] {
            for (from, to, is_signed) in [("", "", true), ("un", "uns", false)] {
                offer(
                    format!("__float{from}{size}{short}"),
                    narrow.name,
                    &format!("{integer} %x"),
                    &|| from_integer(integer, is_signed, narrow),
                );
                let last = if is_signed { "fptosi" } else { "fptoui" };
                offer(format!("__fix{to}{short}{size}"), integer, &parameter, &|| {
                    widened(narrow, last, integer)
                });
            }
        }
    }
    // ARM's own helpers pass floats in the integer registers, whatever the float ABI.
    offer("__aeabi_d2h".to_owned(), "arm_aapcscc half", "double %x", &|| {
        rounded("%x", WIDE[1], HALF)
    });
    for (size, bits) in [("si", 32), ("di", 64), ("ti", 128)] {
        offer(
            format!("__mulo{size}4"),
            &format!("i{bits}"),
            &format!("i{bits} %a, i{bits} %b, ptr %overflow"),
            &|| checked_product(bits),
        );
    }
    found
}

/// Returns `value` rounded to the nearest, and to even on a tie.
fn rounded(value: &str, from: Format, to: Format) -> String {
    let Format { name, bits, exponent, fraction, .. } = from;
    let word = format!("i{bits}");
    let dropped = fraction - to.fraction;
    let rebias = (1u128 << (exponent - 1)) - (1 << (to.exponent - 1));
    let one = 1u128 << fraction;
    let highest = (1u128 << exponent) - 1;
    let infinity = ((1u32 << to.exponent) - 1) << to.fraction;
    format!(
        "%bits = bitcast {name} {value} to {word}
%top = lshr {word} %bits, {sign_shift}
%sign = and {word} %top, 32768
%upper = lshr {word} %bits, {exponent_shift}
%exponent = and {word} %upper, {highest}
%fraction = and {word} %bits, {fraction_mask}
%is.normal = icmp ugt {word} %exponent, {rebias}
%is.tiny = icmp eq {word} %exponent, 0
%rebiased = sub {word} %exponent, {rebias}
%leading = select i1 %is.tiny, {word} 0, {word} 1
%field = select i1 %is.normal, {word} %rebiased, {word} %leading
%placed = shl {word} %field, {fraction}
%whole = or {word} %placed, %fraction
%least = select i1 %is.tiny, {word} 1, {word} %exponent
%further = sub {word} {subnormal_shift}, %least
%bounded = call {word} @llvm.umin.{word}({word} %further, {word} {longest_shift})
%shift = select i1 %is.normal, {word} {dropped}, {word} %bounded
%kept = lshr {word} %whole, %shift
%is.odd = and {word} %kept, 1
%unit = shl {word} 1, %shift
%below = sub {word} %unit, 1
%nearly.half = lshr {word} %below, 1
%bias = add {word} %nearly.half, %is.odd
%raised = add {word} %whole, %bias
%nearest = lshr {word} %raised, %shift
%finite = call {word} @llvm.umin.{word}({word} %nearest, {word} {infinity})
%is.highest = icmp eq {word} %exponent, {highest}
%has.payload = icmp ne {word} %fraction, 0
%is.nan = and i1 %is.highest, %has.payload
%payload = lshr {word} %fraction, {dropped}
%nan = or {word} %payload, {quiet}
%magnitude = select i1 %is.nan, {word} %nan, {word} %finite
%signed = or {word} %magnitude, %sign
%short = trunc {word} %signed to i16
%result = bitcast i16 %short to {narrow}
ret {narrow} %result
",
        sign_shift = bits - 16,
        exponent_shift = bits - 1 - exponent,
        fraction_mask = one - 1,
        subnormal_shift = u128::from(dropped) + rebias + 1,
        longest_shift = fraction + 2,
        quiet = infinity | 1 << (to.fraction - 1),
        narrow = to.name,
    )
}

/// Returns `%x` as a `float`, put through the cast `last`.
fn widened(from: Format, last: &str, result: &str) -> String {
    let magnitude = if from.exponent == 8 {
        "%magnitude = shl i32 %unsigned, 16"
    } else {
        "%shifted = shl i32 %unsigned, 13
%is.special = icmp uge i32 %unsigned, 31744
%rebias = select i1 %is.special, i32 1879048192, i32 939524096
%normal = add i32 %shifted, %rebias
%count = sitofp i32 %unsigned to float
%scaled = fmul float %count, 0x3E70000000000000
%tiny = bitcast float %scaled to i32
%is.tiny = icmp ult i32 %unsigned, 1024
%magnitude = select i1 %is.tiny, i32 %tiny, i32 %normal"
    };
    format!(
        "%short = bitcast {} %x to i16
%bits = zext i16 %short to i32
%unsigned = and i32 %bits, 32767
{magnitude}
%top = and i32 %bits, 32768
%sign = shl i32 %top, 16
%signed = or i32 %magnitude, %sign
%single = bitcast i32 %signed to float
%result = {last} float %single to {result}
ret {result} %result
",
        from.name
    )
}

/// Bits that a `float` cannot hold count only as being there, so that the number is rounded once.
fn from_integer(integer: &str, is_signed: bool, to: Format) -> String {
    let bits = &integer[1..];
    format!(
        "%is.below = icmp slt {integer} %x, 0
%is.negative = and i1 %is.below, {is_signed}
%negated = sub {integer} 0, %x
%size = select i1 %is.negative, {integer} %negated, {integer} %x
%zeros = call {integer} @llvm.ctlz.{integer}({integer} %size, i1 false)
%length = sub {integer} {bits}, %zeros
%excess = call {integer} @llvm.usub.sat.{integer}({integer} %length, {integer} 24)
%head = lshr {integer} %size, %excess
%back = shl {integer} %head, %excess
%is.inexact = icmp ne {integer} %back, %size
%sticky = zext i1 %is.inexact to {integer}
%odd = or {integer} %head, %sticky
%exact = shl {integer} %odd, %excess
%positive = uitofp {integer} %exact to float
%negative = fneg float %positive
%single = select i1 %is.negative, float %negative, float %positive
{}",
        rounded("%single", WIDE[0], to)
    )
}

fn checked_product(bits: u32) -> String {
    let double = 2 * bits;
    format!(
        "%left = sext i{bits} %a to i{double}
%right = sext i{bits} %b to i{double}
%exact = mul i{double} %left, %right
%product = trunc i{double} %exact to i{bits}
%again = sext i{bits} %product to i{double}
%differs = icmp ne i{double} %again, %exact
%flag = zext i1 %differs to i32
store i32 %flag, ptr %overflow
ret i{bits} %product
"
    )
}
