//! Writes ops and their meaning side by side, and makes the random choices.

use super::code::{Code, Function};
use super::values::{Class, Data, Machine, ValueType, Variable};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

pub(super) type Statement = fn(&mut Builder<'_>);

pub(super) struct Builder<'a> {
    code: Code,
    /// The variables that later statements may use.
    pub(super) scope: Vec<Variable>,
    /// The buffers that the current region must free.
    pub(super) allocated: Vec<Variable>,
    /// Whether the current region may have several blocks.
    pub(super) may_branch: bool,
    depth: usize,
    /// What goes before `main`.
    pub(super) declarations: String,
    pub(super) functions: Vec<Function>,
    /// The function that observes each type of tensor.
    pub(super) observers: HashMap<ValueType, usize>,
    state: u64,
    numbers: usize,
    statement: Statement,
    omitted: &'a BTreeSet<u64>,
    pub(super) emitted: Vec<u64>,
}

/// The finaliser of MurmurHash3. A seed must give the same program on every machine and in every release.
fn mix(mut bits: u64) -> u64 {
    for factor in [0xff51_afd7_ed55_8ccd_u64, 0xc4ce_b9fe_1a85_ec53] {
        bits = (bits ^ bits >> 33).wrapping_mul(factor);
    }
    bits ^ bits >> 33
}

impl<'a> Builder<'a> {
    pub(super) fn new(seed: u64, omitted: &'a BTreeSet<u64>, statement: Statement) -> Self {
        let (code, scope, allocated, declarations, functions, observers, emitted) =
            Default::default();
        Self {
            code,
            scope,
            allocated,
            may_branch: true,
            depth: 0,
            declarations,
            functions,
            observers,
            state: mix(seed),
            numbers: 0,
            statement,
            omitted,
            emitted,
        }
    }

    fn draw(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.state)
    }

    pub(super) fn below(&mut self, bound: usize) -> usize {
        (self.draw() % bound as u64) as usize
    }

    pub(super) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub(super) fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Runs `work` on choices of its own, so that however many it makes, later ones stay the same.
    pub(super) fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.draw();
        let outer = std::mem::replace(&mut self.state, inner);
        let result = work(self);
        self.state = outer;
        result
    }

    /// A statement that shrinking may leave out.
    pub(super) fn optional(&mut self, statement: Statement) {
        self.apart(|b| {
            if !b.omitted.contains(&b.state) {
                b.emitted.push(b.state);
                statement(b);
            }
        });
    }

    pub(super) fn statements(&mut self, count: usize) {
        for _ in 0..count {
            self.optional(self.statement);
        }
    }

    pub(super) fn may_nest(&self) -> bool {
        self.depth < 4
    }

    /// A variable in scope: as often the latest that fits as any other.
    pub(super) fn find(&mut self, fits: impl Fn(ValueType) -> bool) -> Option<Variable> {
        let wants_latest = self.one_in(2);
        let salt = self.draw();
        let mut candidates = self.scope.iter().copied().filter(|variable| fits(variable.kind));
        if wants_latest {
            candidates.next_back()
        } else {
            candidates.max_by_key(|variable| mix(variable.tag ^ salt))
        }
    }

    pub(super) fn find_or(
        &mut self,
        fits: impl Fn(ValueType) -> bool,
        make: impl FnOnce(&mut Self) -> Variable,
    ) -> Variable {
        self.apart(|b| b.find(fits).unwrap_or_else(|| make(b)))
    }

    pub(super) fn tensor(&mut self) -> Variable {
        self.find_or(|kind| kind.class == Class::Tensor, Self::new_tensor)
    }

    /// A number for a name that nothing else has.
    pub(super) fn number(&mut self) -> usize {
        self.numbers += 1;
        self.numbers
    }

    pub(super) fn variable(&mut self, kind: ValueType) -> Variable {
        Variable { number: self.number(), tag: self.draw(), kind, known: None }
    }

    pub(super) fn like(&mut self, variables: &[Variable]) -> Vec<Variable> {
        variables.iter().map(|variable| self.variable(variable.kind)).collect()
    }

    pub(super) fn emit(&mut self, text: impl AsRef<str>, action: impl Fn(&mut Machine) + 'static) {
        self.code.text.extend([text.as_ref(), "\n"]);
        self.code.actions.push(Rc::new(action));
    }

    /// An op with one result, which only the current statement knows of.
    pub(super) fn op<D: Into<Data>>(
        &mut self,
        kind: ValueType,
        text: impl AsRef<str>,
        value: impl Fn(&Machine) -> D + 'static,
    ) -> Variable {
        let result = self.variable(kind);
        self.emit(format!("{result} = {}", text.as_ref()), move |m| m.define(result, value(m)));
        result
    }

    /// As [`op`](Self::op), for a result that later statements may use.
    pub(super) fn shared<D: Into<Data>>(
        &mut self,
        kind: ValueType,
        text: impl AsRef<str>,
        value: impl Fn(&Machine) -> D + 'static,
    ) -> Variable {
        let result = self.op(kind, text, value);
        self.scope.push(result);
        result
    }

    /// Collects what `fill` writes, whose variables then go out of scope.
    pub(super) fn region<T>(
        &mut self,
        may_branch: bool,
        fill: impl FnOnce(&mut Self) -> T,
    ) -> (Code, T) {
        let outer = (
            std::mem::take(&mut self.code),
            self.scope.clone(),
            std::mem::take(&mut self.allocated),
            self.may_branch,
        );
        (self.may_branch, self.depth) = (may_branch, self.depth + 1);
        let result = self.apart(fill);
        let inner = std::mem::take(&mut self.code);
        (self.code, self.scope, self.allocated, self.may_branch) = outer;
        self.depth -= 1;
        (inner, result)
    }
}
