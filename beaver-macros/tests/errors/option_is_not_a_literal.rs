beaver_macros::defcompiler! {
    fn compiler() {
        pass "canonicalize" { max_iterations: LIMIT };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
