//! Turns a dialect's declarations into its model, and reports every mistake on its own tokens.
//!
//! What is wrong is replaced by something harmless, so that code that uses the dialect draws no further errors.

use super::constraints::is_reserved;
use super::interfaces;
use super::items::{self, case_spelling};
use super::members::{Kind, Member};
use super::names::{Taken, camel, in_mlir, op_spelling, plain, spelling};
use super::ops;
use super::parse::Module;
use super::scope::{KnownItem, Scope};
use super::settings::{Settings, text_of};
use super::traits::Traits;
use crate::errors::Errors;
use beaver_plan::__internal::dialect::{
    Constraint, Count, Definition, Element, Item, ItemForm, Op, Trait, check_op_syntax, flattened,
    item_syntax, op_syntax,
};
use beaver_plan::__internal::{Problem, catalogue};
use syn::LitStr;

/// A dialect's model beside its declarations. Their items, ops and constraints are in the same order.
pub(super) struct Checked {
    pub(super) declared: Module,
    pub(super) definition: Definition,
    pub(super) scope: Scope,
    pub(super) item_traits: Vec<Traits>,
    pub(super) op_traits: Vec<Traits>,
}

fn dialect_name(declared: &Module, given: Option<&LitStr>, errors: &mut Errors) -> String {
    if let Some(dotted) = given.filter(|text| text.value().contains('.')) {
        errors.add(
            dotted,
            "MLIR ends a dialect's name at the first dot",
            "put what follows it in the name of each op and type",
        );
        return plain(&declared.name);
    }
    let name = spelling(given, plain(&declared.name), errors);
    if catalogue().dialects.contains(&name.as_str()) {
        errors.add(
            &declared.name,
            format!("`{name}` is the name of one of MLIR's own dialects"),
            "give your dialect another name",
        );
    }
    name
}

fn is_type(parameter: &&Member) -> bool {
    let mut kind = parameter.kind.as_ref();
    // A list may hold any number, so only its verifier can tell.
    while let Some(Kind::List(inner) | Kind::Optional(inner)) = kind {
        kind = Some(inner);
    }
    matches!(kind, Some(Kind::Named(path) | Kind::Applied(path, _)) if path.is_ident("Type"))
}

/// Drops each declaration whose name is not free, and lists the others.
fn scope_of(declared: &mut Module, dialect: String, errors: &mut Errors) -> Scope {
    let mut scope = Scope { dialect, ..Scope::default() };
    let mut taken = Taken::by_beaver(&["fn dialect"]);
    taken.claim(&declared.name, &[], errors);
    declared.items.retain(|item| {
        if is_reserved(&plain(&item.name)) {
            errors.add(
                &item.name,
                format!("`{}` already means something else in a dialect", item.name),
                "rename it",
            );
            return false;
        }
        let is_numbered = item.is_flags
            || item.storage.is_some()
            || item.members.iter().any(|case| case.value.is_some());
        let (sigil, suffix) =
            [("type", "Type"), ("attribute", "Attr"), ("attribute", "")][item.form as usize];
        // MLIR's text never names a numbered enum, so that leaves the name to an attribute that holds it.
        let default = if is_numbered && item.form == ItemForm::Enum {
            plain(&item.name)
        } else {
            in_mlir(&item.name)
        };
        let spelling = spelling(item.marks.text("name"), default, errors);
        let names = [
            format!("item {}", item.name),
            format!("{sigil} {spelling}"),
            camel(&item.name, suffix).to_string(),
        ];
        let is_new = taken.claim(&item.name, &names, errors);
        if is_new {
            let has_list = item
                .members
                .iter()
                .filter(is_type)
                .any(|each| matches!(each.kind, Some(Kind::List(_))));
            scope.items.push(KnownItem {
                name: item.name.clone(),
                form: item.form,
                spelling,
                types: if has_list {
                    usize::MAX
                } else {
                    item.members.iter().filter(is_type).count()
                },
                cases: item
                    .members
                    .iter()
                    .map(|case| (case.name.clone(), case_spelling(case)))
                    .collect(),
            });
        }
        is_new
    });
    declared.ops.retain(|op| {
        let name = plain(&op.name);
        let full = format!(
            "{}.{}",
            scope.dialect,
            op_spelling(op.marks.text("name"), name.clone(), errors)
        );
        let is_new = taken.claim(
            &op.name,
            &[format!("fn {name}"), camel(&op.name, "Op").to_string(), full.clone()],
            errors,
        );
        if is_new {
            scope.ops.push((name, full));
        }
        is_new
    });
    declared
        .constraints
        .retain(|named| taken.claim(&named.name, &[format!("item {}", named.name)], errors));
    declared.directives.retain(|directive| {
        taken.claim(&directive.name, &[format!("directive {}", directive.name)], errors)
    });
    scope
}

/// Refuses each `custom` in a format that names no directive.
fn check_directives(
    declared: &Module,
    traits: &Traits,
    format: impl FnOnce() -> Result<Vec<Element>, Problem>,
    errors: &mut Errors,
) {
    let Some(text) = traits.syntax.as_ref().filter(|text| text.value().contains("custom")) else {
        return;
    };
    let known = Vec::from_iter(declared.directives.iter().map(|directive| plain(&directive.name)));
    for element in flattened(&format().unwrap_or_default()) {
        if let Element::Custom { name, .. } = element
            && !known.contains(name)
        {
            let help = format!("declare it, as `#[parse = f, print = g] directive {name};`");
            errors.add(text, format!("this dialect has no directive `{name}`"), help);
        }
    }
}

/// Refuses a parent that can hold no op, and an implicit terminator that could not be made out of nothing.
fn check_relations(checked: &Checked, errors: &mut Errors) {
    let Checked { declared, definition, scope, .. } = checked;
    let own = |name: &String| {
        scope.ops.iter().position(|(_, full)| full == name).map(|at| &definition.ops[at])
    };
    for (declared, op) in declared.ops.iter().zip(&definition.ops) {
        let value = |name| declared.marks.get(name).map(|mark| &mark.value);
        if let Some(parent) =
            op.parents.iter().filter_map(own).find(|parent| parent.regions.is_empty())
        {
            errors.add(
                value("parent"),
                format!("`{}` has no region", parent.name),
                "name the op that this one stands in",
            );
        }
        let can_be_implied = |last: &Op| {
            last.has(Trait::Terminator)
                && last
                    .operands
                    .iter()
                    .chain(&last.results)
                    .chain(&last.successors)
                    .all(|group| group.count != Count::One)
                && !last.attributes.iter().any(|field| field.is_required())
                && last.regions.is_empty()
        };
        if op.implicit_terminator.as_ref().and_then(own).is_some_and(|last| !can_be_implied(last)) {
            errors.add(
                value("implicit_terminator"),
                "an implicit terminator is a `terminator` that needs no operand, attribute or result",
                "change that op, or name another",
            );
        }
    }
}

pub(super) fn dialect(mut declared: Module, settings: &Settings, errors: &mut Errors) -> Checked {
    let name = dialect_name(&declared, settings.name.as_ref(), errors);
    let mut scope = scope_of(&mut declared, name.clone(), errors);
    let mut definition = Definition {
        name,
        docs: settings.docs.clone(),
        creates: settings.creates.clone(),
        ..Definition::default()
    };
    for named in &declared.constraints {
        named.marks.allow(&[], errors);
        let mut constraint = scope.constraint(&named.kind, &[], errors);
        if named.predicate.is_some() {
            constraint = Constraint::AllOf(vec![
                constraint,
                Constraint::Predicate(definition.constraints.len(), plain(&named.name)),
            ]);
        }
        definition.constraints.push(constraint);
        scope.constraints.push(named.name.clone());
    }
    for directive in &declared.directives {
        directive.marks.allow(&["parse", "print"], errors);
        if ["parse", "print"]
            .iter()
            .any(|name| directive.marks.get(name).is_none_or(|mark| mark.value.is_none()))
        {
            errors.add(
                &directive.name,
                "a directive needs its two functions",
                "mark it `#[parse = f, print = g]`",
            );
        }
    }

    let mut item_traits = Vec::new();
    for position in 0..declared.items.len() {
        let own = &mut declared.items[position];
        let name = scope.items[position].spelling.clone();
        let key = Some(in_mlir(&own.name)).filter(|key| *key != name);
        let mut item =
            Item { name, key, docs: text_of(&own.marks.docs), form: own.form, ..Item::default() };
        let traits = items::complete(own, &mut item, &mut scope, errors);
        check_directives(&declared, &traits, || item_syntax(&item), errors);
        definition.items.push(item);
        item_traits.push(traits);
    }
    let mut op_traits = Vec::new();
    for position in 0..declared.ops.len() {
        let own = &mut declared.ops[position];
        let traits = Traits::of(&own.marks, true, errors);
        let name = scope.ops[position].1[scope.dialect.len() + 1..].to_owned();
        let mut op = Op { name, docs: text_of(&own.marks.docs), ..Op::default() };
        op.traits.extend(traits.traits.iter().map(|(known, _)| *known));
        if settings.has_properties {
            op.traits.insert(Trait::Properties);
        }
        interfaces::add_implied(own, &mut op, errors);
        ops::complete(own, &mut op, &traits, &mut scope, errors);
        interfaces::complete(own, &mut op, &definition, errors);
        traits.check(&op, errors);
        if let Some(format) = &traits.syntax {
            for problem in check_op_syntax(&definition, &op) {
                errors.problem(format, problem);
            }
        }
        check_directives(&declared, &traits, || op_syntax(&op), errors);
        definition.ops.push(op);
        op_traits.push(traits);
    }
    for module in &settings.uses {
        scope.uses(module);
    }
    let checked = Checked { declared, definition, scope, item_traits, op_traits };
    check_relations(&checked, errors);
    checked
}
