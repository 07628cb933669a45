//! Short functions for modules and for the `func`, `scf`, `cf` and `memref` dialects.

use crate::dialects::generated::cf;
use crate::dialects::{builtin, func, memref, scf};
use crate::ir::{Block, Builder, FunctionType, Op, Type, Value, refuse};
use crate::support::Result;

/// Modules, functions and control flow. A body is a closure that returns what it yields.
impl<'a> Builder<'a> {
    /// A `builtin.module` inside the current one.
    ///
    /// # Errors
    ///
    /// If a body fails.
    #[track_caller]
    pub fn module(&self, body: impl FnOnce(&Self) -> Result<()>) -> Result<Op<'a>> {
        Ok(*builtin::module(self, body)?)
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
        Ok(*func::func(self, name, FunctionType::new(self, inputs, results)?, body)?)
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
        let ty = FunctionType::new(self, inputs, results)?;
        let function = func::FuncOp::with_empty_regions(self, name, *ty)?;
        function.set_sym_visibility(self, Some("private"))?;
        Ok(*function)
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
        Ok(func::call(self, name, arguments, results)?.results())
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
        Ok(scf::r#for(self, range.start, range.end, step, carried, body)?.results())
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
        Ok(scf::r#while(self, carried, results, test, body)?.results())
    }

    /// A `cf.br` to `block`, with its arguments.
    ///
    /// # Errors
    ///
    /// If the block is in another region.
    #[track_caller]
    pub fn br(&self, block: Block<'a>, arguments: &[Value<'a>]) -> Result<Op<'a>> {
        Ok(*cf::br(self, arguments, block)?)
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
        Ok(*cf::cond_br(self, condition, then.1, otherwise.1, then.0, otherwise.0)?)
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
        Ok(scf::r#if(self, condition, results, then, otherwise)?.results())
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
        memref::alloc(self, sizes, &[], ty)
    }

    /// `memref.alloca`, with a value for each dynamic size.
    ///
    /// # Errors
    ///
    /// If `ty` is not a ranked memref.
    #[track_caller]
    pub fn alloca(&self, ty: Type<'a>, sizes: &[Value<'a>]) -> Result<Value<'a>> {
        memref::alloca(self, sizes, &[], ty)
    }

    /// `memref.dealloc`.
    ///
    /// # Errors
    ///
    /// If the value is not a memref.
    #[track_caller]
    pub fn dealloc(&self, memref: Value<'a>) -> Result<Op<'a>> {
        Ok(*memref::dealloc(self, memref)?)
    }

    /// `memref.load`.
    ///
    /// # Errors
    ///
    /// If `memref` is not a ranked memref with an axis for each index.
    #[track_caller]
    pub fn load(&self, memref: Value<'a>, indices: &[Value<'a>]) -> Result<Value<'a>> {
        memref::load(self, memref, indices)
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
        Ok(*memref::store(self, value, memref, indices)?)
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
        memref::dim(self, memref, axis)
    }
}
