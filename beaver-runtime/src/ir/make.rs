//! Makes an op from its definition, for the functions of `defdialect!` and of MLIR's own dialects alike.

use super::assumptions::{Fault, check_given};
use super::builder::{Builder, Few};
use super::builtin::AffineMap;
use super::definition::Definition;
use super::fields::Given;
use super::handles::{Block, Op, Type, Value};
use super::misuse::{refuse, refuse_op};
use super::op_definition::{check_field, check_parts};
use super::op_groups::Role;
use super::prototypes::{Signature, has_prototypes};
use super::variables::Variables;
use crate::ffi::{
    Attr, Block as RawBlock, Loc, Op as RawOp, OpName, OwnedOp, Parts, Type as RawType,
    Value as RawValue,
};
use crate::support::Result;
use beaver_plan::__internal::dialect::{Count, FUNCTION_TYPE, Group, Sizing, Trait};
use smallvec::SmallVec;

/// The arguments of a builder function, each list in the order of the definition.
#[derive(Clone, Copy)]
pub(crate) struct Request<'r, 'a> {
    pub(crate) operands: &'r [&'r [Value<'a>]],
    /// Each attribute of a declared op that has no default, and each required one of MLIR's.
    pub(crate) attributes: &'r [Given<'a>],
    pub(crate) successors: &'r [&'r [Block<'a>]],
    /// Those of the results and the regions' arguments. A list is empty where the type is to be inferred.
    pub(crate) types: &'r [&'r [Type<'a>]],
    /// How many regions a variadic one stands for.
    pub(crate) more_regions: usize,
}

pub(super) type Named<'n> = SmallVec<[(&'n str, Attr<'static>); 4]>;

/// The attribute that counts these groups, if they need one. Otherwise their sizes must tell them apart.
fn segments(
    builder: &Builder<'_>,
    role: Role,
    groups: &[Group],
    sizes: impl Iterator<Item = usize> + Clone,
) -> Result<Option<(&'static str, Attr<'static>)>, String> {
    if groups.first().is_some_and(|first| first.sizing == Sizing::Equal) {
        let pairs = groups.iter().zip(sizes.clone());
        let varying = Vec::from_iter(pairs.filter(|(group, _)| group.count != Count::One));
        if let Some([(first, _), (second, _)]) = varying.windows(2).find(|two| two[0].1 != two[1].1)
        {
            return Err(format!("needs as many `{}` as `{}`", second.name, first.name));
        }
    }
    Ok(role.counted(builder.session.context, groups, sizes))
}

impl<'a> Builder<'a> {
    /// Each region of a declared op gets its first block. Those of MLIR's ops stay empty, unless MLIR fills them.
    #[track_caller]
    pub(crate) fn make_op(
        &self,
        definition: Definition<'static>,
        request: Request<'_, 'a>,
    ) -> Result<Op<'a>> {
        let name = self.session.require_own_op(definition.name)?;
        let location = self.location();
        let attributes = self.given_attributes(definition, request.attributes, location)?;
        let mut operands = Few::new();
        let mut signature = Signature::new();
        signature.push(std::ptr::from_ref(definition.op).addr());
        for group in request.operands {
            signature.push(group.len());
            for value in *group {
                self.session.check_own(value.session)?;
                self.session.check_value(value.raw)?;
                signature.push(value.raw.ty().key());
                operands.push(value.raw);
            }
        }
        for group in request.types {
            signature.push(group.len());
            for ty in *group {
                self.session.check_own(ty.session)?;
                signature.push(ty.raw.key());
            }
        }
        for (name, value) in &attributes {
            signature.push(name.as_ptr().addr());
            signature.push(value.key());
        }
        signature.push(request.more_regions);

        let prototype = self.session.prototypes().borrow().get(&signature);
        let (op, is_unfinished) = match prototype {
            Some(prototype) => (prototype.with_operands(location, &operands), false),
            None => {
                let made =
                    self.make_new(definition, (name, location), request, &operands, attributes)?;
                if !made.1 && has_prototypes(definition) {
                    self.session.prototypes().borrow_mut().note(signature, made.0.op());
                }
                made
            }
        };
        let op = self.insert_owned(op, true)?;
        if is_unfinished || !definition.op.regions.is_empty() {
            self.session.mark_unchecked(op.raw);
        }
        Ok(op)
    }

    /// Checks the request and makes its op. It also says whether the op needs more before it can be verified.
    fn make_new(
        &self,
        definition: Definition<'static>,
        (name, location): (OpName, Loc<'static>),
        request: Request<'_, 'a>,
        operands: &[RawValue<'static>],
        mut attributes: Named<'static>,
    ) -> Result<(OwnedOp<'static>, bool)> {
        let wanted = definition.op;
        let refused = |fault: String| refuse_op(definition, location, &fault);
        let mut variables = Variables::new(definition);
        let groups = wanted.operands.iter().zip(request.operands);
        let each =
            groups.flat_map(|(group, values)| values.iter().map(move |value| (group, value)));
        for (index, (group, value)) in each.enumerate() {
            variables.require(Role::Operand, group, index, value.raw.ty()).map_err(refused)?;
        }
        let given = attributes.len();
        if !definition.is_upstream() {
            for (field, (_, value)) in
                attributes.iter().filter_map(|given| Some((definition.field(given.0)?, given)))
            {
                variables.require_attribute(field, *value).map_err(refused)?;
            }
        }
        let sizes = request.operands.iter().map(|group| group.len());
        attributes.extend(segments(self, Role::Operand, &wanted.operands, sizes).map_err(refused)?);
        let successors = match request.successors {
            [] => Few::new(),
            groups => self.raw_successors(definition.name, &groups.concat())?,
        };
        let is_variadic = wanted.regions.last().is_some_and(|last| last.is_variadic);
        let regions = wanted.regions.len() + request.more_regions - usize::from(is_variadic);

        let mut results = Few::new();
        let mut types = request.types.iter().copied();
        let is_inferred = wanted.has(Trait::InfersTypes) && regions == 0;
        let mut asks_mlir = false;
        if is_inferred {
            for group in &wanted.results {
                match variables.infer(self.session.context, &group.constraint) {
                    Some(ty) if group.count == Count::One => results.push(ty),
                    _ => asks_mlir = true,
                }
            }
            // The type of a constant is that of its value, which spares asking MLIR.
            if definition.name == "arith.constant"
                && let Some(ty) = attributes.first().and_then(|(_, value)| value.own_type())
            {
                results.push(ty);
                asks_mlir = false;
            }
        } else if wanted.has(Trait::FillsRegion) {
            let outputs = request.operands.last().copied().unwrap_or_default();
            results
                .extend(outputs.iter().map(|output| output.raw.ty()).filter(|ty| ty.is_tensor()));
        } else if let Some(loaded) =
            definition.dialect.loaded.filter(|_| wanted.has(Trait::Computes))
        {
            let inputs = Parts { operands, attributes: &attributes, ..Parts::default() };
            let trial = OwnedOp::create_named(name, location, inputs);
            if let Some(declared) = trial.op().declared() {
                results.extend(
                    loaded
                        .behaviour
                        .infer(declared, trial.op())
                        .map_err(|error| error.or_located(location))?,
                );
            }
            types.nth(wanted.results.len() - 1);
        } else {
            let mut sizes = Few::new();
            for group in &wanted.results {
                let before = results.len();
                self.add_types(&mut variables, (Role::Result, group), types.next(), &mut results)
                    .map_err(refused)?;
                sizes.push(results.len() - before);
            }
            attributes.extend(
                segments(self, Role::Result, &wanted.results, sizes.iter().copied())
                    .map_err(refused)?,
            );
        }
        let mut arguments = Vec::new();
        for region in if definition.is_upstream() { &[][..] } else { &wanted.regions } {
            let mut own = Few::new();
            if wanted.has(Trait::Function) {
                let signature = attributes.iter().find(|(name, _)| *name == FUNCTION_TYPE);
                own.extend(
                    signature.and_then(|(_, ty)| ty.as_type()?.signature()).unwrap_or_default().0,
                );
            }
            for group in &region.arguments {
                self.add_types(&mut variables, (Role::Argument, group), types.next(), &mut own)
                    .map_err(refused)?;
            }
            arguments.push(own);
        }

        let parts = Parts {
            operands,
            results: &results,
            attributes: &attributes,
            successors: &successors,
            regions,
        };
        let (op, is_unfinished) =
            self.create_checked(definition, name, location, parts, asks_mlir)?;
        // Only an attribute that was given as such can be of a class that MLIR drops.
        for ((name, value), given) in attributes[..given].iter().zip(request.attributes) {
            if definition.is_upstream() && matches!(given, Given::Attribute(_)) {
                check_kept(op.op(), name, *value)?;
            }
        }
        if variables.has_guessed || wanted.has(Trait::Computes) {
            check_parts(definition, op.op()).map_err(refused)?;
        }
        if wanted.has(Trait::FillsRegion) {
            for region in op.op().regions() {
                self.fill_named_body(op.op(), region.add_block(&element_types(op.op()), location))?;
            }
        } else {
            for (made, types) in
                op.op().regions().zip(arguments.iter().chain(arguments.last().into_iter().cycle()))
            {
                made.add_block(types, location);
            }
        }
        Ok((op, is_unfinished))
    }

    #[inline]
    fn given_attributes(
        &self,
        definition: Definition<'static>,
        given: &[Given<'a>],
        location: Loc<'static>,
    ) -> Result<Named<'static>> {
        let fields = definition.op.attributes.iter();
        let fields = fields.filter(|field| {
            if definition.is_upstream() { field.is_required() } else { !field.has_default() }
        });
        let mut attributes = Named::new();
        for (given, field) in given.iter().zip(fields.chain(definition.op.optional_numbers())) {
            let value = self.field_value(definition.dialect, &field.holds, given);
            let value = value.map_err(|error| error.located(location))?;
            if !definition.is_upstream() {
                check_field(definition, field, value)
                    .map_err(|fault| refuse_op(definition, location, &fault))?;
            }
            attributes.extend(value.map(|value| (field.name.as_str(), value)));
        }
        Ok(attributes)
    }

    /// Adds the types of one group to `all`.
    #[inline]
    fn add_types(
        &self,
        variables: &mut Variables<'static>,
        (role, group): (Role, &Group),
        given: Option<&[Type<'a>]>,
        all: &mut Few<RawType<'static>>,
    ) -> Result<(), String> {
        let start = all.len();
        all.extend(given.unwrap_or_default().iter().map(|ty| ty.raw));
        if all.len() == start && group.count == Count::One {
            match variables.infer(self.session.context, &group.constraint) {
                Some(ty) => all.push(ty),
                None => {
                    return Err(format!(
                        "has no valid type for `{}`, given its others",
                        group.name
                    ));
                }
            }
        }
        (start..all.len()).try_for_each(|index| variables.require(role, group, index, all[index]))
    }

    /// Creates an op whose parts fit its definition, with the result types that MLIR infers if it `asks_mlir`. It also
    /// says whether the op needs more before it can be verified.
    #[inline]
    pub(super) fn create_checked(
        &self,
        definition: Definition<'static>,
        name: OpName,
        location: Loc<'static>,
        parts: Parts<'_, 'static>,
        asks_mlir: bool,
    ) -> Result<(OwnedOp<'static>, bool)> {
        let is_unfinished = match check_given(definition, parts) {
            Ok(()) => false,
            Err(Fault::Unfinished(_)) if !asks_mlir => true,
            Err(Fault::Wrong(fault) | Fault::Unfinished(fault)) => {
                return Err(refuse_op(definition, location, &fault));
            }
        };
        if !asks_mlir {
            return Ok((OwnedOp::create_named(name, location, parts), is_unfinished));
        }
        Ok((self.infer((definition.name, name), location, parts)?, false))
    }

    pub(super) fn infer(
        &self,
        (name, known): (&str, OpName),
        location: Loc<'static>,
        parts: Parts<'_, 'static>,
    ) -> Result<OwnedOp<'static>> {
        let (op, diagnostics) =
            self.session.context.capturing(|| OwnedOp::infer(known, location, parts));
        if let Some(op) = op {
            return Ok(op);
        }
        let reason = diagnostics.first().map(|first| format!(": {}", first.message));
        let message =
            format!("cannot infer the result types of `{name}`{}", reason.unwrap_or_default());
        refuse(message, "check its operands and attributes")
            .map_err(|error| error.located(location))
    }

    /// Has MLIR write the body of a named op of `linalg` into a new block.
    pub(super) fn fill_named_body(
        &self,
        op: RawOp<'static>,
        block: RawBlock<'static>,
    ) -> Result<()> {
        for dialect in ["arith", "math"] {
            self.session.require_dialect(dialect, &op.name())?;
        }
        // Only the parser gives this op its default maps, which are one identity for each operand.
        if op.is("linalg.elementwise")
            && op.attribute("indexing_maps").and_then(|maps| maps.element(0)).is_none()
        {
            let rank = op.operands().last().and_then(|output| output.ty().rank()).unwrap_or(0);
            let maps = vec![AffineMap::identity(self, rank)?.raw; op.operands().len()];
            op.set_attribute("indexing_maps", self.session.context.array(&maps));
        }
        let filled = self.checked("make this op", || op.fill_named_body(block).then_some(()));
        filled.map_err(|error| error.located(op.location()))
    }
}

/// What the body of one of `linalg`'s ops is given for each operand.
pub(crate) fn element_types(op: RawOp<'static>) -> Few<RawType<'static>> {
    op.operands().map(|operand| operand.ty().stored()).collect()
}

/// MLIR drops one of an op's own attributes that is not of its class.
pub(super) fn check_kept(op: RawOp<'static>, name: &str, value: Attr<'static>) -> Result<()> {
    if op.attribute(name) == Some(value) {
        return Ok(());
    }
    let message = format!("`{}` cannot have `{value}` as its `{name}`", op.name());
    refuse(message, "check its kind against the op's definition")
        .map_err(|error| error.located(op.location()))
}
