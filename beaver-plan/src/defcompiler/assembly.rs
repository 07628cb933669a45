//! Builds a block's plan at run time, through the same validator as any other.
//!
//! A block of literals is constant data, which an [`Assembly`] reads whole. A block with parameters,
//! conditions or computed values becomes Rust code that hands it the same pieces one at a time.

#![allow(clippy::missing_errors_doc, reason = "only generated code calls these functions")]

use super::block::{Block, Entry, Piece};
use crate::config::choices::{Choice, Choices};
use crate::config::option_value::OptionValue;
use crate::definitions::dialect::value::Dialect;
use crate::definitions::schedule::options::Binding;
use crate::definitions::schedule::value::Schedule;
use crate::identity::parts::PlanParts;
use crate::plans::file::read_step;
use crate::plans::plan::{Plan, parts};
use crate::steps::node::Node;
use crate::steps::step::{Draft, Step};
use crate::support::canonical::JsonWriter;
use crate::support::error::{PlanError, Problem};
use crate::support::origin::{Origin, new_origin};
use crate::support::stored::{malformed, parse};
use serde_json::{Value, json};
use std::sync::OnceLock;

type Done = Result<(), PlanError>;

#[doc(hidden)]
pub struct Assembly {
    file: &'static str,
    parts: PlanParts,
    /// The steps of the innermost open scope, and those of the scopes around it.
    steps: Vec<Step>,
    outer: Vec<Vec<Step>>,
}

#[doc(hidden)]
pub type KeptPlan = OnceLock<Result<Plan, PlanError>>;

/// Whether a plan could differ from one call to the next.
fn is_computed(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| match piece {
        Piece::Nested { steps, .. } | Piece::Include(Block { steps, .. }) => is_computed(steps),
        Piece::Computed(_) => true,
        Piece::Literal { .. } | Piece::Callback { .. } => false,
    })
}

impl Block {
    pub fn plan(&self, kept: &KeptPlan) -> Result<Plan, PlanError> {
        match kept.get() {
            Some(plan) => plan.clone(),
            None if is_computed(self.steps) => self.assemble(),
            None => kept.get_or_init(|| self.assemble()).clone(),
        }
    }

    fn assemble(&self) -> Result<Plan, PlanError> {
        let mut assembly = Assembly::new(self.name, self.file);
        let settings = JsonWriter::collect(|json| {
            json.open("{");
            for (key, value) in self.settings {
                json.key(key).raw(value);
            }
            json.close("}");
        });
        assembly.parts.settings = parse(&settings).map_err(malformed)?;
        assembly.block(self)?;
        assembly.finish()
    }
}

fn cannot_be(key: &str, value: &Value, help: &str) -> Problem {
    Problem::new(format!("`{key}` cannot be {value}"), help)
}

impl Assembly {
    pub fn new(name: &'static str, file: &'static str) -> Self {
        let parts = PlanParts { name: Some(name), ..PlanParts::default() };
        Self { file, parts, steps: Vec::new(), outer: Vec::new() }
    }

    pub fn finish(self) -> Result<Plan, PlanError> {
        Plan::new().change(|parts| {
            *parts = self.parts;
            PlanError::check(parts.settings.check())?;
            parts.append_exactly(self.steps)
        })
    }

    fn origin(&self, (line, column): (u32, u32)) -> Origin {
        new_origin(self.file, line, column)
    }

    fn block(&mut self, block: &Block) -> Done {
        let outer_file = std::mem::replace(&mut self.file, block.file);
        for piece in block.steps {
            self.piece(piece)?;
        }
        self.file = outer_file;
        for entry in block.entries {
            self.entry(entry)?;
        }
        Ok(())
    }

    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.steps));
    }

    /// Ends a scope, or leaves it out if no step has come since it was opened.
    pub fn close(&mut self, op: &str, at: (u32, u32)) {
        let steps = std::mem::replace(&mut self.steps, self.outer.pop().unwrap_or_default());
        if !steps.is_empty() {
            self.steps.push(
                Step::from(Draft::Nested { op: op.to_owned(), steps }).or_origin(&self.origin(at)),
            );
        }
    }

    pub fn piece(&mut self, piece: &Piece) -> Done {
        match *piece {
            Piece::Literal { declaration, stored, at } => {
                let list = if stored.is_empty() { declaration } else { stored };
                for step in parse::<Vec<_>>(&format!("[{list}]")).map_err(malformed)? {
                    self.steps.push(read_step(step)?.or_origin(&self.origin(at)));
                }
            }
            Piece::Nested { op, steps, at } => {
                self.open();
                for piece in steps {
                    self.piece(piece)?;
                }
                self.close(op, at);
            }
            Piece::Callback { callback, options, at } => {
                self.steps.push(Step::from(callback).or_origin(&self.origin(at)));
                for option in options {
                    let value = JsonWriter::collect(|json| option.write(callback, json));
                    self.option(
                        option.key,
                        OptionValue::from_json(&parse(&value).map_err(malformed)?),
                    );
                }
            }
            Piece::Include(block) => self.block(block)?,
            Piece::Computed(plan) => self.include(&plan()?)?,
        }
        Ok(())
    }

    pub fn include(&mut self, plan: &Plan) -> Done {
        self.steps.extend(parts(plan).steps.iter().map(Node::to_step));
        Ok(self.parts.merge_declarations(parts(plan))?)
    }

    pub fn entry(&mut self, entry: &Entry) -> Done {
        match entry {
            Entry::Choice { name, value } => {
                self.choose(name, &parse(value).map_err(malformed)?)?
            }
            Entry::Dialect { text, file, .. } => {
                let mut dialect = Dialect::text(text)?;
                dialect.file = file.map(str::to_owned);
                self.parts.add_dialect(dialect)?;
            }
            Entry::Use(callback) => self.parts.add_use(callback.link())?,
        }
        Ok(())
    }

    pub fn choice(&mut self, name: &str, value: Option<OptionValue>) -> Done {
        value.map_or(Ok(()), |value| self.choose(name, &value.to_json()))
    }

    fn choose(&mut self, name: &str, value: &Value) -> Done {
        let choice = serde_json::from_value::<Choice>(value.clone());
        let choice = choice
            .map_err(|_| cannot_be(name, value, "choose an `i64`, a string, `true` or `false`"))?;
        Ok(self.parts.merge_choices(&Choices::new().with(name, choice))?)
    }

    /// Sets the setting, or the field of one, at `path`.
    pub fn setting(&mut self, path: &[&str], value: Option<OptionValue>) -> Done {
        let Some(mut value) = value.map(|value| value.to_json()) else { return Ok(()) };
        if matches!(path, ["context", "preload"] | ["target", "link" | "link_args"])
            && !value.is_array()
        {
            value = json!([value]);
        }
        let mut settings = json!(self.parts.settings);
        *path.iter().fold(&mut settings, |outer, key| &mut outer[key]) = value.clone();
        let refuse =
            |cause: serde_json::Error| cannot_be(&path.join("."), &value, &cause.to_string());
        self.parts.settings = serde_json::from_value(settings).map_err(refuse)?;
        Ok(())
    }

    /// Sets an option of the last step.
    pub fn option(&mut self, key: &str, value: Option<OptionValue>) {
        if let Some(value) = value {
            let step = self.steps.pop().map(|step| step.option(key, value));
            self.steps.extend(step);
        }
    }

    fn last_schedule(&mut self) -> &mut Schedule {
        match self.steps.last_mut() {
            Some(Step { draft: Draft::Schedule(schedule), .. }) => schedule,
            _ => unreachable!("generated code adds the schedule first"),
        }
    }

    /// Fills the gaps in the last step's trees.
    pub fn fill_schedule(
        &mut self,
        values: &[Option<OptionValue>],
        bound: &[Option<usize>],
    ) -> Done {
        let file = self.file;
        let schedule = self.last_schedule();
        // The check that follows may have to say where a call is.
        for origin in schedule.main.origins.values_mut() {
            origin.file = file.into();
        }
        Ok(schedule.fill(values, bound)?)
    }

    /// Sets one of the last step's options that is a name or a flag.
    pub fn schedule_option(&mut self, key: &str, value: Option<OptionValue>) {
        let options = &mut self.last_schedule().options;
        match (key, value) {
            (_, Some(OptionValue::Text(entry))) => options.entry = entry,
            ("expensive_checks", Some(OptionValue::Bool(enabled))) => {
                options.expensive_checks = enabled
            }
            (_, Some(OptionValue::Bool(enabled))) => options.enforce_single_top_level_op = enabled,
            _ => {}
        }
    }

    /// Binds an argument of the last step's entry point to integers.
    pub fn schedule_argument(&mut self, position: usize, value: Option<OptionValue>) -> Done {
        let value = value.map_or(json!([]), |value| value.to_json());
        let integers = serde_json::from_value(value.clone())
            .map_err(|_| cannot_be("arguments", &value, "give values of `i64`"))?;
        self.last_schedule().options.arguments[position] = Binding::Integers(integers);
        Ok(())
    }
}
