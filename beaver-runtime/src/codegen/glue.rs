//! The LLVM IR through which Rust and C reach a module: its entry points and its constructors.
//!
//! A [`Glue`] is plain data that says what to build. Its encoding goes into a key, so a cache hit builds nothing.

use super::marshal::{Place, Prototype, take_apart};
use super::purpose::Purpose;
use crate::artifact::{
    Convention, Initialiser, LlvmType, Signature, Signatures, SymbolSummary, ValueType,
};
use crate::ffi::Module;
use crate::ffi::llvm_builder::{Ir, Position};
use crate::support::{Digest, encode};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) const CONSTRUCT: &str = "beaver.construct";
pub(crate) const DESTRUCT: &str = "beaver.destruct";
pub(super) const MEMREF_COPY: &str = "memrefCopy";

const MEMREF_COPY_32: &str = concat!("%index = type i32\n", include_str!("memref_copy.ll"));
const MEMREF_COPY_64: &str = concat!("%index = type i64\n", include_str!("memref_copy.ll"));

fn prototype(signature: &Signature, convention: Convention) -> Prototype {
    Prototype { ty: signature.llvm(convention), passing: signature.passing.clone() }
}

/// The `void (function, arguments, results)` that calls any function of one type. Each scalar of
/// an argument or a result takes one eight-byte slot, or two.
pub(crate) fn trampoline_name(signature: &Signature, convention: Convention) -> String {
    let digest = Digest::of(encode(&prototype(signature, convention)));
    format!("beaver.call.{:.32}", digest.to_string())
}

/// MLIR's own `memrefCopy` is in a library that needs all of LLVM.
pub(super) fn supplies_memref_copy(summary: &SymbolSummary) -> bool {
    summary.symbols.iter().any(|symbol| symbol.name == MEMREF_COPY && !symbol.is_defined)
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Glue {
    entries: Entries,
    /// Each has its priority and its name.
    constructors: Vec<(i64, String)>,
    destructors: Vec<(i64, String)>,
    /// The width of `index`, if it supplies `memrefCopy`.
    memref_copy: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Entries {
    /// For the JIT, by their names.
    Trampolines(BTreeMap<String, Prototype>),
    /// For C.
    Wrappers(Vec<Wrapper>),
}

impl Glue {
    /// `name_of` gives the name that a symbol has in the glue's unit.
    pub(super) fn new(
        summary: &SymbolSummary,
        signatures: &Signatures,
        purpose: Purpose,
        name_of: impl Fn(usize) -> String,
    ) -> Self {
        let callable = signatures
            .functions
            .iter()
            .filter_map(|(name, signature)| Some((name, signature, signature.convention?)));
        let entries = if purpose == Purpose::Jit {
            let trampolines = callable.map(|(_, signature, convention)| {
                (trampoline_name(signature, convention), prototype(signature, convention))
            });
            Entries::Trampolines(trampolines.collect())
        } else {
            let taken: BTreeSet<_> = summary.symbols.iter().map(|symbol| &symbol.name).collect();
            let wrappers = callable
                .filter_map(|(name, signature, convention)| {
                    Wrapper::new(name, signature, convention)
                })
                .filter(|wrapper| !taken.contains(&wrapper.name));
            Entries::Wrappers(wrappers.collect())
        };
        let named = |list: &[Initialiser]| {
            list.iter().map(|entry| (entry.priority, name_of(entry.symbol))).collect()
        };
        // Its first parameter is the size of an element, which is an `index`.
        let index =
            signatures.imports.get(MEMREF_COPY).and_then(|import| import.ty.parameters.first());
        let index_bits = if index == Some(&LlvmType::Integer(32)) { 32 } else { 64 };
        Self {
            entries,
            constructors: named(&summary.constructors),
            destructors: named(&summary.destructors),
            memref_copy: supplies_memref_copy(summary).then_some(index_bits),
        }
    }

    pub(super) fn link_into(&self, module: &Module) -> Result<(), String> {
        module.link_built(|ir| match &self.entries {
            Entries::Trampolines(trampolines) => {
                for (name, callee) in trampolines {
                    trampoline(ir, name, callee);
                }
                self.build_initialising_functions(ir);
            }
            Entries::Wrappers(wrappers) => {
                for wrapper in wrappers {
                    wrapper.build(ir);
                }
                self.build_initialiser_lists(ir);
            }
        })?;
        match self.memref_copy {
            Some(32) => module.link(MEMREF_COPY_32),
            Some(_) => module.link(MEMREF_COPY_64),
            None => Ok(()),
        }
    }

    /// The JIT has no loader to run the constructors and destructors, so it calls these.
    fn build_initialising_functions(&self, ir: &Ir) {
        // C++ names it, and a linker would have supplied it.
        let handle = ir.global("__dso_handle", ir.number(8, 0));
        handle.make_weak();
        handle.make_hidden();
        let procedure = Prototype::plain(LlvmType::Void, Vec::new());
        for (name, list) in [(CONSTRUCT, &self.constructors), (DESTRUCT, &self.destructors)] {
            let mut list = Vec::from_iter(list);
            list.sort_by_key(|(priority, _)| priority);
            if name == DESTRUCT {
                list.reverse();
            }
            procedure.declare(ir, name).define();
            for (_, callee) in list {
                procedure.call(ir, procedure.declare(ir, callee), &[]);
            }
            ir.finish(None);
        }
    }

    fn build_initialiser_lists(&self, ir: &Ir) {
        let procedure = Prototype::plain(LlvmType::Void, Vec::new());
        let entry = |(priority, name): &(i64, String)| {
            let priority = ir.number(32, *priority as u128);
            ir.constant_struct(&[priority, procedure.declare(ir, name), ir.zero(ir.pointer())])
        };
        for (name, list) in
            [("llvm.global_ctors", &self.constructors), ("llvm.global_dtors", &self.destructors)]
        {
            ir.appending_global(name, &Vec::from_iter(list.iter().map(entry)));
        }
    }
}

fn trampoline(ir: &Ir, name: &str, callee: &Prototype) {
    let own = Prototype::plain(LlvmType::Void, vec![LlvmType::Pointer; 3]);
    let given = own.declare(ir, name).define();
    let mut slots = Place::slots(ir, given[1]);
    let arguments = Vec::from_iter(callee.ty.parameters.iter().map(|ty| slots.load(ty)));
    let result = callee.call(ir, given[0], &arguments);
    Place::slots(ir, given[2]).store(&callee.ty.result, result);
    ir.finish(None);
}

/// A function that takes by pointer all that C does not pass as LLVM does. For descriptors, that is what
/// `llvm.emit_c_interface` would have made.
#[derive(Clone, Serialize, Deserialize)]
struct Wrapper {
    name: String,
    callee: String,
    prototype: Prototype,
    parameters: Vec<(Parameter, LlvmType)>,
    returns_by_pointer: bool,
}

/// How a wrapper is given a value.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Parameter {
    Direct,
    ByPointer,
    /// By a pointer, and the callee takes each of its scalars apart.
    Descriptor,
}

impl Wrapper {
    fn new(callee: &str, signature: &Signature, convention: Convention) -> Option<Self> {
        let parameter = |parameter: &ValueType| {
            let whole = parameter.llvm(convention);
            let way = match parameter {
                _ if parameter.is_native_to_c() || whole == LlvmType::Pointer => Parameter::Direct,
                ValueType::Buffer(_) => Parameter::Descriptor,
                _ => Parameter::ByPointer,
            };
            (way, whole)
        };
        Some(Self {
            name: signature.wrapper(callee)?,
            callee: callee.to_owned(),
            prototype: prototype(signature, convention),
            parameters: signature.parameters.iter().map(parameter).collect(),
            returns_by_pointer: signature.returns_by_pointer(),
        })
    }

    fn build(&self, ir: &Ir) {
        let result_type = &self.prototype.ty.result;
        let mut own = Prototype::plain(result_type.clone(), Vec::new());
        if self.returns_by_pointer {
            own = Prototype::plain(LlvmType::Void, vec![LlvmType::Pointer]);
        }
        own.ty.parameters.extend(self.parameters.iter().map(|(way, ty)| match way {
            Parameter::Direct => ty.clone(),
            _ => LlvmType::Pointer,
        }));
        let function = own.declare(ir, &self.name);
        let mut given = function.define();
        let out = self.returns_by_pointer.then(|| given.remove(0));
        let mut arguments = Vec::new();
        for ((way, ty), given) in self.parameters.iter().zip(given) {
            let load = || Place::memory(ir, given, ty).load(ty);
            match way {
                Parameter::Direct => arguments.push(given),
                Parameter::ByPointer => arguments.push(load()),
                Parameter::Descriptor => {
                    arguments.extend(take_apart(ty, load()).into_iter().map(|(_, part, _)| part))
                }
            }
        }
        let result = self.prototype.call(ir, self.prototype.declare(ir, &self.callee), &arguments);
        if let Some(out) = out {
            Place::memory(ir, out, result_type).store(result_type, result);
            return ir.finish(None);
        }
        if self.prototype.passing.is_unsigned(None) {
            function.add_attribute(Position::Result, "zeroext", None, 0);
        }
        ir.finish(Some(result));
    }
}
