//! Runs the `RUN` lines of each file in a folder, as LLVM's `lit` would.

use super::check::{llvm_tools, scratch};
use crate::base::error::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A folder of `.mlir` files with `RUN` lines, for one `#[test]` to run.
///
/// Each line is a command for `bash`, and goes on in the next if it ends in `\`. In it, `%s` is the file, `%S` its
/// folder, `%t` a path for it to write, and `%%` a percent sign. LLVM's tools, such as `FileCheck` and `not`, are found.
///
/// ```no_run
/// # macro_rules! env { ($name:literal) => { "" } }
/// beaver_runtime::testing::Suite::new("tests/lit").tool("my-opt", env!("CARGO_BIN_EXE_my-opt")).run();
/// ```
#[derive(Clone, Debug)]
#[must_use = "a suite does nothing until it is run"]
pub struct Suite {
    folder: PathBuf,
    tools: Vec<(String, PathBuf)>,
}

fn commands(text: &str) -> Vec<String> {
    let lines: Vec<_> =
        text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim())).collect();
    lines.join("\n").replace("\\\n", " ").lines().map(str::to_owned).collect()
}

impl Suite {
    /// The files in `folder`, at any depth.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), tools: Vec::new() }
    }

    /// Lets the lines call `program` as `name`.
    pub fn tool(mut self, name: impl Into<String>, program: impl Into<PathBuf>) -> Self {
        self.tools.push((name.into(), program.into()));
        self
    }

    /// Runs every file.
    ///
    /// # Panics
    ///
    /// If [`try_run`](Self::try_run) fails.
    #[track_caller]
    pub fn run(&self) {
        if let Err(error) = self.try_run() {
            panic!("{error}");
        }
    }

    /// Runs every file, and returns how many there are.
    ///
    /// # Errors
    ///
    /// If there is none, or a file has no `RUN` line or one that fails. The error lists each such file.
    pub fn try_run(&self) -> Result<usize> {
        let absolute =
            |path: &Path| path.canonicalize().map_err(|cause| Error::io("find", path, cause));
        let (tools, mut files) = (scratch()?, Vec::new());
        for (name, program) in &self.tools {
            std::os::unix::fs::symlink(absolute(program)?, tools.path().join(name))
                .map_err(|cause| Error::io("name the tool", Path::new(name), cause))?;
        }
        for entry in walkdir::WalkDir::new(absolute(&self.folder)?).sort_by_file_name() {
            let path =
                entry.map_err(|cause| Error::io("read", &self.folder, cause.into()))?.into_path();
            files.extend(path.extension().is_some_and(|kind| kind == "mlir").then_some(path));
        }
        let failures: Vec<_> = files
            .iter()
            .filter_map(|file| {
                Some(format!(
                    "{}: {}",
                    file.display(),
                    run_file(file, tools.path()).err()?.message()
                ))
            })
            .collect();
        match (files.len(), failures.len()) {
            (0, _) => Err(Error::new(
                ErrorKind::Input,
                format!("`{}` has no `.mlir` file", self.folder.display()),
            )
            .with_help("name the folder of your tests")),
            (count, 0) => Ok(count),
            (count, failed) => Err(Error::new(
                ErrorKind::Verify,
                format!("{failed} of {count} tests failed\n\n{}", failures.join("\n")),
            )),
        }
    }
}

fn run_file(file: &Path, tools: &Path) -> Result<()> {
    let bytes = std::fs::read(file).map_err(|cause| Error::io("read", file, cause))?;
    let (commands, directory) = (commands(&String::from_utf8_lossy(&bytes)), scratch()?);
    if commands.is_empty() {
        return Err(Error::new(
            ErrorKind::Input,
            "it has no `RUN:` line in UTF-8; add one, or move the file out of the suite",
        ));
    }
    let quoted =
        |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
    let substituted = |piece: &str| match piece.split_at_checked(1) {
        Some(("s", rest)) => quoted(file) + rest,
        Some(("S", rest)) => quoted(file.parent().unwrap_or(file)) + rest,
        Some(("t", rest)) => quoted(&directory.path().join("scratch")) + rest,
        _ => format!("%{piece}"),
    };
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(
        [tools.to_owned(), llvm_tools()].into_iter().chain(std::env::split_paths(&inherited)),
    )
    .unwrap_or(inherited);
    for command in commands {
        let expand = |run: &str| {
            run.split('%')
                .enumerate()
                .map(
                    |(index, piece)| if index == 0 { piece.to_owned() } else { substituted(piece) },
                )
                .collect::<String>()
        };
        let line = command.split("%%").map(expand).collect::<Vec<_>>().join("%");
        let mut shell = Command::new("bash");
        shell
            .args(["-o", "pipefail", "-c", &line])
            .env("PATH", &path)
            .env("BEAVER_CACHE_DIR", directory.path().join("cache"));
        let ran = shell
            .current_dir(directory.path())
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| Error::io("run", Path::new("bash"), cause))?;
        if !ran.status.success() {
            return Err(Error::new(
                ErrorKind::Verify,
                format!("`{command}` failed\n{}", String::from_utf8_lossy(&ran.stderr)),
            ));
        }
    }
    Ok(())
}
