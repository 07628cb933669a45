beaver_macros::defcompiler! {
    fn compiler() {
        schema_version "v1";
        schema_version "v2";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
