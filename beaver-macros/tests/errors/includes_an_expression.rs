beaver_macros::defcompiler! {
    fn compiler() {
        include computed;
    }

    fn computed() = beaver_plan::Plan::new();
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
