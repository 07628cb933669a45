beaver_macros::defcompiler! {
    fn compiler() {
        include other;
        choices { rows: 2 };
    }

    fn other() {
        choices { rows: 4 };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
