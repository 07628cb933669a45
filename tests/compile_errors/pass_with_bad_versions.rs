use beaver_runtime::{PassContext, PassResult, pass, version};

#[pass]
#[version(1)]
#[version(2)]
fn twice(_: &mut PassContext) -> PassResult {
    Ok(())
}

#[version(one)]
#[pass]
fn malformed(_: &mut PassContext) -> PassResult {
    Ok(())
}

#[version(1)]
fn not_a_pass() {}

fn main() {}
