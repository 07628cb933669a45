//! Looks for rewrites that change a result, by holding small programs to the literal reference.
//!
//! `generate` makes chains of ops, `mutate` varies the functions of test files, and `campaign` checks either.
//! `docs/guards.md` has the commands.

mod campaign;
mod generate;
mod mutate;

use beaver_runtime::Plan;
use campaign::{Campaign, Program, Result};
use clap::Parser;
use generate::{SEEDS_OF_A_THEME, generate};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Parser)]
struct Arguments {
    /// A compiler's name, after any passes to run before it
    #[arg(long = "plan", default_values = ["to_llvm", "fast_cpu", "parallel_cpu", "canonicalize,to_llvm"])]
    plans: Vec<String>,
    /// The seed of the first chain, or of the first mutant
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many chains to check
    #[arg(long, default_value_t = 1200)]
    count: u64,
    /// How many sets of arguments each function gets
    #[arg(long, default_value_t = 24)]
    cases: usize,
    /// How many mutants of each function of a file to try
    #[arg(long, default_value_t = 0)]
    mutants: u64,
    /// Where to write each failing program
    #[arg(long, default_value = ".")]
    output: PathBuf,
    /// Count the canonicalisations that fire, and write the shortest program for each to this file
    #[arg(long)]
    patterns: Option<PathBuf>,
    /// Check the functions of a file in batches, which needs their symbols to differ
    #[arg(long, conflicts_with = "mutants")]
    together: bool,
    /// Print the chains instead of checking them
    #[arg(long)]
    print: bool,
    /// Check the functions of these files instead of chains
    files: Vec<PathBuf>,
}

fn plan(text: &str) -> Result<(String, Plan)> {
    let plan = match text.rsplit_once(',') {
        Some((passes, name)) => {
            Plan::new().add_pass(passes)?.include(&beaver_runtime::compiler(name)?.plan()?)?
        }
        None => beaver_runtime::compiler(text)?.plan()?,
    };
    Ok((text.to_owned(), plan))
}

fn check_file(campaign: &mut Campaign, arguments: &Arguments, path: &Path) -> Result<()> {
    let file = std::fs::read_to_string(path)
        .map_err(|cause| format!("cannot read `{}`: {cause}", path.display()))?;
    let program = |name, text| Program { name, text, must_lower: arguments.together };
    let programs = Vec::from_iter(
        mutate::functions(&file).into_iter().map(|(name, text)| program(name, text)),
    );
    if arguments.together {
        return programs
            .chunks(SEEDS_OF_A_THEME as usize)
            .try_for_each(|batch| campaign.run(batch, arguments.seed));
    }
    for (position, original) in programs.iter().enumerate() {
        let known = campaign.right;
        campaign.run(std::slice::from_ref(original), arguments.seed)?;
        // What cannot be run as it is can seldom be run when it is changed.
        let count = if campaign.right > known { arguments.mutants } else { 0 };
        for seed in arguments.seed..arguments.seed + count {
            let text = mutate::mutant(&original.text, seed << 16 | position as u64);
            campaign.run(&[program(format!("{}-{seed}", original.name), text)], seed)?;
        }
    }
    Ok(())
}

fn run(arguments: &Arguments) -> Result<bool> {
    let seeds = Vec::from_iter(arguments.seed..arguments.seed.saturating_add(arguments.count));
    if arguments.print {
        for seed in seeds {
            println!("{}// -----", generate(seed));
        }
        return Ok(true);
    }
    let mut campaign = Campaign {
        plans: arguments.plans.iter().map(|text| plan(text)).collect::<Result<_>>()?,
        cases: arguments.cases,
        output: arguments.output.clone(),
        counts_patterns: arguments.patterns.is_some(),
        ..Campaign::default()
    };
    for path in &arguments.files {
        check_file(&mut campaign, arguments, path)?;
    }
    if arguments.files.is_empty() {
        for batch in seeds.chunks(SEEDS_OF_A_THEME as usize) {
            let chain = |seed: &u64| Program {
                name: format!("chain_{seed}"),
                text: generate(*seed),
                must_lower: true,
            };
            campaign.run(&Vec::from_iter(batch.iter().map(chain)), batch[0])?;
        }
    }
    if let Some(path) = &arguments.patterns {
        for (pattern, (count, _)) in &campaign.fired {
            println!("fired {count:6} {pattern}");
        }
        let programs =
            BTreeSet::from_iter(campaign.fired.values().map(|(_, program)| program.as_str()));
        std::fs::write(path, Vec::from_iter(programs).join("// -----\n"))
            .map_err(|cause| format!("cannot write `{}`: {cause}", path.display()))?;
    }
    println!(
        "{} right, {} wrong, {} with nothing to compare",
        campaign.right, campaign.wrong, campaign.skipped
    );
    Ok(campaign.wrong == 0)
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
