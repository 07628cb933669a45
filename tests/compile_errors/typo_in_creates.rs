use beaver_runtime::{PassContext, PassResult, defcompiler, defdialect, pass, version};

defdialect! {
    mod mesh2 {
        op grid();
    }
}

#[pass(creates = ["airth"])]
#[version(1)]
fn misspelt(_: &mut PassContext) -> PassResult {
    Ok(())
}

#[pass(creates = ["mesh2", "scf2"])]
#[version(1)]
fn supplied(_: &mut PassContext) -> PassResult {
    Ok(())
}

defcompiler! {
    fn refused() {
        pass misspelt;
    }

    fn taken() {
        dialect mesh2;
        dialect text("irdl.dialect @scf2 {}");
        pass supplied;
    }
}

fn main() {}
