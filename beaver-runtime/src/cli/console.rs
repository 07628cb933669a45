//! Results go to standard output, and all else to standard error.

use super::arguments::MessageFormat;
use crate::support::{Diagnostic, Error, Result, render};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use std::io::{self, IsTerminal, Write};

/// A reader that has gone has seen all that it wanted, so that is no failure.
pub(super) fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes.as_ref()).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write to", "standard output".as_ref(), cause))
        }
        _ => Ok(()),
    }
}

#[derive(Clone)]
pub(super) struct Console {
    format: MessageFormat,
    is_coloured: bool,
    /// One line that is redrawn, and shows only on a terminal.
    progress: ProgressBar,
}

impl Console {
    pub(super) fn new(format: MessageFormat, is_coloured: Option<bool>) -> Self {
        let is_watched = format == MessageFormat::Human && io::stderr().is_terminal();
        let style = || {
            ProgressStyle::with_template("{elapsed:>4} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner())
        };
        let progress = if is_watched {
            ProgressBar::no_length().with_style(style())
        } else {
            ProgressBar::hidden()
        };
        Self {
            format,
            is_coloured: is_coloured.unwrap_or_else(|| {
                is_watched && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            }),
            progress,
        }
    }

    pub(super) fn progress(&self, message: impl FnOnce() -> String) {
        if !self.progress.is_hidden() {
            self.progress.set_message(message());
        }
    }

    pub(super) fn end_progress(&self) {
        self.progress.finish_and_clear();
    }

    fn write(&self, kind: &str, mut data: Value, rendered: String) {
        let line = if self.format == MessageFormat::Json {
            (data["type"], data["rendered"]) = (kind.into(), rendered.into());
            data.to_string()
        } else {
            rendered
        };
        // There is nowhere left to report a failure to write here.
        self.progress.suspend(|| _ = io::stderr().write_all((line + "\n").as_bytes()));
    }

    pub(super) fn error(&self, error: &Error) {
        self.end_progress();
        self.write("error", json!(error), render::error(error, self.is_coloured));
    }

    pub(super) fn diagnostic(&self, diagnostic: &Diagnostic) {
        self.write(
            "diagnostic",
            json!(diagnostic),
            render::diagnostic(diagnostic, self.is_coloured),
        );
    }

    pub(super) fn note(&self, text: impl Into<String>) {
        self.write("note", json!({}), text.into());
    }
}
