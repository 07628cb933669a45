//! `beaver bisect`: the first action after which a check fails.

use super::console::print;
use super::job::{Session, describe};
use super::opt_driver::OptDriver;
use crate::ffi::Uninterrupted;
use crate::observe::{Action, Actions, CompileOptions};
use crate::support::{Error, ErrorKind, Result, write_file};
use std::process::{Command, Stdio};
use std::sync::mpsc;

pub(super) fn bisect(session: &Session<'_>, check: &str) -> Result<()> {
    let compile = |actions: Actions| {
        let options = CompileOptions::new().actions(actions);
        let source = session.input.as_source();
        let artifact = session.runtime.compile_with_driver(
            &session.plan,
            source,
            &options,
            &OptDriver::default(),
            &|| {},
        );
        artifact.map(|artifact| artifact.output_text())
    };
    let (sender, receiver) = mpsc::channel();
    let whole =
        compile(session.counted_actions().observe(move |action| _ = sender.send(action.clone())))?;
    let actions: Vec<Action> = receiver.try_iter().collect();
    let nothing_to_find =
        |message: &str, help: &str| Err(Error::new(ErrorKind::Input, message).with_help(help));
    if passes(check, &whole)? {
        let message = "give a command that exits with 0 only for good IR";
        return nothing_to_find("the check passes on the plan's result", message);
    }
    // `None` if the compile cannot do without the rest, as when a conversion is cut short.
    let is_good = |count: usize| {
        let verdict = compile(session.counted_actions().limit(count))
            .ok()
            .map(|ir| passes(check, &ir))
            .transpose()?;
        session.console.note(format!(
            "the first {count} of {} actions: {}",
            actions.len(),
            verdict.map_or("do not compile", |good| if good { "good" } else { "bad" })
        ));
        Ok::<_, Error>(verdict)
    };
    if is_good(0)? == Some(false) {
        return nothing_to_find(
            "the check fails even with every action skipped",
            "check that it passes on the input; a schedule's own edits are not actions",
        );
    }
    // Whole passes first, and then the patterns within one.
    let mut good = 0;
    let mut bad = actions.len();
    for whole_passes in [true, false] {
        // Pieces cannot be linked while only some are lowered, so a stop between passes may have to be passed over.
        let mut stops: Vec<_> = (good + 1..bad)
            .filter(|&count| !whole_passes || actions[count].tag == Action::PASS)
            .collect();
        while let Some(&middle) = stops.get(stops.len() / 2) {
            match is_good(middle)? {
                Some(true) => good = middle,
                Some(false) => bad = middle,
                None if whole_passes => {}
                None => break,
            }
            stops.retain(|&count| good < count && count < bad && count != middle);
        }
    }
    let enclosing_pass = actions.iter().take(good + 1).rfind(|action| action.tag == Action::PASS);
    let culprit = if bad > good + 1 { enclosing_pass } else { None }.or(actions.get(good));
    match culprit {
        Some(action) => print(format!("the check first fails after {}\n", describe(action))),
        None => nothing_to_find(
            "the compile has no action that counts",
            "check `--action-tag` and `--action-location`",
        ),
    }
}

fn passes(check: &str, ir: &str) -> Result<bool> {
    let failed = |cause| Error::io("run", "sh".as_ref(), cause);
    let _uninterrupted = Uninterrupted::begin();
    let file = tempfile::Builder::new().suffix(".mlir").tempfile().map_err(failed)?;
    write_file(file.path(), ir)?;
    let input = std::fs::File::open(file.path()).map_err(failed)?;
    let mut shell = Command::new("sh");
    shell.args(["-c", check, "check"]).arg(file.path());
    let status = shell.stdin(input).stdout(Stdio::null()).status().map_err(failed)?;
    if matches!(status.code(), Some(126 | 127)) {
        return Err(Error::new(ErrorKind::Io, format!("the shell cannot run `{check}`"))
            .with_help("check the command's name and permissions"));
    }
    Ok(status.success())
}
