//! Takes a lock even after a panic. A user's callback may panic while one is held, and that must fail only its own
//! compile.

use std::sync::{LockResult, PoisonError};

pub(crate) trait Unpoisoned<T> {
    fn unpoisoned(self) -> T;
}

impl<T> Unpoisoned<T> for LockResult<T> {
    fn unpoisoned(self) -> T {
        self.unwrap_or_else(PoisonError::into_inner)
    }
}
