//! Transform schedules that are embedded in the program.

use crate::ffi::Op;
use crate::stock::passes::stock_pass;
use crate::support::Result;
use beaver_plan::__internal::ERASE_SCHEDULE;

fn is_schedule(op: &Op<'_>) -> bool {
    op.dialect() == b"transform"
}

fn outermost(root: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    root.walk()
        .skip(1)
        .filter(|op| is_schedule(op) && !op.parent().is_some_and(|parent| is_schedule(&parent)))
}

stock_pass!(ERASE_SCHEDULE, erase, anchor: "any", creates: &[]);

fn erase(root: Op<'_>) -> Result<()> {
    let schedules: Vec<_> = outermost(root).collect();
    // One may use an earlier one's results, and one may lie deep inside an earlier one.
    let unused = |op: &&Op<'_>| op.results().all(|result| result.uses().is_empty());
    for op in schedules.iter().rev().filter(unused) {
        op.erase();
    }
    Ok(())
}

stock_pass!("beaver::report-schedule", report);

/// A stock plan runs this unless an earlier step may have applied the schedule.
fn report(root: Op<'_>) -> Result<()> {
    if let Some(first) = outermost(root).next() {
        first.location().warn(
            "this schedule is erased without being run; to run it, name this file in `--schedule` \
            as well, or put the pass `transform-interpreter` before the stock plan",
        );
    }
    Ok(())
}
