beaver_macros::defcompiler! {
    fn compiler() {
        nested "func.func" {
            pass "convert-to-llvm";
        }
        pass "any(convert-to-llvm)";
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
