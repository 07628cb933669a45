use beaver_macros::defcompiler;

defcompiler! {
    fn kernel(#[default(true)] quick: bool) {
        if quick {
            pass "cse";
        } else if false {
            pass "canonicalise";
            pass "affine-loop-tile" { tile_sise: 2 * 4 };
        }
    }
}

fn main() {}
