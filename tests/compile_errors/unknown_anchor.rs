use beaver_runtime::{PassContext, PassResult, pass, version};

#[pass(on = "func.fnuc")]
#[version(1)]
fn tidy(_: &mut PassContext) -> PassResult {
    Ok(())
}

fn main() {}
