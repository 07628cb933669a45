//! Fuses each elementwise op on tensors into its user, where that computes nothing twice.
//!
//! MLIR's own pass also fuses arithmetic into a contraction, which then is none, and under a broadcast.

use super::super::generic::{Axis, Generic, Operand, has_bounds, loop_index};
use super::super::index::Index;
use super::super::queries::{Result, bits_of, is_any, shape, widened_by};
use super::shapes::{destination, erase_unused, replace};
use super::views::{elementwise_source, is_constant, sources};
use beaver_runtime::dialects::{arith, tensor};
use beaver_runtime::ir::{Builder, Position, Value, ValueMap};

/// More would leave too many pointers for the registers.
const MOST_OPERANDS: usize = 10;
/// Each fusion copies a body, so this keeps a long chain from taking quadratic time.
const MOST_OPS: usize = 200;

/// The index of one of a body's former loops, which is `axis` in the loops of the op that is being made.
fn position<'a>(b: &'a Builder<'a>, axis: &Axis) -> Result<Value<'a>> {
    Ok(axis.at(b, |index| Ok(Index::new(b, loop_index(b, index)?)))?.value())
}

/// The inputs that are read or that bound a loop, each once.
fn needed_inputs<'a>(
    inputs: Vec<(Operand<'a>, bool)>,
    outputs: &[Operand<'a>],
    loop_count: usize,
) -> Option<Vec<Operand<'a>>> {
    let (read, unread): (Vec<_>, Vec<_>) = inputs.into_iter().partition(|(_, is_read)| *is_read);
    let mut kept = Vec::new();
    for (input, is_read) in read.into_iter().chain(unread) {
        let all = [&kept[..], outputs].concat();
        let adds_bound = |index| {
            input.axis_of(index).is_some() && all.iter().all(|other| other.axis_of(index).is_none())
        };
        if !kept.contains(&input) && (is_read || (0..loop_count).any(adds_bound)) {
            kept.push(input);
        }
    }
    has_bounds(&[&kept[..], outputs].concat(), loop_count).then_some(kept)
}

/// What stands for the argument of each of `operands` in `old`, given the operands and arguments of the new op.
fn arguments<'a>(
    old: &Generic<'a>,
    operands: &[Operand<'a>],
    inputs: &[Operand<'a>],
    elements: &[Value<'a>],
) -> ValueMap<'a> {
    let pair = |(argument, operand): (Value<'a>, &Operand<'a>)| {
        Some((argument, elements[inputs.iter().position(|input| input == operand)?]))
    };
    old.body.arguments().into_iter().zip(operands).filter_map(pair).collect()
}

/// Makes `user` again, with only the outputs at `kept`, and with the body of `source` in place of its result.
fn rebuild<'a>(
    b: &'a Builder<'a>,
    user: &Generic<'a>,
    kept: &[usize],
    source: Option<(&Generic<'a>, Vec<Axis>)>,
) -> Result<Option<Generic<'a>>> {
    let own = user.body.arguments();
    let yielded = Vec::from_iter(kept.iter().map(|at| user.yielded()[*at]));
    let needed = user.needed_for(&yielded).0;
    let outputs = Vec::from_iter(kept.iter().map(|at| user.outputs()[*at].clone()));
    let is_fused = |input: &Operand<'a>| {
        source.as_ref().is_some_and(|(source, _)| source.op.results() == [input.value])
    };
    let theirs = Vec::from_iter(
        source
            .iter()
            .flat_map(|(source, loops)| source.inputs().iter().map(|input| input.through(loops))),
    );
    let ours = user.inputs().iter().zip(&own).filter(|(input, _)| !is_fused(input));
    let all = theirs
        .iter()
        .map(|input| (input.clone(), true))
        .chain(ours.map(|(input, argument)| (input.clone(), needed.contains(argument))));
    let Some(inputs) = needed_inputs(all.collect(), &outputs, user.loop_count) else {
        return Ok(None);
    };
    if inputs.len() + outputs.len() > MOST_OPERANDS.max(user.operands.len())
        || source.is_none() && inputs.len() + outputs.len() == user.operands.len()
    {
        return Ok(None);
    }
    let new = Generic::build(b, (&inputs, &outputs), user.loop_count, |elements| {
        let mut map = arguments(user, user.inputs(), &inputs, elements);
        for (at, element) in kept.iter().zip(&elements[inputs.len()..]) {
            map.insert(own[user.input_count + at], *element);
        }
        if let Some((source, loops)) = &source {
            let made = source.compute(
                b,
                &source.yielded(),
                arguments(source, &theirs, &inputs, elements),
                &|index| position(b, &loops[index]),
            )?;
            for (_, argument) in user.inputs().iter().zip(&own).filter(|(input, _)| is_fused(input))
            {
                map.insert(*argument, made[0]);
            }
        }
        user.compute(b, &yielded, map, &|index| loop_index(b, index))
    })?;
    // A result that is left out has no use, so any value may replace it.
    let mut results = Vec::from_iter(user.outputs().iter().map(|output| output.value));
    for (at, result) in kept.iter().zip(new.op.results()) {
        results[*at] = result;
    }
    replace(b, *user.op, &results)?;
    b.move_to(Position::Before(*new.op))?;
    Ok(Some(new))
}

/// Leaves out what it computes for nobody, such as the position of a maximum, and what it reads twice.
fn prune<'a>(b: &'a Builder<'a>, user: Generic<'a>) -> Result<Generic<'a>> {
    let all = Vec::from_iter(0..user.outputs().len());
    let results = user.op.results();
    let (used, unused): (Vec<_>, Vec<_>) =
        all.iter().partition(|at| !results[**at].uses().is_empty());
    let needed =
        user.needed_for(&Vec::from_iter(used.iter().map(|at: &usize| user.yielded()[*at]))).0;
    let is_apart = !used.is_empty()
        && unused.iter().all(|at| !needed.contains(&user.body.arguments()[user.input_count + at]));
    Ok(rebuild(b, &user, if is_apart { &used } else { &all }, None)?.unwrap_or(user))
}

/// Reads each input from where its elements first were. A constant of one element becomes a scalar.
fn skip_copies<'a>(b: &'a Builder<'a>, user: &mut Generic<'a>) -> Result {
    for (at, old) in user.inputs().to_vec().into_iter().enumerate() {
        let mut new = sources(old.clone())
            .filter(|source| user.can_take(at, source))
            .last()
            .unwrap_or(old.clone());
        let scalar = Operand { value: new.value, axes: Vec::new() };
        let sizes = shape(new.value);
        if new.value.ty().is_tensor()
            && new.value.constant().is_some()
            && sizes.iter().all(|size| *size == 1)
            && user.can_take(at, &scalar)
        {
            let zeros = Vec::from_iter(sizes.iter().map(|_| Index::new(b, 0).value()));
            new = Operand { value: tensor::extract(b, new.value, &zeros)?, ..scalar };
        }
        if new != old {
            user.set_operand(b, at, new)?;
            erase_unused(b, old.value)?;
        }
    }
    Ok(())
}

/// Whether `source` only makes a constant wider, which is a factor of `user`. A kernel does that as it reads the constant.
fn is_widened_weight<'a>(user: &Generic<'a>, source: &Generic<'a>, input: &Operand<'a>) -> bool {
    let is_factor = |factor: &Value<'a>| {
        user.body.arguments().iter().zip(user.inputs()).any(|pair| pair == (factor, input))
    };
    matches!(source.arithmetic()[..], [only] if widened_by(only).is_some())
        && matches!(source.inputs(), [only] if is_constant(only))
        && bits_of(input.value.ty().scalar()) >= Some(32)
        && user.factors().is_some_and(|factors| factors.iter().any(is_factor))
}

/// Returns what has taken the place of `user`, if any of its inputs could be fused.
fn fuse_one<'a>(b: &'a Builder<'a>, user: &Generic<'a>) -> Result<Option<Generic<'a>>> {
    let reduces_products = user.contains(|op| is_any!(op, arith::MulfOp, arith::MuliOp))
        && !user.parallel_and_reducing().1.is_empty();
    for input in user.inputs() {
        let Some(source) = elementwise_source(input.value) else { continue };
        let is_same = |at: usize| user.inputs().get(at) == Some(input);
        let is_read_alike =
            user.inputs().iter().all(|other| other.value != input.value || other == input);
        let is_only_user =
            input.value.uses().into_iter().all(|(op, at)| op == *user.op && is_same(at));
        let is_read_once =
            !input.has_window() && user.moving().into_iter().all(|index| input.uses(index));
        let is_small = source.arithmetic().len() + user.arithmetic().len() <= MOST_OPS;
        let is_worthwhile = source.arithmetic().is_empty()
            || is_only_user && is_read_once && is_small && !reduces_products
            || is_only_user && is_widened_weight(user, &source, input);
        if is_worthwhile && is_read_alike && source.op.block() == user.op.block() {
            let loops = source.loops_for(&input.axes);
            let all = Vec::from_iter(0..user.outputs().len());
            if let Some(fused) = loops
                .map(|loops| rebuild(b, user, &all, Some((&source, loops))))
                .transpose()?
                .flatten()
            {
                return Ok(Some(fused));
            }
        }
    }
    Ok(None)
}

/// Returns what has taken the place of `user`, with the builder before it.
pub(super) fn sources_into<'a>(b: &'a Builder<'a>, mut user: Generic<'a>) -> Result<Generic<'a>> {
    // An op that overwrites all of another's result needs only its shape, which that op's own destination has.
    if let Some(output) = user.sole_output().cloned()
        && elementwise_source(user.op.results()[0]).is_some()
        && elementwise_source(output.value).is_some()
        && let Some(value) = destination(output.value)
    {
        user.set_operand(b, user.input_count, Operand { value, ..output })?;
        erase_unused(b, output.value)?;
    }
    skip_copies(b, &mut user)?;
    // Making an op again takes its kinds of loop from its outputs, which must then agree.
    if !user.outputs().iter().all(|output| {
        output.is_covered()
            && (0..user.loop_count).all(|index| output.uses(index) == user.outputs()[0].uses(index))
    }) {
        return Ok(user);
    }
    user = prune(b, user)?;
    while let Some(fused) = fuse_one(b, &user)? {
        user = fused;
    }
    Ok(user)
}
