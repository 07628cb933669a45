//! Math ops that MLIR's lowering refuses, or computes with far less precision than C's library.

use super::unsupported::refuse;
use crate::ffi::{Op, Parts, Type, Value};
use crate::stock::emit::{Emitter, rewrite_each};
use crate::stock::passes::stock_pass;
use crate::support::Result;
use rustc_hash::FxHashMap;

/// LLVM has no intrinsic for these. MLIR would compute `expm1` as `exp(x) - 1`, and `log1p` alike.
const CALLED: [&str; 8] = ["acosh", "asinh", "atanh", "cbrt", "erf", "erfc", "expm1", "log1p"];

stock_pass!("beaver::expand-math", expand);

fn expand(module: Op<'_>) -> Result<()> {
    let mut library = Library::of(module)?;
    rewrite_each(module, |op| {
        if op.is("complex.bitcast") {
            return op.replace(&[bitcast_complex(
                Emitter::before(op),
                op.operand(0),
                op.result().ty(),
            )]);
        }
        let Some(name) =
            op.name_bytes().strip_prefix(b"math.").and_then(|name| str::from_utf8(name).ok())
        else {
            return;
        };
        let emit = Emitter::before(op);
        let operands = op.operands().collect::<Vec<_>>();
        let ty = op.result().ty();
        // The masks of `llvm.is.fpclass`.
        let classify = |classes: i64| {
            let mask = emit.context().integer_type(32).integer(classes).map(|mask| ("bit", mask));
            emit.lanewise(&operands, ty, |x| {
                emit.op("llvm.intr.is.fpclass", x, &[ty.scalar()], mask.as_slice()).result()
            })
        };
        let replacement = match name {
            "isinf" => classify(0x204),
            "isnormal" => classify(0x108),
            "clampf" => emit.same(
                "arith.maximumf",
                &[emit.same("arith.minimumf", &[operands[0], operands[2]]), operands[1]],
            ),
            "ipowi" if ty.scalar().is_index() => {
                let wide = emit.context().integer_type(64);
                let operands: Vec<_> = operands
                    .iter()
                    .map(|operand| emit.convert("arith.index_cast", *operand, wide))
                    .collect();
                emit.convert("arith.index_cast", emit.same("math.ipowi", &operands), ty.scalar())
            }
            "fpowi" if operands[1].ty().scalar().is_index() => {
                let exponent =
                    emit.convert("arith.index_cast", operands[1], emit.context().integer_type(64));
                return op.set_operand(1, exponent);
            }
            _ if CALLED.contains(&name) => {
                let (symbol, wide) = c_function(name, ty.scalar());
                library.declare(&symbol, wide);
                emit.lanewise(&operands, ty, |x| {
                    let callee = ("callee", emit.context().symbol(&symbol));
                    let result = emit.op(
                        "func.call",
                        &[emit.convert("arith.extf", x[0], wide)],
                        &[wide],
                        &[callee],
                    );
                    emit.convert("arith.truncf", result.result(), ty.scalar())
                })
            }
            _ => return,
        };
        op.replace(&[replacement]);
    });
    Ok(())
}

/// The real part is the low half of the bits.
fn bitcast_complex<'c>(emit: Emitter<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let part = value.ty().complex_part().or(to.complex_part());
    let (true, Some(part)) = (value.ty() != to, part) else {
        return value;
    };
    let bits = part.bits().unwrap_or(32);
    let [half, whole] = [bits, 2 * bits].map(|width| emit.context().integer_type(width));
    if to.complex_part().is_some() {
        let low = emit.convert("arith.bitcast", value, whole);
        let parts = [low, emit.by("arith.shrui", low, bits.into())].map(|bits| {
            emit.convert("arith.bitcast", emit.convert("arith.trunci", bits, half), part)
        });
        return emit.value("complex.create", &parts, to);
    }
    let [low, high] = ["complex.re", "complex.im"].map(|name| {
        emit.convert(
            "arith.extui",
            emit.convert("arith.bitcast", emit.value(name, &[value], part), half),
            whole,
        )
    });
    emit.convert(
        "arith.bitcast",
        emit.same("arith.ori", &[low, emit.by("arith.shli", high, bits.into())]),
        to,
    )
}

/// The name in C's library of a function of `ty`, and the type that it computes in.
fn c_function<'c>(name: &str, ty: Type<'c>) -> (String, Type<'c>) {
    let (suffix, wide) = match ty.bits() {
        Some(64) => ("", ty),
        Some(80) => ("l", ty),
        Some(128) => ("f128", ty),
        _ => ("f", ty.context().f32_type()),
    };
    (format!("{name}{suffix}"), wide)
}

/// The function of C's library that `op` may become a call of, here or inside LLVM.
fn needed_by(op: Op<'_>) -> Option<String> {
    let name = match op.name_bytes() {
        b"math.powf" => "pow",
        b"arith.remf" => "fmod",
        // Every target has an instruction for these.
        b"math.absf" | b"math.copysign" | b"math.sqrt" => return None,
        other => str::from_utf8(other.strip_prefix(b"math.")?).ok()?,
    };
    let is_c = !["rsqrt", "clampf", "fpowi"].contains(&name);
    let ty = op.result().ty().scalar();
    (is_c && ty.is_float()).then(|| c_function(name, ty).0)
}

/// The module's symbols, among which those of C's library are declared as they are needed.
struct Library<'c> {
    module: Op<'c>,
    symbols: FxHashMap<Vec<u8>, Op<'c>>,
}

impl<'c> Library<'c> {
    /// A function of the program's own would be called in place of C's that has the same name.
    fn of(module: Op<'c>) -> Result<Self> {
        let named = |op: Op<'c>| Some((op.symbol_name_bytes()?.to_vec(), op));
        let mut symbols: FxHashMap<_, _> = module.children().filter_map(named).collect();
        for (op, name) in module.walk().filter_map(|op| Some((op, needed_by(op)?))) {
            let Some(own) =
                symbols.get(name.as_bytes()).copied().filter(|own| own.blocks().next().is_some())
            else {
                continue;
            };
            if own
                .attribute("sym_visibility")
                .and_then(|visibility| visibility.string_bytes())
                .is_none_or(|visibility| visibility == b"public")
            {
                let reason = format!(
                    "it needs C's `{name}`, and the module has a public function of that name"
                );
                return refuse(op, &reason, "rename the function, or make it `private`");
            }
            let unused = (1..)
                .map(|number| format!("{name}.{number}"))
                .find(|other| !symbols.contains_key(other.as_bytes()));
            own.rename_symbol(&unused.unwrap_or_default(), module);
            symbols.remove(name.as_bytes());
        }
        Ok(Self { module, symbols })
    }

    fn declare(&mut self, name: &str, ty: Type<'c>) {
        let (context, Some(body)) = (self.module.context(), self.module.blocks().next()) else {
            return;
        };
        self.symbols.entry(name.into()).or_insert_with(|| {
            let attributes = [
                ("sym_name", context.string(name)),
                ("sym_visibility", context.string("private")),
                ("function_type", context.function_type(&[ty], &[ty]).to_attribute()),
                ("llvm.readnone", context.unit()),
            ];
            Emitter::at_start(body).build(
                "func.func",
                Parts { attributes: &attributes, regions: 1, ..Parts::default() },
            )
        });
    }
}
