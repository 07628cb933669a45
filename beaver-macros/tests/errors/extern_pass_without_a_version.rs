beaver_macros::defcompiler! {
    fn compiler() {
        extern pass "my-pass";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
