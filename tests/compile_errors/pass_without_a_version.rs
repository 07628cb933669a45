use beaver_runtime::{PassContext, PassResult, defcompiler, pass};

#[pass]
fn tidy(_: &mut PassContext) -> PassResult {
    Ok(())
}

defcompiler! {
    fn compiler() {
        pass tidy;
        pass "inline-tidy" = |_| Ok(());
    }
}

fn main() {}
