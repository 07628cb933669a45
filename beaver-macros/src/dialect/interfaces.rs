//! Reads the marks that stand for MLIR's interfaces, and refuses each that does not fit its op.

use super::names::plain;
use super::parse;
use crate::errors::{Errors, error};
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::{
    Constraint, Count, Definition, FUNCTION_TYPE, Group, Holds, Op, Trait, needs_segments,
    trait_name,
};
use syn::{Ident, LitStr};

/// An op can be only one of these.
const EXCLUSIVE: [Trait; 9] = [
    Trait::Function,
    Trait::Call,
    Trait::Returns,
    Trait::Branches,
    Trait::Loops,
    Trait::Variable,
    Trait::Loads,
    Trait::Stores,
    Trait::Cast,
];

/// Adds the traits and the attributes that the op's marks take for granted.
pub(super) fn add_implied(declared: &mut parse::Op, op: &mut Op, errors: &mut Errors) {
    if op.has(Trait::Returns) {
        op.traits.insert(Trait::Terminator);
    }
    if !op.has(Trait::Function) {
        return;
    }
    op.traits.extend([Trait::Symbol, Trait::Isolated, Trait::AllocationScope, Trait::AffineScope]);
    let name = Ident::new(FUNCTION_TYPE, declared.name.span());
    if let Some(own) = declared.arguments.iter().find(|argument| argument.name == name) {
        errors.add(&own.name, format!("a function has its `{name}` already"), "leave it out");
    } else {
        let field = syn::parse_quote!(#[doc = "The types of its arguments and results."] #[attribute] #name: Type<function>);
        let is_named = declared.arguments.first().is_some_and(|first| first.name == "sym_name");
        declared.arguments.insert(usize::from(is_named), field);
    }
}

/// The position of the name `word` among `names`, which are the op's `what`.
fn position<'n>(
    word: &Ident,
    what: &str,
    names: impl Iterator<Item = &'n str> + Clone,
) -> syn::Result<usize> {
    let name = plain(word);
    names.clone().position(|own| own == name).ok_or_else(|| {
        syn::Error::new_spanned(
            word,
            Problem::unknown(format!("`{name}` is not {what}"), &name, names),
        )
    })
}

fn group(word: &Ident, what: &str, groups: &[Group]) -> syn::Result<usize> {
    position(word, what, groups.iter().map(|group| group.name.as_str()))
}

fn one_operand(word: &Ident, op: &Op) -> syn::Result<usize> {
    let found = group(word, "an operand of this op", &op.operands)?;
    if op.operands[found].count == Count::One {
        return Ok(found);
    }
    Err(error(
        word,
        format!("`{word}` must be exactly one value"),
        "declare it without `[..]` or `Option`",
    ))
}

/// The declared type that each type which meets `constraint` is one of.
fn own_type(constraint: &Constraint, op: &Op, dialect: &Definition) -> Option<usize> {
    match constraint {
        Constraint::Declared(name) if name.dialect.is_none() => dialect.item(&name.name, true),
        Constraint::AllOf(all) => all.iter().find_map(|each| own_type(each, op, dialect)),
        Constraint::Variable(variable) => own_type(&op.variables[*variable].1, op, dialect),
        Constraint::Shared(shared) => own_type(dialect.constraints.get(*shared)?, op, dialect),
        _ => None,
    }
}

fn element(word: &Ident, op: &Op, dialect: &Definition) -> syn::Result<(usize, usize)> {
    let Some(item) = op.results.first().and_then(|cell| own_type(&cell.constraint, op, dialect))
    else {
        let help = "declare one as `type Cell { element: Type }`, or implement `Variable`";
        return Err(error(word, "a variable's result is a type of this dialect", help));
    };
    let parameters = &dialect.items[item].parameters;
    let found = position(
        word,
        "a parameter of the result's type",
        parameters.iter().map(|field| field.name.as_str()),
    )?;
    if matches!(parameters[found].holds, Holds::Type | Holds::TypeOf(_)) {
        return Ok((item, found));
    }
    Err(error(word, format!("`{word}` does not hold a type"), "name a parameter that is a `Type`"))
}

fn carried(start: &Ident, carried: &Ident, op: &Op) -> syn::Result<(usize, usize)> {
    let arguments = op.regions.first().map_or(&[][..], |body| &body.arguments);
    let from = group(start, "an operand of this op", &op.operands)?;
    let to = group(carried, "an argument of this op's region", arguments)?;
    if op.operands[from].count == arguments[to].count && !op.results.is_empty() {
        return Ok((from, to));
    }
    let message =
        "a loop has one operand, one argument and one result for each value that it carries";
    Err(error(carried, message, "declare all three alike, such as `[any]`"))
}

fn name_parts(declared: &parse::Op, op: &mut Op, dialect: &Definition) -> syn::Result<()> {
    for mark in &declared.marks.marks {
        match (mark.name.to_string().as_str(), mark.words.as_deref(), &mark.arrow) {
            ("loops", _, Some((from, to))) => op.marked.carried = Some(carried(from, to, op)?),
            ("variable", Some([word]), _) => op.marked.element = Some(element(word, op, dialect)?),
            ("loads", Some([cell]), _) => op.marked.cell = Some(one_operand(cell, op)?),
            ("stores", _, Some((value, cell))) => {
                op.marked.stored = Some(one_operand(value, op)?);
                op.marked.cell = Some(one_operand(cell, op)?);
            }
            ("views", Some([source]), _) => op.marked.viewed = Some(one_operand(source, op)?),
            ("destinations", Some([word]), _) => {
                op.marked.destinations = Some(group(word, "an operand of this op", &op.operands)?)
            }
            _ => {}
        }
    }
    Ok(())
}

/// What an op with this mark must be, if `op` is not.
fn misfit(mark: Trait, op: &Op) -> Option<&'static str> {
    let is_one = |groups: &[Group]| matches!(groups, [only] if only.count == Count::One);
    let has_one_region = matches!(&op.regions[..], [only] if !only.is_variadic);
    let is_plain = op.regions.is_empty() && !op.has(Trait::Terminator);
    let says_its_effects = op.has(Trait::Pure) || op.has(Trait::NoEffects) || op.has_any_effect();
    let hides = |effect| says_its_effects && !op.has_effect(effect);
    let is_ordered = !op.has(Trait::NoTerminator) && !op.has(Trait::Graph);
    let takes_a_list =
        || matches!(&op.regions[0].arguments[..], [only] if only.count == Count::Variadic);
    Some(match mark {
        Trait::Function if !has_one_region || !takes_a_list() => {
            "has one region, as in `{ body(arguments: [any]) }`"
        }
        Trait::Function if !op.operands.is_empty() || !op.results.is_empty() => {
            "has no operands and no results"
        }
        Trait::Function if op.symbol_attribute.is_some() => "has its name in `sym_name`",
        Trait::Function | Trait::Branches | Trait::Loops if !is_ordered => {
            "runs its ops in order, up to a terminator"
        }
        Trait::Function | Trait::Call if op.has(Trait::Terminator) => "is no terminator",
        Trait::Call
            if op.callee().is_none()
                && op.operands.first().is_none_or(|first| first.count != Count::One) =>
        {
            "has its callee in a `Symbol` attribute, or as its first operand"
        }
        Trait::Call
            if op.attributes.iter().filter(|field| field.holds == Holds::Symbol).count() > 1 =>
        {
            "has only one `Symbol`"
        }
        Trait::Call | Trait::Returns if needs_segments(&op.operands) => {
            "has at most one list of operands"
        }
        Trait::Call if !op.regions.is_empty() => "has no region",
        Trait::Returns
            if !op.results.is_empty() || !op.regions.is_empty() || !op.successors.is_empty() =>
        {
            "has no results, regions or successors"
        }
        Trait::Branches | Trait::Graph | Trait::AllocationScope | Trait::AffineScope
            if op.regions.is_empty() =>
        {
            "has a region"
        }
        Trait::Loops if !has_one_region => "has exactly one region",
        Trait::Loops if op.has(Trait::Isolated) => {
            "is not `isolated`, since ops are moved out of it"
        }
        Trait::Loops if op.marked.carried.is_none() && !op.results.is_empty() => {
            "and results says what it carries, as in `loops(start -> carried)`"
        }
        Trait::Variable if !is_plain || !is_one(&op.results) || !op.operands.is_empty() => {
            "has one result, and no operand or region; a store gives it its first value"
        }
        Trait::Variable if hides(Trait::Allocates) => {
            "allocates, so its result has `#[allocate]` and it is not `pure`"
        }
        Trait::Loads if !is_plain || !is_one(&op.results) || op.operands.len() != 1 => {
            "has one operand and one result"
        }
        Trait::Loads if hides(Trait::Reads) => {
            "reads, so its operand has `#[read]` and it is not `pure`"
        }
        Trait::Stores
            if !is_plain
                || !op.results.is_empty()
                || op.operands.len() != 2
                || op.marked.stored == op.marked.cell =>
        {
            "has two operands and no result"
        }
        Trait::Stores if hides(Trait::Writes) => {
            "writes, so its cell has `#[write]` and it is not `pure`"
        }
        Trait::Views if op.results.first().is_none_or(|first| first.count != Count::One) => {
            "has the view as its first result"
        }
        Trait::Cast if !is_plain || !is_one(&op.operands) || !is_one(&op.results) => {
            "has one operand and one result"
        }
        Trait::Cast if !op.has(Trait::Pure) && !op.has(Trait::NoEffects) => "is `pure`",
        _ => return None,
    })
}

/// `op` has all its parts, and `dialect` its types.
pub(super) fn complete(
    declared: &parse::Op,
    op: &mut Op,
    dialect: &Definition,
    errors: &mut Errors,
) {
    op.resource = declared.marks.text("resource").map(LitStr::value);
    if let Some(name) = declared
        .marks
        .text("resource")
        .filter(|name| name.value().is_empty() || !op.has_any_effect())
    {
        errors.add(
            name,
            "a resource has a name, and the op has an effect on it",
            "write `#[effects(write), resource = \"console\"]`",
        );
    }
    if errors.keep(name_parts(declared, op, dialect)).is_none() {
        return;
    }
    let mut first = None;
    for known in op.traits.iter() {
        let name = trait_name(*known);
        let Some(mark) = declared.marks.get(name) else { continue };
        if EXCLUSIVE.contains(known)
            && let Some(other) = first.replace(name)
        {
            errors.add(
                &mark.name,
                format!("an op cannot have both `{other}` and `{name}`"),
                "keep one of them",
            );
        } else if let Some(fault) = misfit(*known, op) {
            errors.add(
                &mark.name,
                format!("an op with `{name}` {fault}"),
                "remove the mark, or change the op",
            );
        }
    }
    if op.has(Trait::Loops) {
        for body in &mut op.regions {
            body.least_blocks = body.least_blocks.max(1);
        }
    }
}
