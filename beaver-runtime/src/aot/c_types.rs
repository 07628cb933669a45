//! C's name for each type of a signature, and the definitions that those names need.

use crate::artifact::{BufferType, Convention, DataType, LlvmType, ScalarKind, ValueType};

/// Each definition comes after those that it uses.
#[derive(Default)]
pub(super) struct CTypes {
    pub(super) definitions: Vec<String>,
}

/// A spelling of the type for use in a name. No two types share one.
fn short(ty: &DataType, index_bits: u32) -> String {
    let scalar = |ty: &ScalarKind| match ty.llvm(index_bits) {
        LlvmType::Half | LlvmType::BrainFloat | LlvmType::Float | LlvmType::Double => {
            ty.rust().to_owned()
        }
        other => other.to_string(),
    };
    match ty {
        DataType::Scalar(ty) => scalar(ty),
        DataType::Complex(part) => format!("complex_{}", scalar(part)),
        DataType::Vector(lanes, ty) => format!("vector{lanes}_{}", scalar(ty)),
        DataType::Array(length, element) => format!("array{length}_{}", short(element, index_bits)),
        DataType::Struct(fields) => {
            fields.iter().fold(format!("struct{}", fields.len()), |name, field| {
                format!("{name}_{}", short(field, index_bits))
            })
        }
    }
}

impl CTypes {
    /// Defines the struct `name`, and returns that.
    fn define(&mut self, name: String, fields: &[String], attributes: &str) -> String {
        // Another module's header may have the same one.
        let guard = name.to_uppercase();
        let fields = fields.iter().map(|field| format!("  {field};\n")).collect::<String>();
        let definition = format!(
            "#ifndef {guard}\n#define {guard}\ntypedef struct {attributes}{{\n{fields}}} {name};\n#endif\n"
        );
        self.definitions.extend((!self.definitions.contains(&definition)).then_some(definition));
        name
    }

    fn data(&mut self, ty: &DataType, index_bits: u32) -> String {
        let mut scalar = |ty: &ScalarKind| self.data(&DataType::Scalar(*ty), index_bits);
        let fields = match ty {
            DataType::Scalar(ScalarKind::F16 | ScalarKind::Bf16) => {
                vec!["uint16_t bits".to_owned()]
            }
            DataType::Scalar(ScalarKind::I128) => {
                let definition = "#if defined __SIZEOF_INT128__ && !defined BEAVER_TYPE_I128\n#define BEAVER_TYPE_I128\n__extension__ typedef __int128 beaver_type_i128;\n#endif\n".to_owned();
                self.definitions
                    .extend((!self.definitions.contains(&definition)).then_some(definition));
                return "beaver_type_i128".to_owned();
            }
            DataType::Scalar(ty) => {
                return match ty.llvm(index_bits) {
                    LlvmType::Integer(1) => "bool".to_owned(),
                    LlvmType::Integer(bits) => format!("int{bits}_t"),
                    LlvmType::Pointer => "void *".to_owned(),
                    float => float.to_string(),
                };
            }
            DataType::Complex(part) => {
                ["re", "im"].map(|name| format!("{} {name}", scalar(part))).into()
            }
            DataType::Vector(lanes, ty) => vec![format!("{} lanes[{lanes}]", scalar(ty))],
            DataType::Array(length, element) => {
                vec![format!("{} elements[{length}]", self.data(element, index_bits))]
            }
            DataType::Struct(fields) => fields
                .iter()
                .enumerate()
                .map(|(at, field)| format!("{} field{at}", self.data(field, index_bits)))
                .collect(),
        };
        self.define(format!("beaver_type_{}", short(ty, index_bits)), &fields, "")
    }

    /// The type of a buffer's elements, which is aligned as code assumes.
    fn element(&mut self, ty: &DataType, index_bits: u32) -> String {
        let plain = self.data(ty, index_bits);
        let Some(alignment) = ty.vector_alignment(index_bits) else { return plain };
        self.define(
            format!("{plain}_aligned"),
            &[format!("{plain} value")],
            &format!("__attribute__((aligned({alignment}))) "),
        )
    }

    fn descriptor(&mut self, buffer: &BufferType, index_bits: u32) -> String {
        let rank = buffer.shape.len();
        let index = format!("int{index_bits}_t");
        if !buffer.is_ranked {
            return self.define(
                "beaver_memref_unranked".to_owned(),
                &[format!("{index} rank"), "void *descriptor".to_owned()],
                "",
            );
        }
        let element = self.element(&buffer.element, index_bits);
        let mut fields = vec![
            format!("{element} *allocated"),
            format!("{element} *aligned"),
            format!("{index} offset"),
        ];
        if rank > 0 {
            fields
                .extend(["sizes", "strides"].iter().map(|name| format!("{index} {name}[{rank}]")));
        }
        self.define(
            format!("beaver_memref_{}_{rank}d", short(&buffer.element, index_bits)),
            &fields,
            "",
        )
    }

    pub(super) fn of(
        &mut self,
        ty: &ValueType,
        convention: Convention,
        is_unsigned: bool,
    ) -> String {
        let index_bits = convention.index_bits;
        match ty {
            ValueType::Scalar(ty) => match self.data(&DataType::Scalar(*ty), index_bits) {
                signed if is_unsigned && signed.starts_with("int") => format!("u{signed}"),
                other => other,
            },
            ValueType::Composite(ty) => self.data(ty, index_bits),
            ValueType::Buffer(buffer) if convention.bare_pointers && buffer.is_ranked => {
                self.element(&buffer.element, index_bits)
            }
            ValueType::Buffer(buffer) => self.descriptor(buffer, index_bits),
            ValueType::Other(_) => "void".to_owned(),
        }
    }
}
