//! One row of the table, and the functions that it is written with.

use super::site::Site;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rewrite {
    Fold,
    Patterns(&'static [&'static str]),
}

#[cfg_attr(
    not(test),
    allow(dead_code, reason = "a test holds the manual to `condition` and `report`")
)]
pub(super) struct Guard {
    /// The dialect that the rewrite belongs to, which need not be that of the op that it starts from.
    pub(super) dialect: &'static str,
    pub(super) ops: &'static [&'static str],
    pub(super) rewrite: Rewrite,
    /// When it is wrong, in the manual's words.
    pub(super) condition: &'static str,
    /// The number of the report in `llvm/llvm-project`, if one is known.
    pub(super) report: Option<u32>,
    pub(super) is_wrong: fn(&Site<'_>) -> bool,
}

type Names = &'static [&'static str];

pub(super) const fn fold(dialect: &'static str, ops: Names) -> Guard {
    Guard { dialect, ops, rewrite: Rewrite::Fold, condition: "", report: None, is_wrong: |_| true }
}

pub(super) const fn patterns(dialect: &'static str, ops: Names, names: Names) -> Guard {
    Guard { rewrite: Rewrite::Patterns(names), ..fold(dialect, ops) }
}

impl Guard {
    pub(super) const fn when(
        self,
        condition: &'static str,
        is_wrong: fn(&Site<'_>) -> bool,
    ) -> Self {
        Self { condition, is_wrong, ..self }
    }

    pub(super) const fn reported(self, number: u32) -> Self {
        Self { report: Some(number), ..self }
    }
}
