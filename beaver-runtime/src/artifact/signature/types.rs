//! The signature of each public function, and the LLVM type that a convention gives it.

use super::data::{DataType, ScalarKind};
use super::element::{Element, Number};
use super::passing::Passing;
use crate::artifact::llvm_type::{LlvmFunctionType, LlvmType};
use crate::support::{Error, ErrorKind, Result};
use crate::target::Resolved;
use beaver_plan::__internal::closest;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Signatures {
    /// The public functions.
    pub(crate) functions: BTreeMap<String, Signature>,
    /// The functions that are only declared.
    pub(crate) imports: BTreeMap<String, Import>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Import {
    pub(crate) ty: LlvmFunctionType,
    /// An error says why Beaver cannot take such a call.
    pub(crate) passing: Result<Passing, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Signature {
    /// The type as the source wrote it.
    pub(crate) text: String,
    pub(crate) parameters: Vec<ValueType>,
    pub(crate) results: Vec<ValueType>,
    /// For each parameter and then each result, what its scalars mean, unless it is a struct.
    pub(crate) elements: Vec<Option<Element>>,
    /// `None` if lowering gave the function a type that Beaver cannot relate to this one.
    pub(crate) convention: Option<Convention>,
    pub(crate) passing: Passing,
    /// Why Beaver cannot call it, if its type is not the reason. It then has no `convention`.
    pub(crate) obstacle: Option<String>,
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
    /// Never a single scalar.
    Composite(DataType),
    Buffer(BufferType),
    /// A type that Rust and C cannot pass.
    Other(String),
}

/// A memref or tensor. `None` is a size, stride or offset that is known only at run time.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct BufferType {
    pub(crate) text: String,
    pub(crate) element: DataType,
    /// If not, `shape` is empty.
    pub(crate) is_ranked: bool,
    pub(crate) shape: Vec<Option<i64>>,
    /// Strides and offset. Without them it is contiguous, in row-major order.
    pub(crate) layout: Option<(Vec<Option<i64>>, Option<i64>)>,
    pub(crate) is_written: bool,
    /// Whether the source has a tensor here, whose buffer means nothing after the call.
    pub(crate) is_tensor: bool,
}

impl Signatures {
    /// Catches a width that came from a schedule or from the source's own data layout.
    pub(crate) fn check_index_width(&self, target: &Resolved) -> Result<()> {
        if !target.is_explicit {
            return Ok(());
        }
        let wanted = target.machine()?.pointer_bits;
        for (name, signature) in &self.functions {
            if let Some(Convention { index_bits: bits, .. }) = signature.convention
                && signature.has_index()
                && bits != wanted
            {
                let message = format!(
                    "`{name}` has an `index` of {bits} bits, and `{}` has {wanted}",
                    target.triple
                );
                let help = "remove the source's own `dlti.dl_spec`, and lower with a stock plan";
                return Err(Error::new(ErrorKind::Target, message).with_help(help));
            }
        }
        Ok(())
    }

    /// `may_write` is given a function's name and the position of a pointer among its lowered arguments.
    pub(crate) fn settle_writes(&mut self, mut may_write: impl FnMut(&str, usize) -> bool) {
        for (name, signature) in &mut self.functions {
            let mut first = 0;
            for ty in &mut signature.parameters {
                let count = signature.convention.map_or(0, |convention| ty.parts(convention).len());
                // The pointers of an unranked one are in memory, where they cannot be followed.
                if let ValueType::Buffer(buffer) = ty
                    && buffer.is_ranked
                {
                    buffer.is_written = buffer.is_written
                        && (first..first + count.min(2)).any(|at| may_write(name, at));
                }
                first += count;
            }
        }
    }

    /// Leaves out the wrappers that `llvm.emit_c_interface` made, which stand for other functions. A function that
    /// Rust and C have no types for is left without a convention.
    pub(crate) fn without_wrappers(mut self) -> Self {
        let wrappers: Vec<_> = self.functions.keys().map(|name| wrapper_name(name)).collect();
        for wrapper in &wrappers {
            self.functions.remove(wrapper);
        }
        for signature in
            self.functions.values_mut().filter(|signature| signature.padded_number().is_some())
        {
            signature.convention = None;
        }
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

impl ValueType {
    /// The parameters that it is lowered to.
    pub(crate) fn parts(&self, convention: Convention) -> Vec<LlvmType> {
        match self {
            Self::Buffer(_) => self.llvm(convention).leaves().into_iter().cloned().collect(),
            Self::Other(_) => Vec::new(),
            _ => vec![self.llvm(convention)],
        }
    }

    /// Whether C passes it in a register, as LLVM does.
    pub(crate) fn is_native_to_c(&self) -> bool {
        matches!(self, Self::Scalar(scalar) if scalar.is_native_to_c())
    }

    /// Its type as one value of LLVM IR.
    pub(crate) fn llvm(&self, convention: Convention) -> LlvmType {
        let index = LlvmType::Integer(convention.index_bits);
        match self {
            Self::Scalar(scalar) => scalar.llvm(convention.index_bits),
            Self::Composite(ty) => ty.llvm(convention.index_bits),
            Self::Buffer(buffer) if !buffer.is_ranked => {
                LlvmType::Struct(vec![index, LlvmType::Pointer])
            }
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
    /// A type in its buffers, such as `i4`, whose unused bits must be zero. No type of Rust or C keeps them so.
    pub(crate) fn padded_number(&self) -> Option<Number> {
        self.elements
            .iter()
            .flatten()
            .map(|element| element.number)
            .find(|number| number.is_padded())
    }

    /// The type of the lowered function.
    pub(crate) fn llvm(&self, convention: Convention) -> LlvmFunctionType {
        let parts = self.parameters.iter().flat_map(|ty| ty.parts(convention));
        LlvmFunctionType::new(
            LlvmType::returning(self.results.iter().map(|ty| ty.llvm(convention)).collect()),
            parts.collect(),
        )
    }

    /// Whether C needs a wrapper of a kind that `llvm.emit_c_interface` does not make.
    pub(crate) fn needs_adapter(&self) -> bool {
        let mut types = self.parameters.iter().chain(&self.results);
        !self.passing.suits_c()
            || types.any(|ty| !ty.is_native_to_c() && !matches!(ty, ValueType::Buffer(_)))
    }

    /// The function through which C reaches the function `name`, unless it can call that itself.
    pub(crate) fn wrapper(&self, name: &str) -> Option<String> {
        if self.needs_adapter() {
            return Some(format!("beaver_c_{name}"));
        }
        let is_native = self.results.len() <= 1
            && self.parameters.iter().chain(&self.results).all(ValueType::is_native_to_c);
        if is_native { None } else { Some(wrapper_name(name)) }
    }

    /// Whether a wrapper returns through a pointer, which comes before its other parameters.
    pub(crate) fn returns_by_pointer(&self) -> bool {
        self.results.len() > 1 || !self.results.iter().all(ValueType::is_native_to_c)
    }

    /// For each parameter, whether it is an integer that its caller extends with zeros.
    pub(crate) fn unsigned_parameters(&self, convention: Convention) -> Vec<bool> {
        let mut next = 0;
        let is_unsigned = |ty: &ValueType| {
            let first = next;
            next += ty.parts(convention).len();
            self.passing.is_unsigned(Some(first))
        };
        self.parameters.iter().map(is_unsigned).collect()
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
fn wrapper_name(function: &str) -> String {
    format!("_mlir_ciface_{function}")
}
