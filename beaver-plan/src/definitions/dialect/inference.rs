//! Works out, from declarations alone, which types of an op follow from its others.
//!
//! A type that meets a constraint binds the variables in it. A type is known once its constraint leaves only one. The
//! runtime's `Variables` does the same with real types, and the two must agree.

use super::model::{Constraint, Count, Definition, Holds, ItemName, Op, Trait};

/// Which of an op's variables are bound.
#[derive(Clone)]
pub(crate) struct Bindings<'d> {
    dialect: &'d Definition,
    op: &'d Op,
    is_bound: Vec<bool>,
}

impl<'d> Bindings<'d> {
    fn none(dialect: &'d Definition, op: &'d Op) -> Self {
        Self { dialect, op, is_bound: vec![false; op.variables.len()] }
    }

    /// Those that the op's required attributes bind.
    pub(crate) fn new(dialect: &'d Definition, op: &'d Op) -> Self {
        let mut bindings = Self::none(dialect, op);
        let required = op.attributes.iter().filter(|field| field.is_required());
        for constraint in required.filter_map(|field| field.constraint()) {
            bindings.bind(constraint);
        }
        bindings
    }

    pub(crate) fn bind(&mut self, constraint: &Constraint) {
        match constraint {
            Constraint::Variable(variable) => {
                self.is_bound[*variable] = true;
                self.bind(&self.op.variables[*variable].1);
            }
            Constraint::AllOf(all) | Constraint::Inside(all) => {
                for each in all {
                    self.bind(each);
                }
            }
            Constraint::Element(inner) | Constraint::Like(_, inner) => self.bind(inner),
            Constraint::AnyOf(all) => {
                let mut by_all = vec![true; self.is_bound.len()];
                for each in all {
                    let mut branch = self.clone();
                    branch.bind(each);
                    for (by_all, by_this) in by_all.iter_mut().zip(branch.is_bound) {
                        *by_all &= by_this;
                    }
                }
                self.is_bound = by_all;
            }
            _ => {}
        }
    }

    /// Whether the dialect's own type of this name has `count` parameters, all of them types.
    fn takes_types(&self, name: &ItemName, count: usize) -> bool {
        let item = self.dialect.item(&name.name, true).map(|item| &self.dialect.items[item]);
        name.dialect.is_none()
            && item.is_some_and(|item| {
                item.parameters.len() == count
                    && item
                        .parameters
                        .iter()
                        .all(|field| matches!(field.holds, Holds::Type | Holds::TypeOf(_)))
            })
    }

    pub(crate) fn is_known(&self, constraint: &Constraint) -> bool {
        match constraint {
            Constraint::Exact(_) => true,
            Constraint::Declared(name) => self.takes_types(name, 0),
            Constraint::Variable(variable) => {
                self.is_bound[*variable] || self.is_known(&self.op.variables[*variable].1)
            }
            Constraint::Shared(shared) => {
                self.dialect.constraints.get(*shared).is_some_and(|own| self.is_known(own))
            }
            Constraint::Like(variable, element) => {
                self.is_known(&Constraint::Variable(*variable)) && self.is_known(element)
            }
            Constraint::AllOf(all) => match &all[..] {
                [Constraint::Declared(name), Constraint::Inside(inner)] => {
                    self.takes_types(name, inner.len())
                        && inner.iter().all(|each| self.is_known(each))
                }
                _ => all.iter().any(|each| self.is_known(each)),
            },
            _ => false,
        }
    }
}

impl Definition {
    /// Whether `op` has one result, whose type its operand of this name always has.
    pub fn has_result_type(&self, op: &Op, operand: &str) -> bool {
        let [result] = &op.results[..] else { return false };
        let constraint = &result.constraint;
        let is_one_type = matches!(constraint, Constraint::Variable(_))
            || Bindings::none(self, op).is_known(constraint);
        is_one_type
            && op.operands.iter().any(|own| own.name == operand && own.constraint == *constraint)
    }

    /// For the results of `op` and then each region's arguments, whether a builder must be told the type.
    pub fn needs_types(&self, op: &Op) -> Vec<bool> {
        let mut bindings = Bindings::new(self, op);
        for group in op.operands.iter().filter(|group| group.count == Count::One) {
            bindings.bind(&group.constraint);
        }
        let mut needs = Vec::new();
        for group in op.defined() {
            let is_result = needs.len() < op.results.len();
            let is_computed = op.has(if is_result { Trait::Computes } else { Trait::Function });
            let is_known = group.count == Count::One && bindings.is_known(&group.constraint);
            needs.push(!is_computed && !is_known);
            if group.count == Count::One {
                bindings.bind(&group.constraint);
            }
        }
        needs
    }
}
