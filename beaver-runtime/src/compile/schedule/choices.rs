//! A schedule's knobs and alternatives: finding them, and pinning them.

use super::load::Prepared;
use crate::ffi::{Attr, Op};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{Problem, quoted_list};
use beaver_plan::{Choice, Choices};
use serde::{Deserialize, Serialize};

pub(super) const KNOB: &str = "transform.tune.knob";

/// A knob, or a set of alternatives, whose options are then its regions' numbers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tunable {
    /// Its name. Sites with one name share one choice.
    pub name: String,
    /// What may be chosen, in the schedule's order.
    pub options: Vec<Choice>,
    /// The plan's choice, or else the schedule's default.
    pub default: Option<Choice>,
}

impl Tunable {
    pub(crate) fn list_options(&self) -> String {
        self.options.iter().map(Choice::to_string).collect::<Vec<_>>().join(", ")
    }
}

/// A [`Tunable`] with those that its alternatives lead to.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Point {
    pub(crate) tunable: Tunable,
    /// For alternatives, the points inside each.
    pub(crate) branches: Vec<Vec<Point>>,
}

impl Point {
    pub(crate) fn inside(&self, choice: &Choice) -> &[Point] {
        let position = self.tunable.options.iter().position(|option| option == choice);
        position.and_then(|position| self.branches.get(position)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn allows(&self, choice: &Choice) -> bool {
        self.tunable.options.is_empty() || self.tunable.options.contains(choice)
    }
}

/// One knob or set of alternatives, with those that each alternative leads to.
struct Site<'c> {
    op: Op<'c>,
    tunable: Tunable,
    branches: Vec<Vec<Site<'c>>>,
}

fn choice_of(attribute: Attr<'_>) -> Choice {
    let text =
        || Choice::Text(attribute.as_string().map_or_else(|| attribute.to_string(), String::from));
    attribute
        .as_bool()
        .map(Choice::Bool)
        .or_else(|| attribute.as_integer().map(Choice::Integer))
        .unwrap_or_else(text)
}

fn options(knob: Op<'_>) -> Vec<Attr<'_>> {
    knob.attribute("options").and_then(Attr::elements).unwrap_or_default()
}

fn selection_name(op: Op<'_>) -> &'static str {
    if op.is(KNOB) { "selected" } else { "selected_region_attr" }
}

impl<'c> Prepared<'c> {
    /// `seen` has the sequences that were already searched on the way here.
    fn sites(&self, ops: impl Iterator<Item = Op<'c>>, seen: &mut Vec<Op<'c>>) -> Vec<Site<'c>> {
        let mut sites = Vec::new();
        for op in ops {
            // Alternatives that a parameter selects are no choice of their own.
            let is_alternatives = op.is("transform.tune.alternatives") && op.operands().len() == 0;
            if !op.is(KNOB) && !is_alternatives {
                let callees: Vec<_> =
                    self.callees(op).into_iter().filter(|callee| !seen.contains(callee)).collect();
                seen.extend(&callees);
                sites.extend(
                    self.sites(op.children().chain(callees).collect::<Vec<_>>().into_iter(), seen),
                );
                continue;
            }
            let branch = |region: crate::ffi::handles::Region<'c>| {
                self.sites(
                    region.blocks().flat_map(|block| block.ops()).collect::<Vec<_>>().into_iter(),
                    &mut seen.clone(),
                )
            };
            let branches: Vec<_> = op.regions().map(branch).collect();
            let tunable = Tunable {
                name: op
                    .attribute("name")
                    .and_then(Attr::as_string)
                    .unwrap_or_default()
                    .into_owned(),
                options: options(op)
                    .into_iter()
                    .map(choice_of)
                    .chain((0..branches.len() as i64).map(Choice::Integer))
                    .collect(),
                default: op.attribute(selection_name(op)).map(choice_of),
            };
            sites.push(Site { op, tunable, branches });
        }
        sites
    }

    fn all_sites(&self) -> Vec<Site<'c>> {
        self.sites(vec![self.entry].into_iter(), &mut vec![self.entry])
    }

    pub(crate) fn points(&self) -> Vec<Point> {
        fn points(sites: Vec<Site<'_>>) -> Vec<Point> {
            let point = |Site { tunable, branches, .. }| Point {
                tunable,
                branches: branches.into_iter().map(points).collect(),
            };
            sites.into_iter().map(point).collect()
        }
        points(self.all_sites())
    }

    /// Pins each site that will run to its choice or its default. Returns the names of all sites.
    pub(crate) fn choose(&self, choices: &Choices) -> Result<Vec<String>> {
        let sites = self.all_sites();
        let mut names = Vec::new();
        let mut open = Vec::new();
        let mut pending: Vec<_> = sites.iter().rev().map(|site| (site, true)).collect();
        while let Some((site, will_run)) = pending.pop() {
            names.push(site.tunable.name.clone());
            let chosen = choices.get(&site.tunable.name).or(site.tunable.default.as_ref());
            let choice = if will_run { chosen } else { None };
            match choice {
                Some(choice) => self.pin(site, choice)?,
                None if will_run => open.push(site),
                None => {}
            }
            for (index, branch) in site.branches.iter().enumerate().rev() {
                pending.extend(
                    branch
                        .iter()
                        .rev()
                        .map(|inner| (inner, choice == Some(&Choice::Integer(index as i64)))),
                );
            }
        }
        let Some(first) = open.first() else { return Ok(names) };
        let listed: Vec<_> = open
            .iter()
            .map(|site| format!("`{}` ({})", site.tunable.name, site.tunable.list_options()))
            .collect();
        let help = "find the best with `beaver tune`, and pin them with `--choices FILE` or `choices file(..)`; or give each a default";
        Err(self
            .invalid(&format!("has open choices: {}", listed.join(", ")))
            .with_help(help)
            .located(first.op.location()))
    }

    fn pin(&self, site: &Site<'c>, choice: &Choice) -> Result<()> {
        let Site { op, tunable, .. } = site;
        let context = site.op.context();
        let position = tunable.options.iter().position(|option| option == choice);
        let attribute = match (position, choice) {
            (Some(position), _) if op.is(KNOB) => options(*op).get(position).copied(),
            // A knob whose options are not a list takes any integer.
            (_, Choice::Integer(value)) if position.is_some() || tunable.options.is_empty() => {
                Some(context.i64(*value))
            }
            _ if tunable.options.is_empty() && tunable.default.as_ref() == Some(choice) => {
                return Ok(());
            }
            _ => None,
        };
        let refuse = || {
            self.invalid(&format!("has no option {choice} for `{}`", tunable.name))
                .with_help(format!("choose from {}", tunable.list_options()))
        };
        op.set_attribute(
            selection_name(*op),
            attribute.ok_or_else(|| refuse().located(op.location()))?,
        );
        Ok(())
    }
}

/// A choice that names no site is a misspelling, or left over from another schedule.
pub(crate) fn check_all_chosen_exist(choices: &Choices, sites: &[String]) -> Result<()> {
    let unknown: Vec<_> = choices
        .iter()
        .map(|(name, _)| name)
        .filter(|name| !sites.iter().any(|site| site == name))
        .collect();
    let Some(first) = unknown.first() else { return Ok(()) };
    let message = format!(
        "the plan's schedules have no knob or alternatives named {}",
        quoted_list(&unknown)
    );
    Err(Error::of(
        ErrorKind::Plan,
        Problem::unknown(message, first, sites.iter().map(String::as_str)),
    ))
}
