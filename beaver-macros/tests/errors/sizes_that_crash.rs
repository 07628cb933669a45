beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            tile_using_forall(match_ops(root, ["linalg.matmul"]), tile_sizes: [0, 0]);
            tile_using_for(root, tile_sizes: [knob("size", ["big"])]);
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
