beaver_macros::defcompiler! {
    fn compiler() {
        include compiler;
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
