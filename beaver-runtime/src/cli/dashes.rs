//! Rewrites a command line in mlir-opt's style into one that clap reads.
//!
//! LLVM's flags take one dash or two, and every pass is a flag. So a word with one dash is a short flag only if it is a
//! single letter, or a level such as `-O2`.

use super::arguments::PASS_FLAG;
use super::opt_flags::remedy;
use beaver_plan::__internal::{catalogue, closest, decode};
use clap::error::ErrorKind;
use clap::{Arg, Command};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

pub(super) fn pass_names() -> Vec<&'static str> {
    let own = beaver_plan::passes();
    catalogue().entries.keys().copied().chain(own.iter().map(|pass| pass.name())).collect()
}

pub(super) fn is_pass(name: &str) -> bool {
    catalogue().get(name).is_some() || beaver_plan::passes().iter().any(|pass| pass.name() == name)
}

/// The compiler that the flag `name` runs. A pass of that name wins.
pub(super) fn compiler_of_flag(name: &str) -> Option<String> {
    let wanted = name.replace('-', "_");
    let exists =
        !is_pass(name) && beaver_plan::compilers().iter().any(|compiler| compiler.name() == wanted);
    exists.then_some(wanted)
}

fn long<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command
        .get_arguments()
        .find(|flag| flag.get_long_and_visible_aliases().is_some_and(|names| names.contains(&name)))
}

fn short<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    let letter = name.parse().ok()?;
    command.get_arguments().find(|flag| flag.get_short() == Some(letter))
}

fn takes_next_word(flag: &Arg) -> bool {
    flag.get_action().takes_values() && !flag.is_require_equals_set()
}

fn refuse(command: &Command, name: &str) -> clap::Error {
    let flags =
        command.get_arguments().filter(|flag| !flag.is_hide_set()).filter_map(Arg::get_long);
    let mut known = Vec::from_iter(pass_names().into_iter().map(str::to_owned));
    known.extend(flags.map(str::to_owned));
    known.extend(beaver_plan::compilers().iter().map(|compiler| compiler.name().replace('_', "-")));
    let nearest = closest(name, known.iter().map(String::as_str))
        .map(|nearest| format!("did you mean `--{nearest}`?"));
    let other = "a value follows its flag after a space or `=`; `beaver plan passes` lists the passes; in place of LLVM's own flags, use `--target`, `--cpu`, `--features` and `-O`";
    let help = remedy(name).or(nearest.as_deref()).unwrap_or(other);
    let message = format!("`--{name}` is no flag or pass of this program\n\n  tip: {help}");
    command.clone().error(ErrorKind::UnknownArgument, message)
}

/// Puts the words of each file `@FILE` in its place, split as a shell would. As in LLVM, a word that names no file stays.
pub(super) fn with_response_files(
    command: &Command,
    given: impl Iterator<Item = OsString>,
) -> Result<Vec<OsString>, clap::Error> {
    const DEEPEST: usize = 32;
    let mut pending = Vec::from_iter(given.map(|word| (word, 0)));
    pending.reverse();
    let mut words = Vec::from_iter(pending.pop().map(|(program, _)| program));
    while let Some((word, depth)) = pending.pop() {
        let Some(path) = word
            .to_str()
            .and_then(|word| word.strip_prefix('@'))
            .filter(|path| std::path::Path::new(path).exists())
        else {
            words.push(word);
            continue;
        };
        let refuse = |cause: &str| {
            command
                .clone()
                .error(ErrorKind::Io, format!("cannot take arguments from `{path}`: {cause}"))
        };
        let bytes = std::fs::read(path).map_err(|cause| refuse(&cause.to_string()))?;
        let text = decode(&bytes).map_err(|problem| refuse(&problem.message))?;
        let inner =
            shlex::bytes::split(&text).ok_or_else(|| refuse("a quotation is never closed"))?;
        if depth == DEEPEST {
            return Err(refuse("it includes itself"));
        }
        pending.extend(inner.into_iter().rev().map(|word| (OsString::from_vec(word), depth + 1)));
    }
    Ok(words)
}

/// `command` must be built.
pub(super) fn rewrite(
    mut command: &Command,
    mut given: impl Iterator<Item = OsString>,
) -> Result<Vec<OsString>, clap::Error> {
    let mut words = Vec::from_iter(given.next());
    while let Some(word) = given.next() {
        let text = word.to_string_lossy().into_owned();
        if text == "--" {
            words.extend([word].into_iter().chain(given));
            break;
        }
        let Some(flag) = text.strip_prefix('-').filter(|flag| !flag.is_empty()) else {
            command = command.find_subcommand(&word).unwrap_or(command);
            words.push(word);
            continue;
        };
        let has_two_dashes = flag.starts_with('-');
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let name = flag.split('=').next().unwrap_or(flag);
        let (word, known) = match long(command, name) {
            Some(known) if has_two_dashes => (word, Some(known)),
            _ if ["help-hidden", "help-list", "help-list-hidden"].contains(&name) => {
                ("--help".into(), None)
            }
            _ if !has_two_dashes && let Some(known) = short(command, name) => (word, Some(known)),
            _ if long(command, PASS_FLAG).is_none() => (word, None),
            _ if is_pass(name) => (format!("--{PASS_FLAG}={flag}").into(), None),
            Some(known) => (OsString::from_iter(["-".into(), word]), Some(known)),
            None if compiler_of_flag(name).is_some() => {
                (format!("--{PASS_FLAG}={flag}").into(), None)
            }
            None if !has_two_dashes && matches!(name.as_bytes(), [b'O', b'0'..=b'9']) => {
                (word, None)
            }
            None => return Err(refuse(command, name)),
        };
        words.push(word);
        if name == flag && known.is_some_and(takes_next_word) {
            words.extend(given.next());
        }
    }
    Ok(words)
}
