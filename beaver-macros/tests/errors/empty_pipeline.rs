beaver_macros::defcompiler! {
    fn compiler() {
        pass "";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
