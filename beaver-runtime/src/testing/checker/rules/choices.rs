//! Enumerates the ways through code that makes choices, by running it again for each.

/// The choices of one run. A run that gives up early rules out every way that starts as it did.
#[derive(Clone, Default)]
pub(super) struct Choices {
    /// Each choice, with the number of options that it had.
    taken: Vec<(usize, usize)>,
    next: usize,
}

impl Choices {
    /// One of `options`, unless there is none.
    pub(super) fn pick<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        if self.next == self.taken.len() {
            self.taken.push((0, options.len()));
        }
        self.next += 1;
        options.get(self.taken[self.next - 1].0).copied()
    }

    /// The same choices, for another run.
    pub(super) fn again(&self) -> Self {
        Self { taken: self.taken.clone(), next: 0 }
    }

    /// Moves on to the next way, and returns whether there is one.
    pub(super) fn advance(&mut self) -> bool {
        self.taken.truncate(self.next);
        self.next = 0;
        while let Some((choice, count)) = self.taken.pop() {
            if choice + 1 < count {
                self.taken.push((choice + 1, count));
                return true;
            }
        }
        false
    }
}
