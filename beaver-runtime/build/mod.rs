//! Writes the Rust modules of MLIR's own dialects, from the table of their ops.
//!
//! They have the shape that `defdialect!` gives a module. Each function is one call into `dialects::support`, and is
//! `#[inline]`, so that only those that a program uses are compiled to machine code.

mod enums;
mod functions;
mod names;
mod views;
mod writer;

use beaver_plan::__internal::dialect::Op;
use beaver_plan::__internal::dialect::upstream::{UpstreamDialect, table};
use names::{FOR_A_CPU, camel, page_of, snake};
use writer::OpWriter;

pub(crate) fn dialects(has_all: bool) -> String {
    let is_wanted = |dialect: &&UpstreamDialect| has_all || FOR_A_CPU.contains(&dialect.line.name);
    let wanted = Vec::from_iter(table().dialects.iter().filter(is_wanted));
    wanted.iter().map(|dialect| module(dialect, &wanted)).collect()
}

fn module(dialect: &UpstreamDialect, all: &[&UpstreamDialect]) -> String {
    let name = dialect.line.name;
    let mut contents = enums::enums_of(name, all);
    let ops =
        Vec::from_iter(dialect.ops.clone().map(|position| (position, table().ops[position].op())));
    for &(position, op) in &ops {
        let writer = OpWriter { dialect: dialect.described(), op, position };
        contents += &writer.view();
        contents += &writer.function();
    }
    format!(
        "/// The ops of [`{name}`]({page}).\n\
         pub mod {module} {{\nuse crate::dialects::support::{{self, *}};\n{contents}{every}}}\n",
        page = page_of(name),
        module = snake(name),
        every = every_op(name, &ops),
    )
}

/// The enum `Op`. It may grow with MLIR, so a `match` on it needs an arm for the rest.
fn every_op(dialect: &str, ops: &[(usize, &Op)]) -> String {
    let mut variants = String::new();
    let mut arms = String::new();
    for (position, op) in ops {
        let variant = camel(&op.name);
        variants += &format!("/// `{dialect}.{}`.\n{variant}({variant}Op<'a>),\n", op.name);
        arms += &format!("{position} => Self::{variant}({variant}Op(handle)),\n");
    }
    format!(
        "/// Any op of the `{dialect}` dialect.\n\
         #[derive(Clone, Copy)]\n#[non_exhaustive]\npub enum Op<'a> {{\n{variants}}}\n\
         impl<'a> Op<'a> {{\n\
         /// The variant for `handle`, if it is of this dialect.\n\
         #[inline]\npub fn of(handle: Operation<'a>) -> Option<Self> {{\n\
         Some(match support::position_in(handle, \"{dialect}.\")? {{\n{arms}_ => return None,\n}})\n}}\n}}\n"
    )
}
