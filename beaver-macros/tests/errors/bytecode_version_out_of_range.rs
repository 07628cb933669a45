beaver_macros::defcompiler! {
    fn compiler() {
        bytecode_version 7;
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
