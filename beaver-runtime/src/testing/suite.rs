//! Runs LLVM's `lit` on a folder, with a configuration of Beaver's.

use super::check::{llvm_tools, scratch};
use crate::support::{Error, ErrorKind, Result, write_file};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A folder of `.mlir` files with `RUN` lines, for one `#[test]` to run.
///
/// LLVM's `lit` runs them with `bash`, so all its directives and substitutions work, and so does a `lit.local.cfg`.
/// LLVM's tools, such as `FileCheck` and `not`, are found. A folder named `Inputs` holds no tests.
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

/// What `lit` writes about a run.
#[derive(Deserialize)]
struct Results {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    code: String,
    output: String,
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
        let scratch = scratch()?;
        let tests = self.run_lit(scratch.path())?;
        let link = scratch.path().join("source").display().to_string();
        let has_failed = |test: &&Test| {
            !["PASS", "FLAKYPASS", "XFAIL", "UNSUPPORTED"].contains(&test.code.as_str())
        };
        let describe = |test: &Test| {
            let file = self.folder.join(test.name.trim_start_matches("suite :: "));
            let output = test.output.replace(&link, &self.folder.display().to_string());
            format!("{}: {}\n{}\n", file.display(), test.code, output.trim_end())
        };
        let failures = Vec::from_iter(tests.iter().filter(has_failed).map(describe));
        if tests.is_empty() {
            let message = format!("`{}` has no `.mlir` file", self.folder.display());
            return Err(
                Error::new(ErrorKind::Input, message).with_help("name the folder of your tests")
            );
        } else if !failures.is_empty() {
            let message = format!(
                "{} of {} tests failed\n\n{}",
                failures.len(),
                tests.len(),
                failures.join("\n")
            );
            return Err(Error::new(ErrorKind::Verify, message));
        }
        Ok(tests.len())
    }

    /// `lit` puts paths into commands without quotes, so it reaches the folder and the tools through links with plain names.
    fn run_lit(&self, scratch: &Path) -> Result<Vec<Test>> {
        let link = |target: &Path, link: PathBuf| {
            let target = target.canonicalize().map_err(|cause| Error::io("find", target, cause))?;
            std::os::unix::fs::symlink(target, &link)
                .map_err(|cause| Error::io("write", &link, cause))
        };
        let tools = scratch.join("tools");
        std::fs::create_dir(&tools).map_err(|cause| Error::io("create", &tools, cause))?;
        link(&self.folder, scratch.join("source"))?;
        for (name, program) in &self.tools {
            link(program, tools.join(name))?;
        }
        write_file(&scratch.join("lit.cfg.py"), include_str!("lit.cfg.py"))?;
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths(
            [tools, llvm_tools()].into_iter().chain(std::env::split_paths(&inherited)),
        );
        let results = scratch.join("results.json");
        let mut lit = Command::new("lit");
        lit.env("PATH", path.unwrap_or(inherited))
            .args(["--order=lexical", "--output"])
            .arg(&results)
            .arg(scratch);
        let ran = lit.stdin(Stdio::null()).output().map_err(|cause| {
            Error::io("run", Path::new("lit"), cause).with_help(
                "install LLVM's tools, on Debian as `llvm-22-tools`, or `pip install lit`",
            )
        })?;
        let complaint = String::from_utf8_lossy(&ran.stderr);
        match std::fs::read(results)
            .ok()
            .and_then(|json| serde_json::from_slice::<Results>(&json).ok())
        {
            Some(results) => Ok(results.tests),
            None if walkdir::WalkDir::new(&self.folder)
                .into_iter()
                .flatten()
                .all(|entry| entry.path().extension().is_none_or(|kind| kind != "mlir")) =>
            {
                Ok(Vec::new())
            }
            None => Err(Error::new(
                ErrorKind::Input,
                format!("`lit` cannot run the suite: {}", complaint.trim()),
            )
            .with_help("check any `lit.local.cfg` in it")),
        }
    }
}
