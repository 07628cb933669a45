beaver_macros::defcompiler! {
    fn compiler() {
        pass "csee";
        nested "func.func" {
            pass "canonicalize" { top_dwon: true };
        }
        bytecode_version 9;
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
