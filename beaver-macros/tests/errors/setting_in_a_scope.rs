beaver_macros::defcompiler! {
    fn compiler() {
        nested "func.func" {
            pass "cse";
            schema_version "v1";
        }
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
