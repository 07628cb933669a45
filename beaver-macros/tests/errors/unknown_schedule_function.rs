beaver_macros::defcompiler! {
    fn compiler() {
        transform |root| {
            tile_using_fro(root, tile_sizes: [4]);
        };
    }
}

fn main() {
    assert_eq!(compiler::IDENTITY, compiler().identity());
}
