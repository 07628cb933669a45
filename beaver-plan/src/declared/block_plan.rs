//! Builds a block's plan at run time.

use super::block::{Block, Entry, Piece};
use crate::base::canonical::JsonWriter;
use crate::base::error::PlanError;
use crate::base::origin::{Origin, new_origin};
use crate::base::stored::{malformed, parse};
use crate::config::choices::{Choice, Choices};
use crate::config::option_value::OptionValue;
use crate::declaration::parts::PlanParts;
use crate::definitions::dialect::Dialect;
use crate::plans::file::read_step;
use crate::plans::plan::Plan;
use crate::steps::step::{Draft, Step};

impl Block {
    /// Builds the plan, through the same validator as any other.
    #[doc(hidden)]
    pub fn plan(&self) -> Result<Plan, PlanError> {
        Plan::new().change(|parts| {
            parts.name = Some(self.name);
            let settings = JsonWriter::collect(|json| {
                json.open("{");
                self.settings.iter().for_each(|(key, value)| json.key(key).raw(value));
                json.close("}");
            });
            parts.settings = parse(&settings).map_err(malformed)?;
            PlanError::check(parts.settings.check())?;
            let steps = self.drafts(self.steps, parts)?;
            self.add_entries(parts)?;
            parts.append_exactly(steps)
        })
    }

    fn add_entries(&self, parts: &mut PlanParts) -> Result<(), PlanError> {
        for entry in self.entries {
            match entry {
                Entry::Choice { name, value } => {
                    let choice: Choice = parse(value).map_err(malformed)?;
                    parts.merge_choices(&Choices::new().with(*name, choice))?;
                }
                Entry::Dialect { text, file, .. } => {
                    let mut dialect = Dialect::text(text)?;
                    dialect.file = file.map(str::to_owned);
                    parts.add_dialect(dialect)?;
                }
                Entry::Use(callback) => parts.add_use(callback.link())?,
            }
        }
        Ok(())
    }

    fn origin(&self, (line, column): (u32, u32)) -> Origin {
        new_origin(self.file, line, column)
    }

    fn drafts(&self, pieces: &[Piece], parts: &mut PlanParts) -> Result<Vec<Step>, PlanError> {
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
                    let draft =
                        Draft::Nested { op: op.to_owned(), steps: self.drafts(inner, parts)? };
                    steps.push(Step::from(draft).or_origin(&self.origin(at)));
                }
                Piece::Callback { callback, options, at } => {
                    let mut step = Step::from(callback).or_origin(&self.origin(at));
                    for option in options {
                        let value = JsonWriter::collect(|json| option.write(callback, json));
                        let value = OptionValue::from_json(&parse(&value).map_err(malformed)?);
                        step = value
                            .into_iter()
                            .fold(step, |step, value| step.option(option.key, value));
                    }
                    steps.push(step);
                }
                Piece::Include(block) => {
                    steps.extend(block.drafts(block.steps, parts)?);
                    block.add_entries(parts)?;
                }
            }
        }
        Ok(steps)
    }
}
