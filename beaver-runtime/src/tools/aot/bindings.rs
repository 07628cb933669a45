//! Rust source that calls a static library's functions, and needs nothing from Beaver.

use super::names::{Identifiers, for_comment};
use crate::engine::codegen::glue::returns_by_pointer;
use crate::lowered::signature::types::{BufferType, Signature, ValueType, wrapper_name};
use std::collections::BTreeMap;

pub(super) fn bindings(functions: &BTreeMap<String, Signature>) -> String {
    let mut identifiers = Identifiers::reserving(functions.keys());
    let functions =
        functions.iter().map(|(name, signature)| binding(&identifiers.of(name), name, signature));
    [include_str!("bindings_support.rs.in").to_owned()]
        .into_iter()
        .chain(functions)
        .collect::<Vec<_>>()
        .join("\n")
}

fn is_contiguous(buffer: &BufferType) -> bool {
    // A row-major slice fits a layout that leaves all but the innermost stride open.
    buffer.layout.as_ref().is_none_or(|(strides, offset)| {
        let is_open = |(axis, stride): (usize, &Option<i64>)| {
            stride.is_none() || (axis + 1 == strides.len() && *stride == Some(1))
        };
        offset.unwrap_or(0) == 0 && strides.iter().enumerate().all(is_open)
    })
}

/// The type in the `extern` block, and that which the user sees.
fn result_types(kind: &ValueType) -> (String, String) {
    match kind {
        ValueType::Buffer(buffer) => ["Descriptor", "Buffer"]
            .map(|name| format!("{name}<{}, {}>", buffer.element.rust(), buffer.shape.len()))
            .into(),
        ValueType::Scalar(scalar) => (scalar.rust().to_owned(), scalar.rust().to_owned()),
        ValueType::Other(_) => Default::default(),
    }
}

fn binding(identifier: &str, name: &str, signature: &Signature) -> String {
    let heading = for_comment(&format!("{name}: {}", signature.text));
    let fits = signature
        .parameters
        .iter()
        .all(|kind| !matches!(kind, ValueType::Buffer(buffer) if !is_contiguous(buffer)));
    let Some(convention) = signature.convention.filter(|_| fits && !name.contains('\0')) else {
        return format!("// {heading}\n// Rust cannot call it with scalars and slices.\n");
    };
    let (mut outer, mut inner, mut arguments, mut body) =
        (Vec::new(), Vec::new(), Vec::new(), String::new());
    for (position, kind) in signature.parameters.iter().enumerate() {
        let argument = format!("argument{position}");
        let ValueType::Buffer(buffer) = kind else {
            let (scalar, _) = result_types(kind);
            outer.push(format!("{argument}: {scalar}"));
            inner.push(format!("_: {scalar}"));
            arguments.push(argument);
            continue;
        };
        let (element, rank) = (buffer.element.rust(), buffer.shape.len());
        let (borrow, pointer) = if buffer.is_written {
            ("&mut ", "as_mut_ptr()")
        } else {
            ("&", "as_ptr().cast_mut()")
        };
        outer.push(format!("{argument}: {borrow}[{element}]"));
        let shape = match buffer.shape.iter().copied().collect::<Option<Vec<_>>>() {
            Some(sizes) => format!("{sizes:?}"),
            None if rank == 1 => format!("[{argument}.len()]"),
            None => {
                outer.push(format!("shape{position}: [usize; {rank}]"));
                format!("shape{position}")
            }
        };
        body += &format!(
            "    let {argument} = Descriptor::new({argument}.{pointer}, {argument}.len(), {shape}, {:?});\n",
            buffer.shape
        );
        inner.push(if convention.bare_pointers {
            format!("_: *mut {element}")
        } else {
            format!("_: *const Descriptor<{element}, {rank}>")
        });
        arguments.push(if convention.bare_pointers {
            format!("{argument}.aligned")
        } else {
            format!("&{argument}")
        });
    }
    let (raw, seen): (Vec<_>, Vec<_>) = signature.results.iter().map(result_types).unzip();
    let tuple = |items: &[String]| {
        if items.len() == 1 { items[0].clone() } else { format!("({})", items.join(", ")) }
    };
    let returns = if seen.is_empty() { String::new() } else { format!(" -> {}", tuple(&seen)) };
    let mut inner_returns = returns.clone();
    let call = if returns_by_pointer(signature) {
        inner.insert(0, "_: *mut Results".to_owned());
        inner_returns.clear();
        let convert = |(position, kind)| {
            if matches!(kind, &ValueType::Buffer(_)) {
                format!("results.{position}.take(&mut owned)")
            } else {
                format!("results.{position}")
            }
        };
        let results: Vec<_> = signature.results.iter().enumerate().map(convert).collect();
        body += &format!("    #[repr(C)]\n    struct Results({});\n", raw.join(", "));
        body += "    let (mut results, mut owned) = (::core::mem::MaybeUninit::<Results>::uninit(), Allocations::default());\n";
        format!(
            "compiled(results.as_mut_ptr(), {}); let results = results.assume_init(); {}",
            arguments.join(", "),
            tuple(&results)
        )
    } else {
        format!("compiled({})", arguments.join(", "))
    };
    let symbol = if signature.is_plain() { name.to_owned() } else { wrapper_name(name) };
    let (outer, inner) = (outer.join(", "), inner.join(", "));
    format!(
        "/// ```text\n/// {heading}\n/// ```\n///\n/// # Safety\n///\n/// The compiled code must be sound for these arguments. A slice of the wrong size panics.\n\
        #[allow(dead_code, non_snake_case, unreachable_pub, unused_mut, unused_variables, clippy::all)]\n\
        pub unsafe fn {identifier}({outer}){returns} {{\n    unsafe extern \"C\" {{\n        #[link_name = {symbol:?}]\n        fn compiled({inner}){inner_returns};\n    }}\n\
        {body}    // SAFETY: the declaration was generated from the compiled function, and the caller vouches for its code.\n    unsafe {{ {call} }}\n}}\n"
    )
}
