//! Lets one thread at a time work on a key, so that the others find its result.
//!
//! Processes do not wait for each other: a lock that a stopped process held would block them all,
//! and two that race write the same bytes.

use crate::support::{Digest, Unpoisoned};
use std::sync::{Condvar, Mutex};

#[derive(Default)]
pub(super) struct Flights {
    claimed: Mutex<Vec<Digest>>,
    landed: Condvar,
}

pub(crate) struct Flight<'a>(&'a Flights, Digest);

impl Flights {
    pub(super) fn claim(&self, key: Digest) -> Flight<'_> {
        let claimed = self.claimed.lock().unpoisoned();
        self.landed.wait_while(claimed, |claimed| claimed.contains(&key)).unpoisoned().push(key);
        Flight(self, key)
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.0.claimed.lock().unpoisoned().retain(|key| *key != self.1);
        self.0.landed.notify_all();
    }
}
