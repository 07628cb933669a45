//! What `defcompiler!` expands to: constant data that gives both the plan and its identity.

use crate::callback::{Callback, Descriptor, Kind};
use crate::const_check::compare;
use crate::dialect::Dialect;
use crate::error::{PlanError, Problem};
use crate::file::{malformed, read_options, read_step};
use crate::identity::{Identity, identity_from_bytes};
use crate::json::parse;
use crate::plan::{Contents, Plan};
use crate::step::{Draft, Origin, Step, new_origin};
use sha2_const_stable::Sha256;
use std::cmp::Ordering;

/// A block-form compiler.
pub struct Block {
    pub name: &'static str,
    pub file: &'static str,
    pub steps: &'static [Piece],
    pub entries: &'static [Entry],
    /// The two results of [`settings_json`](crate::declaration::settings_json).
    pub settings: &'static str,
    pub runs: [&'static str; 4],
}

/// Implemented by the struct that stands beside a block-form compiler's function.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a compiler in block form",
    label = "cannot be included",
    note = "an expression-form compiler has no compile-time identity; write this one as an expression too, with `Plan::include`"
)]
pub trait IsBlock {
    const BLOCK: &'static Block;
}

/// A statement that adds steps. `at` is its line and column.
pub enum Piece {
    /// Steps as they are declared and, if that differs, as a plan file has them; both comma-separated.
    Literal {
        declaration: &'static str,
        stored: &'static str,
        at: (u32, u32),
    },
    /// `op` is quoted as JSON.
    Nested {
        op: &'static str,
        steps: &'static [Piece],
        at: (u32, u32),
    },
    /// `options` is a JSON object, or empty.
    Callback {
        callback: Callback,
        options: &'static str,
        at: (u32, u32),
    },
    Include(&'static Block),
}

#[derive(Clone, Copy)]
pub enum Section {
    Choices,
    Dialects,
    Uses,
}

/// A named item that `include` merges. Names and values are JSON.
pub enum Entry {
    Choice {
        name: &'static str,
        quoted: &'static str,
        value: &'static str,
    },
    Dialect {
        name: &'static str,
        quoted: &'static str,
        digest: &'static str,
        text: &'static str,
        file: Option<&'static str>,
    },
    Use(Callback),
}

impl Entry {
    pub(crate) const fn name(&self) -> &'static str {
        match self {
            Self::Choice { name, .. } | Self::Dialect { name, .. } => name,
            Self::Use(callback) => callback.0.name,
        }
    }

    const fn is_in(&self, section: Section) -> bool {
        matches!(
            (self, section),
            (Self::Choice { .. }, Section::Choices)
                | (Self::Dialect { .. }, Section::Dialects)
                | (Self::Use(_), Section::Uses)
        )
    }

    /// Whether two entries of one section and name say the same.
    const fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Choice { value: left, .. }, Self::Choice { value: right, .. })
            | (Self::Dialect { digest: left, .. }, Self::Dialect { digest: right, .. }) => {
                compare(left, right).is_eq()
            }
            (Self::Use(left), Self::Use(right)) => {
                compare(left.0.json[2], right.0.json[2]).is_eq()
                    && compare(left.0.fingerprint, right.0.fingerprint).is_eq()
            }
            _ => false,
        }
    }
}

/// The declaration's hash so far, and whether the list being written is still empty.
struct Writer(Sha256, bool);

impl Writer {
    const fn text(self, text: &str) -> Self {
        Self(self.0.update(text.as_bytes()), self.1)
    }

    const fn open(self, text: &str) -> Self {
        Self(self.text(text).0, true)
    }

    const fn element(self, text: &str) -> Self {
        let separator = if self.1 { "" } else { "," };
        Self(self.text(separator).text(text).0, false)
    }

    const fn steps(mut self, mut pieces: &[Piece]) -> Self {
        while let [piece, rest @ ..] = pieces {
            self = match piece {
                Piece::Literal { declaration, .. } => self.element(declaration),
                Piece::Nested { op, steps, .. } => self
                    .element("{\"nested\":")
                    .text(op)
                    .open(",\"steps\":[")
                    .steps(steps)
                    .text("]}"),
                Piece::Callback { callback, options, .. } => {
                    let [head, _, version] = callback.0.json;
                    self = self.element(head);
                    if !options.is_empty() {
                        self = self.text("\"options\":").text(options).text(",");
                    }
                    self.text("\"version\":").text(version).text("}")
                }
                Piece::Include(block) => self.steps(block.steps),
            };
            pieces = rest;
        }
        self
    }

    const fn section(
        mut self,
        block: &Block,
        section: Section,
        opening: &str,
        closing: &str,
    ) -> Self {
        let mut next = block.first_after(section, None);
        if next.is_none() {
            return self;
        }
        self = self.open(opening);
        while let Some(entry) = next {
            self = match entry {
                Entry::Choice { quoted, value, .. }
                | Entry::Dialect { quoted, digest: value, .. } => {
                    self.element(quoted).text(":").text(value)
                }
                Entry::Use(callback) => self.used(callback.0),
            };
            next = block.first_after(section, Some(entry.name()));
        }
        self.text(closing)
    }

    const fn used(mut self, callback: &Descriptor) -> Self {
        self = self
            .element(callback.json[1])
            .text(":{\"kind\":\"")
            .text(callback.kind.name())
            .text("\",");
        if matches!(callback.kind, Kind::Extension) {
            self = self.open("\"ops\":[");
            let mut members = callback.members;
            while let [op, rest @ ..] = members {
                self = self.element("[").text(op.0.json[1]).text(",").text(op.0.json[2]).text("]");
                members = rest;
            }
            self = Self(self.text("],").0, false);
        }
        self.text("\"version\":").text(callback.json[2]).text("}")
    }
}

impl Block {
    /// Hashes the same bytes as [`Plan::declaration`], in a constant expression.
    pub const fn identity(&self) -> Identity {
        let writer = Writer(Sha256::new(), true)
            .text(self.runs[0])
            .section(self, Section::Choices, "\"choices\":{", "},")
            .text(self.runs[1])
            .section(self, Section::Dialects, "\"dialects\":{", "},")
            .open(self.runs[2])
            .steps(self.steps)
            .text(self.runs[3])
            .section(self, Section::Uses, ",\"uses\":{", "}")
            .text("}");
        identity_from_bytes(writer.0.finalize())
    }

    /// The entry with the least name above `after`, here or in an included block. Constant
    /// expressions cannot allocate, so this stands in for sorting.
    const fn first_after(&self, section: Section, after: Option<&str>) -> Option<&'static Entry> {
        const fn lesser(
            best: Option<&'static Entry>,
            other: Option<&'static Entry>,
        ) -> Option<&'static Entry> {
            match (best, other) {
                (Some(best), Some(other)) if compare(other.name(), best.name()).is_lt() => {
                    Some(other)
                }
                (None, other) => other,
                (best, _) => best,
            }
        }
        let (mut best, mut entries, mut pieces) = (None, self.entries, self.steps);
        while let [entry, rest @ ..] = entries {
            let order = match after {
                Some(after) => compare(entry.name(), after),
                None => Ordering::Greater,
            };
            if entry.is_in(section) && order.is_gt() {
                best = lesser(best, Some(entry));
            }
            entries = rest;
        }
        while let [piece, rest @ ..] = pieces {
            if let Piece::Include(block) = piece {
                best = lesser(best, block.first_after(section, after));
            }
            pieces = rest;
        }
        best
    }

    /// An entry whose name is given another value here or in an included block.
    pub(crate) const fn conflict(&self, section: Section) -> Option<&'static Entry> {
        let mut next = self.first_after(section, None);
        while let Some(entry) = next {
            if self.contradicts(section, entry) {
                return next;
            }
            next = self.first_after(section, Some(entry.name()));
        }
        None
    }

    const fn contradicts(&self, section: Section, wanted: &Entry) -> bool {
        let (mut entries, mut pieces) = (self.entries, self.steps);
        while let [entry, rest @ ..] = entries {
            if entry.is_in(section)
                && compare(entry.name(), wanted.name()).is_eq()
                && !entry.agrees_with(wanted)
            {
                return true;
            }
            entries = rest;
        }
        while let [piece, rest @ ..] = pieces {
            if matches!(piece, Piece::Include(block) if block.contradicts(section, wanted)) {
                return true;
            }
            pieces = rest;
        }
        false
    }

    /// Builds the plan, through the same validator as any other.
    pub fn plan(&self) -> Result<Plan, PlanError> {
        let mut contents = Contents { name: Some(self.name), ..Contents::default() };
        contents.settings = parse(self.settings).map_err(malformed)?;
        PlanError::check(contents.settings.check())?;
        { contents.limits }.with_plan_stack(|| {
            let steps = self.drafts(self.steps, &mut contents)?;
            self.add_entries(&mut contents)?;
            contents.append_exactly(steps)
        })?;
        Ok(contents.into())
    }

    fn add_entries(&self, contents: &mut Contents) -> Result<(), PlanError> {
        for entry in self.entries {
            match entry {
                Entry::Choice { quoted, value, .. } => {
                    contents.merge_choices(
                        &parse(&format!("{{{quoted}:{value}}}")).map_err(malformed)?,
                    )?;
                }
                Entry::Dialect { text, file, .. } => {
                    let mut dialect = Dialect::text(text)?;
                    dialect.file = file.map(str::to_owned);
                    contents.add_dialect(dialect)?;
                }
                Entry::Use(callback) => contents.add_use(callback.link())?,
            }
        }
        Ok(())
    }

    fn origin(&self, (line, column): (u32, u32)) -> Origin {
        new_origin(self.file, line, column)
    }

    fn drafts(&self, pieces: &[Piece], contents: &mut Contents) -> Result<Vec<Step>, PlanError> {
        let mut steps = Vec::new();
        for piece in pieces {
            match *piece {
                Piece::Literal { declaration, stored, at } => {
                    let list = if stored.is_empty() { declaration } else { stored };
                    for step in parse::<Vec<_>>(&format!("[{list}]")).map_err(malformed)? {
                        steps.push(read_step(step)?.or_origin(&self.origin(at)));
                    }
                }
                Piece::Nested { op, steps: inner, at } => {
                    let draft = Draft::Nested {
                        op: parse(op).map_err(malformed)?,
                        steps: self.drafts(inner, contents)?,
                    };
                    steps.push(Step::from(draft).or_origin(&self.origin(at)));
                }
                Piece::Callback { callback, options, at } => {
                    let mut step = Step::from(callback).or_origin(&self.origin(at));
                    if !options.is_empty() {
                        step.options = read_options(parse(options).map_err(malformed)?, false)?;
                    }
                    steps.push(step);
                }
                Piece::Include(block) => {
                    steps.extend(block.drafts(block.steps, contents)?);
                    block.add_entries(contents)?;
                }
            }
        }
        Ok(steps)
    }
}

/// What the expression of an expression-form compiler may give.
#[diagnostic::on_unimplemented(
    message = "a compiler's expression must give a plan, not `{Self}`",
    label = "expected `Plan` or `Result<Plan, PlanError>`"
)]
pub trait IntoPlan: Sized {
    fn into_result(self) -> Result<Plan, PlanError>;

    fn into_plan(self, name: &'static str) -> Result<Plan, PlanError> {
        let plan = self.into_result()?;
        plan.validate()?;
        Ok(plan.with_stack(|| {
            Contents { name: Some(name), ..crate::plan::contents(&plan).clone() }.into()
        }))
    }
}

impl IntoPlan for Plan {
    fn into_result(self) -> Result<Plan, PlanError> {
        Ok(self)
    }
}

impl<E: std::fmt::Display + 'static> IntoPlan for Result<Plan, E> {
    fn into_result(self) -> Result<Plan, PlanError> {
        self.map_err(|error| match (&error as &dyn std::any::Any).downcast_ref::<PlanError>() {
            Some(error) => error.clone(),
            None => Problem::new(error.to_string(), "correct the compiler's expression").into(),
        })
    }
}

/// A compiler function returns a plain `Plan`, so an invalid expression can only panic.
#[track_caller]
pub fn unwrap_plan(name: &str, plan: Result<Plan, PlanError>) -> Plan {
    match plan {
        Ok(plan) => plan,
        Err(error) => panic!(
            "the compiler `{name}` is invalid (`{name}::try_plan()` returns this as an error): {error}"
        ),
    }
}
