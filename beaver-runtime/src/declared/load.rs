//! Brings a plan's declared dialects into a context.

use super::callbacks::{DialectCode, Hook};
use super::defaults::default_value;
use super::hooks::Hooks;
use super::interfaces::Table;
use crate::ffi::answers::OpInterfaces;
use crate::ffi::{Ctx, Loaded};
use crate::interfaces::registry::{Implementations, Reachable};
use crate::ir::load_dialects;
use crate::pass::rules::set::{Rule, Rules};
use crate::pass::rust_pass::creates_of;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::descriptor_of;
use beaver_plan::__internal::dialect::{
    Constraint, Definition, Described, Field, Holds, Item, ItemForm, ItemName, SYMBOL_NAME, Trait,
    item_syntax, op_syntax,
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

/// Completes what the macro could not know about the items that a dialect names, some of which are other dialects'.
struct Linker<'l> {
    /// The dialects that it uses.
    used: Vec<&'l Definition>,
    /// Its own items as they were declared, and then a copy of each numbered enum that it takes from another.
    items: Vec<Item>,
}

impl Linker<'_> {
    /// Gives `name` its spelling. It returns the position of a numbered enum.
    fn link(&mut self, name: &mut ItemName, is_type: bool) -> Option<usize> {
        let is_kind = |item: &Item| (item.form == ItemForm::Type) == is_type;
        let Some(used) = name.dialect else {
            return self.items.iter().position(|item| {
                is_kind(item) && item.name == name.name && item.numbering.is_some()
            });
        };
        let item =
            self.used.get(used)?.items.iter().find(|item| {
                is_kind(item) && *item.key.as_ref().unwrap_or(&item.name) == name.name
            })?;
        name.name.clone_from(&item.name);
        item.numbering.as_ref()?;
        self.items.push(item.clone());
        Some(self.items.len() - 1)
    }

    fn constraint(&mut self, constraint: &mut Constraint) {
        match constraint {
            Constraint::Declared(name) => _ = self.link(name, true),
            Constraint::Element(inner) | Constraint::Like(_, inner) => self.constraint(inner),
            Constraint::AnyOf(all) | Constraint::AllOf(all) | Constraint::Inside(all) => {
                for each in all {
                    self.constraint(each);
                }
            }
            _ => {}
        }
    }

    fn holds(&mut self, holds: &mut Holds) {
        match holds {
            Holds::Declared(name) => {
                if let Some(numbered) = self.link(name, false) {
                    *holds = Holds::Case(numbered, None);
                }
            }
            Holds::List(inner) | Holds::Optional(inner) => self.holds(inner),
            Holds::Typed(constraint) | Holds::TypeOf(constraint) => self.constraint(constraint),
            _ => {}
        }
    }

    fn dialect(mut self, definition: &mut Definition) {
        for field in definition.items.iter_mut().flat_map(|item| &mut item.parameters) {
            self.holds(&mut field.holds);
        }
        for constraint in &mut definition.constraints {
            self.constraint(constraint);
        }
        for op in &mut definition.ops {
            let arguments = op.regions.iter_mut().flat_map(|region| &mut region.arguments);
            let groups = op
                .operands
                .iter_mut()
                .chain(&mut op.results)
                .chain(arguments)
                .map(|group| &mut group.constraint);
            for constraint in groups.chain(op.variables.iter_mut().map(|(_, bound)| bound)) {
                self.constraint(constraint);
            }
            let is_symbol = op.has(Trait::Symbol);
            for field in &mut op.attributes {
                self.holds(&mut field.holds);
                // A symbol's own name is written with an `@`.
                if is_symbol
                    && field.name == op.symbol_attribute.as_deref().unwrap_or(SYMBOL_NAME)
                    && !op.is_ods
                {
                    field.holds = Holds::SymbolName;
                }
            }
        }
        let own = definition.items.len();
        definition.items.extend(self.items.drain(own..));
    }
}

fn fields_of(definition: &Definition) -> impl Iterator<Item = &Field> {
    definition
        .items
        .iter()
        .flat_map(|item| &item.parameters)
        .chain(definition.ops.iter().flat_map(|op| &op.attributes))
}

/// Adds the dialect that `callback` declares, after those that it uses, and lists each that is new in `added`.
pub(crate) fn add<'c>(
    context: Ctx<'c>,
    callback: Callback,
    implementations: &Reachable,
    added: &mut Vec<&'c Loaded>,
) -> Result<()> {
    let descriptor = descriptor_of(callback);
    let name = callback.name();
    let Some(code) = descriptor.payload.downcast_ref::<DialectCode>() else { return Ok(()) };
    if context.declared(name).is_some_and(|loaded| loaded.digest == code.key.digest) {
        return Ok(());
    }
    for used in descriptor.members {
        add(context, *used, implementations, added)?;
    }
    let Some(mut described) = Described::of(callback) else { return Ok(()) };
    let rules = add_rules(&mut described.definition, code.rules);
    let used = descriptor
        .members
        .iter()
        .filter_map(|used| Some(&context.declared(used.name())?.described.definition));
    Linker { used: used.collect(), items: described.definition.items.clone() }
        .dialect(&mut described.definition);
    let definition = &described.definition;
    let invalid = |problem| Error::of(ErrorKind::Plan, problem);
    let table = Table::new(definition, code.key.digest, &implementations.0);
    let dialect = Loaded {
        interfaces: table.interfaces(definition),
        has_layout: table.layouts(),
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
        cases: definition.items.iter().map(|_| Default::default()).collect(),
        has_short_types: Default::default(),
        defaults: fields_of(definition)
            .filter(|field| field.default.is_some())
            .map(|field| (std::ptr::from_ref(field).addr(), Default::default()))
            .collect(),
        has_aliases: definition.items.iter().any(|item| item.alias.is_some())
            || code.hooks.iter().any(|(_, hook)| matches!(hook, Hook::Alias(_))),
        behaviour: Box::new(Hooks::new(code, rules, table)),
        described,
    };
    added.push(context.add_dialect(dialect).map_err(|reason| {
        let message = format!("the plan declares the dialect `{name}`, {reason}");
        Error::new(ErrorKind::Plan, message).with_help("give your dialect another name")
    })?);
    Ok(())
}

/// Parses each type that the dialect gives as text.
fn parse_types(context: Ctx<'_>, dialect: &Loaded) -> Result<()> {
    let definition = &dialect.described.definition;
    let in_fields = fields_of(definition).filter_map(|field| match field.holds.innermost() {
        Holds::Typed(constraint) | Holds::TypeOf(constraint) => {
            Some((&definition.name, constraint))
        }
        _ => None,
    });
    let in_ops = dialect
        .op_names
        .iter()
        .zip(&definition.ops)
        .flat_map(|(name, op)| op.constraints().map(move |each| (name, each)));
    let named = definition.constraints.iter().map(|constraint| (&definition.name, constraint));
    let mut types = FxHashMap::default();
    for (owner, constraint) in in_ops.chain(in_fields).chain(named) {
        for part in constraint.parts() {
            let Constraint::Exact(text) = part else { continue };
            if types.contains_key(text) {
                continue;
            }
            let (ty, diagnostics) = context.capturing(|| context.parse_type(text));
            let ty = ty.ok_or_else(|| {
                let reason = diagnostics
                    .first()
                    .map(|first| format!(": {}", first.message))
                    .unwrap_or_default();
                let message =
                    format!("`{owner}` is declared with \"{text}\", which is not a type{reason}");
                Error::new(ErrorKind::Plan, message)
                    .with_help("write it as MLIR does, and add its dialect to the plan")
            })?;
            types.insert(text.clone(), ty.unbound());
        }
    }
    dialect.exact_types.get_or_init(|| types);
    Ok(())
}

/// Makes the defaults that have not been made, and returns the first field for which that is not possible.
fn make_defaults<'c>(context: Ctx<'c>, dialect: &'c Loaded) -> Option<&'c Field> {
    let mut missing = None;
    for field in fields_of(&dialect.described.definition) {
        let Some(slot) = dialect
            .defaults
            .get(&std::ptr::from_ref(field).addr())
            .filter(|slot| slot.get().is_none())
        else {
            continue;
        };
        match default_value(context, dialect, field) {
            Some(value) => _ = slot.set(value.unbound()),
            None => missing = missing.or(Some(field)),
        }
    }
    missing
}

/// Loads what a dialect names in text, which may be of any dialect of the plan.
pub(crate) fn complete<'c>(context: Ctx<'c>, dialect: &'c Loaded) -> Result<()> {
    let definition = &dialect.described.definition;
    let has = |wanted: fn(&OpInterfaces) -> bool| dialect.interfaces.iter().any(wanted);
    let folds =
        definition.ops.iter().any(|op| op.has(Trait::Folds) || op.has(Trait::Canonicalises));
    let terminators = definition.ops.iter().filter_map(|op| op.implicit_terminator.as_deref());
    // MLIR's passes make constants, branches and poison for such ops, and cannot load a dialect then.
    let needed = [
        ("arith", folds || has(|has| has.ranges)),
        ("cf", has(|has| has.function)),
        ("ub", has(|has| has.function || has.variable || has.flow)),
    ];
    let needed = needed.into_iter().filter(|(_, is_needed)| *is_needed).map(|(name, _)| name);
    let creates = definition.creates.iter().map(String::as_str).chain(needed);
    let owners = terminators.clone().filter_map(|name| name.split('.').next());
    load_dialects(context, creates.chain(owners), &format!("`{}`", definition.name))?;
    if let Some(unknown) = terminators.clone().find(|name| !context.is_registered(name)) {
        let message = format!(
            "`{}` has the implicit terminator `{unknown}`, which is no op",
            definition.name
        );
        return Err(Error::new(ErrorKind::Plan, message).with_help("check its name"));
    }
    // A quoted type may leave out a parameter that has a default, and a default may have to be a quoted type.
    make_defaults(context, dialect);
    parse_types(context, dialect)?;
    if let Some(field) = make_defaults(context, dialect) {
        let wanted = dialect.described.holds(field.present());
        let message =
            format!("in `{}`, the default of `{}` is not {wanted}", definition.name, field.name);
        return Err(Error::new(ErrorKind::Plan, message)
            .with_help("write it as MLIR does, and add its dialect to the plan"));
    }
    for (position, op) in definition.ops.iter().enumerate() {
        for (index, field) in op
            .attributes
            .iter()
            .enumerate()
            .filter(|(_, field)| !matches!(field.holds, Holds::Optional(_)))
        {
            if let Some(value) = dialect.default_of(field) {
                dialect.at(position).fill_in(index, value);
            }
        }
    }
    Ok(())
}

/// The modules of implementations among `callbacks`, and those that their dialects name.
pub(crate) fn implementations(callbacks: &[Callback]) -> Vec<Callback> {
    let mut modules = Vec::new();
    for callback in callbacks {
        let descriptor = descriptor_of(*callback);
        if let Some(code) = descriptor.payload.downcast_ref::<DialectCode>() {
            modules.extend(code.implementations);
            modules.extend(implementations(descriptor.members));
        } else if Implementations::of(*callback).is_some() {
            modules.push(*callback);
        }
    }
    modules
}

/// Loads each of MLIR's dialects that has the name of this one or of one that it uses, so that `add` finds the name taken.
pub(crate) fn reserve(context: Ctx<'_>, callback: Callback) {
    let descriptor = descriptor_of(callback);
    if descriptor.payload.is::<DialectCode>() {
        context.load_dialect(callback.name());
        descriptor.members.iter().for_each(|used| reserve(context, *used));
    }
}
