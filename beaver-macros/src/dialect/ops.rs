//! Turns the declaration of an op into the model's.

use super::items::keep_new;
use super::marks::{Marks, one_or_more};
use super::members::{Bounds, Kind, Member};
use super::names::{Taken, plain, spelling};
use super::parse;
use super::scope::Scope;
use super::traits::Traits;
use crate::errors::Errors;
use beaver_plan::__internal::dialect::{
    Count, EFFECTS, Field, Group, Holds, Op, Region, SYMBOL_NAME, Sizing, Trait, needs_segments,
};
use quote::ToTokens;
use syn::{Ident, LitStr};

/// MLIR has room for this many attributes in an op.
const MOST_PROPERTIES: usize = 250;

/// Finds the attribute that holds a symbol's name, and declares it if the user has not.
fn name_symbol(declared: &mut parse::Op, op: &mut Op, errors: &mut Errors) {
    let given = declared.marks.get("symbol").and_then(|mark| mark.value.as_ref());
    let own = given.and_then(|name| syn::parse2::<Ident>(name.to_token_stream()).ok());
    let name = own.unwrap_or_else(|| Ident::new(SYMBOL_NAME, declared.name.span()));
    if !declared.arguments.iter().any(|argument| argument.name == name) {
        declared.arguments.insert(
            0,
            syn::parse_quote!(#[doc = "The name of the symbol."] #[attribute] #name: String),
        );
    }
    for holder in declared.arguments.iter().filter(|argument| argument.name == name) {
        let is_text = matches!(&holder.kind, Some(Kind::Named(kind)) if kind.is_ident("String") || kind.is_ident("SymbolName"));
        if !holder.is_attribute() || !is_text {
            let message = format!("a symbol's `{name}` is an attribute of the type `String`");
            errors.add(&declared.name, message, "leave it out, and it is declared for you");
        }
        // MLIR asks for `sym_name`, and only an op with properties gets to answer with another.
        if holder.spelling() != SYMBOL_NAME {
            op.symbol_attribute = Some(holder.spelling());
            op.traits.insert(Trait::Properties);
        }
    }
}

fn region(declared: &Member, arguments: Vec<Group>, is_last: bool, errors: &mut Errors) -> Region {
    declared.marks.allow(&["blocks", "variadic"], errors);
    if needs_segments(&arguments) {
        errors.add(
            &declared.name,
            "only one of a region's arguments can vary in number",
            "join them, and check the rest with `verify`",
        );
    }
    let mut region = Region { name: plain(&declared.name), arguments, ..Region::default() };
    if let Some(mark) = declared.marks.get("variadic") {
        region.is_variadic = is_last;
        if !is_last {
            errors.add(
                &mark.name,
                "only an op's last region can be variadic",
                "move it to the end",
            );
        }
    }
    if let Some(mark) = declared.marks.get("blocks") {
        let count = |bound: i64| usize::try_from(bound).ok();
        match syn::parse2::<Bounds>(mark.value.to_token_stream()) {
            Ok(Bounds { least, most })
                if least.is_none_or(|least| least >= 0) && most.is_none_or(|most| most > 0) =>
            {
                region.least_blocks = least.and_then(count).unwrap_or(0);
                region.most_blocks = most.and_then(count);
            }
            _ => errors.add(
                &mark.name,
                "`blocks` is not written like this",
                "write `#[blocks = 1]`, `..=1` or `1..`",
            ),
        }
    }
    region
}

fn set_sizing(marks: &Marks, op: &mut Op) {
    for (mark, sizing) in [("segments", Sizing::Counted), ("equal_lengths", Sizing::Equal)] {
        for role in marks.get(mark).and_then(|mark| mark.words.as_ref()).into_iter().flatten() {
            for group in if role == "operands" { &mut op.operands } else { &mut op.results } {
                group.sizing = sizing;
            }
        }
    }
}

/// Reads the marks that name other ops and dialects.
fn set_relations(marks: &Marks, op: &mut Op, scope: &Scope, errors: &mut Errors) {
    let value = |name| marks.get(name).and_then(|mark| mark.value.as_ref());
    for parent in value("parent").map(one_or_more).unwrap_or_default() {
        op.parents.extend(scope.op(&parent, errors));
    }
    op.implicit_terminator = value("implicit_terminator").and_then(|name| scope.op(name, errors));
    if marks.has("default_dialect") {
        op.default_dialect = Some(
            marks.text("default_dialect").map_or_else(|| scope.dialect.clone(), LitStr::value),
        );
    }
    for mark in
        ["implicit_terminator", "default_dialect"].into_iter().filter_map(|name| marks.get(name))
    {
        if op.regions.is_empty() {
            errors.add(
                &mark.name,
                format!("an op with `{}` has a region", mark.name),
                "remove the trait, or change the op",
            );
        }
    }
    if op.implicit_terminator.is_some() {
        for region in &mut op.regions {
            region.most_blocks = Some(1);
        }
    }
}

fn with_effects(declared: &Member, group: Group) -> Group {
    let marked = EFFECTS.iter().filter(|(word, _)| declared.marks.has(word));
    Group { effects: marked.map(|(_, effect)| *effect).collect(), ..group }
}

fn add_arguments(
    declared: &parse::Op,
    op: &mut Op,
    scope: &mut Scope,
    taken: &mut Taken,
    errors: &mut Errors,
) {
    for argument in &declared.arguments {
        if argument.is_attribute() {
            argument.marks.allow(&["attribute", "successor", "name=", "unchecked"], errors);
            if let Some(mark) = argument.marks.get("successor") {
                errors.add(
                    &mark.name,
                    "an argument is one of an operand, an attribute and a successor",
                    "keep one mark",
                );
            }
            spelling(argument.marks.text("name"), String::new(), errors);
            op.attributes.push(scope.field(argument, &op.variables, errors));
        } else if argument.is_operand() {
            argument.marks.allow(
                &["attribute", "successor", "lengths=", "read", "write", "allocate", "free"],
                errors,
            );
            op.operands
                .push(with_effects(argument, scope.group(argument, &op.variables, true, errors)));
        }
    }
    // These come last, so that each declared attribute keeps its position.
    for (argument, group) in
        declared.arguments.iter().filter(|argument| argument.is_operand()).zip(&op.operands)
    {
        if let Some(name) = &group.lengths {
            taken.claim(&argument.name, std::slice::from_ref(name), errors);
            op.attributes.push(Field {
                name: name.clone(),
                holds: Holds::DenseArray(32),
                ..Field::default()
            });
        }
    }
    for argument in declared.arguments.iter().filter(|argument| argument.is_successor()) {
        argument.marks.allow(&["successor"], errors);
        let successor = successor(argument, op, errors);
        op.successors.push(successor);
    }
}

/// `op` has its name, its docs and its traits.
pub(super) fn complete(
    declared: &mut parse::Op,
    op: &mut Op,
    traits: &Traits,
    scope: &mut Scope,
    errors: &mut Errors,
) {
    if op.has(Trait::Symbol) {
        name_symbol(declared, op, errors);
    }
    let mut taken =
        Taken::by_beaver(&["of", "pattern", "operandSegmentSizes", "resultSegmentSizes"]);
    keep_new(&mut taken, &mut declared.arguments, errors);
    keep_new(&mut taken, &mut declared.results, errors);
    declared
        .regions
        .retain(|(region, _)| taken.claim(&region.name, &[plain(&region.name)], errors));
    keep_new(&mut Taken::default(), &mut declared.variables, errors);
    for variable in &declared.variables {
        let bound =
            variable.kind.as_ref().map(|bound| scope.constraint(bound, &op.variables, errors));
        op.variables.push((plain(&variable.name), bound.unwrap_or_default()));
    }
    add_arguments(declared, op, scope, &mut taken, errors);
    let count = declared.regions.len();
    for (member, arguments) in &mut declared.regions {
        keep_new(&mut Taken::default(), arguments, errors);
        let mut groups = Vec::new();
        for argument in arguments {
            argument.marks.allow(&[], errors);
            groups.push(scope.group(argument, &op.variables, false, errors));
        }
        op.regions.push(region(member, groups, op.regions.len() + 1 == count, errors));
    }
    for result in &declared.results {
        result.marks.allow(&["name=", "read", "write", "allocate", "free"], errors);
        op.results.push(with_effects(result, scope.group(result, &op.variables, false, errors)));
    }
    set_sizing(&declared.marks, op);
    set_relations(&declared.marks, op, scope, errors);
    op.syntax = traits.format(declared.arguments.iter().chain(&declared.results));
    op.is_ods = traits.is_ods;

    let constraints = op.constraints().chain(op.attributes.iter().filter_map(Field::constraint));
    let used = Vec::from_iter(constraints.flat_map(|constraint| constraint.variables()));
    for (position, variable) in declared.variables.iter().enumerate() {
        if !used.contains(&position) {
            errors.add(
                &variable.name,
                format!("the variable `{}` is not used", variable.name),
                "use it, or remove it",
            );
        }
    }
    if op.has(Trait::Properties) && op.attributes.len() > MOST_PROPERTIES {
        errors.add(
            &declared.name,
            format!("an op has at most {MOST_PROPERTIES} properties"),
            "gather some in one attribute",
        );
    }
}

/// `op` has its operands, and the successors before this one.
fn successor(declared: &Member, op: &Op, errors: &mut Errors) -> Group {
    let mark = declared.marks.get("successor").expect("the caller has found it");
    let count = match declared.kind {
        Some(Kind::List(_)) => Count::Variadic,
        Some(Kind::Optional(_)) => Count::Optional,
        _ => Count::One,
    };
    if !op.has(Trait::Terminator) {
        errors.add(&mark.name, "only a terminator has successors", "give the op `#[terminator]`");
    }
    if count != Count::One && op.successors.iter().any(|earlier| earlier.count != Count::One) {
        errors.add(
            &declared.name,
            "only one of an op's successors can vary in number",
            "join them",
        );
    }
    let forwards = mark.words.as_ref().and_then(|words| words.first()).and_then(|operands| {
        let found = op
            .operands
            .iter()
            .position(|group| group.name == plain(operands) && group.count == Count::Variadic);
        if found.is_none()
            || count != Count::One
            || op.successors.iter().any(|earlier| earlier.forwards == found)
        {
            errors.add(
                operands,
                "this does not name a variadic operand that goes to this one block alone",
                "declare one for each block, as `arguments: [any]`",
            );
        }
        found
    });
    Group { name: plain(&declared.name), count, forwards, ..Group::default() }
}
