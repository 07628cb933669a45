//! A typed handle to a compiled function.

use super::entry::Entry;
use super::types::{Arguments, Expected, FunctionType, Results, ScalarFunctionType};
use crate::base::error::{Error, ErrorKind, Result};
use crate::lowered::signature::types::ValueType;
use std::marker::PhantomData;
use std::sync::Arc;

/// A compiled function of type `F`. It keeps its code loaded, and any thread may call it.
pub struct Function<F> {
    /// A copy of the entry's, to save a load on each call.
    address: usize,
    entry: Arc<Entry>,
    kind: PhantomData<fn() -> F>,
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
                signature.parameters.iter().map(|kind| rust_type(kind, false)).collect();
            let results = match signature
                .results
                .iter()
                .map(|kind| rust_type(kind, true))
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
        for (what, kinds, expected) in [
            ("argument", &signature.parameters, F::PARAMETERS),
            ("result", &signature.results, F::Results::EXPECTED),
        ] {
            if kinds.len() != expected.len() {
                return refuse(format!("its number of {what}s is {}", kinds.len()));
            }
            if let Some((position, reason)) =
                (1..).zip(kinds.iter().zip(expected)).find_map(|(position, (kind, expected))| {
                    Some((position, mismatch(kind, *expected)?))
                })
            {
                return refuse(format!("{what} {position} {reason}"));
            }
        }
        Ok(Self { address: entry.address, entry: Arc::new(entry), kind: PhantomData })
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
            F::Results::call_plainly::<F>(self.address, arguments).unwrap_or_else(|arguments| {
                let mut frame = self.entry.frame();
                F::push_all(arguments, &mut frame);
                F::Results::take_all(&mut self.entry.invoke(&frame))
            })
        }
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

fn mismatch(kind: &ValueType, expected: Expected) -> Option<&'static str> {
    match (kind, expected) {
        (ValueType::Scalar(scalar), Expected::Scalar(wanted)) if *scalar == wanted => None,
        (ValueType::Buffer(buffer), Expected::Buffer { element, .. })
            if buffer.element != element =>
        {
            Some("has another element type")
        }
        (ValueType::Buffer(buffer), Expected::Buffer { rank, .. })
            if buffer.shape.len() != rank =>
        {
            Some("has another rank")
        }
        (ValueType::Buffer(buffer), Expected::Buffer { is_writable: false, .. })
            if buffer.is_written =>
        {
            Some("may be written, so it needs `InOut` and `&mut`")
        }
        (ValueType::Buffer(_), Expected::Buffer { .. }) => None,
        _ => Some("has another type"),
    }
}

fn rust_type(kind: &ValueType, is_result: bool) -> String {
    match kind {
        ValueType::Scalar(scalar) => scalar.rust().to_owned(),
        ValueType::Buffer(buffer) => {
            let marker = if is_result {
                "Buffer"
            } else if buffer.is_written {
                "InOut"
            } else {
                "In"
            };
            format!("{marker}<{}, {}>", buffer.element.rust(), buffer.shape.len())
        }
        ValueType::Other(text) => text.clone(),
    }
}

/// The name of `F` as a user writes it, without the paths of Beaver's own types.
fn short_type_name<F>() -> String {
    let words = std::any::type_name::<F>().split_inclusive(['(', ' ', '<']);
    words
        .map(|word| {
            word.rsplit_once("::")
                .filter(|_| word.starts_with("beaver_runtime::"))
                .map_or(word, |(_, name)| name)
        })
        .collect()
}

impl<F> Clone for Function<F> {
    fn clone(&self) -> Self {
        Self { address: self.address, entry: self.entry.clone(), kind: PhantomData }
    }
}

impl<F> std::fmt::Debug for Function<F> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.entry.name, self.entry.signature.text)
    }
}
