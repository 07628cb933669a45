use beaver_runtime::ir::Folded;
use beaver_runtime::{defdialect, version};

defdialect! {
    #[version(1)]
    mod wrong {
        #[fold = fold_other, verify = returns_bool]
        op one() -> i64;
        op other() -> i64;
    }

    mod unversioned {
        #[fold = |_| Some(Folded::constant(1))]
        op one() -> i64;
    }
}

fn fold_other(_: wrong::OtherOp<'_>) -> Option<Folded<'_>> {
    None
}

fn returns_bool(_: wrong::OneOp<'_>) -> bool {
    true
}

fn main() {}
