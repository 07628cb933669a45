beaver_macros::defcompiler! {
    fn compiler() {
        pass "canonicalize" { max_iteration: 4 };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
