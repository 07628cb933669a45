beaver_macros::defcompiler! {
    fn compiler() {
        nested "func.func" {}
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
