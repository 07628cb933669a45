//! Keeps a command from writing over a file that it reads.

use super::arguments::{Command, Job};
use crate::support::{Error, ErrorKind, Result};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Tells files apart under any of their names. Only a plain file can be lost.
fn identity(path: &Path) -> Option<(u64, u64)> {
    let metadata = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file)?;
    Some((metadata.dev(), metadata.ino()))
}

fn source(job: &Job) -> PathBuf {
    job.input.clone().filter(|path| path != "-").unwrap_or_else(|| "/dev/stdin".into())
}

/// The files that make up the plan.
fn plan_files(job: &Job) -> Vec<PathBuf> {
    let plan = &job.plan;
    let named = plan
        .plan
        .iter()
        .filter(|name| beaver_plan::compiler(name).is_err())
        .chain(&plan.link)
        .map(PathBuf::from);
    named
        .chain(plan.schedule.iter().chain(&plan.schedule_library).chain(&plan.dialect).cloned())
        .collect()
}

pub(super) fn check(command: &Command) -> Result<()> {
    let mut read = Vec::new();
    let mut written = Vec::new();
    let job = match command {
        Command::Opt(options) => {
            // It may rewrite its source in place, as mlir-opt does, and no other file.
            let is_in_place =
                |output: &&PathBuf| identity(output) == identity(&source(&options.job));
            written.extend(options.output.iter().filter(|output| !is_in_place(output)));
            &options.job
        }
        Command::Run(options) => {
            let data = &options.data;
            read.extend(data.arguments.iter().chain(&data.expected).cloned());
            read.extend(options.shared_libs.iter().map(PathBuf::from));
            written.extend(&data.results);
            &options.job
        }
        Command::Build { job, output, header, .. } => {
            written.extend(header.iter().chain([output]));
            job
        }
        Command::Tune(options) => {
            written.extend(options.svg.iter().chain([&options.output]));
            &options.job
        }
        Command::Check(options) => {
            read.extend(
                options.arguments.iter().cloned().chain(options.name.iter().map(PathBuf::from)),
            );
            written.extend(&options.shrunk);
            &options.job
        }
        Command::Bisect { job, .. } => job,
        _ => return Ok(()),
    };
    read.push(source(job));
    read.extend(plan_files(job));
    // Tuning on from earlier choices gives a file that has those too.
    if !matches!(command, Command::Tune(_)) {
        read.extend(job.plan.choices.iter().cloned());
    }
    written.extend(job.observers.report.iter().chain(&job.observers.trace));
    written
        .into_iter()
        .filter(|output| *output != Path::new("-"))
        .try_for_each(|output| check_apart(output, &read))
}

pub(super) fn check_apart(output: &Path, read: &[PathBuf]) -> Result<()> {
    if identity(output)
        .is_some_and(|output| read.iter().any(|input| identity(input) == Some(output)))
    {
        let message =
            format!("`{}` is an input of this command, and would be replaced", output.display());
        return Err(Error::new(ErrorKind::Io, message).with_help("give the output another name"));
    }
    Ok(())
}
