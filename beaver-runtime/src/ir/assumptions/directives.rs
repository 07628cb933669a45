//! What OpenACC and OpenMP take for granted. A clause of theirs is several lists, whose entries belong together.

use super::subject::{Checked, Subject, require, require_later};

pub(super) fn acc(op: &Subject<'_, '_>) -> Checked {
    for field in &op.definition.op.attributes {
        if let Some(list) = field.name.strip_suffix("DeviceType") {
            let segments = format!("{list}Segments");
            if op.definition.field(&segments).is_none() {
                op.pairs(&field.name, list)?;
                continue;
            }
            op.pairs(&field.name, &segments)?;
            let lengths = op.integers(&segments);
            require_later(
                lengths.iter().all(|length| *length >= 0)
                    && lengths.iter().sum::<i64>() == op.length(list) as i64,
                &format!("needs `{segments}` that divide its `{list}`"),
            )?;
        }
    }
    if op.definition.field("hasWaitDevnum").is_some() {
        op.pairs("hasWaitDevnum", "waitOperandsDeviceType")?;
    }
    if op.name() == "loop" {
        op.pairs("gangOperandsArgType", "gangOperands")?;
    }
    let clauses =
        ["dataClauseOperands", "privateOperands", "firstprivateOperands", "reductionOperands"];
    let is_from_clause =
        |name: &&str| op.group(name).iter().all(|value| value.defining_op().is_some());
    require(clauses.iter().all(is_from_clause), "takes its data from the ops of data clauses")
}

pub(super) fn omp(op: &Subject<'_, '_>) -> Checked {
    for (list, other) in [
        ("allocator_vars", "allocate_vars"),
        ("depend_kinds", "depend_vars"),
        ("linear_step_vars", "linear_vars"),
        ("linear_var_types", "linear_vars"),
        ("private_syms", "private_vars"),
        ("alignments", "aligned_vars"),
    ] {
        op.pairs(list, other)?;
    }
    if op.name() == "canonical_loop" {
        op.fills_its_regions()?;
        require(op.argument_counts().all(|count| count == 1), "needs a block with one argument")?;
    }
    Ok(())
}
