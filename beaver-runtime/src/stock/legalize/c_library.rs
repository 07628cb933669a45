//! The functions of C's library that math ops become calls of, and their symbols in a module.

use super::unsupported::refuse;
use crate::dialects::{arith, func, math};
use crate::ir::{Attribute, Block, Builder, FunctionType, Op, Position, Type};
use crate::stock::shorthand::walk;
use crate::stock::types::bits;
use crate::support::Result;
use rustc_hash::FxHashMap;

/// The function that Beaver calls for `op`, because LLVM has no intrinsic for it. MLIR would compute `expm1` as
/// `exp(x) - 1`, and `log1p` alike.
pub(super) fn called_function(op: Op<'_>) -> Option<&'static str> {
    Some(match math::Op::of(op)? {
        math::Op::Acosh(_) => "acosh",
        math::Op::Asinh(_) => "asinh",
        math::Op::Atanh(_) => "atanh",
        math::Op::Cbrt(_) => "cbrt",
        math::Op::Erf(_) => "erf",
        math::Op::Erfc(_) => "erfc",
        math::Op::Expm1(_) => "expm1",
        math::Op::Log1p(_) => "log1p",
        _ => return None,
    })
}

/// The function that `op` may become a call of, here or inside LLVM. Every target has an instruction for `math.absf`,
/// `math.copysign` and `math.sqrt`.
fn needed_function(op: Op<'_>) -> Option<&'static str> {
    if op.isa::<arith::RemfOp>() {
        return Some("fmod");
    }
    Some(match math::Op::of(op)? {
        math::Op::Acos(_) => "acos",
        math::Op::Asin(_) => "asin",
        math::Op::Atan(_) => "atan",
        math::Op::Atan2(_) => "atan2",
        math::Op::Ceil(_) => "ceil",
        math::Op::Cos(_) => "cos",
        math::Op::Cosh(_) => "cosh",
        math::Op::Exp(_) => "exp",
        math::Op::Exp2(_) => "exp2",
        math::Op::Floor(_) => "floor",
        math::Op::Fma(_) => "fma",
        math::Op::Log(_) => "log",
        math::Op::Log10(_) => "log10",
        math::Op::Log2(_) => "log2",
        math::Op::Powf(_) => "pow",
        math::Op::Round(_) => "round",
        math::Op::Roundeven(_) => "roundeven",
        math::Op::Sin(_) => "sin",
        math::Op::Sincos(_) => "sincos",
        math::Op::Sinh(_) => "sinh",
        math::Op::Tan(_) => "tan",
        math::Op::Tanh(_) => "tanh",
        math::Op::Trunc(_) => "trunc",
        _ => return called_function(op),
    })
}

/// The symbol of the function `name` for the float `ty`, and the type that it computes in.
fn variant<'a>(b: &Builder<'a>, name: &str, ty: Type<'a>) -> (String, Type<'a>) {
    let (suffix, wide) = match bits(ty) {
        Some(64) => ("", ty),
        Some(80) => ("l", ty),
        Some(128) => ("f128", ty),
        _ => ("f", b.f32()),
    };
    ([name, suffix].concat(), wide)
}

/// The module's symbols, among which those of C's library are declared as they are needed.
pub(super) struct Library<'a> {
    body: Block<'a>,
    symbols: FxHashMap<String, Op<'a>>,
}

impl<'a> Library<'a> {
    /// A function of the program's own would be called in place of C's that has the same name.
    pub(super) fn of(b: &Builder<'a>, module: Op<'a>) -> Result<Self> {
        let body = module.body()?;
        let named = |op: Op<'a>| Some((op.raw.symbol_name()?.into_owned(), op));
        let mut symbols = FxHashMap::from_iter(body.ops().into_iter().filter_map(named));
        for op in walk(module) {
            let Some(function) = needed_function(op) else { continue };
            let (name, _) = variant(b, function, op.result(0)?.ty().scalar());
            let Some(own) = symbols.get(&name).copied().filter(|own| !own.blocks().is_empty())
            else {
                continue;
            };
            let visibility = own.attribute("sym_visibility").and_then(Attribute::as_string);
            if visibility.is_none_or(|visibility| visibility == "public") {
                let reason = format!(
                    "it needs C's `{name}`, and the module has a public function of that name"
                );
                return refuse(op, &reason, "rename the function, or make it `private`");
            }
            let mut others = (1..).map(|number| format!("{name}.{number}"));
            let unused = others.find(|other| !symbols.contains_key(other));
            b.rename_symbol(own, &unused.unwrap_or_default())?;
            symbols.remove(&name);
        }
        Ok(Self { body, symbols })
    }

    /// Declares the function `name` of one float, unless the module has it. Returns its symbol for `ty`, and the type that
    /// it computes in. The builder is left anywhere.
    pub(super) fn declare(
        &mut self,
        b: &Builder<'a>,
        name: &str,
        ty: Type<'a>,
    ) -> Result<(String, Type<'a>)> {
        let (symbol, wide) = variant(b, name, ty);
        if !self.symbols.contains_key(&symbol) {
            b.move_to(Position::Entry(self.body))?;
            b.locate_like(b.session.root())?;
            let ty = FunctionType::new(b, &[wide], &[wide])?;
            let function = func::FuncOp::with_empty_regions(b, &symbol, *ty)?;
            function.set_sym_visibility(b, Some("private"))?;
            b.set_attribute(*function, "llvm.readnone", b.unit())?;
            self.symbols.insert(symbol.clone(), *function);
        }
        Ok((symbol, wide))
    }
}
