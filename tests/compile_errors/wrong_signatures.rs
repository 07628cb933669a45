use beaver_runtime::{PassContext, PassResult, pass, version};

#[pass]
#[version(1)]
fn no_context() -> PassResult {
    Ok(())
}

#[pass]
#[version(1)]
fn no_result(_: &mut PassContext) {}

#[pass]
#[version(1)]
fn odd_option(_: &mut PassContext, _ratio: (u8, u8)) -> PassResult {
    Ok(())
}

fn main() {}
