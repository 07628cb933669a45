beaver_macros::defcompiler! {
    fn compiler() {
        target { opt_level: 4, features: "avx2" };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
