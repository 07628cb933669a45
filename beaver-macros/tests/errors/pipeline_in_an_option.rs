beaver_macros::defcompiler! {
    fn compiler() {
        pass "inline" { default_pipeline: "csee" };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
