//! Makes a program smaller, one op at a time, for as long as it still shows a fault.

use crate::compile::context_for;
use crate::ffi::Style;
use crate::input::{Source, parse_module};
use crate::ir::{Builder, Op, Position, Session, Value};
use crate::runtime::Runtime;
use crate::support::Result;
use beaver_plan::__internal::parts;
use beaver_plan::Plan;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// The best so far is kept when this has passed.
const BUDGET: Duration = Duration::from_secs(120);

/// The ways of doing without an op, from the one that removes most.
#[derive(Clone, Copy)]
enum Cut {
    /// Its results become constants.
    Constant,
    /// Each of its results becomes its first operand of that type.
    FirstOperand,
    LastOperand,
}

const CUTS: [Cut; 3] = [Cut::Constant, Cut::FirstOperand, Cut::LastOperand];

#[derive(Serialize, Deserialize)]
enum Attempt {
    Smaller(String),
    DoesNotApply,
    NoSuchOp,
}

fn stand_in<'a>(b: &Builder<'a>, op: Op<'a>, result: Value<'a>, cut: Cut) -> Option<Value<'a>> {
    let mut alike = op.operands().into_iter().filter(|operand| operand.ty() == result.ty());
    match cut {
        _ if result.uses().is_empty() => matches!(cut, Cut::Constant).then_some(result),
        Cut::Constant if op.raw.is_constant() => None,
        Cut::Constant => {
            let ty = result.raw.ty();
            let one = if ty.scalar().is_float() {
                ty.scalar().float(1.0)
            } else {
                ty.scalar().integer(1)
            };
            let is_static =
                ty.scalar() == ty || (!ty.is_memref() && ty.shape()?.iter().all(|size| *size >= 0));
            if is_static { b.constant(b.session.attribute(ty.splat(one?))).ok() } else { None }
        }
        Cut::FirstOperand => alike.next(),
        Cut::LastOperand => alike.skip(1).last(),
    }
}

/// Does without one op, and then without those that only it needed.
fn apply<'a>(b: &Builder<'a>, op: Op<'a>, cut: Cut) -> Option<()> {
    if op.raw.is_terminator() || (op.results().is_empty() && !matches!(cut, Cut::Constant)) {
        return None;
    }
    b.move_to(Position::Before(op)).ok()?;
    let mut unneeded = Vec::from_iter(op.operands().into_iter().filter_map(Value::defining_op));
    for result in op.results() {
        let new = stand_in(b, op, result, cut)?;
        if new != result {
            b.replace_uses(result, new).ok()?;
        }
    }
    b.erase(op).ok()?;
    while let Some(op) = unneeded.pop() {
        if !op.is_erased()
            && op.raw.has_no_effects()
            && op.results().iter().all(|result| result.uses().is_empty())
        {
            unneeded.extend(op.operands().into_iter().filter_map(Value::defining_op));
            b.erase(op).ok()?;
        }
    }
    Some(())
}

/// `still_differs` is asked of each smaller text. `function` is never removed.
pub(super) fn shrink(
    runtime: &Runtime,
    plan: &Plan,
    source: Source<'_>,
    function: Option<&str>,
    still_differs: impl Fn(&str) -> bool,
) -> Result<String> {
    let input = source.load(&runtime.executor.limits)?;
    // Ops are numbered from the last, which has the fewest users. With no op, the text is only printed.
    let attempt = |bytes: &[u8], edit: Option<(usize, Cut)>| {
        runtime.executor.run(runtime.recorder(plan, None).report(), |executor, _| {
            let context = context_for(parts(plan), None, &executor.limits, true)?;
            context.handle().load_dialect("arith");
            let module = parse_module(&context, &input.name, &input.name, bytes, &executor.limits)?;
            if let Some((number, cut)) = edit {
                let (symbols, inner): (Vec<_>, Vec<_>) =
                    module.op().walk().skip(1).partition(|op| op.symbol_name().is_some());
                let Some(op) = symbols.into_iter().chain(inner.into_iter().rev()).nth(number)
                else {
                    return Ok(Attempt::NoSuchOp);
                };
                let session = Session::new(module.op(), None);
                let is_kept = function.is_some() && op.symbol_name().as_deref() == function;
                if is_kept || apply(&Builder::new(&session), session.op(op), cut).is_none() {
                    return Ok(Attempt::DoesNotApply);
                }
            }
            Ok(if module.op().verify() {
                Attempt::Smaller(module.op().print(Style::Plain))
            } else {
                Attempt::DoesNotApply
            })
        })
    };
    let Attempt::Smaller(mut best) = attempt(&input.bytes, None)? else {
        return Ok(String::from_utf8_lossy(&input.bytes).into_owned());
    };
    let start = Instant::now();
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        let mut next = 0;
        while start.elapsed() < BUDGET {
            match attempt(best.as_bytes(), Some((next / CUTS.len(), CUTS[next % CUTS.len()]))) {
                Ok(Attempt::NoSuchOp) => break,
                Ok(Attempt::Smaller(text)) if text != best && still_differs(&text) => {
                    best = text;
                    has_shrunk = true;
                    next -= next % CUTS.len();
                }
                _ => next += 1,
            }
        }
    }
    Ok(best)
}
