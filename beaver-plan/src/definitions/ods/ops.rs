//! Turns ODS's ops into the model's.

use super::attributes::Fields;
use super::constraints::{all_of, constraint_of};
use super::records::Record;
use crate::definitions::dialect::model::{
    Constraint, Count, Definition, Group, Holds, Op, Region, Sizing, Trait,
};
use std::collections::BTreeMap;

/// Adds the ops in `json`, which `llvm-tblgen --dump-json` has printed, to the dialects of their names. An op that is
/// already there stays as it is.
///
/// # Errors
///
/// If the text is not JSON.
pub fn read_ods(
    json: &[u8],
    dialects: &mut BTreeMap<String, Definition>,
) -> serde_json::Result<()> {
    let records = serde_json::from_slice(json)?;
    for record in Record::instances(&records, "Op") {
        let name = record.record("opDialect").map_or("", |dialect| dialect.text("name"));
        let dialect = dialects.entry(name.to_owned()).or_default();
        name.clone_into(&mut dialect.name);
        if dialect.ops.iter().all(|known| known.name != record.text("opName")) {
            let op = read_op(record, dialect);
            dialect.ops.push(op);
        }
    }
    Ok(())
}

/// The op's traits, with those that they list or depend on.
pub(super) fn traits_of(op: Record<'_>) -> Vec<Record<'_>> {
    let mut all = Vec::from_iter(op.records("traits"));
    let mut next = 0;
    while let Some(&outer) = all.get(next) {
        all.extend(outer.records("traits").chain(outer.records("dependentTraits")));
        next += 1;
    }
    all
}

fn read_op(record: Record<'_>, dialect: &mut Definition) -> Op {
    let traits = traits_of(record);
    let has = |name: &str| traits.iter().any(|known| known.name() == name);
    let mut op =
        Op { name: record.text("opName").to_owned(), class: class_of(record), ..Op::default() };
    for (argument, name) in record.arguments("arguments") {
        if argument.is("TypeConstraint") {
            let group = group(argument, name, "operand", op.operands.len());
            op.order.push(group.name.clone());
            op.operands.push(group);
        } else if !argument.is("DerivedAttr") {
            op.order.push(name.to_owned());
            op.attributes.push(Fields(&mut dialect.items).field(argument, name));
        }
    }
    for (result, name) in record.arguments("results") {
        op.results.push(group(result, name, "result", op.results.len()));
    }
    for (successor, name) in record.arguments("successors") {
        let count = if successor.is("VariadicSuccessor") { Count::Variadic } else { Count::One };
        op.successors.push(Group { name: name.to_owned(), count, ..Group::default() });
    }
    for (constraint, name) in record.arguments("regions") {
        op.regions.push(region(constraint, name, has("SingleBlock")));
    }
    for (groups, role) in [(&mut op.operands, "Operand"), (&mut op.results, "Result")] {
        for group in groups {
            if has(&format!("AttrSized{role}Segments")) {
                group.sizing = Sizing::Counted;
            } else if has(&format!("SameVariadic{role}Size")) {
                group.sizing = Sizing::Equal;
            }
        }
    }
    let known = [
        ("Commutative", Trait::Commutative),
        ("Terminator", Trait::Terminator),
        ("NoTerminator", Trait::NoTerminator),
        ("Symbol", Trait::Symbol),
    ];
    op.traits.extend(known.into_iter().filter(|(name, _)| has(name)).map(|(_, known)| known));
    // These three have a body of the user's.
    if record.is("LinalgStructuredBase_Op") && !["generic", "map", "reduce"].contains(&&*op.name) {
        op.traits.insert(Trait::FillsRegion);
    }
    pair_mixed_lists(&mut op);
    share_types(&mut op, &traits);
    let groups = op.operands.iter_mut().chain(&mut op.results).map(|group| &mut group.constraint);
    for constraint in groups.chain(op.variables.iter_mut().map(|(_, bound)| bound)) {
        share_constraint(constraint, &mut dialect.constraints);
    }
    op
}

/// A record is named for its class, after a prefix that ends in the first underscore.
pub(super) fn class_of(op: Record<'_>) -> String {
    let class = op.name().split_once('_').map_or(op.name(), |(_, class)| class);
    match op.code("cppNamespace").trim_start_matches("::") {
        "" | "mlir" => class.to_owned(),
        namespace => format!("{namespace}::{class}"),
    }
}

pub(super) fn group(record: Record<'_>, name: &str, role: &str, position: usize) -> Group {
    let count = if record.is("Variadic") {
        Count::Variadic
    } else if record.is("Optional") {
        Count::Optional
    } else {
        Count::One
    };
    let name = match (name, position) {
        ("", 0) if count == Count::Variadic => format!("{role}s"),
        ("", 0) => role.to_owned(),
        ("", _) => format!("{role}{position}"),
        _ => name.to_owned(),
    };
    let mut group = Group { name, count, constraint: constraint_of(record), ..Group::default() };
    if record.is("VariadicOfVariadic") {
        group.lengths = Some(record.text("segmentAttrName").to_owned());
    }
    group
}

pub(super) fn region(record: Record<'_>, name: &str, is_single_block: bool) -> Region {
    let code = record.record("predicate").map(|test| test.code("predExpr")).unwrap_or_default();
    let bound = code.trim_end_matches(')').rsplit(',').next().and_then(|bound| bound.parse().ok());
    let is_variadic = record.is("VariadicRegion");
    let mut region = Region { name: name.to_owned(), is_variadic, ..Region::default() };
    if !code.contains("OrLess") {
        region.least_blocks = bound.unwrap_or(0);
    }
    if !code.contains("OrMore") {
        region.most_blocks = bound;
    }
    if is_single_block {
        region.most_blocks = Some(1);
    }
    region
}

/// ODS has no word for a list of static and dynamic sizes, so only the names of its halves show one.
fn pair_mixed_lists(op: &mut Op) {
    let stem = |name: &str, prefix: &str| {
        name.strip_prefix(prefix).unwrap_or(name).trim_start_matches('_').to_lowercase()
    };
    for group in op.operands.iter_mut().filter(|group| group.count == Count::Variadic) {
        for field in &op.attributes {
            if field.holds == Holds::DenseArray(64)
                && field.name.starts_with("static")
                && stem(&field.name, "static") == stem(&group.name, "dynamic")
            {
                group.mixed_with = Some(field.name.clone());
            }
        }
    }
}

/// Gives the groups that must have one type a variable.
fn share_types(op: &mut Op, traits: &[Record<'_>]) {
    let names = |groups: &[Group]| Vec::from_iter(groups.iter().map(|group| group.name.clone()));
    let mut classes: Vec<Vec<String>> = Vec::new();
    for known in traits {
        let mut class = match known.name() {
            "SameOperandsAndResultType" => [names(&op.operands), names(&op.results)].concat(),
            "SameTypeOperands" => names(&op.operands),
            _ if known.is("AllTypesMatch") => known.texts("values").map(str::to_owned).collect(),
            _ => continue,
        };
        let overlapping =
            classes.extract_if(.., |other| other.iter().any(|name| class.contains(name)));
        class.extend(overlapping.collect::<Vec<_>>().concat());
        classes.push(class);
    }
    for class in classes {
        let groups = op.operands.iter_mut().chain(&mut op.results);
        let members = Vec::from_iter(groups.filter(|group| class.contains(&group.name)));
        if members.len() < 2 {
            continue;
        }
        let variable = Constraint::Variable(op.variables.len());
        let take = |group: &mut Group| std::mem::replace(&mut group.constraint, variable.clone());
        let name = char::from(b'T' + op.variables.len() as u8).to_string();
        op.variables.push((name, all_of(members.into_iter().map(take))));
    }
}

/// Many ops have the same long constraint, which their dialect then holds once.
fn share_constraint(constraint: &mut Constraint, shared: &mut Vec<Constraint>) {
    if let Constraint::AnyOf(_) | Constraint::AllOf(_) | Constraint::Kind(_) = constraint {
        let position = shared.iter().position(|known| known == constraint).unwrap_or(shared.len());
        let own = std::mem::replace(constraint, Constraint::Shared(position));
        if position == shared.len() {
            shared.push(own);
        }
    }
}
