//! What MLIR's C++ takes for granted about an op, beyond what its definition says.
//!
//! Each rule keeps an op's verifier, its type inference or its printer from reading what is not there. A rule may run on
//! operands of any type, and must refuse nothing that MLIR could handle. `tests/all/any_op_by_definition.rs` finds the ops
//! that need one. `subject` is what a rule reads, `cpu` has the rules of the dialects for a CPU, `directives` those of
//! OpenACC and OpenMP, and `devices` the rest.

mod cpu;
mod devices;
mod directives;
mod subject;

use super::definition::Definition;
use crate::ffi::{Op, Parts, Value};
pub(super) use subject::Fault;
use subject::{Checked, Subject};

fn check(op: &Subject<'_, '_>) -> Checked {
    if !op.definition.is_upstream() {
        return Ok(());
    }
    if op.successors > 0 {
        op.has_a_list_for_each_successor()?;
    }
    match op.dialect() {
        "acc" => directives::acc(op),
        "omp" => directives::omp(op),
        "amdgpu" | "gpu" | "nvgpu" | "nvvm" | "pdl" | "pdl_interp" | "shard" | "spirv"
        | "transform" | "xegpu" => devices::check(op),
        _ => cpu::check(op),
    }
}

/// Checks the parts that an op is about to be made of.
#[inline]
pub(super) fn check_given(definition: Definition<'_>, parts: Parts<'_, '_>) -> Checked {
    let attribute = |wanted: &str| {
        parts.attributes.iter().find(|(name, _)| *name == wanted).map(|(_, value)| *value)
    };
    let Parts { operands, results, successors, .. } = parts;
    let successors = successors.len();
    check(&Subject { definition, operands, results, successors, attribute: &attribute, made: None })
}

pub(super) fn check_op(definition: Definition<'_>, op: Op<'_>) -> Result<(), String> {
    let subject = Subject {
        definition,
        operands: &Vec::from_iter(op.operands()),
        results: &Vec::from_iter(op.results().map(Value::ty)),
        successors: op.successors().len(),
        attribute: &|name| op.attribute(name),
        made: Some(op),
    };
    check(&subject).map_err(|(Fault::Wrong(fault) | Fault::Unfinished(fault))| fault)
}
