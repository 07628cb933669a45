//! mlir-opt's general flags: those that Beaver reads, those that it hands to MLIR, and those that it refuses.

use clap::builder::{BoolishValueParser, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueEnum, value_parser};

pub(super) trait Switch {
    /// Makes it a flag as LLVM's are, which may be followed by `=true` or `=false`.
    fn switch(self, _: ()) -> Self;
}

impl Switch for Arg {
    fn switch(self, (): ()) -> Self {
        self.num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_parser(BoolishValueParser::new())
            .value_name("BOOL")
            .hide_possible_values(true)
    }
}

pub(super) const SPLIT_MARKER: &str = "// -----";

#[derive(Args)]
#[command(next_help_heading = "As in mlir-opt")]
pub(super) struct OptFlags {
    /// Compile each part of the input by itself
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = SPLIT_MARKER, value_name = "MARKER")]
    pub(super) split_input_file: Option<String>,
    /// What stands between the parts of the output
    #[arg(long, default_value = SPLIT_MARKER, value_name = "MARKER", allow_hyphen_values = true)]
    pub(super) output_split_marker: String,
    /// Check diagnostics against the input's `expected-*` comments
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "all", value_name = "WHICH")]
    pub(super) verify_diagnostics: Option<Expectations>,
    /// Check that the input can be written and read back
    #[arg(long, switch = ())]
    pub(super) verify_roundtrip: Option<bool>,
    /// Verify the IR after each pass [default: true]
    #[arg(long, switch = ())]
    pub(super) verify_each: Option<bool>,
    /// Do not verify the input
    #[arg(long, switch = ())]
    pub(super) mlir_very_unsafe_disable_verifier_on_parsing: Option<bool>,
    /// Take the input's one op as the root, with no module around it
    #[arg(long, switch = ())]
    pub(super) no_implicit_module: Option<bool>,
    /// Run passes on one thread
    #[arg(long, switch = ())]
    pub(super) mlir_disable_threading: Option<bool>,
    /// Write bytecode, and not text
    #[arg(long, switch = ())]
    pub(super) emit_bytecode: Option<bool>,
    /// The version of that bytecode
    #[arg(long, value_name = "0..6")]
    pub(super) emit_bytecode_version: Option<u32>,
    /// Leave the contents of resources out of that bytecode
    #[arg(long, switch = ())]
    pub(super) elide_resource_data_from_bytecode: Option<bool>,
    /// Print the passes before they run
    #[arg(long, switch = ())]
    pub(super) dump_pass_pipeline: Option<bool>,
    /// List the passes, and stop
    #[arg(long)]
    pub(super) list_passes: bool,
    /// List the dialects, and stop
    #[arg(long)]
    pub(super) show_dialects: bool,
    /// The least serious diagnostics to show
    #[arg(long, default_value = "remarks", value_name = "LEVEL")]
    pub(super) mlir_diagnostic_verbosity_level: Verbosity,
    /// Show diagnostics without their notes
    #[arg(long, switch = ())]
    pub(super) mlir_disable_diagnostic_notes: Option<bool>,
    /// Give each diagnostic a note with its op
    #[arg(long, switch = ())]
    pub(super) mlir_print_op_on_diagnostic: Option<bool>,
    /// Give each diagnostic a note with the native stack
    #[arg(long, switch = ())]
    pub(super) mlir_print_stacktrace_on_diagnostic: Option<bool>,
    #[command(flatten)]
    pub(super) handed_on: HandedOn,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Expectations {
    #[value(alias = "")]
    All,
    OnlyExpected,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Verbosity {
    Errors,
    Warnings,
    Remarks,
}

#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    Count,
    /// A count, or -1.
    Limit,
    Passes,
    Directory,
    OneOf(&'static [&'static str]),
}

type Flag = (&'static str, Takes, &'static str);

const PRINTING: &[Flag] = &[
    ("mlir-print-op-generic", Takes::Nothing, "Print ops in generic form"),
    ("mlir-print-debuginfo", Takes::Nothing, "Print locations"),
    ("mlir-pretty-debuginfo", Takes::Nothing, "Print locations for people, and not for a parser"),
    (
        "mlir-print-local-scope",
        Takes::Nothing,
        "Print attributes, types and locations in place, with no aliases",
    ),
    ("mlir-print-skip-regions", Takes::Nothing, "Print ops without their regions"),
    ("mlir-print-unique-ssa-ids", Takes::Nothing, "Give no two values the same number"),
    ("mlir-print-value-users", Takes::Nothing, "Print each value's users in a comment"),
    ("mlir-print-assume-verified", Takes::Nothing, "Print without verifying first"),
    ("mlir-use-nameloc-as-prefix", Takes::Nothing, "Name values after their named locations"),
    (
        "mlir-print-elementsattrs-with-hex-if-larger",
        Takes::Limit,
        "Print constants of more elements in hex; -1 means never",
    ),
    ("mlir-elide-elementsattrs-if-larger", Takes::Count, "Leave out constants of more elements"),
    (
        "mlir-elide-resource-strings-if-larger",
        Takes::Count,
        "Leave out resources of more characters",
    ),
];

const WATCHING: &[Flag] = &[
    ("mlir-print-ir-before", Takes::Passes, "Print the IR before these passes"),
    ("mlir-print-ir-after", Takes::Passes, "Print the IR after these passes"),
    ("mlir-print-ir-before-all", Takes::Nothing, "Print the IR before every pass"),
    ("mlir-print-ir-after-all", Takes::Nothing, "Print the IR after every pass"),
    ("mlir-print-ir-after-change", Takes::Nothing, "Print it only after a pass that changed it"),
    ("mlir-print-ir-after-failure", Takes::Nothing, "Print it only after a pass that failed"),
    (
        "mlir-print-ir-module-scope",
        Takes::Nothing,
        "Print the whole module; needs --mlir-disable-threading",
    ),
    ("mlir-print-ir-tree-dir", Takes::Directory, "Print it into files in this directory"),
    ("mlir-timing", Takes::Nothing, "Print MLIR's own timings"),
    ("mlir-timing-display", Takes::OneOf(&["list", "tree"]), "Their layout"),
    ("mlir-output-format", Takes::OneOf(&["text", "json"]), "Their format"),
    ("mlir-pass-statistics", Takes::Nothing, "Print each pass's statistics"),
    ("mlir-pass-statistics-display", Takes::OneOf(&["list", "pipeline"]), "Their layout"),
];

/// The flags that MLIR's libraries read themselves, each as `--name=value`.
pub(super) struct HandedOn {
    pub(super) printing: Vec<String>,
    pub(super) watching: Vec<String>,
    /// The passes that those flags name.
    pub(super) passes: Vec<String>,
}

impl Args for HandedOn {
    fn augment_args(command: Command) -> Command {
        command.args(PRINTING.iter().chain(WATCHING).map(|&(name, takes, help)| {
            let flag = Arg::new(name).long(name).help(help);
            match takes {
                Takes::Nothing => flag.switch(()),
                Takes::Count => flag.value_name("COUNT").value_parser(value_parser!(u32)),
                Takes::Limit => flag
                    .value_name("COUNT")
                    .value_parser(value_parser!(i64))
                    .allow_negative_numbers(true),
                Takes::Passes => {
                    flag.value_name("PASS,..").value_delimiter(',').action(ArgAction::Append)
                }
                Takes::Directory => flag.value_name("DIR"),
                Takes::OneOf(cases) => {
                    flag.value_name("FORM").value_parser(PossibleValuesParser::new(cases))
                }
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for HandedOn {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let values = |&(name, takes, _): &Flag| -> Vec<String> {
            match takes {
                Takes::Nothing => {
                    matches.get_one::<bool>(name).iter().map(ToString::to_string).collect()
                }
                Takes::Count => {
                    matches.get_one::<u32>(name).iter().map(ToString::to_string).collect()
                }
                Takes::Limit => {
                    matches.get_one::<i64>(name).iter().map(ToString::to_string).collect()
                }
                _ => matches.get_many::<String>(name).into_iter().flatten().cloned().collect(),
            }
        };
        let spell = |flag: &Flag| {
            values(flag).iter().map(|value| format!("--{}={value}", flag.0)).collect::<Vec<_>>()
        };
        let [printing, watching] =
            [PRINTING, WATCHING].map(|flags| flags.iter().flat_map(spell).collect());
        let passes = WATCHING
            .iter()
            .filter(|flag| matches!(flag.1, Takes::Passes))
            .flat_map(values)
            .collect();
        Ok(Self { printing, watching, passes })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

/// What to use in place of a flag of mlir-opt's that Beaver lacks.
pub(super) fn remedy(flag: &str) -> Option<&'static str> {
    Some(match flag {
        "load-dialect-plugin" | "load-pass-plugin" => {
            "link it into a program of your own that calls `beaver_runtime::cli::main`"
        }
        "log-actions-to" => "use `--log-actions`",
        "log-mlir-actions-filter" => "use `--action-location`",
        "mlir-debug-counter" | "mlir-print-debug-counter" => {
            "use `--action-limit` with `--action-tag`, or `beaver bisect`"
        }
        "mlir-enable-debugger-hook" => "use `--log-actions`, or `Actions::observe` in Rust",
        "mlir-generate-reproducer"
        | "mlir-pass-pipeline-crash-reproducer"
        | "mlir-pass-pipeline-local-reproducer" => "use `--reproducer DIR`",
        "run-reproducer" => "give the reproducer's pipeline to `--pass-pipeline`",
        "remark-format" | "remark-policy" | "remarks-output-file" => {
            "use `--message-format json` for the remarks that passes report"
        }
        _ if flag.starts_with("remarks-filter") => "use `--mlir-diagnostic-verbosity-level`",
        _ if flag.starts_with("test-") => {
            "only mlir-opt's test library has such passes; write it as a Rust pass or a schedule"
        }
        _ => return None,
    })
}
