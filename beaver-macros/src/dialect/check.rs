//! Turns a dialect's declarations into its model, and reports every mistake on its own tokens.
//!
//! What is wrong is replaced by something harmless, so that code that uses the dialect draws no further errors.

use super::kinds::{Scope, is_reserved};
use super::names::{camel, in_mlir, plain};
use super::parse::{self, Kind, Marks, Member, Module};
use super::traits::Traits;
use crate::errors::Errors;
use beaver_plan::__internal::dialect::{
    Constraint, Count, Definition, Field, Group, Holds, Item, ItemForm, Op, Region, SYMBOL_NAME,
    Trait, check_item_syntax, check_op_syntax,
};
use beaver_plan::__internal::{Problem, catalogue};
use std::collections::BTreeSet;
use syn::Ident;

/// A dialect's model beside its declarations. Their items and ops are in the same order.
pub(super) struct Checked {
    pub(super) declared: Module,
    pub(super) definition: Definition,
    pub(super) scope: Scope,
    pub(super) item_traits: Vec<Traits>,
    pub(super) op_traits: Vec<Traits>,
}

pub(super) fn text_of<'a>(docs: impl IntoIterator<Item = &'a syn::LitStr>) -> String {
    let lines: Vec<_> = docs.into_iter().map(syn::LitStr::value).collect();
    lines
        .iter()
        .map(|line| line.strip_prefix(' ').unwrap_or(line))
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

/// Names that are already taken, in one of the places where two must not meet.
#[derive(Default)]
struct Taken(BTreeSet<String>);

impl Taken {
    fn by_beaver(names: &[&str]) -> Self {
        Self(names.iter().map(|name| format!("!{name}")).collect())
    }

    /// Whether `name` is free, under each of its `spellings`.
    fn claim(&mut self, name: &Ident, spellings: &[String], errors: &mut Errors) -> bool {
        if !plain(name).is_ascii() {
            errors.add(name, "a name in MLIR is ASCII", "rename it");
        } else if spellings.iter().any(|spelling| self.0.contains(&format!("!{spelling}"))) {
            errors.add(name, format!("the name `{}` is reserved here", plain(name)), "rename it");
        } else if spellings.iter().any(|spelling| self.0.contains(spelling)) {
            errors.add(
                name,
                format!("the name `{}` is declared twice", plain(name)),
                "rename one of them",
            );
        } else {
            self.0.extend(spellings.iter().cloned());
            return true;
        }
        false
    }

    fn keep_new(&mut self, members: &mut Vec<Member>, errors: &mut Errors) {
        members.retain(|member| self.claim(&member.name, &[plain(&member.name)], errors));
    }
}

fn refuse_marks(marks: &Marks, allowed: &[&str], errors: &mut Errors) {
    for (position, mark) in marks.marks.iter().enumerate() {
        let name = mark.name.to_string();
        if !allowed.contains(&name.as_str()) {
            errors.problem(
                &mark.name,
                Problem::unknown(format!("unknown mark `{name}`"), &name, allowed.iter().copied()),
            );
        } else if position > 0 {
            errors.add(
                &mark.name,
                "an argument is one of an operand, an attribute and a successor",
                "keep one mark",
            );
        }
    }
}

pub(super) fn is_marked(member: &Member, mark: &str) -> bool {
    member.marks.marks.first().is_some_and(|first| first.name == mark)
}

pub(super) fn dialect(mut declared: Module, errors: &mut Errors) -> Checked {
    let name = plain(&declared.name);
    if catalogue().dialects.contains(&name.as_str()) {
        errors.add(
            &declared.name,
            format!("`{name}` is the name of one of MLIR's own dialects"),
            "give your dialect another name",
        );
    }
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
        let (sigil, suffix) =
            [("type", "Type"), ("attribute", "Attr"), ("attribute", "")][item.form as usize];
        taken.claim(
            &item.name,
            &[
                format!("item {}", item.name),
                format!("{sigil} {}", in_mlir(&item.name)),
                camel(&item.name, suffix).to_string(),
            ],
            errors,
        )
    });
    declared.ops.retain(|op| {
        taken.claim(
            &op.name,
            &[format!("fn {}", plain(&op.name)), camel(&op.name, "Op").to_string()],
            errors,
        )
    });

    let mut scope = Scope {
        items: declared.items.iter().map(|item| (item.name.clone(), item.form)).collect(),
        ..Scope::default()
    };
    let (items, item_traits) =
        declared.items.iter_mut().map(|declared| item(declared, &mut scope, errors)).unzip();
    let mut definition = Definition { name, items, ..Definition::default() };
    let parents: Vec<_> =
        declared.ops.iter().filter(|op| !op.regions.is_empty()).map(|op| plain(&op.name)).collect();
    let mut op_traits = Vec::new();
    for declared in &mut declared.ops {
        let traits = Traits::of(&declared.marks, true, errors);
        let mut op = op(declared, &traits, &mut scope, errors);
        op.parents = traits.parent_names(&definition.name, &parents, errors);
        traits.check(&op, errors);
        if let Some(format) = &traits.syntax {
            for problem in check_op_syntax(&definition, &op) {
                errors.problem(format, problem);
            }
        }
        definition.ops.push(op);
        op_traits.push(traits);
    }
    Checked { declared, definition, scope, item_traits, op_traits }
}

fn item(declared: &mut parse::Item, scope: &mut Scope, errors: &mut Errors) -> (Item, Traits) {
    let mut item = Item {
        name: in_mlir(&declared.name),
        docs: text_of(&declared.marks.docs),
        form: declared.form,
        ..Item::default()
    };
    for member in &declared.members {
        refuse_marks(&member.marks, &[], errors);
    }
    if declared.form == ItemForm::Enum {
        refuse_marks(&declared.marks, &[], errors);
        let mut taken = Taken::default();
        declared.members.retain(|case| taken.claim(&case.name, &[in_mlir(&case.name)], errors));
        for kind in declared.members.iter().filter_map(|case| case.kind.as_ref()) {
            errors.add(kind, "a case of an enum holds nothing", "declare an `attribute` for that");
        }
        if declared.members.is_empty() {
            errors.add(&declared.name, "this enum has no case", "add one");
        }
        item.cases = declared.members.iter().map(|case| in_mlir(&case.name)).collect();
        return (item, Traits::default());
    }
    Taken::by_beaver(&["of", "new"]).keep_new(&mut declared.members, errors);
    let traits = Traits::of(&declared.marks, false, errors);
    item.parameters = declared.members.iter().map(|member| scope.field(member, errors)).collect();
    (item.syntax, item.has_verifier) = (traits.format(), !traits.callbacks.is_empty());
    if let Some(format) = &traits.syntax {
        for problem in check_item_syntax(&item) {
            errors.problem(format, problem);
        }
    }
    (item, traits)
}

fn op(declared: &mut parse::Op, traits: &Traits, scope: &mut Scope, errors: &mut Errors) -> Op {
    let mut op = Op {
        name: plain(&declared.name),
        docs: text_of(&declared.marks.docs),
        syntax: traits.format(),
        ..Op::default()
    };
    op.traits = traits.traits.iter().map(|(known, _)| *known).collect();
    if op.has(Trait::Symbol)
        && !declared.arguments.iter().any(|argument| argument.name == SYMBOL_NAME)
    {
        let name = Ident::new(SYMBOL_NAME, declared.name.span());
        declared.arguments.insert(
            0,
            syn::parse_quote!(#[doc = "The name of the symbol."] #[attribute] #name: String),
        );
    }
    let mut taken =
        Taken::by_beaver(&["of", "pattern", "operandSegmentSizes", "resultSegmentSizes"]);
    taken.keep_new(&mut declared.arguments, errors);
    taken.keep_new(&mut declared.results, errors);
    declared
        .regions
        .retain(|(region, _)| taken.claim(&region.name, &[plain(&region.name)], errors));
    Taken::default().keep_new(&mut declared.variables, errors);
    for variable in &declared.variables {
        let bound = variable.kind.as_ref().map(|bound| scope.constraint(bound, &[], errors));
        op.variables.push((plain(&variable.name), bound.unwrap_or_default()));
    }

    for argument in &declared.arguments {
        refuse_marks(&argument.marks, &["attribute", "successor"], errors);
        if is_marked(argument, "attribute") {
            op.attributes.push(scope.field(argument, errors));
        } else if !is_marked(argument, "successor") {
            op.operands.push(scope.group(argument, &op.variables, errors));
        }
    }
    for argument in declared.arguments.iter().filter(|argument| is_marked(argument, "successor")) {
        let successor = successor(argument, &op, errors);
        op.successors.push(successor);
    }
    for (region, arguments) in &mut declared.regions {
        Taken::default().keep_new(arguments, errors);
        let groups: Vec<_> =
            arguments.iter().map(|argument| scope.group(argument, &op.variables, errors)).collect();
        if beaver_plan::__internal::dialect::needs_segments(&groups) {
            errors.add(
                &region.name,
                "only one of a region's arguments can vary in number",
                "join them, and check the rest with `verify`",
            );
        }
        op.regions.push(Region {
            name: plain(&region.name),
            arguments: groups,
            ..Region::default()
        });
    }
    op.results =
        declared.results.iter().map(|result| scope.group(result, &op.variables, errors)).collect();
    let unmarked =
        declared.regions.iter().flat_map(|(region, arguments)| arguments.iter().chain([region]));
    for member in unmarked.chain(&declared.results) {
        refuse_marks(&member.marks, &[], errors);
    }

    for (position, variable) in declared.variables.iter().enumerate() {
        if !op
            .operands
            .iter()
            .chain(op.defined())
            .any(|group| group.constraint == Constraint::Variable(position))
        {
            errors.add(
                &variable.name,
                format!("the variable `{}` is not used", variable.name),
                "use it, or remove it",
            );
        }
    }
    if op.has(Trait::Symbol)
        && !op.attributes.contains(&Field {
            name: SYMBOL_NAME.to_owned(),
            holds: Holds::Text,
            ..Field::default()
        })
    {
        errors.add(
            &declared.name,
            "a symbol's `sym_name` is an attribute of the type `String`",
            "leave it out, and it is declared for you",
        );
    }
    op
}

/// `op` has its operands, and the successors before this one.
fn successor(declared: &Member, op: &Op, errors: &mut Errors) -> Group {
    let mark = &declared.marks.marks[0];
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
