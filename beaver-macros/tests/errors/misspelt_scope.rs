beaver_macros::defcompiler! {
    fn compiler() {
        nested "func.fnuc" {
            pass "affine-loop-tile";
        }
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
