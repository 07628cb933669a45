//! Transform schedules that are embedded in the program.

use crate::ir::{Builder, Op};
use crate::stock::shorthand::walk;
use crate::support::Result;
use beaver_plan::__internal::ERASE_SCHEDULE;

fn is_schedule(op: &Op<'_>) -> bool {
    op.dialect() == "transform"
}

fn outermost(root: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    walk(root)
        .skip(1)
        .filter(|op| is_schedule(op) && !op.parent().is_some_and(|parent| is_schedule(&parent)))
}

stock_pass!(ERASE_SCHEDULE, erase, anchor: "any", creates: &[]);

fn erase<'a>(b: &Builder<'a>, root: Op<'a>) -> Result<()> {
    let schedules: Vec<_> = outermost(root).collect();
    // One may use an earlier one's results, and one may lie deep inside an earlier one.
    let unused = |op: &&Op<'_>| op.results().iter().all(|result| result.uses().is_empty());
    for op in schedules.iter().rev().filter(unused) {
        b.erase(*op)?;
    }
    Ok(())
}

stock_pass!("beaver::report-schedule", report);

/// A stock plan runs this unless an earlier step may have applied the schedule.
fn report<'a>(_: &Builder<'a>, root: Op<'a>) -> Result<()> {
    if let Some(first) = outermost(root).next() {
        first.warn(
            "this schedule is erased without being run; to run it, name this file in `--schedule` \
            as well, or put the pass `transform-interpreter` before the stock plan",
        );
    }
    Ok(())
}
