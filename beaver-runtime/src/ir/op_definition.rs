//! Checks an op against its declaration, in the words that MLIR's own verifiers use.
//!
//! The views that `defdialect!` generates read an op without checking it. So `check_parts` runs whenever the builder
//! makes or edits such an op, and `check_whole` adds the rest when MLIR verifies it.

use super::op_groups::Role;
use crate::ffi::{Attr, Block, Ctx, Declared, Loaded, Op, Type, Value};
use beaver_plan::__internal::dialect::{
    Constraint, Field, Group, Holds, ItemName, SYMBOL_NAME, Trait,
};
use beaver_plan::__internal::quoted_list;
use smallvec::SmallVec;

fn is_item(dialect: &Loaded, name: &ItemName, found: Option<(Declared<'_>, Attr<'_>)>) -> bool {
    found.is_some_and(|(found, _)| {
        found.item().name == name.name && found.dialect.name() == dialect.described.dialect_of(name)
    })
}

/// The attribute or enum that `dialect` calls `name`.
pub(crate) fn declared_attribute<'c>(
    context: Ctx<'c>,
    dialect: &Loaded,
    name: &ItemName,
) -> Declared<'c> {
    let owner = context.declared(dialect.described.dialect_of(name));
    let found =
        owner.and_then(|owner| Some(owner.at(owner.described.definition.item(&name.name, false)?)));
    found.expect("a dialect is loaded after those that it uses")
}

/// Whether `value` is what `holds` declares. An optional one is an array of one element or none.
pub(crate) fn is_held(dialect: &Loaded, holds: &Holds, value: Attr<'_>) -> bool {
    let all = |inner, most| {
        value.elements().is_some_and(|all| {
            all.len() <= most && all.iter().all(|each| is_held(dialect, inner, *each))
        })
    };
    match holds {
        Holds::Bool => value.as_bool().is_some(),
        Holds::Integer => {
            value.as_integer().is_some() && value.ty() == Some(value.context().integer_type(64))
        }
        Holds::Float => value.as_float().is_some() && value.ty().is_some_and(Type::is_f64),
        Holds::Text => value.is_plain_string(),
        Holds::Type => value.as_type().is_some(),
        Holds::Attribute => true,
        Holds::Symbol => value.symbol_bytes().is_some_and(|name| !name.is_empty()),
        Holds::Declared(name) => is_item(dialect, name, value.declared()),
        Holds::List(inner) => all(inner, usize::MAX),
        Holds::Optional(inner) => all(inner, 1),
    }
}

/// The types that one op's variables have turned out to be.
pub(crate) struct Variables<'c> {
    declared: Declared<'c>,
    bound: SmallVec<[Option<Type<'c>>; 2]>,
}

impl<'c> Variables<'c> {
    pub(crate) fn new(declared: Declared<'c>) -> Self {
        Self { declared, bound: SmallVec::from_elem(None, declared.op().variables.len()) }
    }

    /// Whether `ty` meets `constraint`. The first type that meets a variable binds it.
    pub(crate) fn accept(&mut self, constraint: &Constraint, ty: Type<'c>) -> bool {
        match constraint {
            Constraint::Any => true,
            Constraint::Integer => ty.integer_width().is_some(),
            Constraint::Float => ty.is_float(),
            Constraint::Tensor => ty.is_tensor(),
            Constraint::MemRef => ty.is_memref(),
            Constraint::Vector => ty.is_vector(),
            Constraint::Exact(_) => self.infer(ty.context(), constraint) == Some(ty),
            Constraint::Declared(name) => is_item(self.declared.dialect, name, ty.declared()),
            &Constraint::Variable(variable) => match self.bound[variable] {
                Some(bound) => bound == ty,
                None => {
                    let is_met = self.accept(&self.declared.op().variables[variable].1, ty);
                    self.bound[variable] = is_met.then_some(ty);
                    is_met
                }
            },
        }
    }

    /// The one type that can meet `constraint`, if there is just one.
    pub(crate) fn infer(&self, context: Ctx<'c>, constraint: &Constraint) -> Option<Type<'c>> {
        let dialect = self.declared.dialect;
        match constraint {
            Constraint::Exact(text) => dialect.exact_types.get()?.get(text).copied(),
            Constraint::Declared(ItemName { dialect: None, name }) => {
                let item = dialect.at(dialect.described.definition.item(name, true)?);
                if item.item().parameters.is_empty() {
                    item.make(context, &[]).as_type()
                } else {
                    None
                }
            }
            &Constraint::Variable(variable) => self.bound[variable]
                .or_else(|| self.infer(context, &self.declared.op().variables[variable].1)),
            _ => None,
        }
    }

    /// As [`accept`](Self::accept), for the value at `index`, with the reason for a refusal.
    pub(crate) fn require(
        &mut self,
        role: Role,
        group: &Group,
        index: usize,
        ty: Type<'c>,
    ) -> Result<(), String> {
        if self.accept(&group.constraint, ty) {
            return Ok(());
        }
        let op = self.declared.op();
        let wanted = match group.constraint {
            Constraint::Variable(variable) if let Some(bound) = self.bound[variable] => {
                format!("`{bound}`, like the other uses of `{}`", op.variables[variable].0)
            }
            ref other => self.declared.dialect.described.constraint(op, other),
        };
        Err(format!("{} #{index} (`{}`) must be {wanted}, but got `{ty}`", role.noun(), group.name))
    }

    fn require_all(
        &mut self,
        op: Op<'c>,
        role: Role,
        groups: &[Group],
        mut values: impl ExactSizeIterator<Item = Value<'c>>,
    ) -> Result<(), String> {
        for (group, run) in groups.iter().zip(role.runs_of(op, groups, values.len())?) {
            for (index, value) in run.zip(values.by_ref()) {
                self.require(role, group, index, value.ty())?;
            }
        }
        Ok(())
    }
}

fn check_attribute(
    declared: Declared<'_>,
    Field { name, holds }: &Field,
    value: Option<Attr<'_>>,
) -> Result<(), String> {
    let described = &declared.dialect.described;
    let (holds, value) = match (holds, value) {
        (Holds::Optional(_), None) => return Ok(()),
        (Holds::Optional(inner), Some(value)) => (&**inner, value),
        (_, Some(value)) => (holds, value),
        (_, None) => {
            return Err(format!(
                "requires attribute '{name}', which is {}",
                described.holds(holds)
            ));
        }
    };
    if name == SYMBOL_NAME && declared.op().has(Trait::Symbol) && value.string_bytes() == Some(b"")
    {
        return Err(format!("requires attribute '{name}' not to be empty"));
    }
    if is_held(declared.dialect, holds, value) {
        return Ok(());
    }
    Err(format!(
        "attribute '{name}' failed to satisfy constraint: expected {}, but got `{value}`",
        described.holds(holds)
    ))
}

fn check_fields(declared: Declared<'_>, op: Op<'_>) -> Result<(), String> {
    for field in &declared.op().attributes {
        check_attribute(declared, field, op.attribute(&field.name))?;
    }
    Ok(())
}

/// Checks the declared attributes and the segment sizes, whatever the types of the op's values are.
pub(crate) fn check_attributes(declared: Declared<'_>, op: Op<'_>) -> Result<(), String> {
    Role::Operand.runs_of(op, &declared.op().operands, op.operands().len())?;
    Role::Result.runs_of(op, &declared.op().results, op.results().len())?;
    check_fields(declared, op)
}

/// Checks all that a view's getters rely on. It holds from the moment that an op is made.
pub(crate) fn check_parts<'c>(declared: Declared<'c>, op: Op<'c>) -> Result<Variables<'c>, String> {
    let wanted = declared.op();
    let mut variables = Variables::new(declared);
    variables.require_all(op, Role::Operand, &wanted.operands, op.operands())?;
    check_fields(declared, op)?;
    Role::Successor.runs_of(op, &wanted.successors, op.successors().len())?;
    if op.regions().len() != wanted.regions.len() {
        return Err(format!(
            "expected {} regions, but found {}",
            wanted.regions.len(),
            op.regions().len()
        ));
    }
    variables.require_all(op, Role::Result, &wanted.results, op.results())?;
    Ok(variables)
}

/// Checks the op's parts, its regions' arguments, its successors' and its parent.
pub(crate) fn check_whole<'c>(declared: Declared<'c>, op: Op<'c>) -> Result<(), String> {
    let wanted = declared.op();
    let mut variables = check_parts(declared, op)?;
    for (region, found) in wanted.regions.iter().zip(op.regions()) {
        let arguments: Vec<_> = found.blocks().take(1).flat_map(Block::arguments).collect();
        let checked =
            variables.require_all(op, Role::Argument, &region.arguments, arguments.into_iter());
        checked.map_err(|fault| format!("in `{}`: {fault}", region.name))?;
    }
    if wanted.successors.iter().any(|successor| successor.forwards.is_some()) {
        check_forwarded(declared, op)?;
    }
    if wanted.parents.is_empty()
        || op.parent().is_some_and(|parent| wanted.parents.iter().any(|name| parent.is(name)))
    {
        return Ok(());
    }
    Err(format!("expects parent op {}", quoted_list(&wanted.parents)))
}

fn check_forwarded(declared: Declared<'_>, op: Op<'_>) -> Result<(), String> {
    let wanted = declared.op();
    let operands = Role::Operand.runs_of(op, &wanted.operands, op.operands().len())?;
    let successors = Role::Successor.runs_of(op, &wanted.successors, op.successors().len())?;
    for (successor, run) in wanted.successors.iter().zip(successors) {
        let (Some(group), Some(block)) = (successor.forwards, op.successors().nth(run.start))
        else {
            continue;
        };
        let given: Vec<_> = op
            .operands()
            .take(operands[group].end)
            .skip(operands[group].start)
            .map(Value::ty)
            .collect();
        let taken: Vec<_> = block.arguments().map(Value::ty).collect();
        if given != taken {
            let [given, taken] = [given, taken]
                .map(|types| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "));
            return Err(format!(
                "gives ({given}) to its successor `{}`, which takes ({taken})",
                successor.name
            ));
        }
    }
    Ok(())
}
