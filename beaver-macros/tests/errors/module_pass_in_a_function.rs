beaver_macros::defcompiler! {
    fn compiler() {
        nested "func.func" {
            pass "one-shot-bufferize";
        }
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
