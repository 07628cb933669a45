//! The ops of [`func`](https://mlir.llvm.org/docs/Dialects/Func/), with the edits of a function's signature.

pub use super::generated::func::*;
use super::regions::Yielded;
use crate::ir::{Attribute, Builder, FunctionType, Type, Value, refuse};
use crate::support::Result;

/// Makes a public [`FuncOp`]. `body` is given its arguments, and returns its results.
#[track_caller]
pub fn func<'a>(
    b: &Builder<'a>,
    sym_name: &str,
    function_type: FunctionType<'a>,
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<FuncOp<'a>> {
    let op = FuncOp::with_empty_regions(b, sym_name, *function_type)?;
    b.fill(op.body(), &function_type.inputs(), body, r#return)?;
    Ok(op)
}

/// A function's arguments, or its results.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Argument,
    Result,
}

/// The signature. These edits keep the function's type, its first block and the lists of attributes in step. Its calls and
/// its returns are yours to update.
impl<'a> FuncOp<'a> {
    /// The type of each argument.
    pub fn argument_types(self) -> Vec<Type<'a>> {
        FunctionType::of(self.function_type()).map(FunctionType::inputs).unwrap_or_default()
    }

    /// The type of each result.
    pub fn result_types(self) -> Vec<Type<'a>> {
        FunctionType::of(self.function_type()).map(FunctionType::results).unwrap_or_default()
    }

    /// Whether it has no body, and so is defined elsewhere.
    pub fn is_declaration(self) -> bool {
        self.body().raw.blocks().next().is_none()
    }

    /// Whether other modules can see it.
    pub fn is_public(self) -> bool {
        self.sym_visibility().is_none_or(|visibility| visibility == "public")
    }

    /// One attribute of the argument at `position`.
    pub fn argument_attribute(self, position: usize, name: &str) -> Option<Attribute<'a>> {
        self.attribute("arg_attrs")?
            .raw
            .element(position)?
            .entry(name)
            .map(|raw| self.session.attribute(raw))
    }

    /// One attribute of the result at `position`.
    pub fn result_attribute(self, position: usize, name: &str) -> Option<Attribute<'a>> {
        self.attribute("res_attrs")?
            .raw
            .element(position)?
            .entry(name)
            .map(|raw| self.session.attribute(raw))
    }

    /// Sets one attribute of an argument, or with `None` removes it. MLIR wants a dialect's prefix on its name.
    pub fn set_argument_attribute(
        self,
        b: &Builder<'a>,
        position: usize,
        name: &str,
        value: Option<Attribute<'a>>,
    ) -> Result<()> {
        self.set_port_attribute(b, Side::Argument, position, name, value)
    }

    /// The same for a result.
    pub fn set_result_attribute(
        self,
        b: &Builder<'a>,
        position: usize,
        name: &str,
        value: Option<Attribute<'a>>,
    ) -> Result<()> {
        self.set_port_attribute(b, Side::Result, position, name, value)
    }

    /// Adds an argument before the one at `position`, or after the last. It returns its value, if the function has a body.
    #[track_caller]
    pub fn insert_argument(
        self,
        b: &Builder<'a>,
        position: usize,
        ty: Type<'a>,
    ) -> Result<Option<Value<'a>>> {
        self.insert_port(b, Side::Argument, position, ty)?;
        self.body().entry().ok().map(|entry| b.insert_argument(entry, position, ty)).transpose()
    }

    /// Removes an argument, which must have no uses.
    pub fn erase_argument(self, b: &Builder<'a>, position: usize) -> Result<()> {
        if let Some(argument) = self.body().arguments().get(position) {
            b.erase_argument(*argument)?;
        }
        self.erase_port(b, Side::Argument, position)
    }

    /// Gives an argument another type. Its users must be able to take that.
    pub fn set_argument_type(self, b: &Builder<'a>, position: usize, ty: Type<'a>) -> Result<()> {
        let mut ports = self.ports(b, Side::Argument, position, 0)?;
        ports[position].0 = ty;
        self.set_ports(b, Side::Argument, &ports)?;
        self.body().arguments().get(position).map_or(Ok(()), |argument| b.set_type(*argument, ty))
    }

    /// Adds a result before the one at `position`, or after the last.
    pub fn insert_result(self, b: &Builder<'a>, position: usize, ty: Type<'a>) -> Result<()> {
        self.insert_port(b, Side::Result, position, ty)
    }

    /// Removes a result.
    pub fn erase_result(self, b: &Builder<'a>, position: usize) -> Result<()> {
        self.erase_port(b, Side::Result, position)
    }

    /// The type and the dictionary of each, once `position` is known to be below their number plus `spare`.
    fn ports(
        self,
        b: &Builder<'a>,
        side: Side,
        position: usize,
        spare: usize,
    ) -> Result<Vec<(Type<'a>, Attribute<'a>)>> {
        let (noun, types, attributes) = match side {
            Side::Argument => ("argument", self.argument_types(), self.arg_attrs()),
            Side::Result => ("result", self.result_types(), self.res_attrs()),
        };
        if position >= types.len() + spare {
            let message = format!(
                "`@{}` has {} {noun}s, and none at {position}",
                self.sym_name(),
                types.len()
            );
            return refuse(message, "count from 0");
        }
        let attributes =
            attributes.into_iter().flatten().chain(std::iter::repeat(b.dictionary(&[])?));
        Ok(types.into_iter().zip(attributes).collect())
    }

    fn set_ports(
        self,
        b: &Builder<'a>,
        side: Side,
        ports: &[(Type<'a>, Attribute<'a>)],
    ) -> Result<()> {
        let (types, attributes): (Vec<_>, Vec<_>) = ports.iter().copied().unzip();
        let has_any = attributes.iter().any(|all| !all.entries().is_empty());
        let attributes = has_any.then_some(&attributes[..]);
        if side == Side::Argument {
            self.set_function_type(b, *FunctionType::new(b, &types, &self.result_types())?)?;
            self.set_arg_attrs(b, attributes)
        } else {
            self.set_function_type(b, *FunctionType::new(b, &self.argument_types(), &types)?)?;
            self.set_res_attrs(b, attributes)
        }
    }

    fn insert_port(self, b: &Builder<'a>, side: Side, position: usize, ty: Type<'a>) -> Result<()> {
        let mut ports = self.ports(b, side, position, 1)?;
        ports.insert(position, (ty, b.dictionary(&[])?));
        self.set_ports(b, side, &ports)
    }

    fn erase_port(self, b: &Builder<'a>, side: Side, position: usize) -> Result<()> {
        let mut ports = self.ports(b, side, position, 0)?;
        ports.remove(position);
        self.set_ports(b, side, &ports)
    }

    fn set_port_attribute(
        self,
        b: &Builder<'a>,
        side: Side,
        position: usize,
        name: &str,
        value: Option<Attribute<'a>>,
    ) -> Result<()> {
        let mut ports = self.ports(b, side, position, 0)?;
        let old = ports[position].1.entries();
        let others =
            old.iter().map(|(key, value)| (key.as_str(), *value)).filter(|(key, _)| *key != name);
        ports[position].1 =
            b.dictionary(&Vec::from_iter(others.chain(value.map(|value| (name, value)))))?;
        self.set_ports(b, side, &ports)
    }
}
