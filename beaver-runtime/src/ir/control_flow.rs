//! Short functions for modules and for the `func`, `scf`, `cf` and `memref` dialects.

use super::builder::{Builder, Position};
use super::handles::{Block, Op, Type, Value};
use super::misuse::refuse;
use crate::support::Result;

fn types_of<'a>(values: &[Value<'a>]) -> Vec<Type<'a>> {
    values.iter().map(|value| value.ty()).collect()
}

/// Modules, functions and control flow. A body is a closure that returns what it yields.
impl<'a> Builder<'a> {
    /// A `builtin.module` inside the current one.
    ///
    /// # Errors
    ///
    /// If a body fails.
    #[track_caller]
    pub fn module(&self, body: impl FnOnce(&Self) -> Result<()>) -> Result<Op<'a>> {
        let module = self.create("builtin.module", &[], &[], &[], 1)?;
        self.at(Position::Entry(self.add_block(module, 0, &[])?), body).map(|()| module)
    }

    /// A public `func.func`. `body` is given its arguments.
    ///
    /// # Errors
    ///
    /// If a body fails.
    #[track_caller]
    pub fn function(
        &self,
        name: &str,
        inputs: &[Type<'a>],
        results: &[Type<'a>],
        body: impl FnOnce(&Self, &[Value<'a>]) -> Result<Vec<Value<'a>>>,
    ) -> Result<Op<'a>> {
        let function = self.declare_function(name, inputs, results)?;
        self.remove_attribute(function, "sym_visibility")?;
        self.fill((function, 0), inputs, "func.return", body).map(|()| function)
    }

    /// A `func.func` that is defined elsewhere.
    ///
    /// # Errors
    ///
    /// As for [any edit](Self#errors).
    #[track_caller]
    pub fn declare_function(
        &self,
        name: &str,
        inputs: &[Type<'a>],
        results: &[Type<'a>],
    ) -> Result<Op<'a>> {
        let context = self.session.context;
        let ty = context
            .function_type(&self.raw_types(inputs)?, &self.raw_types(results)?)
            .to_attribute();
        let private = ("sym_visibility", context.string("private"));
        let attributes = [("sym_name", context.string(name)), ("function_type", ty), private];
        self.create("func.func", &[], &[], &attributes, 1)
    }

    /// A `func.call`, and its results.
    ///
    /// # Errors
    ///
    /// As for [any edit](Self#errors).
    #[track_caller]
    pub fn call(
        &self,
        name: &str,
        arguments: &[Value<'a>],
        results: &[Type<'a>],
    ) -> Result<Vec<Value<'a>>> {
        self.create("func.call", arguments, results, &[("callee", self.symbol(name).raw)], 0)
            .map(Op::results)
    }

    /// An `scf.for`, and its results. `body` is given the counter, and the values that start as `carried`.
    ///
    /// # Errors
    ///
    /// If a body fails.
    #[track_caller]
    pub fn scf_for(
        &self,
        range: std::ops::Range<Value<'a>>,
        step: Value<'a>,
        carried: &[Value<'a>],
        body: impl FnOnce(&Self, Value<'a>, &[Value<'a>]) -> Result<Vec<Value<'a>>>,
    ) -> Result<Vec<Value<'a>>> {
        let types = types_of(carried);
        let operands = [&[range.start, range.end, step], carried].concat();
        let op = self.create("scf.for", &operands, &types, &[], 1)?;
        let arguments = [&[range.start.ty()], &types[..]].concat();
        self.fill((op, 0), &arguments, "scf.yield", |builder, arguments| {
            body(builder, arguments[0], &arguments[1..])
        })
        .map(|()| op.results())
    }

    /// An `scf.while`, and its results. `test` is given the values that start as `carried`. It returns whether to go
    /// on, and the values for `body`, or else for the results. `body` returns the next values for `test`.
    ///
    /// # Errors
    ///
    /// If a body fails.
    #[track_caller]
    pub fn scf_while(
        &self,
        carried: &[Value<'a>],
        results: &[Type<'a>],
        test: impl FnOnce(&Self, &[Value<'a>]) -> Result<(Value<'a>, Vec<Value<'a>>)>,
        body: impl FnOnce(&Self, &[Value<'a>]) -> Result<Vec<Value<'a>>>,
    ) -> Result<Vec<Value<'a>>> {
        let op = self.create("scf.while", carried, results, &[], 2)?;
        self.fill((op, 0), &types_of(carried), "scf.condition", |builder, arguments| {
            test(builder, arguments).map(|(goes_on, values)| [vec![goes_on], values].concat())
        })?;
        self.fill((op, 1), results, "scf.yield", body).map(|()| op.results())
    }

    /// A `cf.br` to `block`, with its arguments.
    ///
    /// # Errors
    ///
    /// If the block is in another region.
    #[track_caller]
    pub fn br(&self, block: Block<'a>, arguments: &[Value<'a>]) -> Result<Op<'a>> {
        self.op("cf.br").operands(arguments.iter().copied()).successors([block]).build()
    }

    /// A `cf.cond_br` to one of two blocks, each with its arguments.
    ///
    /// # Errors
    ///
    /// If a block is in another region, or the condition is not an `i1`.
    #[track_caller]
    pub fn cond_br(
        &self,
        condition: Value<'a>,
        then: (Block<'a>, &[Value<'a>]),
        otherwise: (Block<'a>, &[Value<'a>]),
    ) -> Result<Op<'a>> {
        self.op("cf.cond_br")
            .operand_groups(&[&[condition], then.1, otherwise.1])
            .successors([then.0, otherwise.0])
            .build()
    }

    /// An `scf.if`, and its results.
    ///
    /// # Errors
    ///
    /// If a body fails.
    #[track_caller]
    pub fn scf_if(
        &self,
        condition: Value<'a>,
        results: &[Type<'a>],
        then: impl FnOnce(&Self) -> Result<Vec<Value<'a>>>,
        otherwise: impl FnOnce(&Self) -> Result<Vec<Value<'a>>>,
    ) -> Result<Vec<Value<'a>>> {
        let op = self.create("scf.if", &[condition], results, &[], 2)?;
        self.fill((op, 0), &[], "scf.yield", |builder, _| then(builder))?;
        self.fill((op, 1), &[], "scf.yield", |builder, _| otherwise(builder)).map(|()| op.results())
    }
}

/// The `memref` dialect.
impl<'a> Builder<'a> {
    /// `memref.alloc`, with a value for each dynamic size.
    ///
    /// # Errors
    ///
    /// If `ty` is not a ranked memref.
    #[track_caller]
    pub fn alloc(&self, ty: Type<'a>, sizes: &[Value<'a>]) -> Result<Value<'a>> {
        self.allocate("memref.alloc", ty, sizes)
    }

    /// `memref.alloca`, with a value for each dynamic size.
    ///
    /// # Errors
    ///
    /// If `ty` is not a ranked memref.
    #[track_caller]
    pub fn alloca(&self, ty: Type<'a>, sizes: &[Value<'a>]) -> Result<Value<'a>> {
        self.allocate("memref.alloca", ty, sizes)
    }

    #[track_caller]
    fn allocate(&self, name: &'static str, ty: Type<'a>, sizes: &[Value<'a>]) -> Result<Value<'a>> {
        element_of(name, ty, None)?;
        let segments = self.session.context.dense_i32(&[sizes.len() as i32, 0]);
        self.create(name, sizes, &[ty], &[("operandSegmentSizes", segments)], 0)?.result(0)
    }

    /// `memref.dealloc`.
    ///
    /// # Errors
    ///
    /// If the value is not a memref.
    #[track_caller]
    pub fn dealloc(&self, memref: Value<'a>) -> Result<Op<'a>> {
        self.op("memref.dealloc").operands([memref]).build()
    }

    /// `memref.load`.
    ///
    /// # Errors
    ///
    /// If `memref` is not a ranked memref with an axis for each index.
    #[track_caller]
    pub fn load(&self, memref: Value<'a>, indices: &[Value<'a>]) -> Result<Value<'a>> {
        let element = element_of("memref.load", memref.ty(), Some(indices.len()))?;
        self.create("memref.load", &[&[memref], indices].concat(), &[element], &[], 0)?.result(0)
    }

    /// `memref.store`.
    ///
    /// # Errors
    ///
    /// If `memref` is not a ranked memref with an axis for each index.
    #[track_caller]
    pub fn store(
        &self,
        value: Value<'a>,
        memref: Value<'a>,
        indices: &[Value<'a>],
    ) -> Result<Op<'a>> {
        element_of("memref.store", memref.ty(), Some(indices.len()))?;
        self.create("memref.store", &[&[value, memref], indices].concat(), &[], &[], 0)
    }

    /// `memref.dim`: the size along `axis`.
    ///
    /// # Errors
    ///
    /// If the value is not a memref with that axis.
    #[track_caller]
    pub fn dim(&self, memref: Value<'a>, axis: usize) -> Result<Value<'a>> {
        if !memref.ty().is_memref() || memref.ty().shape().is_some_and(|shape| axis >= shape.len())
        {
            let message = format!("`{}` is not a memref with an axis {axis}", memref.ty());
            return refuse(message, "count from 0");
        }
        let axis = self.integer(axis as i64, self.index())?;
        self.create("memref.dim", &[memref, axis], &[self.index()], &[], 0)?.result(0)
    }
}

/// The element type of a ranked memref, which `indices` must address if it is given.
pub(super) fn element_of<'a>(
    name: &str,
    memref: Type<'a>,
    indices: Option<usize>,
) -> Result<Type<'a>> {
    let (true, Some(shape), Some(element)) = (memref.is_memref(), memref.shape(), memref.element())
    else {
        let message = format!("`{name}` needs a ranked memref, and was given `{memref}`");
        return refuse(message, "make its type with `memref`");
    };
    match indices {
        Some(count) if count != shape.len() => refuse(
            format!("`{name}` was given {count} indices into `{memref}`"),
            "give one for each axis",
        ),
        _ => Ok(element),
    }
}
