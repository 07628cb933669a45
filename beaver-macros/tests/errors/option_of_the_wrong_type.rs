beaver_macros::defcompiler! {
    fn compiler() {
        pass "canonicalize" { max_iterations: "ten", top_down: 1 };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
