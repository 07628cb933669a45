beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            knob("rows", [2, 4], default: 3);
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
