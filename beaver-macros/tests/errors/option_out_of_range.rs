beaver_macros::defcompiler! {
    fn compiler() {
        pass "inline" { max_iterations: -1 };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
