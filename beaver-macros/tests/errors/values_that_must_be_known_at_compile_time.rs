use beaver_macros::defcompiler;

defcompiler! {
    fn kernel(count: usize) {
        nested SCOPE { pass "cse"; }
        dialect file(PATH);
        dialect text(include_str!("dialect.mlir"));
        schema_version env!("BEAVER_NO_SUCH_VARIABLE");
        for _ in 0..count { pass "cse"; }
        transform |root| { unroll(root, factor: cuont); };
    }
}

fn main() {}
