//! The LLVM IR through which Rust and C reach a module: its entry points and its constructors.

use super::purpose::Purpose;
use crate::base::digest::Digest;
use crate::lowered::llvm_type::{LlvmFunctionType, LlvmType};
use crate::lowered::outline::{Initialiser, Outline};
use crate::lowered::signature::types::{
    Convention, Signature, Signatures, ValueType, wrapper_name,
};
use beaver_plan::__internal::mlir_string;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) const CONSTRUCT: &str = "beaver.construct";
pub(crate) const DESTRUCT: &str = "beaver.destruct";
pub(super) const MEMREF_COPY: &str = "memrefCopy";

/// The `void (function, arguments, results)` that calls any function of one type. Each scalar of
/// an argument or a result takes one eight-byte slot.
pub(crate) fn trampoline_name(signature: &Signature, convention: Convention) -> String {
    let results: Vec<_> = signature.results.iter().map(|kind| kind.llvm(convention)).collect();
    format!(
        "beaver.call.{:.32}",
        Digest::of(format!("{results:?} {}", signature.llvm(convention))).to_string()
    )
}

/// MLIR's own `memrefCopy` is in a library that needs all of LLVM.
pub(super) fn supplies_memref_copy(outline: &Outline) -> bool {
    outline.symbols.iter().any(|symbol| symbol.name == MEMREF_COPY && !symbol.is_defined)
}

/// `name_of` gives the name that a symbol has in the glue's unit.
pub(super) fn text(
    outline: &Outline,
    signatures: &Signatures,
    purpose: Purpose,
    name_of: impl Fn(usize) -> String,
) -> String {
    let callable = signatures
        .functions
        .iter()
        .filter_map(|(name, signature)| Some((name, signature, signature.convention?)));
    let global =
        |initialiser: &Initialiser| format!("@{}", mlir_string(&name_of(initialiser.symbol)));
    let mut declared: BTreeMap<_, _> = outline
        .constructors
        .iter()
        .chain(&outline.destructors)
        .map(|initialiser| (global(initialiser), LlvmFunctionType::new(LlvmType::Void, Vec::new())))
        .collect();
    let mut parts = Vec::new();
    if purpose == Purpose::Jit {
        let trampolines: BTreeMap<_, _> = callable
            .map(|(_, signature, convention)| {
                (trampoline_name(signature, convention), (signature, convention))
            })
            .collect();
        parts.extend(
            trampolines
                .iter()
                .map(|(name, (signature, convention))| trampoline(name, signature, *convention)),
        );
        let (mut constructors, mut destructors) =
            (outline.constructors.clone(), outline.destructors.clone());
        constructors.sort_by_key(|constructor| constructor.priority);
        destructors.sort_by_key(|destructor| destructor.priority);
        destructors.reverse();
        for (name, list) in [(CONSTRUCT, constructors), (DESTRUCT, destructors)] {
            let calls: String = list
                .iter()
                .map(|initialiser| format!("  call void {}()\n", global(initialiser)))
                .collect();
            parts.push(format!("define void @{name}() {{\n{calls}  ret void\n}}"));
        }
    } else {
        let taken: BTreeSet<_> = outline.symbols.iter().map(|symbol| &symbol.name).collect();
        for (name, signature, convention) in callable.filter(|(name, signature, _)| {
            !signature.is_plain() && !taken.contains(&wrapper_name(name))
        }) {
            declared.insert(format!("@{}", mlir_string(name)), signature.llvm(convention));
            parts.push(wrapper(name, signature, convention));
        }
        for (name, list) in [("ctors", &outline.constructors), ("dtors", &outline.destructors)]
            .iter()
            .filter(|(_, list)| !list.is_empty())
        {
            let entry = |initialiser: &Initialiser| {
                format!(
                    "{{i32, ptr, ptr}} {{i32 {}, ptr {}, ptr null}}",
                    initialiser.priority,
                    global(initialiser)
                )
            };
            let entries: Vec<_> = list.iter().map(entry).collect();
            parts.push(format!(
                "@llvm.global_{name} = appending global [{} x {{i32, ptr, ptr}}] [{}]",
                entries.len(),
                entries.join(", ")
            ));
        }
    }
    parts.extend(declared.iter().map(|(name, kind)| format!("declare {}", kind.named(name))));
    if supplies_memref_copy(outline) {
        // Its first parameter is the size of an element, which is an `index`.
        let index = signatures.imports.get(MEMREF_COPY).and_then(|kind| kind.parameters.first());
        let index = index
            .filter(|index| **index == LlvmType::Integer(32))
            .unwrap_or(&LlvmType::Integer(64));
        parts.push(format!(include_str!("memref_copy.ll"), index = index));
    }
    parts.join("\n")
}

fn indices(path: &[usize]) -> String {
    path.iter().map(|index| format!(", {index}")).collect()
}

fn call(
    callee: &str,
    signature: &Signature,
    convention: Convention,
    arguments: &[String],
) -> String {
    let binding = if signature.results.is_empty() { "" } else { "%result = " };
    format!(
        "  {binding}call {} {callee}({})\n",
        signature.llvm(convention).result,
        arguments.join(", ")
    )
}

fn trampoline(name: &str, signature: &Signature, convention: Convention) -> String {
    let mut body = String::new();
    let mut arguments = Vec::new();
    for (slot, kind) in signature.llvm(convention).parameters.iter().enumerate() {
        body += &format!(
            "  %in{slot} = getelementptr i64, ptr %arguments, i32 {slot}\n  %argument{slot} = load {kind}, ptr %in{slot}\n"
        );
        arguments.push(format!("{kind} %argument{slot}"));
    }
    body += &call("%function", signature, convention, &arguments);
    let whole = signature.llvm(convention).result;
    let parts = signature.results.iter().enumerate().flat_map(|(position, kind)| {
        kind.parts(convention).into_iter().map(move |part| (position, part))
    });
    for (slot, (position, (kind, mut path))) in parts.enumerate() {
        if signature.results.len() > 1 {
            path.insert(0, position);
        }
        let value = if path.is_empty() {
            format!("freeze {whole} %result")
        } else {
            format!("extractvalue {whole} %result{}", indices(&path))
        };
        body += &format!(
            "  %part{slot} = {value}\n  %out{slot} = getelementptr i64, ptr %results, i32 {slot}\n  store {kind} %part{slot}, ptr %out{slot}\n"
        );
    }
    format!(
        "define void @{name}(ptr %function, ptr %arguments, ptr %results) {{\n{body}  ret void\n}}"
    )
}

/// Whether a wrapper returns through a pointer, which comes before its other parameters.
pub(crate) fn returns_by_pointer(signature: &Signature) -> bool {
    !matches!(signature.results[..], [] | [ValueType::Scalar(_)])
}

/// What `llvm.emit_c_interface` would have made: descriptors go by pointer.
fn wrapper(name: &str, signature: &Signature, convention: Convention) -> String {
    let by_pointer = returns_by_pointer(signature);
    let (mut parameters, mut arguments, mut body) =
        (Vec::from_iter(by_pointer.then(|| "ptr %out".to_owned())), Vec::new(), String::new());
    for (position, kind) in signature.parameters.iter().enumerate() {
        let whole = kind.llvm(convention);
        if !matches!(whole, LlvmType::Struct(_)) {
            parameters.push(format!("{whole} %in{position}"));
            arguments.push(format!("{whole} %in{position}"));
            continue;
        }
        parameters.push(format!("ptr %in{position}"));
        body += &format!("  %buffer{position} = load {whole}, ptr %in{position}\n");
        for (part, path) in kind.parts(convention) {
            body += &format!(
                "  %part{} = extractvalue {whole} %buffer{position}{}\n",
                arguments.len(),
                indices(&path)
            );
            arguments.push(format!("{part} %part{}", arguments.len()));
        }
    }
    body += &call(&format!("@{}", mlir_string(name)), signature, convention, &arguments);
    let result = signature.llvm(convention).result;
    let (returned, ending) = match &result {
        _ if by_pointer => {
            ("void".to_owned(), format!("store {result} %result, ptr %out\n  ret void"))
        }
        LlvmType::Void => ("void".to_owned(), "ret void".to_owned()),
        LlvmType::Integer(1) => ("zeroext i1".to_owned(), "ret i1 %result".to_owned()),
        scalar => (scalar.to_string(), format!("ret {scalar} %result")),
    };
    format!(
        "define {returned} @{}({}) {{\n{body}  {ending}\n}}",
        mlir_string(&wrapper_name(name)),
        parameters.join(", ")
    )
}
