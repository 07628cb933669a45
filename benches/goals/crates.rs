//! Crates of a user's, which the benchmarks write and have Cargo build.

use crate::time;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub(crate) struct Crate {
    directory: PathBuf,
    environment: Vec<(&'static str, &'static str)>,
}

/// The line of a manifest for one of Beaver's crates.
pub(crate) fn dependency(name: &str, features: &[&str]) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    format!("{name} = {{ path = {path:?}, features = {features:?} }}\n")
}

impl Crate {
    /// `rest` is its manifest after the package. Those of one name share what is built, also between runs.
    pub(crate) fn new(name: &str, rest: &str) -> Self {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::create_dir_all(directory.join("src")).unwrap();
        let made = Self { directory, environment: Vec::new() };
        made.write(
            "Cargo.toml",
            &format!("[package]\nname = \"user\"\nedition = \"2024\"\n[workspace]\n{rest}"),
        );
        made.write("Cargo.lock", include_str!("../../Cargo.lock"));
        made
    }

    pub(crate) fn with_variable(mut self, name: &'static str, value: &'static str) -> Self {
        self.environment.push((name, value));
        self
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.directory.join(file)
    }

    pub(crate) fn write(&self, file: &str, text: &str) {
        std::fs::write(self.path(file), text).unwrap();
    }

    pub(crate) fn cargo(&self, command: &str) -> Duration {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([command, "--quiet"]).current_dir(&self.directory);
        cargo.envs(self.environment.iter().copied());
        cargo.env_remove("CARGO_TARGET_DIR").env_remove("BEAVER_CACHE_DIR");
        time(|| assert!(cargo.status().unwrap().success()))
    }
}
