beaver_macros::defcompiler! {
    fn compiler() {
        schema_verison "v1";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
