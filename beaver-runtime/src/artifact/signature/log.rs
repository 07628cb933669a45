//! Follows each function's type through the steps.

use super::data::DataType;
use super::element::{Element, Number};
use super::passing::Passing;
use super::types::{BufferType, Convention, Import, Signature, Signatures, ValueType};
use super::writes;
use crate::artifact::llvm_type::LlvmFunctionType;
use crate::artifact::symbol_summary::{is_defined, is_private};
use crate::dialects::{Side, WRITABLE};
use crate::ffi::{Attr, DYNAMIC, Op, Type};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The attribute in which a piece carries its part of the log through bytecode.
const CARRIED: &str = "beaver.signatures";

#[derive(Clone, Default)]
pub(crate) struct SignatureLog<'c>(FxHashMap<Attr<'c>, History<'c>>);

#[derive(Clone)]
struct History<'c> {
    /// The type that its author knows.
    first: Type<'c>,
    /// The last before LLVM's, which fixes how it is called.
    last: Type<'c>,
    /// The positions of the tensor arguments that bufferization was told never to write.
    borrowed: BTreeSet<i64>,
}

fn name_and_type(function: Op<'_>) -> Option<(Attr<'_>, Type<'_>)> {
    Some((function.attribute("sym_name")?, function.attribute("function_type")?.as_type()?))
}

impl<'c> SignatureLog<'c> {
    pub(crate) fn record(&mut self, module: Op<'c>) {
        for function in module.children().filter(|op| op.is("func.func")) {
            let Some((name, ty)) = name_and_type(function) else { continue };
            let history = self.0.entry(name).or_insert(History {
                first: ty,
                last: ty,
                borrowed: BTreeSet::new(),
            });
            history.last = ty;
            let inputs = function.attribute("arg_attrs").and_then(|_| ty.signature());
            for (position, input) in inputs.iter().flat_map(|(inputs, _)| inputs).enumerate() {
                let writable = Side::Arguments.get(function, position, WRITABLE);
                if input.is_tensor() && writable.and_then(Attr::as_bool) == Some(false) {
                    history.borrowed.insert(position as i64);
                }
            }
        }
    }

    pub(crate) fn last_type(&self, function: Op<'c>) -> Option<Type<'c>> {
        Some(self.0.get(&function.attribute("sym_name")?)?.last)
    }

    /// All that is known of `function`, as one attribute, unless it is no more than its type says.
    pub(crate) fn entry(&self, function: Op<'c>) -> Option<Attr<'c>> {
        let context = function.context();
        let name = function.attribute("sym_name")?;
        let History { first, last, borrowed } = self.0.get(&name)?;
        if borrowed.is_empty()
            && first == last
            && function.is("func.func")
            && name_and_type(function) == Some((name, *last))
        {
            return None;
        }
        let borrowed = context.dense_i64(&Vec::from_iter(borrowed.iter().copied()));
        Some(context.array(&[name, first.to_attribute(), last.to_attribute(), borrowed]))
    }

    /// Has `piece` carry what is known of `functions`.
    pub(crate) fn give_to(&self, piece: Op<'c>, functions: impl Iterator<Item = Op<'c>>) {
        let entries: Vec<_> = functions.filter_map(|function| self.entry(function)).collect();
        piece.set_attribute(CARRIED, piece.context().array(&entries));
    }

    /// Undoes [`give_to`](Self::give_to).
    pub(crate) fn take_from(&mut self, piece: Op<'c>) {
        let read = |entry: Attr<'c>| {
            let [name, first, last, borrowed] = entry.elements()?[..] else { return None };
            let borrowed = borrowed.dense_integers()?.into_iter().collect();
            Some((name, History { first: first.as_type()?, last: last.as_type()?, borrowed }))
        };
        let carried = piece.attribute(CARRIED).and_then(Attr::elements).unwrap_or_default();
        self.0.extend(carried.into_iter().filter_map(read));
        piece.remove_attribute(CARRIED);
    }

    /// Every buffer that is not known to be borrowed counts as written, until [`Signatures::settle_writes`].
    pub(crate) fn describe(&self, module: Op<'c>) -> Signatures {
        let mut signatures = Signatures::default();
        for function in module.children().filter(|op| op.is("llvm.func")) {
            let Some(((name, lowered), text)) = name_and_type(function).zip(function.symbol_name())
            else {
                continue;
            };
            if !is_defined(function) {
                signatures.imports.insert(
                    text.into_owned(),
                    Import { ty: LlvmFunctionType::of(lowered), passing: Passing::of(function) },
                );
            } else if !is_private(function) {
                let plain = History { first: lowered, last: lowered, borrowed: BTreeSet::new() };
                let History { first, last, borrowed } = self.0.get(&name).unwrap_or(&plain);
                let mut signature = signature(*first, *last, lowered);
                match Passing::of(function) {
                    Ok(passing) => signature.passing = passing,
                    Err(reason) => {
                        (signature.convention, signature.obstacle) = (None, Some(reason))
                    }
                }
                // A step that adds or drops arguments leaves their positions meaningless.
                let count = |ty: &Type<'_>| ty.signature().map(|(inputs, _)| inputs.len());
                for (position, ty) in (0..).zip(&mut signature.parameters) {
                    if let ValueType::Buffer(buffer) = ty {
                        buffer.is_written =
                            count(first) != count(last) || !borrowed.contains(&position);
                    }
                }
                signatures.functions.insert(text.into_owned(), signature);
            }
        }
        signatures
    }

    pub(crate) fn finish(&self, module: Op<'c>) -> Signatures {
        let mut signatures = self.describe(module);
        let mut analysis = None;
        signatures.settle_writes(|function, argument| {
            analysis
                .get_or_insert_with(|| writes::Analysis::new(module, &[]))
                .reach(function, argument)
                .is_written
        });
        signatures
    }
}

fn signature(first: Type<'_>, last: Type<'_>, lowered: Type<'_>) -> Signature {
    let ((inputs, results), (first_inputs, _)) =
        (last.signature().unwrap_or_default(), first.signature().unwrap_or_default());
    let was_tensor = |position: usize| first_inputs.get(position).is_some_and(|ty| ty.is_tensor());
    let mut signature = Signature {
        text: first.to_string(),
        parameters: inputs
            .iter()
            .enumerate()
            .map(|(position, input)| ty(*input, was_tensor(position)))
            .collect(),
        results: results.iter().map(|result| ty(*result, false)).collect(),
        elements: inputs.iter().chain(&results).map(|ty| Element::of(*ty)).collect(),
        convention: None,
        passing: Passing::default(),
        obstacle: None,
    };
    if !signature
        .parameters
        .iter()
        .chain(&signature.results)
        .any(|ty| matches!(ty, ValueType::Other(_)))
    {
        let returns_buffer = signature.results.iter().any(|ty| matches!(ty, ValueType::Buffer(_)));
        let conventions = [(64, false), (32, false), (64, true), (32, true)]
            .map(|(index_bits, bare_pointers)| Convention { index_bits, bare_pointers });
        let lowered = LlvmFunctionType::of(lowered);
        let fits = |convention: &Convention| {
            !(convention.bare_pointers && returns_buffer) && signature.llvm(*convention) == lowered
        };
        signature.convention = conventions.into_iter().find(fits);
    }
    signature
}

fn ty(ty: Type<'_>, is_tensor: bool) -> ValueType {
    let known = |value: i64| (value != DYNAMIC).then_some(value);
    let buffer = || {
        let is_ranked = ty.shape().is_some();
        let layout = match ty.is_memref() && !ty.has_identity_layout() {
            true if !is_ranked => (!is_tensor).then(|| (Vec::new(), None)),
            true => ty.strides_and_offset().map(|(strides, offset)| {
                Some((strides.into_iter().map(known).collect(), known(offset)))
            })?,
            false => None,
        };
        let shape = ty.shape().unwrap_or_default().into_iter().map(known).collect();
        let buffer = BufferType {
            text: ty.to_string(),
            element: match Number::of(ty.element()?) {
                Some(number) if number.is_padded() => DataType::Scalar(number.storage()),
                _ => DataType::of(ty.element()?).filter(DataType::is_dense)?,
            },
            is_ranked,
            shape,
            layout,
            is_written: false,
            is_tensor,
        };
        ((ty.is_memref() || ty.is_tensor()) && !ty.has_encoding())
            .then_some(ValueType::Buffer(buffer))
    };
    match DataType::of(ty) {
        Some(DataType::Scalar(scalar)) => ValueType::Scalar(scalar),
        Some(composite) => ValueType::Composite(composite),
        None => buffer().unwrap_or_else(|| ValueType::Other(ty.to_string())),
    }
}
