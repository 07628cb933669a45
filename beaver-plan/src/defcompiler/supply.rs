//! Checks the dialects that a block names against those that it supplies, in constant expressions.
//!
//! A name that the block does not supply may yet come from a hook, from a block that includes this
//! one, or from the builder. So it is refused only if it is one slip away from a name that is known.

use super::block::{Block, Demand};
use crate::callbacks::callback::{Callback, CallbackKind};
use crate::support::const_text::{ConstProblem, ConstText, contains, same};

#[derive(Clone, Copy)]
enum Supplier {
    Irdl(&'static str),
    Declared(Callback),
    Hook,
}

#[derive(Clone, Copy)]
enum Wanted<'a> {
    Named(&'a str),
    OneSlipFrom(&'a str),
    DialectOf(&'a str),
    Hook,
}

/// Whether one letter added, dropped or changed, or two swapped, turns `left` into `right`.
const fn is_one_slip(left: &[u8], right: &[u8]) -> bool {
    const fn equal(left: &[u8], right: &[u8]) -> bool {
        match (left, right) {
            ([a, left @ ..], [b, right @ ..]) => *a == *b && equal(left, right),
            _ => left.is_empty() && right.is_empty(),
        }
    }
    match (left, right) {
        ([a, left @ ..], [b, right @ ..]) if *a == *b => is_one_slip(left, right),
        ([a, b, left @ ..], [c, d, right @ ..]) if *a == *d && *b == *c && equal(left, right) => {
            true
        }
        ([_, after_left @ ..], [_, after_right @ ..]) => {
            equal(after_left, after_right) || equal(after_left, right) || equal(left, after_right)
        }
        _ => left.len() + right.len() == 1,
    }
}

impl Wanted<'_> {
    const fn accepts(self, dialect: &str) -> bool {
        match self {
            Self::Named(name) => same(name, dialect),
            Self::OneSlipFrom(name) => {
                name.len() > 2 && is_one_slip(name.as_bytes(), dialect.as_bytes())
            }
            Self::DialectOf(op) => {
                matches!(op.split_at_checked(dialect.len()), Some((start, rest)) if same(start, dialect) && matches!(rest.as_bytes(), [b'.', ..]))
            }
            Self::Hook => false,
        }
    }

    const fn among(self, mut callbacks: &[Callback]) -> Option<Supplier> {
        while let [callback, rest @ ..] = callbacks {
            let found = match callback.0.kind {
                CallbackKind::DialectHook if matches!(self, Self::Hook) => Some(Supplier::Hook),
                CallbackKind::Dialect if self.accepts(callback.0.name) => {
                    Some(Supplier::Declared(*callback))
                }
                CallbackKind::Dialect => self.among(callback.0.members),
                _ => None,
            };
            if found.is_some() {
                return found;
            }
            callbacks = rest;
        }
        None
    }

    const fn in_block(self, block: &Block) -> Option<Supplier> {
        let mut demands = block.demands;
        while let [demand, rest @ ..] = demands {
            let found = match demand {
                Demand::Irdl(name) if self.accepts(name) => Some(Supplier::Irdl(name)),
                Demand::Reaches(callback) => self.among(&[*callback]),
                Demand::Include { block, .. } => self.in_block(block),
                _ => None,
            };
            if found.is_some() {
                return found;
            }
            demands = rest;
        }
        None
    }
}

/// Checks that `op` can anchor a scope, if `block` supplies its dialect.
#[doc(hidden)]
pub const fn check_scope(block: &Block, op: &str) -> Option<ConstProblem> {
    let help = match Wanted::DialectOf(op).in_block(block) {
        Some(Supplier::Irdl(_)) => ConstText::of(&[
            "no op in IRDL is isolated from above; declare it in `defdialect!`, with `#[isolated]`",
        ]),
        Some(Supplier::Declared(dialect))
            if let Some(facts) = dialect.0.dialect
                && !contains(facts.anchors, op) =>
        {
            let mut help = ConstText::of(&["only an op with `#[isolated]` can"]);
            let mut anchors = facts.anchors;
            let mut lead = ": `";
            while let [anchor, rest @ ..] = anchors {
                (help, anchors, lead) = (help.then(&[lead, anchor, "`"]), rest, ", `");
            }
            help
        }
        _ => return None,
    };
    Some(ConstProblem::new(&["`", op, "` is not an op that can anchor a scope"], &[help.as_str()]))
}

/// Checks the scopes of `included` against the dialects of `block`.
#[doc(hidden)]
pub const fn check_scopes(block: &Block, included: &Block) -> Option<ConstProblem> {
    let mut demands = included.demands;
    while let [demand, rest @ ..] = demands {
        let problem = match demand {
            Demand::Scope(op) => check_scope(block, op),
            Demand::Include { block: inner, .. } => check_scopes(block, inner),
            _ => None,
        };
        if problem.is_some() {
            return problem;
        }
        demands = rest;
    }
    None
}

/// Checks `callback`'s `creates` for a misspelt dialect.
#[doc(hidden)]
pub const fn check_creates(block: &Block, callback: Callback) -> Option<ConstProblem> {
    let mut creates = callback.0.creates;
    while let [(name, upstream), rest @ ..] = creates {
        let meant = match Wanted::OneSlipFrom(name).in_block(block) {
            Some(Supplier::Irdl(near)) => Some(near),
            Some(Supplier::Declared(near)) => Some(near.0.name),
            _ => *upstream,
        };
        if let Some(meant) = meant
            && Wanted::Named(name).in_block(block).is_none()
            && Wanted::Hook.in_block(block).is_none()
        {
            return Some(ConstProblem::new(
                &[
                    "`",
                    callback.0.name,
                    "` creates `",
                    name,
                    "`, which is no dialect of MLIR's or of this compiler",
                ],
                &[
                    "did you mean `",
                    meant,
                    "`? If not, give this compiler the dialect, with `dialect` or `uses`",
                ],
            ));
        }
        creates = rest;
    }
    None
}
