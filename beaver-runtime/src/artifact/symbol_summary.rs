//! A lowered module's symbols, with digests of their contents. The artifact keeps it, so that
//! finding which functions are cached needs no MLIR.
//!
//! Each symbol has one digest for its interface and one for its body, and neither covers a name. Code generation builds
//! the key of each unit from those. If something joins symbols in a way that the digests do not show, the summary says
//! why the module must be compiled whole.

use super::constants::Reference;
use super::fragments;
use super::llvm_type::LlvmType;
use super::unlowered::{check_lowered, is_ignored};
use crate::ffi::{Attr, Mapping, Op};
use crate::support::{Digest, Result};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A little over the weight that LLVM inlines unasked.
pub(crate) const SMALL: usize = 64;

/// A function of this weight no longer fits in the processor's cache, so each copy of it is slow.
pub(crate) const HEAVY: usize = 20_000;

pub(crate) const CONSTRUCTORS: &str = "llvm.mlir.global_ctors";
pub(crate) const DESTRUCTORS: &str = "llvm.mlir.global_dtors";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SymbolSummary {
    /// The module's own attributes.
    pub(crate) header: Digest,
    /// Whether the module's own assembly takes in a file.
    pub(crate) reads_files: bool,
    /// The functions and globals, in order.
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) constructors: Vec<Initialiser>,
    pub(crate) destructors: Vec<Initialiser>,
    pub(crate) whole: Option<Whole>,
}

/// A global that is nothing but the bytes of a large constant, which LLVM need not see.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Data {
    pub(crate) digest: Digest,
    pub(crate) alignment: u64,
    pub(crate) is_constant: bool,
}

/// Says that the module must be compiled in one piece.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Whole {
    pub(crate) reason: String,
    /// The digest of the bytecode, which covers what those of the symbols do not.
    digest: Digest,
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
    /// The distinct attributes in the body, numbered across the module.
    pub(crate) distinct_attributes: Vec<usize>,
    /// The group that a linker keeps or drops it with.
    pub(crate) comdat: Option<String>,
    /// Whether it may be left out if nothing uses it.
    pub(crate) is_discardable: bool,
    /// Whether it must be inlined, at any level and any cost.
    pub(crate) is_always_inlined: bool,
    /// Roughly the number of instructions.
    pub(crate) weight: usize,
    /// Whether its users should see its body, to inline or fold it.
    pub(crate) is_importable: bool,
    /// Whether its inline assembly takes in a file.
    pub(crate) reads_files: bool,
    pub(crate) has_assembly: bool,
    pub(crate) data: Option<Data>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Initialiser {
    pub(crate) priority: i64,
    pub(crate) symbol: usize,
}

pub(crate) fn is_symbol(op: &Op<'_>) -> bool {
    op.is("llvm.func") || op.is("llvm.mlir.global")
}

pub(crate) fn linkage(op: Op<'_>) -> &str {
    op.attribute("linkage").map_or("", |linkage| linkage.linkage())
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
    is_defined(op) && (is_hidden || matches!(linkage(op), "private" | "internal"))
}

impl SymbolSummary {
    /// Completes the summary, once the module has been written.
    pub(crate) fn sealed_by(self, bytecode: &[u8]) -> Self {
        Self {
            whole: self.whole.map(|whole| Whole { digest: Digest::of(bytecode), ..whole }),
            ..self
        }
    }

    /// `remedy` is the help for an op that is not lowered.
    pub(crate) fn of<'c>(module: Op<'c>, remedy: &str, stack: usize) -> Result<Self> {
        let has_only_llvm = check_lowered(module, remedy)?;
        let ops: Vec<_> = module.children().filter(is_symbol).collect();
        let names: Vec<_> =
            ops.iter().map(|op| op.symbol_name_bytes().unwrap_or_default()).collect();
        let positions: FxHashMap<_, _> = names.iter().copied().zip(0..).collect();
        let header = fragments::hash(fragments::container(module));
        let interfaces = fragments::Interfaces::default();
        let (mut symbols, dependencies): (Vec<_>, Vec<_>) = module
            .read_each(stack, &ops, |op| symbol(op, &positions, &interfaces))
            .into_iter()
            .unzip();
        let module_assembly = module.attribute("llvm.module_asm");
        let initialisers = |op_name: &str, list: &str| {
            let lists = module.children().filter(|op| op.is(op_name));
            let elements = |op: Op<'c>, name| op.attribute(name)?.elements();
            let pairs = lists.filter_map(|op| elements(op, list).zip(elements(op, "priorities")));
            let pairs = pairs.flat_map(|(names, priorities)| names.into_iter().zip(priorities));
            let found = pairs.filter_map(|(name, priority)| {
                Some(Initialiser {
                    priority: priority.as_integer()?,
                    symbol: *positions.get(name.symbol_bytes()?)?,
                })
            });
            found.collect()
        };
        let private: Vec<_> =
            symbols.iter().filter(|symbol| symbol.is_private).map(|symbol| &symbol.name).collect();
        let dependency = |(symbol, dependencies): (&Symbol, &Dependencies)| {
            let in_assembly = dependencies
                .assembly
                .iter()
                .find_map(|text| private.iter().find(|name| text.contains(**name)));
            let what = dependencies
                .obstacle
                .map(str::to_owned)
                .or(in_assembly.map(|name| format!("names the private `{name}` in its assembly")));
            what.map(|what| format!("`{}` {what}", symbol.name))
        };
        let has_plain_header = header.digest.is_some()
            && header.references.is_empty()
            && header.distinct_attributes.is_empty();
        let obstacle = [
            (
                !has_only_llvm,
                "the module has ops that are not LLVM's own, such as OpenMP's or a GPU's",
            ),
            (module_assembly.is_some(), "the module has assembly outside any function"),
            (!has_plain_header, "the module's own attributes refer to its contents"),
        ];
        let obstacle = obstacle.iter().find(|(holds, _)| *holds).map(|(_, why)| (*why).to_owned());
        let obstacle = obstacle
            .or_else(|| module.children().find_map(obstacle_in))
            .or_else(|| symbols.iter().zip(&dependencies).find_map(dependency));
        let whole = obstacle.map(|reason| Whole { reason, digest: Digest::default() });
        // Addresses differ from run to run, so each becomes the number of its first appearance.
        let mut numbers = FxHashMap::default();
        for (symbol, dependencies) in symbols.iter_mut().zip(dependencies) {
            symbol.distinct_attributes = dependencies
                .distinct_attributes
                .into_iter()
                .map(|address| {
                    let next = numbers.len();
                    *numbers.entry(address).or_insert(next)
                })
                .collect();
        }
        Ok(Self {
            header: header.digest.unwrap_or_default(),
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
    const FREE: [&str; 5] =
        ["llvm.insertvalue", "llvm.extractvalue", "llvm.br", "llvm.return", "llvm.func"];
    op.name_bytes().starts_with(b"llvm.mlir.") || op.is_any(&FREE)
}

/// What may keep a symbol from being compiled apart from the rest of its module.
struct Dependencies {
    obstacle: Option<&'static str>,
    distinct_attributes: Vec<usize>,
    /// Each piece of its inline assembly.
    assembly: Vec<String>,
}

fn symbol<'c>(
    op: Op<'c>,
    positions: &FxHashMap<&'c [u8], usize>,
    interfaces: &fragments::Interfaces,
) -> (Symbol, Dependencies) {
    const BYTES_PER_WEIGHT: usize = 16;
    let is_function = op.is("llvm.func");
    let is_defined = is_defined(op);
    let interface = interfaces.of(op);
    let (mut instructions, mut takes_blocks, mut assembly) = (0, false, Vec::new());
    for inner in op.walk().filter(|inner| !is_free(inner)) {
        instructions += 1;
        takes_blocks |= inner.is("llvm.blockaddress");
        if inner.is("llvm.inline_asm")
            && let Some(text) = inner.attribute("asm_string").and_then(|text| text.as_string())
        {
            assembly.push(text.into_owned());
        }
    }
    let known = match is_defined {
        true if is_function && instructions > HEAVY => fragments::hash_in_place(op),
        true => fragments::hash_number(op, &interface),
        false => Some(interface.clone()),
    };
    let body = known.unwrap_or_else(|| fragments::hash(fragments::definition(op)));
    let references: Vec<_> =
        body.references.iter().filter_map(|name| positions.get(&name[..]).copied()).collect();
    let is_complete = body.digest.is_some()
        && references.len() == body.references.len()
        && interface.references.is_empty()
        && interface.distinct_attributes.is_empty();
    let obstacle =
        (!is_complete).then_some("refers to something that is not a function or a global");
    let obstacle = obstacle.or(takes_blocks.then_some("takes the address of a block"));
    let reads_files = assembly.iter().any(|text| takes_in_files(text));
    let dependencies =
        Dependencies { obstacle, distinct_attributes: body.distinct_attributes, assembly };
    let large = Reference::of(op).and_then(|reference| reference.large());
    let size = large.map_or(body.size, |(_, length)| length);
    let weight = instructions + if is_function { 0 } else { size / BYTES_PER_WEIGHT };
    let has = |attribute| op.attribute(attribute).is_some();
    // Lowering drops `func.func`'s own `no_inline`, but keeps this list.
    let passed_on = op.attribute("passthrough").and_then(Attr::elements).unwrap_or_default();
    let passes_on = |name: &[u8]| {
        passed_on
            .iter()
            .any(|entry| entry.element(0).unwrap_or(*entry).string_bytes() == Some(name))
    };
    let always = has("always_inline") || passes_on(b"alwaysinline");
    let never = has("no_inline") || passes_on(b"noinline");
    let is_worth_seeing = if is_function {
        always || (weight <= SMALL && !never)
    } else {
        has("constant") && weight <= SMALL && !has("dbg_exprs")
    };
    let (is_private, linkage) = (is_private(op), linkage(op));
    // A linker may replace such a definition with one that does something else.
    let is_replaceable = !is_private && matches!(linkage, "weak" | "linkonce");
    let symbol = Symbol {
        name: op.symbol_name().unwrap_or_default().into_owned(),
        is_function,
        is_defined,
        is_private,
        interface: interface.digest.unwrap_or_default(),
        body: body.digest.unwrap_or_default(),
        distinct_attributes: Vec::new(),
        comdat: op.attribute("comdat").and_then(|comdat| Some(comdat.leaf_symbol()?.into_owned())),
        is_discardable: is_private || linkage.starts_with("linkonce"),
        is_always_inlined: always,
        references,
        weight,
        is_importable: is_defined && is_worth_seeing && !is_replaceable,
        reads_files,
        has_assembly: !dependencies.assembly.is_empty(),
        data: large.and_then(|(digest, length)| data(op, digest, length)),
    };
    (symbol, dependencies)
}

/// The size of a number or of nested arrays of them, if it is the same on every target.
fn plain_size(ty: &LlvmType) -> Option<usize> {
    match ty {
        LlvmType::Array(length, element) => length.checked_mul(plain_size(element)?),
        LlvmType::Integer(bits @ (8 | 16 | 32 | 64)) => Some(*bits as usize / 8),
        LlvmType::Float => Some(4),
        LlvmType::Double => Some(8),
        LlvmType::Half | LlvmType::BrainFloat => Some(2),
        _ => None,
    }
}

fn data(global: Op<'_>, digest: Digest, length: usize) -> Option<Data> {
    const CACHE_LINE: u64 = 64;
    let ty = LlvmType::of(global.attribute("global_type")?.as_type()?);
    let alignment = global.integer("alignment").unwrap_or(0).unsigned_abs().max(CACHE_LINE);
    let is_plain = plain_size(&ty) == Some(length)
        && alignment <= Mapping::ALIGNMENT
        && matches!(linkage(global), "private" | "internal" | "external")
        && ["addr_space", "visibility_"].iter().all(|name| global.integer(name).unwrap_or(0) == 0)
        && ["section", "thread_local_", "comdat", "dbg_exprs", "target_specific_attrs"]
            .iter()
            .all(|name| global.attribute(name).is_none());
    is_plain.then(|| Data {
        digest,
        alignment,
        is_constant: global.attribute("constant").is_some(),
    })
}

/// Why one of the module's ops keeps it from being cut into units, if it does.
fn obstacle_in(op: Op<'_>) -> Option<String> {
    let is_any = |selector: Op<'_>| selector.integer("comdat") == Some(0);
    let name = op.symbol_name_bytes().unwrap_or_default();
    let is_plain = str::from_utf8(name).is_ok_and(|name| {
        !name.is_empty() && !name.starts_with("beaver.") && !name.contains(['\0', '\u{1}'])
    });
    let what = match linkage(op) {
        _ if op.is(CONSTRUCTORS) || op.is(DESTRUCTORS) || is_ignored(op) => return None,
        _ if op.is("llvm.comdat") && op.children().all(is_any) => return None,
        _ if op.is("llvm.comdat") => "has a selector other than `any`".to_owned(),
        _ if !is_symbol(&op) => return Some(format!("the module has an `{}`", op.name())),
        _ if !is_plain => "has a name that a unit cannot hold".to_owned(),
        odd @ ("appending" | "common" | "available_externally") => format!("has `{odd}` linkage"),
        _ => return None,
    };
    Some(format!("`{}` {what}", String::from_utf8_lossy(name)))
}
