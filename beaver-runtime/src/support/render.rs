//! Draws errors and diagnostics as rustc does.

use super::diagnostic::{Diagnostic, Location, Severity, StepPath};
use super::error::Error;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use std::fmt;

pub(crate) fn diagnostic(diagnostic: &Diagnostic, coloured: bool) -> String {
    let footer: Vec<_> =
        diagnostic.step.iter().map(|step| (Level::NOTE, step_note(step))).collect();
    draw(diagnostic, &footer, coloured)
}

/// MLIR's own reason leads, since it has the place. What Beaver was doing follows as a note.
pub(crate) fn error(error: &Error, coloured: bool) -> String {
    let own = Diagnostic::new(Severity::Error, error.message());
    let lead = error.cause().unwrap_or(&own);
    let mut footer = Vec::new();
    if lead.message != own.message {
        footer.push((Level::NOTE, own.message.clone()));
    }
    footer.extend(error.step().map(|step| (Level::NOTE, step_note(step))));
    footer.extend(error.help().map(|help| (Level::HELP, help.to_owned())));
    let earlier = error.diagnostics().iter().filter(|earlier| !earlier.is_error());
    let mut parts: Vec<_> = earlier.map(|earlier| diagnostic(earlier, coloured)).collect();
    parts.push(draw(lead, &footer, coloured));
    parts.join("\n")
}

fn step_note(step: &StepPath) -> String {
    match &step.origin {
        Some(origin) => format!("in step `{}`, declared at {origin}", step.path),
        None => format!("in step `{}`", step.path),
    }
}

fn draw(diagnostic: &Diagnostic, footer: &[(Level<'static>, String)], coloured: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
        Severity::Remark => Level::INFO.with_name("remark"),
    };
    let mut main = place(
        Group::with_title(level.primary_title(&diagnostic.message)),
        diagnostic.location.as_ref(),
    );
    let (here, elsewhere): (Vec<_>, Vec<_>) = diagnostic
        .notes
        .iter()
        .partition(|note| note.location.is_none() || note.location == diagnostic.location);
    main = main.elements(here.iter().map(|note| Level::NOTE.message(&note.message)));
    main = main.elements(footer.iter().map(|(level, text)| level.clone().message(text)));
    let notes = elsewhere.iter().map(|note| {
        place(Group::with_title(Level::NOTE.secondary_title(&note.message)), note.location.as_ref())
    });
    let groups: Vec<_> = std::iter::once(main).chain(notes).collect();
    let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&groups)
}

fn place<'a>(group: Group<'a>, location: Option<&'a Location>) -> Group<'a> {
    let Some(Location { file, line, column, text }) = location else { return group };
    let (line, column) = (*line as usize, *column as usize);
    let Some(text) = text.as_ref().filter(|text| !text.is_empty()) else {
        return group.element(Origin::path(file).line(line).char_column(column));
    };
    let start = text.floor_char_boundary(column.saturating_sub(1));
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_.%@!#\"".contains(c);
    let word = text[start..].find(|c| !is_in_word(c)).unwrap_or(text.len() - start);
    let caret = AnnotationKind::Primary.span(start..start + word);
    group.element(Snippet::source(text).path(file).line_start(line).annotation(caret))
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&diagnostic(self, false))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&error(self, false))
    }
}

// `unwrap` and a failing `main` print `Debug`, and their reader needs the remedy too.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
