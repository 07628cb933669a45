beaver_macros::defcompiler! {
    fn compiler() {
        pass "cse, canonicalise";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
