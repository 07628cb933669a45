//! Brings a plan's declared dialects into a context.

use super::hooks::{DialectCode, Hooks};
use crate::ffi::{Context, Ctx, Loaded};
use crate::ir::load_dialects;
use crate::pass::rules::set::{Rule, Rules};
use crate::pass::rust_pass::creates_of;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::descriptor_of;
use beaver_plan::__internal::dialect::{
    Constraint, Definition, Described, Trait, item_syntax, op_syntax,
};
use beaver_plan::Callback;
use rustc_hash::FxHashMap;

/// The rules of each op. Their roots and what they create are known only now, so this adds those to the definition.
fn add_rules(definition: &mut Definition, sets: &[Rules]) -> Vec<Vec<&'static Rule>> {
    let mut all = Vec::new();
    for op in &mut definition.ops {
        let name = format!("{}.{}", definition.name, op.name);
        let rules = sets.iter().flat_map(|set| set.list);
        let own = Vec::from_iter(rules.filter(|rule| rule.left.name == name));
        if !own.is_empty() {
            op.traits.insert(Trait::Canonicalises);
        }
        all.push(own);
    }
    for set in sets {
        definition.creates.extend(creates_of(set.pass).iter().map(|name| (*name).to_owned()));
    }
    all
}

/// Adds the dialect that `callback` declares, after those that it uses, and lists each that is new in `added`.
pub(crate) fn add<'c>(
    context: &'c Context,
    callback: Callback,
    added: &mut Vec<&'c Loaded>,
) -> Result<()> {
    let descriptor = descriptor_of(callback);
    let name = callback.name();
    let Some(code) = descriptor.payload.downcast_ref::<DialectCode>() else { return Ok(()) };
    if context.handle().declared(name).is_some_and(|loaded| loaded.digest == code.key.digest) {
        return Ok(());
    }
    for used in descriptor.members {
        add(context, *used, added)?;
    }
    let Some(mut described) = Described::of(callback) else { return Ok(()) };
    let rules = add_rules(&mut described.definition, code.rules);
    let definition = &described.definition;
    let invalid = |problem| Error::of(ErrorKind::Plan, problem);
    let dialect = Loaded {
        digest: code.key.digest,
        op_names: definition.ops.iter().map(|op| format!("{name}.{}", op.name)).collect(),
        op_formats: definition
            .ops
            .iter()
            .map(op_syntax)
            .collect::<Result<_, _>>()
            .map_err(invalid)?,
        item_formats: definition
            .items
            .iter()
            .map(item_syntax)
            .collect::<Result<_, _>>()
            .map_err(invalid)?,
        exact_types: Default::default(),
        behaviour: Box::new(Hooks::new(code, rules)),
        described,
    };
    added.push(context.add_dialect(dialect).ok_or_else(|| {
        let message = format!("the plan declares the dialect `{name}`, which already exists");
        Error::new(ErrorKind::Plan, message).with_help("give your dialect another name")
    })?);
    Ok(())
}

/// Loads what a dialect names in text, which may be of any dialect of the plan.
pub(crate) fn complete(context: Ctx<'_>, dialect: &Loaded) -> Result<()> {
    let definition = &dialect.described.definition;
    let mut types = FxHashMap::default();
    let folds =
        definition.ops.iter().any(|op| op.has(Trait::Folds) || op.has(Trait::Canonicalises));
    let creates = definition.creates.iter().map(String::as_str).chain(folds.then_some("arith"));
    load_dialects(context, creates, &format!("`{}`", definition.name))?;
    for (op, name) in definition.ops.iter().zip(&dialect.op_names) {
        let groups = op.operands.iter().chain(op.defined()).map(|group| &group.constraint);
        for constraint in groups.chain(op.variables.iter().map(|(_, bound)| bound)) {
            if let Constraint::Exact(text) = constraint
                && !types.contains_key(text)
            {
                let (ty, diagnostics) = context.capturing(|| context.parse_type(text));
                let ty = ty.ok_or_else(|| {
                    let reason = diagnostics
                        .first()
                        .map(|first| format!(": {}", first.message))
                        .unwrap_or_default();
                    let message = format!(
                        "`{name}` is declared with \"{text}\", which is not a type{reason}"
                    );
                    Error::new(ErrorKind::Plan, message)
                        .with_help("write it as MLIR does, and add its dialect to the plan")
                })?;
                types.insert(text.clone(), ty.unbound());
            }
        }
    }
    dialect.exact_types.get_or_init(|| types);
    Ok(())
}
