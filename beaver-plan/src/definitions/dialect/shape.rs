//! What MLIR's interfaces take for granted about an op, as bits that a constant expression can test.

use super::model::{Count, Group, Op, Trait};

/// Some facts of an op's declaration.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Shape(u8);

#[allow(missing_docs, reason = "only Beaver's own crates see these")]
impl Shape {
    pub const ANY: Self = Self(0);
    pub const FUNCTION: Self = Self(1);
    /// A terminator that leaves its region.
    pub const EXIT: Self = Self(2);
    pub const SUCCESSORS: Self = Self(4);
    /// It has regions whose blocks end in terminators.
    pub const FLOW: Self = Self(8);
    /// It has one result and no region, and is no terminator.
    pub const VALUE: Self = Self(16);
    /// It has no region, and is no terminator.
    pub const PLAIN: Self = Self(32);
    pub const CAST: Self = Self(64);
    /// Its regions may use the values around it.
    pub const OPEN: Self = Self(128);

    pub fn of(op: &Op) -> Self {
        let is_one = |groups: &[Group]| matches!(groups, [only] if only.count == Count::One);
        let is_plain = op.regions.is_empty() && !op.has(Trait::Terminator);
        let has_flow =
            !op.regions.is_empty() && !op.has(Trait::NoTerminator) && !op.has(Trait::Graph);
        let has_body = has_flow && matches!(&op.regions[..], [only] if !only.is_variadic);
        let is_exit =
            op.has(Trait::Terminator) && op.successors.is_empty() && op.results.is_empty();
        let facts = [
            (Self::FUNCTION, has_body && op.has(Trait::Symbol) && op.has(Trait::Isolated)),
            (Self::EXIT, is_exit),
            (Self::SUCCESSORS, !op.successors.is_empty()),
            (Self::FLOW, has_flow),
            (Self::VALUE, is_plain && is_one(&op.results)),
            (Self::PLAIN, is_plain),
            (Self::CAST, is_plain && is_one(&op.results) && is_one(&op.operands)),
            (Self::OPEN, !op.regions.is_empty() && !op.has(Trait::Isolated)),
        ];
        Self(facts.iter().filter(|(_, holds)| *holds).fold(0, |all, (fact, _)| all | fact.0))
    }

    pub const fn bits(self) -> u8 {
        self.0
    }

    pub const fn is_among(self, bits: u8) -> bool {
        bits & self.0 == self.0
    }
}
