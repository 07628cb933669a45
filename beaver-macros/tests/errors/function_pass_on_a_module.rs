beaver_macros::defcompiler! {
    fn compiler() {
        pass "affine-loop-tile";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
