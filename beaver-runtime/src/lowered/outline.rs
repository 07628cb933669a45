//! A lowered module's symbols, with digests of their contents. The artifact keeps it, so that
//! finding which functions are cached needs no MLIR.

use super::pieces;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::native::handles::Op;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(crate) const CONSTRUCTORS: &str = "llvm.mlir.global_ctors";
pub(crate) const DESTRUCTORS: &str = "llvm.mlir.global_dtors";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outline {
    /// The module's own attributes.
    pub(crate) header: Digest,
    /// Whether the module's own assembly takes in a file.
    pub(crate) reads_files: bool,
    /// The functions and globals, in order.
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) constructors: Vec<Initialiser>,
    pub(crate) destructors: Vec<Initialiser>,
    /// The digest of the bytecode, if the module holds something that must be compiled in one piece.
    pub(crate) whole: Option<Digest>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Symbol {
    pub(crate) name: String,
    pub(crate) is_function: bool,
    pub(crate) is_defined: bool,
    pub(crate) is_private: bool,
    /// What its users depend on. Neither digest covers names, which a unit's key adds as needed.
    pub(crate) interface: Digest,
    pub(crate) body: Digest,
    /// The symbols that the body names, in order.
    pub(crate) references: Vec<usize>,
    /// Roughly the number of instructions.
    pub(crate) weight: usize,
    /// Whether its users should see its body, to inline or fold it.
    pub(crate) is_lendable: bool,
    /// Whether its inline assembly takes in a file.
    pub(crate) reads_files: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Initialiser {
    pub(crate) priority: i64,
    pub(crate) symbol: usize,
}

pub(crate) fn is_symbol(op: &Op<'_>) -> bool {
    op.is("llvm.func") || op.is("llvm.mlir.global")
}

fn linkage(op: Op<'_>) -> String {
    let text = op.attribute("linkage").map(|linkage| linkage.to_string()).unwrap_or_default();
    text.trim_start_matches("#llvm.linkage<").trim_end_matches('>').to_owned()
}

pub(crate) fn is_defined(op: Op<'_>) -> bool {
    op.blocks().next().is_some()
        || (op.is("llvm.mlir.global")
            && (op.attribute("value").is_some() || !linkage(op).starts_with("extern")))
}

/// Lowering keeps a private function's visibility but gives it external linkage.
pub(crate) fn is_private(op: Op<'_>) -> bool {
    let is_hidden = op
        .attribute("sym_visibility")
        .is_some_and(|visibility| visibility.string_bytes() != Some(b"public"));
    is_defined(op) && (is_hidden || matches!(linkage(op).as_str(), "private" | "internal"))
}

impl Outline {
    /// Completes the outline, once the module has been written.
    pub(crate) fn sealed_by(self, bytecode: &[u8]) -> Self {
        Self { whole: self.whole.map(|_| Digest::of(bytecode)), ..self }
    }

    /// `remedy` is the help for an op that is not lowered.
    pub(crate) fn of(module: Op<'_>, remedy: &str, stack: usize) -> Result<Self> {
        let has_only_llvm = check_lowered(module, remedy)?;
        let ops: Vec<_> = module.children().filter(is_symbol).collect();
        let names: Vec<_> =
            ops.iter().map(|op| op.symbol_name_bytes().unwrap_or_default()).collect();
        let positions: FxHashMap<_, _> = names.iter().copied().zip(0..).collect();
        let header = pieces::hash(pieces::container(module));
        let (symbols, ties): (Vec<_>, Vec<_>) =
            module.read_each(stack, &ops, |op| symbol(op, &positions)).into_iter().unzip();
        let module_assembly = module.attribute("llvm.module_asm");
        let initialisers = |op_name: &str, list: &str| {
            let lists = module.children().filter(|op| op.is(op_name));
            let pairs = lists
                .filter_map(|op| {
                    Some(
                        op.attribute(list)?
                            .elements()?
                            .into_iter()
                            .zip(op.attribute("priorities")?.elements()?),
                    )
                })
                .flatten();
            let found = pairs.filter_map(|(name, priority)| {
                Some(Initialiser {
                    priority: priority.as_integer()?,
                    symbol: *positions.get(name.symbol_bytes()?)?,
                })
            });
            found.collect()
        };
        let is_simple = |op: Op<'_>| {
            is_symbol(&op) || op.is(CONSTRUCTORS) || op.is(DESTRUCTORS) || is_ignored(op)
        };
        let is_plain_name = |name: &&[u8]| {
            str::from_utf8(name).is_ok_and(|name| {
                !name.is_empty() && !name.starts_with("beaver.") && !name.contains(['\0', '\u{1}'])
            })
        };
        let is_named_in_assembly = |text: &String| {
            symbols.iter().any(|symbol| symbol.is_private && text.contains(&symbol.name))
        };
        let divides = has_only_llvm
            && header.stands_alone
            && header.references.is_empty()
            && ties.iter().all(|ties| ties.stands_alone)
            && module_assembly.is_none()
            && module.children().all(is_simple)
            && names.iter().all(is_plain_name)
            && ops.iter().all(|op| can_stand_alone(*op))
            && !ties.iter().flat_map(|ties| &ties.assembly).any(is_named_in_assembly);
        let whole = (!divides).then(Digest::default);
        Ok(Self {
            header: header.digest,
            reads_files: module_assembly.is_some_and(|lines| {
                let lines = lines.elements().unwrap_or_else(|| vec![lines]);
                lines.iter().filter_map(|line| line.as_string()).any(|line| takes_in_files(&line))
            }),
            symbols,
            constructors: initialisers(CONSTRUCTORS, "ctors"),
            destructors: initialisers(DESTRUCTORS, "dtors"),
            whole,
        })
    }
}

/// A macro could spell either directive in parts, so any macro counts too.
fn takes_in_files(assembly: &str) -> bool {
    let assembly = assembly.to_ascii_lowercase();
    [".incbin", ".include", ".macro", ".irp"].iter().any(|directive| assembly.contains(directive))
}

/// Whether an op leaves no instruction behind.
fn is_free(op: &Op<'_>) -> bool {
    op.name_bytes().starts_with(b"llvm.mlir.")
        || op.is_any(&[
            "llvm.insertvalue",
            "llvm.extractvalue",
            "llvm.br",
            "llvm.return",
            "llvm.func",
        ])
}

/// What may tie a symbol to the rest of its module.
struct Ties {
    stands_alone: bool,
    /// Each piece of its inline assembly.
    assembly: Vec<String>,
}

fn symbol<'c>(op: Op<'c>, positions: &FxHashMap<&'c [u8], usize>) -> (Symbol, Ties) {
    /// A little over what LLVM inlines unasked.
    const SMALL: usize = 64;
    const BYTES_PER_WEIGHT: usize = 16;
    let (is_function, is_defined) = (op.is("llvm.func"), is_defined(op));
    let [body, interface] = [pieces::definition(op), pieces::declaration(op)].map(pieces::hash);
    let references: Vec<_> =
        body.references.iter().filter_map(|name| positions.get(&name[..]).copied()).collect();
    let stands_alone = body.stands_alone
        && references.len() == body.references.len()
        && interface.references.is_empty();
    let mut ties = Ties { stands_alone, assembly: Vec::new() };
    let (mut weight, mut reads_files) =
        (if is_function { 0 } else { body.size / BYTES_PER_WEIGHT }, false);
    for inner in op.walk().filter(|inner| !is_free(inner)) {
        weight += 1;
        ties.stands_alone &= !inner.is("llvm.blockaddress");
        if let Some(text) = inner
            .is("llvm.inline_asm")
            .then(|| inner.attribute("asm_string")?.as_string())
            .flatten()
        {
            reads_files |= takes_in_files(&text);
            ties.assembly.push(text.into_owned());
        }
    }
    let has = |attribute| op.attribute(attribute).is_some();
    // Lowering drops `func.func`'s own `no_inline`, but keeps this list.
    let passed_on = op.attribute("passthrough").map(|list| list.to_string()).unwrap_or_default();
    let always = has("always_inline") || passed_on.contains("\"alwaysinline\"");
    let never = has("no_inline") || passed_on.contains("\"noinline\"");
    let is_worth_seeing = if is_function {
        always || (weight <= SMALL && !never)
    } else {
        has("constant") && weight <= SMALL
    };
    let symbol = Symbol {
        name: op.symbol_name().unwrap_or_default().into_owned(),
        is_function,
        is_defined,
        is_private: is_private(op),
        interface: interface.digest,
        body: body.digest,
        references,
        weight,
        is_lendable: is_defined && is_worth_seeing,
        reads_files,
    };
    (symbol, ties)
}

fn can_stand_alone(op: Op<'_>) -> bool {
    let is_ordinary = matches!(linkage(op).as_str(), "" | "external" | "private" | "internal")
        || (is_private(op) && linkage(op) == "linkonce_odr");
    let needs_module = ["comdat", "personality", "thread_local_", "dbg_exprs"]
        .iter()
        .any(|name| op.attribute(name).is_some());
    is_ordinary && !needs_module
}

/// Translation passes over inner modules, such as one that holds a schedule.
fn is_ignored(op: Op<'_>) -> bool {
    op.is("builtin.module") || op.is("gpu.module")
}

/// Returns whether all ops are of the LLVM dialect, or of one that only adds intrinsics.
fn check_lowered(module: Op<'_>, remedy: &str) -> Result<bool> {
    let (mut remaining, mut first, mut has_only_llvm) = (BTreeMap::<_, usize>::new(), None, true);
    let mut known = FxHashSet::default();
    for op in module.children().filter(|op| !is_ignored(*op)).flat_map(Op::walk) {
        let name = op.name_bytes();
        if name.starts_with(b"llvm.") || known.contains(name) {
            continue;
        }
        let is_host_gpu = matches!(name, b"gpu.binary" | b"gpu.launch_func");
        if is_host_gpu
            || (op.translates() && !name.starts_with(b"builtin.") && !name.starts_with(b"gpu."))
        {
            has_only_llvm &= [&b"x86vector."[..], b"amx.", b"arm_"]
                .iter()
                .any(|dialect| name.starts_with(dialect));
            known.insert(name);
        } else {
            *remaining.entry(op.name().into_owned()).or_default() += 1;
            // A cast is only the trace of another op that was left.
            if first.is_none_or(|first: Op<'_>| first.name_bytes().starts_with(b"builtin.")) {
                first = Some(op);
            }
        }
    }
    let Some(first) = first else { return Ok(has_only_llvm) };
    let counts: Vec<_> =
        remaining.iter().map(|(name, count)| format!("`{name}` ({count})")).collect();
    let help = match first.name().split('.').next() {
        Some("builtin") => "end the plan with `reconcile-unrealized-casts`",
        Some("transform") => "add the pass `erase-schedule`",
        _ => remedy,
    };
    let message = format!("these ops are not lowered to LLVM: {}", counts.join(", "));
    Err(Error::new(ErrorKind::NotLowered, message).with_help(help).located(first.location()))
}
