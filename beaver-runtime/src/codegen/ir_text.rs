//! Writes the functions of LLVM IR that move values between registers and memory, one scalar at a time.

use crate::artifact::{LlvmFunctionType, LlvmType, Passing};
use beaver_plan::__internal::mlir_string;

/// Where a value's scalars are in memory.
pub(crate) enum Place<'a> {
    /// Each has its own eight bytes, or sixteen, from this slot on.
    Slots(&'a str, usize),
    /// As C lays out this type, with an array for a vector.
    Memory(&'a str, &'a LlvmType),
}

/// The instructions of one function.
#[derive(Default)]
pub(crate) struct Body {
    text: String,
    values: usize,
}

pub(crate) fn global(name: &str) -> String {
    format!("@{}", mlir_string(name))
}

/// The part of a definition, a declaration or a call that starts at the calling convention.
pub(crate) fn heading(
    ty: &LlvmFunctionType,
    passing: &Passing,
    callee: &str,
    operands: &[String],
) -> String {
    let marks = |position| {
        passing.marks(position).iter().map(|mark| format!("{mark} ")).collect::<String>()
    };
    let operand = |(at, ty)| {
        format!("{ty} {}{}", marks(Some(at)), operands.get(at).map_or("", String::as_str))
    };
    let operands: Vec<_> = ty.parameters.iter().enumerate().map(operand).collect();
    let convention = passing.convention.as_deref().unwrap_or("ccc");
    format!("{convention} {}{} {callee}({})", marks(None), ty.result, operands.join(", "))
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

impl Body {
    pub(crate) fn line(&mut self, instruction: &str) {
        self.text += &format!("  {instruction}\n");
    }

    /// Returns the name of the instruction's result.
    pub(crate) fn value(&mut self, instruction: &str) -> String {
        self.values += 1;
        self.line(&format!("%v{} = {instruction}", self.values));
        format!("%v{}", self.values)
    }

    /// The name is empty if there is no result.
    pub(crate) fn call(
        &mut self,
        ty: &LlvmFunctionType,
        passing: &Passing,
        callee: &str,
        operands: &[String],
    ) -> String {
        let call = format!("call {}", heading(ty, passing, callee, operands));
        if ty.result != LlvmType::Void {
            return self.value(&call);
        }
        self.line(&call);
        String::new()
    }

    /// Ends the function by returning `value`.
    pub(crate) fn define(self, heading: &str, ty: &LlvmType, value: &str) -> String {
        format!("define {heading} {{\n{}  ret {ty} {value}\n}}\n", self.text)
    }

    /// The last operands of a load or a store of the next scalar, which `path` leads to.
    fn access(&mut self, place: &mut Place<'_>, scalar: &LlvmType, path: &str) -> String {
        match place {
            Place::Slots(base, next) => {
                let address = self.value(&format!("getelementptr i64, ptr {base}, i32 {next}"));
                *next += scalar.slots();
                format!("ptr {address}, align 8")
            }
            Place::Memory(base, whole) => format!(
                "ptr {}, align 1",
                self.value(&format!("getelementptr {}, ptr {base}, i32 0{path}", in_memory(whole)))
            ),
        }
    }

    pub(crate) fn load(&mut self, ty: &LlvmType, place: &mut Place<'_>) -> String {
        self.load_at(ty, place, "")
    }

    fn load_at(&mut self, ty: &LlvmType, place: &mut Place<'_>, path: &str) -> String {
        let Some(members) = ty.members() else {
            let access = self.access(place, ty, path);
            return self.value(&format!("load {ty}, {access}"));
        };
        let mut whole = if *ty == LlvmType::Void { "" } else { "poison" }.to_owned();
        for (index, member) in members.into_iter().enumerate() {
            let part = self.load_at(member, place, &format!("{path}, i32 {index}"));
            whole = self.value(&match ty {
                LlvmType::Vector(..) => {
                    format!("insertelement {ty} {whole}, {member} {part}, i32 {index}")
                }
                _ => format!("insertvalue {ty} {whole}, {member} {part}, {index}"),
            });
        }
        whole
    }

    /// The value's scalars, each with its type and its path.
    pub(crate) fn take_apart<'t>(
        &mut self,
        ty: &'t LlvmType,
        value: &str,
    ) -> Vec<(&'t LlvmType, String, String)> {
        let Some(members) = ty.members() else {
            return vec![(ty, value.to_owned(), String::new())];
        };
        let mut scalars = Vec::new();
        for (index, member) in members.into_iter().enumerate() {
            let part = self.value(&match ty {
                LlvmType::Vector(..) => format!("extractelement {ty} {value}, i32 {index}"),
                _ => format!("extractvalue {ty} {value}, {index}"),
            });
            scalars.extend(
                self.take_apart(member, &part)
                    .into_iter()
                    .map(|(ty, scalar, path)| (ty, scalar, format!(", i32 {index}{path}"))),
            );
        }
        scalars
    }

    pub(crate) fn store(&mut self, ty: &LlvmType, value: &str, place: &mut Place<'_>) {
        for (scalar, value, path) in self.take_apart(ty, value) {
            let access = self.access(place, scalar, &path);
            let frozen = self.value(&format!("freeze {scalar} {value}"));
            // Storing an `i1` would leave the rest of its byte open.
            let stored = match scalar {
                LlvmType::Integer(1) => {
                    format!("i8 {}", self.value(&format!("zext i1 {frozen} to i8")))
                }
                _ => format!("{scalar} {frozen}"),
            };
            self.line(&format!("store {stored}, {access}"));
        }
    }
}
