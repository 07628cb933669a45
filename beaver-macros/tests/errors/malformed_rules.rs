beaver_macros::defrules! {
    #[cfg(any())]
    mod malformed {
        rule dotted: arith.addi(x, y) => x;
        rule bare: addi(x, y) => x;
        rule arith::addi(x, y) => x;
        rule arrow: arith::addi(x, y) -> x;
        rule unbound: arith::addi(left, right) => lefty;
        rule untyped: arith::addi(x, constant(n)) => x;
        rule both: arith::addi(x, constant(x: i64)) => x;
        rule blank: arith::addi(x, _) => arith::subi(x, _);
        rule unversioned: arith::muli(x, constant(n: i64)) if n == 1 => x;
        rule unversioned: arith::ori(x, x) => x;
        #[type_ = ["i8"]]
        rule attribute: arith::andi(x, x) => x;
    }
}

fn main() {}
