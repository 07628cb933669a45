beaver_macros::defcompiler! {
    fn compiler() {
        dialect text("irdl.dialect @arith {}");
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
