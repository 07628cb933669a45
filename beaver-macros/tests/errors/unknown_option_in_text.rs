beaver_macros::defcompiler! {
    fn compiler() {
        pass "canonicalize{topdown=true}";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
