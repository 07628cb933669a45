beaver_macros::defcompiler! {
    fn compiler() {
        pass "cse"
        pass "canonicalize";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
