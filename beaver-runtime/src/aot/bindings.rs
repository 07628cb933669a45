//! Rust source that calls a static library's functions, and needs nothing from Beaver.

use super::names::{Identifiers, Language, for_comment};
use crate::artifact::{BufferType, DataType, ScalarKind, Signature, ValueType};
use std::collections::{BTreeMap, BTreeSet};

pub(super) fn bindings(functions: &BTreeMap<String, Signature>) -> String {
    let mut identifiers = Identifiers::reserving(functions.keys().cloned(), Language::Rust);
    let mut types = RustTypes::default();
    let functions: Vec<_> = functions
        .iter()
        .map(|(name, signature)| binding(&identifiers.of(name), name, signature, &mut types))
        .collect();
    let module = types.0.map(|definitions| {
        format!("{}{}}}\n", include_str!("bindings_types.rs.in"), String::from_iter(definitions))
    });
    [include_str!("bindings_support.rs.in").to_owned()]
        .into_iter()
        .chain(module)
        .chain(functions)
        .collect::<Vec<_>>()
        .join("\n")
}

/// What the module `beaver_types` needs besides its fixed part, if that is needed at all.
#[derive(Default)]
struct RustTypes(Option<BTreeSet<String>>);

impl RustTypes {
    fn path(&mut self, name: &str) -> String {
        self.0.get_or_insert_default();
        format!("beaver_types::{name}")
    }

    /// A tuple struct that holds `fields`.
    fn generic(&mut self, name: &str, representation: &str, fields: &[String]) -> String {
        let list = |start: &str| {
            Vec::from_iter((0..fields.len()).map(|at| format!("{start}T{at}"))).join(", ")
        };
        let definition = format!(
            "\n    #[derive(Clone, Copy, Debug, PartialEq)]\n    #[repr({representation})]\n    pub struct {name}<{}>({});\n",
            list(""),
            list("pub ")
        );
        self.0.get_or_insert_default().insert(definition);
        self.path(&format!("{name}<{}>", fields.join(", ")))
    }

    fn data(&mut self, ty: &DataType) -> String {
        match ty {
            DataType::Scalar(ScalarKind::F16) => self.path("F16"),
            DataType::Scalar(ScalarKind::Bf16) => self.path("Bf16"),
            DataType::Scalar(ty) => ty.rust().to_owned(),
            DataType::Complex(part) => {
                format!("{}<{}>", self.path("Complex"), self.data(&DataType::Scalar(*part)))
            }
            DataType::Vector(lanes, ty) => {
                format!("[{}; {lanes}]", self.data(&DataType::Scalar(*ty)))
            }
            DataType::Array(length, element) => format!("[{}; {length}]", self.data(element)),
            DataType::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|field| self.data(field)).collect();
                self.generic(&format!("Struct{}", fields.len()), "C", &fields)
            }
        }
    }

    /// The type of a buffer's elements, which is aligned as code assumes.
    fn element(&mut self, buffer: &BufferType, index_bits: u32) -> String {
        let plain = self.data(&buffer.element);
        match buffer.element.vector_alignment(index_bits) {
            Some(alignment) => self.generic(
                &format!("Aligned{alignment}"),
                &format!("C, align({alignment})"),
                &[plain],
            ),
            None => plain,
        }
    }

    /// The type in the `extern` block, and that which the user sees.
    fn of(&mut self, ty: &ValueType, index_bits: u32, is_unsigned: bool) -> (String, String) {
        match ty {
            ValueType::Buffer(buffer) if buffer.is_ranked => ["Descriptor", "Buffer"]
                .map(|name| {
                    format!("{name}<{}, {}>", self.element(buffer, index_bits), buffer.shape.len())
                })
                .into(),
            ValueType::Buffer(buffer) => ["Unranked", "UnrankedBuffer"]
                .map(|name| format!("{}<{}>", self.path(name), self.element(buffer, index_bits)))
                .into(),
            ValueType::Scalar(scalar @ (ScalarKind::I8 | ScalarKind::I16 | ScalarKind::I32))
                if is_unsigned =>
            {
                (scalar.rust().replace('i', "u"), scalar.rust().to_owned())
            }
            ValueType::Scalar(scalar) => {
                [(); 2].map(|()| self.data(&DataType::Scalar(*scalar))).into()
            }
            ValueType::Composite(ty) => [(); 2].map(|()| self.data(ty)).into(),
            ValueType::Other(_) => Default::default(),
        }
    }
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

fn binding(identifier: &str, name: &str, signature: &Signature, types: &mut RustTypes) -> String {
    let heading = for_comment(&format!("{name}: {}", signature.text));
    let fits = signature
        .parameters
        .iter()
        .all(|ty| !matches!(ty, ValueType::Buffer(buffer) if !is_contiguous(buffer)));
    let (true, Some(convention)) = (fits && !name.contains('\0'), signature.convention) else {
        return format!("// {heading}\n// Rust cannot call it with scalars and slices.\n");
    };
    let mut outer = Vec::new();
    let mut inner = Vec::new();
    let mut arguments = Vec::new();
    let mut body = String::new();
    let unsigned = signature.unsigned_parameters(convention);
    for (position, ty) in signature.parameters.iter().enumerate() {
        let argument = format!("argument{position}");
        let (raw, seen) = types.of(ty, convention.index_bits, unsigned[position]);
        let ValueType::Buffer(buffer) = ty else {
            outer.push(format!("{argument}: {seen}"));
            inner.push(if ty.is_native_to_c() {
                format!("_: {raw}")
            } else {
                format!("_: *const {raw}")
            });
            arguments.push(if ty.is_native_to_c() {
                format!("{argument} as _")
            } else {
                format!("&{argument}")
            });
            continue;
        };
        let element = types.element(buffer, convention.index_bits);
        let rank = buffer.shape.len();
        let (borrow, pointer) = if buffer.is_written {
            ("&mut ", "as_mut_ptr()")
        } else {
            ("&", "as_ptr().cast_mut()")
        };
        outer.push(format!("{argument}: {borrow}[{element}]"));
        if !buffer.is_ranked {
            outer.push(format!("shape{position}: &[usize]"));
            body += &format!(
                "    let ({argument}, _fields) = <{raw}>::new({argument}.{pointer}, {argument}.len(), shape{position});\n"
            );
            inner.push(format!("_: *const {raw}"));
            arguments.push(format!("&{argument}"));
            continue;
        }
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
    let (raw, seen): (Vec<_>, Vec<_>) = signature
        .results
        .iter()
        .map(|ty| types.of(ty, convention.index_bits, signature.passing.is_unsigned(None)))
        .unzip();
    let tuple = |items: &[String]| {
        if items.len() == 1 { items[0].clone() } else { format!("({})", items.join(", ")) }
    };
    let returns = if seen.is_empty() { String::new() } else { format!(" -> {}", tuple(&seen)) };
    let mut inner_returns = raw.first().map(|raw| format!(" -> {raw}")).unwrap_or_default();
    let call = if signature.returns_by_pointer() {
        inner.insert(0, "_: *mut Results".to_owned());
        inner_returns.clear();
        let convert = |(position, ty)| {
            if matches!(ty, &ValueType::Buffer(_)) {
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
        format!("compiled({}){}", arguments.join(", "), if raw == seen { "" } else { " as _" })
    };
    let symbol = signature.wrapper(name).unwrap_or_else(|| name.to_owned());
    let (outer, inner) = (outer.join(", "), inner.join(", "));
    format!(
        "/// ```text\n/// {heading}\n/// ```\n///\n/// # Safety\n///\n/// The compiled code must be sound for these arguments. A slice of the wrong size panics.\n\
        #[allow(dead_code, non_snake_case, unreachable_pub, trivial_casts, trivial_numeric_casts, unused_mut, unused_variables, clippy::all)]\n\
        pub unsafe fn {identifier}({outer}){returns} {{\n    unsafe extern \"C\" {{\n        #[link_name = {symbol:?}]\n        fn compiled({inner}){inner_returns};\n    }}\n\
        {body}    // SAFETY: the declaration was generated from the compiled function, and the caller vouches for its code.\n    unsafe {{ {call} }}\n}}\n"
    )
}
