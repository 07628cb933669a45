//! Checks an op against its definition, in the words that MLIR's own verifiers use.
//!
//! Views read an op without checking it, and so do many of MLIR's verifiers and all of its type inference. So these
//! checks run whenever the builder makes or edits an op. For a declared op, `check_whole` is also the verifier.

use super::definition::{Definition, Scope, number_in};
use super::op_groups::{Role, Runs};
use crate::ffi::{Attr, Block, Ctx, DYNAMIC, Declared, Op, Type, Value};
use beaver_plan::__internal::dialect::{
    Constraint, Field, Group, Holds, ItemName, SYMBOL_NAME, Sign, Trait,
};
use beaver_plan::__internal::quoted_list;
use smallvec::SmallVec;

fn is_item(dialect: Scope<'_>, name: &ItemName, found: Option<(Declared<'_>, Attr<'_>)>) -> bool {
    found.is_some_and(|(found, _)| {
        found.item().name == name.name && found.dialect.name() == dialect.described.dialect_of(name)
    })
}

/// The attribute or enum that `dialect` calls `name`.
pub(crate) fn declared_attribute<'c>(
    context: Ctx<'c>,
    dialect: impl Into<Scope<'c>>,
    name: &ItemName,
) -> Declared<'c> {
    let dialect = dialect.into();
    let owner = context.declared(dialect.described.dialect_of(name));
    let found =
        owner.and_then(|owner| Some(owner.at(owner.described.definition.item(&name.name, false)?)));
    found.expect("a dialect is loaded after those that it uses")
}

/// The type of the integer that `holds` declares.
pub(super) fn integer_type<'c>(context: Ctx<'c>, holds: &Holds) -> Option<Type<'c>> {
    Some(match *holds {
        Holds::Integer => context.integer_type(64),
        Holds::Index => context.index_type(),
        Holds::SizedInteger(width, Sign::Signless) => context.integer_type(width),
        Holds::SizedInteger(width, Sign::Signed) => context.signed_type(width),
        Holds::SizedInteger(width, Sign::Unsigned) => context.unsigned_type(width),
        _ => return None,
    })
}

/// Whether `value` is what `holds` declares. An optional one is an array of one element or none.
pub(crate) fn is_held<'c>(dialect: impl Into<Scope<'c>>, holds: &Holds, value: Attr<'_>) -> bool {
    let dialect = dialect.into();
    let all = |inner, most| {
        value.elements().is_some_and(|all| {
            all.len() <= most && all.iter().all(|each| is_held(dialect, inner, *each))
        })
    };
    let is_upstream = dialect.loaded.is_none();
    match holds {
        Holds::Bool => value.as_bool().is_some(),
        Holds::Integer | Holds::Index | Holds::SizedInteger(..) => {
            value.as_i128().is_some() && value.ty() == integer_type(value.context(), holds)
        }
        Holds::Float => value.as_float().is_some() && value.ty().is_some_and(Type::is_f64),
        Holds::F32 => value.as_float().is_some() && value.ty().is_some_and(Type::is_f32),
        Holds::Text => value.is_plain_string() || (is_upstream && value.string_bytes().is_some()),
        Holds::Type => value.as_type().is_some(),
        Holds::Attribute => true,
        Holds::Symbol => value.symbol_bytes().is_some_and(|name| is_upstream || !name.is_empty()),
        Holds::Declared(name) => is_item(dialect, name, value.declared()),
        Holds::List(inner) => all(inner, usize::MAX),
        Holds::Optional(inner) => all(inner, 1),
        Holds::Unit => value.kind() == b"builtin.unit",
        Holds::DenseArray(width) => value.dense_array_width() == Some(*width),
        Holds::DenseElements => value.kind() == b"builtin.dense_int_or_fp_elements",
        Holds::AffineMap => value.kind() == b"builtin.affine_map",
        Holds::Case(item, _) => {
            let numbering = dialect.described.definition.items[*item].numbering.as_ref();
            let number = number_in(dialect, holds, value);
            numbering.zip(number).is_some_and(|(numbering, number)| numbering.has(number as u64))
        }
    }
}

/// The types that one op's variables have turned out to be.
pub(crate) struct Variables<'c> {
    definition: Definition<'c>,
    bound: SmallVec<[Option<Type<'c>>; 2]>,
}

impl<'c> Variables<'c> {
    #[inline]
    pub(crate) fn new(definition: impl Into<Definition<'c>>) -> Self {
        let definition = definition.into();
        Self { definition, bound: SmallVec::from_elem(None, definition.op.variables.len()) }
    }

    /// Whether `ty` meets `constraint`. The first type that meets a variable binds it.
    pub(crate) fn accept(&mut self, constraint: &Constraint, ty: Type<'c>) -> bool {
        let Definition { op, dialect, .. } = self.definition;
        match constraint {
            Constraint::Any => true,
            Constraint::Integer => ty.integer_width().is_some(),
            Constraint::Float => ty.is_float(),
            Constraint::Tensor => ty.is_tensor(),
            Constraint::MemRef => ty.is_memref(),
            Constraint::Vector => ty.is_vector(),
            Constraint::Exact(_) => self.infer(ty.context(), constraint) == Some(ty),
            Constraint::Declared(name) => is_item(dialect, name, ty.declared()),
            &Constraint::Variable(variable) => match self.bound[variable] {
                Some(bound) if bound == ty => true,
                // Most of MLIR's ops let one type know a size that another leaves open. Their verifiers compare those.
                Some(bound) => {
                    self.definition.is_upstream()
                        && !ty.is_vector()
                        && ty.is_tensor() == bound.is_tensor()
                        && ty.element().is_some_and(|element| bound.element() == Some(element))
                        && self.accept(&op.variables[variable].1, ty)
                }
                None => {
                    let is_met = self.accept(&op.variables[variable].1, ty);
                    self.bound[variable] = is_met.then_some(ty);
                    is_met
                }
            },
            Constraint::Shared(shared) => {
                self.accept(&dialect.described.definition.constraints[*shared], ty)
            }
            Constraint::AnyOf(all) => all.iter().any(|each| self.accept(each, ty)),
            Constraint::AllOf(all) => all.iter().all(|each| self.accept(each, ty)),
            Constraint::Element(inner) => ty
                .element()
                .or_else(|| ty.complex_part())
                .is_some_and(|own| self.accept(inner, own)),
            Constraint::Kind(name) if name.ends_with('.') => ty.kind().starts_with(name.as_bytes()),
            Constraint::Kind(name) => ty.kind() == name.as_bytes(),
            Constraint::Width(width) => ty.bits() == Some(*width),
            Constraint::Sign(Sign::Signless) => ty.is_signless(),
            Constraint::Sign(Sign::Unsigned) => ty.is_unsigned(),
            Constraint::Sign(Sign::Signed) => {
                ty.integer_width().is_some() && !ty.is_signless() && !ty.is_unsigned()
            }
            Constraint::Rank(least, most) => {
                ty.rank().is_some_and(|rank| (*least..=most.unwrap_or(rank)).contains(&rank))
            }
            Constraint::Sparse => ty.is_sparse(),
        }
    }

    /// The one type that can meet `constraint`, if there is just one.
    pub(crate) fn infer(&self, context: Ctx<'c>, constraint: &Constraint) -> Option<Type<'c>> {
        let loaded = self.definition.dialect.loaded;
        match constraint {
            Constraint::Exact(text) => loaded?.exact_types.get()?.get(text).copied(),
            Constraint::Declared(ItemName { dialect: None, name }) => {
                let item = loaded?.at(loaded?.described.definition.item(name, true)?);
                if item.item().parameters.is_empty() {
                    item.make(context, &[]).as_type()
                } else {
                    None
                }
            }
            &Constraint::Variable(variable) => self.bound[variable]
                .or_else(|| self.infer(context, &self.definition.op.variables[variable].1)),
            _ => None,
        }
    }

    /// As [`accept`](Self::accept), for the value at `index`, with the reason for a refusal.
    #[inline]
    pub(crate) fn require(
        &mut self,
        role: Role,
        group: &Group,
        index: usize,
        ty: Type<'c>,
    ) -> Result<(), String> {
        if self.accept(&group.constraint, ty) {
            Ok(())
        } else {
            Err(self.refusal(role, group, index, ty))
        }
    }

    #[cold]
    fn refusal(&self, role: Role, group: &Group, index: usize, ty: Type<'c>) -> String {
        let Definition { op, dialect, .. } = self.definition;
        let wanted = match group.constraint {
            Constraint::Variable(variable) if let Some(bound) = self.bound[variable] => {
                format!("`{bound}`, like the other uses of `{}`", op.variables[variable].0)
            }
            ref other => dialect.described.constraint(op, other),
        };
        format!("{} #{index} (`{}`) must be {wanted}, but got `{ty}`", role.noun(), group.name)
    }

    pub(super) fn require_all(
        &mut self,
        role: Role,
        groups: &[Group],
        runs: Runs,
        mut types: impl Iterator<Item = Type<'c>>,
    ) -> Result<(), String> {
        for (group, run) in groups.iter().zip(runs) {
            for (index, ty) in run.zip(types.by_ref()) {
                self.require(role, group, index, ty)?;
            }
        }
        Ok(())
    }

    fn require_values(
        &mut self,
        op: Op<'c>,
        role: Role,
        groups: &[Group],
        values: impl ExactSizeIterator<Item = Value<'c>>,
    ) -> Result<(), String> {
        self.require_all(
            role,
            groups,
            role.runs_of(op, groups, values.len())?,
            values.map(Value::ty),
        )
    }
}

pub(super) fn check_field(
    definition: Definition<'_>,
    field: &Field,
    value: Option<Attr<'_>>,
) -> Result<(), String> {
    let Field { name, holds, .. } = field;
    let described = definition.dialect.described;
    let (holds, value) = match (holds, value) {
        (Holds::Optional(inner), Some(value)) => (&**inner, value),
        (_, Some(value)) => (holds, value),
        (_, None) if !field.is_required() => return Ok(()),
        (_, None) => {
            return Err(format!(
                "requires attribute '{name}', which is {}",
                described.holds(holds)
            ));
        }
    };
    let is_own_name = name == SYMBOL_NAME && definition.op.has(Trait::Symbol);
    if is_own_name && !definition.is_upstream() && value.string_bytes() == Some(b"") {
        return Err(format!("requires attribute '{name}' not to be empty"));
    }
    if is_held(definition.dialect, holds, value) {
        return Ok(());
    }
    Err(format!(
        "attribute '{name}' failed to satisfy constraint: expected {}, but got `{value}`",
        described.holds(holds)
    ))
}

/// Checks that each list of lists adds up to the operands that it divides, and that each mixed list has its dynamic entries.
pub(super) fn check_lengths<'c>(
    definition: Definition<'_>,
    runs: &Runs,
    attribute: impl Fn(&str) -> Option<Attr<'c>>,
) -> Result<(), String> {
    for (group, run) in definition.op.operands.iter().zip(runs) {
        if let Some(name) = &group.mixed_with {
            let sizes = attribute(name).and_then(Attr::dense_integers).unwrap_or_default();
            if sizes.iter().filter(|size| **size == DYNAMIC).count() != run.len() {
                return Err(format!(
                    "needs one of `{}` for each dynamic entry of '{name}'",
                    group.name
                ));
            }
        }
        let Some(name) = &group.lengths else { continue };
        let lengths = attribute(name).and_then(Attr::dense_integers).unwrap_or_default();
        if lengths.iter().any(|length| *length < 0)
            || lengths.iter().sum::<i64>() != run.len() as i64
        {
            let count = run.len();
            return Err(format!("'{name}' must divide the {count} operands of `{}`", group.name));
        }
    }
    Ok(())
}

pub(super) fn check_region_count(definition: Definition<'_>, found: usize) -> Result<(), String> {
    let wanted = definition.op.regions.len();
    match definition.op.regions.last() {
        Some(last) if last.is_variadic && found + 1 >= wanted => Ok(()),
        _ if found == wanted => Ok(()),
        _ => Err(format!("expected {wanted} regions, but found {found}")),
    }
}

fn check_fields(definition: Definition<'_>, op: Op<'_>) -> Result<(), String> {
    for field in definition.op.attributes.iter().filter(|field| !field.is_property) {
        check_field(definition, field, op.attribute(&field.name))?;
    }
    Ok(())
}

/// Checks all that a view's getters rely on, whatever the types of the op's values are.
pub(crate) fn check_structure(definition: Definition<'_>, op: Op<'_>) -> Result<(), String> {
    let wanted = definition.op;
    let runs = Role::Operand.runs_of(op, &wanted.operands, op.operands().len())?;
    Role::Result.runs_of(op, &wanted.results, op.results().len())?;
    check_fields(definition, op)?;
    check_lengths(definition, &runs, |name| op.attribute(name))?;
    Role::Successor.runs_of(op, &wanted.successors, op.successors().len())?;
    check_region_count(definition, op.regions().len())
}

/// Checks that, and the types of its operands and results. It holds from the moment that a declared op is made.
pub(crate) fn check_parts<'c>(
    definition: impl Into<Definition<'c>>,
    op: Op<'c>,
) -> Result<Variables<'c>, String> {
    let definition = definition.into();
    let wanted = definition.op;
    let mut variables = Variables::new(definition);
    variables.require_values(op, Role::Operand, &wanted.operands, op.operands())?;
    check_fields(definition, op)?;
    Role::Successor.runs_of(op, &wanted.successors, op.successors().len())?;
    check_region_count(definition, op.regions().len())?;
    variables.require_values(op, Role::Result, &wanted.results, op.results())?;
    Ok(variables)
}

/// Checks the op's parts, its regions' arguments, its successors' and its parent.
pub(crate) fn check_whole<'c>(declared: Declared<'c>, op: Op<'c>) -> Result<(), String> {
    let wanted = declared.op();
    let mut variables = check_parts(declared, op)?;
    for (region, found) in wanted.regions.iter().zip(op.regions()) {
        let arguments: Vec<_> = found.blocks().take(1).flat_map(Block::arguments).collect();
        let checked =
            variables.require_values(op, Role::Argument, &region.arguments, arguments.into_iter());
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
