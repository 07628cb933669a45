beaver_macros::defcompiler! {
    fn compiler() {
        transform text("transform.named_sequence @__transform_main() {}") { expensive_check: false };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
