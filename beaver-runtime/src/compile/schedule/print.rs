//! `transform.print` writes to standard output, where no cache entry could replay it. So it is
//! replaced by an op that reports the same as a remark.

use crate::ffi::{
    Application, Context, Op, OpFailure, OwnedOp, Parts, Payload, Style, TransformOp,
};

const NAME: &str = "transform.beaver.print";

struct Print;

pub(super) fn redirect(context: &Context, schedule: Op<'_>) {
    for print in schedule.walk().filter(|op| op.is("transform.print")).collect::<Vec<_>>() {
        context.add_transform_op(NAME, Box::new(Print));
        let (operands, attributes): (Vec<_>, Vec<_>) = (
            print.operands().collect(),
            Vec::from_iter(print.attribute("name").map(|name| ("name", name))),
        );
        let replacement = OwnedOp::create(
            NAME,
            print.location(),
            Parts { operands: &operands, attributes: &attributes, ..Parts::default() },
        );
        if let Some(block) = print.block() {
            block.insert(Some(print), replacement);
            print.erase();
        }
    }
}

impl TransformOp for Print {
    fn modifies_payload(&self) -> bool {
        false
    }

    fn consumes(&self, _: usize) -> bool {
        false
    }

    fn verify(&self, _: Op<'_>) -> Result<(), String> {
        Ok(())
    }

    fn apply<'c>(
        &self,
        Application { op, root, operands, .. }: Application<'c>,
    ) -> Result<Vec<Payload<'c>>, OpFailure> {
        let targets = if let [Payload::Ops(ops)] = &operands[..] { &ops[..] } else { &[root] };
        let heading =
            op.attribute("name").and_then(|name| name.as_string()).unwrap_or("printed".into());
        let printed: Vec<_> =
            targets.iter().map(|target| target.print(Style::Local).trim_end().to_owned()).collect();
        op.location().remark(&format!("{heading}:\n{}", printed.join("\n")));
        Ok(Vec::new())
    }
}
