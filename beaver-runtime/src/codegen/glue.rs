//! The LLVM IR through which Rust and C reach a module: its entry points and its constructors.

use super::ir_text::{Body, Place, global, heading};
use super::purpose::Purpose;
use crate::artifact::{
    Convention, Initialiser, LlvmType, Signature, Signatures, SymbolSummary, ValueType,
};
use crate::support::Digest;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) const CONSTRUCT: &str = "beaver.construct";
pub(crate) const DESTRUCT: &str = "beaver.destruct";
pub(super) const MEMREF_COPY: &str = "memrefCopy";

/// The `void (function, arguments, results)` that calls any function of one type. Each scalar of
/// an argument or a result takes one eight-byte slot, or two.
pub(crate) fn trampoline_name(signature: &Signature, convention: Convention) -> String {
    let call = heading(&signature.llvm(convention), &signature.passing, "", &[]);
    format!("beaver.call.{:.32}", Digest::of(call).to_string())
}

/// MLIR's own `memrefCopy` is in a library that needs all of LLVM.
pub(super) fn supplies_memref_copy(summary: &SymbolSummary) -> bool {
    summary.symbols.iter().any(|symbol| symbol.name == MEMREF_COPY && !symbol.is_defined)
}

/// `name_of` gives the name that a symbol has in the glue's unit.
pub(super) fn text(
    summary: &SymbolSummary,
    signatures: &Signatures,
    purpose: Purpose,
    name_of: impl Fn(usize) -> String,
) -> String {
    let callable = signatures
        .functions
        .iter()
        .filter_map(|(name, signature)| Some((name, signature, signature.convention?)));
    let global_of = |initialiser: &Initialiser| global(&name_of(initialiser.symbol));
    let mut declared: BTreeSet<_> = summary
        .constructors
        .iter()
        .chain(&summary.destructors)
        .map(|initialiser| format!("void {}()", global_of(initialiser)))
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
        // C++ names it, and a linker would have supplied it.
        parts.push("@__dso_handle = weak hidden global i8 0".to_owned());
        let (mut constructors, mut destructors) =
            (summary.constructors.clone(), summary.destructors.clone());
        constructors.sort_by_key(|constructor| constructor.priority);
        destructors.sort_by_key(|destructor| destructor.priority);
        destructors.reverse();
        for (name, list) in [(CONSTRUCT, constructors), (DESTRUCT, destructors)] {
            let calls: String = list
                .iter()
                .map(|initialiser| format!("  call void {}()\n", global_of(initialiser)))
                .collect();
            parts.push(format!("define void @{name}() {{\n{calls}  ret void\n}}"));
        }
    } else {
        let taken: BTreeSet<_> = summary.symbols.iter().map(|symbol| &symbol.name).collect();
        for (name, signature, convention) in callable {
            if let Some(outer) = signature.wrapper(name).filter(|outer| !taken.contains(outer)) {
                declared.insert(heading(
                    &signature.llvm(convention),
                    &signature.passing,
                    &global(name),
                    &[],
                ));
                parts.push(wrapper(&outer, name, signature, convention));
            }
        }
        for (name, list) in [("ctors", &summary.constructors), ("dtors", &summary.destructors)]
            .iter()
            .filter(|(_, list)| !list.is_empty())
        {
            let entry = |initialiser: &Initialiser| {
                let function = global_of(initialiser);
                format!(
                    "{{i32, ptr, ptr}} {{i32 {}, ptr {function}, ptr null}}",
                    initialiser.priority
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
    parts.extend(declared.iter().map(|heading| format!("declare {heading}")));
    if supplies_memref_copy(summary) {
        // Its first parameter is the size of an element, which is an `index`.
        let index =
            signatures.imports.get(MEMREF_COPY).and_then(|import| import.ty.parameters.first());
        let index = index
            .filter(|index| **index == LlvmType::Integer(32))
            .unwrap_or(&LlvmType::Integer(64));
        parts.push(format!(include_str!("memref_copy.ll"), index = index));
    }
    parts.join("\n")
}

fn trampoline(name: &str, signature: &Signature, convention: Convention) -> String {
    let ty = signature.llvm(convention);
    let mut body = Body::default();
    let mut slots = Place::Slots("%arguments", 0);
    let arguments: Vec<_> =
        ty.parameters.iter().map(|parameter| body.load(parameter, &mut slots)).collect();
    let result = body.call(&ty, &signature.passing, "%function", &arguments);
    body.store(&ty.result, &result, &mut Place::Slots("%results", 0));
    body.define(
        &format!("void @{name}(ptr %function, ptr %arguments, ptr %results)"),
        &LlvmType::Void,
        "",
    )
}

/// The function `wrapper`, which takes by pointer all that C does not pass as LLVM does. For descriptors, that is
/// what `llvm.emit_c_interface` would have made.
fn wrapper(wrapper: &str, name: &str, signature: &Signature, convention: Convention) -> String {
    let ty = signature.llvm(convention);
    let by_pointer = signature.returns_by_pointer();
    let mut body = Body::default();
    let mut parameters = if by_pointer { vec!["ptr %out".to_owned()] } else { Vec::new() };
    let mut arguments = Vec::new();
    for (position, parameter) in signature.parameters.iter().enumerate() {
        let whole = parameter.llvm(convention);
        let given = format!("%in{position}");
        if parameter.is_native_to_c() || whole == LlvmType::Pointer {
            parameters.push(format!("{whole} {given}"));
            arguments.push(given);
            continue;
        }
        parameters.push(format!("ptr {given}"));
        let value = body.load(&whole, &mut Place::Memory(&given, &whole));
        match parameter {
            ValueType::Buffer(_) => arguments
                .extend(body.take_apart(&whole, &value).into_iter().map(|(_, part, _)| part)),
            _ => arguments.push(value),
        }
    }
    let result = body.call(&ty, &signature.passing, &global(name), &arguments);
    let rest = format!("{}({})", global(wrapper), parameters.join(", "));
    if by_pointer {
        body.store(&ty.result, &result, &mut Place::Memory("%out", &ty.result));
        return body.define(&format!("void {rest}"), &LlvmType::Void, "");
    }
    let extension = if signature.passing.is_unsigned(None) { "zeroext " } else { "" };
    body.define(&format!("{extension}{} {rest}", ty.result), &ty.result, &result)
}
