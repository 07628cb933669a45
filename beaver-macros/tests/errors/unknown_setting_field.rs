beaver_macros::defcompiler! {
    fn compiler() {
        target { opt_levle: 2 };
        context { threading: "no" };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
