beaver_macros::defcompiler! {
    fn compiler() {
        #[version(1.5)]
        extern pass "my-pass";
        #[version]
        extern pass "other-pass";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
