beaver_macros::defcompiler! {
    fn compiler() {
        transform text("transform.named_sequence @tile(%root: !transform.any_op) {}") { entry: "tiel" };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
