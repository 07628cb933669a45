//! `beaver tune`: a ranked table, a choices file and a chart.

use super::arguments::Tune;
use super::console::print;
use super::job::{Session, libraries};
use crate::support::{Error, ErrorKind, Result, write_file};
use crate::tune::{Outcome, Trial, Tuner};
use beaver_plan::Choices;
use plotters::prelude::*;
use std::time::Duration;

pub(super) fn tune(session: &Session<'_>, options: &Tune) -> Result<()> {
    let mut runtime = session.runtime.clone();
    // Candidates compile side by side, so their steps would only flicker.
    runtime.settings.listener = None;
    let mut space = runtime.search_space(&session.plan)?;
    if let Some(path) = &options.job.plan.choices {
        let pinned = Choices::load(path)?;
        space = space.filter(move |candidate| {
            pinned
                .iter()
                .all(|(name, choice)| candidate.get(name).is_none_or(|chosen| chosen == choice))
        });
    }
    let mut tuner = Tuner::new(&runtime, &session.plan, &options.entry)
        .space(space)
        .tolerance(options.tolerance)
        .dynamic_size(options.dynamic_size)
        .jit_options(libraries(&options.shared_libs))
        .on_trial(|trial, done, total| {
            session.console.progress(|| format!("tried {done} of {total}: {}", trial.choices))
        });
    if let Some(budget) = options.budget {
        tuner = tuner.budget(budget.get(), options.seed);
    }
    session.console.progress(|| "running the unscheduled function".to_owned());
    let tuning = tuner.run(session.input.as_source())?;
    session.console.end_progress();
    print(table(&tuning.trials))?;
    tuning.best()?.save(&options.output)?;
    let measured = tuning.trials.iter().filter(|trial| !trial.is_cached).count();
    session.console.note(format!(
        "measured {measured} of {} candidates, and wrote the best to `{}`",
        tuning.trials.len(),
        options.output.display()
    ));
    let Some(path) = &options.svg else { return Ok(()) };
    let failed = |cause| Error::new(ErrorKind::Io, format!("cannot draw the chart: {cause}"));
    write_file(path, chart(&tuning.trials).map_err(failed)?)
}

fn time(seconds: f64) -> String {
    format!("{:.3?}", Duration::from_secs_f64(seconds))
}

fn table(trials: &[Trial]) -> String {
    let best = trials.first().and_then(Trial::cost).unwrap_or(1.0);
    let row = |(rank, trial): (usize, &Trial)| match &trial.outcome {
        Outcome::Cost(cost) => {
            format!("{rank:>4}  {:>11}  {:>7.2}x  {}\n", time(*cost), cost / best, trial.choices)
        }
        Outcome::Wrong(reason) => {
            format!("{:>4}  {:>11}  {:>8}  {}: {reason}\n", "-", "wrong", "", trial.choices)
        }
        Outcome::Failed(reason) => format!(
            "{:>4}  {:>11}  {:>8}  {}: {}\n",
            "-",
            "failed",
            "",
            trial.choices,
            reason.lines().next().unwrap_or_default()
        ),
    };
    format!(
        "rank  {:>11}  {:>8}  choices\n{}",
        "time",
        "relative",
        (1..).zip(trials).map(row).collect::<String>()
    )
}

/// A bar for each of the fastest candidates. Shorter is better.
fn chart(trials: &[Trial]) -> Result<String, Box<dyn std::error::Error>> {
    const ROW: i32 = 22;
    const LONGEST_BAR: f64 = 400.0;
    // XML has no way to write a control character.
    let label = |trial: &Trial| trial.choices.to_string().replace(char::is_control, "?");
    let rows: Vec<_> =
        trials.iter().filter_map(|trial| Some((label(trial), trial.cost()?))).take(40).collect();
    let slowest = rows.last().map_or(1.0, |(_, cost)| cost.max(f64::MIN_POSITIVE));
    let left = 20
        + 8 * rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0).min(200)
            as i32;
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(
            &mut svg,
            (left as u32 + LONGEST_BAR as u32 + 110, (ROW * (rows.len() as i32 + 2)) as u32),
        )
        .into_drawing_area();
        let text = |text: String, x: i32, y: i32| {
            area.draw(&Text::new(text, (x, y + 3), ("monospace", 15)))
        };
        area.fill(&WHITE)?;
        text(
            format!("Time of one call: the fastest {} of {} candidates", rows.len(), trials.len()),
            10,
            5,
        )?;
        for (row, (label, cost)) in (0..).zip(&rows) {
            let top = ROW * (row + 1) + 10;
            let right = left + 1 + (LONGEST_BAR * cost / slowest) as i32;
            let colour =
                if row == 0 { RGBColor(0x1b, 0x78, 0x37) } else { RGBColor(0x8c, 0xa6, 0xc4) };
            area.draw(&Rectangle::new([(left, top), (right, top + ROW - 5)], colour.filled()))?;
            text(label.clone(), 10, top)?;
            text(time(*cost), right + 6, top)?;
        }
        area.present()?;
    }
    Ok(svg)
}
