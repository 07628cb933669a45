//! Turns the declaration of a type, an attribute or an enum into the model's.

use super::marks::ungrouped;
use super::members::Member;
use super::names::{Taken, in_mlir, plain};
use super::parse;
use super::scope::Scope;
use super::traits::Traits;
use crate::errors::{Errors, error};
use beaver_plan::__internal::dialect::{
    Holds, Item, ItemForm, Numbering, Target, Trait, check_item_syntax, integer_name, is_keyword,
};
use syn::{BinOp, Expr, Lit, LitStr};

pub(super) fn keep_new(taken: &mut Taken, members: &mut Vec<Member>, errors: &mut Errors) {
    members.retain(|member| {
        taken.claim(&member.name, &[plain(&member.name), member.spelling()], errors)
    });
}

pub(super) fn case_spelling(case: &Member) -> String {
    case.marks.text("name").map_or_else(|| in_mlir(&case.name), LitStr::value)
}

/// A number, `1 << 3`, or a union of those and of `earlier` cases.
fn number(value: &Expr, earlier: &[(&Member, u64)]) -> syn::Result<u64> {
    match ungrouped(value) {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse(),
        Expr::Paren(inner) => number(&inner.expr, earlier),
        Expr::Path(path)
            if let Some((_, number)) =
                earlier.iter().find(|(case, _)| path.path.is_ident(&case.name)) =>
        {
            Ok(*number)
        }
        Expr::Binary(both) if matches!(both.op, BinOp::BitOr(_)) => {
            Ok(number(&both.left, earlier)? | number(&both.right, earlier)?)
        }
        Expr::Binary(both)
            if matches!(both.op, BinOp::Shl(_)) && number(&both.right, earlier)? < 64 =>
        {
            Ok(number(&both.left, earlier)? << number(&both.right, earlier)?)
        }
        _ => Err(error(
            value,
            "this is not the number of a case",
            "write `4`, `1 << 2`, or earlier cases with `|` between them",
        )),
    }
}

fn numbering(declared: &parse::Item, errors: &mut Errors) -> Numbering {
    let mut width = 32;
    if let Some(storage) = &declared.storage {
        match integer_name(&plain(storage)) {
            Some(("i", given @ 2..=64)) => width = given,
            _ => errors.add(
                storage,
                "an enum is stored in an integer of at most 64 bits",
                "write `i32` or `i64`",
            ),
        }
    }
    let mut numbered: Vec<(&Member, u64)> = Vec::new();
    for case in &declared.members {
        let next = if declared.is_flags {
            let used = numbered.iter().fold(0, |all, (_, number)| all | number);
            1u64.checked_shl(64 - used.leading_zeros())
        } else {
            numbered.last().map_or(Some(0), |(_, last)| last.checked_add(1))
        };
        let own =
            case.value.as_ref().and_then(|value| errors.keep(number(value, &numbered))).or(next);
        if own.is_none_or(|own| width < 64 && own >> width != 0) {
            errors.add(
                &case.name,
                format!("this case's number does not fit in {width} bits"),
                "store the enum in a wider integer",
            );
        } else if let Some((twin, _)) =
            numbered.iter().find(|(_, other)| Some(*other) == own && !declared.is_flags)
        {
            errors.add(
                &case.name,
                format!("`{}` has the same number", twin.name),
                "give each case its own",
            );
        }
        numbered.push((case, own.unwrap_or(0)));
    }
    let separator = declared.marks.text("separator");
    if let Some(other) = separator.filter(|text| ![",", ", ", "|", " | "].contains(&&*text.value()))
    {
        errors.add(
            other,
            "MLIR puts a bar or a comma between flags",
            "write `\"|\"`, `\" | \"`, `\",\"` or `\", \"`",
        );
    }
    Numbering {
        width,
        values: numbered.iter().map(|(_, number)| *number).collect(),
        is_flags: declared.is_flags,
        separator: separator.map(LitStr::value),
        prefers_groups: declared.marks.has("prefer_groups"),
        ..Numbering::default()
    }
}

fn enumeration(declared: &mut parse::Item, item: &mut Item, errors: &mut Errors) {
    let mut taken = Taken::default();
    declared.members.retain(|case| {
        taken.claim(&case.name, &[format!("case {}", case.name), case_spelling(case)], errors)
    });
    for case in &declared.members {
        case.marks.allow(&["name="], errors);
        if let Some(kind) = &case.kind {
            errors.add(kind, "a case of an enum holds nothing", "declare an `attribute` for that");
        }
    }
    if declared.members.is_empty() {
        errors.add(&declared.name, "this enum has no case", "add one");
    }
    item.cases = declared.members.iter().map(case_spelling).collect();
    if declared.is_flags
        || declared.storage.is_some()
        || declared.members.iter().any(|case| case.value.is_some())
    {
        declared
            .marks
            .allow(if declared.is_flags { &["separator=", "prefer_groups"] } else { &[] }, errors);
        item.numbering = Some(numbering(declared, errors));
    } else {
        declared.marks.allow(&["name="], errors);
    }
}

/// `item` has its name and its docs.
pub(super) fn complete(
    declared: &mut parse::Item,
    item: &mut Item,
    scope: &mut Scope,
    errors: &mut Errors,
) -> Traits {
    if declared.form == ItemForm::Enum {
        enumeration(declared, item, errors);
        return Traits::default();
    }
    keep_new(&mut Taken::by_beaver(&["of", "new"]), &mut declared.members, errors);
    for member in &declared.members {
        member.marks.allow(&["name=", "self_type"], errors);
        let mut field = scope.field(member, &[], errors);
        if field.holds == Holds::Unit || field.target != Target::AnyOp {
            errors.add(
                &member.kind,
                "only an op's attribute can hold this",
                "write `bool`, or a plain `Symbol`",
            );
        } else if field.default.is_some() && matches!(field.holds, Holds::Optional(_)) {
            errors.add(
                &member.value,
                "a parameter with a default is never absent",
                "remove the `Option`, or the default",
            );
        }
        if let Some(mark) = member.marks.get("self_type") {
            let is_first = !item.parameters.iter().any(|earlier| earlier.is_self_type);
            field.is_self_type = is_first
                && declared.form == ItemForm::Attribute
                && matches!(field.holds, Holds::Type | Holds::TypeOf(_));
            if !field.is_self_type {
                errors.add(
                    &mark.name,
                    "only one parameter of an attribute, which holds a `Type`, can be its own type",
                    "remove the mark",
                );
            }
        }
        item.parameters.push(field);
    }
    let traits = Traits::of(&declared.marks, false, errors);
    item.syntax = traits.format(declared.members.iter());
    item.is_ods = traits.is_ods;
    item.has_verifier = traits.has(Trait::Verifies);
    item.is_hand_written = traits.has(Trait::Parses) && traits.has(Trait::Prints);
    if let Some(alias) = declared.marks.text("alias") {
        if !is_keyword(&alias.value()) {
            errors.add(alias, "MLIR cannot read this alias", "write a name, without `!` or `#`");
        }
        item.alias = Some(alias.value());
    }
    if let Some(format) = &traits.syntax {
        for problem in check_item_syntax(item) {
            errors.problem(format, problem);
        }
    }
    traits
}
