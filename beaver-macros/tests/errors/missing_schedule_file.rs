beaver_macros::defcompiler! {
    fn compiler() {
        transform file("schedules/tile.mlir");
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
