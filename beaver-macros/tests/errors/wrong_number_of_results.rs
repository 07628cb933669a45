beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            let (tiled, [i, j]) = tile_using_for(match_ops(root, ["linalg.matmul"]), tile_sizes: [4, 0]);
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
