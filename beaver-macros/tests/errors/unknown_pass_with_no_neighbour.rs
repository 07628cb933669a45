beaver_macros::defcompiler! {
    fn compiler() {
        pass "make-it-fast";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
