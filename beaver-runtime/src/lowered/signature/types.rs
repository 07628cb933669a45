//! The signature of each public function, and the LLVM type that a convention gives it.

use crate::base::error::{Error, ErrorKind, Result};
use crate::lowered::llvm_type::{LlvmFunctionType, LlvmType};
use beaver_plan::__internal::closest;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Signatures {
    /// The public functions.
    pub(crate) functions: BTreeMap<String, Signature>,
    /// The LLVM type of each function that is only declared.
    pub(crate) imports: BTreeMap<String, LlvmFunctionType>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Signature {
    /// The type as the source wrote it.
    pub(crate) text: String,
    pub(crate) parameters: Vec<ValueType>,
    pub(crate) results: Vec<ValueType>,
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
pub(crate) enum ValueType {
    Scalar(ScalarKind),
    Buffer(BufferType),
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
pub(crate) struct BufferType {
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
    /// `may_write` is given a function's name and the position of a pointer among its lowered arguments.
    pub(crate) fn settle_writes(&mut self, mut may_write: impl FnMut(&str, usize) -> bool) {
        for (name, signature) in &mut self.functions {
            let mut first = 0;
            for kind in &mut signature.parameters {
                let count =
                    signature.convention.map_or(0, |convention| kind.parts(convention).len());
                if let ValueType::Buffer(buffer) = kind {
                    buffer.is_written = buffer.is_written
                        && (first..first + count.min(2)).any(|at| may_write(name, at));
                }
                first += count;
            }
        }
    }

    /// Leaves out the wrappers that `llvm.emit_c_interface` made, which stand for other functions.
    pub(crate) fn without_wrappers(mut self) -> Self {
        let wrappers: Vec<_> = self.functions.keys().map(|name| wrapper_name(name)).collect();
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
                    beaver_plan::__internal::quoted_list(names().take(10))
                ),
            };
            Error::new(ErrorKind::Signature, format!("the module has no public function `{name}`"))
                .with_help(help)
        })
    }
}

impl ScalarKind {
    /// Its name in Rust and in C.
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::I1 => ["bool", "bool"],
            Self::I8 => ["i8", "int8_t"],
            Self::I16 => ["i16", "int16_t"],
            Self::I32 => ["i32", "int32_t"],
            Self::I64 => ["i64", "int64_t"],
            Self::F32 => ["f32", "float"],
            Self::F64 => ["f64", "double"],
            Self::Index => ["isize", "intptr_t"],
            Self::Pointer => ["*mut ::core::ffi::c_void", "void *"],
        }
    }

    pub(crate) fn rust(self) -> &'static str {
        self.names()[0]
    }

    pub(crate) fn c(self) -> &'static str {
        self.names()[1]
    }

    pub(crate) fn llvm(self, index_bits: u32) -> LlvmType {
        match self {
            Self::I1 => LlvmType::Integer(1),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                LlvmType::Integer(8 * self.size() as u32)
            }
            Self::Index => LlvmType::Integer(index_bits),
            Self::F32 => LlvmType::Float,
            Self::F64 => LlvmType::Double,
            Self::Pointer => LlvmType::Pointer,
        }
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
pub(crate) type Part = (LlvmType, Vec<usize>);

impl ValueType {
    pub(crate) fn parts(&self, convention: Convention) -> Vec<Part> {
        let (pointer, index) = (|| LlvmType::Pointer, || LlvmType::Integer(convention.index_bits));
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
    pub(crate) fn llvm(&self, convention: Convention) -> LlvmType {
        let index = LlvmType::Integer(convention.index_bits);
        match self {
            Self::Scalar(scalar) => scalar.llvm(convention.index_bits),
            Self::Buffer(_) if convention.bare_pointers => LlvmType::Pointer,
            Self::Buffer(buffer) => {
                let rank = buffer.shape.len();
                let mut fields = vec![LlvmType::Pointer, LlvmType::Pointer, index.clone()];
                if rank > 0 {
                    fields.extend(std::iter::repeat_n(LlvmType::Array(rank, Box::new(index)), 2));
                }
                LlvmType::Struct(fields)
            }
            Self::Other(text) => LlvmType::Other(text.clone()),
        }
    }
}

impl Signature {
    /// The type of the lowered function.
    pub(crate) fn llvm(&self, convention: Convention) -> LlvmFunctionType {
        let parts = self.parameters.iter().flat_map(|kind| kind.parts(convention));
        LlvmFunctionType::new(
            LlvmType::returning(self.results.iter().map(|kind| kind.llvm(convention)).collect()),
            parts.map(|(kind, _)| kind).collect(),
        )
    }

    /// Whether C can call the lowered function itself, with no wrapper.
    pub(crate) fn is_plain(&self) -> bool {
        self.results.len() <= 1
            && self
                .parameters
                .iter()
                .chain(&self.results)
                .all(|kind| matches!(kind, ValueType::Scalar(_)))
    }

    /// Whether its lowered type depends on the width of `index`.
    pub(crate) fn has_index(&self) -> bool {
        let at = |index_bits| {
            self.convention.map(|convention| self.llvm(Convention { index_bits, ..convention }))
        };
        at(32) != at(64)
    }
}

/// The name of the function through which C passes descriptors by pointer.
pub(crate) fn wrapper_name(function: &str) -> String {
    format!("_mlir_ciface_{function}")
}
