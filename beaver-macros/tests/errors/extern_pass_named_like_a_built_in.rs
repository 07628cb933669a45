beaver_macros::defcompiler! {
    fn compiler() {
        #[version(1)]
        extern pass "cse";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
