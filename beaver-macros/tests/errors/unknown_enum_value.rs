beaver_macros::defcompiler! {
    fn compiler() {
        pass "canonicalize" { region_simplify: "agressive" };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
