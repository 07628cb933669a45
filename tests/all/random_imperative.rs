//! Random programs of the example `imp` give what an evaluator does, whichever passes run on them in whichever order.

use crate::imp::{dialect::imp, lower, parity, read};
use beaver_runtime::{Plan, Runtime, Step, Target, stock};
use fastrand::Rng;
use std::fmt;

const PASSES: [&str; 9] = [
    "inline",
    "sccp",
    "mem2reg",
    "loop-invariant-code-motion",
    "cse",
    "remove-dead-values",
    "int-range-optimizations",
    "canonicalize",
    "symbol-dce",
];
/// Each module has so many programs, which share one order of passes.
const PROGRAMS: usize = 10;
const FUNCTIONS: usize = 3;

/// A name is its position among those in scope.
enum Term {
    Number(i64),
    Name(usize),
    Binary(char, Box<[Term; 2]>),
    Call(usize, Box<[Term; 2]>),
    If(Box<(Term, Block, Block)>),
    /// The first name is that of the counter.
    For(usize, Box<(Term, Term, Block)>),
}

enum Statement {
    Declare(usize, Term),
    Assign(usize, Term),
    Evaluate(Term),
}

struct Block(Vec<Statement>, Box<Term>);

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Name(name) => write!(f, "v{name}"),
            Self::Binary(sign, both) => write!(f, "({} {sign} {})", both[0], both[1]),
            Self::Call(callee, both) => write!(f, "f{callee}({}, {})", both[0], both[1]),
            Self::If(parts) => write!(f, "(if {} {} else {})", parts.0, parts.1, parts.2),
            Self::For(name, parts) => write!(
                f,
                "(for v{name} in {} with v{} = {} {})",
                parts.0,
                name + 1,
                parts.1,
                parts.2
            ),
        }
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{ ")?;
        for statement in &self.0 {
            match statement {
                Statement::Declare(name, value) => write!(f, "var v{name} = {value}; ")?,
                Statement::Assign(name, value) => write!(f, "v{name} = {value}; ")?,
                Statement::Evaluate(value) => write!(f, "{value}; ")?,
            }
        }
        write!(f, "{} }}", self.1)
    }
}

struct Generator<'r> {
    rng: &'r mut Rng,
    callees: std::ops::Range<usize>,
    /// Whether each name in scope is a variable.
    scope: Vec<bool>,
}

impl Generator<'_> {
    fn term(&mut self, depth: usize) -> Term {
        let inner = depth.saturating_sub(1);
        match self.rng.usize(..if depth == 0 { 3 } else { 11 }) {
            0 => Term::Number([0, 1, 1, 2, 3, 7, 1 << 40, i64::MAX][self.rng.usize(..8)]),
            1 | 2 => Term::Name(self.rng.usize(..self.scope.len())),
            3 => Term::If(Box::new((self.term(inner), self.block(inner), self.block(inner)))),
            4 | 5 => {
                // There are from -2 to 5 trips.
                let some = Term::Binary('&', Box::new([self.term(inner), Term::Number(7)]));
                let count = if self.rng.bool() {
                    Term::Number(self.rng.i64(0..4))
                } else {
                    Term::Binary('-', Box::new([some, Term::Number(2)]))
                };
                let (name, start) = (self.scope.len(), self.term(inner));
                self.scope.extend([false; 2]);
                let body = self.block(inner);
                self.scope.truncate(name);
                Term::For(name, Box::new((count, start, body)))
            }
            6 if !self.callees.is_empty() => Term::Call(
                self.rng.usize(self.callees.clone()),
                Box::new([self.term(inner), self.term(inner)]),
            ),
            _ => Term::Binary(
                ['+', '+', '-', '*', '&', '<'][self.rng.usize(..6)],
                Box::new([self.term(inner), self.term(inner)]),
            ),
        }
    }

    fn block(&mut self, depth: usize) -> Block {
        let outer = self.scope.len();
        let mut statements = Vec::new();
        for _ in 0..self.rng.usize(..=depth + 1) {
            let (value, name) = (self.term(depth), self.rng.usize(..self.scope.len()));
            statements.push(if self.scope[name] {
                Statement::Assign(name, value)
            } else if self.rng.usize(..4) == 0 {
                Statement::Evaluate(value)
            } else {
                self.scope.push(true);
                Statement::Declare(self.scope.len() - 1, value)
            });
        }
        let value = self.term(depth);
        self.scope.truncate(outer);
        Block(statements, Box::new(value))
    }
}

fn evaluate(term: &Term, scope: &mut Vec<i64>, functions: &[Block]) -> i64 {
    let mut value = |term| evaluate(term, scope, functions);
    match term {
        Term::Number(number) => *number,
        Term::Name(name) => scope[*name],
        Term::Binary(sign, both) => match (sign, value(&both[0]), value(&both[1])) {
            ('+', left, right) => left.wrapping_add(right),
            ('-', left, right) => left.wrapping_sub(right),
            ('*', left, right) => left.wrapping_mul(right),
            ('&', left, right) => left & right,
            (_, left, right) => i64::from(left < right),
        },
        Term::Call(callee, both) => {
            execute(&functions[*callee], &mut both.iter().map(value).collect(), functions)
        }
        Term::If(parts) => {
            execute(if value(&parts.0) == 0 { &parts.2 } else { &parts.1 }, scope, functions)
        }
        Term::For(name, parts) => (0..value(&parts.0)).fold(value(&parts.1), |carried, counter| {
            scope.extend([counter, carried]);
            let next = execute(&parts.2, scope, functions);
            scope.truncate(*name);
            next
        }),
    }
}

fn execute(block: &Block, scope: &mut Vec<i64>, functions: &[Block]) -> i64 {
    let outer = scope.len();
    for statement in &block.0 {
        let (Statement::Declare(_, term) | Statement::Assign(_, term) | Statement::Evaluate(term)) =
            statement;
        let value = evaluate(term, scope, functions);
        match statement {
            Statement::Declare(..) => scope.push(value),
            Statement::Assign(name, _) => scope[*name] = value,
            Statement::Evaluate(_) => {}
        }
    }
    let value = evaluate(&block.1, scope, functions);
    scope.truncate(outer);
    value
}

fn check_module(runtime: &Runtime, seed: u64) -> Result<(), String> {
    let rng = &mut Rng::with_seed(seed);
    let is_entry = |function: &usize| function % FUNCTIONS == FUNCTIONS - 1;
    let mut source = String::new();
    let mut functions = Vec::new();
    for function in 0..PROGRAMS * FUNCTIONS {
        let callees = function - function % FUNCTIONS..function;
        let body = Generator { rng, callees, scope: vec![false; 2] }.block(2);
        source += &format!(
            "{}fn f{function}(v0, v1) {body}\n",
            if is_entry(&function) { "pub " } else { "" }
        );
        functions.push(body);
    }
    let mut order = Vec::from_iter(
        PASSES.iter().chain(&PASSES[..rng.usize(..7)]).copied().chain(["fold-parity"]),
    );
    rng.shuffle(&mut order);
    let step = |name: &&str| {
        if *name == "fold-parity" { parity::fold_parity.into() } else { Step::from(*name) }
    };
    let plan = order
        .iter()
        .map(step)
        .try_fold(Plan::new().add_dialect(imp::dialect()).unwrap(), |plan, step| {
            plan.add_pass(step)
        });
    let plan =
        plan.unwrap().add_pass(lower::lower_imp).unwrap().include(&stock::to_llvm()).unwrap();
    let plan = plan.set_target(Target::default().with_opt_level(0)).unwrap();
    let blame = |fault: String| format!("seed {seed}, {}: {fault}", order.join(","));
    let built = runtime.with_context(&plan, |context| {
        runtime.compile(&plan, &context.module(|b| read::program(b, "random.imp", &source))?)
    });
    let jit = built
        .and_then(|artifact| runtime.jit(&artifact))
        .map_err(|error| blame(error.to_string()))?;
    for function in (0..functions.len()).filter(is_entry) {
        let compiled = jit.function::<fn(i64, i64) -> i64>(&format!("f{function}")).unwrap();
        for (x, y) in [(0, 0), (1, -1), (5, 6), (i64::MIN, 4), (rng.i64(..), rng.i64(..))] {
            // SAFETY: a program of this language reaches no memory but its own variables.
            let (found, wanted) = (
                unsafe { compiled.call((x, y)) },
                execute(&functions[function], &mut vec![x, y], &functions),
            );
            if found != wanted {
                let program =
                    Vec::from_iter(source.lines().skip(function + 1 - FUNCTIONS).take(FUNCTIONS))
                        .join("\n");
                return Err(blame(format!(
                    "f{function}({x}, {y}) gives {found}, and not {wanted}, in\n{program}"
                )));
            }
        }
    }
    Ok(())
}

/// `IMP_PROGRAMS=5000` runs more.
#[test]
fn passes_in_any_order_keep_what_a_program_computes() {
    let programs = std::env::var("IMP_PROGRAMS").map_or(500, |count| count.parse().unwrap());
    let runtime = Runtime::builder().no_cache().build().unwrap();
    let faults = Vec::from_iter(
        (0..programs / PROGRAMS).filter_map(|seed| check_module(&runtime, seed as u64).err()),
    );
    assert!(
        faults.is_empty(),
        "{} modules fail:\n{}",
        faults.len(),
        faults[..faults.len().min(4)].join("\n\n")
    );
}
