//! Decides whether lowered code may write through a pointer. When in doubt, it may.
//!
//! It follows the pointer through the module. A value is a `Pointer` if it may point into the
//! buffer, and a `Holder` if it may point to stack memory with such a pointer in it, as an unranked
//! memref does.

use crate::artifact::symbol_summary::is_defined;
use crate::ffi::{Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Taint {
    Pointer,
    Holder,
}

/// What a function may do with one pointer that it is given.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reach {
    pub(crate) is_written: bool,
    pub(crate) is_returned: bool,
    /// Whether a function of another piece can get at it through memory.
    pub(crate) is_held_elsewhere: bool,
    /// The functions of other pieces that get it, each with the position of the argument.
    pub(crate) passed_on: Vec<(String, usize)>,
}

pub(crate) struct Analysis<'c> {
    /// The functions that other pieces define.
    imported: FxHashSet<&'c [u8]>,
    definitions: FxHashMap<&'c [u8], Op<'c>>,
    callers: FxHashMap<Op<'c>, Vec<Op<'c>>>,
}

fn callee(call: Op<'_>) -> Option<&[u8]> {
    call.attribute("callee")?.symbol_bytes()
}

/// Whether `ty` is a pointer, or has one among its fields, elements or lanes.
fn has_pointer(ty: Type<'_>) -> bool {
    let mut pending = vec![ty];
    // A named struct can hold itself.
    let mut seen = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        if ty.scalar().is_any_pointer() {
            return true;
        }
        if seen.insert(ty) {
            pending.extend(ty.llvm_array().map(|(_, element)| element));
            pending.extend(ty.llvm_body().unwrap_or_default());
        }
    }
    false
}

impl<'c> Analysis<'c> {
    pub(crate) fn new(module: Op<'c>, imported: &[Op<'c>]) -> Self {
        let functions = module.children().filter(|op| op.is("llvm.func") && is_defined(*op));
        let definitions: FxHashMap<_, _> = functions
            .filter_map(|function| Some((function.symbol_name_bytes()?, function)))
            .collect();
        let mut callers = FxHashMap::<_, Vec<_>>::default();
        for call in module.walk().filter(|op| op.is("llvm.call")) {
            if let Some(function) = callee(call).and_then(|name| definitions.get(name)) {
                callers.entry(*function).or_default().push(call);
            }
        }
        Self {
            imported: imported.iter().filter_map(|op| op.symbol_name_bytes()).collect(),
            definitions,
            callers,
        }
    }

    pub(crate) fn reach(&self, function: &str, argument: usize) -> Reach {
        let entry =
            self.definitions.get(function.as_bytes()).and_then(|function| function.blocks().next());
        let pointer = entry.and_then(|entry| entry.arguments().nth(argument));
        let mut pending = Vec::from_iter(pointer.map(|pointer| (pointer, Taint::Pointer)));
        let mut seen = FxHashSet::default();
        let mut reach = Reach::default();
        while let Some((value, taint)) = pending.pop() {
            if !seen.insert((value, taint)) {
                continue;
            }
            for (user, operand) in value.uses() {
                reach.is_returned |= user.is("llvm.return");
                if user.is("llvm.call")
                    && let Some(name) = callee(user)
                    && self.imported.contains(&name)
                {
                    reach.is_held_elsewhere |= taint == Taint::Holder;
                    reach.passed_on.push((String::from_utf8_lossy(name).into_owned(), operand));
                    continue;
                }
                match self.flows(user, operand, taint) {
                    Some(reached) => pending.extend(reached),
                    None => return Reach { is_written: true, ..Reach::default() },
                }
            }
        }
        reach
    }

    /// Where an operand flows, or `None` if `user` may write through it or lets it escape.
    fn flows(&self, user: Op<'c>, operand: usize, taint: Taint) -> Option<Vec<(Value<'c>, Taint)>> {
        let results = |taint| user.results().map(move |result| (result, taint));
        let holds_pointer = |(result, _): &(Value<'c>, Taint)| has_pointer(result.ty());
        let name = user.name();
        // Only pointers are followed out of structs and memory, so an address must not go in as a number.
        let is_put_away = matches!((&*name, operand), ("llvm.insertvalue", 1) | ("llvm.store", 0));
        if is_put_away && !holds_pointer(&(user.operands().nth(operand)?, taint)) {
            return None;
        }
        Some(match (name.strip_prefix("llvm.")?, operand, taint) {
            (
                "getelementptr" | "insertvalue" | "select" | "bitcast" | "addrspacecast"
                | "ptrtoint" | "inttoptr" | "freeze",
                ..,
            )
            | (
                "add" | "sub" | "and" | "or" | "urem" | "insertelement" | "extractelement"
                | "shufflevector",
                ..,
            ) => results(taint).collect(),
            ("extractvalue", ..) => results(taint).filter(holds_pointer).collect(),
            ("load", _, Taint::Holder) => results(Taint::Pointer)
                .chain(results(Taint::Holder))
                .filter(holds_pointer)
                .collect(),
            ("store", 0, _) => {
                let slot = user.operands().nth(1)?;
                slot.defining_op().filter(|op| op.is("llvm.alloca"))?;
                vec![(slot, Taint::Holder)]
            }
            ("store", _, Taint::Holder)
            | (
                "load"
                | "icmp"
                | "intr.assume"
                | "intr.prefetch"
                | "intr.lifetime.start"
                | "intr.lifetime.end",
                ..,
            )
            | (
                "intr.masked.load"
                | "intr.masked.gather"
                | "intr.masked.expandload"
                | "intr.matrix.column.major.load",
                0,
                Taint::Pointer,
            )
            | ("intr.memcpy" | "intr.memmove", 1, Taint::Pointer) => Vec::new(),
            (branch @ ("br" | "cond_br" | "switch"), ..) => {
                let mut arguments = user.successors().flat_map(|block| block.arguments());
                vec![(arguments.nth(operand.checked_sub(usize::from(branch != "br"))?)?, taint)]
            }
            ("return", ..) => {
                let calls = self.callers.get(&user.parent()?).into_iter().flatten();
                calls.flat_map(|call| call.results()).map(|result| (result, taint)).collect()
            }
            ("call", ..) => match (callee(user)?, operand) {
                (name, _) if self.definitions.contains_key(name) => {
                    vec![(self.definitions[name].blocks().next()?.arguments().nth(operand)?, taint)]
                }
                // Deallocation leaves conditional frees of arguments that never happen.
                (b"memrefCopy", 1) | (b"free", _) => Vec::new(),
                (name, _)
                    if name
                        .strip_prefix(b"_mlir_ciface_")
                        .unwrap_or(name)
                        .starts_with(b"printMemref") =>
                {
                    Vec::new()
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}
