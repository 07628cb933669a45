//! Writes the enums that a dialect defines, as calls of the macros in `dialects::support`.

use super::names::{camel, snake};
use beaver_plan::__internal::dialect::upstream::{UpstreamDialect, table};
use beaver_plan::__internal::dialect::{Described, Holds, Item};
use std::collections::BTreeMap;

/// An enum that is in no dialect's namespace goes with the dialect that uses it.
fn owner<'d>(user: &'d Described, item: &'d Item) -> &'d str {
    match &item.numbering {
        Some(numbering) if !numbering.owner.is_empty() => &numbering.owner,
        _ => &user.definition.name,
    }
}

pub(super) fn path_of(user: &Described, item: usize) -> String {
    let item = &user.definition.items[item];
    format!("super::{}::{}", snake(owner(user, item)), item.name)
}

fn case_in(holds: &Holds) -> Option<(usize, Option<&str>)> {
    match holds {
        Holds::Case(item, kind) => Some((*item, kind.as_deref())),
        Holds::List(inner) | Holds::Optional(inner) => case_in(inner),
        _ => None,
    }
}

pub(super) fn enums_of(dialect: &str, all: &[&UpstreamDialect]) -> String {
    // Each enum has the attributes that some op stores it in, or `None` for an integer.
    let mut found = BTreeMap::<_, (_, Vec<_>)>::new();
    for user in all {
        let fields = table().ops[user.ops.clone()].iter().flat_map(|op| &op.op().attributes);
        for (item, kind) in fields.filter_map(|field| case_in(&field.holds)) {
            let item = &user.described().definition.items[item];
            if owner(user.described(), item) == dialect {
                let (_, kinds) = found.entry(&item.name).or_insert((item, Vec::new()));
                if !kinds.contains(&kind) {
                    kinds.push(kind);
                }
            }
        }
    }
    found.into_values().map(|(item, kinds)| enumeration(item, &kinds)).collect()
}

fn enumeration(item: &Item, kinds: &[Option<&str>]) -> String {
    let Some(numbering) = &item.numbering else { return String::new() };
    let mut cases = String::new();
    for (position, (case, number)) in item.cases.iter().zip(&numbering.values).enumerate() {
        // C++ lets two cases have one number, and Rust does not.
        if !numbering.is_flags && numbering.values[..position].contains(number) {
            continue;
        }
        let has_twin = item.cases.iter().any(|other| other != case && camel(other) == camel(case));
        let name = if has_twin { case.clone() } else { camel(case) };
        cases += &format!("{name} = {number} \"`{case}`.\", ");
    }
    let form = if numbering.is_flags { "flags" } else { "enumeration" };
    format!("{form}!({}, {}, &{kinds:?}, {cases});\n", item.name, numbering.width)
}
