//! Builds the LLVM IR that calls a function as it wants to be called, and that moves values between registers and memory,
//! one scalar at a time.

use crate::artifact::{LlvmFunctionType, LlvmType, Mark, Passing};
use crate::ffi::llvm_builder::{Cast, Float, Ir, Position, Type, Value};
use serde::{Deserialize, Serialize};

fn built<'i>(ir: &'i Ir, ty: &LlvmType) -> Type<'i> {
    match ty {
        LlvmType::Void => ir.void(),
        LlvmType::Integer(bits) => ir.integer(*bits),
        LlvmType::Half => ir.float(Float::Half),
        LlvmType::BrainFloat => ir.float(Float::Brain),
        LlvmType::Float => ir.float(Float::Single),
        LlvmType::Double => ir.float(Float::Double),
        LlvmType::Pointer => ir.pointer(),
        LlvmType::Array(length, element) => built(ir, element).array(*length),
        LlvmType::Vector(lanes, element) => built(ir, element).vector(*lanes),
        LlvmType::Struct(fields) => ir.structure(&all_built(ir, fields)),
        LlvmType::Other(_) => unreachable!("no glue is made for a type that cannot be passed"),
    }
}

fn all_built<'i>(ir: &'i Ir, types: &[LlvmType]) -> Vec<Type<'i>> {
    types.iter().map(|ty| built(ir, ty)).collect()
}

fn in_memory(ty: &LlvmType) -> LlvmType {
    match ty {
        LlvmType::Array(length, element) | LlvmType::Vector(length, element) => {
            LlvmType::Array(*length, Box::new(in_memory(element)))
        }
        LlvmType::Struct(fields) => LlvmType::Struct(fields.iter().map(in_memory).collect()),
        scalar => scalar.clone(),
    }
}

/// All that a caller must know of a function.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Prototype {
    pub(crate) ty: LlvmFunctionType,
    pub(crate) passing: Passing,
}

impl Prototype {
    /// That of a plain C function.
    pub(crate) fn plain(result: LlvmType, parameters: Vec<LlvmType>) -> Self {
        Self { ty: LlvmFunctionType::new(result, parameters), passing: Passing::default() }
    }

    pub(crate) fn declare<'i>(&self, ir: &'i Ir, name: &str) -> Value<'i> {
        self.marked(ir, ir.function(name, self.signature(ir)))
    }

    pub(crate) fn call<'i>(
        &self,
        ir: &'i Ir,
        callee: Value<'i>,
        arguments: &[Value<'i>],
    ) -> Value<'i> {
        self.marked(ir, callee.call(self.signature(ir), arguments))
    }

    fn signature<'i>(&self, ir: &'i Ir) -> Type<'i> {
        built(ir, &self.ty.result).function_of(&all_built(ir, &self.ty.parameters))
    }

    /// Gives a function or a call the convention and the attributes.
    fn marked<'i>(&self, ir: &'i Ir, target: Value<'i>) -> Value<'i> {
        target.set_convention(self.passing.convention_number());
        for parameter in (0..self.ty.parameters.len()).map(Some).chain([None]) {
            let position = parameter.map_or(Position::Result, Position::Parameter);
            for mark in self.passing.marks(parameter) {
                let (name, held) = match mark {
                    Mark::SignExtended => ("signext", None),
                    Mark::ZeroExtended => ("zeroext", None),
                    Mark::InRegister => ("inreg", None),
                    Mark::ByValue(ty, _) => ("byval", Some(built(ir, ty))),
                    Mark::StructReturn(ty) => ("sret", Some(built(ir, ty))),
                };
                target.add_attribute(position, name, held, 0);
                if let Mark::ByValue(_, Some(alignment @ 1..)) = mark {
                    target.add_attribute(position, "align", None, *alignment as u64);
                }
            }
        }
        target
    }
}

/// Where a value's scalars are in memory.
pub(crate) struct Place<'i> {
    ir: &'i Ir,
    base: Value<'i>,
    layout: Layout<'i>,
}

enum Layout<'i> {
    /// Each has its own eight bytes, or sixteen, from this slot on.
    Slots(usize),
    /// As C lays out this type.
    Memory(Type<'i>),
}

impl<'i> Place<'i> {
    pub(crate) fn slots(ir: &'i Ir, base: Value<'i>) -> Self {
        Self { ir, base, layout: Layout::Slots(0) }
    }

    /// As C lays out `ty`, with an array for a vector.
    pub(super) fn memory(ir: &'i Ir, base: Value<'i>, ty: &LlvmType) -> Self {
        Self { ir, base, layout: Layout::Memory(built(ir, &in_memory(ty))) }
    }

    /// The address and the alignment of the next scalar, which `path` leads to.
    fn next(&mut self, scalar: &LlvmType, path: &[usize]) -> (Value<'i>, u32) {
        match &mut self.layout {
            Layout::Slots(next) => {
                let address = self.base.offset(self.ir.integer(64), &[*next]);
                *next += scalar.slots();
                (address, 8)
            }
            Layout::Memory(whole) => (self.base.offset(*whole, &[&[0], path].concat()), 1),
        }
    }

    /// `ty` must not be `void`.
    pub(crate) fn load(&mut self, ty: &LlvmType) -> Value<'i> {
        self.load_at(ty, &[])
    }

    fn load_at(&mut self, ty: &LlvmType, path: &[usize]) -> Value<'i> {
        let Some(members) = ty.members() else {
            let (address, alignment) = self.next(ty, path);
            return address.load(built(self.ir, ty), alignment);
        };
        let mut whole = self.ir.poison(built(self.ir, ty));
        for (index, member) in members.into_iter().enumerate() {
            whole = whole.with_member(index, self.load_at(member, &[path, &[index]].concat()));
        }
        whole
    }

    pub(crate) fn store(&mut self, ty: &LlvmType, value: Value<'i>) {
        for (scalar, value, path) in take_apart(ty, value) {
            let (address, alignment) = self.next(scalar, &path);
            let mut stored = value.frozen();
            // Storing an `i1` would leave the rest of its byte open.
            if *scalar == LlvmType::Integer(1) {
                stored = stored.cast(Cast::ZeroExtend, self.ir.integer(8));
            }
            address.store(stored, alignment);
        }
    }
}

/// The value's scalars, each with its type and its path.
pub(super) fn take_apart<'t, 'i>(
    ty: &'t LlvmType,
    value: Value<'i>,
) -> Vec<(&'t LlvmType, Value<'i>, Vec<usize>)> {
    let Some(members) = ty.members() else { return vec![(ty, value, Vec::new())] };
    let mut scalars = Vec::new();
    for (index, member) in members.into_iter().enumerate() {
        for (ty, scalar, mut path) in take_apart(member, value.member(index)) {
            path.insert(0, index);
            scalars.push((ty, scalar, path));
        }
    }
    scalars
}
