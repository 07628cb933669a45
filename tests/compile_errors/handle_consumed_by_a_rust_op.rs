use beaver_runtime::ir::Op;
use beaver_runtime::transform::{TransformContext, TransformResult};
use beaver_runtime::{defcompiler, transform_op, version};

#[transform_op(consumes = [_ops], modifies_payload)]
#[version(1)]
fn discard<'a>(_: &mut TransformContext<'a>, _ops: Vec<Op<'a>>) -> TransformResult {
    Ok(())
}

defcompiler! {
    fn compiler() {
        transform |root| {
            let loops = match_ops(root, ["scf.for"]);
            discard(loops);
            apply_licm(loops);
            let nothing = discard(root);
        };
    }
}

fn main() {}
