//! What the tests share.

use beaver_runtime::jit::Jit;
use beaver_runtime::{
    Error, ErrorKind, PassContext, PassResult, Plan, Runtime, Step, pass, stock, version,
};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

pub(crate) const ADD: &str = include_str!("../inputs/add.mlir");
pub(crate) const LOOP: &str = include_str!("../inputs/loop.mlir");
pub(crate) const MATMUL: &str = include_str!("../inputs/matmul.mlir");

pub(crate) fn input(name: &str) -> String {
    format!("{}/tests/inputs/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The paths of the files in a folder of `tests/programs`, sorted.
pub(crate) fn programs_in(folder: &str) -> Vec<String> {
    let files =
        std::fs::read_dir(format!("{}/tests/programs/{folder}", env!("CARGO_MANIFEST_DIR")));
    let mut paths: Vec<_> =
        files.unwrap().map(|file| file.unwrap().path().display().to_string()).collect();
    paths.sort();
    assert!(!paths.is_empty(), "{folder}");
    paths
}

/// The rest of the line that starts with `// NAME`.
pub(crate) fn header<'s>(source: &'s str, name: &str) -> Option<&'s str> {
    let rests = source.lines().filter_map(|line| line.strip_prefix("// ")?.strip_prefix(name));
    rests.map(|rest| rest.trim_start_matches(':')).find_map(|rest| rest.strip_prefix(' '))
}

/// A runtime with a memory cache of its own.
pub(crate) fn runtime() -> Runtime {
    Runtime::builder().no_disk_cache().build().unwrap()
}

pub(crate) fn plan(step: impl Into<Step>) -> Plan {
    Plan::new().add_pass(step).unwrap()
}

#[track_caller]
pub(crate) fn optimised(plan: &Plan, source: &str) -> String {
    runtime().compile(plan, source).unwrap().text().unwrap()
}

#[track_caller]
pub(crate) fn jit(source: &str) -> Jit {
    let runtime = runtime();
    runtime.jit(&runtime.compile(&stock::to_llvm(), source).unwrap()).unwrap()
}

/// Compares all of a message or a log with its file in `snapshots`.
macro_rules! snapshot {
    ($text:expr) => {
        crate::support::snapshot_settings().bind(|| insta::assert_snapshot!($text))
    };
}
pub(crate) use snapshot;

/// Hides what differs between checkouts, and what moves when a test is edited.
pub(crate) fn snapshot_settings() -> insta::Settings {
    let mut settings = insta::Settings::new();
    settings.set_omit_expression(true);
    settings.add_filter(r"/\S*/tests/inputs/", "tests/inputs/");
    settings.add_filter(r"(\S*/)?(\w+\.rs):\d+(:\d+)?", "$2:LINE");
    settings
}

#[track_caller]
pub(crate) fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn assert_error<T>(outcome: Result<T, Error>, kind: ErrorKind, parts: &[&str]) -> Error {
    let Err(error) = outcome else { panic!("expected an error with {parts:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert_has(&error, parts);
    error
}

static RUNS: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

/// Counts its runs under `key`, and warns, so that a test can see what did not run.
#[pass]
#[version(1)]
pub(crate) fn count_runs(cx: &mut PassContext, key: String) -> PassResult {
    *RUNS.lock().unwrap().entry(key).or_default() += 1;
    cx.op().warn("counted");
    Ok(())
}

pub(crate) fn counting(key: &str) -> Plan {
    plan(count_runs.option("key", key))
}

pub(crate) fn runs(key: &str) -> usize {
    RUNS.lock().unwrap().get(key).copied().unwrap_or(0)
}

/// A working directory with a cache in it.
pub(crate) struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output =
            command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Its standard output.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub(crate) fn fails(self, parts: &[&str]) {
        assert_eq!(self.code, Some(1), "{self:?}");
        assert_has(self.stderr, parts);
    }
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(&name), contents).unwrap();
        self.path(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// A new runtime on the sandbox's cache, as a new process would have.
    pub(crate) fn runtime(&self) -> Runtime {
        Runtime::builder().cache_dir(self.path("cache")).build().unwrap()
    }

    pub(crate) fn entries(&self) -> Vec<PathBuf> {
        let files = std::fs::read_dir(self.path("cache/beaver-entries"))
            .into_iter()
            .flatten()
            .map(|file| file.unwrap().path());
        let mut entries: Vec<_> = files
            .filter(|path| path.extension().is_some_and(|extension| extension == "entry"))
            .collect();
        entries.sort();
        entries
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os().filter(|(name, _)| {
            ["BEAVER_", "AWS_", "RUST_BACKTRACE"]
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
        }) {
            command.env_remove(name);
        }
        command
            .current_dir(self.0.path())
            .env("BEAVER_CACHE_DIR", self.path("cache"))
            .env("TMPDIR", self.0.path())
            .stdin(Stdio::null());
        command
    }

    pub(crate) fn beaver_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_beaver-under-test"));
        command.args(arguments);
        command
    }

    pub(crate) fn beaver(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.beaver_command(arguments))
    }

    /// Runs the program with the words of `line`.
    pub(crate) fn beaver_line(&self, line: &str) -> Ran {
        self.beaver(&Vec::from_iter(line.split(' ')))
    }

    /// Runs a line of the shell, which must succeed, and returns what it printed.
    #[track_caller]
    pub(crate) fn shell(&self, line: &str) -> String {
        Ran::of(
            self.command("bash")
                .args(["-c", line])
                .env("beaver", env!("CARGO_BIN_EXE_beaver-under-test")),
        )
        .ok()
    }

    /// What the differential tester printed, which must have found nothing wrong.
    #[track_caller]
    pub(crate) fn differential(&self, arguments: &[&str]) -> String {
        let ran = Ran::of(self.command(env!("CARGO_BIN_EXE_differential")).args(arguments));
        assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    /// Runs a program that is installed, or that is in the sandbox if its name starts with `./`.
    pub(crate) fn run(&self, line: &[&str]) -> Ran {
        let program = if line[0].starts_with("./") { self.path(line[0]) } else { line[0].into() };
        Ran::of(self.command(program).args(&line[1..]))
    }
}

/// One of the tools of the MLIR that the tests are linked with.
pub(crate) fn mlir_tool(name: &str) -> String {
    format!("{}/bin/{name}", env!("MLIR_SYS_220_PREFIX"))
}

/// Every Rust file in `directory`, at any depth.
pub(crate) fn rust_files(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|file| file.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|kind| kind == "rs"))
        .collect()
}
