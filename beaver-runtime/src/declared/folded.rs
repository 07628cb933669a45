//! What a declared op's folder gives for its results.

use crate::ffi::Fold;
use crate::ir::{Attribute, Builder, IntoAttribute, Session, Value};
use crate::support::Result;
use smallvec::{SmallVec, smallvec};

type Make<'a> = Box<dyn FnOnce(&Builder<'a>) -> Result<Attribute<'a>> + 'a>;

enum One<'a> {
    Constant(Make<'a>),
    Value(Value<'a>),
}

/// What an op's results are known to be. See [`defdialect!`](crate::defdialect).
pub struct Folded<'a>(SmallVec<[One<'a>; 1]>);

impl<'a> Folded<'a> {
    /// A constant. A number is given the result's type, which must be able to hold it.
    pub fn constant(value: impl IntoAttribute<'a> + 'a) -> Self {
        Self::constant_with(|_| Ok(value))
    }

    /// A constant that takes a builder to make, such as a declared attribute. The builder makes no ops.
    pub fn constant_with<T: IntoAttribute<'a>>(
        make: impl FnOnce(&Builder<'a>) -> Result<T> + 'a,
    ) -> Self {
        Self(smallvec![One::Constant(Box::new(|builder| make(builder)?
            .into_attribute(builder)?
            .into_attribute(builder)))])
    }

    /// A value that exists before the op, and has the result's type.
    pub fn value(value: Value<'a>) -> Self {
        Self(smallvec![One::Value(value)])
    }

    /// One for each of several results.
    pub fn several(results: impl IntoIterator<Item = Self>) -> Self {
        Self(results.into_iter().flat_map(|result| result.0).collect())
    }

    pub(crate) fn finish(self, session: &'a Session) -> Result<Vec<Fold<'static>>> {
        let builder = Builder::new(session);
        let finish = |one| match one {
            One::Constant(make) => make(&builder).map(|constant| Fold::Constant(constant.raw)),
            One::Value(value) => builder.raw_values(&[value]).map(|raw| Fold::Value(raw[0])),
        };
        self.0.into_iter().map(finish).collect()
    }
}
