//! Checks an op against its definition, in the words that MLIR's own verifiers use.
//!
//! Views read an op without checking it, and so do many of MLIR's verifiers and all of its type inference. So these
//! checks run whenever the builder makes or edits an op. For a declared op, `check_whole` is also the verifier.

use super::definition::{Definition, Scope, number_in};
use super::op_groups::{Role, Runs, are_single};
use super::variables::{Variables, is_item};
use crate::ffi::{Attr, Block, Ctx, DYNAMIC, Declared, Op, Type, Value};
use beaver_plan::__internal::dialect::{
    self as model, Constraint, Count, Field, Holds, ItemName, Region, Sign,
};
use beaver_plan::__internal::quoted_list;
use std::sync::LazyLock;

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
pub(crate) fn integer_type<'c>(context: Ctx<'c>, holds: &Holds) -> Option<Type<'c>> {
    Some(match *holds {
        Holds::Integer => context.integer_type(64),
        Holds::Index => context.index_type(),
        Holds::SizedInteger(width, Sign::Signless) => context.integer_type(width),
        Holds::SizedInteger(width, Sign::Signed) => context.signed_type(width),
        Holds::SizedInteger(width, Sign::Unsigned) => context.unsigned_type(width),
        _ => return None,
    })
}

/// A constraint that names a variable is left to the check of the whole op.
fn meets_alone(dialect: Scope<'_>, constraint: &Constraint, ty: Type<'_>) -> bool {
    static NO_OP: LazyLock<model::Op> = LazyLock::new(model::Op::default);
    constraint.variables().next().is_some()
        || Variables::new(Definition { name: "", op: &NO_OP, dialect })
            .accept(constraint, ty.unbound())
}

/// Checks each integer in `value` against the bounds of its field.
pub(crate) fn check_bounds(field: &Field, value: Attr<'_>) -> Result<(), String> {
    let wanted = match field.bounds {
        (None, None) => return Ok(()),
        (Some(least), None) => format!("at least {least}"),
        (None, Some(most)) => format!("at most {most}"),
        (Some(least), Some(most)) => format!("from {least} to {most}"),
    };
    if let Some(all) = value.elements() {
        return all.into_iter().try_for_each(|each| check_bounds(field, each));
    }
    let numbers = value.integers().map_or_else(
        || vec![value.as_i128()],
        |all| all.into_iter().map(|each| Some(each.into())).collect(),
    );
    let (least, most) = field.bounds;
    let is_within = |number: i128| {
        least.is_none_or(|least| number >= least.into())
            && most.is_none_or(|most| number <= most.into())
    };
    if numbers.into_iter().all(|number| number.is_some_and(is_within)) {
        return Ok(());
    }
    Err(format!("'{}' must be {wanted}, but got `{value}`", field.name))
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
            value.is_integer() && value.ty() == integer_type(value.context(), holds)
        }
        Holds::Float => value.as_float().is_some() && value.ty().is_some_and(Type::is_f64),
        Holds::F32 => value.as_float().is_some() && value.ty().is_some_and(Type::is_f32),
        Holds::Text | Holds::SymbolName => {
            value.is_plain_string() || (is_upstream && value.string_bytes().is_some())
        }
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
        Holds::DenseFloats(width) => value.is_dense_floats(*width),
        Holds::NestedSymbol => value.kind() == b"builtin.symbol_ref",
        Holds::Kind(name) => value.kind() == name.as_bytes(),
        Holds::Typed(constraint) => {
            value.own_type().is_some_and(|ty| meets_alone(dialect, constraint, ty))
        }
        Holds::TypeOf(constraint) => {
            value.as_type().is_some_and(|ty| meets_alone(dialect, constraint, ty))
        }
        Holds::Case(item, _) => {
            let numbering = dialect.described.definition.items[*item].numbering.as_ref();
            let number = number_in(dialect, holds, value);
            numbering.zip(number).is_some_and(|(numbering, number)| numbering.has(number as u64))
        }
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
    if !definition.is_upstream()
        && value.string_bytes() == Some(b"")
        && definition.op.symbol_name() == Some(name)
    {
        return Err(format!("requires attribute '{name}' not to be empty"));
    }
    if is_held(definition.dialect, holds, value) {
        return check_bounds(field, value);
    }
    Err(format!(
        "attribute '{name}' failed to satisfy constraint: expected {}, but got `{value}`",
        described.holds(holds)
    ))
}

/// Checks that each list of lists adds up to the operands that it divides, and that each mixed list has its dynamic entries.
#[inline]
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

#[inline]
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

/// Checks an op's operands and attributes, which is all that its result types are worked out from.
pub(crate) fn check_inputs<'c>(
    definition: Definition<'c>,
    op: Op<'c>,
    variables: &mut Variables<'c>,
) -> Result<(), String> {
    let wanted = definition.op;
    if wanted.operands.iter().any(|group| group.count == Count::Variadic) {
        let runs = Role::Operand.runs_of(op, &wanted.operands, op.operands().len())?;
        check_lengths(definition, &runs, |name| op.attribute(name))?;
    }
    variables.require_values(op, Role::Operand, &wanted.operands, op.operands())?;
    for field in wanted.attributes.iter().filter(|field| !field.is_property) {
        let value = op.attribute(&field.name);
        check_field(definition, field, value)?;
        value.map_or(Ok(()), |value| variables.require_attribute(field, value))?;
    }
    Ok(())
}

/// Checks its structure, and the types of its operands and results. It holds from the moment that a declared op is made.
pub(crate) fn check_parts<'c>(
    definition: impl Into<Definition<'c>>,
    op: Op<'c>,
) -> Result<Variables<'c>, String> {
    let definition = definition.into();
    let wanted = definition.op;
    let mut variables = Variables::new(definition);
    check_inputs(definition, op, &mut variables)?;
    if !are_single(&wanted.successors, op.successors().len()) {
        Role::Successor.runs_of(op, &wanted.successors, op.successors().len())?;
    }
    check_region_count(definition, op.regions().len())?;
    variables.require_values(op, Role::Result, &wanted.results, op.results())?;
    if variables.has_guessed {
        check_inputs(definition, op, &mut variables)?;
        variables.require_values(op, Role::Result, &wanted.results, op.results())?;
    }
    Ok(variables)
}

/// The declaration of each of an op's regions. The last may stand for many.
pub(crate) fn regions_of(op: &model::Op) -> impl Iterator<Item = &Region> {
    op.regions.iter().chain(op.regions.last().into_iter().cycle())
}

fn check_blocks(
    op: &model::Op,
    region: &Region,
    found: crate::ffi::Region<'_>,
) -> Result<(), String> {
    let has = |count: usize| count == 0 || found.blocks().nth(count - 1).is_some();
    if !has(region.least_blocks) {
        return Err(format!("expected at least {} blocks", region.least_blocks));
    }
    if let Some(most) = region.most_blocks.filter(|most| has(most + 1)) {
        return Err(format!("expected at most {most} blocks"));
    }
    match (&op.implicit_terminator, found.blocks().next().and_then(Block::terminator)) {
        (Some(wanted), Some(last)) if !last.is(wanted) => {
            Err(format!("expected `{wanted}` at the end, but found `{}`", last.name()))
        }
        _ => Ok(()),
    }
}

/// Checks the op's parts, its regions' arguments, its successors' and its parent.
pub(crate) fn check_whole<'c>(declared: Declared<'c>, op: Op<'c>) -> Result<(), String> {
    let wanted = declared.op();
    let mut variables = check_parts(declared, op)?;
    for (found, region) in op.regions().zip(regions_of(wanted)) {
        let arguments: Vec<_> = found.blocks().take(1).flat_map(Block::arguments).collect();
        check_blocks(wanted, region, found)
            .and_then(|()| {
                variables.require_values(
                    op,
                    Role::Argument,
                    &region.arguments,
                    arguments.into_iter(),
                )
            })
            .map_err(|fault| format!("in `{}`: {fault}", region.name))?;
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
