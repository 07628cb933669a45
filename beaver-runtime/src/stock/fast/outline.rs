//! Makes the functions that kernels and parallel loops become, and adds other symbols. Equal ones are made once.

use super::index::{Condition, Index, Part};
use super::launch::stock_kernel;
use super::queries::{Result, captured, distinct, is_contiguous_type, shape};
use beaver_runtime::dialects::{arith, func, memref};
use beaver_runtime::ir::{
    Attribute, Builder, DYNAMIC, FunctionType, Op, Position, Type, Value, ValueMap,
};
use rustc_hash::FxHashSet;

pub(super) struct Symbols<'a> {
    b: &'a Builder<'a>,
    module: Op<'a>,
    names: FxHashSet<String>,
}

/// A function to make of some ops.
pub(super) struct Outline<'a, 's> {
    /// What it does, for a profile.
    pub(super) name: &'s str,
    pub(super) ops: &'s [Op<'a>],
    /// The values from outside that it needs, besides those that the regions of `ops` use.
    pub(super) given: &'s [Value<'a>],
    /// All that decides its code, besides `ops`.
    pub(super) choices: &'s str,
    pub(super) attributes: &'s [(&'s str, Attribute<'a>)],
    pub(super) is_worth_threads: Condition<'a>,
}

pub(super) fn symbol_name(op: Op<'_>) -> Option<String> {
    op.attribute("sym_name")?.as_string()
}

impl<'a> Symbols<'a> {
    pub(super) fn of(b: &'a Builder<'a>, module: Op<'a>) -> Result<Self> {
        Ok(Self {
            b,
            module,
            names: module.body()?.ops().into_iter().filter_map(symbol_name).collect(),
        })
    }

    fn beside(&self, user: Op<'a>) -> Position<'a> {
        Position::Before(
            user.ancestors().find(|around| around.parent() == Some(self.module)).unwrap_or(user),
        )
    }

    /// Runs `build` where a symbol for `user` goes, unless one of this name is there.
    pub(super) fn add(
        &mut self,
        user: Op<'a>,
        name: &str,
        build: impl FnOnce(&Builder<'a>) -> Result,
    ) -> Result {
        if self.names.insert(name.to_owned()) {
            self.b.at(self.beside(user), build)
        } else {
            Ok(())
        }
    }

    /// Adds the ops in `text`, but for the symbols that are already there.
    pub(super) fn add_text(&mut self, user: Op<'a>, text: &str) -> Result {
        let ops = self.b.at(self.beside(user), |b| b.parse(text))?;
        for op in ops
            .into_iter()
            .filter(|op| symbol_name(*op).is_some_and(|name| !self.names.insert(name)))
        {
            self.b.erase(op)?;
        }
        Ok(())
    }

    /// The type in which each of `needed` is passed. One that is no more than an operand of the ops has its offset at run
    /// time, so that the same work on another slice is the same function.
    fn parameters(&self, needed: &[Value<'a>], captured: &[Value<'a>]) -> Result<Vec<Type<'a>>> {
        let parameter = |value: Value<'a>| {
            let is_slice = !captured.contains(&value) && !is_contiguous_type(self.b, value.ty());
            match value.ty().strides_and_offset() {
                Some((strides, _)) if is_slice => {
                    self.b.strided_memref(&shape(value), &strides, DYNAMIC, value.ty().scalar())
                }
                _ => Ok(value.ty()),
            }
        };
        passed(needed).into_iter().map(parameter).collect()
    }

    /// A private function of the values that `body` needs from outside, and then of the part to do. Constants are copied.
    fn function(
        &self,
        name: &str,
        [needed, captured]: [&[Value<'a>]; 2],
        body: impl FnOnce(ValueMap<'a>, Part<'a>) -> Result,
    ) -> Result<Op<'a>> {
        let b = self.b;
        let passed = passed(needed);
        let inputs = [self.parameters(needed, captured)?, vec![b.index(); 2]].concat();
        let function =
            func::func(b, name, FunctionType::new(b, &inputs, &[])?, |_, parameters| {
                let mut map: ValueMap<'a> =
                    passed.iter().copied().zip(parameters.iter().copied()).collect();
                for constant in
                    needed.iter().filter_map(|value| value.defined_by::<arith::ConstantOp>())
                {
                    b.clone_op(*constant, &mut map)?;
                }
                let [number, count] = [0, 1].map(|at| Index::new(b, parameters[passed.len() + at]));
                body(map, Part { number, count }).map(|()| Vec::new())
            })?;
        function.set_sym_visibility(b, Some("private"))?;
        Ok(*function)
    }

    /// Starts the function at the builder's place. If it is new, `body` writes it, given what stands for each value.
    pub(super) fn launch(
        &mut self,
        outline: &Outline<'a, '_>,
        body: impl FnOnce(ValueMap<'a>, Part<'a>) -> Result,
    ) -> Result {
        let Outline { name, ops, given, choices, attributes, is_worth_threads } = *outline;
        let b = self.b;
        let used = Vec::from_iter(ops.iter().copied().flat_map(captured));
        // A function that only holds the ops tells equal ones apart, before their far longer code is written.
        let text = b.at(self.beside(ops[0]), |b| {
            let all = distinct(ops.iter().flat_map(|op| op.operands()).chain(used.iter().copied()));
            let draft = self.function("draft", [&all, &used], |mut map, _| {
                for op in ops {
                    b.clone_op(*op, &mut map)?;
                }
                Ok(())
            })?;
            let text = draft.to_string();
            b.erase(draft).map(|()| text)
        })?;
        let name =
            format!("{name}_{:.16}", blake3::hash(format!("{choices}{text}").as_bytes()).to_hex());
        let needed = distinct(given.iter().chain(&used).copied());
        if self.names.insert(name.clone()) {
            let function =
                b.at(self.beside(ops[0]), |_| self.function(&name, [&needed, &used], body))?;
            for (name, value) in attributes {
                b.set_attribute(function, name, *value)?;
            }
        }
        let argument = |(value, ty): (Value<'a>, Type<'a>)| {
            if value.ty() == ty { Ok(value) } else { memref::cast(b, value, ty) }
        };
        let arguments = passed(&needed)
            .into_iter()
            .zip(self.parameters(&needed, &used)?)
            .map(argument)
            .collect::<Result<Vec<_>>>()?;
        stock_kernel::launch(b, &name, is_worth_threads.value()?, &arguments).map(drop)
    }
}

fn passed<'a>(needed: &[Value<'a>]) -> Vec<Value<'a>> {
    needed
        .iter()
        .copied()
        .filter(|value| value.defined_by::<arith::ConstantOp>().is_none())
        .collect()
}
