//! Declares the program's commands and flags. The doc comments are its `--help`.

use super::opt_flags::{OptFlags, Switch};
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

pub(super) const PASS_FLAG: &str = "beaver-pass";

/// Runs MLIR through a plan, down to cached machine code.
#[derive(Parser)]
#[command(name = "beaver", version, propagate_version = true, args_override_self = true)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run a plan and print the IR, as mlir-opt does
    Opt(Box<Opt>),
    /// Compile and call a function, as mlir-runner does
    Run(Run),
    /// Compile ahead of time
    Build {
        #[command(flatten)]
        job: Job,
        /// What to write
        #[arg(long, default_value = "obj")]
        emit: Emit,
        /// Where to write it
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
        /// Also write a C header
        #[arg(long, value_name = "FILE")]
        header: Option<PathBuf>,
        /// LLVM's optimisation level [default: the plan's, else 3]
        #[arg(short = 'O', value_name = "0..3", value_parser = clap::value_parser!(u8).range(0..=3))]
        opt_level: Option<u8>,
    },
    /// Find the fastest choices for a schedule's knobs and alternatives
    Tune(Tune),
    /// Find the first pass or pattern application that makes a check fail
    Bisect {
        #[command(flatten)]
        job: Job,
        /// A shell command that exits with 0 for good IR, which is in the file "$1" and on its standard input
        #[arg(long, value_name = "COMMAND")]
        check: String,
    },
    /// Find the first step that changes what a function computes
    Check(Check),
    /// Write a `defdialect!` for dialects that are defined in TableGen
    Import(Import),
    /// Serve an editor over the Language Server Protocol, with this program's dialects
    Lsp(Lsp),
    /// Look at plans and passes
    #[command(subcommand)]
    Plan(PlanCommand),
    /// Look after the cache
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Check this installation
    Doctor,
    /// Print a completion script
    Completions {
        /// The shell that it is for
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(
    after_help = "Each pass and each compiler is a flag too, as in `-cse` or `--canonicalize=\"max-iterations=2\"`. Any flag may have one dash."
)]
pub(super) struct Opt {
    #[command(flatten)]
    pub(super) job: Job,
    /// Write here, and not to standard output
    #[arg(short, long, value_name = "OUT", help_heading = "Options")]
    pub(super) output: Option<PathBuf>,
    #[command(flatten)]
    pub(super) flags: OptFlags,
}

#[derive(Args)]
pub(super) struct Lsp {
    /// Take the dialects of this compiler or plan file, and not all that the program declares
    #[arg(long, value_name = "NAME_OR_FILE")]
    pub(super) plan: Option<String>,
    /// Dialects in IRDL
    #[arg(long, value_name = "FILE")]
    pub(super) dialect: Vec<PathBuf>,
    /// Editors may pass this, and it is the only transport
    #[arg(long, hide = true)]
    stdio: bool,
}

#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    pub(super) job: Job,
    /// The function to call
    #[arg(short, long, default_value = "main", value_name = "FUNCTION", help_heading = "Options")]
    pub(super) entry: String,
    /// The type of its result [default: the function's own]
    #[arg(long, value_name = "TYPE", help_heading = "Options")]
    pub(super) entry_point_result: Option<ResultType>,
    /// Libraries to link against
    #[arg(long, value_delimiter = ',', value_name = "A,B", help_heading = "Options")]
    pub(super) shared_libs: Vec<String>,
    /// LLVM's optimisation level [default: the plan's, else 3]
    #[arg(short = 'O', value_name = "0..3", value_parser = clap::value_parser!(u8).range(0..=3), help_heading = "Options")]
    pub(super) opt_level: Option<u8>,
    /// Leave the functions' names in /tmp, where perf looks for them
    #[arg(long, help_heading = "Options")]
    pub(super) perf_map: bool,
    #[command(flatten)]
    pub(super) data: Data,
}

#[derive(Args)]
#[command(next_help_heading = "Arguments and results")]
pub(super) struct Data {
    /// A .npy file for each argument in order, or a .npz file for several
    #[arg(long = "arg", value_name = "FILE")]
    pub(super) arguments: Vec<PathBuf>,
    /// A .npy file to write, for each result in order and then for each memref argument. A .npz file takes all
    #[arg(long = "result", value_name = "FILE")]
    pub(super) results: Vec<PathBuf>,
    /// A .npy or .npz file to compare with, in the same order
    #[arg(long = "expect", value_name = "FILE")]
    pub(super) expected: Vec<PathBuf>,
    /// The default of both --atol and --rtol
    #[arg(long, default_value_t = 1e-4, value_parser = tolerance)]
    pub(super) tolerance: f64,
    /// How far each float may be off
    #[arg(long, value_parser = tolerance)]
    pub(super) atol: Option<f64>,
    /// How much further, as a share of the expected one
    #[arg(long, value_parser = tolerance)]
    pub(super) rtol: Option<f64>,
    /// Call it for a while and print its latency. Without --arg, the data is made up
    #[arg(long)]
    pub(super) bench: bool,
    /// As --bench, with the time of each op or function
    #[arg(long)]
    pub(super) profile: bool,
}

#[derive(Args)]
#[command(
    after_help = "It exits with 0 if all agree, with 1 if a step changes a result, and with 2 if nothing could be run."
)]
pub(super) struct Check {
    #[command(flatten)]
    pub(super) job: Job,
    /// The plan, as for --plan
    #[arg(value_name = "PLAN", conflicts_with = "plan")]
    pub(super) name: Option<String>,
    /// The function to check [default: every public one, or `main` with --arg]
    #[arg(short, long, value_name = "FUNCTION", help_heading = "Options")]
    pub(super) entry: Option<String>,
    /// A .npy file for each argument in order, or a .npz file for several [default: edge values and random ones]
    #[arg(long = "arg", value_name = "FILE", help_heading = "Options")]
    pub(super) arguments: Vec<PathBuf>,
    /// Picks the random arguments
    #[arg(long, default_value_t = 0, help_heading = "Options")]
    pub(super) seed: u64,
    /// How many sets of arguments each function gets at most
    #[arg(long, default_value = "128", value_name = "COUNT", help_heading = "Options")]
    pub(super) cases: std::num::NonZeroUsize,
    /// Save a smaller program that shows the first difference
    #[arg(long, value_name = "FILE", help_heading = "Options")]
    pub(super) shrunk: Option<PathBuf>,
    /// Libraries to link against
    #[arg(long, value_delimiter = ',', value_name = "A,B", help_heading = "Options")]
    pub(super) shared_libs: Vec<String>,
    /// LLVM's optimisation level [default: the plan's, else 3]
    #[arg(short = 'O', value_name = "0..3", value_parser = clap::value_parser!(u8).range(0..=3), help_heading = "Options")]
    pub(super) opt_level: Option<u8>,
}

#[derive(Args)]
pub(super) struct Tune {
    #[command(flatten)]
    pub(super) job: Job,
    /// The function to time
    #[arg(short, long, value_name = "FUNCTION")]
    pub(super) entry: String,
    /// The choices file to write
    #[arg(short, long, value_name = "CHOICES")]
    pub(super) output: PathBuf,
    /// Try only this many candidates
    #[arg(long, value_name = "COUNT")]
    pub(super) budget: Option<std::num::NonZeroUsize>,
    /// Picks the candidates within the budget
    #[arg(long, default_value_t = 0)]
    pub(super) seed: u64,
    /// How far a float may be off, as a share of itself and of a small one in its result
    #[arg(long, default_value_t = 1e-4)]
    pub(super) tolerance: f64,
    /// The size that each `?` in an argument's shape gets
    #[arg(long, default_value_t = 64, value_name = "SIZE")]
    pub(super) dynamic_size: usize,
    /// Libraries to link against
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub(super) shared_libs: Vec<String>,
    /// Also draw the times as a chart
    #[arg(long, value_name = "FILE")]
    pub(super) svg: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(super) enum PlanCommand {
    /// List this program's compilers
    List,
    /// Print the reference of this program's declared dialects, as Markdown
    Dialects {
        /// The dialect to describe
        name: Option<String>,
    },
    /// Print a plan as a tree
    Show {
        #[command(flatten)]
        plan: NamedPlan,
        /// Print it as text for mlir-opt's --pass-pipeline
        #[arg(long, conflicts_with = "json")]
        pipeline: bool,
        /// Print it as a plan file
        #[arg(long)]
        json: bool,
    },
    /// Print a plan's identity
    Identity(NamedPlan),
    /// Print the bytes whose SHA-256 is a plan's identity
    Declaration(NamedPlan),
    /// Print the steps and settings in which two plans differ
    Diff {
        /// A compiler's name or a plan file
        a: String,
        /// Another
        b: String,
    },
    /// List the passes, with their options
    Passes {
        /// Only those with this in their name or in an option's
        text: Option<String>,
        /// Describe the linked MLIR in the catalogue's own format
        #[arg(long, hide = true)]
        linked: bool,
    },
}

#[derive(Subcommand)]
pub(super) enum CacheCommand {
    /// Print its place and size
    Stats,
    /// Remove the least recently used entries until it is within --cache-size
    Prune,
    /// Remove every entry
    Clear,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum ResultType {
    I32,
    I64,
    F32,
    F64,
    Void,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Emit {
    Obj,
    Static,
    Shared,
    Exe,
    Asm,
    LlvmIr,
    LlvmBc,
    Header,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum RelocationModel {
    Pic,
    Static,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum MessageFormat {
    Human,
    Json,
}

#[derive(Args)]
pub(super) struct NamedPlan {
    /// A compiler's name or a plan file, as for --plan
    #[arg(value_name = "PLAN", conflicts_with = "plan", required_unless_present_any = ["plan", "pass_pipeline", "pass", "schedule"])]
    pub(super) name: Option<String>,
    #[command(flatten)]
    pub(super) options: PlanOptions,
}

#[derive(Args)]
pub(super) struct Job {
    /// MLIR text or bytecode [default: standard input]
    pub(super) input: Option<PathBuf>,
    #[command(flatten)]
    pub(super) plan: PlanOptions,
    #[command(flatten)]
    pub(super) observers: Observers,
}

#[derive(Args)]
#[command(next_help_heading = "Plan")]
pub(super) struct PlanOptions {
    /// A compiler's name, with any arguments as in `name{level=3}`, or a plan file
    #[arg(long, value_name = "NAME_OR_FILE")]
    pub(super) plan: Option<String>,
    /// Passes, in mlir-opt's syntax. With --plan, they run in place of its steps
    #[arg(short, long, value_name = "TEXT")]
    pub(super) pass_pipeline: Option<String>,
    /// What each flag that names a pass is turned into
    #[arg(long = PASS_FLAG, hide = true, value_name = "NAME=OPTIONS")]
    pub(super) pass: Vec<String>,
    /// Whether the root may turn out to be a function, and not a module.
    #[arg(skip)]
    pub(super) may_run_on_functions: bool,
    /// A Transform schedule that runs first
    #[arg(long, value_name = "FILE")]
    pub(super) schedule: Option<PathBuf>,
    /// Its entry point
    #[arg(long, value_name = "NAME", requires = "schedule")]
    pub(super) schedule_entry: Option<String>,
    /// A library of named sequences for it
    #[arg(long, value_name = "FILE", requires = "schedule")]
    pub(super) schedule_library: Vec<PathBuf>,
    /// Pins knobs and alternatives
    #[arg(long, value_name = "FILE")]
    pub(super) choices: Option<PathBuf>,
    /// Dialects in IRDL
    #[arg(long, visible_alias = "irdl-file", value_name = "FILE")]
    pub(super) dialect: Vec<PathBuf>,
    /// Accept ops of unknown dialects
    #[arg(long, switch = ())]
    pub(super) allow_unregistered_dialect: Option<bool>,
    /// The target's triple
    #[arg(long, value_name = "TRIPLE")]
    pub(super) target: Option<String>,
    /// The target's CPU
    #[arg(long, value_name = "NAME")]
    pub(super) cpu: Option<String>,
    /// Features on top of the CPU's, such as +avx2,-fma
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub(super) features: Option<String>,
    /// The relocation model of object files
    #[arg(long, value_name = "MODEL")]
    pub(super) relocation: Option<RelocationModel>,
    /// LLVM bitcode, an object or a static library to link
    #[arg(long, value_name = "FILE")]
    pub(super) link: Vec<String>,
    /// An argument for the C compiler that links, such as -lz
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    pub(super) link_arg: Vec<String>,
    /// LLVM's passes, as for `opt -passes`, in place of those of the level
    #[arg(long, value_name = "TEXT")]
    pub(super) llvm_passes: Option<String>,
    /// Add line tables for debuggers, from the locations of the ops
    #[arg(short = 'g')]
    pub(super) line_tables: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Looking inside")]
pub(super) struct Observers {
    /// Write a summary as JSON
    #[arg(long, value_name = "FILE")]
    pub(super) report: Option<PathBuf>,
    /// Say why the cache hit or missed
    #[arg(long)]
    pub(super) explain: bool,
    /// Print the time of each step
    #[arg(long)]
    pub(super) timing: bool,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub(super) trace: Option<PathBuf>,
    /// Print the IR after one step or `all`, or what each step `changed`
    #[arg(long, value_name = "STEP")]
    pub(super) print_ir_after: Option<String>,
    /// If a step fails, save what it takes to repeat that
    #[arg(long, value_name = "DIR")]
    pub(super) reproducer: Option<PathBuf>,
    /// Print each pass and pattern application
    #[arg(long)]
    pub(super) log_actions: bool,
    /// Skip all but this many of them
    #[arg(long, value_name = "COUNT")]
    pub(super) action_limit: Option<usize>,
    /// Count only actions with this tag, such as pass-execution, apply-pattern or fold
    #[arg(long, value_name = "TAG")]
    pub(super) action_tag: Vec<String>,
    /// Count only actions on ops in these lines
    #[arg(long, value_name = "FILE:LINE[-LINE]", value_parser = file_and_lines)]
    pub(super) action_location: Option<(String, RangeInclusive<u32>)>,
}

#[derive(Args)]
#[command(next_help_heading = "Cache and limits")]
pub(super) struct Common {
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    pub(super) no_cache: bool,
    /// The cache's directory [default: BEAVER_CACHE_DIR, else the user's cache directory]
    #[arg(long, global = true, value_name = "DIR")]
    pub(super) cache_dir: Option<PathBuf>,
    /// The bound on its size [default: BEAVER_CACHE_SIZE, else 2GiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub(super) cache_size: Option<u64>,
    /// Recompile each hit, and fail if it differs
    #[arg(long, global = true)]
    pub(super) verify_cache: bool,
    /// Leave this program's build ID out of cache keys
    #[arg(long, global = true)]
    pub(super) trust_versions: bool,
    /// A shared cache: s3://BUCKET/PREFIX or a directory. Its secret is in BEAVER_REMOTE_SECRET
    #[arg(long, global = true, env = "BEAVER_REMOTE_CACHE", value_name = "PLACE")]
    pub(super) remote_cache: Option<String>,
    /// Store nothing in the shared cache
    #[arg(long, global = true, env = "BEAVER_REMOTE_READ_ONLY", value_parser = clap::builder::FalseyValueParser::new())]
    pub(super) remote_read_only: bool,
    /// How long to wait for it
    #[arg(long, global = true, default_value = "5", value_name = "SECONDS", value_parser = seconds)]
    pub(super) remote_timeout: Duration,
    /// Generate each module's code in one piece
    #[arg(long, global = true)]
    pub(super) whole_module: bool,
    /// Threads for passes and code generation [default: one for each core]
    #[arg(long, global = true, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(0..=1024))]
    pub(super) threads: Option<u16>,
    /// Give up on a compile after this long
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub(super) timeout: Option<Duration>,
    /// Levels of nesting in a source [default: 1000]
    #[arg(long, global = true, value_name = "LEVELS")]
    pub(super) max_source_nesting: Option<usize>,
    /// Levels of scopes in a pipeline [default: 100]
    #[arg(long, global = true, value_name = "LEVELS")]
    pub(super) max_pipeline_nesting: Option<usize>,
    /// Bytes of input [default: 2GiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub(super) max_input_size: Option<u64>,
    /// Candidates for tuning [default: 10000]
    #[arg(long, global = true, value_name = "COUNT")]
    pub(super) max_candidates: Option<usize>,
    /// Colour errors and warnings [default: on a terminal, unless NO_COLOR is set]
    #[arg(long, global = true, switch = ())]
    pub(super) color: Option<bool>,
    /// How errors and warnings are written
    #[arg(long, global = true, default_value = "human", value_name = "FORMAT")]
    pub(super) message_format: MessageFormat,
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "write a size like `2GiB` or `500MB`")
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|tolerance| *tolerance >= 0.0)
        .ok_or("write a number that is not negative, like `1e-4`")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("", 1.0)];
    let value = units
        .iter()
        .find_map(|(unit, factor)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * factor));
    let duration = value
        .and_then(|value| Duration::try_from_secs_f64(value).ok())
        .filter(|duration| !duration.is_zero());
    duration.ok_or("write a positive time like `30`, `0.5s`, `200ms` or `2m`")
}

fn file_and_lines(text: &str) -> Result<(String, RangeInclusive<u32>), &'static str> {
    let parse = || {
        let (file, lines) = text.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        Some((file.to_owned(), first.parse().ok()?..=last.parse().ok()?))
    };
    parse().ok_or("write a location like `kernel.mlir:12` or `kernel.mlir:12-20`")
}

#[derive(Args)]
pub(super) struct Import {
    /// The files that define the ops
    #[arg(required = true, value_name = "OPS.td")]
    pub(super) files: Vec<PathBuf>,
    /// A folder that they include from, besides their own and MLIR's
    #[arg(short = 'I', value_name = "DIR")]
    pub(super) includes: Vec<PathBuf>,
    /// The dialect to import, with those that it names [default: each that has ops]
    #[arg(long, value_name = "NAME")]
    pub(super) dialect: Option<String>,
    /// Another name for that dialect
    #[arg(long = "as", value_name = "NAME")]
    pub(super) new_name: Option<String>,
    /// Write here, and not to standard output
    #[arg(short, long, value_name = "OUT")]
    pub(super) output: Option<PathBuf>,
}
