//! Makes the functions that kernels and parallel loops become. Equal ones are made once.

use super::nest::{Nest, captured};
use crate::base::digest::Digest;
use crate::extend::lowering::emit::{Emitter, Order};
use crate::native::handles::{Op, Value};
use crate::native::ir::{OwnedOp, Parts, Style};
use crate::native::types::DYNAMIC;
use rustc_hash::FxHashSet;

/// Marks a call that is worth threads. Its last two arguments are a part and the number of parts, at first 0 and 1.
pub(super) const LARGE: &str = "beaver.large";

pub(super) struct Kernels<'c> {
    pub(super) module: Op<'c>,
    names: FxHashSet<String>,
    /// Functions that turned out to be there already. What is left of their ops may still use their values.
    repeated: Vec<OwnedOp<'c>>,
}

/// An operand inside a kernel.
pub(super) struct Access<'c> {
    /// All of its allocation, with one axis. For a scalar, it is that.
    pub(super) memory: Value<'c>,
    /// Where its element is when every index is zero.
    pub(super) start: Value<'c>,
    /// How far each loop moves in it.
    pub(super) steps: Vec<Value<'c>>,
}

/// A nest inside its kernel.
pub(super) struct Frame<'c> {
    pub(super) sizes: Vec<Value<'c>>,
    pub(super) accesses: Vec<Access<'c>>,
    /// The part of the work to do, and the number of parts.
    pub(super) part: [Value<'c>; 2],
}

/// The memory of a strided memref with one axis, its offset and its strides.
pub(super) fn flatten<'c>(
    emit: Emitter<'c>,
    memref: Value<'c>,
) -> (Value<'c>, Value<'c>, Vec<Value<'c>>) {
    const ANY_LENGTH: i64 = i32::MAX as i64;
    let (kind, context) = (memref.kind(), emit.context());
    let (strides, offset) = kind.strides_and_offset().unwrap_or_default();
    let results = [
        vec![kind.scalar().buffer(Some(&[]), kind)],
        vec![context.index_type(); 1 + 2 * strides.len()],
    ]
    .concat();
    let parts: Vec<_> =
        emit.op("memref.extract_strided_metadata", &[memref], &results, &[]).results().collect();
    let layout = [("static_offsets", 0), ("static_sizes", ANY_LENGTH), ("static_strides", 1)]
        .map(|(name, value)| (name, context.dense_i64(&[value])));
    let attributes = [&layout[..], &[emit.segments(&[1, 0, 0, 0])]].concat();
    let memory = emit
        .op(
            "memref.reinterpret_cast",
            &parts[..1],
            &[kind.scalar().buffer(Some(&[ANY_LENGTH]), kind)],
            &attributes,
        )
        .result();
    let known = |(number, value): (i64, &Value<'c>)| {
        if number == DYNAMIC { *value } else { emit.index(number) }
    };
    (
        memory,
        known((offset, &parts[1])),
        strides.iter().copied().zip(&parts[2 + strides.len()..]).map(known).collect(),
    )
}

impl<'c> Kernels<'c> {
    pub(super) fn of(module: Op<'c>) -> Self {
        Self {
            module,
            repeated: Vec::new(),
            names: module
                .children()
                .filter_map(|op| Some(op.symbol_name()?.into_owned()))
                .collect(),
        }
    }

    /// Whether nothing had this name before.
    pub(super) fn claim(&mut self, name: &str) -> bool {
        self.names.insert(name.to_owned())
    }

    /// Where a symbol that `user` needs goes.
    pub(super) fn beside(&self, user: Op<'c>) -> Emitter<'c> {
        Emitter::before(
            user.ancestors().find(|around| around.parent() == Some(self.module)).unwrap_or(user),
        )
        .at(user.location())
    }

    /// Adds the ops in `text`, but for the symbols that are already there.
    pub(super) fn define(&mut self, user: Op<'c>, text: &str) {
        let parsed = self
            .module
            .context()
            .parse_unverified(text.as_bytes(), "<beaver>")
            .expect("Beaver writes valid IR");
        for op in Vec::from_iter(parsed.op().children()) {
            if op.symbol_name().is_none_or(|name| self.claim(&name)) {
                self.beside(user).place(op.take()).drop_locations();
            }
        }
    }

    /// Makes a function of `given`, and of what the regions of `op` use, and calls it at `emit`. `fill` gets what stands
    /// for `given`, and the part to do. It is worth threads where `is_large` holds.
    pub(super) fn call(
        &mut self,
        emit: Emitter<'c>,
        (op, name): (Op<'c>, &str),
        given: &[Value<'c>],
        is_large: Option<Value<'c>>,
        fill: impl FnOnce(Emitter<'c>, &[Value<'c>], [Value<'c>; 2]),
    ) {
        let (context, used) = (emit.context(), captured(op));
        let mut arguments = Vec::new();
        for value in given
            .iter()
            .chain(&used)
            .filter(|value| !value.defining_op().is_some_and(|op| op.is("arith.constant")))
        {
            arguments.extend((!arguments.contains(value)).then_some(*value));
        }
        let types =
            [arguments.iter().map(|value| value.kind()).collect(), vec![context.index_type(); 2]]
                .concat();
        let attributes = [
            ("sym_name", context.string("")),
            ("sym_visibility", context.string("private")),
            ("function_type", context.function_type(&types, &[]).to_attribute()),
        ];
        let function = self
            .beside(op)
            .build("func.func", Parts { attributes: &attributes, regions: 1, ..Parts::default() });
        emit.fill((function, 0), &types, "func.return", |inside, parameters| {
            let stand_in = |value: &Value<'c>| match (
                arguments.iter().position(|argument| argument == value),
                value.defining_op(),
            ) {
                (Some(position), _) => parameters[position],
                (None, constant) => constant.map_or(*value, |constant| {
                    inside.like(constant, &[], &[value.kind()]).result()
                }),
            };
            for value in &used {
                let inner = stand_in(value);
                let uses = value
                    .uses()
                    .into_iter()
                    .filter(|(user, _)| user.ancestors().skip(1).any(|around| around == op));
                uses.for_each(|(user, position)| user.set_operand(position, inner));
            }
            fill(
                inside,
                &Vec::from_iter(given.iter().map(stand_in)),
                [parameters[types.len() - 2], parameters[types.len() - 1]],
            );
            Vec::new()
        });
        // A kernel that is worth threads gains nothing in its caller, where an edit would have it compiled again.
        is_large.iter().for_each(|_| {
            function.set_attribute("passthrough", context.array(&[context.string("noinline")]))
        });
        let name = format!("{name}_{:.16}", Digest::of(function.print(Style::Local)).to_string());
        function.set_attribute("sym_name", context.string(&name));
        if !self.claim(&name) {
            self.repeated.push(function.take());
        }
        arguments.extend([emit.index(0), emit.index(1)]);
        let call = |emit: Emitter<'c>, marks: &[_]| {
            emit.op(
                "func.call",
                &arguments,
                &[],
                &[&[("callee", context.symbol(&name))], marks].concat(),
            );
            Vec::new()
        };
        match is_large {
            None => drop(call(emit, &[])),
            Some(is_large) => {
                _ = emit.if_else(
                    is_large,
                    &[],
                    |emit| call(emit, &[(LARGE, context.unit())]),
                    |emit| call(emit, &[]),
                )
            }
        }
    }

    /// Replaces the nest by a kernel, which is worth threads from `large` iterations on. No loop in it is empty.
    pub(super) fn replace(
        &mut self,
        nest: &Nest<'c>,
        name: &str,
        large: Option<i64>,
        fill: impl FnOnce(Emitter<'c>, &Frame<'c>),
    ) {
        let (emit, given) = (
            Emitter::before(nest.op),
            Vec::from_iter(nest.operands.iter().map(|operand| operand.value)),
        );
        let sizes = |emit: Emitter<'c>, operands: &[Value<'c>]| {
            let size = |each: &super::nest::Loop| match each.size {
                Some(size) => emit.index(size),
                None => emit
                    .same("memref.dim", &[operands[each.bound.0], emit.index(each.bound.1 as i64)]),
            };
            Vec::from_iter(nest.loops.iter().map(size))
        };
        let known = nest.extent(&Vec::from_iter(nest.moving()));
        let count =
            known.map_or_else(|| emit.product(sizes(emit, &given)), |count| emit.index(count));
        let call = |emit: Emitter<'c>| {
            let is_large = large
                .filter(|large| known.is_none_or(|count| count >= *large))
                .map(|large| emit.is(count, Order::Greater, large - 1));
            self.call(emit, (nest.op, name), &given, is_large, |emit, operands, part| {
                let access = |(operand, value): (&super::nest::Operand<'c>, &Value<'c>)| {
                    if !operand.is_memref {
                        return Access { memory: *value, start: *value, steps: Vec::new() };
                    }
                    let (memory, offset, strides) = flatten(emit, *value);
                    let along = |index: usize, from: Value<'c>| {
                        let terms =
                            operand.axes.iter().zip(&strides).filter(|(axis, _)| axis[index] != 0);
                        terms.fold(from, |sum, (axis, stride)| {
                            emit.add(sum, emit.by("arith.muli", *stride, axis[index]))
                        })
                    };
                    Access {
                        memory,
                        start: along(nest.loops.len(), offset),
                        steps: (0..nest.loops.len())
                            .map(|index| along(index, emit.index(0)))
                            .collect(),
                    }
                };
                fill(
                    emit,
                    &Frame {
                        sizes: sizes(emit, operands),
                        accesses: nest.operands.iter().zip(operands).map(access).collect(),
                        part,
                    },
                );
            });
        };
        if known.is_some() {
            call(emit)
        } else {
            emit.if_then(emit.is(count, Order::Unequal, 0), call)
        }
        nest.op.erase();
    }
}
