beaver_macros::defcompiler! {
    fn compiler() {
        #[version(1)]
        #[version(2)]
        extern pass "my-pass";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
