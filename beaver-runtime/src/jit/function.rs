//! A typed handle to a compiled function.

use super::entry::Entry;
use super::types::{Arguments, Expected, FunctionType, Rank, Results, ScalarFunctionType};
use crate::artifact::{DataType, ValueType};
use crate::support::{Error, ErrorKind, Result};
use std::marker::PhantomData;
use std::sync::Arc;

/// A compiled function of type `F`. It keeps its code loaded, and any thread may call it.
pub struct Function<F> {
    /// A copy of the entry's, to save a load on each call.
    address: usize,
    /// Whether only the trampoline calls it rightly.
    binds_caller: bool,
    entry: Arc<Entry>,
    ty: PhantomData<fn() -> F>,
}

impl<F: FunctionType> Function<F> {
    pub(super) fn new(entry: Entry) -> Result<Self> {
        let Entry { name, signature, .. } = &entry;
        let refuse = |reason: String| {
            let message = format!(
                "`{name}` has the type `{}`, and not `{}`: {reason}",
                signature.text,
                short_type_name::<F>()
            );
            let parameters: Vec<_> =
                signature.parameters.iter().map(|ty| rust_type(ty, false)).collect();
            let results = match signature
                .results
                .iter()
                .map(|ty| rust_type(ty, true))
                .collect::<Vec<_>>()
                .as_slice()
            {
                [] => String::new(),
                [only] => format!(" -> {only}"),
                several => format!(" -> ({})", several.join(", ")),
            };
            Err(Error::new(ErrorKind::Signature, message)
                .with_help(format!("ask for `fn({}){results}`", parameters.join(", "))))
        };
        if let Some(number) = signature.padded_number() {
            let message = format!(
                "`{name}` of type `{}` cannot be called: Rust cannot pass `{number}`",
                signature.text
            );
            return Err(Error::new(ErrorKind::Signature, message)
                .with_help("wrap it in a function on buffers of a usual width"));
        }
        for (what, types, expected) in [
            ("argument", &signature.parameters, F::parameters()),
            ("result", &signature.results, F::Results::expected()),
        ] {
            if types.len() != expected.len() {
                return refuse(format!("its number of {what}s is {}", types.len()));
            }
            if let Some((position, reason)) = (1..)
                .zip(types.iter().zip(expected))
                .find_map(|(position, (ty, expected))| Some((position, mismatch(ty, &expected)?)))
            {
                return refuse(format!("{what} {position} {reason}"));
            }
        }
        Ok(Self {
            address: entry.address,
            binds_caller: entry.binds_caller,
            entry: Arc::new(entry),
            ty: PhantomData,
        })
    }

    /// Calls a function whose parameters are scalars.
    ///
    /// # Safety
    ///
    /// The types are checked, and the code is not. It must be sound for these arguments: stay within
    /// its buffers, free none that it is given, and not race on its globals. A buffer that it
    /// returns must be an argument, a global, or fresh from `malloc` and now the caller's to free.
    #[inline]
    pub unsafe fn call(&self, arguments: F::Arguments) -> F::Results
    where
        F: ScalarFunctionType,
    {
        // SAFETY: `new` checked the types, `entry` keeps the code loaded, and the caller vouches for it.
        unsafe {
            let plain = if self.binds_caller {
                Err(arguments)
            } else {
                F::Results::call_plainly::<F>(self.address, arguments)
            };
            plain.unwrap_or_else(|arguments| self.call_through_slots(arguments))
        }
    }

    /// # Safety
    ///
    /// As for [`call`](Self::call).
    #[inline(never)]
    unsafe fn call_through_slots(&self, arguments: F::Arguments) -> F::Results
    where
        F: ScalarFunctionType,
    {
        let mut frame = self.entry.frame();
        F::push_all(arguments, &mut frame);
        // SAFETY: the frame has every argument, and the caller vouches for the code.
        unsafe { F::Results::take_all(&mut self.entry.invoke(&frame)) }
    }

    /// Calls any function, unless a buffer's size or strides do not match its type in the IR.
    ///
    /// # Safety
    ///
    /// As for [`call`](Self::call).
    ///
    /// # Errors
    ///
    /// If a buffer does not fit its parameter. The function has then not run.
    pub unsafe fn try_call(&self, arguments: impl Arguments<F>) -> Result<F::Results> {
        let mut frame = self.entry.frame();
        arguments.push_all(&mut frame)?;
        // SAFETY: as in `call`. The arguments stay borrowed until the results have been copied.
        Ok(unsafe { F::Results::take_all(&mut self.entry.invoke(&frame)) })
    }
}

/// Two types agree if they have the same scalars in the same order.
fn mismatch(ty: &ValueType, expected: &Expected) -> Option<&'static str> {
    match (ty, expected) {
        (ValueType::Scalar(scalar), Expected::Value(wanted))
            if DataType::Scalar(*scalar) == *wanted =>
        {
            None
        }
        (ValueType::Composite(own), Expected::Value(wanted)) if own.leaves() == wanted.leaves() => {
            None
        }
        (ValueType::Buffer(buffer), Expected::Buffer { element, size, rank, is_writable }) => {
            let has_rank = match *rank {
                Rank::Given(rank) => !buffer.is_ranked || buffer.shape.len() == rank,
                Rank::Exactly(rank) => buffer.is_ranked && buffer.shape.len() == rank,
                Rank::Unranked => !buffer.is_ranked,
            };
            let is_scalar = |ty: &DataType| matches!(ty, DataType::Scalar(_));
            let is_alike = buffer.element.leaves() == element.leaves()
                && (is_scalar(element) || !is_scalar(&buffer.element));
            let faults = [
                (!is_alike || buffer.element.size() != *size, "has another element type"),
                (!has_rank, "has another rank"),
                (
                    buffer.is_written && !is_writable,
                    "may be written, so it needs `InOut` and `&mut`",
                ),
            ];
            faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
        }
        _ => Some("has another type"),
    }
}

fn rust_type(ty: &ValueType, is_result: bool) -> String {
    match ty {
        ValueType::Scalar(scalar) => scalar.rust().to_owned(),
        ValueType::Composite(composite) => composite.rust(),
        ValueType::Buffer(buffer) if is_result && !buffer.is_ranked => {
            format!("UnrankedBuffer<{}>", buffer.element.rust())
        }
        ValueType::Buffer(buffer) => {
            let marker = if is_result {
                "Buffer"
            } else if buffer.is_written {
                "InOut"
            } else {
                "In"
            };
            format!(
                "{marker}<{}, {}>",
                buffer.element.rust(),
                if buffer.is_ranked { buffer.shape.len() } else { 1 }
            )
        }
        ValueType::Other(text) => text.clone(),
    }
}

/// The name of `F` as a user writes it, without the paths of Beaver's own types.
fn short_type_name<F>() -> String {
    let words = std::any::type_name::<F>().split_inclusive(['(', ' ', '<']);
    words
        .map(|word| match word.rsplit_once("::") {
            Some((_, name)) if word.starts_with("beaver_runtime::") => name,
            _ => word,
        })
        .collect()
}

impl<F> Clone for Function<F> {
    fn clone(&self) -> Self {
        Self {
            address: self.address,
            binds_caller: self.binds_caller,
            entry: self.entry.clone(),
            ty: PhantomData,
        }
    }
}

impl<F> std::fmt::Debug for Function<F> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.entry.name, self.entry.signature.text)
    }
}
