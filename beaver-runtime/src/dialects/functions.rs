//! The attributes of a function's arguments and results.

use crate::ffi::{Attr, Op};

pub(crate) const WRITABLE: &str = "bufferization.writable";

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Arguments,
    Results,
}

impl Side {
    fn attribute(self) -> &'static str {
        match self {
            Self::Arguments => "arg_attrs",
            Self::Results => "res_attrs",
        }
    }

    pub(crate) fn get<'c>(self, function: Op<'c>, position: usize, name: &str) -> Option<Attr<'c>> {
        function.attribute(self.attribute())?.elements()?.get(position)?.entry(name)
    }
}
