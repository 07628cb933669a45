//! The types of a module's functions from before lowering, and how lowering passes each.

mod log;
mod writes;

pub(crate) use log::SignatureLog;

use crate::error::{Error, ErrorKind, Result};
use beaver_plan::__private::closest;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Signatures {
    /// The public functions.
    pub(crate) functions: BTreeMap<String, Signature>,
    /// The LLVM type of each function that is only declared.
    pub(crate) imports: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Signature {
    /// The type as the source wrote it.
    pub(crate) text: String,
    pub(crate) parameters: Vec<Kind>,
    pub(crate) results: Vec<Kind>,
    /// `None` if lowering gave the function a type that Beaver cannot relate to this one.
    pub(crate) convention: Option<Convention>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Convention {
    pub(crate) index_bits: u32,
    /// Whether a buffer is passed as one pointer, and not as a descriptor.
    pub(crate) bare_pointers: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Kind {
    Scalar(ScalarKind),
    Buffer(BufferKind),
    /// A type that Rust and C cannot pass.
    Other(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScalarKind {
    I1,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Index,
    Pointer,
}

/// A ranked memref or tensor. `None` is a size, stride or offset that is known only at run time.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct BufferKind {
    pub(crate) text: String,
    pub(crate) element: ScalarKind,
    pub(crate) shape: Vec<Option<i64>>,
    /// Strides and offset. Without them it is contiguous, in row-major order.
    pub(crate) layout: Option<(Vec<Option<i64>>, Option<i64>)>,
    pub(crate) is_written: bool,
    /// Whether the source has a tensor here, whose buffer means nothing after the call.
    pub(crate) is_tensor: bool,
}

impl Signatures {
    /// Leaves out the wrappers that `llvm.emit_c_interface` made, which stand for other functions.
    pub(crate) fn without_wrappers(mut self) -> Self {
        let wrappers: Vec<_> =
            self.functions.keys().map(|name| crate::codegen::glue::wrapper_name(name)).collect();
        wrappers.iter().for_each(|wrapper| _ = self.functions.remove(wrapper));
        self
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Signature> {
        self.functions.get(name).ok_or_else(|| {
            let names = || self.functions.keys().map(String::as_str);
            let help = match closest(name, names()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None if self.functions.is_empty() => {
                    "it defines none that is not `private`".to_owned()
                }
                None => format!(
                    "its public functions include {}",
                    beaver_plan::__private::quoted_list(names().take(10))
                ),
            };
            Error::new(ErrorKind::Signature, format!("the module has no public function `{name}`"))
                .with_help(help)
        })
    }
}

impl ScalarKind {
    /// Its name in Rust, in C and in LLVM, where an index has no fixed one.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::I1 => ["bool", "bool", "i1"],
            Self::I8 => ["i8", "int8_t", "i8"],
            Self::I16 => ["i16", "int16_t", "i16"],
            Self::I32 => ["i32", "int32_t", "i32"],
            Self::I64 => ["i64", "int64_t", "i64"],
            Self::F32 => ["f32", "float", "float"],
            Self::F64 => ["f64", "double", "double"],
            Self::Index => ["isize", "intptr_t", ""],
            Self::Pointer => ["*mut ::core::ffi::c_void", "void *", "ptr"],
        }
    }

    pub(crate) fn rust(self) -> &'static str {
        self.names()[0]
    }

    pub(crate) fn c(self) -> &'static str {
        self.names()[1]
    }

    pub(crate) fn llvm(self, index_bits: u32) -> String {
        if self == Self::Index { format!("i{index_bits}") } else { self.names()[2].to_owned() }
    }

    pub(crate) fn size(self) -> usize {
        match self {
            Self::I1 | Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Index | Self::Pointer => 8,
        }
    }
}

/// One scalar of a lowered value: its LLVM type, and its indices in the value's struct.
pub(crate) type Part = (String, Vec<usize>);

impl Kind {
    pub(crate) fn parts(&self, convention: Convention) -> Vec<Part> {
        let (pointer, index) = (|| "ptr".to_owned(), || format!("i{}", convention.index_bits));
        match self {
            Self::Scalar(scalar) => vec![(scalar.llvm(convention.index_bits), Vec::new())],
            Self::Buffer(_) if convention.bare_pointers => vec![(pointer(), Vec::new())],
            Self::Buffer(buffer) => {
                let arrays = [3, 4].into_iter().flat_map(|field| {
                    (0..buffer.shape.len()).map(move |axis| (index(), vec![field, axis]))
                });
                [(pointer(), vec![0]), (pointer(), vec![1]), (index(), vec![2])]
                    .into_iter()
                    .chain(arrays)
                    .collect()
            }
            Self::Other(_) => Vec::new(),
        }
    }

    /// Its type as one value of LLVM IR.
    pub(crate) fn llvm(&self, convention: Convention) -> String {
        let index = format!("i{}", convention.index_bits);
        match self {
            Self::Scalar(scalar) => scalar.llvm(convention.index_bits),
            Self::Buffer(_) if convention.bare_pointers => "ptr".to_owned(),
            Self::Buffer(buffer) if buffer.shape.is_empty() => format!("{{ptr, ptr, {index}}}"),
            Self::Buffer(buffer) => format!(
                "{{ptr, ptr, {index}, [{0} x {index}], [{0} x {index}]}}",
                buffer.shape.len()
            ),
            Self::Other(text) => text.clone(),
        }
    }
}

impl Signature {
    /// The lowered function's result type in LLVM IR.
    pub(crate) fn llvm_result(&self, convention: Convention) -> String {
        match self.results.iter().map(|kind| kind.llvm(convention)).collect::<Vec<_>>().as_slice() {
            [] => "void".to_owned(),
            [only] => only.clone(),
            several => format!("{{{}}}", several.join(", ")),
        }
    }

    pub(crate) fn llvm_parameters(&self, convention: Convention) -> Vec<String> {
        self.parameters
            .iter()
            .flat_map(|kind| kind.parts(convention))
            .map(|(kind, _)| kind)
            .collect()
    }

    /// The lowered function's whole type in LLVM IR.
    pub(crate) fn llvm(&self, convention: Convention) -> String {
        format!(
            "{} ({})",
            self.llvm_result(convention),
            self.llvm_parameters(convention).join(", ")
        )
    }

    /// Whether C can call the lowered function itself, with no wrapper.
    pub(crate) fn is_plain(&self) -> bool {
        self.results.len() <= 1
            && self
                .parameters
                .iter()
                .chain(&self.results)
                .all(|kind| matches!(kind, Kind::Scalar(_)))
    }

    /// Whether its lowered type depends on the width of `index`.
    pub(crate) fn has_index(&self) -> bool {
        let at = |index_bits| {
            self.convention.map(|convention| self.llvm(Convention { index_bits, ..convention }))
        };
        at(32) != at(64)
    }
}
