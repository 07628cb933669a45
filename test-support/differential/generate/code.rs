//! Pieces of a program, each with its text and with closures that do what the text should.

use super::values::{Machine, Variable, typed};
use std::rc::Rc;

type Action = Rc<dyn Fn(&mut Machine)>;

/// A run of ops: their text, and what they do.
#[derive(Clone, Default)]
pub(super) struct Code {
    pub(super) text: String,
    pub(super) actions: Vec<Action>,
}

impl Code {
    pub(super) fn run(&self, machine: &mut Machine) {
        for action in &self.actions {
            action(machine);
        }
    }
}

/// Code, and the values that it passes on at its end.
#[derive(Clone)]
pub(super) struct Body {
    pub(super) code: Code,
    pub(super) passed: Vec<Variable>,
}

impl Body {
    pub(super) fn run(&self, machine: &mut Machine, receivers: &[Variable]) {
        self.code.run(machine);
        machine.bind(receivers, &self.passed);
    }

    pub(super) fn ending(&self, terminator: &str) -> String {
        format!("{}{terminator} {}\n", self.code.text, typed(&self.passed))
    }

    pub(super) fn branching(&self, target: &str) -> String {
        format!("{}cf.br {target}({})\n", self.code.text, typed(&self.passed))
    }
}

#[derive(Clone)]
pub(super) struct Function {
    pub(super) name: String,
    pub(super) parameters: Vec<Variable>,
    pub(super) body: Body,
}
