//! Writes a test for each of MLIR's ops, which makes it through its function, and reads and sets each of its parts.

use super::enums::path_of;
use super::names::{FOR_A_CPU, camel, getter, snake, words};
use super::writer::{Argument, OpWriter, mixed_name};
use beaver_plan::__internal::dialect::upstream::table;
use beaver_plan::__internal::dialect::{Count, Field, Group, Holds, Trait};

/// A value as a function takes it, and as its getter should then give it.
fn sample(writer: &OpWriter<'_>, holds: &Holds) -> [String; 2] {
    let same = |text: &str| [text.to_owned(), text.to_owned()];
    match holds {
        Holds::Bool | Holds::Unit => same("true"),
        Holds::Integer | Holds::Index | Holds::SizedInteger(..) => same("s.number"),
        Holds::Float | Holds::F32 => same("0.5"),
        Holds::Text | Holds::Symbol => ["\"name\"".to_owned(), "String::from(\"name\")".to_owned()],
        Holds::Type => same("s.ty"),

        Holds::DenseElements => same("s.elements"),
        Holds::AffineMap => same("s.map"),
        Holds::DenseArray(1) => same("true").map(|one| format!("vec![{one}]")),
        Holds::DenseArray(_) => same("s.number").map(|one| format!("vec![{one}; s.length]")),
        Holds::List(inner) => {
            let [given, read] = sample(writer, inner);
            [
                format!("vec![{}; s.length]", borrowed(inner, given)),
                format!("vec![{read}; s.length]"),
            ]
        }
        Holds::Optional(inner) => {
            let [given, read] = sample(writer, inner);
            [format!("Some({})", borrowed(inner, given)), format!("Some({read})")]
        }
        Holds::Case(item, _) => {
            let cases = &writer.dialect.definition.items[*item].cases;
            let is_alone = |case: &&String| {
                cases.iter().filter(|other| camel(other) == camel(case)).count() == 1
            };
            let case =
                cases.iter().take(2).rfind(is_alone).map_or(cases[0].clone(), |case| camel(case));
            same(&format!(
                "{}::{case}",
                path_of(writer.dialect, *item).replace("super", "dialects")
            ))
        }
        _ => same("s.attribute"),
    }
}

fn borrowed(holds: &Holds, value: String) -> String {
    if matches!(holds, Holds::List(_) | Holds::DenseArray(_)) {
        format!("&{value}[..]")
    } else {
        value
    }
}

/// Operands as a function takes them, and the name of their getter with what that should give.
fn operands(group: &Group, all: &str) -> [String; 3] {
    let name = group.name.clone();
    match group.count {
        _ if group.mixed_with.is_some() => [
            format!("&s.mixed({all})"),
            format!("mixed_{}", words(mixed_name(group))),
            format!("s.mixed({all})"),
        ],
        _ if group.lengths.is_some() => [format!("&[{all}]"), name, format!("[{all}]")],
        Count::One => [format!("{all}[0]"), name, format!("{all}[0]")],
        Count::Optional => [format!("Some({all}[0])"), name, format!("Some({all}[0])")],
        Count::Variadic => [all.to_owned(), name, all.to_owned()],
    }
}

fn test_of(writer: &OpWriter<'_>) -> String {
    let op = writer.op;
    let module = format!("dialects::{}", snake(&writer.dialect.definition.name));
    let view = format!("{module}::{}", writer.view_name());
    let mut arguments = String::new();
    let mut checks = String::new();
    let check = |name: &str, wanted: &str| {
        format!("s.check({name:?}, op.{}() == {wanted});\n", getter(name))
    };
    let set = |name: &str, given: &str| format!("op.set_{}(b, {given})?;\n", words(name));
    let group_at = |group: &Group| op.operands.iter().position(|own| own == group).unwrap_or(0);
    for argument in writer.arguments() {
        let [given, name, wanted] = match argument {
            Argument::Operands(group) => {
                operands(group, &format!("(&s.operands[{}][..])", group_at(group)))
            }
            Argument::Attribute(Field { name, holds, .. }) => {
                let [given, read] = sample(writer, holds);
                let own = format!("s.attribute_for({name:?})");
                if *holds == Holds::Attribute {
                    [own.clone(), name.clone(), own]
                } else {
                    [borrowed(holds, given), name.clone(), read]
                }
            }
        };
        arguments += &format!(", {given}");
        checks += &check(&name, &wanted);
    }
    for (at, group) in op.successors.iter().enumerate() {
        let (given, wanted) = match group.count {
            Count::One => (format!("s.blocks[{at}]"), format!("s.blocks[{at}]")),
            _ => (format!("&[s.blocks[{at}]]"), format!("[s.blocks[{at}]]")),
        };
        arguments += &format!(", {given}");
        checks += &(check(&group.name, &wanted)
            + &set(&group.name, &given)
            + &check(&group.name, &wanted));
    }
    let is_inferred =
        (op.has(Trait::InfersTypes) && op.regions.is_empty()) || op.has(Trait::FillsRegion);
    let mut results = Vec::new();
    for (at, (group, needs_type)) in
        op.results.iter().zip(writer.dialect.definition.needs_types(op)).enumerate()
    {
        let read = format!("op.{}()", getter(&group.name));
        let (given, read) = match group.count {
            Count::One => (format!("s.results[{at}]"), format!("vec![{read}]")),
            Count::Optional => {
                (format!("Some(s.results[{at}])"), format!("Vec::from_iter({read})"))
            }
            Count::Variadic => (format!("&[s.results[{at}]]"), read),
        };
        if needs_type && !is_inferred {
            arguments += &format!(", {given}");
            checks += &format!("s.check({:?}, {read}[0].ty() == s.results[{at}]);\n", group.name);
        }
        results.push(read);
    }
    checks += &format!("s.check_results(*op, &[{}]);\n", results.join(", "));
    for (at, region) in op.regions.iter().enumerate() {
        let wanted = if region.is_variadic {
            format!("[(*op).regions()[{at}]]")
        } else {
            format!("(*op).regions()[{at}]")
        };
        arguments += if region.is_variadic { ", 1" } else { "" };
        checks += &check(&region.name, &wanted);
    }
    for (at, group) in op.operands.iter().enumerate() {
        let [given, name, wanted] = operands(group, &format!("(&s.others[{at}][..])"));
        if group.count == Count::Optional {
            checks += &check(&name, "None");
        }
        checks += &(set(&name, &given) + &check(&name, &wanted));
    }
    for field in op.attributes.iter().filter(|field| writer.group_of(field).is_none()) {
        let name = &field.name;
        let [given, wanted] = sample(writer, &field.holds);
        match &field.holds {
            // Only MLIR knows which class of attribute these take.
            Holds::Attribute => checks += &set(name, &format!("op.{}()", getter(name))),
            Holds::Optional(inner) if **inner == Holds::Attribute => {
                checks += &(set(name, "None") + &check(name, "None"))
            }
            // The body of such an op follows from these, and may not take just any.
            _ if op.has(Trait::FillsRegion) && !matches!(field.holds, Holds::Case(..)) => {
                checks += &format!("let _ = op.{}();\n", getter(name))
            }
            holds => checks += &(set(name, &borrowed(holds, given)) + &check(name, &wanted)),
        }
    }
    let function = match op.regions.is_empty() || op.has(Trait::FillsRegion) {
        true => format!("{module}::{}", snake(&op.name)),
        false => format!("{view}::with_empty_regions"),
    };
    format!(
        "({}, |s| {{\nlet b = s.b;\n{function}(b{arguments})?;\nlet op = {view}::of(s.made()).unwrap();\n\
         s.check(\"variant\", matches!({module}::Op::of(*op), Some({module}::Op::{}(_))));\n{checks}Ok(())\n}}),\n",
        writer.position,
        camel(&op.name)
    )
}

pub(crate) fn calls(has_all: bool) -> String {
    let mut text = String::new();
    for dialect in
        table().dialects.iter().filter(|dialect| has_all || FOR_A_CPU.contains(&dialect.line.name))
    {
        for position in dialect.ops.clone() {
            text += &test_of(&OpWriter {
                dialect: dialect.described(),
                op: table().ops[position].op(),
                position,
            });
        }
    }
    format!("&[\n{text}]\n")
}
