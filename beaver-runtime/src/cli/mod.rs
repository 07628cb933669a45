//! The `beaver` program as a function, so that any crate can have one that knows its own passes.

// `dashes` turns mlir-opt's style of flags into clap's, which `arguments` declares. A command that compiles one input
// gets a `job::Session`, and has a file of its own. `console` prints, as text or as JSON.
mod arguments;
mod arrays;
mod bisect;
mod check;
mod console;
mod dashes;
mod doctor;
mod import;
mod job;
mod linked_catalogue;
mod lsp;
mod opt;
mod opt_driver;
mod opt_flags;
mod opt_literals;
mod outputs;
mod plan_flags;
mod plans;
mod profile;
mod run;
mod run_on_data;
mod timeline;
mod tune;

use crate::runtime::{Runtime, RuntimeBuilder};
use crate::support::{Error, ErrorKind, Result};
use arguments::{CacheCommand, Check, Cli, Command, Common, Job};
use beaver_plan::{Limits, Plan};
use clap::{CommandFactory, FromArgMatches};
use console::{Console, print};
use indicatif::HumanBytes;
use job::Session;
use std::process::ExitCode;

/// Runs the command line of this process. It exits with 0, with 1 for a failure, or with 2 for a
/// mistake in usage.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     beaver_runtime::cli::main()
/// }
/// ```
pub fn main() -> ExitCode {
    crate::ffi::process::keep_freed_memory();
    let mut grammar = grammar_for(&std::env::args_os().nth(1).unwrap_or_default());
    grammar.build();
    let words = dashes::with_response_files(&grammar, std::env::args_os());
    let words = words
        .and_then(|words| dashes::rewrite(&grammar, words.into_iter()))
        .unwrap_or_else(|mistake| mistake.exit());
    let Cli { command, common } = Cli::from_arg_matches_mut(&mut grammar.get_matches_from(words))
        .unwrap_or_else(|mistake| mistake.exit());
    let console = Console::new(common.message_format, common.color);

    // A callback's panic comes back as an error, with its step.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|value| value == "0") {
        let report = std::panic::take_hook();
        let parent = std::process::id();
        std::panic::set_hook(Box::new(move |panic| {
            if std::process::id() == parent {
                report(panic)
            }
        }));
    }
    let failure =
        if matches!(command, Command::Check(_)) { ExitCode::from(2) } else { ExitCode::FAILURE };
    outputs::check(&command).and_then(|()| dispatch(command, &common, &console)).unwrap_or_else(
        |error| {
            console.error(&error);
            failure
        },
    )
}

/// Completing the grammar of every command takes a twentieth of a run from a warm cache, so the others are left empty.
fn grammar_for(first_word: &std::ffi::OsStr) -> clap::Command {
    let grammar = Cli::command();
    if grammar.find_subcommand(first_word).is_none() {
        return grammar;
    }
    grammar.mut_subcommands(|command| {
        if first_word == command.get_name()
            || command.get_all_aliases().any(|alias| first_word == alias)
        {
            return command;
        }
        clap::Command::new(&*command.get_name().to_owned().leak())
    })
}

fn check_plan(options: &Check, common: &Common, console: &Console) -> Result<ExitCode> {
    let plan =
        options.job.plan.build(options.name.as_deref(), crate::stock::to_llvm, common.limits())?;
    let agrees = Session::run(&options.job, common, console, plan, |session| {
        check::check(session, options, common)
    })?;
    Ok(if agrees { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn dispatch(command: Command, common: &Common, console: &Console) -> Result<ExitCode> {
    let plan = |job: &Job, default| job.plan.build(None, default, common.limits());
    let session = |job: &Job, default, work: &dyn Fn(&Session<'_>) -> Result<()>| {
        Session::run(job, common, console, plan(job, default)?, work)
    };
    let lowering = crate::stock::to_llvm;
    let outcome = match command {
        Command::Check(options) => return check_plan(&options, common, console),
        Command::Lsp(options) => {
            return lsp::serve(&options, &Runtime::builder().no_cache().build()?, common.limits());
        }
        Command::Opt(options) if options.flags.list_passes => print(plans::passes("")?),
        Command::Opt(options) if options.flags.show_dialects => {
            let dialects = common
                .runtime()?
                .build()?
                .with_context(&plan(&options.job, Plan::new)?, |context| Ok(context.dialects()))?;
            print(format!("Available Dialects: {}\n", dialects.join(",")))
        }
        Command::Opt(mut options) => {
            options.job.plan.may_run_on_functions = options.flags.no_implicit_module == Some(true);
            let plan =
                options.flags.apply(options.job.plan.build(None, Plan::new, common.limits())?)?;
            Session::run(&options.job, common, console, plan, |session| opt::opt(session, &options))
        }
        Command::Run(options) => {
            session(&options.job, lowering, &|session| run::run(session, &options))
        }
        Command::Build { job, emit, output, header, opt_level } => {
            session(&job, lowering, &|session| {
                session.build(emit, &output, header.as_deref(), opt_level)
            })
        }
        Command::Tune(options) => {
            session(&options.job, lowering, &|session| tune::tune(session, &options))
        }
        Command::Bisect { job, check } => {
            session(&job, Plan::new, &|session| bisect::bisect(session, &check))
        }
        Command::Import(options) => import::import(&options),
        Command::Plan(command) => plans::run(command, common.limits()),
        Command::Cache(command) => cache(&command, &common.runtime()?.build()?),
        Command::Doctor => doctor::doctor(&common.runtime()?.build()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            let program = std::env::args_os().next().unwrap_or_default();
            let name = std::path::Path::new(&program)
                .file_name()
                .map_or("beaver".into(), |name| name.to_string_lossy());
            clap_complete::generate(shell, &mut Cli::command(), name, &mut script);
            print(script)
        }
    };
    outcome.map(|()| ExitCode::SUCCESS)
}

fn cache(command: &CacheCommand, runtime: &Runtime) -> Result<()> {
    let cache = runtime.cache();
    let no_cache = || {
        Error::new(ErrorKind::Cache, "there is no cache directory")
            .with_help("give `--cache-dir`, and not `--no-cache`")
    };
    let directory = cache.directory().ok_or_else(no_cache)?.display();
    match command {
        CacheCommand::Stats => {}
        CacheCommand::Prune => cache.prune()?,
        CacheCommand::Clear => cache.clear()?,
    }
    let stats = cache.stats()?;
    print(format!(
        "directory: {directory}\nentries: {}\nsize: {} of {}\n",
        stats.entries,
        HumanBytes(stats.disk_bytes),
        HumanBytes(stats.disk_limit)
    ))
}

impl Common {
    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.source_nesting = self.max_source_nesting.unwrap_or(limits.source_nesting);
        limits.pipeline_nesting = self.max_pipeline_nesting.unwrap_or(limits.pipeline_nesting);
        limits.input_bytes = self.max_input_size.unwrap_or(limits.input_bytes);
        limits.tuning_candidates = self.max_candidates.unwrap_or(limits.tuning_candidates);
        limits
    }

    fn runtime(&self) -> Result<RuntimeBuilder> {
        let mut builder = Runtime::builder()
            .limits(self.limits())
            .isolated(true)
            .threads(self.threads.unwrap_or(0).into())
            .verify_hits(self.verify_cache)
            .trust_versions(self.trust_versions)
            .incremental(!self.whole_module);
        builder = self.cache_dir.iter().fold(builder, RuntimeBuilder::cache_dir);
        builder = self.cache_size.into_iter().fold(builder, RuntimeBuilder::cache_size);
        builder = self.timeout.into_iter().fold(builder, RuntimeBuilder::timeout);
        match self.remote_cache.as_deref().filter(|place| !place.is_empty()) {
            _ if self.no_cache => Ok(builder.no_cache()),
            Some(place) => self.with_remote(builder, place),
            None => Ok(builder),
        }
    }

    #[cfg(feature = "remote")]
    fn with_remote(&self, builder: RuntimeBuilder, place: &str) -> Result<RuntimeBuilder> {
        use crate::cache::remote::RemoteCache;
        let refuse = |message: String, help| Error::new(ErrorKind::Cache, message).with_help(help);
        let secret = std::env::var("BEAVER_REMOTE_SECRET").map_err(|_| {
            let message = "set `BEAVER_REMOTE_SECRET`, to the same on every machine";
            refuse("the shared cache has no secret".to_owned(), message)
        })?;
        let remote = match place.split_once("://") {
            Some(("s3", bucket)) => RemoteCache::s3(bucket, secret),
            Some(("file", path)) => RemoteCache::directory(path, secret),
            Some(_) => {
                let message = format!("`{place}` is not a shared cache");
                return Err(refuse(message, "write `s3://BUCKET/PREFIX`, or a directory"));
            }
            None => RemoteCache::directory(place, secret),
        };
        Ok(builder
            .remote_cache(remote.read_only(self.remote_read_only).timeout(self.remote_timeout)))
    }

    #[cfg(not(feature = "remote"))]
    fn with_remote(&self, _: RuntimeBuilder, place: &str) -> Result<RuntimeBuilder> {
        let _ = (self.remote_read_only, self.remote_timeout);
        let message = format!("this program cannot use the shared cache `{place}`");
        Err(Error::new(ErrorKind::Cache, message).with_help("build it with `--features remote`"))
    }
}
