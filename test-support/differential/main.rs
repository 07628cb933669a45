//! Differential testing: runs programs whose value is known through a plan, and reports any other.
//!
//! `generate` makes random programs together with their values, `check` runs one in every way that
//! could differ, and a failing one is shrunk here. `docs/stock-plans.md` has the commands.

mod check;
mod generate;
mod heap;

use beaver_runtime::Plan;
use check::{Fault, check};
use clap::Parser;
use generate::{Program, generate};
use std::collections::BTreeSet;
use std::error::Error;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Parser)]
struct Arguments {
    /// A compiler's name or a plan file
    #[arg(long, default_value = "to_llvm")]
    plan: String,
    /// The seed of the first random program
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many random programs to check
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Where to write each failing program, once it is shrunk
    #[arg(long, default_value = ".")]
    output: PathBuf,
    /// Print the programs instead of checking them
    #[arg(long)]
    print: bool,
    /// Check these instead. Each has a line `// Returns N.`, and a `main` that returns an `i32`
    files: Vec<PathBuf>,
}

impl Arguments {
    fn seeds(&self) -> Range<u64> {
        self.seed..self.seed.saturating_add(self.count)
    }
}

fn stated_value(source: &str) -> Option<i32> {
    let rest = source.lines().find_map(|line| line.trim().strip_prefix("// Returns "))?;
    rest.trim_end_matches('.').parse().ok()
}

/// Leaves out one statement after another, for as long as the program fails in the same way.
fn shrink(plan: &Plan, seed: u64, fault: &Fault) -> Program {
    let mut omitted = BTreeSet::new();
    let mut smallest = generate(seed, &omitted);
    loop {
        let before = omitted.len();
        for statement in smallest.statements.clone() {
            if !smallest.statements.contains(&statement) {
                continue;
            }
            omitted.insert(statement);
            let smaller = generate(seed, &omitted);
            if check(plan, &smaller.text, smaller.value).is_err_and(|other| other.is_like(fault)) {
                smallest = smaller;
            } else {
                omitted.remove(&statement);
            }
        }
        if omitted.len() == before {
            return smallest;
        }
    }
}

fn run(arguments: &Arguments) -> Result<bool, Box<dyn Error>> {
    let plan = match beaver_runtime::compiler(&arguments.plan) {
        Err(_) if std::fs::exists(&arguments.plan)? => Plan::load(&arguments.plan)?,
        compiler => compiler?.plan()?,
    };
    let mut right = 0;
    let mut wrong = 0;
    let mut judge = |name: &str, source: &str, value| match check(&plan, source, value) {
        Ok(()) => {
            right += 1;
            None
        }
        Err(fault) => {
            wrong += 1;
            println!("{name}: {fault}");
            Some(fault)
        }
    };
    for path in &arguments.files {
        let name = path.display().to_string();
        let source = std::fs::read_to_string(path)
            .map_err(|cause| format!("cannot read `{name}`: {cause}"))?;
        let value = stated_value(&source).ok_or(format!("`{name}` has no line `// Returns N.`"))?;
        judge(&name, &source, value);
    }
    if arguments.files.is_empty() {
        for seed in arguments.seeds() {
            let program = generate(seed, &BTreeSet::new());
            if let Some(fault) = judge(&format!("seed {seed}"), &program.text, program.value) {
                let path = arguments.output.join(format!("failure-{seed}.mlir"));
                std::fs::write(&path, shrink(&plan, seed, &fault).text)
                    .map_err(|cause| format!("cannot write `{}`: {cause}", path.display()))?;
                println!("seed {seed}: shrunk to {}", path.display());
            }
        }
    }
    println!("{right} right, {wrong} wrong");
    Ok(wrong == 0)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if arguments.print {
        for seed in arguments.seeds() {
            println!("{}", generate(seed, &BTreeSet::new()).text);
        }
        return ExitCode::SUCCESS;
    }
    match run(&arguments) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
