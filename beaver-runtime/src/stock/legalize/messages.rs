//! The ops that print a text. MLIR tries one name after another for each text's global, and searches the module for each
//! of those, which takes cubic time.

use crate::dialects::llvm::{self, Linkage};
use crate::dialects::{cf, vector};
use crate::ir::{Builder, IntoAttribute, Op, Position, Type};
use crate::stock::functions::bodies;
use crate::stock::inspect::children;
use crate::support::Result;
use rustc_hash::FxHashMap;

stock_pass!("beaver::lower-messages", lower);

struct Symbols<'b, 'a> {
    b: &'b Builder<'a>,
    module: Op<'a>,
    by_name: FxHashMap<String, Op<'a>>,
    /// The name of the global that has each text.
    texts: FxHashMap<String, String>,
    count: usize,
}

fn lower<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let named = |op: Op<'a>| Some((op.attribute("sym_name")?.as_string()?, op));
    let by_name = children(module).filter_map(named).collect();
    let mut symbols = Symbols { b, module, by_name, texts: FxHashMap::default(), count: 0 };
    let pointer = *llvm::PointerType::new(b, 0)?;
    // The last goes first, since a split moves all that follows it. Bytes that are not UTF-8 are left to MLIR.
    let is_exact = |text: &String| !text.contains(char::REPLACEMENT_CHARACTER);
    for op in Vec::from_iter(bodies(module).flat_map(children)).into_iter().rev() {
        if let Some(print) = vector::PrintOp::of(op)
            && let Some(text) = print.string_literal().filter(is_exact)
            && symbols.declare(op, "printString", &[pointer])?
        {
            b.start_at(op)?;
            symbols.call("printString", Some(text))?;
            b.erase(op)?;
        } else if let Some(check) = cf::AssertOp::of(op)
            && is_exact(&check.msg())
            && symbols.declare(op, "puts", &[pointer])?
            && symbols.declare(op, "abort", &[])?
            && let Some((head, function)) = op.block().zip(op.parent())
        {
            b.locate_like(op)?;
            let (rest, failure) = (b.split_block(op)?, b.add_block(function, 0, &[])?);
            b.at(Position::Exit(head), |b| cf::cond_br(b, check.arg(), &[], &[], rest, failure))?;
            b.move_to(Position::Exit(failure))?;
            symbols.call("puts", Some(check.msg()))?;
            symbols.call("abort", None)?;
            llvm::unreachable(b)?;
            b.erase(op)?;
        }
    }
    Ok(())
}

impl<'a> Symbols<'_, 'a> {
    /// Returns whether `name` is now such a function. If the program has another use for it, MLIR is to report that.
    fn declare(&mut self, user: Op<'a>, name: &str, parameters: &[Type<'a>]) -> Result<bool> {
        let ty = *llvm::FunctionType::new(self.b, parameters, llvm::void_type(self.b)?)?;
        if let Some(known) = self.by_name.get(name) {
            return Ok(llvm::FuncOp::of(*known).is_some_and(|known| known.function_type() == ty));
        }
        self.b.locate_like(user)?;
        let start = Position::Entry(self.module.body()?);
        let function = self.b.at(start, |b| llvm::FuncOp::with_empty_regions(b, name, ty))?;
        self.by_name.insert(name.to_owned(), *function);
        Ok(true)
    }

    fn global(&mut self, text: String) -> Result<String> {
        if let Some(name) = self.texts.get(&text) {
            return Ok(name.clone());
        }
        let name = loop {
            self.count += 1;
            let name = format!("message_{}", self.count);
            if !self.by_name.contains_key(&name) {
                break name;
            }
        };
        self.b.at(Position::Entry(self.module.body()?), |b| {
            let ty = *llvm::ArrayType::new(b, text.len() + 1, b.i8())?;
            let global = llvm::MlirGlobalOp::with_empty_regions(b, ty, &name, Linkage::Private)?;
            global.set_constant(b, true)?;
            global.set_value(b, Some((text.clone() + "\0").as_str().into_attribute(b)?))
        })?;
        self.texts.insert(text, name.clone());
        Ok(name)
    }

    fn call(&mut self, callee: &str, text: Option<String>) -> Result<()> {
        let b = self.b;
        let mut operands = Vec::new();
        if let Some(text) = text {
            operands.push(llvm::mlir_addressof(
                b,
                &self.global(text)?,
                *llvm::PointerType::new(b, 0)?,
            )?);
        }
        llvm::call(b, &operands, &[], None)?.set_callee(b, Some(callee))
    }
}
