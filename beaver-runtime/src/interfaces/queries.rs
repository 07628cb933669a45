//! Asks any op what MLIR's interfaces say of it, whether it is one of MLIR's or is declared.

use super::control::Callee;
use crate::ffi::analyses::Named;
use crate::ffi::answers::Target;
use crate::ir::{FunctionType, Op, Region, Value};
use crate::support::Result;

/// The parts of a loop. The last three lists have an entry for each value that it carries, if it says which those are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoopParts<'a> {
    /// The regions that it repeats.
    pub body: Vec<Region<'a>>,
    /// The arguments that count its trips, if it says which they are.
    pub counters: Vec<Value<'a>>,
    /// What the first trip is given.
    pub start: Vec<Value<'a>>,
    /// The arguments that a trip has them in.
    pub carried: Vec<Value<'a>>,
    /// What a trip gives the next.
    pub next: Vec<Value<'a>>,
}

/// MLIR's interfaces. Each method gives `None` for an op that lacks the interface.
///
/// # Errors
///
/// If the op has been erased, or it or an op that it is computed from is not valid.
impl<'a> Op<'a> {
    fn named(self, which: Named) -> Option<Vec<Value<'a>>> {
        Some(self.raw.named_values(which)?.into_iter().map(|raw| self.session.value(raw)).collect())
    }

    fn ask<T>(self, question: impl FnOnce() -> T) -> Result<T> {
        self.session.check_askable(self.raw).map(|()| question())
    }

    /// What it calls, if it is a call.
    pub fn callee(self) -> Result<Option<Callee<'a>>> {
        self.ask(|| {
            Some(match self.raw.callee()? {
                Target::Value(raw) => Callee::Value(self.session.value(raw)),
                Target::Symbol(symbol) => {
                    let names =
                        symbol.symbol_path()?.into_iter().filter_map(|name| name.as_string());
                    let mut names = Vec::from_iter(names.map(String::from));
                    if names.len() == 1 {
                        Callee::Symbol(names.pop()?)
                    } else {
                        Callee::NestedSymbol(names)
                    }
                }
            })
        })
    }

    /// The operands that its callee is given.
    pub fn call_arguments(self) -> Result<Option<Vec<Value<'a>>>> {
        self.ask(|| self.named(Named::Arguments))
    }

    /// The types that it takes and gives, if it can be called.
    pub fn function_signature(self) -> Result<Option<FunctionType<'a>>> {
        self.ask(|| FunctionType::of(self.session.ty(self.raw.signature()?)))
    }

    /// Its parts, if it is a loop.
    pub fn loop_parts(self) -> Result<Option<LoopParts<'a>>> {
        self.ask(|| {
            Some(LoopParts {
                counters: self.named(Named::Counters)?,
                start: self.named(Named::Start)?,
                carried: self.named(Named::Carried)?,
                next: self.named(Named::Next)?,
                body: self
                    .regions()
                    .into_iter()
                    .filter(|region| self.raw.repeats(region.raw))
                    .collect(),
            })
        })
    }

    /// The operand whose memory its result shares, if it is a view.
    pub fn view_source(self) -> Result<Option<Value<'a>>> {
        self.ask(|| self.named(Named::ViewSource)?.pop())
    }

    /// The operands that it writes its results into, if it is in destination style.
    pub fn destination_operands(self) -> Result<Option<Vec<Value<'a>>>> {
        self.ask(|| self.named(Named::Destinations))
    }

    /// Whether it can never trap or hang. [`is_pure`](Self::is_pure) also asks for its effects.
    pub fn is_speculatable(self) -> Result<bool> {
        self.ask(|| self.raw.is_speculatable())
    }
}
