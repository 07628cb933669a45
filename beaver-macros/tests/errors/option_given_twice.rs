beaver_macros::defcompiler! {
    fn compiler() {
        pass "canonicalize" { max_iterations: 1, max_iterations: 2 };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
