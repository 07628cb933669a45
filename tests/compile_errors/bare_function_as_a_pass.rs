use beaver_runtime::{PassContext, PassResult, defcompiler};

fn tidy(_: &mut PassContext) -> PassResult {
    Ok(())
}

defcompiler! {
    fn compiler() {
        pass tidy;
    }
}

fn main() {}
