use beaver_runtime::dialects::arith;
use beaver_runtime::{defdialect, defrules, version};

defrules! {
    #[version(1)]
    mod hidden {
        rule general: arith::muli(x, constant(_)) => x;
        rule special: arith::muli(x, constant(2)) => arith::addi(x, x);

        rule cancel: arith::subi(arith::addi(x, y), y) => x;
        rule commuted: arith::subi(arith::addi(a, b), a) => b;

        rule guarded: arith::shli(x, constant(n: i64)) if n > 3 => x;
        rule guarded_again: arith::shli(y, constant(m: i64)) if m > 3 => arith::addi(y, y);
    }

    #[version(1)]
    mod reachable {
        rule left: arith::divsi(x, constant(1)) => x;
        rule right: arith::divsi(constant(1), x) => x;

        rule twice: arith::andi(x, x) => x;
        rule any: arith::andi(x, y) if x != y => y;
        rule rest: arith::andi(x, _) => x;

        rule same_type: arith::trunci(arith::extsi(x)) => x;
        rule other_type: arith::trunci(arith::extsi(x)) => arith::extsi(x);
    }
}

defdialect! {
    #[canonicalize = reachable]
    mod foreign {
        op nothing();
    }
}

fn main() {}
